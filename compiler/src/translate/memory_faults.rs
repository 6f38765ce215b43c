//! Bringing the `InternalError` for a failed access to a mapped file to the handler that expects it.
//!
//! The access itself goes on, and the runtime throws at the next call. That is too late if the code first leaves its
//! `try`, and never comes in a loop without calls. No other code pays anything.

use std::mem::offset_of;

use jaot_abi::calls::Helper;
use jaot_abi::thread::ThreadState;
use jaot_classfile::Storage;

use super::Translator;
use super::control::Scope;
use crate::classes::Linked;
use jaot_ir::{Access, Location, MemoryOrder, Op, Predicate};

/// The error's class and its superclasses.
const CLASSES: [&str; 4] =
    ["java/lang/InternalError", "java/lang/VirtualMachineError", "java/lang/Error", "java/lang/Throwable"];

impl Translator<'_> {
    /// On the way to a block of bytecode.
    pub(super) fn check_memory_fault_before(&mut self, target: usize) {
        let scope = &self.scope;
        if scope.handlers().iter().any(|&(_, handler)| handler == target) {
            return;
        }
        let leaves_try = handlers_for(scope, &CLASSES).any(|it| !scope.body.blocks[target].handlers.contains(it));
        // A handler for all errors is seldom meant for this one, and is no reason to slow a loop.
        let names_error = |scope| handlers_for(scope, &CLASSES[..1]).next().is_some();
        if leaves_try || scope.is_open_header(target) && self.callers.iter().chain([scope]).any(names_error) {
            // No access may move past the check.
            self.perform(Op::Fence(MemoryOrder::Acquire), &[]);
            let flag = Location::Thread(offset_of!(ThreadState, has_memory_fault) as u32);
            let (flag, zero) = (self.load(Access::plain(flag, Storage::Int), &[]), self.int(0));
            let is_clear = self.test(Predicate::Equal, flag, zero);
            self.check(is_clear, true, Helper::ThrowMemoryFault, &[]);
        }
    }
}

/// The application's handlers that cover the current block and catch one of these classes.
fn handlers_for<'a>(scope: &'a Scope, classes: &'a [&str]) -> impl Iterator<Item = &'a (Option<u16>, usize)> {
    let class = scope.method.class;
    let is_listed = move |index| class.file().pool.class_name(index).is_ok_and(|name| classes.contains(&name));
    scope.handlers().iter().filter(move |(catch_type, _)| !class.is_library() && catch_type.is_some_and(is_listed))
}
