//! The [machine](super::machine)'s instructions for elements, fields and new objects, and its view of method handles.

use std::sync::atomic::{Ordering, fence};

use jaot_abi::calls::{Entry, MethodId};
use jaot_classfile::Storage;

use super::link::{self, FieldLink};
use super::machine::{Machine, Operand};
use super::op::Site;
use crate::class::{Class, Method, MethodExt, NamedField};
use crate::object::{Object, Order, Raw};
use crate::{Env, Result, field};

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
            return Err(self.slowly(move |env| env.throw_array_store(value.record().class())));
        }
        // SAFETY: the index is within the array.
        unsafe { value.store_in(element) };
        Ok(())
    }

    #[inline(always)]
    pub fn get_field(&mut self, site: &'static Site<FieldLink>) -> Result<()> {
        let field = self.linked(site, link::field::<false, false>)?;
        let object = self.pop();
        self.load_field(self.non_null(object)?, field);
        Ok(())
    }

    /// Pushes a field of `object`, which is null for a static one.
    #[inline(always)]
    pub fn load_field(&mut self, object: Raw, field: &FieldLink) {
        let place = (object.address() + field.place) as *const u8;
        let order = Order::of_field(field.is_volatile);
        // SAFETY: the field was resolved in the object's class.
        unsafe {
            match field.storage {
                Storage::Boolean | Storage::Byte => self.push(i32::from(order.read(place.cast::<i8>()))),
                Storage::Char => self.push(i32::from(order.read(place.cast::<u16>()))),
                Storage::Short => self.push(i32::from(order.read(place.cast::<i16>()))),
                Storage::Int | Storage::Float => self.push(order.read(place.cast::<i32>())),
                Storage::Long | Storage::Double => self.push(order.read(place.cast::<i64>())),
                Storage::Reference => self.push(order.read(place.cast::<Raw>())),
            }
        }
    }

    #[inline(always)]
    pub fn store_field(&mut self, object: Raw, field: &FieldLink, bits: u64) {
        let place = (object.address() + field.place) as *mut u8;
        let order = Order::of_field(field.is_volatile);
        // SAFETY: the field was resolved in the object's class.
        unsafe {
            match field.storage {
                Storage::Boolean => order.write(place, bits as u8 & 1),
                Storage::Byte => order.write(place, bits as u8),
                Storage::Char | Storage::Short => order.write(place.cast::<u16>(), bits as u16),
                Storage::Int | Storage::Float => order.write(place.cast::<u32>(), bits as u32),
                Storage::Long | Storage::Double => order.write(place.cast::<u64>(), bits),
                Storage::Reference => Raw(bits as u32).store_in_order(place.cast(), order),
            }
        }
        if field.is_volatile {
            fence(Ordering::SeqCst);
        }
    }

    /// Makes an object, which the caller pushes at once.
    #[inline(always)]
    fn make(&self, make: impl FnOnce(&Env) -> Result<Object<'_>> + Send) -> Result<Raw> {
        // SAFETY: an operand is a root.
        self.slowly(move |env| make(env).map(|object| unsafe { object.raw() }))
    }

    #[inline(always)]
    pub fn new_object(&mut self, class: Class) -> Result<()> {
        let record = class.record();
        let object = match record.is_initialized().then(|| self.env.allocate_quickly(record)).flatten() {
            Some(object) => object,
            None => self.make(move |env| env.new_object(class))?,
        };
        self.push(object);
        Ok(())
    }

    #[inline(always)]
    pub fn new_array(&mut self, class: Class) -> Result<()> {
        let length = self.pop();
        let array = match self.env.allocate_array_quickly(class.record(), length) {
            Some(array) => array,
            None => self.make(move |env| env.new_array_checked(class.record(), length))?,
        };
        self.push(array);
        Ok(())
    }

    #[inline(always)]
    pub fn new_multi_array(&mut self, class: Class, dimensions: u8) -> Result<()> {
        self.top = self.top.wrapping_sub(dimensions.into());
        // SAFETY: the slots were just popped, and nothing has been pushed over them.
        let slots = unsafe { std::slice::from_raw_parts(self.top, dimensions.into()) };
        let array = self.make(move |env| {
            let lengths: Vec<_> = slots.iter().map(|slot| slot.word() as i32).collect();
            env.new_multi_array(class, &lengths)
        })?;
        self.push(array);
        Ok(())
    }
}

#[inline]
fn reference_in(object: Raw, field: &NamedField) -> Raw {
    // SAFETY: the JDK's own forms make these calls, with the objects that the fields belong to.
    unsafe { *object.field(field.offset()) }
}

/// The `MemberName` that `invokeBasic` calls.
#[inline]
pub fn form_entry(handle: Raw) -> Raw {
    let form = reference_in(handle, field!("java/lang/invoke/MethodHandle", "form"));
    reference_in(form, field!("java/lang/invoke/LambdaForm", "vmentry"))
}

/// The method of a resolved `MemberName`.
#[inline]
pub fn member_method(member: Raw) -> Method {
    let resolved = reference_in(member, field!("java/lang/invoke/MemberName", "method"));
    let offset = field!("java/lang/invoke/ResolvedMethodName", "id").offset();
    // SAFETY: as in `reference_in`.
    Method::from_id(MethodId::from_bits(unsafe { *resolved.field(offset) }))
}

/// Where `linkToVirtual` or `linkToInterface` goes. It collects only if it throws.
pub fn select_member(env: &Env, member: Raw, receiver: Raw) -> Result<Entry> {
    if receiver.is_null() {
        return Err(env.throw_null_pointer());
    }
    link::select_entry(env, member_method(member), receiver.record())
}
