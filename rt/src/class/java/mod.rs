//! How Rust code uses the JDK's classes: naming their members, making their instances, and converting values.

mod boxes;
mod convert;
mod named;
mod string;

pub use convert::{FromJava, IntoArguments, IntoJava};
pub use named::{NamedClass, NamedField, NamedMethod};
pub use string::JavaString;
