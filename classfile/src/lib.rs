//! JVM class files (JVMS chapter 4) and their bytecode (chapter 6).
//!
//! Everything borrows from the class file's bytes, and nothing here does I/O or panics on bad input.

#![forbid(unsafe_code)]

mod annotation;
mod attribute;
mod bytecode;
mod class;
pub mod columns;
mod descriptor;
mod disassembly;
mod effect;
mod error;
pub mod flow;
mod format;
pub mod frames;
pub mod modified_utf8;
mod null_pointer;
mod pool;
mod reader;
mod verify;
pub mod writer;

pub use annotation::AnnotationValue;
pub use attribute::{Attributes, BootstrapMethod, Code, Handler, InnerClass};
pub use bytecode::{Condition, Instruction, InvokeKind, Operator, StackOp, Switch};
pub use class::{Access, ClassFile, MAX_MAJOR_VERSION, Member, package_of};
pub use descriptor::{FieldType, Kind, MethodType, Storage};
pub use disassembly::disassemble;
pub use effect::StackEffect;
pub use error::{FormatError, Result};
pub use format::check_format;
pub use null_pointer::null_pointer_message;
pub use pool::{Constant, ConstantPool, DynamicRef, HandleKind, MemberRef};
pub use reader::Reader;
pub use verify::{Hierarchy, VerifyError, verify};
