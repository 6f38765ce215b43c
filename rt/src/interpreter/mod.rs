//! The interpreter, which also calls natives: whatever is not compiled enters here.
//!
//! A method's bytecode is [decoded](decode) once into [`Op`](op::Op)s, whose symbolic references are [linked](link)
//! when first executed. [Frames](frame) are plain data on the machine stack, chained with those of compiled code.
//! [`run`] executes them until it must call or return to compiled code, and then asks the
//! [loop in assembly](crate::arch) to do that.

mod bodies;
mod body;
#[expect(unsafe_code, reason = "it passes arguments in registers")]
mod call;
#[expect(unsafe_code, reason = "it copies frames")]
pub mod continuation;
mod counters;
mod decode;
mod execute;
#[expect(unsafe_code, reason = "frames are memory on the stack")]
mod frame;
#[expect(unsafe_code, reason = "compiled code arrives with bare addresses")]
mod helpers;
mod link;
mod locking;
#[expect(unsafe_code, reason = "it hands bare references to compiled code")]
mod loops;
#[expect(unsafe_code, reason = "verified bytecode keeps to its frame")]
mod machine;
mod natives;
#[expect(unsafe_code, reason = "verified bytecode keeps to its types")]
mod objects;
mod observation;
mod op;
mod script;
#[expect(unsafe_code, reason = "it walks frames")]
pub mod stack;
mod transfer;
pub mod unmounting;
mod warming;

pub use bodies::Runnable;
pub use body::{Body, Signature};
pub use counters::{forget_dead, interpreted_methods, report_interpreted};
pub use frame::{Arguments, Frame};
pub use loops::Loop;
pub use natives::{Binding, Native, Natives};
pub use observation::Observation;
pub use script::{Activation, Script, Then};
pub use stack::logical_frames;
pub use warming::{Compilation, Job, scaled};

use self::machine::Machine;
use crate::arch::{self, Event, Link, Next};
use crate::object::Object;
use crate::{Env, Result, Thrown};

/// Runs a frame. The stack down to `floor` is free for more frames.
#[inline(always)]
fn run(env: &Env, event: Event, frame: Frame, floor: usize) -> Next {
    let mut outcome = match event {
        Event::Enter => match call::enter(env, frame, floor) {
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
    // A frame has its handlers again only once it has left the loop.
    if env.has_memory_fault() && !frame.body().awaits_loop() {
        return Err(env.throw_memory_fault());
    }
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
        match env.scope(|env| find_handler(env, frame, thrown)) {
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
                frame.enter_handler(body.op_at(handler.target), exception);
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
        (self.return_address == arch::resume_address()).then(|| Frame::at(self.frame_pointer))
    }
}
