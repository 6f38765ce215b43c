//! Calls that stay calls, and the exceptions that travel between frames.
//!
//! An exception in flight waits in the thread's state, also on its way to a handler in the same function.

use std::mem::offset_of;

use jaot_abi::calls::Helper;
use jaot_abi::calls::downcall::{self, Role};
use jaot_abi::linking::{Method, Slot};
use jaot_abi::thread::ThreadState;
use jaot_classfile::{FieldType, Kind, Storage};
use jaot_ir::{Access, Callee, Const, Location, Lookup, Op, Symbol, Value};

use super::Builder;
use crate::operand::{Operand, Returned, values};
use crate::{Class, Type};

impl<C: Class> Builder<'_, C> {
    pub fn call_method(&mut self, method: Method<C>, arguments: &[Operand<C>]) -> Returned<C> {
        self.call_as(method, Callee::Direct(Symbol::Method(method.into())), &values(arguments))
    }

    /// Has the runtime run the method, even if an intrinsic stands in for it elsewhere.
    pub fn call_native(&mut self, method: Method<C>, arguments: &[Operand<C>]) -> Returned<C> {
        self.call_as(method, Callee::Direct(Symbol::Stub(method.into())), &values(arguments))
    }

    pub fn call_entry(&mut self, entry: Value, arguments: &[Value], result: Option<Kind>) -> Returned<C> {
        self.call(Callee::Indirect, &[&[entry], arguments].concat(), result)
    }

    /// Calls a C function. The JDK gives out the registers of each sort in order, and leaves none out.
    pub fn call_c(&mut self, roles: &[Role], arguments: &[Operand<C>], result: Option<Kind>) -> Returned<C> {
        let mut passed: Vec<_> =
            roles.iter().copied().zip(values(arguments)).filter(|it| it.0 != Role::Implied).collect();
        if !roles.contains(&Role::Errno) {
            passed.push((Role::Errno, self.long(0)));
        }
        passed.sort_by_key(|&(role, _)| role);
        let passed: Vec<_> = passed.into_iter().map(|(_, value)| value).collect();
        self.call(Callee::Direct(Symbol::Runtime(downcall::SYMBOL)), &passed, result)
    }

    /// Leaves the current instruction to the runtime, through a [`LinkCell`](jaot_abi::calls::LinkCell).
    pub fn call_linked(&mut self, operands: &[Operand<C>], result: Option<Kind>) -> Returned<C> {
        let cell = self.function.cells;
        self.function.cells += 1;
        let entry = self.compute(Op::Link(cell), &[], Kind::Int);
        let appendix = self.compute(Op::Appendix(cell), &[], Kind::Reference);
        self.call_entry(entry, &[values(operands), vec![appendix]].concat(), result)
    }

    /// Calls what the receiver selects for `resolved`, where the instruction names the type `named`.
    pub fn call_selected(&mut self, named: Type<C>, resolved: Method<C>, arguments: &[Operand<C>]) -> Returned<C> {
        let lookup = match resolved.slot() {
            Slot::Interface(slot) => {
                let declaring = resolved.class.id();
                Lookup::Interface { named: if named.is_interface() { named.id() } else { declaring }, declaring, slot }
            }
            Slot::Vtable(slot) => {
                self.check_implements(arguments[0], named);
                Lookup::Vtable(slot)
            }
            Slot::Direct => unreachable!("{:?} needs no lookup", resolved.info().name),
        };
        self.call_as(resolved, Callee::Selected(resolved.into(), lookup), &values(arguments))
    }

    /// The same, with the lookup as operations of its own that the optimiser can move and share.
    pub fn call_looked_up(&mut self, named: Type<C>, resolved: Method<C>, arguments: &[Operand<C>]) -> Returned<C> {
        let entry = self.look_up(arguments[0], named, resolved);
        self.call_as(resolved, Callee::Indirect, &[vec![entry], values(arguments)].concat())
    }

    /// The entry of what the receiver selects.
    pub fn look_up(&mut self, receiver: Operand<C>, named: Type<C>, resolved: Method<C>) -> Value {
        self.check_implements(receiver, named);
        let (class, method) = (self.class_of(receiver), resolved.into());
        let op = match resolved.slot() {
            Slot::Vtable(slot) => Op::VtableEntry { slot, method },
            Slot::Interface(slot) => Op::InterfaceEntry { slot, method },
            Slot::Direct => unreachable!("{method} needs no lookup"),
        };
        self.compute(op, &[class], Kind::Int)
    }

    pub fn check_implements(&mut self, receiver: Operand<C>, named: Type<C>) {
        if named.is_interface() {
            let (implements, interface) = (self.instance_of(receiver, named, false), self.record(named));
            self.check(implements, true, Helper::ThrowNotImplemented, &[receiver.value, interface]);
        }
    }

    /// Calls what gives the type that `method` declares.
    fn call_as(&mut self, method: Method<C>, callee: Callee, arguments: &[Value]) -> Returned<C> {
        let declared = method.info().method_type().result;
        let result = self.call(callee, arguments, declared.map(FieldType::kind))?;
        Some(self.define(result.declared(self.type_declared(declared?, method.class))))
    }

    fn call(&mut self, callee: Callee, arguments: &[Value], result: Option<Kind>) -> Returned<C> {
        let call = self.emit(Op::Call(callee), arguments, result);
        result.map(|_| Operand::plain(call))
    }

    pub fn send_exception(&mut self, exception: Value) {
        self.store(in_flight(), &[], exception);
    }

    pub fn take_exception(&mut self) -> Operand<C> {
        let (exception, null) = (self.load(in_flight(), &[]), self.constant(Const::Null));
        self.store(in_flight(), &[], null);
        self.define(Operand::plain(exception).non_null())
    }
}

fn in_flight() -> Access {
    Access::plain(Location::Thread(offset_of!(ThreadState, exception) as u32), Storage::Reference)
}
