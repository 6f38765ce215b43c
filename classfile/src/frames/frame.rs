//! The types in one frame, slot by slot.

use super::Type;
use crate::{FormatError, Result};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame<'a> {
    /// Any beyond the last are `Top`.
    pub locals: Vec<Type<'a>>,
    /// From the bottom up, so its length is the depth in slots.
    pub stack: Vec<Type<'a>>,
    /// Whether a constructor has yet to call another.
    pub(crate) is_this_uninitialized: bool,
}

impl<'a> Frame<'a> {
    pub fn local(&self, index: usize) -> &Type<'a> {
        self.locals.get(index).unwrap_or(&Type::Top)
    }

    /// Overwrites a local, which also ruins a long or double that it is the second half of.
    pub(crate) fn set_local(&mut self, index: usize, ty: Type<'a>) {
        let end = index + 1 + usize::from(ty.is_wide());
        if self.locals.len() < end {
            self.locals.resize(end, Type::Top);
        }
        if index > 0 && self.locals[index - 1].is_wide() {
            self.locals[index - 1] = Type::Top;
        }
        self.locals[end - 1] = Type::Top;
        self.locals[index] = ty;
    }

    pub(crate) fn push_local(&mut self, ty: Type<'a>) {
        self.set_local(self.locals.len(), ty);
    }

    pub(crate) fn push(&mut self, ty: Type<'a>) {
        let upper = ty.is_wide().then_some(Type::Upper);
        self.stack.push(ty);
        self.stack.extend(upper);
    }

    /// Pops a value of one slot or two.
    pub(crate) fn pop(&mut self) -> Result<Type<'a>> {
        self.stack.pop_if(|top| *top == Type::Upper);
        self.stack.pop().ok_or_else(underflow)
    }

    pub(crate) fn replace(&mut self, old: &Type<'a>, new: &Type<'a>) {
        for slot in self.locals.iter_mut().chain(&mut self.stack).filter(|slot| *slot == old) {
            slot.clone_from(new);
        }
    }

    /// Widens it to cover the locals of `other` and `stack`, and tells whether that changed it.
    pub(crate) fn merge(&mut self, other: &Self, stack: &[Type<'a>]) -> Result<bool> {
        if self.stack.len() != stack.len() {
            let depths = (self.stack.len(), stack.len());
            return Err(FormatError::malformed(format!("paths meet with stack depths {} and {}", depths.0, depths.1)));
        }
        let mut changed = other.is_this_uninitialized && !self.is_this_uninitialized;
        self.is_this_uninitialized |= other.is_this_uninitialized;
        for (known, new) in self.stack.iter_mut().zip(stack) {
            if known != new && (known.classes().is_none() || new.classes().is_none()) {
                return Err(FormatError::malformed(format!("paths meet with {known} and {new} on the stack")));
            }
            changed |= known.merge(new);
        }
        for (index, known) in self.locals.iter_mut().enumerate() {
            changed |= known.merge(other.local(index));
        }
        Ok(changed)
    }
}

pub(super) fn underflow() -> FormatError {
    FormatError::malformed("operand stack underflow")
}
