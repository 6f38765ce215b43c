//! `java.io.UnixFileSystem`, which is behind `File`. Most of it reports failure as `false` or 0.

use std::ffi::CStr;

use jaot_classfile::Kind;
use libc::{AT_FDCWD, timespec};

use crate::class::{FromJava, JavaString};
use crate::natives::linux::errors::{IO_EXCEPTION, OrThrow};
use crate::natives::linux::files::{self, Listing};
use crate::natives::linux::marshal::PlatformString;
use crate::object::{Object, ObjectArray, Value};
use crate::os::status::{self, Time};
use crate::os::{self, Errno, descriptor, path, restart};
use crate::{Env, Result, class, field, natives};

natives! {
    "java/io/UnixFileSystem" {
        "canonicalize0" => canonicalize,
        "getBooleanAttributes0" => boolean_attributes,
        // `FileSystem`'s access bits are those of access(2).
        "checkAccess0" => |env: &Env, _: Object, File(file): File, mode: i32| {
            succeeds(env, || files::access(&file, mode))
        },
        "getLastModifiedTime0" => last_modified,
        "getLength0" => |env: &Env, _: Object, File(file): File| {
            env.blocking(|| files::status(&file)).map_or(0, |it| it.size)
        },
        "setPermission0" => set_permission,
        "setReadOnly0" => |env: &Env, _: Object, File(file): File| change_mode(env, &file, |mode| mode & !0o222),
        "setLastModifiedTime0" => set_last_modified,
        "createFileExclusively0" => create_exclusively,
        "createDirectory0" => |env: &Env, _: Object, File(file): File| succeeds(env, || path::mkdir(&file, 0o777)),
        "delete0" => |env: &Env, _: Object, File(file): File| succeeds(env, || path::remove(&file)),
        "rename0" => rename,
        "list0" => list,
        "getSpace0" => space,
        "getNameMax0" => longest_name,
    }
}

/// The path of a `java.io.File`.
struct File(PlatformString);

impl<'s> FromJava<'s> for File {
    const KIND: Option<Kind> = Object::KIND;

    fn from_java(env: &'s Env, value: Value<'s>) -> Result<Self> {
        let path: Option<JavaString> = Object::from_java(env, value)?.get(field!("java/io/File", "path"));
        PlatformString::encode(env, path.ok_or_else(|| env.throw_null_pointer())?).map(Self)
    }
}

fn succeeds(env: &Env, call: impl FnMut() -> os::Result<()> + Send) -> bool {
    env.blocking(|| restart(call)).is_ok()
}

fn canonicalize(env: &Env, _: Object, path: PlatformString) -> Result<PlatformString> {
    env.blocking(|| canonical_form(path.to_bytes())).map(PlatformString::new).or_throw(env, IO_EXCEPTION)
}

/// Resolves the longest leading part of an absolute path that exists, and collapses the rest.
fn canonical_form(path: &[u8]) -> os::Result<Vec<u8>> {
    let separators = (1..path.len()).rev().filter(|&index| path[index] == b'/');
    for end in std::iter::once(path.len()).chain(separators) {
        match files::real_path(&PlatformString::new(&path[..end])) {
            Ok(resolved) => return Ok(path::collapse(&[&resolved, &path[end..]].concat())),
            Err(Errno(libc::ENOENT | libc::ENOTDIR | libc::EACCES)) => {}
            // The last name may be anything, even too long or a link that loops.
            Err(_) if end == path.len() && path.len() <= libc::PATH_MAX as usize => {}
            Err(errno) => return Err(errno),
        }
    }
    Ok(path::collapse(path))
}

fn boolean_attributes(env: &Env, _: Object, File(file): File) -> i32 {
    const EXISTS: i32 = 1;
    const REGULAR: i32 = 2;
    const DIRECTORY: i32 = 4;
    match env.blocking(|| files::status(&file)).map(|status| status.kind()) {
        Ok(libc::S_IFREG) => EXISTS | REGULAR,
        Ok(libc::S_IFDIR) => EXISTS | DIRECTORY,
        Ok(_) => EXISTS,
        Err(_) => 0,
    }
}

fn last_modified(env: &Env, _: Object, File(file): File) -> i64 {
    let milliseconds = |time: Time| time.seconds.wrapping_mul(1000).wrapping_add(time.nanoseconds / 1_000_000);
    env.blocking(|| files::status(&file)).map_or(0, |status| milliseconds(status.modified))
}

fn set_last_modified(env: &Env, _: Object, File(file): File, milliseconds: i64) -> bool {
    let unchanged = timespec { tv_sec: 0, tv_nsec: libc::UTIME_OMIT };
    let modified = timespec { tv_sec: milliseconds / 1000, tv_nsec: milliseconds % 1000 * 1_000_000 };
    succeeds(env, || path::set_times(AT_FDCWD, &file, [unchanged, modified], 0))
}

fn change_mode(env: &Env, file: &CStr, change: impl Fn(u32) -> u32 + Sync) -> bool {
    succeeds(env, || path::fchmodat(AT_FDCWD, file, change(files::status(file)?.mode), 0))
}

fn set_permission(env: &Env, _: Object, File(file): File, access: i32, enable: bool, owner_only: bool) -> bool {
    let bits = access as u32 * if owner_only { 0o100 } else { 0o111 };
    change_mode(env, &file, |mode| if enable { mode | bits } else { mode & !bits })
}

fn create_exclusively(env: &Env, _: Object, file: PlatformString) -> Result<bool> {
    let flags = libc::O_RDWR | libc::O_CREAT | libc::O_EXCL;
    match env.blocking(|| files::open(AT_FDCWD, &file, flags, 0o666).and_then(descriptor::close)) {
        Err(Errno(libc::EEXIST)) => Ok(false),
        result => result.map(|()| true).or_throw(env, IO_EXCEPTION),
    }
}

fn rename(env: &Env, _: Object, File(from): File, File(to): File) -> bool {
    succeeds(env, || path::renameat(AT_FDCWD, &from, AT_FDCWD, &to))
}

fn list<'s>(env: &'s Env, _: Object<'s>, File(folder): File) -> Option<Result<ObjectArray<'s>>> {
    let names: Vec<_> = env.blocking(|| Some(Listing::open(&folder).ok()?.map_while(|name| name.ok()).collect()))?;
    let names = names.into_iter().filter(|name| name != b"." && name != b"..").map(PlatformString::new);
    Some(ObjectArray::collect(env, class!("java/lang/String"), names))
}

fn space(env: &Env, _: Object, File(file): File, kind: i32) -> i64 {
    env.blocking(|| status::of_file_system(&file)).map_or(0, |store| {
        let total_free_and_usable = [store.f_blocks, store.f_bfree, store.f_bavail];
        store.f_frsize.wrapping_mul(total_free_and_usable[kind as usize]) as i64
    })
}

fn longest_name(env: &Env, _: Object, folder: Option<PlatformString>) -> i64 {
    const NAME_MAX: i64 = 255;
    folder.and_then(|folder| env.blocking(|| path::pathconf(&folder, libc::_PC_NAME_MAX)).ok()).unwrap_or(NAME_MAX)
}
