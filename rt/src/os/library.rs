//! Shared libraries.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

/// An open library, as the number that Java code keeps for it. Zero is one that has no symbols.
#[derive(Clone, Copy)]
pub struct Library(pub i64);

impl Library {
    /// Runs the library's initialisers. An error is the dynamic linker's message.
    pub fn open(path: &str) -> Result<Self, String> {
        if is_static_executable() {
            return Err("an executable that was built with --static cannot load libraries".to_owned());
        }
        let path = CString::new(path).map_err(|_| "the name has a null character".to_owned())?;
        // SAFETY: the path is terminated, and a failure leaves this thread a message.
        unsafe {
            match libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) {
                handle if handle.is_null() => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()),
                handle => Ok(Self(handle.expose_provenance() as i64)),
            }
        }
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

/// Whether the executable has its own copy of the C library, which the machine's libraries would not fit.
fn is_static_executable() -> bool {
    // SAFETY: the two values describe the executable's program headers, which stay mapped.
    let headers = unsafe {
        let (first, count) = (libc::getauxval(libc::AT_PHDR), libc::getauxval(libc::AT_PHNUM));
        std::slice::from_raw_parts(first as *const libc::Elf64_Phdr, count as usize)
    };
    headers.iter().all(|header| header.p_type != libc::PT_INTERP)
}

/// The executable's path, without links.
pub fn executable_path() -> super::Result<Vec<u8>> {
    // SAFETY: the kernel gives every process the path that it was started by, as a C string that stays.
    let (loader, name) =
        unsafe { (libc::getauxval(libc::AT_BASE), CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const c_char)) };
    // After `ld.so PROGRAM` the kernel knows only of the loader, which has put the program's path in place of its own.
    if loader == 0 && !is_static_executable() {
        return super::path::real_path(name);
    }
    super::path::read_link(c"/proc/self/exe").or_else(|_| super::path::real_path(name))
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
