//! What the assembly calls in Rust.

pub trait Services {
    /// How far below its frame pointer an interpreted frame keeps its size.
    const FRAME_SIZE_OFFSET: usize;

    /// Runs the frame at `frame_pointer`. The stack down to `floor` is free for more frames.
    extern "C" fn interpret(event: Event, frame_pointer: usize, floor: usize) -> Next;

    /// Runs a [helper](jaot_abi::calls::Helper) from its frame. It gives the frame to return from, or zero to have the
    /// call in transit made first.
    extern "C" fn help(first: usize, second: usize, third: usize, helper: u32, frame_pointer: usize) -> usize;

    /// Serves the method at `entry`, whose arguments are in transit. It gives zero for the method to start again, or
    /// else the frame to return from.
    extern "C" fn entry_check_failed(frame_pointer: usize, entry: usize) -> usize;
}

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
    /// Pass the call that has just arrived on to the target, in place of making a frame for it.
    Forward,
}

/// What the [downcall](jaot_abi::calls::downcall) needs.
pub trait Downcalls {
    /// Makes a call of C for the compiled code at `caller`, and then saves `errno` at an address, unless that is zero.
    fn around_c<R>(caller: super::Link, errno: usize, call: impl FnOnce() -> R + Send) -> R;
}
