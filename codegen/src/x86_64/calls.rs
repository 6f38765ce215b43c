//! Calls of methods and of the runtime.

use std::mem::offset_of;

use jaot_abi::calls::{Helper, INITIALIZED_FLAG, routine};
use jaot_abi::thread::{POLL_REQUESTED, ThreadState};
use jaot_ir::{Access, Callee, ClassId, Location, Op, Symbol, Value};
use smallvec::SmallVec;

use super::Generator;
use super::assembler::{Assembler, Label};
use super::encoding::{Binary, Condition, Memory, Operand, Width};
use super::frame::Site;
use super::registers::*;
use crate::allocator::{Bank, Place, Roots};

type Arguments = SmallVec<[(Value, Place); 8]>;

impl Generator<'_> {
    pub(super) fn call(&mut self, callee: Callee, arguments: &[Value]) {
        let (entry, arguments) = arguments.split_at((callee == Callee::Indirect).into());
        let mut placed = self.arguments(&JAVA, arguments);
        // For an entry that is still to be loaded, the address goes in the register.
        let entry = entry.first().map(|&entry| match self.function[entry].op {
            Op::Load(Access { location: Location::Record(offset), .. }) if self.is_absorbed(entry) => {
                (self.function[entry].arguments[0], Memory::at(TARGET, offset as i32))
            }
            _ => (entry, TARGET.into()),
        });
        placed.extend(entry.map(|(value, _)| (value, Place::Register(TARGET))));
        self.allocate(|allocator| allocator.pass(placed, JAVA.overwritten));
        match callee {
            Callee::Direct(symbol) => self.code.call(symbol),
            Callee::Selected(_, lookup) => {
                self.code.call(Symbol::Dispatcher(lookup));
                self.code.call_register(TARGET);
            }
            Callee::Indirect => {
                entry.into_iter().for_each(|(_, operand)| self.code.locate_entry(operand));
                self.code.call_register(TARGET);
            }
        }
        self.safepoint();
        self.take_result();
    }

    pub(super) fn call_c(&mut self, name: &'static str, arguments: &[Value]) {
        if self.function[self.step.value].op == Op::Move {
            // The offsets are added to the arrays, which leaves `memmove`'s three arguments.
            let placed = arguments.iter().copied().zip([RDI, RAX, RSI, RCX, RDX].map(Place::Register));
            self.allocate(|allocator| allocator.pass(placed, C.overwritten));
            self.code.binary(Binary::Add, Width::Qword, RDI, RAX);
            self.code.binary(Binary::Add, Width::Qword, RSI, RCX);
        } else {
            self.pass(&C, arguments);
        }
        self.frame.makes_calls = true;
        self.code.call(Symbol::Runtime(name));
        self.take_result();
    }

    /// Follows a call of a method or of a C function.
    fn take_result(&mut self) {
        if let Some(kind) = self.function[self.step.value].kind {
            let register = BANKS[Bank::from(kind) as usize].result;
            self.clean(self.step.value, register);
            self.define(register);
        }
    }

    pub(super) fn helper(&mut self, helper: Helper, arguments: &[Value]) {
        self.pass(&HELPER, arguments);
        self.call_runtime(Symbol::Helper(helper as u8));
    }

    pub(super) fn routine(&mut self, name: &'static str, arguments: &[Value]) {
        self.pass(&ROUTINE, arguments);
        self.call_runtime(Symbol::Runtime(name));
    }

    pub(super) fn new_instance(&mut self, class: ClassId) {
        self.pass(&ROUTINE, &[]);
        self.code.mov(Width::Dword, R10, Operand::Absolute(Symbol::Class(class)));
        self.call_runtime(Symbol::Runtime(routine::NEW));
    }

    /// Calls a routine that answers in the zero flag.
    pub(super) fn ask(&mut self, name: &'static str, arguments: &[Value]) -> Condition {
        self.pass(&ROUTINE, arguments);
        self.frame.makes_calls = true;
        self.code.call(Symbol::Runtime(name));
        Condition::EQUAL
    }

    /// Jumping over the slow path takes half the bytes of a detour, and there are many of these.
    pub(super) fn initialize(&mut self, class: ClassId) {
        self.pass(&ROUTINE, &[]);
        let (flag, done) = (Operand::Global(Symbol::StaticValues(class), INITIALIZED_FLAG.start), self.code.label());
        self.code.cmp(Width::Byte, flag, Operand::Number(0));
        self.code.jump_if(!Condition::EQUAL, done);
        self.call_runtime(Symbol::Initializer(class));
        self.code.bind(done);
    }

    pub(super) fn poll(&mut self) {
        let limit = Operand::Thread(offset_of!(ThreadState, stack_limit));
        self.code.cmp(Width::Qword, limit, Operand::Number(POLL_REQUESTED as i64));
        self.detour_if(Condition::EQUAL, |this, _| this.call_runtime(Symbol::Helper(Helper::Poll as u8)));
    }

    /// Calls a helper that never returns, so the site has roots only for the sake of a handler.
    pub(super) fn throw(&mut self, helper: Helper, arguments: &[Value]) {
        let placed = self.arguments(&HELPER, arguments);
        self.allocate(|allocator| allocator.pass_finally(placed));
        self.code.call(Symbol::Helper(helper as u8));
        let at = self.code.here();
        self.add_throwing_site(at, false);
        self.code.stop();
    }

    /// Lets the next access to an object stand in for the current step, which is a check of that object for null.
    pub(super) fn fault_if_null(&mut self) {
        let at = self.code.label_next_access();
        self.add_throwing_site(at, true);
    }

    /// Calls a helper or a routine, which gives any result in `r11`.
    fn call_runtime(&mut self, symbol: Symbol) {
        self.code.call(symbol);
        self.safepoint();
        if self.lifetimes.is_used(self.step.value) {
            let target = self.result();
            self.code.mov(self.width(self.step.value), target, R11);
            self.define(target);
        }
    }

    fn arguments(&mut self, convention: &Convention, arguments: &[Value]) -> Arguments {
        let places = convention.places(arguments.iter().map(|&it| self.function.kind(it)), Place::Outgoing);
        let placed: Arguments = arguments.iter().copied().zip(places).collect();
        let stacked = placed.iter().filter(|(_, place)| matches!(place, Place::Outgoing(_))).count();
        self.frame.outgoing = self.frame.outgoing.max(stacked as u32);
        placed
    }

    fn pass(&mut self, convention: &Convention, arguments: &[Value]) {
        let placed = self.arguments(convention, arguments);
        self.allocate(|allocator| allocator.pass(placed, convention.overwritten));
    }

    /// Describes the call just made.
    fn safepoint(&mut self) {
        let (at, frame, roots) = (self.code.here(), self.function[self.step.value].frame, self.allocator.roots());
        self.frame.sites.push(Site { at, is_fault: false, frame, roots, handler: self.step.handler });
    }

    fn add_throwing_site(&mut self, at: Label, is_fault: bool) {
        let (frame, handler) = (self.function[self.step.value].frame, self.step.handler);
        let roots = handler.map_or_else(Roots::default, |handler| self.allocator.roots_for(handler));
        self.frame.sites.push(Site { at, is_fault, frame, roots, handler });
    }
}

impl Assembler {
    /// Puts the address of the code at an [entry](jaot_abi::calls::Entry) in [`TARGET`].
    pub fn locate_entry(&mut self, entry: Operand) {
        self.extend(Width::Dword, true, TARGET, entry);
        self.binary(Binary::Add, Width::Qword, TARGET, Operand::Thread(offset_of!(ThreadState, code_base)));
    }
}
