//! Java objects as Rust code sees them.
//!
//! The collector moves objects, so Rust holds them through *handles*: [`Object`] and its typed views. A handle is
//! never null (`Option<Object>` is the nullable form) and lasts until the native that made it returns. Handles are not
//! `Send`, which keeps them out of statics and [blocking regions](crate::Env::blocking); a [`Global`] may go there.
//! [`Raw`] is a bare reference, for the core of the runtime.

mod array;
mod global;
mod handle;
pub mod kernels;
mod raw;
mod record;
pub mod space;
pub mod statics;
mod table;
mod value;

pub use array::{Array, ByteArray, ObjectArray};
pub use global::Global;
pub use handle::{Handle, HandleStack, Object, RootSlot};
pub use raw::Raw;
pub use record::Record;
pub use space::Space;
pub use table::{Recent, RootTable};
pub use value::{Primitive, Stored, Value};
