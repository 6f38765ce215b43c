//! The `invokeImpl` of the accessors behind `Method.invoke` and `Constructor.newInstance`.
//!
//! Each is one function that follows a [plan](CallPlan). The runtime's version of the method takes every call that has
//! no plan, and every call whose arguments do not fit, so that it alone makes the exceptions.

use std::mem::offset_of;

use jaot_abi::calls::{FLOAT_ARGUMENT_REGISTERS, INTEGER_ARGUMENT_REGISTERS};
use jaot_abi::jdk::{CONSTRUCTOR_PLAN, InjectedField, METHOD_PLAN};
use jaot_abi::linking::Method;
use jaot_abi::object::ELEMENTS_OFFSET;
use jaot_abi::reflection::{Arguments, CallPlan, Parameter, STACKED_ARGUMENTS, Selection};
use jaot_classfile::{Kind, Storage};
use jaot_ir::{Access, Block, Location, Op, Value};

use super::words::{argument_words, box_word, cases, unbox_widening, word_of};
use crate::builder::{Address, Builder};
use crate::operand::{Operand, Returned, given, giving};
use crate::{Class, Translated};

/// The accessor has checked the receiver's class and the number of arguments.
pub fn invoke<C: Class>(code: &mut Builder<C>, method: Method<C>, operands: &[Operand<C>]) -> Translated<Returned<C>> {
    let (receiver, arguments) = (operands[1], operands[2]);
    follow_plan(code, method, operands, METHOD_PLAN, |code, plan, failures| {
        let entry = planned_entry(code, plan, receiver)?;
        spread(code, plan, receiver.value, arguments.value, failures)?;
        let sort = code.peek(plan, offset_of!(CallPlan, result), Storage::Int);
        let call = |code: &mut Builder<C>, kind| {
            let result = given(call_with_words(code, plan, entry, Some(kind))?);
            giving(word_of(code, result))
        };
        let floats = cases([Storage::Float, Storage::Double]);
        let word = code.choose(sort, floats, |code, _| call(code, Kind::Double), |code| call(code, Kind::Long))?;
        box_word(code, given(word), sort)
    })
}

/// The accessor has checked the number of arguments.
pub fn construct<C: Class>(
    code: &mut Builder<C>,
    method: Method<C>,
    operands: &[Operand<C>],
) -> Translated<Returned<C>> {
    follow_plan(code, method, operands, CONSTRUCTOR_PLAN, |code, plan, failures| {
        let class = code.peek(plan, offset_of!(CallPlan, class), Storage::Int);
        let object = code.allocate_instance(class);
        spread(code, plan, object, operands[1].value, failures)?;
        let entry = code.peek(plan, offset_of!(CallPlan, target), Storage::Int);
        call_with_words(code, plan, entry, None)?;
        Ok(object)
    })
}

fn follow_plan<C: Class>(
    code: &mut Builder<C>,
    method: Method<C>,
    operands: &[Operand<C>],
    field: InjectedField,
    follow: impl FnOnce(&mut Builder<C>, Address, &mut Vec<Block>) -> Translated<Value>,
) -> Translated<Returned<C>> {
    let accessor = operands[0].value;
    code.with_fallback(
        |code, failures| {
            let array = code.load_injected(accessor, field);
            let is_missing = code.is_null(Operand::plain(array));
            code.require(is_missing, false, failures)?;
            let plan = code.address_in(array, ELEMENTS_OFFSET as usize);
            let result = follow(code, plan, failures)?;
            // The accessor is what keeps the plan's classes loaded.
            code.perform(Op::KeepAlive, &[accessor]);
            giving(result)
        },
        |code| Ok(code.call_native(method, operands)),
    )
}

fn planned_entry<C: Class>(code: &mut Builder<C>, plan: Address, receiver: Operand<C>) -> Translated<Value> {
    let selection = code.peek(plan, offset_of!(CallPlan, selection), Storage::Int);
    let target = code.peek(plan, offset_of!(CallPlan, target), Storage::Int);
    let look_up = |code: &mut Builder<C>, selection| {
        let class = code.class_of(receiver);
        if selection == Selection::Vtable {
            return giving(code.entry_in_vtable(class, target));
        }
        let interface = code.peek(plan, offset_of!(CallPlan, class), Storage::Int);
        giving(code.entry_in_interface(class, interface, target))
    };
    let tables = [Selection::Vtable, Selection::Interface].map(|it| (it as i32, it));
    code.choose(selection, tables, look_up, |_| giving(target)).map(given)
}

/// Checks the arguments and writes their words. There must be no safepoint from here to the call.
fn spread<C: Class>(
    code: &mut Builder<C>,
    plan: Address,
    receiver: Value,
    arguments: Value,
    failures: &mut Vec<Block>,
) -> Translated {
    let (words, receiver) = (argument_words(code), word_of(code, receiver));
    // The first parameter of a static method takes this word over.
    code.poke(words, offset_of!(Arguments, integers), Storage::Long, receiver);
    let count = code.peek(plan, offset_of!(CallPlan, parameter_count), Storage::Int);
    code.repeat(count, |code, index| {
        let parameter = code.advance(plan, index, size_of::<Parameter>());
        let [sort, class, offset] =
            [offset_of!(Parameter, code), offset_of!(Parameter, class), offset_of!(Parameter, word)]
                .map(|field| code.peek(parameter, size_of::<CallPlan>() + field, Storage::Int));
        let elements = Access::plain(Location::Element(Storage::Reference), Storage::Reference);
        let argument = Operand::plain(code.load(elements, &[arguments, index]));
        let mut mismatches = Vec::new();
        let word = code.choose(
            sort,
            cases([Storage::Reference]),
            |code, _| {
                code.require_null_or_instance(argument, class, &mut mismatches)?;
                giving(word_of(code, argument.value))
            },
            |code| unbox_widening(code, argument, sort, failures).and_then(giving),
        )?;
        failures.append(&mut mismatches);
        let place = code.advance(words, offset, 1);
        code.poke(place, 0, Storage::Long, given(word));
        Ok(())
    })
}

/// Passes every word that the method could take. It ignores the others, and its caller pops those on the stack.
fn call_with_words<C: Class>(
    code: &mut Builder<C>,
    plan: Address,
    entry: Value,
    result: Option<Kind>,
) -> Translated<Returned<C>> {
    let (words, uses_stack) = (argument_words(code), code.peek(plan, offset_of!(CallPlan, uses_stack), Storage::Int));
    code.either(uses_stack, |code, uses_stack| {
        let groups = [
            (offset_of!(Arguments, integers), INTEGER_ARGUMENT_REGISTERS, Storage::Long),
            (offset_of!(Arguments, floats), FLOAT_ARGUMENT_REGISTERS, Storage::Double),
            (offset_of!(Arguments, stacked), if uses_stack { STACKED_ARGUMENTS } else { 0 }, Storage::Long),
        ];
        let mut passed = Vec::new();
        for (start, count, storage) in groups {
            passed.extend((0..count).map(|index| code.peek(words, start + index * size_of::<u64>(), storage)));
        }
        Ok(code.call_entry(entry, &passed, result))
    })
}
