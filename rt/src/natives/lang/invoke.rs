//! `java.lang.invoke`.

use std::sync::atomic::{Ordering, fence};

use jaot_classfile::Storage;

use crate::class::Class;
use crate::class::invoke::member_name::{self, MEMBER_NAME};
use crate::interpreter::Native;
use crate::object::{Object, ObjectArray, Value};
use crate::{Env, Result, class, field, natives};

natives! {
    "java/lang/invoke/MethodHandleNatives" {
        "init" => member_name::init,
        "resolve" => |env: &'s Env, member: Object<'s>, caller: Option<Class>, _modes: i32, is_speculative: bool| {
            member_name::resolve(env, member, caller, is_speculative)
        },
        "objectFieldOffset" => index,
        // As `Unsafe` has it: no object, and an address.
        "staticFieldBase" => |_: &Env| None::<Object>,
        "staticFieldOffset" => index,
        "setCallSiteTargetNormal" => set_target,
        "setCallSiteTargetVolatile" => set_target,
        "getMemberVMInfo" => describe,
        // The runtime lists no constants for the JDK's assertions to compare.
        "getNamedCon" => |_: &Env| 0,
    }
    "java/lang/invoke/MethodHandle" {
        "invoke" => |env: &Env| refuse_reflection(env, "MethodHandle.invoke"),
        "invokeExact" => |env: &Env| refuse_reflection(env, "MethodHandle.invokeExact"),
    }
}

/// Every native method of `VarHandle` is an access mode.
pub fn find_access_mode(class: &str, _name: &str, _descriptor: &str) -> Option<Native> {
    let function = |env: &Env, _| refuse_reflection(env, "VarHandle access mode methods").map(|()| 0);
    (class == "java/lang/invoke/VarHandle").then_some(Native { function, parameters: &[] })
}

fn index(_: &Env, member: Object) -> i64 {
    member.get(field!(MEMBER_NAME, "vmindex"))
}

/// Every call reads the target afresh, so there is no code to discard.
fn set_target(_: &Env, site: Object, target: Object) {
    site.set(field!("java/lang/invoke/CallSite", "target"), Some(target));
    fence(Ordering::SeqCst);
}

/// What the JDK's assertions check.
fn describe<'s>(env: &'s Env, member: Object<'s>) -> Result<ObjectArray<'s>> {
    let target = if member_name::is_field(member) { member.get(field!(MEMBER_NAME, "clazz")) } else { Some(member) };
    let index = Value::Long(index(env, member)).boxed(env, Some(Storage::Long))?;
    ObjectArray::collect(env, class!("java/lang/Object"), [index, Value::Reference(target)])
}

/// An instruction that names a signature-polymorphic method is linked to something else, so only reflection gets here.
fn refuse_reflection(env: &Env, subject: &str) -> Result<()> {
    Err(env.throw("java/lang/UnsupportedOperationException", format!("{subject} cannot be invoked reflectively")))
}
