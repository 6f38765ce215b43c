//! Memory, threads and waiting on Linux.

use std::ffi::{CString, c_void};
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::time::Duration;
use std::{io, ptr};

pub const PAGE_SIZE: usize = 4096;

fn check(succeeded: bool) -> io::Result<()> {
    if succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Maps zeroed memory, which costs nothing until it is touched, at addresses that must be free.
pub fn reserve(range: Range<usize>) -> io::Result<()> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: the mapping replaces nothing.
    let mapped = unsafe { libc::mmap(range.start as _, range.len(), libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    check(mapped.addr() == range.start)
}

/// Moves mapped pages and makes them writable.
///
/// # Safety
/// Nothing uses either range.
pub unsafe fn move_pages(from: usize, size: usize, to: usize) -> io::Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        check(libc::mremap(from as _, size, size, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, to).addr() == to)?;
        check(libc::mprotect(to as _, size, libc::PROT_READ | libc::PROT_WRITE) == 0)
    }
}

/// # Safety
/// Nothing writes to the page again.
pub unsafe fn make_executable(page: *mut u8) -> io::Result<()> {
    // SAFETY: the caller's promise.
    check(unsafe { libc::mprotect(page.cast(), PAGE_SIZE, libc::PROT_READ | libc::PROT_EXEC) } == 0)
}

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

/// Starts a detached thread.
pub fn spawn(stack_size: usize, body: Box<dyn FnOnce() + Send>) -> io::Result<()> {
    extern "C" fn start(body: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` gave this thread the box.
        (unsafe { Box::from_raw(body.cast::<Box<dyn FnOnce() + Send>>()) })();
        ptr::null_mut()
    }
    let body = Box::into_raw(Box::new(body));
    // SAFETY: the attributes are initialised before use, and the box is freed by exactly one thread.
    unsafe {
        let (mut attributes, mut thread) = std::mem::zeroed();
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, stack_size.next_multiple_of(PAGE_SIZE));
        libc::pthread_attr_setdetachstate(&mut attributes, libc::PTHREAD_CREATE_DETACHED);
        let error = libc::pthread_create(&mut thread, &attributes, start, body.cast());
        libc::pthread_attr_destroy(&mut attributes);
        if error != 0 {
            drop(Box::from_raw(body));
            return Err(io::Error::from_raw_os_error(error));
        }
    }
    Ok(())
}

/// Names the current thread for debuggers and `top`, which see the first 15 bytes.
pub fn name_thread(name: &str) {
    if let Ok(name) = CString::new(name) {
        // SAFETY: the name is terminated.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
}

/// Ends the process at once.
pub fn exit(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}

fn clock(id: libc::clockid_t) -> libc::timespec {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid for the call.
    unsafe { libc::clock_gettime(id, &mut time) };
    time
}

pub fn monotonic_nanos() -> i64 {
    let time = clock(libc::CLOCK_MONOTONIC);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// Since the epoch.
pub fn wall_clock_nanos() -> i128 {
    let time = clock(libc::CLOCK_REALTIME);
    i128::from(time.tv_sec) * 1_000_000_000 + i128::from(time.tv_nsec)
}

pub fn kernel_release() -> String {
    // SAFETY: zeros are a valid `utsname`, and `uname` leaves its strings terminated.
    unsafe {
        let mut names: libc::utsname = std::mem::zeroed();
        libc::uname(&mut names);
        std::ffi::CStr::from_ptr(names.release.as_ptr()).to_string_lossy().into_owned()
    }
}
