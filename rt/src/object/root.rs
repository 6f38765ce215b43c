//! Root slots: the references that classes hold.

use std::sync::atomic::{AtomicU32, Ordering};

use super::{Object, Raw, statics};
use crate::Env;

/// A root that lasts as long as its owner, as its byte offset in the root slots. The default one is always null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RootSlot(pub u32);

impl RootSlot {
    pub fn all_in(offsets: std::ops::Range<u32>) -> impl Iterator<Item = Self> {
        offsets.step_by(size_of::<Raw>()).map(Self)
    }

    #[inline(always)]
    fn cell(self) -> &'static AtomicU32 {
        // SAFETY: the offset is that of an allocated root slot.
        unsafe { AtomicU32::from_ptr(statics::reference_at(self.0).cast()) }
    }

    /// # Safety
    /// As for [`Object::raw`].
    #[inline(always)]
    pub unsafe fn raw(self) -> Raw {
        Raw(self.cell().load(Ordering::Acquire))
    }

    pub fn get(self, env: &Env) -> Option<Object<'_>> {
        Object::from_raw(env, Raw(self.cell().load(Ordering::Acquire)))
    }

    pub fn copy_from(self, other: Self) {
        self.cell().store(other.cell().load(Ordering::Acquire), Ordering::Release);
    }

    pub fn set(self, object: Option<Object>) {
        self.set_raw(Raw::of(object));
    }

    /// Leaves it null.
    ///
    /// # Safety
    /// As for [`Object::raw`].
    pub unsafe fn take(self) -> Raw {
        Raw(self.cell().swap(0, Ordering::AcqRel))
    }

    pub fn set_raw(self, object: Raw) {
        self.cell().store(object.0, Ordering::Release);
    }

    /// Stores `object` unless the slot is taken, and returns what it then holds.
    pub fn get_or_set<'s>(self, object: Object<'s>) -> Object<'s> {
        match self.cell().compare_exchange(0, object.now().0, Ordering::AcqRel, Ordering::Acquire) {
            Ok(_) => object,
            Err(first) => Object::push(Raw(first)).unwrap_or(object),
        }
    }
}
