//! The [machine](super::machine)'s instructions for elements, fields and new objects.

use std::sync::atomic::{Ordering, fence};

use jaot_classfile::Storage;

use super::link::FieldLink;
use super::machine::{Machine, Operand};
use crate::Result;
use crate::class::Class;
use crate::object::{Object, Raw};

impl Machine<'_> {
    /// Pops an index and an array, and gives the array and its element.
    #[inline(always)]
    pub fn element<T>(&mut self) -> Result<(Raw, *mut T)> {
        let (index, array): (i32, Raw) = (self.pop(), self.pop());
        let length = self.non_null(array)?.length();
        if index as u32 as usize >= length {
            std::hint::cold_path();
            return Err(self.slowly(move |env| env.throw_index_out_of_bounds(index, length as i32)));
        }
        Ok((array, array.element(index as usize)))
    }

    #[inline(always)]
    pub fn load_element<T, R: Operand>(&mut self, widen: impl FnOnce(T) -> R) -> Result<()> {
        let (_, element) = self.element::<T>()?;
        // SAFETY: the index is within the array, which holds `T`s.
        self.push(widen(unsafe { element.read_volatile() }));
        Ok(())
    }

    #[inline(always)]
    pub fn store_element<V: Operand, T>(&mut self, narrow: impl FnOnce(V, Raw) -> T) -> Result<()> {
        let value = self.pop();
        let (array, element) = self.element::<T>()?;
        // SAFETY: the index is within the array, which holds `T`s.
        unsafe { element.write_volatile(narrow(value, array)) };
        Ok(())
    }

    #[inline(always)]
    pub fn store_reference(&mut self) -> Result<()> {
        let value: Raw = self.pop();
        let (array, element) = self.element()?;
        if !value.is_null() && !array.record().can_hold(value.record()) {
            return Err(self.slowly(move |env| env.throw_array_store(value.class())));
        }
        // SAFETY: the index is within the array.
        unsafe { value.store_in(element) };
        Ok(())
    }

    /// Pushes a field of `object`, which is null for a static one.
    #[inline(always)]
    pub fn load_field(&mut self, object: Raw, field: &FieldLink) {
        let place = (object.address() + field.place) as *const u8;
        // SAFETY: the field was resolved in the object's class.
        unsafe {
            match field.storage {
                Storage::Boolean | Storage::Byte => self.push(i32::from(place.cast::<i8>().read_volatile())),
                Storage::Char => self.push(i32::from(place.cast::<u16>().read_volatile())),
                Storage::Short => self.push(i32::from(place.cast::<i16>().read_volatile())),
                Storage::Int | Storage::Float => self.push(place.cast::<i32>().read_volatile()),
                Storage::Long | Storage::Double => self.push(place.cast::<i64>().read_volatile()),
                Storage::Reference => self.push(place.cast::<Raw>().read_volatile()),
            }
        }
        fence(Ordering::Acquire);
    }

    #[inline(always)]
    pub fn store_field(&mut self, object: Raw, field: &FieldLink, bits: u64) {
        let place = (object.address() + field.place) as *mut u8;
        fence(Ordering::Release);
        // SAFETY: the field was resolved in the object's class.
        unsafe {
            match field.storage {
                Storage::Boolean => place.write_volatile(bits as u8 & 1),
                Storage::Byte => place.write_volatile(bits as u8),
                Storage::Char | Storage::Short => place.cast::<u16>().write_volatile(bits as u16),
                Storage::Int | Storage::Float => place.cast::<u32>().write_volatile(bits as u32),
                Storage::Long | Storage::Double => place.cast::<u64>().write_volatile(bits),
                Storage::Reference => Raw(bits as u32).store_in(place.cast()),
            }
        }
        if field.is_volatile {
            fence(Ordering::SeqCst);
        }
    }

    #[inline(always)]
    pub fn new_object(&mut self, class: Class) -> Result<()> {
        let record = class.record();
        let object = match record.is_initialized().then(|| self.env.allocate_quickly(record)).flatten() {
            Some(object) => object,
            None => self.slowly(move |env| env.new_object(class).map(Object::raw))?,
        };
        self.push(object);
        Ok(())
    }

    #[inline(always)]
    pub fn new_array(&mut self, class: Class) -> Result<()> {
        let length = self.pop();
        let array = self.slowly(move |env| env.new_array_checked(class.record(), length))?;
        self.push(array);
        Ok(())
    }

    #[inline(always)]
    pub fn new_multi_array(&mut self, class: Class, dimensions: u8) -> Result<()> {
        self.top = self.top.wrapping_sub(dimensions.into());
        // SAFETY: the slots were just popped, and nothing has been pushed over them.
        let slots = unsafe { std::slice::from_raw_parts(self.top, dimensions.into()) };
        let array = self.slowly(move |env| {
            let lengths: Vec<_> = slots.iter().map(|slot| slot.word() as i32).collect();
            env.new_multi_array(class, &lengths).map(Object::raw)
        })?;
        self.push(array);
        Ok(())
    }
}
