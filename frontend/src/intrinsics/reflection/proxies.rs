//! The methods of [`PROXY_CALLS`](jaot_abi::reflection::PROXY_CALLS), which do what the bytecode of any proxy's method
//! would, by following its [plan](ProxyPlan).

use std::mem::offset_of;

use jaot_abi::calls::Helper;
use jaot_abi::linking::Method;
use jaot_abi::reflection::{Parameter, ProxyPlan, ProxyStep};
use jaot_abi::thread::ThreadState;
use jaot_classfile::{FieldType, Kind, Storage};
use jaot_ir::{Access, Const, Location, Op, Value};

use super::words::{all_types, argument_words, box_word, cases, unbox, value_in, word_of};
use crate::builder::{Address, Builder, thread_access};
use crate::operand::{Operand, Returned, given, giving};
use crate::{Class, Stop, Translated, Type};

pub fn call<C: Class>(code: &mut Builder<C>, method: Method<C>, proxy: Operand<C>) -> Translated<Returned<C>> {
    let plan = code.load(thread_access(offset_of!(ThreadState, proxy_plan), Storage::Long), &[]);
    let plan = code.address_from(plan);
    let badge = planned_object(code, plan, offset_of!(ProxyPlan, badge));
    // The proxy keeps its class loaded, and so the plan.
    let kept = [proxy.value, badge];

    code.move_to(ProxyStep::CallingHandler as u16, false);
    let arguments = gather(code, plan)?;
    let result = call_handler(code, plan, proxy, arguments, kept)?;
    code.move_to(ProxyStep::Unboxing as u16, false);
    let word = proxy_result(code, plan, result, kept)?;
    keep_alive(code, kept);
    let kind = method.info().method_type().result.map(FieldType::kind).ok_or(Stop::Untranslatable)?;
    giving(value_in(code, word, kind))
}

/// The object in the root slot whose address is in this field of the plan.
fn planned_object<C: Class>(code: &mut Builder<C>, plan: Address, field: usize) -> Value {
    let slot = code.peek(plan, field, Storage::Long);
    let slot = code.address_from(slot);
    code.peek(slot, 0, Storage::Reference)
}

fn keep_alive<C: Class>(code: &mut Builder<C>, objects: [Value; 2]) {
    objects.into_iter().for_each(|object| code.perform(Op::KeepAlive, &[object]));
}

/// The arguments as the handler takes them. Their words last meanwhile, because `valueOf` makes no planned call
/// and never gives up its thread.
fn gather<C: Class>(code: &mut Builder<C>, plan: Address) -> Translated<Value> {
    let count = code.peek(plan, offset_of!(ProxyPlan, parameter_count), Storage::Int);
    let array = code.either(count, |code, has_parameters| {
        if !has_parameters {
            return giving(code.constant(Const::Null));
        }
        let objects = code.record(code.core_type("[Ljava/lang/Object;"));
        let array = code.compute(Op::NewArray(Storage::Reference), &[objects, count], Kind::Reference);
        let parameters = code.peek(plan, offset_of!(ProxyPlan, parameters), Storage::Long);
        let (parameters, words) = (code.address_from(parameters), argument_words(code));
        code.repeat(count, |code, index| {
            let parameter = code.advance(parameters, index, size_of::<Parameter>());
            let [sort, offset] = [offset_of!(Parameter, code), offset_of!(Parameter, word)]
                .map(|field| code.peek(parameter, field, Storage::Int));
            let place = code.advance(words, offset, 1);
            let word = code.peek(place, 0, Storage::Long);
            let argument = box_word(code, word, sort)?;
            let elements = Access::plain(Location::Element(Storage::Reference), Storage::Reference);
            code.store(elements, &[array, index], argument);
            Ok(())
        })?;
        let none = code.int(0);
        code.store(thread_access(offset_of!(ThreadState, reference_arguments), Storage::Int), &[], none);
        giving(array)
    });
    array.map(given)
}

fn call_handler<C: Class>(
    code: &mut Builder<C>,
    plan: Address,
    proxy: Operand<C>,
    arguments: Value,
    kept: [Value; 2],
) -> Translated<Operand<C>> {
    let interface = code.core_class("java/lang/reflect/InvocationHandler");
    let invoke = interface.declared_methods().find(|it| it.info().name == "invoke").ok_or(Stop::Untranslatable)?;
    let handler = Operand::plain(code.load_named(proxy.value, "java/lang/reflect/Proxy", "h")?);
    let reflected = planned_object(code, plan, offset_of!(ProxyPlan, reflected));

    code.move_to(code.bci(), true);
    let operands = [code.null_check(handler), proxy, Operand::plain(reflected), Operand::plain(arguments)];
    let result = code.call_looked_up(Type::Class(interface), invoke, &operands).ok_or(Stop::Untranslatable)?;
    code.move_to(code.bci(), false);

    let (returned, unwinding) = (code.block, code.take_thrown());
    code.join(unwinding);
    let exception = code.take_exception().value;
    code.perform(Op::Helper(Helper::ThrowFromProxy), &[exception, plan.offset]);
    keep_alive(code, kept);
    code.block = returned;
    Ok(result)
}

/// The word that the proxy's method returns.
fn proxy_result<C: Class>(
    code: &mut Builder<C>,
    plan: Address,
    result: Operand<C>,
    kept: [Value; 2],
) -> Translated<Value> {
    let sort = code.peek(plan, offset_of!(ProxyPlan, result), Storage::Int);
    let class = code.peek(plan, offset_of!(ProxyPlan, result_class), Storage::Int);
    code.with_fallback(
        |code, failures| code.require_null_or_instance(result, class, failures).map(|()| None),
        |code| {
            code.perform(Op::Helper(Helper::CastProxyResult), &[result.value, plan.offset]);
            Ok(None)
        },
    )?;
    let convert = |code: &mut Builder<C>, storage: Storage| {
        if storage == Storage::Reference {
            return giving(word_of(code, result.value));
        }
        let is_null = code.is_null(result);
        code.either(is_null, |code, is_null| {
            if is_null {
                // A check's site would have no roots, and so no badge.
                code.perform(Op::Helper(Helper::ThrowNullPointer), &[]);
                keep_alive(code, kept);
                return Err(Stop::DeadEnd);
            }
            let value = unbox(code, result.value, storage)?;
            giving(word_of(code, value))
        })
    };
    code.choose(sort, cases(all_types()), convert, |code| giving(code.long(0))).map(given)
}
