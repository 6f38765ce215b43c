//! Making and copying arrays, and the [kernels](jaot_abi::kernels) that work on them.

use jaot_abi::calls::leaf;
use jaot_abi::jdk::CLASS_RECORD;
use jaot_abi::kernels::{self, DECLINED};
use jaot_abi::linking::Method;
use jaot_abi::object::{ELEMENTS_OFFSET, size_shift};
use jaot_classfile::{FieldType, Kind, Operator, Storage};
use jaot_ir::{Block, Const, Op, Predicate, Value};

use super::Intrinsic;
use crate::builder::Builder;
use crate::operand::{Operand, Returned, values};
use crate::{ArrayType, Class, Heat, Translated, Type};

pub fn kernel<C: Class>(code: &mut Builder<C>, method: Method<C>, arguments: &[Operand<C>]) -> Intrinsic<C> {
    let kernel = kernels::find(method.class.name(), &method.info().name, &method.info().descriptor)?;
    let fast = |code: &mut Builder<C>, failures: &mut Vec<Block>| {
        let mut passed = values(arguments);
        if let Some(field) = kernel.field {
            passed[0] = code.load_named(passed[0], kernel.class, field)?;
        }
        let (result, declined) = (code.compute(Op::Leaf(kernel.symbol), &passed, Kind::Int), code.int(DECLINED));
        let has_declined = code.test(Predicate::Equal, result, declined);
        code.require(has_declined, false, failures)?;
        Ok(match method.info().method_type().result.map(FieldType::kind) {
            Some(Kind::Reference) => arguments.last().copied(),
            kind => kind.map(|_| Operand::plain(result)),
        })
    };
    let slow = |code: &mut Builder<C>| Ok(code.call_method(method, arguments));
    Some(code.with_fallback(fast, slow))
}

/// `Array.newInstance` with one length, for a class that is known.
pub fn new_array_of<C: Class>(code: &mut Builder<C>, arguments: &[Operand<C>]) -> Intrinsic<C> {
    let (component, length) = (code.mirrored_type(arguments[0].value)?, arguments[1].value);
    let class = code.environment.array_of(component).filter(|_| code.function.kind(length) == Kind::Int)?;
    // The native's frame is part of the trace of a `NegativeArraySizeException`.
    code.function.int_constant(length).filter(|&length| length >= 0)?;
    Some(Ok(Some(code.new_array(class, length))))
}

/// `Array.newInstance`, where `Arrays` makes an array of a class whose component it has just asked for.
pub fn new_array_like<C: Class>(code: &mut Builder<C>, method: Method<C>, arguments: &[Operand<C>]) -> Intrinsic<C> {
    let origin = code.function[arguments[0].value].clone();
    let is_for_copy = code.method().class.name() == "java/util/Arrays";
    let asks_component = code.named_access("java/lang/Class", "componentType").map(Op::Load) == Ok(origin.op);
    (is_for_copy && asks_component).then(|| {
        let objects = code.core_type("[Ljava/lang/Object;");
        let (record, expected) = (code.load_injected(origin.arguments[0], CLASS_RECORD), code.record(objects));
        code.with_fallback(
            |code, failures| {
                let holds_references = code.compute(Op::Pure(leaf::IS_SUBTYPE), &[record, expected], Kind::Int);
                code.require(holds_references, true, failures)?;
                let array =
                    code.compute(Op::NewArray(Storage::Reference), &[record, arguments[1].value], Kind::Reference);
                code.perform(Op::KeepAlive, &[origin.arguments[0]]);
                Ok(Some(code.define(Operand::plain(array).of_type(objects).non_null())))
            },
            |code| Ok(code.call_method(method, arguments)),
        )
    })
}

pub fn copy<C: Class>(
    code: &mut Builder<C>,
    heat: Heat,
    method: Method<C>,
    arguments: &[Operand<C>],
) -> Translated<Returned<C>> {
    let primitives = |operand: Operand<C>| match operand.bound {
        Some(Type::Array(array)) if array.component.is_none() => Some(array.element),
        _ => None,
    };
    let element = primitives(arguments[0]).filter(|&element| primitives(arguments[2]) == Some(element));
    let is_worth_inlining = heat >= Heat::Warm;
    code.with_fallback(
        |code, failures| match element.filter(|_| is_worth_inlining) {
            Some(element) => copy_primitives(code, element, arguments, failures).map(|()| None),
            None => {
                let copied = code.compute(Op::Leaf(leaf::ARRAY_COPY), &values(arguments), Kind::Int);
                code.require(copied, true, failures).map(|()| None)
            }
        },
        |code| Ok(code.call_native(method, arguments)),
    )
}

fn copy_primitives<C: Class>(
    code: &mut Builder<C>,
    element: Storage,
    arguments: &[Operand<C>],
    failures: &mut Vec<Block>,
) -> Translated {
    let (count, zero) = (arguments[4].value, code.int(0));
    let starts = code.arithmetic(Operator::Or, arguments[1].value, arguments[3].value);
    let all = code.arithmetic(Operator::Or, starts, count);
    let is_negative = code.test(Predicate::Less, all, zero);
    code.require(is_negative, false, failures)?;
    let mut addresses = Vec::new();
    for (array, start) in [(arguments[2], arguments[3].value), (arguments[0], arguments[1].value)] {
        let is_null = code.is_null(array);
        code.require(is_null, false, failures)?;
        let (length, end) = (code.length(array.value), code.arithmetic(Operator::Add, start, count));
        let is_beyond = code.test(Predicate::Below, length, end);
        code.require(is_beyond, false, failures)?;
        let (offset, header) = (in_bytes(code, start, element), code.constant(Const::Long(ELEMENTS_OFFSET.into())));
        addresses.extend([array.value, code.arithmetic(Operator::Add, offset, header)]);
    }
    addresses.push(in_bytes(code, count, element));
    code.perform(Op::Move, &addresses);
    Ok(())
}

fn in_bytes<C: Class>(code: &mut Builder<C>, count: Value, element: Storage) -> Value {
    let (wide, shift) =
        (code.compute(Op::Convert(Storage::Long), &[count], Kind::Long), code.int(size_shift(element) as i32));
    code.arithmetic(Operator::Shl, wide, shift)
}

pub fn clone_array<C: Class>(code: &mut Builder<C>, original: Operand<C>, class: &'static ArrayType<C>) -> Operand<C> {
    let original = original.of_type(Type::Array(class));
    let (record, length, zero) = (code.class_of(original), code.length(original.value), code.int(0));
    let copy = code.compute(Op::NewArray(class.element), &[record, length], Kind::Reference);
    code.compute(Op::Leaf(leaf::ARRAY_COPY), &[original.value, zero, copy, zero, length], Kind::Int);
    code.define(Operand { value: copy, ..original })
}

/// `Unsafe.allocateUninitializedArray`, which `java.lang` calls only for bytes and with a checked length.
pub fn new_string_bytes<C: Class>(code: &mut Builder<C>, arguments: &[Operand<C>]) -> Intrinsic<C> {
    let type_field = code.named_access("java/lang/Byte", "TYPE").map(Op::Load);
    let is_for_string = code.method().class.name() == "java/lang/StringConcatHelper";
    let is_byte =
        type_field == Ok(code.function[arguments[1].value].op) || code.known_object(arguments[1].value).is_some();
    (is_for_string && is_byte)
        .then(|| Ok(Some(code.new_array(code.primitive_array(Storage::Byte), arguments[2].value))))
}

/// `Unsafe.copyMemory0`. If the copy faults, the runtime's version tries it again and throws.
pub fn copy_memory<C: Class>(
    code: &mut Builder<C>,
    method: Method<C>,
    arguments: &[Operand<C>],
) -> Translated<Returned<C>> {
    code.with_fallback(
        |code, failures| {
            let copied = code.compute(Op::Leaf(leaf::COPY_MEMORY), &values(&arguments[1..]), Kind::Int);
            code.require(copied, true, failures).map(|()| None)
        },
        |code| Ok(code.call_native(method, arguments)),
    )
}
