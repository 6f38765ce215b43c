//! What becomes of a fault. The runtime [recovers](Process::recover) from those that Java code may cause, any other
//! goes to the handler that the process had before the runtime's, and the rest are crashes.
//!
//! The report of a crash is a best effort from a process that is already broken: it may allocate, and it may find a
//! stack that is not fit to walk. Whatever happens to it, the process dies of the signal, so core dumps and exit
//! statuses are as usual.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use super::{Process, chaining, dispatch, keeping_errno, signal};
use crate::Runtime;

const FAULTS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];

/// How long a report may take. It could be waiting for a lock that the thread held when it crashed.
const DEADLINE_SECONDS: u32 = 5;

/// The signal of the first crash, or zero.
static CAUSE: AtomicI32 = AtomicI32::new(0);

thread_local! {
    static IS_REPORTING: Cell<bool> = const { Cell::new(false) };
}

/// A signal whose handler the current thread is running.
pub struct Fault {
    pub access: Option<BadAccess>,
    context: *mut libc::ucontext_t,
}

/// An access that the processor refused, with its address.
#[derive(Clone, Copy)]
pub enum BadAccess {
    /// Nothing is mapped there, or not for this use.
    Forbidden(usize),
    /// A mapped file has no page to give, since it has been cut short or its disk has failed or is full.
    MissingPage(usize),
}

impl Fault {
    /// The registers with which the thread will go on.
    pub fn context(&self) -> *mut libc::mcontext_t {
        // SAFETY: the context is the kernel's, and lasts until the handler returns.
        unsafe { &raw mut (*self.context).uc_mcontext }
    }
}

pub fn prepare() {
    // SAFETY: the handler is written to be one.
    FAULTS.into_iter().for_each(|signal| unsafe { chaining::install(signal, handle) });
}

/// A thread may come with the signal blocked that its null checks need.
pub fn unblock() {
    _ = signal::unblock(&FAULTS);
}

extern "C" fn handle(signal: c_int, info: &libc::siginfo_t, context: *mut c_void) {
    // Only the kernel gives a positive code. Without one the signal was sent, and has no address.
    // SAFETY: the address is plain data in any case.
    let address = (info.si_code > 0).then(|| unsafe { info.si_addr() }.addr());
    let access = match signal {
        libc::SIGSEGV => address.map(BadAccess::Forbidden),
        libc::SIGBUS => address.map(BadAccess::MissingPage),
        _ => None,
    };
    let mut fault = Fault { access, context: context.cast() };
    keeping_errno(|| {
        // SAFETY: the arguments are the kernel's.
        if !Runtime::recover(&mut fault) && !unsafe { chaining::pass_on(signal, info, context) } {
            crash(signal, &fault);
        }
    });
}

fn crash(signal: c_int, fault: &Fault) {
    if IS_REPORTING.replace(true) {
        return give_up();
    }
    if CAUSE.compare_exchange(0, signal, Ordering::SeqCst, Ordering::SeqCst).is_err() {
        // Threads often crash together. The first ends the process, once its report is whole.
        loop {
            std::thread::sleep(Duration::MAX);
        }
    }
    // SAFETY: `give_up` is fit to be a handler.
    unsafe {
        libc::signal(libc::SIGALRM, give_up as *const () as usize);
        libc::alarm(DEADLINE_SECONDS);
    }
    Runtime::report_crash(dispatch::name(signal), fault);
    raise_cause();
}

/// The report is whole, and what follows it may take as long as it likes.
pub fn lift_deadline() {
    // SAFETY: the call touches no memory.
    unsafe { libc::alarm(0) };
}

/// Within its own handler the signal waits until that returns, so a core dump shows the fault and not the report.
fn raise_cause() {
    let signal = CAUSE.load(Ordering::SeqCst);
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Ends the process now, when the report has crashed or hung.
extern "C" fn give_up() {
    raise_cause();
    unblock();
}
