//! What a handle tells of any object, whatever its class.

use std::sync::atomic::Ordering;

use jaot_abi::memory::Address;

use super::{Object, Raw, Record};

/// [`Object`] or one of its typed views.
pub trait Handle<'s>: Copy {
    /// Views an object as this type, which the caller knows it to have.
    fn from_object(object: Object<'s>) -> Self;
    fn object(self) -> Object<'s>;
}

impl<'s> Handle<'s> for Object<'s> {
    fn from_object(object: Object<'s>) -> Self {
        object
    }

    fn object(self) -> Object<'s> {
        self
    }
}

impl<'s> Object<'s> {
    /// The reference in a nullable handle.
    ///
    /// # Safety
    /// As for [`Self::raw`].
    #[inline(always)]
    pub unsafe fn raw_or_null(object: Option<Self>) -> Raw {
        Raw::of(object)
    }

    pub fn cast<H: Handle<'s>>(self) -> H {
        H::from_object(self)
    }

    #[inline(always)]
    pub fn record(self) -> Record {
        self.now().record()
    }

    /// Where the object is until the next safepoint.
    #[inline(always)]
    pub fn address(self) -> Address {
        self.now().address()
    }

    #[inline(always)]
    pub fn status(self) -> StatusWord<'s> {
        StatusWord(self)
    }
}

impl PartialEq for Object<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.now() == other.now()
    }
}

/// The word of an object's header that has its lock and its hash. It is like an `AtomicU32` that follows the object.
#[derive(Clone, Copy)]
pub struct StatusWord<'s>(Object<'s>);

impl StatusWord<'_> {
    #[inline(always)]
    pub fn load(self, order: Ordering) -> u32 {
        self.0.now().status().load(order)
    }

    #[inline(always)]
    pub fn compare_exchange(
        self,
        old: u32,
        new: u32,
        success: Ordering,
        failure: Ordering,
    ) -> std::result::Result<u32, u32> {
        self.0.now().status().compare_exchange(old, new, success, failure)
    }
}
