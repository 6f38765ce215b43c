//! Threads. Each of the operating system's has an [`Env`], and may carry a virtual thread.

pub mod continuation;
pub mod dump;
pub mod foreign;
pub mod identity;
pub mod lifecycle;
pub mod monitor;
pub mod safepoint;
mod stack;
pub mod status;
mod usage;
pub mod waiting;

use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};

use jaot_abi::thread::{POLL_REQUESTED, ThreadState};
use jaot_gc::RootVisitor;
pub use stack::{Link, LogicalFrame, logical_frames};

use crate::arch::{self, Registers};
use crate::jni::Locals;
use crate::object::{HandleStack, Raw};
use crate::os;

/// The current thread, and through it the rest of the runtime.
///
/// An `Env` is never freed: when its thread ends, it waits for another.
#[repr(C)]
pub struct Env {
    state: UnsafeCell<ThreadState>,
    this: Cell<*const Env>,
    /// The innermost Java frame, whenever Rust code is running that may look at the stack or reach a safepoint.
    top: Cell<Link>,
    /// What [`ThreadState::stack_limit`] is when no poll is requested.
    stack_limit: Cell<usize>,
    pub(crate) handles: HandleStack,
    pub(crate) pending: Cell<Raw>,
    pub(crate) is_out_of_memory: Cell<bool>,
    hash_state: Cell<u32>,
    /// How many critical sections keep the running continuation from yielding.
    pins: Cell<u32>,
    /// The monitor that the thread is asleep for, or on.
    awaited: Cell<Option<&'static monitor::Monitor>>,
    /// What C code holds through JNI. A borrow never lasts across a safepoint.
    pub(crate) locals: RefCell<Locals>,
    /// How many arrays C code has been lent in place.
    critical_regions: Cell<u32>,
    /// What this thread's `JNIEnv*` points to.
    pub(crate) jni_functions: Cell<usize>,
    /// The mode that C code was last in, and gets back.
    c_float_mode: Cell<arch::FloatMode>,
    /// Whether this is the thread that ends the process.
    is_exiting: Cell<bool>,
    signal_stack: os::SignalStack,
    pub(crate) detours: arch::Detours,
    shared: Shared,
    registers: UnsafeCell<Registers>,
}

/// What other threads may touch while this one runs.
struct Shared {
    /// Above zero, and unique among live threads.
    id: u32,
    /// One of the states in [`safepoint`].
    activity: AtomicU32,
    /// Whether it is running a library's code.
    is_in_c: AtomicBool,
    signals: waiting::Signals,
    usage: usage::Usage,
}

/// Any thread, as others see it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Peer(*const Env);

// SAFETY: a peer only gives access to atomics, except while the world is stopped.
unsafe impl Send for Peer {}

impl Peer {
    fn shared(self) -> &'static Shared {
        // SAFETY: an `Env` is never freed.
        unsafe { &(*self.0).shared }
    }

    fn polled_limit(self) -> &'static AtomicUsize {
        let offset = offset_of!(Env, state) + offset_of!(ThreadState, stack_limit);
        // SAFETY: as above; and Rust only uses this field atomically.
        unsafe { AtomicUsize::from_ptr(self.0.byte_add(offset).cast_mut().cast()) }
    }
}

impl Env {
    pub const SELF_OFFSET: usize = offset_of!(Env, this);
    pub const REGISTERS_OFFSET: usize = offset_of!(Env, registers);

    fn new(id: u32) -> &'static Env {
        let state = ThreadState {
            code_base: crate::program::image::code_base(),
            lock_word: monitor::lock_word(id),
            has_wide_vectors: arch::has_wide_vectors(),
            ..ThreadState::default()
        };
        let env = Box::leak(Box::new(Env {
            state: state.into(),
            this: Cell::new(std::ptr::null()),
            top: Cell::new(Link::END),
            stack_limit: Cell::new(0),
            handles: HandleStack::new(),
            pending: Cell::default(),
            is_out_of_memory: Cell::new(false),
            pins: Cell::new(0),
            awaited: Cell::new(None),
            locals: RefCell::new(Locals::new()),
            critical_regions: Cell::new(0),
            jni_functions: Cell::new(0),
            c_float_mode: Cell::new(arch::FloatMode::JAVA),
            is_exiting: Cell::new(false),
            signal_stack: os::SignalStack::new(),
            detours: arch::Detours::default(),
            hash_state: Cell::new(id.wrapping_mul(0x9e37_79b9)),
            shared: Shared {
                id,
                activity: AtomicU32::new(safepoint::SAFE),
                is_in_c: AtomicBool::new(false),
                signals: Default::default(),
                usage: Default::default(),
            },
            // SAFETY: it is all integers.
            registers: unsafe { std::mem::zeroed() },
        }));
        env.this.set(env);
        env.with_state(|state| state.arguments_address = (&raw mut state.arguments).expose_provenance());
        env
    }

    /// Only a Java thread may call this.
    #[inline(always)]
    pub fn current() -> &'static Env {
        // SAFETY: a Java thread has an `Env`, which is never freed.
        unsafe { &*arch::current_env() }
    }

    pub fn id(&self) -> u32 {
        self.shared.id
    }

    #[inline(always)]
    pub fn peer(&self) -> Peer {
        Peer(self)
    }

    /// Runs `body` and drops the handles that it made: for long loops.
    pub fn scope<R: Send>(&self, body: impl Fn() -> R) -> R {
        self.handles.scoped(body)
    }

    /// `access` must do nothing else, and must leave the stack limit alone.
    #[inline(always)]
    pub fn with_state<R>(&self, access: impl FnOnce(&mut ThreadState) -> R) -> R {
        // SAFETY: only the thread itself uses its state, or another while it is stopped.
        access(unsafe { &mut *self.state.get() })
    }

    #[inline(always)]
    pub fn registers(&self) -> *mut Registers {
        self.registers.get()
    }

    #[inline(always)]
    pub fn with_registers<R>(&self, access: impl FnOnce(&mut Registers) -> R) -> R {
        // SAFETY: only the thread itself uses them.
        access(unsafe { &mut *self.registers.get() })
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
    fn next_hash(&self) -> u32 {
        let mut hash = self.hash_state.get();
        hash ^= hash << 13;
        hash ^= hash >> 17;
        hash ^= hash << 5;
        self.hash_state.set(hash);
        hash
    }

    /// The thread must be stopped, or be the current one.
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
        self.locals.borrow_mut().visit_roots(visitor);
        self.visit_stack(visitor);
    }
}
