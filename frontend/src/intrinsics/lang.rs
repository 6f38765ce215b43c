//! The natives of `java.lang` that hot code calls.

use jaot_abi::calls::leaf;
use jaot_abi::jdk::CLASS_RECORD;
use jaot_abi::linking::Method;
use jaot_abi::object::{STATUS_OFFSET, STATUS_TAG_BITS};
use jaot_abi::thread::ThreadState;
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Access, Const, Location, Op, Predicate, Value};
use std::mem::offset_of;

use super::{Intrinsic, arrays};
use crate::builder::Builder;
use crate::operand::{Operand, Returned, giving, values};
use crate::{Class, Heat, Translated};

pub fn expand<C: Class>(
    code: &mut Builder<C>,
    heat: Heat,
    class: &str,
    method: Method<C>,
    arguments: &[Operand<C>],
) -> Intrinsic<C> {
    let utf16 = Access::plain(Location::Element(Storage::Byte), Storage::Char);
    let value = match (class, &*method.info().name) {
        ("Object", "<init>") => {
            code.register_finalizer(arguments[0]);
            None
        }
        ("Object", "getClass") => {
            let record = code.class_of(arguments[0]);
            let mirror = code.mirror_of_record(record);
            code.keep_class_of(arguments[0]);
            return Some(Ok(Some(mirror)));
        }
        ("Object", "hashCode") | ("System", "identityHashCode") => {
            return Some(identity_hash(code, arguments[0]));
        }
        ("System", "arraycopy") => return Some(arrays::copy(code, heat, method, arguments)),
        ("System", "nanoTime") => Some(code.compute(Op::Leaf(leaf::NANO_TIME), &[], Kind::Long)),
        ("System", "currentTimeMillis") => Some(code.compute(Op::Leaf(leaf::CURRENT_MILLIS), &[], Kind::Long)),
        ("reflect/Array", "newInstance") => {
            return arrays::new_array_of(code, arguments).or_else(|| arrays::new_array_like(code, method, arguments));
        }
        ("Class", "isAssignableFrom") => {
            let other = code.null_check(arguments[1]).value;
            let [(class, one), (target, other)] = [other, arguments[0].value].map(|mirror| record_of(code, mirror));
            let answer = code.compute(Op::Pure(leaf::IS_SUBTYPE), &[class, target], Kind::Int);
            one.into_iter().chain(other).for_each(|keeper| code.perform(Op::KeepAlive, &[keeper]));
            Some(answer)
        }
        ("Class", "isInstance") => return Some(is_instance(code, arguments[0], arguments[1])),
        ("Thread", "currentThread") => return thread_field(code, offset_of!(ThreadState, current_thread), true),
        ("Thread", "currentCarrierThread") => {
            return thread_field(code, offset_of!(ThreadState, carrier_thread), true);
        }
        ("Thread", "scopedValueCache") => {
            return thread_field(code, offset_of!(ThreadState, scoped_value_cache), false);
        }
        ("ref/Reference", "reachabilityFence") => {
            code.perform(Op::KeepAlive, &values(arguments));
            None
        }
        // The collector stops the world, so looking at a referent needs no barrier.
        ("ref/Reference" | "ref/PhantomReference", "refersTo0") => {
            let referent = code.load_named(arguments[0].value, "java/lang/ref/Reference", "referent").ok()?;
            Some(code.test(Predicate::Equal, referent, arguments[1].value))
        }
        ("ref/Reference" | "ref/PhantomReference", "clear0") => {
            let (referent, null) =
                (code.named_access("java/lang/ref/Reference", "referent").ok()?, code.constant(Const::Null));
            code.store(referent, &[arguments[0].value], null);
            None
        }
        // Their callers have checked the index.
        ("StringUTF16", "getChar") => Some(code.load(utf16, &values(arguments))),
        ("StringUTF16", "putChar") => {
            code.store(utf16, &values(&arguments[..2]), arguments[2].value);
            None
        }
        _ => return None,
    };
    Some(Ok(value.map(Operand::plain)))
}

fn thread_field<C: Class>(code: &mut Builder<C>, offset: usize, is_non_null: bool) -> Intrinsic<C> {
    let value = code.load(Access::plain(Location::Thread(offset as u32), Storage::Reference), &[]);
    Some(Ok(Some(code.define(Operand { is_non_null, ..Operand::plain(value) }))))
}

fn identity_hash<C: Class>(code: &mut Builder<C>, object: Operand<C>) -> Translated<Returned<C>> {
    code.with_fallback(
        |code, failures| {
            let is_null = code.is_null(object);
            code.require(is_null, false, failures)?;
            let offset = code.constant(Const::Long(STATUS_OFFSET.into()));
            let status = code.load(Access::plain(Location::Raw, Storage::Int), &[object.value, offset]);
            let (tag_mask, tag_bits) = (code.int((1 << STATUS_TAG_BITS) - 1), code.int(STATUS_TAG_BITS as i32));
            let tag = code.arithmetic(Operator::And, status, tag_mask);
            code.require(tag, false, failures)?;
            code.require(status, true, failures)?;
            Ok(Some(Operand::plain(code.arithmetic(Operator::Ushr, status, tag_bits))))
        },
        |code| giving(code.compute(Op::Leaf(leaf::IDENTITY_HASH), &[object.value], Kind::Int)),
    )
}

/// The record that a `Class` stands for, and what keeps that from being unloaded, if anything has to. This looks past
/// `getClass` and class literals, whose `Class` is then often not needed at all.
fn record_of<C: Class>(code: &mut Builder<C>, mirror: Value) -> (Value, Option<Value>) {
    let origin = &code.function[mirror];
    match (origin.op == Op::Mirror).then(|| origin.arguments[0]).map(|record| (record, &code.function[record])) {
        Some((record, source)) if source.op == Op::ClassOf => (record, Some(source.arguments[0])),
        Some((record, source)) if matches!(source.op, Op::Const(_)) => (record, None),
        _ => (code.load_injected(mirror, CLASS_RECORD), Some(mirror)),
    }
}

fn is_instance<C: Class>(code: &mut Builder<C>, mirror: Operand<C>, object: Operand<C>) -> Translated<Returned<C>> {
    if let Some(class) = code.mirrored_type(mirror.value) {
        return Ok(Some(Operand::plain(code.instance_of(object, class, false))));
    }
    code.with_fallback(
        |code, failures| {
            let is_null = code.is_null(object);
            code.require(is_null, false, failures)?;
            let records: [Value; 2] = [code.class_of(object), code.load_injected(mirror.value, CLASS_RECORD)];
            let answer = code.compute(Op::Pure(leaf::IS_SUBTYPE), &records, Kind::Int);
            code.keep_class_of(object);
            code.perform(Op::KeepAlive, &[mirror.value]);
            Ok(Some(Operand::plain(answer)))
        },
        |code| Ok(Some(Operand::plain(code.int(0)))),
    )
}
