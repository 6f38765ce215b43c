//! Creating arrays and using their elements.

use jaot_abi::calls::Helper;
use jaot_classfile::{Kind, Operator, Storage};

use super::state::Operand;
use super::{Flow, Translator};
use crate::classes::Type;
use jaot_ir::{Access, Location, Op, Predicate, Value};

impl Translator<'_> {
    pub(super) fn new_primitive_array(&mut self, element: Storage) -> Flow {
        let length = self.pop_value(Kind::Int)?;
        let array = self.new_array(self.primitive_array(element), length);
        self.push(array);
        Ok(())
    }

    pub(super) fn new_reference_array(&mut self, index: u16) -> Flow {
        let component = self.catalog.resolve_type(self.scope.method.class, index);
        let Some(array) = component.and_then(|component| self.catalog.array_of(component)) else {
            return self.link_late([Kind::Int], Some(Kind::Reference));
        };
        let length = self.pop_value(Kind::Int)?;
        let array = self.new_array(array, length);
        self.push(array);
        Ok(())
    }

    pub(super) fn new_multi_array(&mut self, index: u16, dimensions: u8) -> Flow {
        let kinds = std::iter::repeat_n(Kind::Int, dimensions.into());
        let Some(class) = self.catalog.resolve_type(self.scope.method.class, index) else {
            return self.link_late(kinds, Some(Kind::Reference));
        };
        let lengths = self.pop_all(kinds)?;
        let count = self.int(dimensions.into());
        let list = self.new_array(self.primitive_array(Storage::Int), count).value;
        for (dimension, length) in lengths.iter().enumerate() {
            let dimension = self.int(dimension as i32);
            self.store(element_access(Storage::Int), &[list, dimension], length.value);
        }
        let record = self.record(class);
        let array = self.compute(Op::Helper(Helper::NewMultiArray), &[record, list], Kind::Reference);
        self.push(Operand::plain(array).exactly(class).non_null());
        Ok(())
    }

    pub(super) fn primitive_array(&self, element: Storage) -> Type {
        self.catalog.type_named(&format!("[{}", element.letter())).expect("primitive arrays always exist")
    }

    pub(super) fn new_array(&mut self, class: Type, length: Value) -> Operand {
        let Type::Array(array) = class else { unreachable!("{class:?} is not an array") };
        let record = self.record(class);
        let array = self.compute(Op::NewArray(array.element), &[record, length], Kind::Reference);
        Operand::plain(array).exactly(class).non_null()
    }

    pub(super) fn array_length(&mut self) -> Flow {
        let array = self.pop(Kind::Reference)?;
        let array = self.null_check(array);
        let length = self.length(array.value);
        self.push_value(length);
        Ok(())
    }

    pub(super) fn length(&mut self, array: Value) -> Value {
        self.compute(Op::Length, &[array], Kind::Int)
    }

    /// Pops an array and an index, and checks them.
    fn pop_element(&mut self) -> Flow<(Operand, Value)> {
        let (index, array) = (self.pop_value(Kind::Int)?, self.pop(Kind::Reference)?);
        let array = self.null_check(array);
        let length = self.length(array.value);
        let is_inside = self.test(Predicate::Below, index, length);
        self.check(is_inside, true, Helper::ThrowIndexOutOfBounds, &[index, length]);
        Ok((array, index))
    }

    pub(super) fn load_element(&mut self, storage: Storage) -> Flow {
        let (array, index) = self.pop_element()?;
        let element = Operand::plain(self.load(element_access(storage), &[array.value, index]));
        self.push(array.bound.and_then(Type::component).map_or(element, |component| element.of_type(component)));
        Ok(())
    }

    pub(super) fn store_element(&mut self, storage: Storage) -> Flow {
        let element = self.pop(storage.kind())?;
        let (array, index) = self.pop_element()?;
        let value = match storage {
            Storage::Byte => self.byte_or_boolean(array, element.value),
            Storage::Reference => {
                let fits = self.is_storable(array, element);
                self.check(fits, true, Helper::ThrowArrayStore, &[element.value]);
                element.value
            }
            _ => element.value,
        };
        self.store(element_access(storage), &[array.value, index], value);
        Ok(())
    }

    pub(super) fn is_storable(&mut self, array: Operand, element: Operand) -> Value {
        match array.exact_type().and_then(Type::component) {
            Some(component) => self.instance_of(element, component, true),
            None => self.compute(Op::Storable, &[array.value, element.value], Kind::Int),
        }
    }

    /// `bastore` keeps only the lowest bit if the array turns out to hold booleans.
    fn byte_or_boolean(&mut self, array: Operand, value: Value) -> Value {
        if matches!(self.function.int_constant(value), Some(0 | 1)) {
            return value;
        }
        let (class, booleans) = (self.class_of(array), self.record(self.primitive_array(Storage::Boolean)));
        let is_boolean = self.test(Predicate::Equal, class, booleans);
        if self.function.int_constant(is_boolean) == Some(0) {
            return value;
        }
        // The mask is 1 for booleans and -1 for bytes.
        let one = self.int(1);
        let doubled = self.arithmetic(Operator::Shl, is_boolean, one);
        let mask = self.arithmetic(Operator::Sub, doubled, one);
        self.arithmetic(Operator::And, value, mask)
    }
}

pub fn element_access(storage: Storage) -> Access {
    Access::plain(Location::Element(storage), storage)
}
