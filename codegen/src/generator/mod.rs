//! Generates a function's code step by step, as far as that is the same for every processor: the walk over the blocks,
//! calls, checks, switches and the frame. A [`Backend`] supplies the instructions.

mod backend;
mod calls;
mod checks;
mod control;
mod frame;

pub use backend::Backend;
pub use frame::Frame;
use jaot_abi::calls::routine;
use jaot_abi::object::size_shift;
use jaot_classfile::Kind;
use jaot_ir::{Block, Function, Op, Value};

use crate::allocator::{Allocator, Bank, Lifetimes, Move, Place, Register, Selection as _};
use crate::assembler::Assembler;
use crate::selection::Selection;
use crate::{Error, Flow, MachineCode, layout};

/// The function has been expanded.
pub fn generate<B: Backend>(function: &Function, flow: &Flow) -> Result<MachineCode, Error> {
    let (schedule, selection) = (flow.schedule(function), Selection::new(function, &flow.order));
    let lifetimes = Lifetimes::new(function, flow, &schedule, &selection, B::BANKS)?;
    let mut generator = Generator {
        function,
        selection: &selection,
        lifetimes: &lifetimes,
        allocator: Allocator::new(&lifetimes, B::BANKS),
        code: Assembler::new(function.blocks.len()),
        frame: Frame::new(function),
        step: Step { block: Function::ENTRY, position: 0, value: Value::from_index(0), handler: None },
        backend: B::default(),
    };
    schedule.iter().for_each(|&block| generator.block(block));
    schedule.iter().for_each(|&block| generator.complete(block));

    let Generator { allocator, code, frame, .. } = generator;
    let blocks = layout::arrange(function, flow, &schedule, |block| code.only_jumps(block));
    Ok(frame.finish(function, flow, allocator.slot_count(), code, &blocks))
}

pub struct Generator<'a, B: Backend> {
    pub function: &'a Function,
    selection: &'a Selection<'a, B>,
    pub lifetimes: &'a Lifetimes<'a>,
    pub allocator: Allocator<'a>,
    pub code: Assembler<B>,
    pub frame: Frame,
    pub step: Step,
    pub backend: B,
}

/// The instruction being generated.
#[derive(Clone, Copy)]
pub struct Step {
    block: Block,
    pub position: u32,
    pub value: Value,
    /// Where its exceptions go.
    handler: Option<Block>,
}

impl<B: Backend> Generator<'_, B> {
    fn instruction(&mut self) {
        let (value, instruction) = (self.step.value, &self.function[self.step.value]);
        let arguments = &instruction.arguments[..];
        if let Some(name) = self.selection.c_function(value) {
            return self.call_c(name, arguments);
        }
        match instruction.op {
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
            // Being an argument has kept the object live up to here.
            Op::KeepAlive => {}
            op => B::operation(self, op, arguments),
        }
    }

    pub fn is_float(&self, value: Value) -> bool {
        Bank::from(self.function.kind(value)) == Bank::Float
    }

    pub fn is_absorbed(&self, value: Value) -> bool {
        self.selection.is_absorbed(value)
    }

    /// Has the allocator do something, and makes the moves that this takes.
    pub fn allocate<T>(&mut self, request: impl FnOnce(&mut Allocator) -> T) -> T {
        let answer = request(&mut self.allocator);
        if !self.allocator.queue.is_empty() {
            self.make_moves();
        }
        answer
    }

    fn make_moves(&mut self) {
        for index in 0..self.allocator.queue.len() {
            let next @ Move { kind, target, source } = self.allocator.queue[index];
            // The arguments of calls are never parts, and have no room for one.
            let is_argument = matches!((target, source), (Place::Outgoing(_), _) | (_, Place::Incoming(_)));
            match kind == Kind::Double && self.frame.has_parts && !is_argument {
                true => B::copy_part(self, target, source),
                false => B::copy(self, next),
            }
        }
        self.allocator.queue.clear();
    }

    /// A register with the value, which must stay as it is.
    pub fn register(&mut self, value: Value) -> Register {
        self.allocate(|allocator| allocator.register(value))
    }

    /// A register for the result that is none of the inputs'.
    pub fn fresh(&mut self) -> Register {
        let value = self.step.value;
        self.allocate(|allocator| allocator.fresh(value))
    }

    /// A register for a result that is written only once all inputs have been read.
    pub fn result(&mut self) -> Register {
        let value = self.step.value;
        self.allocate(|allocator| allocator.result(value))
    }

    /// A register for the result that starts as a copy of an input.
    pub fn overwrite(&mut self, input: Value) -> Register {
        let value = self.step.value;
        self.allocate(|allocator| allocator.overwrite(input, value))
    }

    pub fn define(&mut self, register: Register) {
        let value = self.step.value;
        self.allocate(|allocator| allocator.define(value, register));
    }

    /// Zeroes the upper half of an int that came from another function, if it is to be part of an address.
    fn clean(&mut self, value: Value, register: Register) {
        if self.selection.is_addressing(value) {
            B::zero_upper_half(&mut self.code, register);
        }
    }
}
