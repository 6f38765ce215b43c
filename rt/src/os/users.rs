//! The user and group databases.

use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use libc::{c_int, gid_t, group, passwd, uid_t};

use super::{Errno, Plain, Result, check};

/// Runs one of the reentrant look-ups, with more and more room for the entry's strings.
fn look_up<Entry: Plain, T>(
    call: impl Fn(*mut Entry, *mut c_char, usize, *mut *mut Entry) -> c_int,
    extract: impl FnOnce(&Entry) -> T,
) -> Result<Option<T>> {
    let mut strings = vec![0; 1024];
    loop {
        let (mut entry, mut found) = (Entry::zeroed(), std::ptr::null_mut());
        match call(&mut entry, strings.as_mut_ptr(), strings.len(), &mut found) {
            0 => return Ok((!found.is_null()).then(|| extract(&entry))),
            libc::EINTR => {}
            libc::ERANGE => strings.resize(strings.len() * 2, 0),
            // getpwnam(3) lists these as other ways to say "not found".
            libc::ENOENT | libc::ESRCH | libc::EBADF | libc::EPERM => return Ok(None),
            error => return Err(Errno(error)),
        }
    }
}

pub struct User {
    pub name: Vec<u8>,
    pub group: gid_t,
    pub home: Vec<u8>,
}

/// Who started this process, if the database knows.
pub static CURRENT: LazyLock<Option<User>> = LazyLock::new(|| user(current_ids().0).ok().flatten());

pub fn user(id: uid_t) -> Result<Option<User>> {
    look_up(
        // SAFETY: `look_up` passes valid places and the true length.
        |entry, strings, length, found| unsafe { libc::getpwuid_r(id, entry, strings, length, found) },
        |entry: &passwd| User {
            // SAFETY: the name points into the strings, which are still there.
            name: unsafe { CStr::from_ptr(entry.pw_name) }.to_bytes().to_vec(),
            group: entry.pw_gid,
            // SAFETY: as does the home folder.
            home: unsafe { CStr::from_ptr(entry.pw_dir) }.to_bytes().to_vec(),
        },
    )
}

pub fn group_name(id: gid_t) -> Result<Option<Vec<u8>>> {
    look_up(
        // SAFETY: `look_up` passes valid places and the true length.
        |entry, strings, length, found| unsafe { libc::getgrgid_r(id, entry, strings, length, found) },
        // SAFETY: the name points into the strings, which are still there.
        |entry: &group| unsafe { CStr::from_ptr(entry.gr_name) }.to_bytes().to_vec(),
    )
}

pub fn user_id(name: &CStr) -> Result<Option<uid_t>> {
    look_up(
        // SAFETY: `look_up` passes valid places and the true length.
        |entry, strings, length, found| unsafe { libc::getpwnam_r(name.as_ptr(), entry, strings, length, found) },
        |entry: &passwd| entry.pw_uid,
    )
}

pub fn group_id(name: &CStr) -> Result<Option<gid_t>> {
    look_up(
        // SAFETY: `look_up` passes valid places and the true length.
        |entry, strings, length, found| unsafe { libc::getgrnam_r(name.as_ptr(), entry, strings, length, found) },
        |entry: &group| entry.gr_gid,
    )
}

/// The real user and group of this process.
pub fn current_ids() -> (uid_t, gid_t) {
    // SAFETY: neither touches memory.
    unsafe { (libc::getuid(), libc::getgid()) }
}

/// Those whose rights it has.
pub fn effective_ids() -> (uid_t, gid_t) {
    // SAFETY: neither touches memory.
    unsafe { (libc::geteuid(), libc::getegid()) }
}

pub fn supplementary_groups() -> Result<Vec<gid_t>> {
    // SAFETY: with a length of 0 the call only counts.
    let length = check(unsafe { libc::getgroups(0, std::ptr::null_mut()) })?;
    let mut groups = vec![0; length as usize];
    // SAFETY: the length is the vector's.
    let length = check(unsafe { libc::getgroups(length, groups.as_mut_ptr()) })?;
    groups.truncate(length as usize);
    Ok(groups)
}
