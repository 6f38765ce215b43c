//! What libraries import from `libjvm.so` beyond JNI: the [`VM_FUNCTIONS`](jaot_abi::package::native_libraries::VM_FUNCTIONS).

use std::ffi::{c_char, c_int, c_void};

use super::{exceptions, invocation};

/// A `va_list` is passed as a pointer.
type Arguments = *mut c_void;

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: Arguments) -> c_int;
    fn vfprintf(stream: *mut c_void, format: *const c_char, arguments: Arguments) -> c_int;
}

/// The JDK's libraries then leave it to the VM to load each other, where they would look beside their own files.
#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    true
}

/// Unlike C's, it gives -1 for a text that is cut short.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(buffer: *mut c_char, size: isize, format: *const c_char, list: Arguments) -> c_int {
    // SAFETY: C code answers for its arguments.
    let length = (size > 0).then(|| unsafe { vsnprintf(buffer, size as usize, format, list) });
    length.filter(|&length| (length as isize) < size).unwrap_or(-1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(stream: *mut c_void, format: *const c_char, arguments: Arguments) -> c_int {
    // SAFETY: C code answers for its arguments.
    unsafe { vfprintf(stream, format, arguments) }
}

/// It fails as a function of JNI does: with an exception pending, and zero for its result.
#[unsafe(no_mangle)]
extern "C" fn jaot_missing_vm_function() -> u64 {
    const MESSAGE: &str = "a native library has called one of HotSpot's JVM_ functions, which jaot does not have";
    let Some(env) = invocation::attached() else { return 0 };
    // SAFETY: C code has just called, and the closure has no handles.
    unsafe {
        env.called_from_c(|env| {
            exceptions::set(env, Some(env.catch(env.throw("java/lang/UnsatisfiedLinkError", MESSAGE))));
            0
        })
    }
}
