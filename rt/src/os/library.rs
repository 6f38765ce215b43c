//! Shared libraries.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};

use super::descriptor::{self, Owned};
use super::{machine, status};

/// An open library, as the number that Java code keeps for it. Zero is one that has no symbols.
#[derive(Clone, Copy)]
pub struct Library(pub i64);

impl Library {
    /// Runs the library's initialisers. An error is the dynamic linker's message.
    pub fn open(path: &str) -> Result<Self, String> {
        Self::open_as(path, libc::RTLD_LOCAL)
    }

    fn open_as(path: &str, scope: c_int) -> Result<Self, String> {
        if is_static_executable() {
            return Err("an executable that was built with --static cannot load libraries".to_owned());
        }
        let path = CString::new(path).map_err(|_| "the name has a null character".to_owned())?;
        // SAFETY: the path is terminated, and a failure leaves this thread a message.
        unsafe {
            match libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | scope) {
                handle if handle.is_null() => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()),
                handle => Ok(Self(handle.expose_provenance() as i64)),
            }
        }
    }

    /// Opens a library that is in no file. It is never closed. If it `is_global`, later ones find its symbols unasked.
    pub fn open_bytes(name: &str, bytes: &[u8], is_global: bool) -> Result<Self, String> {
        let open = |path: &str| Self::open_as(path, if is_global { libc::RTLD_GLOBAL } else { libc::RTLD_LOCAL });
        let Some((file, path)) = memory_file(bytes) else {
            let opened = in_private_folder(name, bytes, open);
            return opened.map_err(|error| format!("it needs /proc, or a place in {TEMPORARY_FOLDER}: {error}"))?;
        };
        // The dynamic linker would take a later file with that number for the same.
        open(&path).inspect(|_| _ = file.release())
    }

    fn handle(self) -> Option<*mut c_void> {
        (self.0 != 0).then(|| std::ptr::with_exposed_provenance_mut(self.0 as usize))
    }

    pub fn find(self, symbol: &str) -> Option<usize> {
        // SAFETY: the handle is an open library's, and the name is terminated.
        let address = unsafe { libc::dlsym(self.handle()?, CString::new(symbol).ok()?.as_ptr()) };
        (!address.is_null()).then(|| address.expose_provenance())
    }

    pub fn close(self) {
        // SAFETY: the JDK closes a library once, when it no longer uses it.
        self.handle().inspect(|&handle| _ = unsafe { libc::dlclose(handle) });
    }
}

const TEMPORARY_FOLDER: &str = "/tmp";

/// A file in memory that nobody can change, and a path that leads to it.
fn memory_file(bytes: &[u8]) -> Option<(Owned, String)> {
    let file = Owned(descriptor::memfd_create(c"jaot", libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING).ok()?);
    descriptor::write_all(file.0, bytes).ok()?;
    descriptor::seal(file.0, libc::F_SEAL_WRITE | libc::F_SEAL_GROW | libc::F_SEAL_SHRINK).ok()?;
    let path = format!("/proc/self/fd/{}", file.0);
    status::exists(&CString::new(&*path).ok()?).then_some((file, path))
}

/// Has the bytes in a file for as long as `using` takes, where no other user can get at them.
fn in_private_folder<T>(name: &str, bytes: &[u8], using: impl FnOnce(&str) -> T) -> io::Result<T> {
    let parent = fs::metadata(TEMPORARY_FOLDER)?;
    let is_guarded = parent.mode() & 0o022 == 0 || parent.mode() & libc::S_ISVTX != 0;
    if !is_guarded || ![0, super::users::effective_ids().0].contains(&parent.uid()) {
        return Err(io::Error::other("other users could replace what is written there"));
    }
    let mut random = [0; size_of::<u128>()];
    machine::random_bytes(&mut random)?;
    let folder = format!("{TEMPORARY_FOLDER}/jaot-{:x}", u128::from_ne_bytes(random));
    DirBuilder::new().mode(0o700).create(&folder)?;
    let path = format!("{folder}/{name}");
    let outcome = fs::write(&path, bytes).map(|()| using(&path));
    _ = (fs::remove_file(path), fs::remove_dir(folder));
    outcome
}

/// Whether the executable has its own copy of the C library, which the machine's libraries would not fit.
pub fn is_static_executable() -> bool {
    // SAFETY: the two values describe the executable's program headers, which stay mapped.
    let headers = unsafe {
        let (first, count) = (libc::getauxval(libc::AT_PHDR), libc::getauxval(libc::AT_PHNUM));
        std::slice::from_raw_parts(first as *const libc::Elf64_Phdr, count as usize)
    };
    headers.iter().all(|header| header.p_type != libc::PT_INTERP)
}

/// The executable's path, without links.
pub fn executable_path() -> super::Result<Vec<u8>> {
    let by_name = || super::path::real_path(started_by());
    if is_started_by_loader() { by_name() } else { super::path::read_link(OWN_FILE).or_else(|_| by_name()) }
}

/// A path that leads to the executable. Where there is `/proc`, it does so even after an upgrade has replaced that.
pub fn executable_file() -> super::Result<CString> {
    if !is_started_by_loader() && status::exists(OWN_FILE) {
        return Ok(OWN_FILE.into());
    }
    Ok(CString::new(executable_path()?).expect("it was a C string"))
}

const OWN_FILE: &CStr = c"/proc/self/exe";

fn started_by() -> &'static CStr {
    // SAFETY: the kernel gives every process the path that it was started by, as a C string that stays.
    unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const c_char) }
}

/// After `ld.so PROGRAM` the kernel knows only of the loader, which has put the program's path in place of its own.
fn is_started_by_loader() -> bool {
    // SAFETY: this has no preconditions.
    unsafe { libc::getauxval(libc::AT_BASE) == 0 && !is_static_executable() }
}

/// In a static executable, keeps look-ups of hosts and users to the sources that glibc has built in. For any other
/// that `nsswitch.conf` names it would load a library of the machine's. Call it before the first look-up.
pub fn confine_name_services() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, sources: *const c_char) -> c_int;
    }
    if is_static_executable() {
        for (database, sources) in [(c"hosts", c"files dns"), (c"passwd", c"files"), (c"group", c"files")] {
            // SAFETY: both strings are terminated.
            unsafe { __nss_configure_lookup(database.as_ptr(), sources.as_ptr()) };
        }
    }
}
