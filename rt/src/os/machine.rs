//! Facts about the machine and this process's place on it.

use std::ffi::{CStr, OsString};

use libc::c_int;

use super::descriptor::count;
use super::{Plain, Result, calls, check, filled, restart, until_nul};

calls! {
    pub(super) fn sysconf(name: c_int) -> i64;
    fn sysinfo(information: &mut libc::sysinfo);
    fn getrlimit(resource: libc::__rlimit_resource_t, limit: &mut libc::rlimit);
    fn setrlimit(resource: libc::__rlimit_resource_t, limit: &libc::rlimit);
}

/// Whether the process has rights that its starter lacks, as when the executable is set-user-id or has capabilities.
pub fn is_privileged() -> bool {
    // SAFETY: this has no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// An environment variable that tells the runtime what to do, which the starter of a privileged process may not.
pub fn trusted_variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|_| !is_privileged())
}

pub fn configured_processors() -> Result<i64> {
    sysconf(libc::_SC_NPROCESSORS_CONF)
}

pub fn online_processors() -> Result<i64> {
    sysconf(libc::_SC_NPROCESSORS_ONLN)
}

pub fn page_size() -> usize {
    sysconf(libc::_SC_PAGESIZE).expect("Linux tells every process its page size") as usize
}

/// The bytes of memory and of swap space.
pub fn memory_and_swap() -> Result<(u64, u64)> {
    let information = filled(sysinfo)?;
    let unit = u64::from(information.mem_unit);
    Ok((information.totalram * unit, information.totalswap * unit))
}

/// How many of each are unused.
pub fn free_memory_and_swap() -> Result<(u64, u64)> {
    let information = filled(sysinfo)?;
    let unit = u64::from(information.mem_unit);
    Ok((information.freeram * unit, information.freeswap * unit))
}

/// The most files that the process may be allowed to open.
pub fn descriptor_limit() -> Result<u64> {
    filled(|limit| getrlimit(libc::RLIMIT_NOFILE, limit)).map(|limit| limit.rlim_max)
}

/// Lets the process open that many, as programs that are used to HotSpot expect.
pub fn raise_descriptor_limit() -> Result<()> {
    let most = descriptor_limit()?;
    setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: most, rlim_max: most })
}

pub fn random_bytes(buffer: &mut [u8]) -> Result<usize> {
    // SAFETY: the length is the buffer's.
    restart(|| count(unsafe { libc::getrandom(buffer.as_mut_ptr().cast(), buffer.len(), 0) }))
}

/// Returns how many of the averages over 1, 5 and 15 minutes it wrote, or -1.
pub fn load_averages(averages: &mut [f64]) -> c_int {
    // SAFETY: the length is at most the slice's.
    unsafe { libc::getloadavg(averages.as_mut_ptr(), averages.len().min(3) as c_int) }
}

pub fn host_name() -> Result<Vec<u8>> {
    let mut name = [0; 256];
    // SAFETY: the length is the buffer's.
    check(unsafe { libc::gethostname(name.as_mut_ptr(), name.len()) })?;
    Ok(until_nul(&name))
}

/// How many seconds the local time is now ahead of UTC.
pub fn utc_offset() -> Option<i64> {
    let mut local = libc::tm::zeroed();
    // SAFETY: both pointers are to locals.
    let result = unsafe { libc::localtime_r(&libc::time(std::ptr::null_mut()), &mut local) };
    (!result.is_null()).then_some(local.tm_gmtoff)
}

/// The `name=value` strings of the environment, exactly as they were inherited.
pub fn environment() -> Vec<std::ffi::CString> {
    // SAFETY: `environ` is a null-terminated array of C strings, which the runtime never changes.
    unsafe {
        let entries = (0..).map(|index| *libc::environ.add(index)).take_while(|entry| !entry.is_null());
        entries.map(|entry| CStr::from_ptr(entry).to_owned()).collect()
    }
}
