//! Small natives of several packages that ask about the machine and its user, and the preferences' file locks.

use libc::AT_FDCWD;

use super::errors::OrThrow;
use super::marshal::PlatformString;
use crate::object::{Array, Object};
use crate::os::descriptor::{self, Lock, Owned};
use crate::os::{self, RawFd, machine, path, restart, users};
use crate::program::options;
use crate::{Env, Result, field, natives};

natives! {
    "jdk/internal/platform/CgroupMetrics" {
        "isUseContainerSupport" => |_: &Env| !options::get().ignore_container,
        "getTotalMemorySize0" => |env: &Env| memory_and_swap(env).map(|(memory, _)| memory as i64),
        "getTotalSwapSize0" => |env: &Env| memory_and_swap(env).map(|(_, swap)| swap as i64),
    }
    "com/sun/security/auth/module/UnixSystem" {
        "getUnixInfo" => describe_user,
    }
    "java/util/prefs/FileSystemPreferences" {
        "chmod" => |env: &Env, file: PlatformString, mode: i32| {
            error_number(env, || path::fchmodat(AT_FDCWD, &file, mode as u32, 0))
        },
        "lockFile0" => lock_file,
        // Closing a file releases its locks.
        "unlockFile0" => |env: &Env, fd: RawFd| error_number(env, || descriptor::close(fd)),
    }
    "sun/net/PortConfig" {
        "getLower0" => |env: &Env| ephemeral_port_bound(env, 0),
        "getUpper0" => |env: &Env| ephemeral_port_bound(env, 1),
    }
    "sun/net/dns/ResolverConfigurationImpl" {
        "fallbackDomain0" => |_: &Env| {
            machine::host_name().ok()?.splitn(2, |&it| it == b'.').nth(1).map(PlatformString::new)
        },
    }
    "sun/net/spi/DefaultProxySelector" {
        // Whether GNOME's libraries, which hold the desktop's proxy settings, are loaded.
        "init" => |_: &Env| false,
    }
}

fn memory_and_swap(env: &Env) -> Result<(u64, u64)> {
    machine::memory_and_swap().or_throw(env, "java/lang/InternalError")
}

fn describe_user(env: &Env, this: Object) -> Result<()> {
    const CLASS: &str = "com/sun/security/auth/module/UnixSystem";
    if let Ok(groups) = users::supplementary_groups() {
        let groups: Vec<i64> = groups.into_iter().map(i64::from).collect();
        this.set(field!(CLASS, "groups"), Some(Array::from_slice(env, &groups)?));
    }
    let (id, group) = users::current_ids();
    let user = env.blocking(|| users::user(id)).ok().flatten();
    this.set(field!(CLASS, "uid"), i64::from(id));
    this.set(field!(CLASS, "gid"), i64::from(user.as_ref().map_or(group, |user| user.group)));
    this.set(field!(CLASS, "username"), user.map(|user| PlatformString::new(user.name).decode(env)).transpose()?);
    Ok(())
}

fn error_number(env: &Env, call: impl FnMut() -> os::Result<()> + Send) -> i32 {
    env.blocking(|| restart(call)).err().map_or(0, |errno| errno.0)
}

/// Returns the locked descriptor, or 0, and the error number.
fn lock_file(env: &Env, file: PlatformString, mode: i32, shared: bool) -> Vec<i32> {
    let mut locked = 0;
    let error = error_number(env, || {
        let (flags, lock) = if shared { (libc::O_RDONLY, Lock::Shared) } else { (libc::O_WRONLY, Lock::Exclusive) };
        let fd = match path::openat(AT_FDCWD, &file, flags, 0).map(Owned) {
            Err(os::Errno(libc::ENOENT)) if !shared => {
                let created = Owned(path::openat(AT_FDCWD, &file, flags | libc::O_CREAT, mode as u32)?);
                // Other users may need the file, whatever this one's umask.
                descriptor::fchmod(created.0, mode as u32).map(|()| created)?
            }
            opened => opened?,
        };
        descriptor::lock(fd.0, lock, 0, 0, false)?;
        locked = fd.release();
        Ok(())
    });
    vec![locked, error]
}

/// -1 if the system does not tell.
fn ephemeral_port_bound(env: &Env, index: usize) -> i32 {
    let range = env.blocking(|| std::fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range")).unwrap_or_default();
    range.split_whitespace().nth(index).and_then(|bound| bound.parse().ok()).unwrap_or(-1)
}
