//! Calls of methods and of the runtime, and the sites that describe the frame during each.

use std::mem::offset_of;

use jaot_abi::calls::{
    ENTRY_CHECK_SYMBOL, Helper, INITIALIZED_FLAG, LinkCell, ROOT_SLOTS_SYMBOL, routine, saved_register_offset,
};
use jaot_abi::object::size_shift;
use jaot_abi::thread::{POLL_REQUESTED, ThreadState};
use jaot_classfile::{Kind, Storage};

use super::Generator;
use super::assembler::{Assembled, Label};
use super::registers::Holders;
use super::x86::Register::{self, *};
use super::x86::{Binary, Condition, Operand, Width};
use crate::machine_code::CallSite;
use jaot_ir::{Callee, ClassId, FrameId, Function, Op, Symbol, Value};

/// The registers for arguments, as far as this generator uses them.
pub const ARGUMENTS: [Register; 10] = [R12, R13, R14, R15, Rdi, Rsi, Rdx, Rcx, R8, R9];
const C_ARGUMENTS: [Register; 6] = [Rdi, Rsi, Rdx, Rcx, R8, R9];

pub fn argument_registers(op: Op) -> impl Iterator<Item = Register> {
    let entry = (op == Op::Call(Callee::Indirect)).then_some(Rax);
    entry.into_iter().chain(if matches!(op, Op::Call(_)) { &ARGUMENTS[..] } else { &C_ARGUMENTS }.iter().copied())
}

/// A [`CallSite`] whose offsets are not known yet.
pub struct Site {
    at: Label,
    /// Whether the instruction at the label faults, rather than a call returning there.
    is_fault: bool,
    frame: Option<FrameId>,
    roots: Vec<u32>,
    pub handler: Option<Label>,
}

impl Site {
    pub fn place(self, assembled: &Assembled) -> CallSite {
        let return_offset = assembled.offset(self.at) + u32::from(self.is_fault);
        let handler = self.handler.map(|label| assembled.destination(label));
        CallSite { return_offset, frame: self.frame, roots: self.roots, handler }
    }
}

impl Generator<'_> {
    pub(super) fn prologue(&mut self) {
        let entry = Function::ENTRY.into();
        if self.function.checks_stack() {
            let failed = self.code.here();
            self.code.call(Symbol::Runtime(ENTRY_CHECK_SYMBOL));
            self.code.bind(entry);
            self.sites.push(Site { at: entry, is_fault: false, frame: None, roots: Vec::new(), handler: None });
            self.code.cmp(Width::Qword, Rsp, Operand::Thread(offset_of!(ThreadState, stack_limit)));
            self.code.jump_if(!Condition::ABOVE, failed);
        } else {
            self.code.bind(entry);
        }
        if self.has_frame {
            self.code.enter(self.slots.frame_size);
        }
    }

    pub(super) fn epilogue(&mut self) {
        if self.has_frame {
            self.code.leave();
        }
        self.code.ret();
    }

    pub(super) fn call(&mut self, callee: Callee, arguments: &[Value]) {
        self.pass(Op::Call(callee), arguments);
        match callee {
            Callee::Direct(symbol) => self.code.call(symbol),
            Callee::Selected(_, lookup) => self.code.call(Symbol::Dispatcher(lookup)),
            Callee::Indirect => {
                self.code.extend(Width::Dword, true, Rax, Rax);
                self.code.binary(Binary::Add, Width::Qword, Rax, Operand::Thread(offset_of!(ThreadState, code_base)));
                self.code.call_register(Rax);
            }
        }
        self.finish_call(Rax);
    }

    /// Follows a call that keeps no register, and that may collect.
    fn finish_call(&mut self, result: Register) {
        self.registers.holders = Holders::default();
        self.safepoint();
        self.take_result(result);
    }

    pub(super) fn helper(&mut self, helper: Helper, arguments: &[Value]) {
        self.pass(Op::Helper(helper), arguments);
        self.code.call(Symbol::Helper(helper as u8));
        self.finish_call(R11);
    }

    /// Calls a helper that never returns.
    pub(super) fn throw(&mut self, helper: Helper, arguments: &[Value]) {
        self.pass(Op::Helper(helper), arguments);
        self.code.call(Symbol::Helper(helper as u8));
        self.add_throwing_site(false, self.function[self.current].frame, self.handler);
        self.code.stop();
    }

    /// Lets the next instruction of the machine stand in for the pending null check, if there is one.
    pub(super) fn fault_if_null(&mut self, handler: Option<Label>) {
        if let Some(frame) = self.pending_null_check.take() {
            self.add_throwing_site(true, Some(frame), handler);
        }
    }

    pub(super) fn leaf(&mut self, name: &'static str, arguments: &[Value]) {
        self.pass(Op::Leaf(name), arguments);
        self.call_c(name);
        self.take_result(Rax);
    }

    pub(super) fn move_bytes(&mut self, arguments: &[Value]) {
        // The offsets are added to the arrays, which leaves `memmove`'s three arguments.
        let moves = arguments.iter().zip([Rdi, Rax, Rsi, Rcx, Rdx]).map(|(&value, it)| self.move_of(value, it));
        self.move_all(moves.collect());
        self.code.binary(Binary::Add, Width::Qword, Rdi, Rax);
        self.code.binary(Binary::Add, Width::Qword, Rsi, Rcx);
        self.call_c("memmove");
    }

    fn call_c(&mut self, name: &'static str) {
        self.code.call(Symbol::Runtime(name));
        self.registers.holders = Holders::default();
    }

    fn pass(&mut self, op: Op, arguments: &[Value]) {
        let moves = arguments.iter().zip(argument_registers(op)).map(|(&value, it)| self.move_of(value, it));
        self.move_all(moves.collect());
    }

    fn take_result(&mut self, source: Register) {
        if self.lifetimes.is_used(self.current) {
            let target = if source == Rax { Rax } else { self.result() };
            self.code.mov(self.width(self.current), target, source);
            self.define(target);
        }
    }

    pub(super) fn new_instance(&mut self, class: ClassId) {
        self.routine(routine::NEW, Operand::Absolute(Symbol::Class(class)));
        self.take_result(R11);
    }

    pub(super) fn new_array(&mut self, element: Storage, class: Value, length: Value) {
        self.code.mov(Width::Dword, R11, self.place(length));
        self.routine(routine::NEW_ARRAY[size_shift(element) as usize], self.place(class));
        self.take_result(R11);
    }

    pub(super) fn mirror(&mut self, class: Value) {
        self.routine(routine::MIRROR, self.place(class));
        self.take_result(R11);
    }

    /// Jumping over the slow path takes half the bytes of a detour, and there are many of these.
    pub(super) fn initialize(&mut self, class: ClassId) {
        let (flag, done) = (Operand::Global(Symbol::StaticValues(class), INITIALIZED_FLAG.start), self.code.label());
        self.code.cmp(Width::Byte, flag, Operand::Number(0));
        self.code.jump_if(!Condition::EQUAL, done);
        self.code.call(Symbol::Initializer(class));
        self.safepoint();
        self.code.bind(done);
    }

    /// Calls a routine with a class.
    fn routine(&mut self, name: &'static str, class: Operand) {
        self.code.mov(Width::Dword, R10, class);
        self.code.call(Symbol::Runtime(name));
        self.safepoint();
    }

    /// Calls a routine with an object.
    pub(super) fn object_routine(&mut self, name: &'static str, object: Value) {
        self.code.mov(Width::Qword, R10, self.place(object));
        self.code.call(Symbol::Runtime(name));
        self.safepoint();
    }

    pub(super) fn poll(&mut self) {
        let limit = Operand::Thread(offset_of!(ThreadState, stack_limit));
        self.code.cmp(Width::Qword, limit, Operand::Number(POLL_REQUESTED as i64));
        self.detour_if(Condition::EQUAL, |this| {
            this.code.call(Symbol::Helper(Helper::Poll as u8));
            this.safepoint();
        });
    }

    pub(super) fn link(&mut self, cell: u32) {
        let entry = Operand::Global(Symbol::Cell(cell), offset_of!(LinkCell, entry) as u32);
        self.code.cmp(Width::Dword, entry, Operand::Number(0));
        self.detour_if(Condition::EQUAL, |this| {
            this.code.lea(Width::Qword, R10, Operand::Global(Symbol::Cell(cell), 0));
            this.code.call(Symbol::Runtime(routine::LINK));
            this.safepoint();
        });
        let target = self.result();
        self.code.mov(Width::Dword, target, entry);
        self.define(target);
    }

    pub(super) fn appendix(&mut self, cell: u32) {
        self.code.mov(Width::Dword, R10, Operand::Global(Symbol::Cell(cell), offset_of!(LinkCell, appendix) as u32));
        self.code.lea(Width::Qword, R11, Operand::Global(Symbol::Runtime(ROOT_SLOTS_SYMBOL), 0));
        let target = self.result();
        self.expand(Storage::Reference, target, Operand::Memory { base: R11, index: Some((R10, 0)), displacement: 0 });
        self.define(target);
    }

    /// Describes the call just made. The runtime saves the registers below the frame, where the collector updates them.
    fn safepoint(&mut self) {
        let is_needed = |&(_, value): &(Register, Value)| self.live.contains(value.index()) && self.is_reference(value);
        let saved = self.registers.holders.iter().filter(is_needed);
        let saved = saved.map(|(register, _)| self.slots.frame_size + saved_register_offset(register as u8));
        let roots = self.live_slots().chain(saved).collect();
        let (at, frame) = (self.code.here(), self.function[self.current].frame);
        self.sites.push(Site { at, is_fault: false, frame, roots, handler: self.handler });
    }

    /// Control does not come back to such a site, so it has roots only for the sake of a handler.
    fn add_throwing_site(&mut self, is_fault: bool, frame: Option<FrameId>, handler: Option<Label>) {
        let roots = handler.map_or(Vec::new(), |_| self.live_slots().collect());
        let at = self.code.here();
        self.sites.push(Site { at, is_fault, frame, roots, handler });
    }

    /// The slots of the live references.
    fn live_slots(&self) -> impl Iterator<Item = u32> {
        let residents = self.live.intersection(&self.lifetimes.residents).map(Value::from_index);
        residents.filter(|&value| self.is_reference(value)).map(|value| self.slots.offsets[value.index()])
    }

    fn is_reference(&self, value: Value) -> bool {
        self.function[value].kind == Some(Kind::Reference)
    }
}
