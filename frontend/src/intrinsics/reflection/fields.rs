//! The two methods of each accessor behind `Field.get` and `Field.set` that reach the field.
//!
//! Whatever would throw is left to the runtime's version of the method.

use jaot_abi::jdk::{CLASS_RECORD, FIELD_ACCESSOR, FIELD_IS_READ_ONLY, FIELD_OFFSET};
use jaot_abi::linking::Method;
use jaot_abi::memory::MIN_STATIC_OFFSET;
use jaot_classfile::{self as classfile, Storage};
use jaot_ir::{Access, Block, Const, Location, MemoryOrder, Op, Predicate, Value};

use crate::builder::Builder;
use crate::intrinsics::atomics::{Action, act};
use crate::operand::{Operand, Returned, given, giving};
use crate::{Class, Stop, Translated};

const FIELD: &str = "java/lang/reflect/Field";

/// The operands are the accessor, the object and, to set the field, the value.
pub fn access<C: Class>(code: &mut Builder<C>, method: Method<C>, operands: &[Operand<C>]) -> Translated<Returned<C>> {
    let (accessor, signature) = (operands[0].value, method.info().method_type());
    let storage = signature.result.or(signature.parameters().last()).ok_or(Stop::Untranslatable)?.storage();
    let fast = |code: &mut Builder<C>, failures: &mut Vec<Block>| {
        let field = code.load_named(accessor, "jdk/internal/reflect/FieldAccessorImpl", "field")?;
        let offset = code.load_injected(accessor, FIELD_OFFSET);
        let base = base_of_field(code, field, offset, operands[1], failures)?;
        let ordered = |order| Access { location: Location::Raw, storage, order };
        let result = match operands.get(2) {
            // The strongest order suits every field, and for a load it costs nothing on x86-64.
            None => act(code, Action::Get, ordered(MemoryOrder::Volatile), &[base, offset]).map(Operand::plain),
            Some(&value) => {
                require_assignable(code, accessor, field, value, storage, failures)?;
                let modifiers = code.load_named(field, FIELD, "modifiers")?;
                let is_volatile = code.has_bits(modifiers, classfile::Access::VOLATILE.bits().into());
                code.either(is_volatile, |code, is_volatile| {
                    let order = if is_volatile { MemoryOrder::Volatile } else { MemoryOrder::Release };
                    code.store(ordered(order), &[base, offset], value.value);
                    if !is_volatile {
                        // Setting a final field freezes it again (JLS 17.5.3).
                        code.perform(Op::Publish, &[base]);
                    }
                    Ok(None)
                })?
            }
        };
        // The accessor is what keeps a static field's class loaded.
        code.perform(Op::KeepAlive, &[accessor]);
        Ok(result)
    };
    code.with_fallback(fast, |code| Ok(code.call_native(method, operands)))
}

/// Null for a static field, and else the object, which must have the field.
fn base_of_field<C: Class>(
    code: &mut Builder<C>,
    field: Value,
    offset: Value,
    object: Operand<C>,
    failures: &mut Vec<Block>,
) -> Translated<Value> {
    let limit = code.long(MIN_STATIC_OFFSET);
    let is_in_object = code.test(Predicate::Below, offset, limit);
    let base = code.either(is_in_object, |code, is_in_object| {
        if !is_in_object {
            return giving(code.constant(Const::Null));
        }
        let is_null = code.is_null(object);
        code.require(is_null, false, failures)?;
        let holder = class_in_field(code, field, "clazz")?;
        code.require_null_or_instance(object.non_null(), holder, failures)?;
        giving(object.value)
    });
    base.map(given)
}

fn require_assignable<C: Class>(
    code: &mut Builder<C>,
    accessor: Value,
    field: Value,
    value: Operand<C>,
    storage: Storage,
    failures: &mut Vec<Block>,
) -> Translated {
    let flags = code.load_named(accessor, FIELD_ACCESSOR, "fieldFlags")?;
    let is_read_only = code.has_bits(flags, FIELD_IS_READ_ONLY);
    code.require(is_read_only, false, failures)?;
    if storage == Storage::Reference {
        let declared = class_in_field(code, field, "type")?;
        code.require_null_or_instance(value, declared, failures)?;
    }
    Ok(())
}

/// The record of a `Class` that a `Field` holds.
fn class_in_field<C: Class>(code: &mut Builder<C>, field: Value, name: &str) -> Translated<Value> {
    let mirror = code.load_named(field, FIELD, name)?;
    Ok(code.load_injected(mirror, CLASS_RECORD))
}
