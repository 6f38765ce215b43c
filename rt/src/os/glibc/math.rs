//! The versions of these functions that glibc 2.28 has are, in any later one, wrappers that add System V's handling of
//! errors. That takes time, and can change the sign of a NaN. So each run looks up the best that its machine has.

use std::ffi::{CStr, c_void};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

macro_rules! substitutes {
    ($($address:ident: fn $name:ident($($argument:ident),*);)*) => {
        $(
            static $address: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

            #[unsafe(export_name = concat!("__wrap_", stringify!($name)))]
            extern "C" fn $name($($argument: f64),*) -> f64 {
                type Function = extern "C" fn($($argument: f64),*) -> f64;
                // SAFETY: `look_up` has stored the address of libm's function, which has this type.
                unsafe { std::mem::transmute::<*mut c_void, Function>($address.load(Relaxed))($($argument),*) }
            }
        )*

        /// Runs before any other code of the executable's, so also before there are other threads.
        pub fn look_up() {
            $($address.store(in_libm(concat!(stringify!($name), "\0")), Relaxed);)*
        }
    };
}

substitutes! {
    EXP: fn exp(exponent);
    LOG: fn log(number);
    POW: fn pow(base, exponent);
}

fn in_libm(name: &str) -> *mut c_void {
    let address = super::newest(CStr::from_bytes_with_nul(name.as_bytes()).expect("it ends in a zero"));
    assert!(!address.is_null(), "every executable is linked against libm");
    address
}
