//! Handles to arrays.

use std::marker::PhantomData;
use std::ops::Deref;

use jaot_abi::object::size_shift;
use jaot_abi::record::Shape;
use jaot_classfile::Storage;

use super::{Handle, Handles, Object, Order, Primitive, Stored, Value};
use crate::Env;

/// An array of a primitive type, or of nullable handles.
#[derive(Clone, Copy, Debug)]
pub struct Array<'s, T>(Object<'s>, PhantomData<T>);

pub type ByteArray<'s> = Array<'s, u8>;
pub type ObjectArray<'s> = Array<'s, Option<Object<'s>>>;

impl Handles for ObjectArray<'_> {
    type In<'s> = ObjectArray<'s>;

    fn narrow(self, env: &Env) -> ObjectArray<'_> {
        Array(self.0.during(env), PhantomData)
    }
}

impl<'s, T: Stored<'s>> Handle<'s> for Array<'s, T> {
    fn from_object(object: Object<'s>) -> Self {
        let record = object.now().record();
        assert!(record.shape == Shape::Array && record.element == T::STORAGE, "not an array of {:?}", T::STORAGE);
        Self(object, PhantomData)
    }

    fn object(self) -> Object<'s> {
        self.0
    }
}

impl<'s, T> Deref for Array<'s, T> {
    type Target = Object<'s>;

    fn deref(&self) -> &Object<'s> {
        &self.0
    }
}

impl<'s, T: Stored<'s>> Array<'s, T> {
    pub fn len(self) -> usize {
        self.0.now().length()
    }

    fn place(self, index: usize) -> *mut u8 {
        assert!(index < self.len());
        match T::STORAGE {
            Storage::Reference => self.0.now().element::<u32>(index).cast(),
            _ => self.0.now().element::<T>(index).cast(),
        }
    }

    /// Panics if the index is out of bounds.
    pub fn get(self, index: usize) -> T {
        // SAFETY: `place` is an element, whose type was checked when the handle was made.
        unsafe { T::load(self.place(index), Order::Plain) }
    }

    /// Panics if the index is out of bounds. The class of a reference is not checked.
    pub fn set(self, index: usize, value: T) {
        // SAFETY: as in `get`.
        unsafe { value.store(self.place(index), Order::Plain) }
    }

    pub fn iter(self) -> impl Iterator<Item = T> {
        (0..self.len()).map(move |index| self.get(index))
    }
}

impl<T: Primitive> Array<'_, T> {
    pub fn to_vec(self) -> Vec<T> {
        self.with_slice(|elements| elements.to_vec())
    }

    /// Lends the elements in place. Collections wait meanwhile, so `body` should be brief.
    pub fn with_slice<R>(self, body: impl FnOnce(&mut [T]) -> R + Send) -> R {
        // SAFETY: a `Send` closure has no `Env`, so it reaches no safepoint and the array stays where it is.
        body(unsafe { std::slice::from_raw_parts_mut(self.0.now().element(0), self.len()) })
    }

    /// Like [`Self::with_slice`], with part of `source` to read as well. It is a copy if the two arrays are one.
    pub fn with_source<R>(
        self,
        source: Self,
        part: std::ops::Range<usize>,
        body: impl FnOnce(&[T], &mut [T]) -> R + Send,
    ) -> R {
        if self.0 == source.0 {
            return self.with_slice(|elements| {
                let copy = elements[part].to_vec();
                body(&copy, elements)
            });
        }
        // SAFETY: as in `with_slice`, and the arrays do not overlap.
        let source = unsafe { std::slice::from_raw_parts(source.0.now().element(0), source.len()) };
        self.with_slice(|elements| body(&source[part], elements))
    }
}

/// Arrays whose type is known only at run time. Each method panics if the object is no array, or lacks the elements.
impl<'s> Object<'s> {
    pub fn array_length(self) -> usize {
        assert!(self.record().shape == Shape::Array, "not an array");
        self.now().length()
    }

    fn element_at(self, index: usize) -> (Storage, *mut u8) {
        assert!(index < self.array_length());
        let storage = self.record().element;
        (storage, self.now().element(index << size_shift(storage)))
    }

    pub fn element(self, index: usize) -> Value<'s> {
        let (storage, place) = self.element_at(index);
        // SAFETY: the place is an element of this storage.
        unsafe { Value::load(storage, place, Order::Plain) }
    }

    /// The class of a reference is not checked.
    pub fn set_element(self, index: usize, value: Value) {
        let (storage, place) = self.element_at(index);
        assert_eq!(value.kind(), Some(storage.kind()));
        // SAFETY: as in `element`.
        unsafe { value.store(storage, place, Order::Plain) }
    }

    /// Lends the bytes of some elements of a primitive array, as [`Array::with_slice`] does.
    pub fn with_bytes(self, elements: std::ops::Range<usize>, body: impl FnOnce(&mut [u8]) + Send) {
        let (storage, shift) = (self.record().element, size_shift(self.record().element));
        assert!(elements.end <= self.array_length() && storage != Storage::Reference);
        let start = self.now().element(elements.start << shift);
        // SAFETY: the bytes are the array's, and a `Send` closure reaches no safepoint.
        body(unsafe { std::slice::from_raw_parts_mut(start, elements.len() << shift) });
    }
}
