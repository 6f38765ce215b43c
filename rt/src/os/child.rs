//! What a child process does until it runs its program. `posix_spawn` would do, but it can close the parent's
//! descriptors only from glibc 2.34 on.
//!
//! The child borrows this process's memory, while the thread that made it waits. So it must not allocate, lock or
//! panic, and no signal handler may run in it.

use std::convert::Infallible;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use libc::{O_CLOEXEC, pid_t, syscall};

use super::descriptor::{self, Owned};
use super::{Errno, RawFd, Result, calls, check, restart};

calls! {
    fn chdir(folder: &CStr);
    fn dup3(from: RawFd, to: RawFd, flags: c_int);
    fn waitpid(child: pid_t, status: &mut c_int, options: c_int);
}

const STACK_SIZE: usize = 64 << 10;
const LAST_SIGNAL: c_int = 64;
/// Where the child keeps the pipe for its report, so that it can close all that comes after.
const REPORT: RawFd = 3;

pub struct Child<'a> {
    pub file: &'a CStr,
    /// C strings and then null, as is the environment.
    pub arguments: &'a [*const c_char],
    pub environment: &'a [*const c_char],
    pub directory: Option<&'a CStr>,
    /// What become descriptors 0, 1 and 2.
    pub streams: [RawFd; 3],
}

impl Child<'_> {
    /// Returns when the program runs, or the child has failed and been reaped.
    ///
    /// # Safety
    /// The arguments and the environment are as their fields say.
    pub unsafe fn start(&self) -> Result<pid_t> {
        // The child writes why it failed to a pipe, since an emulator gives it a copy of the memory.
        let [reader, writer] = descriptor::pipe(O_CLOEXEC)?;
        let mut stack = Vec::<u128>::with_capacity(STACK_SIZE / size_of::<u128>());
        let (top, mut task) = (stack.spare_capacity_mut().as_mut_ptr_range().end, (self, writer.0));
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        let blocked = block_signals(u64::MAX);
        // SAFETY: the call returns only when the child no longer uses the stack and the task.
        let child = check(unsafe { libc::clone(run, top.cast(), flags, (&raw mut task).cast()) });
        block_signals(blocked);
        drop(writer);

        let (child, mut report) = (child?, [0; size_of::<c_int>()]);
        if restart(|| descriptor::read(reader.0, &mut report)) != Ok(report.len()) {
            return Ok(child);
        }
        _ = restart(|| waitpid(child, &mut 0, 0));
        Err(Errno(c_int::from_ne_bytes(report)))
    }

    fn execute(&self, report: &mut RawFd) -> Result<Infallible> {
        for (target, source) in (0..).zip(self.streams).filter(|(target, source)| target != source) {
            descriptor::dup2(source, target)?;
        }
        if *report != REPORT {
            dup3(*report, REPORT, O_CLOEXEC)?;
            *report = REPORT;
        }
        close_from(REPORT + 1);
        self.directory.map_or(Ok(()), chdir)?;
        (1..=LAST_SIGNAL).for_each(forget_handler);
        // A blocked signal would stay blocked in the program.
        block_signals(0);
        // SAFETY: the promise of `start`'s caller.
        unsafe { libc::execve(self.file.as_ptr(), self.arguments.as_ptr(), self.environment.as_ptr()) };
        Err(Errno::last())
    }
}

/// The child's first function, whose result is its exit code.
extern "C" fn run(task: *mut c_void) -> c_int {
    // SAFETY: this is what `start` passes.
    let (child, mut report) = unsafe { *task.cast::<(&Child, RawFd)>() };
    let Err(Errno(number)) = child.execute(&mut report);
    _ = descriptor::write_all(report, &number.to_ne_bytes());
    127
}

/// Sets the thread's mask, and gives the old one. glibc's function would leave out the signals that glibc uses.
fn block_signals(mask: u64) -> u64 {
    let mut old = 0_u64;
    // SAFETY: the size is that of both sets.
    unsafe { syscall(libc::SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const mask, &raw mut old, size_of::<u64>()) };
    old
}

/// Asks the kernel itself, since a library that chains handlers would take a call of `sigaction` for the parent's.
fn forget_handler(signal: c_int) {
    // The kernel's structure has the handler first, and zeros mean the default.
    type Action = [usize; 4];
    let (mut action, default): (Action, Action) = Default::default();
    // SAFETY: each pointer is null or a local's.
    unsafe {
        syscall(libc::SYS_rt_sigaction, signal, null::<Action>(), &raw mut action, size_of::<u64>());
        if ![libc::SIG_DFL, libc::SIG_IGN].contains(&action[0]) {
            syscall(libc::SYS_rt_sigaction, signal, &raw const default, null_mut::<Action>(), size_of::<u64>());
        }
    }
}

/// Before Linux 5.9 this takes a call for each open descriptor, or without `/proc` for each possible one.
fn close_from(first: RawFd) {
    let close = |fd| _ = descriptor::close(fd);
    // SAFETY: touches no memory.
    if unsafe { syscall(libc::SYS_close_range, first, u32::MAX, 0) } != 0 && for_each_open(first, close).is_err() {
        // SAFETY: touches no memory.
        (first..unsafe { libc::getdtablesize() }).for_each(close);
    }
}

/// Visits the open descriptors from `first` on. `opendir` would allocate.
fn for_each_open(first: RawFd, mut visit: impl FnMut(RawFd)) -> Result<()> {
    const LENGTH: usize = std::mem::offset_of!(libc::dirent64, d_reclen);
    const NAME: usize = std::mem::offset_of!(libc::dirent64, d_name);
    // SAFETY: the path is terminated.
    let folder = Owned(check(unsafe { libc::open(c"/proc/self/fd".as_ptr(), libc::O_DIRECTORY | O_CLOEXEC) })?);
    let mut buffer = [0_u8; 2048];
    loop {
        // SAFETY: the length is the buffer's.
        let filled = check(unsafe { syscall(libc::SYS_getdents64, folder.0, buffer.as_mut_ptr(), buffer.len()) })?;
        let mut entries = &buffer[..filled as usize];
        if entries.is_empty() {
            return Ok(());
        }
        while let Some(&[low, high]) = entries.get(LENGTH..LENGTH + 2) {
            let name = CStr::from_bytes_until_nul(&entries[NAME..]).ok();
            let number = name.and_then(|name| name.to_str().ok()?.parse().ok());
            number.filter(|&fd| fd >= first && fd != folder.0).into_iter().for_each(&mut visit);
            entries = &entries[u16::from_ne_bytes([low, high]).into()..];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn open_descriptors_are_listed_beyond_one_buffer() {
        let opened: Vec<_> = (0..200).map(|_| Owned(descriptor::dup(2).unwrap())).collect();
        let mut listed = Vec::new();
        for_each_open(REPORT, |fd| listed.push(fd)).unwrap();
        assert!(opened.iter().all(|fd| listed.contains(&fd.0)) && !listed.contains(&2), "{listed:?}");
    }
}
