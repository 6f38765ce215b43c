//! Calls of methods and of the runtime.

use jaot_abi::calls::{Helper, routine};
use jaot_ir::{Access, Callee, ClassId, Location, Op, Symbol, Value};
use smallvec::SmallVec;

use super::frame::Site;
use super::{Backend, Generator};
use crate::allocator::{Bank, Move, Place, Roots};
use crate::assembler::Label;
use crate::convention::Convention;

type Arguments = SmallVec<[(Value, Place); 8]>;

impl<B: Backend> Generator<'_, B> {
    pub(super) fn call(&mut self, callee: Callee, arguments: &[Value]) {
        let (entry, arguments) = arguments.split_at((callee == Callee::Indirect).into());
        let mut placed = self.arguments(B::JAVA, arguments);
        // For an entry that is still to be loaded, the address goes in the register.
        let entry = entry.first().map(|&entry| match self.function[entry].op {
            Op::Load(Access { location: Location::Record(offset), .. }) if self.is_absorbed(entry) => {
                (self.function[entry].arguments[0], Some(offset))
            }
            _ => (entry, None),
        });
        placed.extend(entry.map(|(value, _)| (value, Place::Register(B::TARGET))));
        self.allocate(|allocator| allocator.pass(placed, B::JAVA.overwritten));
        match callee {
            Callee::Direct(symbol) => B::call(&mut self.code, symbol),
            Callee::Selected(_, lookup) => {
                B::call(&mut self.code, Symbol::Dispatcher(lookup));
                B::call_target(&mut self.code);
            }
            Callee::Indirect => {
                entry.into_iter().for_each(|(_, offset)| B::locate_entry(&mut self.code, offset));
                B::call_target(&mut self.code);
            }
        }
        self.safepoint();
        self.take_result();
    }

    pub(super) fn call_c(&mut self, name: &'static str, arguments: &[Value]) {
        if self.function[self.step.value].op == Op::Move {
            // The offsets are added to the arrays, which leaves `memmove`'s three arguments.
            let ([target, source, size], offsets) = ([0, 1, 2].map(|index| B::C.integers[index]), B::MOVE_OFFSETS);
            let places = [target, offsets[0], source, offsets[1], size].map(Place::Register);
            self.allocate(|allocator| allocator.pass(arguments.iter().copied().zip(places), B::C.overwritten));
            B::add(&mut self.code, target, offsets[0]);
            B::add(&mut self.code, source, offsets[1]);
        } else {
            self.pass(B::C, arguments);
        }
        self.frame.makes_calls = true;
        B::call(&mut self.code, Symbol::Runtime(name));
        self.take_result();
    }

    /// Follows a call of a method or of a C function.
    fn take_result(&mut self) {
        if let Some(kind) = self.function[self.step.value].kind {
            let register = B::BANKS[Bank::from(kind) as usize].result;
            self.clean(self.step.value, register);
            self.define(register);
        }
    }

    pub(super) fn helper(&mut self, helper: Helper, arguments: &[Value]) {
        self.pass(B::HELPER, arguments);
        self.call_runtime(Symbol::Helper(helper as u8));
    }

    pub(super) fn routine(&mut self, name: &'static str, arguments: &[Value]) {
        self.pass(B::ROUTINE, arguments);
        self.call_runtime(Symbol::Runtime(name));
    }

    pub(super) fn new_instance(&mut self, class: ClassId) {
        self.pass(B::ROUTINE, &[]);
        B::load_absolute(&mut self.code, B::ROUTINE.integers[0], Symbol::Class(class));
        self.call_runtime(Symbol::Runtime(routine::NEW));
    }

    /// Calls a routine that answers in the flags.
    pub fn ask(&mut self, name: &'static str, arguments: &[Value]) -> B::Condition {
        self.pass(B::ROUTINE, arguments);
        self.frame.makes_calls = true;
        B::call(&mut self.code, Symbol::Runtime(name));
        B::YES
    }

    /// Jumping over the slow path takes half the bytes of a detour, and there are many of these.
    pub(super) fn initialize(&mut self, class: ClassId) {
        self.pass(B::ROUTINE, &[]);
        let (is_initialized, done) = (B::is_initialized(&mut self.code, class), self.code.label());
        self.code.jump_if(is_initialized, done);
        self.call_runtime(Symbol::Initializer(class));
        self.code.bind(done);
    }

    pub(super) fn poll(&mut self) {
        let is_requested = B::is_poll_requested(&mut self.code);
        self.detour_if(is_requested, |this, _| this.call_runtime(Symbol::Helper(Helper::Poll as u8)));
    }

    /// Calls a helper that never returns, so the site has roots only for the sake of a handler.
    pub(super) fn throw(&mut self, helper: Helper, arguments: &[Value]) {
        let placed = self.arguments(B::HELPER, arguments);
        self.allocate(|allocator| allocator.pass_finally(placed));
        B::call(&mut self.code, Symbol::Helper(helper as u8));
        let at = self.code.here();
        self.add_throwing_site(at, false);
        self.code.stop();
    }

    /// Lets the next access to an object stand in for the current step, which is a check of that object for null.
    pub(super) fn fault_if_null(&mut self) {
        let at = self.code.label_next_access();
        self.add_throwing_site(at, true);
    }

    /// Calls a helper or a routine.
    fn call_runtime(&mut self, symbol: Symbol) {
        B::call(&mut self.code, symbol);
        self.safepoint();
        if self.lifetimes.is_used(self.step.value) {
            let (kind, target) = (self.function.kind(self.step.value), self.result());
            B::copy(self, Move { kind, target: Place::Register(target), source: Place::Register(B::RUNTIME_RESULT) });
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
