//! Threads and waiting on Linux.

use std::ffi::{CString, c_void};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::time::Duration;
use std::{io, ptr};

use super::LARGEST_PAGE;

/// Sleeps if `word` still holds `expected`, until woken or for no reason.
pub fn futex_wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    let timeout = timeout.map(|it| libc::timespec {
        tv_sec: it.as_secs().min(i32::MAX as u64) as i64,
        tv_nsec: it.subsec_nanos().into(),
    });
    let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
    let operation = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: both pointers are valid for the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, expected, timeout) };
}

/// Wakes up to `count` of the threads that wait on `word`. A signal handler may call this.
pub fn futex_wake(word: &AtomicU32, count: i32) {
    // SAFETY: the pointer is valid for the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG, count) };
}

/// Runs `body` without disturbing `errno`.
pub fn keeping_errno(body: impl FnOnce()) {
    // SAFETY: the location is this thread's own.
    unsafe {
        let errno = *libc::__errno_location();
        body();
        *libc::__errno_location() = errno;
    }
}

/// Starts a detached thread with the first of the sizes of stack that the system grants, and tells `body` which.
pub fn spawn(stack_sizes: impl Iterator<Item = usize>, body: Box<dyn FnOnce(usize) + Send>) -> io::Result<()> {
    struct Start {
        stack_size: usize,
        body: Box<dyn FnOnce(usize) + Send>,
    }
    extern "C" fn run(start: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` gave this thread the box.
        let Start { stack_size, body } = *unsafe { Box::from_raw(start.cast()) };
        body(stack_size);
        ptr::null_mut()
    }
    let (start, mut error) = (Box::into_raw(Box::new(Start { stack_size: 0, body })), libc::EINVAL);
    // SAFETY: the attributes are initialised before use, and the box is freed by exactly one thread.
    unsafe {
        for stack_size in stack_sizes {
            (*start).stack_size = stack_size;
            let (mut attributes, mut thread) = std::mem::zeroed();
            libc::pthread_attr_init(&mut attributes);
            libc::pthread_attr_setstacksize(&mut attributes, stack_size.next_multiple_of(LARGEST_PAGE));
            libc::pthread_attr_setdetachstate(&mut attributes, libc::PTHREAD_CREATE_DETACHED);
            error = libc::pthread_create(&mut thread, &attributes, run, start.cast());
            libc::pthread_attr_destroy(&mut attributes);
            if error == 0 {
                return Ok(());
            }
        }
        drop(Box::from_raw(start));
    }
    Err(io::Error::from_raw_os_error(error))
}

/// The addresses of the current thread's stack.
pub fn current_stack() -> io::Result<Range<usize>> {
    // SAFETY: the attributes are initialised before they are read, and the pointers are valid for the calls.
    unsafe {
        let (mut attributes, mut start, mut size) = std::mem::zeroed();
        match libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) {
            0 => libc::pthread_attr_getstack(&attributes, &mut start, &mut size),
            error => return Err(io::Error::from_raw_os_error(error)),
        };
        libc::pthread_attr_destroy(&mut attributes);
        Ok(start.addr()..start.addr() + size)
    }
}

/// A function that threads may ask to run when they end. It does not run when the process does.
pub struct ThreadEndHook(libc::pthread_key_t);

impl ThreadEndHook {
    pub fn new(hook: unsafe extern "C" fn(*mut c_void)) -> Self {
        let mut key = 0;
        // SAFETY: the pointer is valid for the call.
        assert_eq!(unsafe { libc::pthread_key_create(&mut key, Some(hook)) }, 0, "the process has too many keys");
        Self(key)
    }

    pub fn arm(&self) {
        // SAFETY: the key is valid, and the value only needs not to be null.
        unsafe { libc::pthread_setspecific(self.0, ptr::dangling()) };
    }
}

/// Where a thread's fault handler runs, since the fault may be that its own stack is used up.
pub struct SignalStack(Box<[MaybeUninit<u8>]>);

impl Default for SignalStack {
    fn default() -> Self {
        Self(Box::new_uninit_slice(Self::SIZE))
    }
}

impl SignalStack {
    const SIZE: usize = 256 << 10;

    /// Leaves a thread any such stack that it has already.
    pub fn install(&'static self) {
        if Self::exchange(None).ss_flags & libc::SS_DISABLE != 0 {
            Self::exchange(Some(self.description(0)));
        }
    }

    pub fn uninstall(&self) {
        if Self::exchange(None).ss_sp == self.description(0).ss_sp {
            Self::exchange(Some(self.description(libc::SS_DISABLE)));
        }
    }

    fn description(&self, ss_flags: i32) -> libc::stack_t {
        libc::stack_t { ss_sp: self.0.as_ptr().cast_mut().cast(), ss_size: self.0.len(), ss_flags }
    }

    fn exchange(new: Option<libc::stack_t>) -> libc::stack_t {
        // SAFETY: the pointers are valid for the call, and only a stack that is never freed is installed.
        unsafe {
            let mut old = std::mem::zeroed();
            libc::sigaltstack(new.as_ref().map_or(ptr::null(), ptr::from_ref), &mut old);
            old
        }
    }
}

/// Names the current thread for debuggers and `top`, which see the first 15 bytes.
pub fn name_thread(name: &str) {
    if let Ok(name) = CString::new(name) {
        // SAFETY: the name is terminated.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
}
