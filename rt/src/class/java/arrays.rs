//! Making arrays, and checking the ranges that Java code gives.

use crate::class::{Class, IntoJava};
use crate::object::{Array, Handle, ObjectArray, Primitive, Value};
use crate::{Env, Result};

impl<'s, T: Primitive> Array<'s, T> {
    pub fn new(env: &'s Env, length: usize) -> Result<Self> {
        env.new_array(Class::primitive_array(T::STORAGE), length).map(Self::from_object)
    }

    pub fn from_slice(env: &'s Env, elements: &[T]) -> Result<Self> {
        let array = Self::new(env, elements.len())?;
        array.with_slice(|own| own.copy_from_slice(elements));
        Ok(array)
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

    pub fn write_region(self, env: &Env, start: i32, values: &[T]) -> Result<()> {
        let range = self.range(env, start, values.len() as i32)?;
        self.with_slice(|elements| elements[range].copy_from_slice(values));
        Ok(())
    }
}

impl<'s> ObjectArray<'s> {
    /// An array of nulls.
    pub fn with_length(env: &'s Env, component: Class, length: usize) -> Result<Self> {
        env.new_array(component.array_class(), length).map(Self::from_object)
    }

    /// An array of whatever converts to references: handles, strings, classes, and `Option`s and `Result`s of them.
    pub fn collect<T: IntoJava>(env: &'s Env, component: Class, items: impl IntoIterator<Item = T>) -> Result<Self> {
        let values = items.into_iter().map(|item| item.into_java(env)).collect::<Result<Vec<_>>>()?;
        let array = Self::with_length(env, component, values.len())?;
        for (index, value) in values.into_iter().enumerate() {
            let Value::Reference(element) = value else { panic!("{value:?} is not a reference") };
            array.set(index, element);
        }
        Ok(array)
    }
}
