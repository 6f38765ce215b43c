//! The way from the dynamic linker to `main`, for which a C compiler would add the start files of its own glibc.

use std::ffi::{c_char, c_int, c_void};

type Strings = *const *const c_char;
type Initialiser = unsafe extern "C" fn(count: c_int, arguments: Strings, environment: Strings);

unsafe extern "C" {
    fn main(count: c_int, arguments: Strings) -> c_int;
    fn __libc_start_main(
        main: unsafe extern "C" fn(c_int, Strings) -> c_int,
        count: c_int,
        arguments: Strings,
        initialise: Initialiser,
        finalise: *const c_void,
        finalise_libraries: *const c_void,
        stack: *const usize,
    ) -> !;

    // The linker defines both.
    static __init_array_start: [Initialiser; 0];
    static __init_array_end: [Initialiser; 0];
}

/// # Safety
/// The arguments are the stack pointer and the function that the dynamic linker gave the entry point.
pub unsafe extern "C" fn start(stack: *const usize, finalise_libraries: *const c_void) -> ! {
    // SAFETY: the stack starts with the number of arguments, and then has the arguments.
    unsafe {
        let (count, arguments) = (*stack as c_int, stack.add(1).cast());
        __libc_start_main(main, count, arguments, initialise, std::ptr::null(), finalise_libraries, stack)
    }
}

/// Before 2.34, glibc leaves the executable's initialisers to this. Later ones do too, if they are given it.
unsafe extern "C" fn initialise(count: c_int, arguments: Strings, environment: Strings) {
    super::math::look_up();
    let (first, end) = ((&raw const __init_array_start).cast::<Initialiser>(), &raw const __init_array_end);
    for index in 0..(end.addr() - first.addr()) / size_of::<Initialiser>() {
        // SAFETY: the linker has put the initialisers between the two symbols, and this is how glibc calls them.
        unsafe { (*first.add(index))(count, arguments, environment) }
    }
}
