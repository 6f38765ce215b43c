//! The beginning and end of a call, and calls from Rust.

use jaot_abi::calls::Entry;

use super::body::{Body, Implementation};
use super::frame::{self, Arguments, Frame};
use super::locking::{self, Locking};
use super::{Next, link, request};
use crate::arch::{self, Places};
use crate::class::MethodExt;
use crate::object::{Object, Value};
use crate::program::image;
use crate::{Env, Result, jni};

/// Calls a method from Rust, which stays on the stack meanwhile.
pub fn call(env: &Env, body: &'static Body, arguments: &[Value]) -> Result<Value> {
    call_at(env, body, target_of(body), arguments)
}

/// Like [`call`], with the method that the receiver's tables select.
pub fn call_virtual(env: &Env, body: &'static Body, receiver: Object, arguments: &[Value]) -> Result<Value> {
    call_at(env, body, virtual_target_of(env, body, receiver)?, arguments)
}

/// Calls compiled code that takes nothing and returns nothing.
pub fn call_entry(env: &Env, entry: Entry) -> Result<()> {
    if env.is_beyond_stack(arch::stack_pointer()) {
        return Err(env.throw_stack_overflow());
    }
    let top = env.top();
    // SAFETY: there are no arguments to get wrong.
    unsafe {
        Places::outgoing(env.registers()).finish(image::entry_address(entry));
        arch::upcall(top);
    }
    env.set_top(top);
    env.check_delivered()
}

pub(super) fn target_of(body: &Body) -> usize {
    match body.implementation {
        Implementation::Compiled(address) => address,
        _ => arch::enter_address(),
    }
}

pub(super) fn virtual_target_of(env: &Env, body: &Body, receiver: Object) -> Result<usize> {
    link::select_entry(env, body.method, receiver.raw()).map(image::entry_address)
}

/// Puts a call in transit. It must be made before the next safepoint.
pub fn send(env: &Env, body: &'static Body, target: usize, arguments: &[Value]) {
    let parameters = &body.signature.parameters;
    let fits = arguments.iter().map(|value| value.kind()).eq(parameters.iter().map(|&kind| Some(kind)));
    assert!(fits, "{} does not take {arguments:?}", body.method.describe());
    env.with_registers(|registers| registers.method = body.to_word());
    let mut places = Places::outgoing(env.registers());
    // SAFETY: the registers are this thread's, and have a place for each parameter that a method can have.
    unsafe {
        for (value, &kind) in arguments.iter().zip(parameters) {
            *places.next(kind) = frame::to_register(kind, value.to_bits());
        }
        places.finish(target);
    }
}

fn call_at(env: &Env, body: &'static Body, target: usize, arguments: &[Value]) -> Result<Value> {
    let (signature, top) = (&body.signature, env.top());
    if env.is_beyond_stack(arch::stack_pointer()) {
        return Err(env.throw_stack_overflow());
    }
    send(env, body, target, arguments);
    // SAFETY: the arguments fit the method, and nothing can collect before it has them.
    unsafe { arch::upcall(top) };
    env.set_top(top);
    env.check_delivered()?;
    let bits = |kind| frame::from_register(kind, env.with_registers(|registers| registers.result(kind)));
    Ok(Value::from_bits(signature.result, signature.result.map_or(0, bits)))
}

/// Does what comes before the first instruction of a new frame. That is all of a native, whose result it returns.
#[inline(always)]
pub fn begin(env: &Env, frame: Frame) -> Result<Option<u64>> {
    let body = frame.body();
    env.set_top(frame.as_link());
    if env.is_poll_requested() {
        env.poll();
        env.check_memory_fault()?;
    }
    if body.locking != Locking::None {
        locking::begin(env, frame)?;
    }
    if body.counts_native_calls {
        body.calls.increment();
    }
    match body.implementation {
        Implementation::Bytecode => {
            body.calls.increment();
            Ok(None)
        }
        Implementation::Routine(_) => Ok(None),
        Implementation::Native(native) => {
            let result = env.handles.scoped(|| (native.function)(env, Arguments::of(frame)))?;
            env.check_memory_fault()?;
            locking::finish(env, frame)?;
            Ok(Some(result))
        }
        _ => env.handles.scoped(|| call_c(env, frame)).map(Some),
    }
}

#[inline(never)]
fn call_c(env: &Env, frame: Frame) -> Result<u64> {
    let result = match frame.body().implementation {
        Implementation::Jni(binding) => jni::call_native(env, binding, frame)?,
        Implementation::Downcall => jni::foreign::downcall(env, frame),
        _ => return Err(refuse(env, frame)),
    };
    env.check_memory_fault()?;
    locking::finish(env, frame)?;
    Ok(result.to_bits())
}

#[cold]
fn refuse(env: &Env, frame: Frame) -> crate::Thrown {
    let method = frame.body().method;
    match frame.body().implementation {
        Implementation::MissingNative => {
            env.throw("java/lang/UnsatisfiedLinkError", format!("'{}'", method.describe()))
        }
        Implementation::Abstract => env.throw_abstract_method(method, frame.receiver().class()),
        _ => env.throw("java/lang/VerifyError", format!("Bad instruction or branch in '{}'", method.describe())),
    }
}

/// Returns from a frame to compiled code or to Rust.
#[inline(always)]
pub fn leave(env: &Env, frame: Frame, result: u64) -> Next {
    if let Some(kind) = frame.body().signature.result {
        env.with_registers(|registers| registers.set_result(frame::to_register(kind, result)));
    }
    request(env, Next::Leave, frame, 0)
}
