//! The `InternalError` for an access to a page that a mapped file no longer has.
//!
//! Compiled code cannot throw from such an access, so it [goes on](crate::arch::Detours) with zeros until it next
//! enters a method or the runtime. The compiler adds a check where the error would otherwise miss its handler.

use jaot_classfile::Access;

use crate::class::LogicalFrame;
use crate::program::sites;
use crate::{Env, Result, Thrown};

impl Env {
    #[inline(always)]
    pub fn check_memory_fault(&self) -> Result<()> {
        if self.has_memory_fault() { Err(self.throw_memory_fault()) } else { Ok(()) }
    }

    #[cold]
    pub fn throw_memory_fault(&self) -> Thrown {
        self.with_state(|state| state.has_memory_fault = 0);
        let message = "a fault occurred in an unsafe memory access operation";
        self.scope(|env| env.throw("java/lang/InternalError", message))
    }

    /// A compiled loop has no way from its poll to a handler, so the error may leave it only where it needs none.
    pub fn may_throw_from_poll(&self) -> bool {
        let needs_handler = |LogicalFrame { method, bci }| {
            let mut handlers = method.info().code.iter().flat_map(|code| code.handlers.iter());
            method.is(Access::SYNCHRONIZED) || handlers.any(|handler| handler.covers(bci))
        };
        sites::at(self.top().return_address).is_some_and(|site| !site.frames.iter().map(Into::into).any(needs_handler))
    }
}
