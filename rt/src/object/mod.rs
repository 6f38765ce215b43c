//! Java objects as Rust code sees them, and the thread that holds them.
//!
//! The collector moves objects, so Rust holds them through *handles*: [`Object`] and its typed views. A handle is
//! never null (`Option<Object>` is the nullable form), and its lifetime is that of a [scope], such as the call of a
//! native. A [`Global`] lasts longer. [`Raw`] is a bare reference, for the collector and the interpreter.
//!
//! Whatever may collect takes an [`Env`], and neither that nor a handle is `Send`. So a `Send` closure cannot collect
//! while it has been [lent](Array::with_slice) an object's memory, and cannot use the heap while other threads collect.
//!
//! This layer knows a class only by its [`Record`].

mod array;
mod copy;
mod env;
mod exception;
mod global;
mod handle;
pub mod kernels;
mod order;
mod place;
pub mod probes;
mod raw;
mod record;
mod root;
mod scope;
pub mod space;
pub mod statics;
mod table;
mod value;

pub use array::{Array, ByteArray, ObjectArray};
pub use copy::copy_elements;
pub use env::{Env, EnvParts, Peer};
pub use exception::{Result, Thrown};
pub use global::Global;
pub use handle::Handle;
pub use order::{Order, publish};
pub use place::{Exchangeable, Offset, Place};
pub use raw::Raw;
pub use record::{Described, Record};
pub use root::RootSlot;
pub use scope::{Handles, Object};
pub use space::Space;
pub use table::{Recent, RootTable};
pub use value::{Primitive, Stored, Value};
