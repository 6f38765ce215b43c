//! A thread as every layer sees it: its roots, the ends of its stack, and what compiled code reads.

use std::cell::Cell;
use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};

use jaot_abi::thread::{POLL_REQUESTED, ThreadState};
use jaot_gc::{Block, RootVisitor};

use super::scope::HandleStack;
use super::{Object, Raw};
use crate::Runtime;
use crate::arch::{self, Link, Registers, ThreadBlock};
use crate::program::image;

/// What later layers keep for each thread. Their fields are private to them.
pub trait EnvParts {
    /// What only the thread itself uses, to wait and to run C code.
    type Own: Default;
    /// What other threads use to wake it and to ask about it.
    type Shared: Default + Sync;
    /// What C code holds through JNI.
    type Jni: Default;
}

/// The current thread, and through it the rest of the runtime. Whatever may collect takes an `&Env`, whose lifetime is
/// that of the innermost [scope](super::scope).
///
/// An `Env` is never freed: when its thread ends, it waits for another.
#[repr(C)]
pub struct Env {
    block: ThreadBlock,
    /// The innermost Java frame, whenever Rust code is running that may look at the stack or reach a safepoint.
    top: Cell<Link>,
    /// What [`ThreadState::stack_limit`] is when no poll is requested.
    stack_limit: Cell<usize>,
    pub(super) handles: HandleStack,
    pub(super) pending: Cell<Raw>,
    hash_state: Cell<u32>,
    is_exiting: Cell<bool>,
    /// The bytes that all its threads have taken from the heap, up to [`ThreadState::allocation_end`].
    pub taken: Cell<u64>,
    /// The rest of its allocation buffer, from there on.
    pub unzeroed: Cell<Block>,
    pub own: <Runtime as EnvParts>::Own,
    pub jni: <Runtime as EnvParts>::Jni,
    shared: Shared,
}

/// What other threads may touch while this one runs.
#[derive(Default)]
pub struct Shared {
    id: u32,
    /// Whether it may touch the heap. It starts as zero, which says that it may not.
    pub activity: AtomicU32,
    /// Whether it is running a library's code.
    pub is_in_c: AtomicBool,
    pub part: <Runtime as EnvParts>::Shared,
}

/// Any thread, as others see it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Peer(*const Env);

// SAFETY: a peer's safe methods only give access to atomics.
unsafe impl Send for Peer {}

impl Peer {
    /// A new `Env`, which no thread has yet. The id is above zero, and unique among live threads.
    pub fn new(id: u32, lock_word: u32) -> Self {
        let (code_base, has_wide_vectors) = (image::code_base(), arch::has_wide_vectors());
        let env = Box::leak(Box::new(Env {
            block: ThreadBlock::new(ThreadState { code_base, lock_word, has_wide_vectors, ..ThreadState::default() }),
            top: Cell::new(Link::END),
            stack_limit: Cell::new(0),
            handles: HandleStack::default(),
            pending: Cell::default(),
            hash_state: Cell::new(id.wrapping_mul(0x9e37_79b9)),
            is_exiting: Cell::new(false),
            taken: Cell::new(0),
            unzeroed: Cell::default(),
            own: Default::default(),
            jni: Default::default(),
            shared: Shared { id, ..Shared::default() },
        }));
        env.with_state(|state| state.arguments_address = (&raw mut state.arguments).expose_provenance());
        env.peer()
    }

    /// What a `Thread` keeps of it.
    pub fn to_bits(self) -> i64 {
        self.0.expose_provenance() as i64
    }

    /// # Safety
    /// The bits are zero, or came from [`Self::to_bits`].
    pub unsafe fn from_bits(bits: i64) -> Option<Self> {
        (bits != 0).then_some(Self(bits as *const Env))
    }

    /// # Safety
    /// No other thread uses the `Env` during `'s`, which ends with the caller's scope at the latest.
    pub unsafe fn env<'s>(self) -> &'s Env {
        // SAFETY: the caller's promise, and an `Env` is never freed.
        unsafe { &*self.0 }
    }

    pub fn shared(self) -> &'static Shared {
        // SAFETY: an `Env` is never freed.
        unsafe { &(*self.0).shared }
    }

    pub fn id(self) -> u32 {
        self.shared().id
    }

    fn polled_limit(self) -> &'static AtomicUsize {
        let offset = offset_of!(Env, block.state) + offset_of!(ThreadState, stack_limit);
        // SAFETY: as above; and Rust only uses this field atomically.
        unsafe { AtomicUsize::from_ptr(self.0.byte_add(offset).cast_mut().cast()) }
    }

    pub fn request_poll(self) {
        self.polled_limit().swap(POLL_REQUESTED, Ordering::SeqCst);
    }
}

impl Env {
    /// # Safety
    /// The thread is a Java thread, and the result is not used in a scope that opens later, or once this one has ended.
    #[inline(always)]
    pub unsafe fn current<'s>() -> &'s Env {
        // SAFETY: a Java thread's block is the start of its `Env`, which is never freed.
        unsafe { &*ThreadBlock::current().cast() }
    }

    /// Makes it the [current](Self::current) one. The thread may use its stack down to `stack_limit`.
    ///
    /// # Safety
    /// No other thread is using it.
    pub unsafe fn install(&self, stack_limit: usize) {
        // SAFETY: the caller's promise, and an `Env` is never freed.
        unsafe { ThreadBlock::install(std::ptr::from_ref(self).cast()) };
        self.stack_limit.set(stack_limit);
    }

    pub fn id(&self) -> u32 {
        self.shared.id
    }

    #[inline(always)]
    pub fn peer(&self) -> Peer {
        Peer(self)
    }

    #[inline(always)]
    pub fn shared(&self) -> &Shared {
        &self.shared
    }

    /// `access` must do nothing else, and must leave the stack limit alone.
    #[inline(always)]
    pub fn with_state<R>(&self, access: impl FnOnce(&mut ThreadState) -> R) -> R {
        // SAFETY: only the thread itself uses its state, or another while it is stopped.
        access(unsafe { &mut *self.block.state.get() })
    }

    #[inline(always)]
    pub fn registers(&self) -> *mut Registers {
        self.block.registers.get()
    }

    #[inline(always)]
    pub fn with_registers<R>(&self, access: impl FnOnce(&mut Registers) -> R) -> R {
        // SAFETY: only the thread itself uses them.
        access(unsafe { &mut *self.block.registers.get() })
    }

    #[inline(always)]
    pub fn top(&self) -> Link {
        self.top.get()
    }

    #[inline(always)]
    pub fn set_top(&self, top: Link) {
        self.top.set(top);
    }

    /// Whether a frame that reaches down to `address` overflows the stack.
    #[inline(always)]
    pub fn is_beyond_stack(&self, address: usize) -> bool {
        address <= self.stack_limit.get()
    }

    #[inline(always)]
    pub fn is_poll_requested(&self) -> bool {
        self.peer().polled_limit().load(Ordering::Relaxed) == POLL_REQUESTED
    }

    /// The next number from this thread's xorshift generator, which is never zero.
    pub fn next_hash(&self) -> u32 {
        let mut hash = self.hash_state.get();
        hash ^= hash << 13;
        hash ^= hash >> 17;
        hash ^= hash << 5;
        self.hash_state.set(hash);
        hash
    }

    /// Whether this is the thread that has stopped the others for good.
    pub fn is_exiting(&self) -> bool {
        self.is_exiting.get()
    }

    /// A signal's handler may call this.
    pub fn note_memory_fault(&self) {
        self.with_state(|state| state.has_memory_fault = 1);
        self.peer().request_poll();
    }

    #[inline(always)]
    pub fn has_memory_fault(&self) -> bool {
        self.with_state(|state| state.has_memory_fault != 0)
    }

    /// `Thread.currentThread()`.
    pub fn thread(&self) -> Object<'_> {
        Object::from_raw(self, Raw::at(self.with_state(|state| state.current_thread))).expect("the thread is attached")
    }

    /// The platform thread, which may be carrying a virtual one.
    pub fn carrier(&self) -> Object<'_> {
        self.attached_carrier().expect("the thread is attached")
    }

    pub fn attached_carrier(&self) -> Option<Object<'_>> {
        Object::from_raw(self, Raw::at(self.with_state(|state| state.carrier_thread)))
    }

    #[inline]
    pub fn is_carrying(&self) -> bool {
        self.with_state(|state| state.current_thread != state.carrier_thread)
    }

    pub fn withdraw_poll_request(&self) {
        self.peer().polled_limit().swap(self.stack_limit.get(), Ordering::SeqCst);
    }

    pub fn begin_exiting(&self) {
        self.is_exiting.set(true);
    }

    /// Gives it a platform thread, or takes that away.
    pub fn set_carrier(&self, thread: Option<Object>) {
        let address = Raw::of(thread).address();
        self.with_state(|state| {
            (state.current_thread, state.carrier_thread, state.scoped_value_cache) = (address, address, 0);
        });
    }

    /// Changes what [`Self::thread`] is, and the status word of an object that it has locked.
    pub fn set_thread(&self, thread: Object, lock_word: u32) {
        self.with_state(|state| (state.current_thread, state.lock_word) = (thread.address(), lock_word));
    }

    pub fn scoped_value_cache(&self) -> Option<Object<'_>> {
        Object::from_raw(self, Raw::at(self.with_state(|state| state.scoped_value_cache)))
    }

    pub fn set_scoped_value_cache(&self, cache: Option<Object>) {
        self.with_state(|state| state.scoped_value_cache = Raw::of(cache).address());
    }

    /// Visits the roots that this layer knows of. The thread must be stopped, or be the current one.
    pub fn visit_roots(&self, visitor: &mut impl RootVisitor) {
        self.with_state(|state| {
            let ThreadState { exception, current_thread, carrier_thread, scoped_value_cache, .. } = state;
            let fixed = [exception, current_thread, carrier_thread, scoped_value_cache];
            let words = state.arguments.integers.iter_mut().enumerate();
            let references = words.filter(|(index, _)| state.reference_arguments >> index & 1 != 0);
            references.map(|(_, root)| root).chain(fixed).for_each(|root| visitor.visit_address(root));
        });
        for root in self.handles.roots().chain([self.pending.as_ptr()]) {
            // SAFETY: the thread is not using its roots.
            visitor.visit(unsafe { &mut (*root).0 });
        }
    }
}
