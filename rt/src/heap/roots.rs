//! What the collector asks of the runtime: the roots, and the tables that follow objects.

use jaot_abi::memory::Address;
use jaot_gc::{Extent, Marking, ReferenceFields, RootVisitor};

use super::safepoint::StoppedWorld;
use super::{Classes, strings, unloading};
use crate::object::{Global, Raw, RootSlot, statics};
use crate::{Env, Runtime};

/// Gives where an object is after a collection, if it has survived.
pub trait Survivors: FnMut(Raw) -> Option<Raw> {}
impl<F: FnMut(Raw) -> Option<Raw>> Survivors for F {}

/// The later layers, which hold references and classes of their own. The world is stopped in every call but the first.
pub trait Holders {
    /// The world is about to be stopped.
    fn before_stop();
    /// Visits the references in a thread's frames, and those that its C code holds.
    fn visit_thread(thread: &Env, visitor: &mut impl RootVisitor);
    /// What keeps loaded the classes of a thread's compiled frames.
    fn keepers_of(thread: &Env) -> impl Iterator<Item = RootSlot>;
    fn begin_full_collection(world: &StoppedWorld);
    /// Updates the weak tables.
    fn sweep(extent: Extent, survivors: &mut impl Survivors);
    /// [Traces](super::CodeData::trace) from the functions that were compiled at run time.
    fn trace_code(marking: &mut impl Marking) -> bool;
    /// Discards those that marking has not found.
    fn forget_dead_code();
    /// Takes out of every table the classes whose owners [are dead](super::Owner::is_dead).
    fn forget_dead_classes();
    /// The bytes of the tables that a collection may shrink.
    fn size_of_tables() -> usize;
}

pub(super) struct Roots<'a>(pub &'a StoppedWorld<'a>);

// SAFETY: the world is stopped, and every reference that outlasts a safepoint is in one of these places.
unsafe impl jaot_gc::Vm for Roots<'_> {
    fn strong_roots(&mut self, extent: Extent, visitor: &mut impl RootVisitor) {
        let [permanent, _] = statics::roots();
        // SAFETY: no other thread is running.
        visitor.visit_all(unsafe { &mut *permanent });
        Global::visit_roots(extent, visitor);
        for thread in self.0.threads() {
            thread.visit_roots(visitor);
            Runtime::visit_thread(thread, visitor);
        }
    }

    fn weak_roots(&mut self, extent: Extent, survivor: &mut impl FnMut(Address) -> Option<Address>) {
        let mut survivor = |object: Raw| survivor(object.address()).map(Raw::at);
        strings::sweep(extent, &mut survivor);
        Runtime::sweep(extent, &mut survivor);
    }

    fn begin_full_collection(&mut self) {
        Global::forget_recent();
        strings::forget_recent();
        Runtime::begin_full_collection(self.0);
        unloading::begin();
    }

    fn class_roots(&mut self, visitor: &mut impl RootVisitor) {
        let [_, mortal] = statics::roots();
        // SAFETY: no other thread is running.
        visitor.visit_all(unsafe { &mut *mortal });
    }

    fn trace_classes(&mut self, marking: &mut impl Marking) {
        unloading::trace(self.0, marking);
        while Runtime::trace_code(marking) {
            unloading::trace(self.0, marking);
        }
    }

    fn unload_classes(&mut self) -> usize {
        // SAFETY: the collector calls this once it has marked.
        unsafe { unloading::unload() }
    }

    fn reference_fields(&self) -> ReferenceFields {
        Runtime::reference_fields()
    }
}
