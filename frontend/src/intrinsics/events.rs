//! The methods of Flight Recorder's events. While nothing records they do nothing, as their bytecode says, and
//! otherwise the runtime has them.
//!
//! An event that was passed to the runtime would have to be allocated whether or not anything records. So the runtime
//! gets a copy, where that is sound: the event's class is known, and has no method that the recorder calls back.

use jaot_abi::jdk::{EVENT_DURATION, EVENT_START, IS_RECORDING, SETTING_DEFINITION};
use jaot_abi::linking::{Field, Method};
use jaot_classfile::{Access, Kind};
use jaot_ir::{Block, Const, Predicate};

use crate::builder::Builder;
use crate::operand::{Operand, Returned};
use crate::{Class, Translated};

pub fn expand<C: Class>(code: &mut Builder<C>, method: Method<C>, arguments: &[Operand<C>]) -> Translated<Returned<C>> {
    let unrecorded = |code: &mut Builder<C>, failures: &mut Vec<Block>| {
        let flag = code.named_field(IS_RECORDING.0, IS_RECORDING.1)?;
        let (flag, zero) = (code.get_static(flag).value, code.int(0));
        let is_off = code.test(Predicate::Equal, flag, zero);
        code.require(is_off, true, failures)?;
        let nothing = |kind| if kind == Kind::Long { Const::Long(0) } else { Const::Int(0) };
        Ok(method.info().method_type().result.map(|result| code.constant_operand(nothing(result.kind()))))
    };
    code.with_fallback(unrecorded, |code| Ok(record(code, method, arguments)))
}

fn record<C: Class>(code: &mut Builder<C>, method: Method<C>, arguments: &[Operand<C>]) -> Returned<C> {
    let event = arguments.first().filter(|_| !method.is(Access::STATIC));
    let class = event.and_then(|event| event.exact_type()?.class()).filter(|&class| !has_own_settings(class));
    let Some((event, class)) = event.zip(class) else { return code.call_native(method, arguments) };

    let copy = code.new_instance(class);
    if method.info().name == "commit" {
        let declared = |class: C| (0..class.file().fields.len() as u16).map(move |index| Field { class, index });
        for field in class.ancestry().flat_map(declared).filter(|field| !field.is(Access::STATIC)) {
            let value = code.get_field(field, event.value);
            code.put_field(field, copy.value, value, false);
        }
    }
    let copy_times = |code: &mut Builder<C>, from, to| {
        for field in [EVENT_START, EVENT_DURATION] {
            let time = code.load_injected(from, field);
            code.store_injected(to, field, time);
        }
    };
    copy_times(code, event.value, copy.value);
    let result = code.call_native(method, &[copy]);
    copy_times(code, copy.value, event.value);
    result
}

fn has_own_settings<C: Class>(class: C) -> bool {
    let mut methods = class.ancestry().flat_map(|class| class.declared_methods());
    methods.any(|method| method.info().attributes.has_annotation(&method.class.file().pool, SETTING_DEFINITION))
}
