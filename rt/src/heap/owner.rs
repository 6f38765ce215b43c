//! Who owns the memory of a class, and so how long the class lasts (JLS 12.7).
//!
//! What belongs to the built-in loaders is *permanent*. Everything else, adopted or not, is *mortal*,
//! and belongs to a [`Unit`] that is [unloaded](super::unloading) as a whole: the classes of one loader, or a hidden
//! class that is not tied to its loader. An array class goes with its elements.
//!
//! The `'static` references that a mortal class gives out last only while its unit does. A unit lives while
//!
//! - its *key* does, which is the loader or the hidden class's mirror. Each of its mirrors leads there;
//! - or one of its classes has an instance.
//!
//! So whatever remembers a class across a safepoint holds its *keeper*, the mirror or the loader: a frame, a
//! backtrace, another [owner](Owner::depend_on), or a handle, such as a native's `Class` parameter.

use std::sync::{Arc, Mutex};

use jaot_abi::calls::Entry;

use super::unloading;
use crate::arch::stubs;
use crate::object::space::Block;
use crate::object::{Object, Raw, Record, RootSlot, Space};

#[derive(Clone, Copy)]
pub struct Owner(Option<&'static Mutex<Unit>>);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Life {
    /// It has no key yet.
    #[default]
    New,
    Mortal(RootSlot),
    /// The collection that is running is about to free it.
    Dead,
}

#[derive(Default)]
pub(super) struct Unit {
    pub life: Life,
    /// Roughly how many bytes all of it takes.
    pub size: usize,
    pub blocks: Vec<Block>,
    pub stubs: Vec<Entry>,
    /// What it had adopted by the last full collection.
    pub templates: Vec<Record>,
    /// The contents of their root slots, while marking must not take those for permanent roots.
    pub withheld: Vec<(RootSlot, Raw)>,
    data: Vec<Arc<dyn Send + Sync>>,
}

impl Owner {
    pub const PERMANENT: Self = Self(None);

    /// A new unit, which cannot die before it [has a key](Self::set_key).
    pub fn mortal() -> Self {
        Self(Some(unloading::new_unit()))
    }

    /// Makes a new unit last as long as `key`. With none, the next full collection frees it.
    pub fn set_key(self, key: Option<Object>) {
        let key = self.root(key);
        self.with_unit(|unit| unit.life = if unit.life == Life::New { Life::Mortal(key) } else { unit.life });
    }

    pub fn is_mortal(self) -> bool {
        self.0.is_some()
    }

    /// Only a collection that is unloading it sees this.
    pub fn is_dead(self) -> bool {
        self.with_unit(|unit| unit.life == Life::Dead) == Some(true)
    }

    pub(super) fn with_unit<R>(self, access: impl FnOnce(&mut Unit) -> R) -> Option<R> {
        self.0.map(|unit| access(&mut unit.lock().unwrap()))
    }

    pub fn keep<T: Send + Sync + 'static>(self, value: T) -> &'static T {
        let Some(unit) = self.0 else { return Box::leak(Box::new(value)) };
        let value = Arc::new(value);
        let kept = Arc::as_ptr(&value);
        unit.lock().unwrap().data.push(value);
        // SAFETY: the unit has the value until it dies, and the module's rules keep it alive while it is in use.
        unsafe { &*kept }
    }

    /// A root that keeps `object` for as long as this lasts.
    pub fn root(self, object: Option<Object>) -> RootSlot {
        let slot = RootSlot(self.allocate(Space::RootSlots, |_| size_of::<Raw>() as u32));
        slot.set(object);
        slot
    }

    /// Keeps what `other` owns for as long as this lasts, by holding what `keeper` has.
    pub fn depend_on(self, other: Self, keeper: RootSlot) {
        if other.0.is_some_and(|other| self.0.is_none_or(|own| !std::ptr::eq(own, other))) {
            self.root(None).copy_from(keeper);
        }
    }

    /// Makes an adopted template part of its unit, and returns whether it has a unit.
    pub fn take_template(self, template: Record) -> bool {
        self.with_unit(|unit| unit.templates.push(template)).is_some()
    }

    pub fn stub(self, word: u64) -> Entry {
        let stub = stubs::new(word);
        self.with_unit(|unit| unit.stubs.push(stub));
        stub
    }

    pub fn allocate(self, space: Space, size_at: impl Fn(u32) -> u32) -> u32 {
        let Some(unit) = self.0 else { return space.allocate_permanent(size_at) };
        let block = space.allocate_mortal(size_at);
        let start = block.range.start;
        unit.lock().unwrap().blocks.push(block);
        start
    }
}
