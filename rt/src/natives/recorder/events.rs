//! The methods of event classes, which are [replaced](is_for_recorder).

use jaot_abi::jdk::{BASE_EVENT, PUBLIC_EVENT, is_for_recorder};
use jaot_abi::linking::Class as _;
use jaot_classfile::Access;

use crate::class::MethodExt;
use crate::diagnostics::recorder::program_events::{self, Enabled};
use crate::diagnostics::recorder::{self, is_recording};
use crate::interpreter::{Arguments, Native};
use crate::object::{Object, Value};
use crate::{Env, Result};

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    match class {
        BASE_EVENT | PUBLIC_EVENT => of_instances::find("Event", name, descriptor),
        _ => is_for_recorder(class, name).then_some(Native { function: call_static, parameters: &[] }),
    }
}

mod of_instances {
    use super::*;

    crate::natives! {
        "Event" {
            "begin" => |_: &Env, event: Object| if is_recording() { program_events::begin(event) },
            "end" => |_: &Env, event: Object| if is_recording() { program_events::end(event) },
            "isEnabled" => |env: &Env, event: Object| Enabled::of(env, event.class()).map(|it| it.is_some()),
            "shouldCommit" => |env: &Env, event: Object| {
                Enabled::of(env, event.class())?.map_or(Ok(false), |it| it.should_commit(event))
            },
            "commit" => |env: &'s Env, event: Object<'s>| Enabled::of(env, event.class())?.map_or(Ok(()), |it| it.commit(event)),
            "set" => set_field,
        }
    }
}

/// Only the classes that `EventFactory` makes do anything, in a method of the same name.
fn set_field(env: &Env, event: Object, index: i32, value: Option<Object>) -> Result<()> {
    let Some(set) = event.class().declared_method("set", "(ILjava/lang/Object;)V") else { return Ok(()) };
    set.invoke(env, &[Value::Reference(Some(event)), Value::Int(index), Value::Reference(value)]).map(drop)
}

/// The JDK's own events have static methods, so that none need be allocated.
fn call_static(env: &Env, mut given: Arguments) -> Result<u64> {
    let Some(method) = is_recording().then(|| env.frames().next()).flatten().map(|frame| frame.method) else {
        return Ok(0);
    };
    assert!(method.is(Access::STATIC));
    if method.info().name == "timestamp" {
        return Ok(recorder::ticks() as u64);
    }
    let Some(enabled) = Enabled::of(env, method.class)? else { return Ok(0) };
    let arguments: Vec<_> =
        method.info().method_type().parameters().map(|it| given.take(env, Some(it.kind()))).collect();
    Ok(u64::from(match (&*method.info().name, &arguments[..]) {
        ("shouldCommit", &[Value::Long(duration)]) => enabled.is_long_enough(duration),
        ("shouldThrottleCommit", &[Value::Long(end)]) => enabled.may_pass(end)?,
        ("shouldThrottleCommit", &[Value::Long(duration), Value::Long(end)]) => {
            enabled.is_long_enough(duration) && enabled.may_pass(end)?
        }
        ("commit", _) => enabled.commit_values(arguments.into_iter()).map(|()| false)?,
        _ => true,
    }))
}
