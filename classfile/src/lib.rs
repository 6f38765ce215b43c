//! JVM class files (JVMS chapter 4) and their bytecode (chapter 6).
//!
//! Everything borrows from the class file's bytes, and nothing here does I/O or panics on bad input.

#![forbid(unsafe_code)]

mod attribute;
mod bytecode;
mod class;
mod descriptor;
mod effect;
mod error;
pub mod flow;
pub mod modified_utf8;
mod pool;
mod reader;
pub mod writer;

pub use attribute::{Attributes, BootstrapMethod, Code, Handler};
pub use bytecode::{Condition, Instruction, InvokeKind, Operator, StackOp, Switch};
pub use class::{Access, ClassFile, MAX_MAJOR_VERSION, Member};
pub use descriptor::{FieldType, Kind, MethodType, Storage};
pub use effect::StackEffect;
pub use error::{FormatError, Result};
pub use pool::{Constant, ConstantPool, DynamicRef, HandleKind, MemberRef};
pub use reader::Reader;
