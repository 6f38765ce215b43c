//! The beginning and end of a call, and calls from Rust.

use std::sync::atomic::Ordering;

use jaot_abi::calls::{Entry, MethodId};
use jaot_abi::reflection::ProxyPlan;
use jaot_classfile::Kind;

use super::body::{Body, Implementation};
use super::frame::{self, Arguments, Frame, Slot};
use super::locking::{self, Locking};
use super::{Natives, Runnable, Signature, link, request, warming};
use crate::arch::{self, Next, Places, SLACK, stubs};
use crate::class::{Method, MethodExt};
use crate::object::{Object, Raw, Value, publish};
use crate::program::image;
use crate::{Env, Result, Runtime};

/// Marks a stub's word as the address of a body, and not a [`MethodId`].
const BODY_TAG: u64 = 1 << 63;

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
    body.code().unwrap_or_else(arch::enter_address)
}

pub(super) fn virtual_target_of(env: &Env, body: &Body, receiver: Object) -> Result<usize> {
    link::select_entry(env, body.method, receiver.record()).map(image::entry_address)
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

/// Calls a method from Rust, which stays on the stack meanwhile.
pub fn call_at<'s>(env: &'s Env, body: &'static Body, target: usize, arguments: &[Value]) -> Result<Value<'s>> {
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
    Ok(match signature.result {
        Some(Kind::Reference) => Value::Reference(Object::from_raw(env, Raw(bits(Kind::Reference) as u32))),
        kind => Value::from_bits(kind, kind.map_or(0, bits)),
    })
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
        body.calls.tick();
    }
    match body.implementation {
        Implementation::Bytecode => {
            if body.calls.tick() {
                env.scope(|env| warming::at_entry(env, frame));
            }
            Ok(None)
        }
        Implementation::Script(_) => Ok(None),
        Implementation::Native(native) => {
            let result = env.scope(|env| (native.function)(env, Arguments::of(frame)))?;
            // Natives make objects without constructors, and so does C code.
            publish();
            env.check_memory_fault()?;
            locking::finish(env, frame)?;
            Ok(Some(result))
        }
        _ => env.scope(|env| call_c(env, frame)).map(Some),
    }
}

#[inline(never)]
fn call_c(env: &Env, frame: Frame) -> Result<u64> {
    let result = match frame.body().implementation {
        Implementation::Jni(binding) => Runtime::call_jni(env, binding, frame)?,
        Implementation::Downcall => Runtime::downcall(env, frame),
        _ => return Err(refuse(env, frame)),
    };
    publish();
    env.check_memory_fault()?;
    locking::finish(env, frame)?;
    Ok(result.to_bits())
}

#[cold]
fn refuse(env: &Env, frame: Frame) -> crate::Thrown {
    let method = frame.body().method;
    match frame.body().implementation {
        Implementation::MissingNative => env.throw_unsatisfied_link(method),
        Implementation::Abstract => env.throw_abstract_method(method, frame.receiver(env).class()),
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

/// Builds the frame of the method that was called, unless that needs more stack first.
#[inline(always)]
pub fn enter(env: &Env, frame: Frame, floor: usize) -> Result<Option<Next>> {
    let word = env.with_registers(|registers| registers.method);
    let mut places = Places::incoming(env.registers(), frame.pointer());
    let Some(body) = Body::of_word(word) else {
        env.set_top(frame.link());
        // SAFETY: an interface method has a receiver.
        let receiver = Raw::at(unsafe { *places.next(Kind::Reference) } as usize).record().class();
        let selected = env.scope(|env| Method::from_id(MethodId::from_bits(word)).select(env, receiver));
        return Err(selected.expect_err("the table says that selection fails"));
    };
    if let Some(address) = body.code() {
        // The call was on its way here when the method got its code.
        env.with_registers(|registers| registers.target = address);
        return Ok(Some(request(env, Next::Forward, frame, 0)));
    }
    let bottom = frame.pointer() - body.frame_size as usize;
    if env.is_beyond_stack(bottom) {
        env.set_top(frame.link());
        return Err(env.throw_stack_overflow());
    }
    if bottom < floor {
        return Ok(Some(request(env, Next::Enter, frame, bottom - SLACK)));
    }
    frame.initialize(body);
    // SAFETY: the caller passed what the signature says, and the frame has room for it.
    unsafe { frame::receive_arguments(&body.signature, places, frame.locals()) };
    Ok(None)
}

impl Body {
    /// What tells `jaot_enter` to run this.
    pub fn to_word(&'static self) -> u64 {
        std::ptr::from_ref(self).expose_provenance() as u64 | BODY_TAG
    }

    /// The body that a stub's word stands for; `None` if it stands for a failure to select one.
    #[inline(always)]
    pub fn of_word(word: u64) -> Option<&'static Body> {
        if word & BODY_TAG != 0 {
            // SAFETY: `to_word` made it.
            return Some(unsafe { &*((word & !BODY_TAG) as *const Body) });
        }
        let id = MethodId::from_bits(word);
        (id.selection_failed == 0).then(|| Method::from_id(id).body())
    }

    /// The body behind an entry, if that is one of the runtime's own stubs and leads to the interpreter.
    #[inline(always)]
    pub fn of_entry(entry: Entry) -> Option<&'static Body> {
        let stub = stubs::word_at(entry)?;
        let word = stub.load(Ordering::Acquire);
        if word & ProxyPlan::TAG != 0 {
            return None;
        }
        let body = Self::of_word(word)?;
        if word & BODY_TAG == 0 {
            stub.store(body.to_word(), Ordering::Release);
        }
        Some(body)
    }
}

/// Puts in transit a call of compiled code, whose arguments are operands of the frame.
pub fn call_code(env: &Env, frame: Frame, signature: &Signature, mut argument: *const Slot, address: usize) -> Next {
    let mut places = Places::outgoing(env.registers());
    // SAFETY: the operands fit the signature.
    unsafe {
        for &kind in &signature.parameters {
            *places.next(kind) = frame::to_register(kind, Slot::read(argument, kind));
            argument = argument.add(kind.slots());
        }
        places.finish(address);
    }
    frame.await_result(signature.result);
    request(env, Next::Call, frame, frame.locals().addr())
}
