//! How Rust code uses the JDK's classes: naming their members, making their instances, and converting values.

mod arrays;
mod boxes;
mod convert;
mod copy;
#[expect(unsafe_code, reason = "a class's layout is what makes an access safe")]
mod fields;
mod instances;
mod named;
mod string;
#[expect(unsafe_code, reason = "the JDK vouches for the addresses that it passes")]
mod vouched;

pub use convert::{FromJava, IntoArguments, IntoJava};
pub use copy::array_copy;
pub use fields::{NamedField, field_place, unsafe_offset};
pub use named::{NamedClass, NamedMethod};
pub use string::JavaString;
pub use vouched::lend_in_place;
