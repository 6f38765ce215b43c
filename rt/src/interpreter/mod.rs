//! The interpreter, which also calls natives: whatever is not compiled enters here.
//!
//! A method's bytecode is [decoded](decode) once into [`Op`](op::Op)s, whose symbolic references are [linked](link)
//! when first executed. [Frames](frame) are plain data on the machine stack, chained with those of compiled code.
//! [`run`] executes them until it must call or return to compiled code, and then asks the
//! [platform's loop](crate::arch) to do that.

mod body;
mod call;
mod counters;
mod decode;
mod execute;
mod frame;
pub mod helpers;
mod link;
mod locking;
mod machine;
mod objects;
mod op;
mod routine;
mod transfer;

pub use body::{Body, Signature};
pub use call::{call, call_entry, call_virtual, send};
pub use counters::{forget_dead, interpreted_methods, report_interpreted};
pub use frame::{Arguments, FRAME_SIZE_OFFSET, Frame};
use jaot_abi::calls::MethodId;
use jaot_classfile::Kind;
pub use link::{check_static, form_entry, link_instruction, member_method, select_member, select_special};
pub use routine::{Activation, Routine, Then};

use self::machine::Machine;
use crate::arch::{Places, SLACK};
use crate::class::{Method, MethodExt};
use crate::object::{Object, Raw};
use crate::thread::Link;
use crate::{Env, Result, Thrown};

/// Why the interpreter is being run.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Event {
    /// A method has been called, and has no frame yet.
    Enter,
    /// The frame's current instruction is to be tried again, with more stack.
    Retry,
    /// The call that the frame made has returned or thrown.
    Resume,
}

/// What the interpreter asks for, of the frame that it left in the thread's registers.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Next {
    /// Move the stack pointer, and come back with this event.
    Enter = Event::Enter as u32,
    Retry = Event::Retry as u32,
    /// Make the call in transit.
    Call = Event::Resume as u32 + 1,
    /// Return from the frame.
    Leave,
}

/// Runs the frame at `frame_pointer`. The stack down to `floor` is free for more frames.
pub extern "C" fn run(event: Event, frame_pointer: usize, floor: usize) -> Next {
    let env = Env::current();
    let frame = Frame::at(frame_pointer);
    let mut outcome = match event {
        Event::Enter => match enter(env, frame, floor) {
            Ok(Some(next)) => return next,
            Ok(None) => start(env, frame, floor),
            Err(thrown) => return leave_throwing(env, frame, thrown),
        },
        Event::Retry => Machine::at(env, frame, floor).execute(),
        Event::Resume => resume(env, frame, floor),
    };
    loop {
        match outcome {
            Ok(next) => return next,
            Err(thrown) => match unwind(env, thrown, floor) {
                Ok(handler) => outcome = Machine::at(env, handler, floor).execute(),
                Err((outermost, thrown)) => return leave_throwing(env, outermost, thrown),
            },
        }
    }
}

/// Builds the frame of the method that was called, unless that needs more stack first.
#[inline(always)]
fn enter(env: &Env, frame: Frame, floor: usize) -> Result<Option<Next>> {
    let word = env.with_registers(|registers| registers.method);
    let mut places = Places::incoming(env.registers(), frame.pointer());
    let Some(body) = Body::of_word(word) else {
        env.set_top(frame.link());
        // SAFETY: an interface method has a receiver.
        let receiver = Raw::at(unsafe { *places.next(Kind::Reference) } as usize).class();
        let selected = env.handles.scoped(|| Method::from_id(MethodId::from_bits(word)).select(env, receiver));
        return Err(selected.expect_err("the table says that selection fails"));
    };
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

/// Starts a frame that compiled code or Rust called. Natives are common here, and need no machine.
#[inline(always)]
fn start(env: &Env, frame: Frame, floor: usize) -> Result<Next> {
    match call::begin(env, frame)? {
        Some(result) if frame.caller().is_none() => Ok(call::leave(env, frame, result)),
        Some(result) => Machine::after_return(env, frame, floor, result).execute(),
        None => Machine::at(env, frame, floor).execute(),
    }
}

fn resume(env: &Env, frame: Frame, floor: usize) -> Result<Next> {
    env.set_top(frame.as_link());
    env.check_delivered()?;
    env.check_memory_fault()?;
    let mut machine = Machine::at(env, frame, floor);
    if let Some(kind) = frame.awaited() {
        machine.push_bits(kind, frame::from_register(kind, env.with_registers(|registers| registers.result(kind))));
    }
    machine.advance();
    machine.execute()
}

#[inline(always)]
fn request(env: &Env, next: Next, frame: Frame, stack_pointer: usize) -> Next {
    env.with_registers(|registers| {
        (registers.frame_pointer, registers.stack_pointer) = (frame.pointer(), stack_pointer)
    });
    next
}

fn leave_throwing(env: &Env, frame: Frame, thrown: Thrown) -> Next {
    request(env, Next::Leave, Frame::at(env.deliver(thrown, frame.pointer())), 0)
}

/// Pops interpreted frames until one is ready to run a handler, or else gives the last of them.
fn unwind(env: &Env, mut thrown: Thrown, floor: usize) -> std::result::Result<Frame, (Frame, Thrown)> {
    let mut frame = Frame::at(env.top().frame_pointer);
    loop {
        env.set_top(frame.as_link());
        match env.handles.scoped(|| find_handler(env, frame, thrown)) {
            Ok(()) => return Ok(frame),
            Err(unhandled) => thrown = unhandled,
        }
        thrown = locking::abandon(env, frame, thrown);
        match frame.nearby_caller(floor) {
            Some(caller) => frame = caller,
            None => return Err((frame, thrown)),
        }
    }
}

/// Moves the frame to its handler for the exception, or throws it on.
fn find_handler(env: &Env, frame: Frame, thrown: Thrown) -> Result<()> {
    let body = frame.body();
    if body.handlers().is_empty() {
        return Err(thrown);
    }
    let (mut exception, bci): (Object, _) = (env.catch(thrown), frame.bci());
    for handler in body.handlers().iter().filter(|handler| handler.covers(bci)) {
        match handler.catch_type.map(|index| body.method.class.resolve_class(env, index)).transpose() {
            Ok(class) if class.is_none_or(|class| exception.is_instance_of(class)) => {
                frame.enter_handler(body.op_at(handler.target), exception.raw());
                return Ok(());
            }
            Ok(_) => {}
            Err(failure) => exception = env.catch(failure),
        }
    }
    Err(env.throw_object(exception))
}

impl Link {
    /// The interpreted frame that this returns to, if it does.
    #[inline(always)]
    pub fn interpreted(self) -> Option<Frame> {
        (self.return_address == crate::arch::resume_address()).then(|| Frame::at(self.frame_pointer))
    }
}
