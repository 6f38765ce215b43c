//! Code for x86-64. It uses nothing beyond SSE2 except for [vectors](lanes), lets the processor find null pointers, and
//! never tests for exceptions.

mod arithmetic;
mod assembler;
mod calls;
mod conditions;
mod control;
mod dispatchers;
mod encoding;
mod floats;
mod frame;
mod glue;
mod lanes;
mod memory;
mod registers;
mod selection;

use assembler::Assembler;
pub use dispatchers::dispatcher;
use encoding::{Memory, Operand, Width};
use frame::Frame;
pub use glue::GLUE;
use jaot_abi::calls::{leaf, routine};
use jaot_abi::object::size_shift;
use jaot_classfile::Kind;
use jaot_ir::{Block, Const, Function, Op, Value};
use selection::Selection;

use crate::allocator::{Allocator, Bank, Lifetimes, Move, Place, Register, Selection as _};
use crate::{Error, Flow, MachineCode, layout};

/// The function has been expanded.
pub fn generate(function: &Function, flow: &Flow) -> Result<MachineCode, Error> {
    let (schedule, selection) = (flow.schedule(function), Selection::new(function, &flow.order));
    let lifetimes = Lifetimes::new(function, flow, &schedule, &selection, &registers::BANKS)?;
    let mut generator = Generator {
        function,
        selection: &selection,
        lifetimes: &lifetimes,
        allocator: Allocator::new(&lifetimes, &registers::BANKS),
        code: Assembler::new(function.blocks.len()),
        frame: Frame::new(function),
        step: Step { block: Function::ENTRY, position: 0, value: Value::from_index(0), handler: None },
        zero_flag: None,
    };
    schedule.iter().for_each(|&block| generator.block(block));
    schedule.iter().for_each(|&block| generator.complete(block));

    let Generator { allocator, code, frame, .. } = generator;
    let blocks = layout::arrange(function, flow, &schedule, |block| code.only_jumps(block));
    Ok(frame.finish(function, allocator.slot_count(), code, &blocks))
}

struct Generator<'a> {
    function: &'a Function,
    selection: &'a Selection<'a>,
    lifetimes: &'a Lifetimes<'a>,
    allocator: Allocator<'a>,
    code: Assembler,
    frame: Frame,
    step: Step,
    /// The last step whose result the zero flag told of.
    zero_flag: Option<Step>,
}

/// The instruction being generated.
#[derive(Clone, Copy)]
struct Step {
    block: Block,
    position: u32,
    value: Value,
    /// Where its exceptions go.
    handler: Option<Block>,
}

impl Generator<'_> {
    fn instruction(&mut self) {
        let (value, instruction) = (self.step.value, &self.function[self.step.value]);
        let (op, arguments) = (instruction.op, &instruction.arguments[..]);
        if let Some(name) = selection::c_function(self.function, value) {
            return self.call_c(name, arguments);
        }
        if let Some(access) = selection::read_by(self.function, value) {
            return self.load(access, arguments);
        }
        let is_float = instruction.kind.map(Bank::from) == Some(Bank::Float);
        match op {
            Op::Arithmetic(operator) if is_float => self.float_arithmetic(operator, arguments[0], arguments[1]),
            Op::Arithmetic(operator) => self.arithmetic(operator, arguments[0], arguments[1]),
            Op::Negate if is_float => self.negate_float(arguments[0]),
            Op::Negate => self.negate(arguments[0]),
            Op::Convert(_) if is_float => self.convert_to_float(arguments[0]),
            Op::Convert(_) if self.is_float(arguments[0]) => self.truncate(arguments[0]),
            Op::Convert(storage) => self.convert(arguments[0], storage),
            Op::Builtin(builtin) if is_float => self.float_builtin(builtin, arguments[0]),
            Op::Builtin(builtin) => self.builtin(builtin, arguments),
            Op::Compare { unordered } => self.compare(arguments[0], arguments[1], unordered),
            Op::Test(_) | Op::Storable | Op::Pure(leaf::IS_SUBTYPE) => self.truth_value(),

            Op::Address(access) => self.take_address(access, arguments),
            Op::Store(access) => self.store(access, arguments),
            Op::CompareExchange(access) | Op::Exchange(access) | Op::FetchAdd(access) => {
                self.update(op, access, arguments);
            }
            Op::Select => self.select(arguments[0], arguments[1], arguments[2]),
            Op::Prefetch(distance) => self.prefetch(arguments[0], distance),
            Op::Fence(order) => self.fence(order),
            // The processor keeps stores in order, and being an argument has kept the object live up to here.
            Op::Publish | Op::KeepAlive => {}

            Op::Lanes(lanes, lane) => self.lanes(lanes, lane, arguments),
            Op::LoadPart(size) => self.load_part(size, arguments),
            Op::StorePart(size) => self.store_part(size, arguments),

            Op::New { class, .. } => self.new_instance(class),
            Op::NewArray(element) => self.routine(routine::NEW_ARRAY[size_shift(element) as usize], arguments),
            Op::Mirror => self.routine(routine::MIRROR, arguments),
            Op::Initialize(class) => self.initialize(class),
            Op::RegisterFinalizer => self.routine(routine::REGISTER_FINALIZER, arguments),
            Op::MonitorEnter => self.routine(routine::MONITOR_ENTER, arguments),
            Op::MonitorExit => self.routine(routine::MONITOR_EXIT, arguments),

            Op::Check { expected, failure } => self.check(expected, failure, arguments),
            Op::Poll => self.poll(),
            Op::Call(callee) => self.call(callee, arguments),
            Op::Helper(helper) => self.helper(helper, arguments),
            _ => unreachable!("expansion leaves no {op:?} in a block"),
        }
    }

    fn width(&self, value: Value) -> Width {
        self.function.kind(value).into()
    }

    fn is_float(&self, value: Value) -> bool {
        Bank::from(self.function.kind(value)) == Bank::Float
    }

    fn is_absorbed(&self, value: Value) -> bool {
        self.selection.is_absorbed(value)
    }

    /// Has the allocator do something, and makes the moves that this takes.
    fn allocate<T>(&mut self, request: impl FnOnce(&mut Allocator) -> T) -> T {
        let answer = request(&mut self.allocator);
        for Move { kind, target, source } in self.allocator.queue.drain(..) {
            // The arguments of calls are never parts, and have no room for one.
            let is_argument = matches!((target, source), (Place::Outgoing(_), _) | (_, Place::Incoming(_)));
            let [target, source] = [target, source].map(|place| operand_at(self.function, &self.frame, place));
            match kind == Kind::Double && self.frame.has_parts && !is_argument {
                true => self.code.move_part(target, source),
                false => self.code.mov(kind.into(), target, source),
            }
        }
        answer
    }

    /// Where a value is to be had that is not absorbed.
    fn place(&self, value: Value) -> Operand {
        operand_at(self.function, &self.frame, self.allocator.place(value))
    }

    /// A place that any instruction can read. It is in memory for an absorbed load.
    fn operand(&mut self, value: Value) -> Operand {
        if !self.is_absorbed(value) {
            let is_usable = |place: &Operand| !place.is_wide_number() || self.is_float(value);
            return Some(self.place(value)).filter(is_usable).unwrap_or_else(|| self.register(value).into());
        }
        let arguments = &self.function[value].arguments;
        match selection::read_by(self.function, value) {
            Some(access) => self.address(access, arguments),
            None => self.place(selection::widened_symbol(self.function, value).expect("nothing else is an operand")),
        }
    }

    /// An operand that is not a constant.
    fn variable(&mut self, value: Value) -> Operand {
        if self.function.constant(value).is_some() { self.register(value).into() } else { self.operand(value) }
    }

    /// A register with the value, which must stay as it is.
    fn register(&mut self, value: Value) -> Register {
        self.allocate(|allocator| allocator.register(value))
    }

    /// A register for the result that is none of the inputs'.
    fn fresh(&mut self) -> Register {
        let value = self.step.value;
        self.allocate(|allocator| allocator.fresh(value))
    }

    /// A register for a result that is written only once all inputs have been read.
    fn result(&mut self) -> Register {
        let value = self.step.value;
        self.allocate(|allocator| allocator.result(value))
    }

    /// A register for the result that starts as a copy of an input.
    fn overwrite(&mut self, input: Value) -> Register {
        let value = self.step.value;
        self.allocate(|allocator| allocator.overwrite(input, value))
    }

    fn define(&mut self, register: Register) {
        let value = self.step.value;
        self.allocate(|allocator| allocator.define(value, register));
    }

    /// Zeroes the upper half of an int that came from another function, if it is to be part of an address.
    fn clean(&mut self, value: Value, register: Register) {
        if self.selection.is_addressing(value) {
            self.code.extend(Width::Dword, false, register, register);
        }
    }
}

/// A floating-point constant is a number with its bits.
fn operand_at(function: &Function, frame: &Frame, place: Place) -> Operand {
    match place {
        Place::Register(register) => register.into(),
        Place::Slot(slot) => Memory::at(registers::RBP, -(frame.depth_of(slot + 1) as i32)),
        Place::Incoming(index) => Memory::at(registers::RBP, (frame::LINK_SIZE + index * frame::SLOT_SIZE) as i32),
        Place::Outgoing(index) => Memory::at(registers::RSP, (index * frame::SLOT_SIZE) as i32),
        Place::Constant(value) => match function.constant(value).expect("it is a constant") {
            Const::Int(int) => Operand::Number(int.into()),
            Const::Long(long) => Operand::Number(long),
            Const::Float(bits) => Operand::Number((bits as i32).into()),
            Const::Double(bits) => Operand::Number(bits as i64),
            Const::Null => Operand::Number(0),
            Const::Symbol(symbol) => Operand::Absolute(symbol),
        },
    }
}
