//! Natives that need no more than a class's record. Each leaves what would throw to the runtime's version.

use std::mem::offset_of;

use jaot_abi::jdk::{ARRAY_RECORD, CLASS_RECORD};
use jaot_abi::linking::Method;
use jaot_abi::object::{HEADER_SIZE, LENGTH_OFFSET, MAX_YOUNG_SIZE};
use jaot_abi::record::{ClassRecord, RecordFlags, Shape};
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Block, Const, Op, Predicate, Value};

use super::words::cases;
use crate::builder::Builder;
use crate::operand::{Operand, Returned, giving};
use crate::{Class, Translated};

/// `Class.getSuperclass`
pub fn superclass<C: Class>(code: &mut Builder<C>, mirror: Operand<C>) -> Translated<Returned<C>> {
    let class = code.load_injected(mirror.value, CLASS_RECORD);
    let superclass = code.record_field(class, offset_of!(ClassRecord, superclass), Storage::Int);
    let is_interface = code.has_flag(class, RecordFlags::INTERFACE);
    code.with_fallback(
        |code, failures| {
            code.require(superclass, true, failures)?;
            code.require(is_interface, false, failures)?;
            let result = code.mirror_of_record(superclass);
            code.perform(Op::KeepAlive, &[mirror.value]);
            Ok(Some(result))
        },
        |code| giving(code.constant(Const::Null)),
    )
}

/// `Object.clone`, for an ordinary instance. The copy is young, so its references need no barrier.
pub fn clone<C: Class>(code: &mut Builder<C>, method: Method<C>, original: Operand<C>) -> Translated<Returned<C>> {
    let copy = |code: &mut Builder<C>, failures: &mut Vec<Block>| {
        let class = code.class_of(original);
        require_shape(code, class, Shape::Instance, failures)?;
        for (flag, expected) in [(RecordFlags::CLONEABLE, true), (RecordFlags::FINALIZABLE, false)] {
            let has_flag = code.has_flag(class, flag);
            code.require(has_flag, expected, failures)?;
        }
        let size = code.record_field(class, offset_of!(ClassRecord, instance_size), Storage::Int);
        let limit = code.int(MAX_YOUNG_SIZE as i32);
        let is_small = code.test(Predicate::LessOrEqual, size, limit);
        code.require(is_small, true, failures)?;

        let copy = code.allocate_instance(class);
        let (size, header) =
            (code.compute(Op::Convert(Storage::Long), &[size], Kind::Long), code.long(HEADER_SIZE as usize));
        let fields = code.arithmetic(Operator::Sub, size, header);
        code.perform(Op::Move, &[copy, header, original.value, header, fields]);
        code.perform(Op::Publish, &[copy]);
        giving(copy)
    };
    code.with_fallback(copy, |code| Ok(code.call_native(method, &[original])))
}

/// `Array.getLength`
pub fn array_length<C: Class>(code: &mut Builder<C>, method: Method<C>, array: Operand<C>) -> Translated<Returned<C>> {
    let read = |code: &mut Builder<C>, failures: &mut Vec<Block>| {
        let is_null = code.is_null(array);
        code.require(is_null, false, failures)?;
        let class = code.class_of(array);
        require_shape(code, class, Shape::Array, failures)?;
        code.keep_class_of(array);
        let length = code.address_in(array.value, LENGTH_OFFSET as usize);
        giving(code.peek(length, 0, Storage::Int))
    };
    code.with_fallback(read, |code| Ok(code.call_native(method, &[array])))
}

/// `Array.newArray`, once the runtime's version has made an array of this component.
pub fn new_array<C: Class>(
    code: &mut Builder<C>,
    method: Method<C>,
    arguments: &[Operand<C>],
) -> Translated<Returned<C>> {
    let (component, length) = (arguments[0], arguments[1].value);
    let allocate = |code: &mut Builder<C>, failures: &mut Vec<Block>| {
        let is_null = code.is_null(component);
        code.require(is_null, false, failures)?;
        let class = code.load_injected(component.value, ARRAY_RECORD);
        code.require(class, true, failures)?;
        let element = code.record_field(class, offset_of!(ClassRecord, element), Storage::Byte);
        let of = |code: &mut Builder<C>, element| {
            giving(code.compute(Op::NewArray(element), &[class, length], Kind::Reference))
        };
        let array = code.choose(element, cases(Storage::PRIMITIVES), of, |code| of(code, Storage::Reference))?;
        code.perform(Op::KeepAlive, &[component.value]);
        Ok(array)
    };
    code.with_fallback(allocate, |code| Ok(code.call_native(method, arguments)))
}

fn require_shape<C: Class>(code: &mut Builder<C>, class: Value, shape: Shape, failures: &mut Vec<Block>) -> Translated {
    let (actual, expected) = (code.shape_of(class), code.int(shape as i32));
    let has_shape = code.test(Predicate::Equal, actual, expected);
    code.require(has_shape, true, failures)
}
