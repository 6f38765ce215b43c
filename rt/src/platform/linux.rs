//! Memory, threads and waiting on Linux.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::time::{Duration, Instant};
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

/// Zeroed and writable pages, which are never freed.
pub fn allocate_pages(count: usize) -> io::Result<*mut u8> {
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping replaces nothing.
    let mapped = unsafe { libc::mmap(ptr::null_mut(), count * PAGE_SIZE, protection, flags, -1, 0) };
    check(mapped != libc::MAP_FAILED).map(|()| mapped.cast())
}

/// Left to itself, `malloc` grows a thread's arena a page at a time, with a system call for each.
pub fn grow_arenas_in_strides() {
    // SAFETY: this only sets a parameter.
    unsafe { libc::mallopt(libc::M_TOP_PAD, 1 << 20) };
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

impl SignalStack {
    const SIZE: usize = 256 << 10;

    pub fn new() -> Self {
        Self(Box::new_uninit_slice(Self::SIZE))
    }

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

/// An address of code as `addr2line` takes it, and the exported function that it is in.
pub fn describe_code(address: usize) -> String {
    // SAFETY: zeros are a valid `Dl_info`, and `dladdr` leaves null or terminated strings in it.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as _, &mut info);
        let text = |name: *const c_char| (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy());
        let Some(file) = text(info.dli_fname) else { return format!("{address:#x}") };
        let function = text(info.dli_sname).map_or(String::new(), |name| format!(" ({name})"));
        format!("{file}+{:#x}{function}", address - info.dli_fbase.addr())
    }
}

/// Names the current thread for debuggers and `top`, which see the first 15 bytes.
pub fn name_thread(name: &str) {
    if let Ok(name) = CString::new(name) {
        // SAFETY: the name is terminated.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
}

/// Ends the process as C does, so that libraries flush their streams and run their exit handlers.
pub fn exit_in_order(status: i32) -> ! {
    // SAFETY: `exit` has no preconditions.
    unsafe { libc::exit(status) }
}

/// Ends the process at once.
pub fn exit(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}

fn clock(id: libc::clockid_t) -> Option<i128> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid for the call.
    let succeeded = unsafe { libc::clock_gettime(id, &mut time) } == 0;
    succeeded.then(|| i128::from(time.tv_sec) * 1_000_000_000 + i128::from(time.tv_nsec))
}

fn system_clock(id: libc::clockid_t) -> i128 {
    clock(id).expect("Linux has this clock")
}

pub fn monotonic_nanos() -> i64 {
    system_clock(libc::CLOCK_MONOTONIC) as i64
}

pub fn process_cpu_nanos() -> i64 {
    system_clock(libc::CLOCK_PROCESS_CPUTIME_ID) as i64
}

/// What a thread's clock counts, as the low bits of its id say.
#[derive(Clone, Copy)]
pub enum CpuTime {
    User = 1,
    Total = 2,
}

/// The id of the current thread's clock, which any thread may read.
pub fn thread_clock() -> libc::clockid_t {
    let mut id = 0;
    // SAFETY: the thread is alive, and the pointer is valid for the call.
    unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut id) };
    id
}

pub fn cpu_nanos(thread_clock: libc::clockid_t, time: CpuTime) -> Option<i64> {
    const SORT_BITS: libc::clockid_t = 3;
    (thread_clock != 0).then(|| clock(thread_clock & !SORT_BITS | time as libc::clockid_t))?.map(|nanos| nanos as i64)
}

/// The time since this was first called, which is when the process started.
pub fn uptime() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// Since the epoch.
pub fn wall_clock_nanos() -> i128 {
    system_clock(libc::CLOCK_REALTIME)
}

pub fn kernel_release() -> String {
    // SAFETY: zeros are a valid `utsname`, and `uname` leaves its strings terminated.
    unsafe {
        let mut names: libc::utsname = std::mem::zeroed();
        libc::uname(&mut names);
        CStr::from_ptr(names.release.as_ptr()).to_string_lossy().into_owned()
    }
}
