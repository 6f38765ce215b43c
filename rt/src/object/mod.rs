//! Java objects as Rust code sees them.
//!
//! The collector moves objects, so Rust holds them through *handles*: [`Object`] and its typed views. A handle is
//! never null (`Option<Object>` is the nullable form) and lasts until the native that made it returns. Handles are not
//! `Send`, which keeps them out of statics and [blocking regions](crate::Env::blocking); a [`Global`] may go there.
//! [`Raw`] is a bare reference, for the core of the runtime.

mod array;
mod boxes;
mod global;
mod handle;
mod named;
mod raw;
mod string;
mod value;

pub use array::{Array, ByteArray, ObjectArray};
pub use global::Global;
pub use handle::{Handle, HandleStack, Object, RootSlot};
pub use named::{NamedClass, NamedField, NamedMethod};
pub use raw::Raw;
pub use string::JavaString;
pub use value::{FromJava, IntoArguments, IntoJava, Primitive, Stored, Value};
