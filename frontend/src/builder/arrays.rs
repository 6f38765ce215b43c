//! Creating arrays and using their elements.

use jaot_abi::calls::Helper;
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Access, Location, Op, Predicate, Value};

use super::Builder;
use crate::operand::Operand;
use crate::{Class, Type};

impl<C: Class> Builder<'_, C> {
    pub fn primitive_array(&self, element: Storage) -> Type<C> {
        self.core_type(&format!("[{}", element.letter()))
    }

    pub fn new_array(&mut self, class: Type<C>, length: Value) -> Operand<C> {
        let Type::Array(array) = class else { unreachable!("{class:?} is not an array") };
        let record = self.record(class);
        let array = self.compute(Op::NewArray(array.element), &[record, length], Kind::Reference);
        Operand::plain(array).exactly(class).non_null()
    }

    pub fn new_multi_array(&mut self, class: Type<C>, lengths: &[Value]) -> Operand<C> {
        let count = self.int(lengths.len() as i32);
        let list = self.new_array(self.primitive_array(Storage::Int), count).value;
        for (dimension, &length) in (0..).zip(lengths) {
            let dimension = self.int(dimension);
            self.store(element_access(Storage::Int), &[list, dimension], length);
        }
        let record = self.record(class);
        let array = self.compute(Op::Helper(Helper::NewMultiArray), &[record, list], Kind::Reference);
        self.define(Operand::plain(array).exactly(class).non_null())
    }

    /// The array is not null, here and below.
    pub fn length(&mut self, array: Value) -> Value {
        match self.ask_about(array, |run, array| run.length(array)) {
            Some(length) => self.int(length),
            None => self.compute(Op::Length, &[array], Kind::Int),
        }
    }

    fn check_index(&mut self, array: Value, index: Value) {
        let length = self.length(array);
        let is_inside = self.test(Predicate::Below, index, length);
        self.check(is_inside, true, Helper::ThrowIndexOutOfBounds, &[index, length]);
    }

    pub fn load_element(&mut self, storage: Storage, array: Operand<C>, index: Value) -> Operand<C> {
        let has_storage = |of: Type<C>| matches!(of, Type::Array(of) if of.element.kind() == storage.kind());
        if let Some(index) = self.function.int_constant(index).filter(|_| array.exact_type().is_some_and(has_storage))
            && let Some(known) = self.ask_about(array.value, |run, array| run.element(array, index))
        {
            return self.known_operand(known);
        }
        self.check_index(array.value, index);
        let element = Operand::plain(self.load(element_access(storage), &[array.value, index]));
        // Behind a cast that cannot succeed, the bound may be an array of another sort.
        let component = array.bound.and_then(Type::component).filter(|_| storage == Storage::Reference);
        component.map_or(element, |component| self.define(element.of_type(component)))
    }

    pub fn store_element(&mut self, storage: Storage, array: Operand<C>, index: Value, element: Operand<C>) {
        self.check_index(array.value, index);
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
    }

    pub fn is_storable(&mut self, array: Operand<C>, element: Operand<C>) -> Value {
        match array.exact_type().and_then(Type::component) {
            Some(component) => self.instance_of(element, component, true),
            None => self.compute(Op::Storable, &[array.value, element.value], Kind::Int),
        }
    }

    /// `bastore` keeps only the lowest bit if the array turns out to hold booleans.
    fn byte_or_boolean(&mut self, array: Operand<C>, value: Value) -> Value {
        if matches!(self.function.int_constant(value), Some(0 | 1)) {
            return value;
        }
        let is_boolean = self.has_class(array, self.primitive_array(Storage::Boolean));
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

fn element_access(storage: Storage) -> Access {
    Access::plain(Location::Element(storage), storage)
}
