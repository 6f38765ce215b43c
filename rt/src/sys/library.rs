//! Shared libraries.

use std::ffi::{CStr, CString, c_void};

/// An open library, as the number that Java code keeps for it. Zero is one that has no symbols.
#[derive(Clone, Copy)]
pub struct Library(pub i64);

impl Library {
    /// Runs the library's initialisers. An error is the dynamic linker's message.
    pub fn open(path: &str) -> Result<Self, String> {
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
