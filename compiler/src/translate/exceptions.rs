//! Exception handlers, as ordinary tests and jumps.
//!
//! An exception in flight waits in the thread's state. All that are thrown in one block of bytecode meet in one
//! landing block, which takes the exception and tries the handlers in order. If none fits, it goes back into the
//! thread for the method's caller, which may be in this same function.

use std::mem::offset_of;

use jaot_abi::calls::Helper;
use jaot_abi::thread::ThreadState;
use jaot_classfile::Storage;

use super::state::{Arrival, Operand, State};
use super::{Flow, Stop, Translator};
use jaot_ir::{Access, Block, Const, Location, Op, Value};

impl Translator<'_> {
    /// Routes a block that has an exception in the thread to whatever handles exceptions at the current instruction.
    pub(super) fn unwind_from(&mut self, block: Block) {
        if self.scope.handlers().is_empty() {
            self.scope.escaping.push(block);
        } else {
            let state = State { locals: self.scope.state.locals.clone(), stack: Vec::new() };
            self.scope.unwinding.push(Arrival { block, state });
        }
    }

    pub(super) fn throw(&mut self, exception: Operand) -> Flow {
        let exception = self.null_check(exception).value;
        if self.scope.handlers().is_empty() {
            self.throw_from_method(exception);
        } else {
            self.store(in_flight(), &[], exception);
            self.unwind_from(self.block);
        }
        Err(Stop::DeadEnd)
    }

    fn throw_from_method(&mut self, exception: Value) {
        if self.scope.caller_catches || self.scope.lock.is_some() {
            self.store(in_flight(), &[], exception);
            self.scope.escaping.push(self.block);
        } else {
            self.emit_uncaught(Op::Helper(Helper::Throw), &[exception], None);
        }
    }

    fn take_exception(&mut self) -> Operand {
        let exception = self.load(in_flight(), &[]);
        let null = self.constant(Const::Null);
        self.store(in_flight(), &[], null);
        Operand::plain(exception).non_null()
    }

    /// Builds the landing block for the block of bytecode that has just been translated.
    pub(super) fn run_handlers(&mut self) -> Flow {
        let arrivals = std::mem::take(&mut self.scope.unwinding);
        if arrivals.is_empty() {
            return Ok(());
        }
        self.scope.state = self.merge(arrivals)?;
        let exception = self.take_exception();
        for (catch_type, target) in self.scope.handlers().to_vec() {
            let (matches, caught) =
                match catch_type.map(|index| self.catalog.resolve_type(self.scope.method.class, index)) {
                    None => (self.int(1), exception),
                    Some(Some(class)) => (self.instance_of(exception, class, false), exception.of_type(class)),
                    // The class may yet be defined at run time, and only the interpreter can wait for that.
                    Some(None) => return Err(Stop::Untranslatable),
                };
            let [handler, next] = self.branch(matches, None);
            if let Some(handler) = handler {
                self.block = handler;
                self.scope.state.stack = vec![Some(caught)];
                self.goto(target)?;
            }
            let Some(next) = next else { return Ok(()) };
            self.block = next;
        }
        self.throw_from_method(exception.value);
        Ok(())
    }

    /// Makes the exceptions that leave a synchronized method release its lock.
    pub(super) fn unlock_on_unwind(&mut self) {
        let Some(lock) = self.scope.lock.filter(|_| !self.scope.escaping.is_empty()) else { return };
        let escaping = std::mem::take(&mut self.scope.escaping);
        self.join(escaping);
        let exception = self.take_exception();
        self.emit_uncaught(Op::MonitorExit, &[lock], None);
        self.scope.lock = None;
        self.throw_from_method(exception.value);
        self.scope.lock = Some(lock);
    }
}

fn in_flight() -> Access {
    Access::plain(Location::Thread(offset_of!(ThreadState, exception) as u32), Storage::Reference)
}
