//! The part of a thread that compiled code uses. A [register](crate::processor) points at it.

use crate::loops::LoopValues;
use crate::memory::Address;
use crate::reflection::Arguments;

/// [`ThreadState::stack_limit`] when the runtime wants the thread's attention, to stop it for a collection, say.
pub const POLL_REQUESTED: usize = usize::MAX;

/// A thread zeroes its allocation buffer this many bytes at a time. Each allocation fetches the memory as far ahead into
/// the cache, so that zeroing need not wait for it.
pub const ALLOCATION_STEP: u32 = 8 << 10;

/// References here are whole addresses, and roots for the collector.
#[repr(C)]
#[derive(Debug, Default)]
pub struct ThreadState {
    /// A method that calls others compares the stack pointer with this on entry; loops compare it with
    /// [`POLL_REQUESTED`].
    pub stack_limit: usize,
    /// The address of [`CODE_SYMBOL`](crate::image::CODE_SYMBOL), which every [entry](crate::calls::Entry) is relative to.
    pub code_base: usize,
    /// Zeroed young memory that only this thread allocates from, upwards.
    pub allocation_top: Address,
    pub allocation_end: Address,
    /// The exception being delivered to a call site that has a handler; the handler clears it.
    pub exception: Address,
    /// What the last [helper](crate::calls::Helper) returned, or a word on its way to another type. Not a root: it is read at once.
    pub helper_result: usize,
    /// `Thread.currentThread()`.
    pub current_thread: Address,
    /// `Thread.currentCarrierThread()`.
    pub carrier_thread: Address,
    /// `Thread.scopedValueCache()`.
    pub scoped_value_cache: Address,
    /// The status word of an object that the current Java thread has locked once.
    pub lock_word: u32,
    /// Nonzero from an access to a mapped file that failed until `InternalError` is thrown for it. A poll stays
    /// requested meanwhile.
    pub has_memory_fault: u32,
    /// Whether the processor is an x86-64-v3, and so runs the AVX2 version of a method that has one.
    pub has_wide_vectors: bool,
    /// A bit for each of the integers in `arguments` that is a root. Those of a proxy's method are, until it has
    /// gathered them or thrown.
    pub reference_arguments: u32,
    /// The address of the [plan](crate::reflection::ProxyPlan) of the proxy's method that is being entered.
    pub proxy_plan: usize,
    /// The address of the next field, for code that indexes it.
    pub arguments_address: usize,
    pub arguments: Arguments,
    pub loop_values: LoopValues,
}
