//! Handles to arrays.

use std::marker::PhantomData;
use std::ops::Deref;

use jaot_abi::record::Shape;
use jaot_classfile::Storage;

use super::{Handle, Object, Primitive, Stored, Value};
use crate::class::{Class, IntoJava};
use crate::{Env, Result};

/// An array of a primitive type, or of nullable handles.
#[derive(Clone, Copy, Debug)]
pub struct Array<T>(Object, PhantomData<T>);

pub type ByteArray = Array<u8>;
pub type ObjectArray = Array<Option<Object>>;

impl<T: Stored> Handle for Array<T> {
    fn from_object(object: Object) -> Self {
        let record = object.raw().record();
        assert!(record.shape == Shape::Array && record.element == T::STORAGE, "not an array of {:?}", T::STORAGE);
        Self(object, PhantomData)
    }

    fn object(self) -> Object {
        self.0
    }
}

impl<T> Deref for Array<T> {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.0
    }
}

impl<T: Stored> Array<T> {
    pub fn len(self) -> usize {
        self.0.raw().length()
    }

    fn place(self, index: usize) -> *mut u8 {
        assert!(index < self.len());
        match T::STORAGE {
            Storage::Reference => self.0.raw().element::<u32>(index).cast(),
            _ => self.0.raw().element::<T>(index).cast(),
        }
    }

    /// Panics if the index is out of bounds.
    pub fn get(self, index: usize) -> T {
        // SAFETY: `place` is an element, whose type was checked when the handle was made.
        unsafe { T::load(self.place(index)) }
    }

    /// Panics if the index is out of bounds. The class of a reference is not checked.
    pub fn set(self, index: usize, value: T) {
        // SAFETY: as in `get`.
        unsafe { value.store(self.place(index)) }
    }

    pub fn iter(self) -> impl Iterator<Item = T> {
        (0..self.len()).map(move |index| self.get(index))
    }
}

impl<T: Primitive> Array<T> {
    pub fn new(env: &Env, length: usize) -> Result<Self> {
        env.new_array(Class::primitive_array(T::STORAGE), length).map(Self::from_object)
    }

    pub fn from_slice(env: &Env, elements: &[T]) -> Result<Self> {
        let array = Self::new(env, elements.len())?;
        // SAFETY: the new array has room for the elements, and is not shared yet.
        unsafe { array.0.raw().element::<T>(0).copy_from_nonoverlapping(elements.as_ptr(), elements.len()) };
        Ok(array)
    }

    pub fn to_vec(self) -> Vec<T> {
        self.with_slice(|elements| elements.to_vec())
    }

    /// Lends the elements in place. Collections wait meanwhile, so `body` should be brief.
    pub fn with_slice<R>(self, body: impl FnOnce(&mut [T]) -> R + Send) -> R {
        // SAFETY: a `Send` closure has no `Env`, so it reaches no safepoint and the array stays where it is.
        body(unsafe { std::slice::from_raw_parts_mut(self.0.raw().element(0), self.len()) })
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
        let source = unsafe { std::slice::from_raw_parts(source.0.raw().element(0), source.len()) };
        self.with_slice(|elements| body(&source[part], elements))
    }

    /// The elements from `start` on, as indices, or `ArrayIndexOutOfBoundsException`.
    pub fn range(self, env: &Env, start: i32, count: i32) -> Result<std::ops::Range<usize>> {
        let (end, length) = (i64::from(start) + i64::from(count), self.len());
        if start < 0 || count < 0 || end > length as i64 {
            let message = format!("Array region {start}..{end} out of bounds for length {length}");
            return Err(env.throw("java/lang/ArrayIndexOutOfBoundsException", message));
        }
        Ok(start as usize..end as usize)
    }

    pub fn write(self, env: &Env, start: i32, values: &[T]) -> Result<()> {
        let range = self.range(env, start, values.len() as i32)?;
        self.with_slice(|elements| elements[range].copy_from_slice(values));
        Ok(())
    }
}

impl ObjectArray {
    /// An array of nulls.
    pub fn with_length(env: &Env, component: Class, length: usize) -> Result<Self> {
        env.new_array(component.array_class(), length).map(Self::from_object)
    }

    /// An array of whatever converts to references: handles, strings, classes, and `Option`s and `Result`s of them.
    pub fn collect<T: IntoJava>(env: &Env, component: Class, items: impl IntoIterator<Item = T>) -> Result<Self> {
        let values = items.into_iter().map(|item| item.into_java(env)).collect::<Result<Vec<_>>>()?;
        let array = Self::with_length(env, component, values.len())?;
        for (index, value) in values.into_iter().enumerate() {
            let Value::Reference(element) = value else { panic!("{value:?} is not a reference") };
            array.set(index, element);
        }
        Ok(array)
    }
}
