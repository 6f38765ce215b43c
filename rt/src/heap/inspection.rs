//! Looking at all objects and all roots while the world is stopped, with no collection and no handle for each.

use std::marker::PhantomData;

use jaot_abi::memory::{Address, decompress};
use jaot_gc::{Extent, Heap, RootVisitor};

use super::safepoint::{self, StoppedWorld};
use super::{Classes, Holders};
use crate::object::{Global, Object, Raw, Record, RootSlot, statics};
use crate::{Env, Runtime};

/// An object, which stays where and as it is for as long as the world is borrowed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Still<'w>(Address, PhantomData<&'w ()>);

impl<'w> Still<'w> {
    fn at(address: Address) -> Option<Self> {
        (address != 0).then_some(Self(address, PhantomData))
    }

    pub fn address(self) -> Address {
        self.0
    }

    pub fn record(self) -> Record {
        Raw::at(self.0).record()
    }

    /// With its header and its padding.
    pub fn bytes(self) -> &'w [u8] {
        // SAFETY: that is the object's size, and no thread runs that could write to it.
        unsafe { std::slice::from_raw_parts(self.0 as *const u8, jaot_gc::object_size(self.0)) }
    }

    pub fn for_each_reference(self, mut visit: impl FnMut(Self)) {
        let referent = if self.record().is_reference() { Runtime::reference_fields().referent } else { 0 };
        // SAFETY: it is an object, and nothing collects.
        unsafe { jaot_gc::for_each_reference(self.0, referent, |it| Self::at(it).into_iter().for_each(&mut visit)) };
    }

    /// Shows `body` the object, and keeps no handle to it.
    pub fn inspect<R>(self, body: impl FnOnce(Object) -> R + Send) -> R {
        Raw::at(self.0).inspect(body)
    }

    pub fn handle(self, env: &Env) -> Object<'_> {
        Object::from_raw(env, Raw::at(self.0)).expect("it is not null")
    }
}

/// The heap of a stopped world.
#[derive(Clone, Copy)]
pub struct Census<'w>(&'w Heap);

impl<'w> Census<'w> {
    /// The dead ones too, unless a full collection has just run. The class space has a few more.
    pub fn objects(self) -> impl Iterator<Item = Still<'w>> {
        // SAFETY: a thread zeroes a block, and writes a header, before its next safepoint.
        unsafe { self.0.objects() }.filter_map(Still::at)
    }
}

/// Stops the world, straight after a full collection if it is given a reason for one.
pub fn inspect<'s, R>(
    env: &'s Env,
    reason_to_collect: Option<&'static str>,
    body: impl FnOnce(&StoppedWorld<'s>, Census) -> R,
) -> R {
    // Nobody can allocate between the two stops: each thread has lost its buffer, and a new one takes the lock.
    let mut heap = super::lock(env);
    if let Some(reason) = reason_to_collect {
        _ = super::collect(env, &mut heap, jaot_gc::Cause::Explicit, reason);
    }
    safepoint::stop_holding(env, &mut heap, |world, heap| body(world, Census(heap)))
}

#[derive(Default)]
struct Gathered<'w>(Vec<Still<'w>>);

impl RootVisitor for Gathered<'_> {
    fn visit_address(&mut self, root: &mut Address) {
        self.0.extend(Still::at(*root));
    }
}

impl StoppedWorld<'_> {
    pub fn in_slot(&self, slot: RootSlot) -> Option<Still<'_>> {
        // SAFETY: nothing reaches a safepoint while the world is stopped.
        Still::at(unsafe { slot.raw() }.address())
    }

    /// What is in the root slots of what is permanent, and in those of mortal classes.
    pub fn in_root_slots(&self) -> [impl Iterator<Item = Still<'_>>; 2] {
        // SAFETY: no other thread is running.
        statics::roots().map(|slots| unsafe { &*slots }.iter().filter_map(|&root| Still::at(decompress(root))))
    }

    /// What the runtime and C code hold for longer than a call.
    pub fn in_globals(&self) -> Vec<Still<'_>> {
        let mut gathered = Gathered::default();
        Global::visit_roots(Extent::All, &mut gathered);
        gathered.0
    }

    /// All that a thread holds, in its frames or otherwise.
    pub fn in_thread(&self, thread: &Env) -> Vec<Still<'_>> {
        let mut gathered = Gathered::default();
        thread.visit_roots(&mut gathered);
        Runtime::visit_thread(thread, &mut gathered);
        gathered.0
    }
}
