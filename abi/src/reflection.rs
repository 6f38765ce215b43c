//! What lets compiled code make and take calls whose signature it does not know: those of reflection and of proxies.
//!
//! The runtime describes a method once, in a *plan*. One compiled function serves all methods: it follows the plan to
//! move each argument between an `Object[]` and its *word*, which is its place in the thread's [`Arguments`].
//! A word holds a value as a register would: see [`calls`](crate::calls).

use std::mem::offset_of;
use std::sync::atomic::AtomicU32;

use bytemuck::NoUninit;
use jaot_classfile::{Kind, Storage};

use crate::calls::{FLOAT_ARGUMENT_REGISTERS, INTEGER_ARGUMENT_REGISTERS, MethodId};

/// How many arguments a planned call can pass on the stack. A method that takes more is left to the runtime.
pub const STACKED_ARGUMENTS: usize = 24;

/// The arguments of one call, on their way to or from the places that the calling convention gives them.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Arguments {
    pub integers: [usize; INTEGER_ARGUMENT_REGISTERS],
    pub floats: [u64; FLOAT_ARGUMENT_REGISTERS],
    pub stacked: [u64; STACKED_ARGUMENTS],
}

/// Deals out the words of a call, in the order of its arguments.
#[derive(Default)]
pub struct Words {
    integers: usize,
    floats: usize,
    stacked: usize,
}

impl Words {
    /// The offset in [`Arguments`] of the next argument, if there is room for it.
    pub fn next(&mut self, kind: Kind) -> Option<u32> {
        let is_float = matches!(kind, Kind::Float | Kind::Double);
        let (start, used) = match is_float {
            true if self.floats < FLOAT_ARGUMENT_REGISTERS => (offset_of!(Arguments, floats), &mut self.floats),
            false if self.integers < INTEGER_ARGUMENT_REGISTERS => {
                (offset_of!(Arguments, integers), &mut self.integers)
            }
            _ if self.stacked < STACKED_ARGUMENTS => (offset_of!(Arguments, stacked), &mut self.stacked),
            _ => return None,
        };
        *used += 1;
        Some((start + (*used - 1) * size_of::<u64>()) as u32)
    }

    pub fn uses_stack(&self) -> bool {
        self.stacked > 0
    }
}

/// A [`Storage`] as a number, or [`Self::VOID`].
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
pub struct TypeCode(pub i32);

impl TypeCode {
    pub const VOID: Self = Self(-1);

    pub fn of(storage: Option<Storage>) -> Self {
        storage.map_or(Self::VOID, |storage| Self(storage as i32))
    }
}

/// A parameter other than the receiver.
#[repr(C)]
#[derive(Clone, Copy, Debug, NoUninit)]
pub struct Parameter {
    pub code: TypeCode,
    /// The record of its type, where an argument has to be checked against that.
    pub class: u32,
    /// Its offset in [`Arguments`].
    pub word: u32,
}

/// The plan of `Method.invoke` or `Constructor.newInstance`. It fills the start of an `int[]`, and the [`Parameter`]s
/// fill the rest.
#[repr(C)]
#[derive(Clone, Copy, Debug, NoUninit)]
pub struct CallPlan {
    pub selection: Selection,
    /// An [`Entry`](crate::calls::Entry) or a slot, as `selection` says.
    pub target: i32,
    /// The record of the class to make an instance of, or else of the class that declares the method.
    pub class: u32,
    pub result: TypeCode,
    pub parameter_count: u32,
    /// Nonzero if some of the arguments go on the stack.
    pub uses_stack: u32,
}

/// How a planned call finds the code to run.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
pub enum Selection {
    Direct,
    Vtable,
    Interface,
}

/// The plan of a method of a `java.lang.reflect.Proxy` class, whose bytecode then never runs.
///
/// The method's stub carries this plan's address, plus [`Self::TAG`], in place of a [`MethodId`]. The runtime's entry
/// routine then saves the arguments in the thread, and jumps to a method of [`PROXY_CALLS`].
#[repr(C)]
#[derive(Debug)]
pub struct ProxyPlan {
    /// The address of that method's code.
    pub code: usize,
    /// The address of the static field that holds the `Method` for the handler.
    pub reflected: usize,
    /// The address of the root slot that holds the method's *badge*: an instance of [`PROXY_CALLS`], whose one field is
    /// this plan's address. A frame keeps it among its roots, so that a walk of the stack can tell whose frame it is.
    pub badge: usize,
    pub method: MethodId,
    /// The index in the method's own bytecode of each [`ProxyStep`].
    pub steps: [u16; 2],
    /// The value for [`ThreadState::reference_arguments`](crate::thread::ThreadState::reference_arguments).
    pub references: u32,
    pub result: TypeCode,
    /// The record of a class whose instances the handler may return. It is that of `void` until the method's own cast
    /// has been [resolved](crate::calls::Helper::CastProxyResult).
    pub result_class: AtomicU32,
    pub parameter_count: u32,
    /// The address of the [`Parameter`]s.
    pub parameters: usize,
}

impl ProxyPlan {
    /// No other word of a stub has this bit.
    pub const TAG: u64 = 1;
}

/// What a method of [`PROXY_CALLS`] is doing. Its call sites have this for a bytecode index.
#[derive(Clone, Copy)]
#[repr(u16)]
pub enum ProxyStep {
    CallingHandler,
    Unboxing,
}

/// A class that the compiler writes. Its methods take a proxy, and do the work of any of its methods.
pub const PROXY_CALLS: &str = "java/lang/reflect/Proxy+Calls";
/// The result kinds of its methods, in order: a proxy's method uses the one whose result is in the right register.
pub const PROXY_RESULTS: [Storage; 2] = [Storage::Long, Storage::Double];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_spill_to_the_stack_in_order_until_it_is_full() {
        let mut words = Words::default();
        assert_eq!([Kind::Reference, Kind::Float, Kind::Long].map(|it| words.next(it)), [Some(0), Some(96), Some(8)]);
        assert_eq!((0..10).filter_map(|_| words.next(Kind::Int)).max(), Some(88));
        assert!(!words.uses_stack());
        assert_eq!([Kind::Int, Kind::Double].map(|it| words.next(it)), [Some(160), Some(104)]);
        assert_eq!(std::iter::from_fn(|| words.next(Kind::Int)).count(), STACKED_ARGUMENTS - 1);
    }
}
