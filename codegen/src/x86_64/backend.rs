//! What the generator asks of x86-64.

use std::mem::offset_of;
use std::ops::RangeInclusive;

use jaot_abi::calls::{ENTRY_CHECK_SYMBOL, INITIALIZED_FLAG, leaf};
use jaot_abi::thread::{POLL_REQUESTED, ThreadState};
use jaot_ir::{ClassId, Op, Predicate, Symbol, Value};

use super::encoding::{Binary, Condition, Memory, Operand, Width};
use super::registers::{R10, R11, RAX, RSP, TARGET};
use super::{Assembler, Generator, X86_64};
use crate::allocator::{Bank, Move, Place, Register};
use crate::assembler::Label;
use crate::generator::Backend;
use crate::selection;

const STACK_LIMIT: Operand = Operand::Thread(offset_of!(ThreadState, stack_limit));

impl Backend for X86_64 {
    const YES: Condition = Condition::EQUAL;
    const HAS_LONG_EPILOGUE: bool = false;

    fn operation(this: &mut Generator, op: Op, arguments: &[Value]) {
        if let Some(access) = selection::read_by(this.function, this.step.value) {
            return this.load(access, arguments);
        }
        let is_float = this.function[this.step.value].kind.map(Bank::from) == Some(Bank::Float);
        match op {
            Op::Arithmetic(operator) if is_float => this.float_arithmetic(operator, arguments[0], arguments[1]),
            Op::Arithmetic(operator) => this.arithmetic(operator, arguments[0], arguments[1]),
            Op::Negate if is_float => this.negate_float(arguments[0]),
            Op::Negate => this.negate(arguments[0]),
            Op::Convert(_) if is_float => this.convert_to_float(arguments[0]),
            Op::Convert(_) if this.is_float(arguments[0]) => this.truncate(arguments[0]),
            Op::Convert(storage) => this.convert(arguments[0], storage),
            Op::Builtin(builtin) if is_float => this.float_builtin(builtin, arguments[0]),
            Op::Builtin(builtin) => this.builtin(builtin, arguments),
            Op::Compare { unordered } => this.compare(arguments[0], arguments[1], unordered),
            Op::Test(_) | Op::Storable | Op::Pure(leaf::IS_SUBTYPE) => this.truth_value(),
            Op::Select => this.select(arguments[0], arguments[1], arguments[2]),

            Op::Address(access) => this.take_address(access, arguments),
            Op::Store(access) => this.store(access, arguments),
            Op::CompareExchange(access) | Op::Exchange(access) | Op::FetchAdd(access) => {
                this.update(op, access, arguments);
            }
            Op::Prefetch(distance) => this.prefetch(arguments[0], distance),
            Op::Fence(order) => this.fence(order),
            // The processor keeps stores in order.
            Op::Publish => {}

            Op::Lanes(lanes, lane) => this.lanes(lanes, lane, arguments),
            Op::LoadPart(size) => this.load_part(size, arguments),
            Op::StorePart(size) => this.store_part(size, arguments),
            _ => unreachable!("expansion leaves no {op:?} in a block"),
        }
    }

    fn condition(this: &mut Generator, value: Value) -> Condition {
        this.condition(value)
    }

    fn copy(this: &mut Generator, Move { kind, target, source }: Move) {
        this.code.mov(kind.into(), this.operand_at(target), this.operand_at(source));
    }

    fn copy_part(this: &mut Generator, target: Place, source: Place) {
        this.code.move_part(this.operand_at(target), this.operand_at(source));
    }

    fn load_absolute(code: &mut Assembler, target: Register, symbol: Symbol) {
        code.mov(Width::Dword, target, Operand::Absolute(symbol));
    }

    fn add(code: &mut Assembler, target: Register, source: Register) {
        code.binary(Binary::Add, Width::Qword, target, source);
    }

    fn zero_upper_half(code: &mut Assembler, register: Register) {
        code.extend(Width::Dword, false, register, register);
    }

    fn touch(code: &mut Assembler, object: Register) {
        code.test(Width::Dword, Memory::at(object, 0), RAX.into());
    }

    fn test_int(code: &mut Assembler, predicate: Predicate, left: Register, right: i32) -> Condition {
        code.cmp(Width::Dword, left, Operand::Number(right.into()));
        Condition::as_written_and_mirrored(predicate).0
    }

    fn is_initialized(code: &mut Assembler, class: ClassId) -> Condition {
        let flag = Operand::Global(Symbol::StaticValues(class), INITIALIZED_FLAG.start);
        code.cmp(Width::Byte, flag, Operand::Number(0));
        !Condition::EQUAL
    }

    fn is_poll_requested(code: &mut Assembler) -> Condition {
        code.cmp(Width::Qword, STACK_LIMIT, Operand::Number(POLL_REQUESTED as i64));
        Condition::EQUAL
    }

    fn jump_through_table(
        code: &mut Assembler,
        key: Register,
        keys: RangeInclusive<i32>,
        table: Label,
        default: Label,
    ) {
        let (first, last) = keys.into_inner();
        code.lea(Width::Dword, R10, Memory::at(key, first.wrapping_neg()));
        code.binary(Binary::Cmp, Width::Dword, R10, Operand::Number(last.abs_diff(first).into()));
        code.jump_if(Condition::ABOVE, default);
        code.lea(Width::Qword, R11, Operand::Local(table));
        code.extend(Width::Dword, true, R10, Memory::indexed(R11, R10, 2, 0));
        code.binary(Binary::Add, Width::Qword, R10, R11);
        code.jump_to_register(R10);
    }

    fn call(code: &mut Assembler, callee: Symbol) {
        code.call(callee);
    }

    fn locate_entry(code: &mut Assembler, offset: Option<u32>) {
        code.locate_entry(offset.map_or(TARGET.into(), |offset| Memory::at(TARGET, offset as i32)));
    }

    fn call_target(code: &mut Assembler) {
        code.call_register(TARGET);
    }

    fn check_stack(code: &mut Assembler) -> Label {
        let failure = code.here();
        code.call(Symbol::Runtime(ENTRY_CHECK_SYMBOL));
        let entry = code.here();
        code.cmp(Width::Qword, RSP, STACK_LIMIT);
        code.jump_if(!Condition::ABOVE, failure);
        entry
    }

    fn enter(code: &mut Assembler, size: u32) {
        code.enter(size);
    }

    fn leave(code: &mut Assembler, _: u32) {
        code.leave();
    }

    fn ret(code: &mut Assembler) {
        code.ret();
    }

    fn trap(code: &mut Assembler) {
        code.trap();
    }
}

impl Assembler {
    /// Puts the address of the code at an [entry](jaot_abi::calls::Entry) in [`TARGET`].
    pub fn locate_entry(&mut self, entry: Operand) {
        self.extend(Width::Dword, true, TARGET, entry);
        self.binary(Binary::Add, Width::Qword, TARGET, Operand::Thread(offset_of!(ThreadState, code_base)));
    }
}
