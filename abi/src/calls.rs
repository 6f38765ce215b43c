//! How compiled code and the runtime call each other. Each [processor](crate::processor) has its own registers for that.
//!
//! # Java calls
//!
//! Every method, compiled or not, is called with LLVM's `preserve_nonecc`. Twelve integers and references (as whole
//! addresses) and eight floats and doubles go in registers. What does not fit goes on the stack, eight bytes each, first
//! argument lowest, popped by the caller. Types narrower than `int` are extended to 32 bits; the upper half of an `int` is
//! garbage. Only the frame pointer survives a call. It points at the caller's frame pointer, and the return address and the
//! stacked arguments follow that.
//!
//! The caller has checked the receiver for null and initialised the class of a static method. A `synchronized`
//! method takes its own lock.
//!
//! A method that is native, replaced or not compiled has a stub for an entry: it puts its [`MethodId`] in a register and
//! jumps to [`ENTER_SYMBOL`].
//!
//! # The entry check
//!
//! A compiled method that calls others first compares the stack pointer with the thread's limit, before it has a frame. If
//! the pointer is not above that, the method calls [`ENTRY_CHECK_SYMBOL`] from just before its entry.
//!
//! That routine must keep the arguments (whose types it learns from the [site](crate::sites::Site) at the entry),
//! and either serve a poll or throw an error, such as `StackOverflowError`, into the method's caller.
//!
//! # Exceptions
//!
//! To throw, the runtime follows frame pointers to the first call site that has a [handler](crate::sites::Site::handler), sets
//! [`ThreadState::exception`](crate::thread::ThreadState::exception), and returns to that handler. In LLVM's code it is
//! the site itself, which tests for an exception. A compiled frame that holds a lock always has a handler that
//! releases it.

use std::ops::Range;

pub const INTEGER_ARGUMENT_REGISTERS: usize = 12;
pub const FLOAT_ARGUMENT_REGISTERS: usize = 8;

/// Where to call a method, as a distance from the start of the compiled code.
pub type Entry = i32;

/// A method as a class record's address and an index into its class file's methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct MethodId {
    pub class: u32,
    pub index: u16,
    /// Nonzero in an interface table whose class selects no usable method for this interface method:
    /// entering it throws the error that selection gives for the receiver.
    pub selection_failed: u16,
}

impl MethodId {
    pub const fn new(class: u32, index: u16) -> Self {
        Self { class, index, selection_failed: 0 }
    }

    pub const fn to_bits(self) -> u64 {
        self.class as u64 | (self.index as u64) << 32 | (self.selection_failed as u64) << 48
    }

    pub const fn from_bits(bits: u64) -> Self {
        Self { class: bits as u32, index: (bits >> 32) as u16, selection_failed: (bits >> 48) as u16 }
    }
}

/// An access to a field below this offset can stand in for a null check: the runtime turns the fault into a throw.
pub const NULL_PAGE_SIZE: u32 = 4096;

/// What a failed entry check calls.
pub const ENTRY_CHECK_SYMBOL: &str = "jaot_entry_check_failed";
/// The runtime's routine that runs the method that a stub names.
pub const ENTER_SYMBOL: &str = "jaot_enter";
/// The runtime's routine that runs the [`Helper`] that a stub names.
pub const HELPER_SYMBOL: &str = "jaot_helper";

macro_rules! listed_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            /// Every variant, at the index of its number.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }
    };
}

listed_enum! {
    /// The slow paths of compiled code. Each may collect, run Java code and throw.
    ///
    /// They use `preserve_allcc`, with up to three arguments (the upper half of an `int` or a class is garbage). All
    /// registers but the processor's scratch ones survive, 128 bits of each vector register included, even when the
    /// helper throws to a handler at the site that called it. A result goes to a scratch register and to
    /// [`ThreadState::helper_result`](crate::thread::ThreadState::helper_result).
    pub enum Helper {
        /// `()`: a loop saw [`POLL_REQUESTED`](crate::thread::POLL_REQUESTED).
        Poll,
        /// `(class) -> object`. The class is initialised.
        New,
        /// `(array class, length) -> array`. The length may be negative.
        NewArray,
        /// `(array class, int[] lengths) -> array`
        NewMultiArray,
        /// `(class)`
        Initialize,
        /// `(object)`, whose class has a finalizer.
        RegisterFinalizer,
        /// `(class) -> java.lang.Class`
        Mirror,
        /// `(object)`
        MonitorEnter,
        /// `(object)`
        MonitorExit,
        /// `(&LinkCell)`: links the instruction at the calling site, or throws.
        Link,
        /// `(MemberName, receiver) -> entry`: selects the target of `linkToVirtual` or `linkToInterface`.
        SelectMember,
        /// `(object, &ProxyPlan)`: makes the cast that a proxy's method applies to what its handler returns.
        CastProxyResult,
        /// `(exception)`, which is not null. This and the rest never return normally.
        Throw,
        /// `()`
        ThrowNullPointer,
        /// `(index, length)`
        ThrowIndexOutOfBounds,
        /// `()`
        ThrowDivisionByZero,
        /// `(object, class)`
        ThrowClassCast,
        /// `(object)`: the element that did not fit.
        ThrowArrayStore,
        /// `(object, interface)`: the receiver of an `invokeinterface` does not implement the interface.
        ThrowNotImplemented,
        /// `()`: the thread [has a fault](crate::thread::ThreadState::has_memory_fault).
        ThrowMemoryFault,
        /// `(exception, &ProxyPlan)`: throws it on, wrapped unless the proxy's method may throw it.
        ThrowFromProxy,
    }
}

/// How far below its caller's stack pointer a helper keeps the register that has this number in instructions.
/// A site can list that place among its roots.
pub const fn saved_register_offset(register: u8) -> u32 {
    const RETURN_ADDRESS_AND_FRAME_POINTER: u32 = 16;
    RETURN_ADDRESS_AND_FRAME_POINTER + 8 * (register as u32 + 1)
}

/// Helpers with their fast paths, for code that is to be small. They take and give values in scratch registers,
/// and keep every other general register and no vector register.
pub mod routine {
    /// `(class) -> object`
    pub const NEW: &str = "jaot_new";
    /// `(array class, length) -> array`, by the log2 of an element's size.
    pub const NEW_ARRAY: [&str; 4] = ["jaot_new_array_1", "jaot_new_array_2", "jaot_new_array_4", "jaot_new_array_8"];
    /// `(class) -> java.lang.Class`
    pub const MIRROR: &str = "jaot_mirror";
    /// `(class)`
    pub const INITIALIZE: &str = "jaot_initialize";
    /// `(&LinkCell)`
    pub const LINK: &str = "jaot_link";
    /// `(object)`
    pub const MONITOR_ENTER: &str = "jaot_monitor_enter";
    pub const MONITOR_EXIT: &str = "jaot_monitor_exit";
    pub const REGISTER_FINALIZER: &str = "jaot_register_finalizer";
    /// `(array, element)`. This and the next set the zero flag for yes, and neither collect nor throw.
    pub const IS_STORABLE: &str = "jaot_test_storable";
    /// `(class, target)`
    pub const IS_SUBTYPE: &str = "jaot_test_subtype";
}

/// An instruction that the compiler left for the runtime to link: an `invokedynamic`, a signature-polymorphic
/// call, a dynamic constant, or any instruction whose symbolic reference did not resolve at build time.
///
/// Compiled code calls `entry` with the instruction's operands, deepest first, and then the appendix. The result, if
/// any, is what the instruction pushes. Cells lie among the static values.
#[repr(C)]
pub struct LinkCell {
    /// Zero until linked; written last.
    pub entry: Entry,
    /// The byte offset in [`ROOT_SLOTS_SYMBOL`] of the appendix. Slot zero is always null.
    pub appendix: u32,
}

/// The runtime's array of compressed references that the collector treats as roots: static fields and the like.
/// The image says how much of its start the compiler has used.
pub const ROOT_SLOTS_SYMBOL: &str = "jaot_root_slots";
/// The runtime's zeroed array for all other static data, shared out in the same way.
pub const STATIC_VALUES_SYMBOL: &str = "jaot_static_values";
pub const ROOT_SLOTS_CAPACITY: usize = 128 << 20;
pub const STATIC_VALUES_CAPACITY: usize = 128 << 20;

/// A class's static values start with a byte that is nonzero once it is fully initialised.
pub const INITIALIZED_FLAG: Range<u32> = 0..1;

/// Runtime functions with the C convention that neither collect nor throw. Objects are whole addresses.
pub mod leaf {
    /// `(class: u32, target: u32) -> u32`: whether an instance of `class` can be cast to `target`.
    pub const IS_SUBTYPE: &str = "jaot_is_subtype";
    /// `(source, from: i32, destination, to: i32, length: i32) -> u32`: `System.arraycopy`, barrier included.
    /// Returns zero if it would throw, having copied no more than it would by then.
    pub const ARRAY_COPY: &str = "jaot_array_copy";
    /// `(base: f64, exponent: f64) -> f64`: `Math.pow`.
    pub const POW: &str = "jaot_pow";
    /// `(dividend: f64, divisor: f64) -> f64`: `drem`.
    pub const REMAINDER: &str = "jaot_remainder";
    /// `() -> i64`: `System.nanoTime`.
    pub const NANO_TIME: &str = "jaot_nano_time";
    /// `() -> i64`: `System.currentTimeMillis`.
    pub const CURRENT_MILLIS: &str = "jaot_current_millis";
    /// `(seconds: i64) -> i64`: `VM.getNanoTimeAdjustment`, which `Instant.now` asks.
    pub const NANO_ADJUSTMENT: &str = "jaot_nano_adjustment";
    /// `(object) -> i32`: `System.identityHashCode`.
    pub const IDENTITY_HASH: &str = "jaot_identity_hash";
    /// `(source, from: i64, destination, to: i64, size: i64) -> u32`: `Unsafe.copyMemory0`. Returns zero if it has met
    /// the end of a mapped file that was cut short.
    pub const COPY_MEMORY: &str = "jaot_copy_memory";
    /// `(offset: u32, class: u32) -> u32`: counts a class in the [`Receivers`](crate::profile::Receivers) at that
    /// offset of the static values. The result means nothing.
    pub const NOTE_RECEIVER: &str = "jaot_note_receiver";
}

/// The runtime's way for compiled code to call a C function whose arguments and result are all in registers. It is called
/// as a method is, so the collector can move objects meanwhile.
pub mod downcall {
    /// `(function: long, errno's address or zero: long, C's integers..., C's floats...) -> C's result`
    pub const SYMBOL: &str = "jaot_downcall";

    /// What one of the arguments of `linkToNative` is, in the order of the parameters above.
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Role {
        Function,
        Errno,
        Integer(usize),
        Float(usize),
        /// The runtime sees to it.
        Implied,
    }
}
