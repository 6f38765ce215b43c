//! What the generator asks of arm64.

use std::mem::offset_of;
use std::ops::RangeInclusive;

use jaot_abi::calls::{ENTRY_CHECK_SYMBOL, INITIALIZED_FLAG, leaf};
use jaot_abi::processor::aarch64::{BEFORE_ENTRY, ENTRY_CHECK};
use jaot_abi::thread::{POLL_REQUESTED, ThreadState};
use jaot_classfile::Storage;
use jaot_ir::{Builtin, ClassId, Op, Predicate, Symbol, Value};

use super::accesses::{Address, Barrier, Ordered};
use super::encoding::{Extension, Flags, FloatUnary, Operand, Width};
use super::jumps::{Condition, Reference};
use super::registers::{TARGET, X16, X17, ZERO};
use super::{Aarch64, Assembler, Generator};
use crate::allocator::{Bank, Move, Place, Register};
use crate::assembler::Label;
use crate::generator::Backend;
use crate::{Field, selection};

impl Backend for Aarch64 {
    const YES: Condition = Condition::Flags(Flags::EQUAL);
    const HAS_LONG_EPILOGUE: bool = true;

    fn operation(this: &mut Generator, op: Op, arguments: &[Value]) {
        if let Some(access) = selection::read_by(this.function, this.step.value) {
            return this.load(access, arguments);
        }
        let is_float = this.function[this.step.value].kind.map(Bank::from) == Some(Bank::Float);
        match op {
            Op::Arithmetic(operator) if is_float => this.float_arithmetic(operator, arguments[0], arguments[1]),
            Op::Arithmetic(operator) => this.arithmetic(operator, arguments[0], arguments[1]),
            Op::Negate if is_float => this.float_unary(FloatUnary::Negate, arguments[0]),
            Op::Negate => this.negate(arguments[0]),
            Op::Convert(_) if is_float || this.is_float(arguments[0]) => this.convert_float(arguments[0]),
            Op::Convert(storage) => this.convert(arguments[0], storage),
            Op::Builtin(Builtin::Reinterpret) => this.reinterpret(arguments[0]),
            Op::Builtin(builtin) if is_float => this.float_builtin(builtin, arguments[0]),
            Op::Builtin(builtin) => this.builtin(builtin, arguments),
            Op::Pure("fma" | "fmaf") => this.fused_multiply_add([arguments[0], arguments[1], arguments[2]]),
            Op::Compare { unordered } => this.compare(arguments[0], arguments[1], unordered),
            Op::Test(_) | Op::Storable | Op::Pure(leaf::IS_SUBTYPE) => this.truth_value(),
            Op::Select => this.select(arguments[0], arguments[1], arguments[2]),

            Op::Address(access) => this.take_address(access, arguments),
            Op::Store(access) => this.store(access, arguments),
            Op::CompareExchange(access) | Op::Exchange(access) | Op::FetchAdd(access) => {
                this.update(op, access, arguments)
            }
            Op::Prefetch(distance) => this.prefetch(arguments[0], distance),
            Op::Fence(order) => this.fence(order),
            // A reader needs no barrier, since its loads depend on the object's address.
            Op::Publish => this.code.barrier(Barrier::StoresBeforeStores),
            _ => unreachable!("no {op:?} is left in a block for arm64"),
        }
    }

    fn condition(this: &mut Generator, value: Value) -> Condition {
        this.condition(value)
    }

    fn copy(this: &mut Generator, step: Move) {
        this.copy(step);
    }

    fn copy_part(_: &mut Generator, _: Place, _: Place) {
        unreachable!("only a processor with wide vectors gets their parts");
    }

    fn load_absolute(code: &mut Assembler, target: Register, symbol: Symbol) {
        code.mov(Width::W, target, Operand::Absolute(symbol));
    }

    fn add(code: &mut Assembler, target: Register, source: Register) {
        code.add(Width::X, target, target, source);
    }

    fn zero_upper_half(code: &mut Assembler, register: Register) {
        code.narrow(Storage::Int, register, register);
    }

    fn touch(code: &mut Assembler, object: Register) {
        code.load(Storage::Int, ZERO, Address::Offset(object, 0));
    }

    fn test_int(code: &mut Assembler, predicate: Predicate, left: Register, right: i32) -> Condition {
        code.test(predicate, false, Width::W, left, Operand::Number(right.into()))
    }

    fn is_initialized(code: &mut Assembler, class: ClassId) -> Condition {
        let flag = Address::Global(Symbol::StaticValues(class), INITIALIZED_FLAG.start);
        code.ordered(Ordered::Acquire, Storage::Byte, X16, flag);
        !Condition::zero(Width::W, X16)
    }

    /// No address of a stack has its top bit set.
    fn is_poll_requested(code: &mut Assembler) -> Condition {
        const _: () = assert!((POLL_REQUESTED as i64) < 0);
        code.load(Storage::Long, X16, Address::thread(offset_of!(ThreadState, stack_limit)));
        Condition::negative(Width::X, X16)
    }

    fn jump_through_table(
        code: &mut Assembler,
        key: Register,
        keys: RangeInclusive<i32>,
        table: Label,
        default: Label,
    ) {
        let (first, last) = keys.into_inner();
        let index = if first == 0 { key } else { X17 };
        if first != 0 {
            code.sub(Width::W, index, key, Operand::Number(first.into()));
        }
        code.cmp(Width::W, index, Operand::Number(last.abs_diff(first).into()));
        code.jump_if(Condition::Flags(Flags::ABOVE), default);
        code.refer(Reference::Address(X16), table);
        code.load_int_as_long(X17, Address::Element { base: X16, offset: 0, index, scale: 2 });
        code.add(Width::X, X16, X16, X17);
        code.jump_to_register(X16);
    }

    fn call(code: &mut Assembler, callee: Symbol) {
        code.call(callee);
    }

    fn locate_entry(code: &mut Assembler, offset: Option<u32>) {
        code.locate_entry(offset.map(|offset| Address::Offset(TARGET, offset as i32)));
    }

    fn call_target(code: &mut Assembler) {
        code.call_register(TARGET);
    }

    fn check_stack(code: &mut Assembler) -> Label {
        let [keep_return_address, call, room @ ..] = BEFORE_ENTRY;
        code.word(keep_return_address);
        code.naming(call, Field::Branch, Symbol::Runtime(ENTRY_CHECK_SYMBOL), 0);
        room.into_iter().for_each(|word| code.word(word));
        let entry = code.here();
        ENTRY_CHECK.into_iter().for_each(|word| code.word(word));
        entry
    }

    fn enter(code: &mut Assembler, size: u32) {
        code.enter(size);
    }

    fn leave(code: &mut Assembler, size: u32) {
        code.leave(size);
    }

    fn ret(code: &mut Assembler) {
        code.ret();
    }

    fn trap(code: &mut Assembler) {
        code.trap();
    }
}

impl Assembler {
    /// Puts the address of the code at an [entry](jaot_abi::calls::Entry) in [`TARGET`], which has the entry unless memory does.
    pub fn locate_entry(&mut self, entry: Option<Address>) {
        entry.into_iter().for_each(|entry| self.load(Storage::Int, TARGET, entry));
        self.load(Storage::Long, X16, Address::thread(offset_of!(ThreadState, code_base)));
        self.add(Width::X, TARGET, X16, Operand::Extended(TARGET, Extension::SignedInt, 0));
    }
}
