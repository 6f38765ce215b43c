//! Bytecode verification (JVMS 4.10), for a class that has passed [`check_format`](crate::check_format).

mod constraints;
mod hierarchy;
mod stack_map;
mod type_checking;

use std::fmt;

pub use hierarchy::Hierarchy;
use hierarchy::Supertypes;

use crate::error::require;
use crate::flow::ControlFlow;
use crate::frames::{Reference, Transfer, Type, infer};
use crate::{ClassFile, Result};

/// The first version with stack maps. If they are wrong, this version alone falls back on inference.
const STACK_MAP_VERSION: u16 = 50;

#[derive(Debug, PartialEq, Eq)]
pub enum VerifyError<E> {
    /// The message of a `java.lang.VerifyError`.
    Rejected(String),
    /// The verdict depends on a class that could not be loaded.
    Unloadable(E),
}

impl<E: fmt::Display> fmt::Display for VerifyError<E> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Rejected(reason) => f.write_str(reason),
            Self::Unloadable(error) => error.fmt(f),
        }
    }
}

/// Checks every method of `class`. It loads no class that HotSpot's verifier would leave alone.
pub fn verify<'c, H: Hierarchy<'c>>(
    hierarchy: &mut H,
    class: H::Class,
) -> std::result::Result<(), VerifyError<H::Error>> {
    let file = hierarchy.file(class);
    let mut supertypes = Supertypes::new(hierarchy, class);
    if file.major_version >= STACK_MAP_VERSION {
        match verify_methods(file, &mut supertypes, type_checking::check) {
            Err(VerifyError::Rejected(_)) if file.major_version == STACK_MAP_VERSION => {}
            verdict => return verdict,
        }
    }
    verify_methods(file, &mut supertypes, |transfer| infer(transfer, &ControlFlow::new(transfer.code)?).map(drop))
}

fn verify_methods<'c, H: Hierarchy<'c>>(
    class: &ClassFile,
    supertypes: &mut Supertypes<'_, 'c, H>,
    check_types: fn(&mut Transfer) -> Result<()>,
) -> std::result::Result<(), VerifyError<H::Error>> {
    for method in &class.methods {
        let Some(code) = &method.code else { continue };
        let mut transfer = Transfer { class, method, code, subtyping: supertypes };
        let verdict = constraints::check(class, code)
            .and_then(|()| check_catch_types(&mut transfer))
            .and_then(|()| check_types(&mut transfer));
        verdict.map_err(|reason| match supertypes.take_failure() {
            Some(failure) => VerifyError::Unloadable(failure),
            None => VerifyError::Rejected(format!("{}.{}{}: {reason}", class.name, method.name, method.descriptor)),
        })?;
    }
    Ok(())
}

fn check_catch_types(transfer: &mut Transfer) -> Result<()> {
    transfer.code.handlers.iter().try_for_each(|handler| {
        let caught = transfer.caught(handler.catch_type)?;
        let is_throwable = transfer.is_assignable(&caught, &Type::Reference(Reference::THROWABLE))?;
        require(is_throwable, format_args!("the catch type {caught} is not a subclass of Throwable"))
    })
}
