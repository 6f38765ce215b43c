//! The JDK's native methods. Each module is named after a Java class or package and lists its natives with
//! [`natives!`](crate::natives!). A method is looked up when it is first called.

mod instrument;
mod internal;
mod jimage;
mod lang;
mod linux;
mod management;
mod marshal;
mod recorder;
pub mod reflect;

pub use crate::interpreter::Native;
pub use instrument::append_to_class_path;
pub use lang::available_processors;
pub use linux::reserve_descriptors;
pub use management::notifications;
pub use marshal::{NativeFunction, is_named};

use crate::Env;
use crate::interpreter::{Script, continuation, unmounting};

pub type Table = fn(class: &str, name: &str, descriptor: &str) -> Option<Native>;

const TABLES: &[Table] = &[
    lang::find,
    reflect::find,
    internal::find,
    jimage::find,
    linux::find,
    management::find,
    instrument::find,
    recorder::find,
];

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    TABLES.iter().find_map(|table| table(class, name, descriptor))
}

/// The natives of any class that only prepare JNI's lookups, which leaves them nothing to do.
pub fn find_setup(_class: &str, name: &str, descriptor: &str) -> Option<Native> {
    let is_setup = matches!(name, "registerNatives" | "initIDs" | "initNative") && descriptor == "()V";
    is_setup.then_some(Native { function: |_: &Env, _| Ok(0), parameters: &[] })
}

/// The natives that a virtual thread may be suspended in, or above.
pub fn find_script(class: &str, name: &str) -> Option<&'static Script> {
    Some(match (class, name) {
        ("java/lang/Object", "wait0") => &unmounting::OBJECT_WAIT,
        ("jdk/internal/vm/Continuation", "enterSpecial") => &continuation::ENTER,
        ("jdk/internal/vm/Continuation", "doYield") => &continuation::YIELD,
        ("jdk/internal/reflect/DirectMethodHandleAccessor", "invokeImpl") => &reflect::INVOKE,
        ("jdk/internal/reflect/DirectConstructorHandleAccessor", "invokeImpl") => &reflect::CONSTRUCT,
        _ => return None,
    })
}
