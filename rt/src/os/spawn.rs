//! Starting, signalling and waiting for processes.

use std::ffi::{CStr, CString, c_char};
use std::os::unix::ffi::OsStringExt;

use libc::{c_int, pid_t};

use super::child::Child;
use super::signal::Handler;
use super::{Errno, RawFd, Result, calls, filled, path, restart};

calls! {
    pub fn kill(process: pid_t, signal: c_int);
    fn waitid(kind: libc::idtype_t, id: libc::id_t, information: &mut libc::siginfo_t, options: c_int);
}

pub struct Command<'a> {
    pub program: &'a CStr,
    /// The file to run under that name, if it is another.
    pub substitute: Option<&'a CStr>,
    /// Those after the program's name.
    pub arguments: Vec<&'a CStr>,
    pub environment: Vec<&'a CStr>,
    pub directory: Option<&'a CStr>,
    /// What become the child's descriptors 0, 1 and 2. It inherits no other.
    pub streams: [RawFd; 3],
}

impl Command<'_> {
    /// Looks a bare name up on this process's `PATH`, not on the child's.
    pub fn spawn(&self) -> Result<pid_t> {
        let name = self.program.to_bytes();
        if name.is_empty() || name.contains(&b'/') {
            return self.spawn_file(self.substitute.unwrap_or(self.program));
        }
        let search_path = std::env::var_os("PATH").map_or_else(|| b":/bin:/usr/bin".to_vec(), OsStringExt::into_vec);
        let mut failure = Errno(libc::ENOENT);
        for folder in search_path.split(|&byte| byte == b':') {
            let folder = if folder.is_empty() { b"." } else { folder };
            let file = CString::new([folder, b"/", name].concat()).expect("made of C strings");
            // Saves a process for each miss. A relative folder depends on the child's directory, so it must be tried.
            if folder.starts_with(b"/") && path::access(&file, libc::F_OK) == Err(Errno(libc::ENOENT)) {
                continue;
            }
            match self.spawn_file(&file) {
                Err(denied @ Errno(libc::EACCES)) => failure = denied,
                Err(Errno(
                    libc::ENOENT | libc::ENOTDIR | libc::ELOOP | libc::ESTALE | libc::ENODEV | libc::ETIMEDOUT,
                )) => {}
                result => return result,
            }
        }
        Err(failure)
    }

    fn spawn_file(&self, file: &CStr) -> Result<pid_t> {
        match self.execute(file, &[self.program]) {
            // An executable file in no known format is a shell script.
            Err(Errno(libc::ENOEXEC)) => self.execute(c"/bin/sh", &[c"/bin/sh", file]),
            result => result,
        }
    }

    fn execute(&self, file: &CStr, leading: &[&CStr]) -> Result<pid_t> {
        let arguments = &pointers(leading.iter().chain(&self.arguments));
        let environment = &pointers(self.environment.iter());
        // SAFETY: both arrays are of C strings that outlive the call, and end in null.
        unsafe { Child { file, arguments, environment, directory: self.directory, streams: self.streams }.start() }
    }
}

fn pointers<'a>(strings: impl Iterator<Item = &'a &'a CStr>) -> Vec<*const c_char> {
    strings.map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

/// If this process inherited an ignored `SIGCHLD`, the kernel would throw its children's exit codes away.
pub fn keep_exit_codes() {
    if Handler::of(libc::SIGCHLD) == Ok(Handler::IGNORE) {
        _ = Handler::DEFAULT.install(libc::SIGCHLD);
    }
}

pub enum Exit {
    Code(c_int),
    Signal(c_int),
}

/// Waits for a child to end. Unless it is reaped, it can be waited for again.
pub fn wait(child: pid_t, reap: bool) -> Result<Exit> {
    let options = if reap { libc::WEXITED } else { libc::WEXITED | libc::WNOWAIT };
    let information = restart(|| filled(|information| waitid(libc::P_PID, child as libc::id_t, information, options)))?;
    // SAFETY: `waitid` describes a `SIGCHLD`, which has a status.
    let status = unsafe { information.si_status() };
    Ok(if information.si_code == libc::CLD_EXITED { Exit::Code(status) } else { Exit::Signal(status) })
}
