//! Calls to and from C whose signatures are known only at run time.

use jaot_abi::calls::downcall::Role;
use jaot_classfile::Kind;

use super::processor::{C_INTEGER_RESULT, C_INTEGERS, C_SPECIAL, C_SPECIAL_ROLE, STACK_STORAGE};
use super::registers::is_float;

const FLOAT_REGISTERS: usize = 8;

/// The arguments of a call, and then its results.
#[repr(C)]
pub struct CFrame {
    pub(super) integers: [u64; C_INTEGERS.len()],
    pub(super) floats: [[u64; 2]; FLOAT_REGISTERS],
    pub(super) special: u64,
    pub(super) stack: *mut u64,
}

/// Where an argument or a result is.
#[derive(Clone, Copy)]
pub enum CPlace {
    Integer(usize),
    Float(usize),
    /// The [one other register](C_SPECIAL) that the convention uses.
    Special,
    /// The index of a word among the arguments on the stack.
    Stack(usize),
}

impl CPlace {
    /// The JDK's type of `VMStorage` for what is in no place of the call.
    pub const PLACEHOLDER: i8 = STACK_STORAGE + 1;
    /// The most words that the JDK's buffer for results has: those of four floats' registers.
    pub const MAX_BUFFERED_WORDS: usize = 8;

    /// The place that the JDK's linker means by a `VMStorage` with this type and index.
    pub fn of_storage(sort: i8, index: i32) -> Option<Self> {
        const INTEGER: i8 = 0;
        const VECTOR: i8 = 1;
        match sort {
            // The index is the register's number in the instruction set.
            INTEGER if index == C_SPECIAL => Some(Self::Special),
            INTEGER => C_INTEGERS.iter().position(|&argument| argument == index).map(Self::Integer),
            VECTOR => Some(Self::Float(index as usize)),
            STACK_STORAGE => Some(Self::Stack(index as usize / size_of::<u64>())),
            _ => None,
        }
    }

    /// How many words of the JDK's buffer for results a register takes.
    pub fn buffered_words(self) -> usize {
        if matches!(self, Self::Float(_)) { 2 } else { 1 }
    }

    /// What it is to a [direct call](jaot_abi::calls::downcall), which has no arguments on the stack.
    pub fn role(self) -> Option<Role> {
        match self {
            Self::Integer(index) => Some(Role::Integer(index)),
            Self::Float(index) => Some(Role::Float(index)),
            Self::Special => C_SPECIAL_ROLE,
            Self::Stack(_) => None,
        }
    }

    pub fn of_result(kind: Kind) -> Self {
        if is_float(kind) { Self::Float(0) } else { C_INTEGER_RESULT }
    }
}

impl CFrame {
    /// # Safety
    /// A place on the stack is one of the call's arguments.
    #[inline]
    pub unsafe fn at(&mut self, place: CPlace) -> &mut u64 {
        match place {
            CPlace::Integer(index) => &mut self.integers[index],
            CPlace::Float(index) => &mut self.floats[index][0],
            CPlace::Special => &mut self.special,
            // SAFETY: the caller's promise.
            CPlace::Stack(index) => unsafe { &mut *self.stack.add(index) },
        }
    }

    /// A result of any scalar type.
    pub fn set_result(&mut self, bits: u64) {
        self.floats[0][0] = bits;
        // SAFETY: the place is a register.
        unsafe { *self.at(C_INTEGER_RESULT) = bits };
    }
}

/// A call to C that is being put together.
pub struct CCall {
    frame: CFrame,
    stack: Vec<u64>,
    integers: usize,
    floats: usize,
}

// SAFETY: the frame's pointer is only ever into the call's own vector.
unsafe impl Send for CCall {}

impl CCall {
    pub fn new() -> Self {
        let frame = CFrame { integers: [0; _], floats: [[0; _]; _], special: 0, stack: std::ptr::null_mut() };
        Self { frame, stack: Vec::new(), integers: 0, floats: 0 }
    }

    pub fn at(&mut self, place: CPlace) -> &mut u64 {
        let CPlace::Stack(index) = place else {
            // SAFETY: the place is a register.
            return unsafe { self.frame.at(place) };
        };
        self.stack.resize(self.stack.len().max(index + 1), 0);
        &mut self.stack[index]
    }

    /// Adds the next of a function's scalar arguments.
    pub fn push(&mut self, kind: Kind, bits: u64) {
        let take = |used: &mut usize| std::mem::replace(used, *used + 1);
        let place = match is_float(kind) {
            true if self.floats < FLOAT_REGISTERS => CPlace::Float(take(&mut self.floats)),
            false if self.integers < C_INTEGERS.len() => CPlace::Integer(take(&mut self.integers)),
            _ => CPlace::Stack(self.stack.len()),
        };
        *self.at(place) = bits;
    }

    /// Makes the call, and leaves the results in their places.
    ///
    /// # Safety
    /// `function` is a C function that takes these arguments.
    pub unsafe fn make(&mut self, function: usize) {
        self.frame.stack = self.stack.as_mut_ptr();
        // SAFETY: the caller's promise.
        unsafe { jaot_call_c(function, &mut self.frame, self.stack.len()) }
    }
}

unsafe extern "C" {
    fn jaot_call_c(function: usize, frame: *mut CFrame, stacked_count: usize);
}
