//! The runtime that is linked into every executable: the parts of a JVM that compiled code and the JDK rely on.
//!
//! The modules are *layers*, lowest first, and each uses only those before it. `tests/layers.rs` keeps them so. What a
//! layer needs from a later one it declares as a trait, which the later one implements for [`Runtime`].
//!
//! The first four layers are made of `unsafe` code behind safe types. In the others, a module has to ask for it.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod os;

#[allow(unsafe_code)]
mod program;

#[allow(unsafe_code)]
mod arch;

#[allow(unsafe_code)]
mod object;

mod heap;

mod class;

mod thread;

mod interpreter;

mod jit;

#[forbid(unsafe_code)]
mod diagnostics;

#[forbid(unsafe_code)]
mod natives;

mod jni;

#[forbid(unsafe_code)]
mod launch;

use object::{Env, Result, Thrown};
use os::fatal;

/// The runtime as a whole, through which a layer calls later ones. Such a call is direct, and may be inlined.
pub struct Runtime;
