//! Exception handlers, as ordinary tests and jumps.
//!
//! All exceptions that are thrown in one block of bytecode meet in one landing block, which takes the exception from the
//! thread and tries the handlers in order. If none fits, it goes back into the thread for the method's caller, which
//! may be in this same function.

use std::mem::offset_of;

use jaot_abi::calls::Helper;
use jaot_abi::thread::ThreadState;
use jaot_classfile::{Kind, Storage};
use jaot_ir::{Access, Block, Location, MemoryOrder, Op, Predicate, Value};

use super::Walk;
use crate::builder::Arrival;
use crate::{Class, Stop, Translated};

/// What a failed access to a mapped file throws, and its superclasses.
const MEMORY_FAULT_CLASSES: [&str; 4] =
    ["java/lang/InternalError", "java/lang/VirtualMachineError", "java/lang/Error", "java/lang/Throwable"];

/// The class that it catches, unless it catches all, and its block.
type Handler = (Option<u16>, usize);

impl<C: Class> Walk<'_, '_, C> {
    pub(super) fn handlers(&self) -> &[Handler] {
        self.current.map_or(&[], |block| &self.body.blocks[block].handlers)
    }

    /// Whether anything in this function has to see an exception that is thrown here.
    pub(super) fn catches(&self) -> bool {
        self.caller.catches || self.lock.is_some() || !self.handlers().is_empty()
    }

    /// Sends on whatever the builder's instructions may have thrown, with the locals as they are now.
    pub(super) fn route_exceptions(&mut self) {
        self.code.take_thrown().into_iter().for_each(|block| self.unwind_from(block));
    }

    /// Routes a block that has an exception in the thread to whatever handles exceptions at the current instruction.
    pub(super) fn unwind_from(&mut self, block: Block) {
        if self.handlers().is_empty() {
            self.escaping.push(block);
        } else {
            self.unwinding.push(Arrival { block, brings: self.state.unwound() });
        }
    }

    pub(super) fn throw(&mut self) -> Translated {
        let exception = self.pop(Kind::Reference)?;
        let exception = self.null_check(exception).value;
        if self.handlers().is_empty() {
            self.throw_from_method(exception, self.lock.is_some());
        } else {
            self.code.send_exception(exception);
            self.unwind_from(self.code.block);
        }
        Err(Stop::DeadEnd)
    }

    fn throw_from_method(&mut self, exception: Value, is_locked: bool) {
        if self.caller.catches || is_locked {
            self.code.send_exception(exception);
            self.escaping.push(self.code.block);
        } else {
            self.code.emit_uncaught(Op::Helper(Helper::Throw), &[exception], None);
        }
    }

    /// Builds the landing block for the block of bytecode that has just been translated.
    pub(super) fn run_handlers(&mut self) -> Translated {
        let arrivals = std::mem::take(&mut self.unwinding);
        if arrivals.is_empty() {
            return Ok(());
        }
        let unwound = self.code.merge(arrivals)?;
        let exception = self.code.take_exception();
        for (catch_type, target) in self.handlers().to_vec() {
            let (matches, caught) = match catch_type.map(|it| self.code.environment.resolve_type(self.method.class, it))
            {
                None => (self.code.int(1), exception),
                Some(Some(class)) => (self.code.instance_of(exception, class, false), exception.of_type(class)),
                // The class may yet be defined at run time, and only the interpreter can wait for that.
                Some(None) => return Err(Stop::Untranslatable),
            };
            let [handler, next] = self.code.branch(matches, None);
            if let Some(handler) = handler {
                (self.code.block, self.state) = (handler, unwound.clone());
                self.push(caught);
                self.goto(target)?;
            }
            let Some(next) = next else { return Ok(()) };
            self.code.block = next;
        }
        self.throw_from_method(exception.value, self.lock.is_some());
        Ok(())
    }

    /// Makes the exceptions that leave a synchronized method release its lock.
    pub(super) fn unlock_on_unwind(&mut self) {
        let Some(lock) = self.lock.filter(|_| !self.escaping.is_empty()) else { return };
        self.code.join(std::mem::take(&mut self.escaping));
        let exception = self.code.take_exception();
        self.code.emit_uncaught(Op::MonitorExit, &[lock], None);
        self.throw_from_method(exception.value, false);
    }

    /// Brings the `InternalError` for a failed access to a mapped file to the handler that expects it, on the way to a
    /// block of bytecode.
    ///
    /// The access itself goes on, and the runtime throws at the next call. That is too late if the code first leaves its
    /// `try`, and never comes in a loop without calls. No other code pays anything.
    pub(super) fn check_memory_fault_before(&mut self, target: usize) {
        if self.handlers().iter().any(|&(_, handler)| handler == target) {
            return;
        }
        let leaves_try =
            self.handlers_for(&MEMORY_FAULT_CLASSES).any(|it| !self.body.blocks[target].handlers.contains(it));
        if leaves_try || self.headers.contains_key(&target) && self.expects_memory_fault() {
            let code = &mut *self.code;
            // No access may move past the check.
            code.perform(Op::Fence(MemoryOrder::Acquire), &[]);
            let flag = Location::Thread(offset_of!(ThreadState, has_memory_fault) as u32);
            let (flag, zero) = (code.load(Access::plain(flag, Storage::Int), &[]), code.int(0));
            let is_clear = code.test(Predicate::Equal, flag, zero);
            code.check(is_clear, true, Helper::ThrowMemoryFault, &[]);
            self.route_exceptions();
        }
    }

    /// A handler for all errors is seldom meant for this one, and is no reason to slow a loop.
    pub(super) fn expects_memory_fault(&self) -> bool {
        self.caller.expects_memory_fault || self.handlers_for(&MEMORY_FAULT_CLASSES[..1]).next().is_some()
    }

    /// The application's handlers that cover the current block and catch one of these classes.
    fn handlers_for(&self, classes: &[&str]) -> impl Iterator<Item = &Handler> {
        let class = self.method.class;
        let is_listed = move |index| class.file().pool.class_name(index).is_ok_and(|name| classes.contains(&name));
        self.handlers().iter().filter(move |(catch_type, _)| !class.is_library() && catch_type.is_some_and(is_listed))
    }
}
