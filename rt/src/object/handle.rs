//! References that the collector knows about.

use std::cell::{Cell, UnsafeCell};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Raw, Stored, statics};
use crate::Env;
use crate::class::{Class, NamedField, Owner};

/// A handle to an object of any class. `==` is Java's.
#[derive(Clone, Copy, Debug)]
pub struct Object(NonNull<Raw>);

/// [`Object`] or one of its typed views.
pub trait Handle: Copy {
    /// Views an object as this type, which the caller knows it to have.
    fn from_object(object: Object) -> Self;
    fn object(self) -> Object;
}

impl Handle for Object {
    fn from_object(object: Object) -> Self {
        object
    }

    fn object(self) -> Object {
        self
    }
}

impl Object {
    /// A new handle to what `raw` refers to.
    #[inline]
    pub fn from_raw(raw: Raw) -> Option<Self> {
        (!raw.is_null()).then(|| Env::current().handles.push(raw))
    }

    /// Uses a root as a handle.
    ///
    /// # Safety
    /// The collector updates `root`, and nothing else changes it while the handle is in use.
    #[inline(always)]
    pub unsafe fn from_root(root: *mut Raw) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { (!root.read().is_null()).then(|| Self(NonNull::new_unchecked(root))) }
    }

    #[inline(always)]
    pub fn raw(self) -> Raw {
        // SAFETY: a handle points to a root that outlives it.
        unsafe { self.0.read() }
    }

    /// The reference in a nullable handle.
    #[inline(always)]
    pub fn raw_or_null(object: Option<impl Handle>) -> Raw {
        object.map_or(Raw::NULL, |object| object.object().raw())
    }

    pub fn cast<H: Handle>(self) -> H {
        H::from_object(self)
    }

    pub fn class(self) -> Class {
        self.raw().class()
    }

    pub fn is_instance_of(self, class: Class) -> bool {
        self.raw().record().is_assignable_to(class.record())
    }

    /// Reads a field that [`field!`](crate::field) names.
    pub fn get<T: Stored>(self, field: &NamedField) -> T {
        // SAFETY: `offset_in` checks that the object has the field, and that it holds a `T`.
        unsafe { T::load(self.raw().field(field.offset_in::<T>(self))) }
    }

    pub fn set<T: Stored>(self, field: &NamedField, value: T) {
        // SAFETY: as in `get`.
        unsafe { value.store(self.raw().field(field.offset_in::<T>(self))) }
    }

    /// Reads a field that the JDK never leaves null.
    pub fn get_present<H: Handle>(self, field: &NamedField) -> H {
        self.get::<Option<H>>(field).expect("the field is never null")
    }

    /// Reads a field that always holds a `java.lang.Class`.
    pub fn get_class(self, field: &NamedField) -> Class {
        Class::of_mirror(self.get_present(field))
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.raw() == other.raw()
    }
}

/// The roots behind a thread's handles, of which there may be any number.
pub struct HandleStack {
    /// A handle points into one of these, so they never move. Like the thread's `Env`, they are never freed.
    chunks: UnsafeCell<Vec<NonNull<Raw>>>,
    used: Cell<usize>,
}

impl HandleStack {
    const CHUNK_LENGTH: usize = 256;

    pub fn new() -> Self {
        Self { chunks: UnsafeCell::default(), used: Cell::new(0) }
    }

    #[inline]
    fn push(&self, raw: Raw) -> Object {
        let index = self.used.get();
        let slot = self.slot(index).unwrap_or_else(|| self.add_chunk());
        self.used.set(index + 1);
        // SAFETY: the slot is in a chunk.
        unsafe { slot.write(raw) };
        Object(slot)
    }

    #[inline]
    fn slot(&self, index: usize) -> Option<NonNull<Raw>> {
        // SAFETY: no borrow of the list outlasts a method, and the offset is within a chunk.
        unsafe { Some((&*self.chunks.get()).get(index / Self::CHUNK_LENGTH)?.add(index % Self::CHUNK_LENGTH)) }
    }

    #[cold]
    fn add_chunk(&self) -> NonNull<Raw> {
        let chunk = NonNull::from(Box::leak(Box::new([Raw::NULL; Self::CHUNK_LENGTH]))).cast();
        // SAFETY: as in `slot`.
        unsafe { (*self.chunks.get()).push(chunk) };
        chunk
    }

    /// Runs `body` and drops the handles that it made, none of which may escape.
    #[inline(always)]
    pub fn scoped<R>(&self, body: impl FnOnce() -> R) -> R {
        let used = self.used.get();
        let result = body();
        self.used.set(used);
        result
    }

    pub fn roots(&self) -> impl Iterator<Item = *mut Raw> {
        (0..self.used.get()).filter_map(|index| self.slot(index)).map(NonNull::as_ptr)
    }
}

/// A root that lasts as long as its [owner](Owner::root), as its byte offset in the root slots. The default one is always null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RootSlot(pub u32);

impl RootSlot {
    /// One that lasts for ever.
    pub fn new(object: Option<Object>) -> Self {
        Owner::PERMANENT.root(object)
    }

    #[inline(always)]
    fn cell(self) -> &'static AtomicU32 {
        // SAFETY: the offset is that of an allocated root slot.
        unsafe { AtomicU32::from_ptr(statics::reference_at(self.0).cast()) }
    }

    #[inline(always)]
    pub fn raw(self) -> Raw {
        Raw(self.cell().load(Ordering::Acquire))
    }

    pub fn get(self) -> Option<Object> {
        Object::from_raw(self.raw())
    }

    pub fn set(self, object: Option<Object>) {
        self.set_raw(Object::raw_or_null(object));
    }

    /// Leaves it null.
    pub fn take(self) -> Raw {
        Raw(self.cell().swap(0, Ordering::AcqRel))
    }

    pub fn set_raw(self, object: Raw) {
        self.cell().store(object.0, Ordering::Release);
    }

    /// Stores `object` unless the slot is taken, and returns what it then holds.
    pub fn get_or_set(self, object: Object) -> Object {
        match self.cell().compare_exchange(0, object.raw().0, Ordering::AcqRel, Ordering::Acquire) {
            Ok(_) => object,
            Err(_) => self.get().unwrap_or(object),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_may_be_millions_of_handles() {
        const COUNT: u32 = 3_000_000;
        let stack = HandleStack::new();
        let outer = stack.push(Raw(7));
        stack.scoped(|| {
            let handles: Vec<_> = (1..=COUNT).map(|number| stack.push(Raw(number))).collect();
            // SAFETY: the roots are this test's, which moves every object as a collection would.
            stack.roots().for_each(|root| unsafe { (*root).0 += 1 });
            assert!(handles.iter().map(|handle| handle.raw().0).eq(2..=COUNT + 1));
        });
        assert_eq!((outer.raw().0, stack.roots().count()), (8, 1));
    }
}
