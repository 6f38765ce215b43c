//! Walks one copy of a method's bytecode, block by block, merging states at their entries and closing loops.
//!
//! Blocks of bytecode are known by their indices in the [`Body`], which puts each after all that lead to it except by
//! going round a loop.

mod branches;
mod calls;
mod exceptions;
mod for_each;
mod handles;
pub mod lone_loop;
mod probes;
mod reflection;
mod state;
mod step;
mod unrolling;
pub mod vector_sources;

use std::collections::BTreeMap;
use std::sync::Arc;

use jaot_abi::jdk::STABLE;
use jaot_abi::linking::Method;
use jaot_abi::profile::Probe;
use jaot_classfile::{Access, Instruction, Kind, Member};
use jaot_ir::{Block, ClassId, Const, Exit, Op, Value};
use lone_loop::LoneLoop;
use rustc_hash::FxHashMap;
use state::State;
use step::Step;

use crate::builder::{Arrival, Builder, Outcome, VectorUse};
use crate::intrinsics::vectors::is_vector_class;
use crate::operand::{Operand, Returned};
use crate::policy::{Activation, Place};
use crate::{Body, Class, Heat, Stop, Translated, Type, unless_dead};

/// Translates the function's own method, and continues where it returns.
fn translate_root<C: Class>(
    code: &mut Builder<C>,
    place: Place,
    body: Arc<Body>,
    arguments: &[Operand<C>],
) -> Translated<Returned<C>> {
    Walk::new(code, body, Caller::none(place)).run(arguments).0
}

/// What holds at the call that a method is inlined at.
#[derive(Clone, Copy)]
struct Caller {
    place: Place,
    /// The [depth](crate::policy::CallSite::depth) of the calls in the inlined method.
    depth: usize,
    catches: bool,
    expects_memory_fault: bool,
}

impl Caller {
    /// For the function's own method.
    fn none(place: Place) -> Self {
        Self { place, depth: 1, catches: false, expects_memory_fault: false }
    }
}

struct Walk<'a, 'e, C: 'static> {
    code: &'a mut Builder<'e, C>,
    method: Method<C>,
    body: Arc<Body>,
    caller: Caller,
    activation: Activation<C>,
    /// The object that a synchronized method holds.
    lock: Option<Value>,
    lone_loop: Option<LoneLoop>,

    /// The block being translated. There is none in the method's prologue and epilogue.
    current: Option<usize>,
    place: Place,
    state: State<C>,

    waiting: BTreeMap<usize, Vec<Arrival<State<C>>>>,
    headers: FxHashMap<usize, Header>,
    unrolled_rounds: usize,
    returns: Vec<Outcome<C>>,
    /// Exceptions on their way to the current block's handlers, and on their way out of the method.
    unwinding: Vec<Arrival<State<C>>>,
    escaping: Vec<Block>,
    /// Those that leave a synchronized method before it has its lock, and so must not release it.
    escaping_unlocked: Vec<Block>,
}

/// A loop's header that has been translated.
struct Header {
    block: Block,
    /// The slot that each of its parameters stands for.
    slots: Vec<usize>,
    /// The slots that are taken to have a vector in every round, each with its class.
    vectors: Vec<(usize, ClassId)>,
}

/// If the operand is certain to be an object of one class of the vector API.
fn vector_class<C: Class>(operand: Operand<C>) -> Option<ClassId> {
    operand.exact_type().filter(|it| operand.is_non_null && it.class().is_some_and(is_vector_class)).map(Type::id)
}

impl<'a, 'e, C: Class> Walk<'a, 'e, C> {
    /// For the builder's innermost method.
    fn new(code: &'a mut Builder<'e, C>, body: Arc<Body>, caller: Caller) -> Self {
        let method = code.method();
        Self {
            activation: Activation::new(code.environment, method, caller.place),
            code,
            method,
            body,
            caller,
            lock: None,
            lone_loop: None,
            current: None,
            place: caller.place,
            state: State::new(method.info().code.as_ref().map_or(0, |code| code.max_locals.into())),
            waiting: BTreeMap::new(),
            headers: FxHashMap::default(),
            unrolled_rounds: 0,
            returns: Vec::new(),
            unwinding: Vec::new(),
            escaping: Vec::new(),
            escaping_unlocked: Vec::new(),
        }
    }

    /// Continues where the method returns. Also gives the blocks whose exceptions the caller has to handle.
    fn run(mut self, arguments: &[Operand<C>]) -> (Translated<Returned<C>>, Vec<Block>) {
        let result = self.enter(arguments).and_then(|()| self.translate_waiting()).and_then(|()| self.leave(arguments));
        (result, [self.escaping, self.escaping_unlocked].concat())
    }

    fn translate_waiting(&mut self) -> Translated {
        while let Some((index, arrivals)) = self.waiting.pop_first() {
            self.translate_block(index, arrivals)?;
        }
        Ok(())
    }

    fn enter(&mut self, arguments: &[Operand<C>]) -> Translated {
        let mut slot = 0;
        for &argument in arguments {
            self.state.set_local(&self.code.function, slot, argument)?;
            slot += self.code.function.kind(argument.value).slots();
        }
        if self.method.is(Access::SYNCHRONIZED) {
            let is_static = self.method.is(Access::STATIC);
            let lock = if is_static { self.code.mirror(Type::Class(self.method.class)) } else { arguments[0] };
            self.code.perform(Op::MonitorEnter, &[lock.value]);
            self.escaping_unlocked = self.code.take_thrown();
            self.lock = Some(lock.value);
        }
        probes::count(self.code, Probe::Entry);
        self.goto(0)
    }

    fn leave(&mut self, arguments: &[Operand<C>]) -> Translated<Returned<C>> {
        self.current = None;
        self.unlock_on_unwind();
        let result = self.code.merge_outcomes(std::mem::take(&mut self.returns))?;
        if let Some(lock) = self.lock {
            self.code.emit_uncaught(Op::MonitorExit, &[lock], None);
        }
        if self.method.info().name == "<init>" && freezes_fields(self.method.class) {
            self.code.perform(Op::Publish, &[arguments[0].value]);
        }
        Ok(result)
    }

    fn translate_block(&mut self, index: usize, arrivals: Vec<Arrival<State<C>>>) -> Translated {
        self.state = self.code.merge(arrivals)?;
        self.begin_block(index, self.body.blocks[index].start());
        if self.leave_lone_loop(index)? {
            return Ok(());
        }
        if self.body.traits[index].changing_locals.is_some() {
            if self.is_short_loop(index) {
                return self.translate_round(index);
            }
            self.open_loop(index);
        }
        self.translate_contents(index)
    }

    /// Translates the blocks of a loop from `first` on ahead of their turn, and leaves them ready to be translated again.
    fn translate_members(&mut self, header: usize, first: usize) -> Translated {
        let members = self.body.traits[header].members.clone().unwrap_or_default();
        while let Some(index) = members.ones().find(|member| *member >= first && self.waiting.contains_key(member)) {
            let arrivals = self.waiting.remove(&index).unwrap_or_default();
            self.translate_block(index, arrivals)?;
        }
        self.headers.retain(|&index, _| !members.contains(index));
        Ok(())
    }

    fn translate_contents(&mut self, index: usize) -> Translated {
        let body = self.body.clone();
        probes::count(self.code, Probe::Block);
        let instructions = &body.blocks[index].instructions;
        let (first, last) = instructions.split_at(instructions.len().saturating_sub(2));
        if unless_dead(self.translate_instructions(first))?.is_some() {
            self.move_to(last[0].0);
            if let Some(class) = self.for_each_guess(last) {
                return self.copy_for_each(class, last);
            }
            self.finish_block(last)?;
        }
        self.run_handlers()
    }

    fn begin_block(&mut self, index: usize, bci: u16) {
        self.current = Some(index);
        self.place = self.activation.place(self.code.environment, &self.body, index);
        self.move_to(bci);
    }

    /// Translates the last instructions of the current block, and goes on to the next unless they jump.
    fn finish_block(&mut self, instructions: &[(u16, Instruction)]) -> Translated {
        match unless_dead(self.translate_instructions(instructions))? {
            Some(()) => self.goto(self.successor(0)),
            None => Ok(()),
        }
    }

    fn move_to(&mut self, bci: u16) {
        self.code.move_to(bci, self.catches());
    }

    fn successor(&self, position: usize) -> usize {
        self.body.blocks[self.current.expect("only a block has successors")].successors[position]
    }

    /// Ends in [`Stop::DeadEnd`] unless control goes on after the last.
    fn translate_instructions(&mut self, instructions: &[(u16, Instruction)]) -> Translated {
        instructions.iter().try_for_each(|&(bci, instruction)| {
            self.move_to(bci);
            let flow = self.translate_instruction(instruction);
            self.route_exceptions();
            flow
        })
    }

    fn translate_instruction(&mut self, instruction: Instruction) -> Translated {
        match instruction {
            Instruction::IfZero(kind, condition, _) => self.jump_if_zero(kind, condition),
            Instruction::If(kind, condition, _) => self.jump_if_compared(kind, condition),
            Instruction::Switch(switch) => self.switch(switch),
            Instruction::Return(kind) => self.return_from_method(kind),
            Instruction::Throw => self.throw(),
            Instruction::Invoke(kind, index) => self.invoke(kind, index),
            Instruction::InvokeDynamic(index) => self.invoke_dynamic(index),
            _ => {
                let mut step = Step { code: self.code, state: &mut self.state, body: &self.body, lesson: None };
                step.translate(instruction)?;
                step.lesson.into_iter().for_each(|lesson| self.learn(lesson));
                Ok(())
            }
        }
    }

    fn pop(&mut self, kind: Kind) -> Translated<Operand<C>> {
        self.state.pop(&self.code.function, kind)
    }

    fn push(&mut self, operand: Operand<C>) {
        self.state.push(&self.code.function, operand);
    }

    /// Adds what is known of an operand to every slot that holds its value. What has been thrown so far must not know it.
    fn learn(&mut self, lesson: Operand<C>) {
        self.route_exceptions();
        self.state.learn(lesson.value, |known| {
            let known = lesson.bound.map_or(known, |bound| known.of_type(bound));
            if lesson.is_non_null { known.non_null() } else { known }
        });
    }

    fn null_check(&mut self, operand: Operand<C>) -> Operand<C> {
        if !operand.is_non_null {
            self.code.null_check(operand);
            self.learn(Operand::plain(operand.value).non_null());
        }
        operand.non_null()
    }

    /// Gives the header a parameter for each slot that the loop may change.
    fn open_loop(&mut self, index: usize) {
        let (block, traits) = (self.code.function.add_block(), &self.body.traits[index]);
        let (mut slots, mut arguments, mut vectors) = (Vec::new(), Vec::new(), Vec::new());
        for (slot, operand) in self.state.as_mut().iter_mut().enumerate() {
            if let Some(operand) = operand
                && traits.changing_locals.as_ref().is_some_and(|locals| slot >= locals.len() || locals.contains(slot))
            {
                slots.push(slot);
                arguments.push(operand.value);
                let value = self.code.function.add_parameter(block, self.code.function.kind(operand.value));
                let vector = vector_class(*operand).filter(|_| self.code.vectors.usage == VectorUse::AroundLoops);
                vectors.extend(vector.map(|class| (slot, class)));
                *operand = vector.map_or(Operand::plain(value), |_| self.code.define(Operand { value, ..*operand }));
            }
        }
        self.code.finish_block(Exit::Jump(block, arguments));
        self.code.block = block;
        self.headers.insert(index, Header { block, slots, vectors });
        self.code.perform(Op::Poll, &[]);
    }

    /// Sends the current block and state to a block of bytecode.
    fn goto(&mut self, target: usize) -> Translated {
        self.check_memory_fault_before(target);
        if self.is_surprise(target) {
            self.code.count_surprise();
        }
        let Some(Header { block, slots, vectors }) = self.headers.get(&target) else {
            let arrival = Arrival { block: self.code.block, brings: self.state.clone() };
            self.waiting.entry(target).or_default().push(arrival);
            return Ok(());
        };
        let class_in = |slot: usize| self.state.as_ref().get(slot).copied().flatten().and_then(vector_class);
        self.code.vectors.has_misjudged |= vectors.iter().any(|&(slot, class)| class_in(slot) != Some(class));
        let mut arguments = Vec::new();
        for (position, &slot) in slots.iter().enumerate() {
            let function = &self.code.function;
            let kind = function.kind(function[*block].parameters[position]);
            // If the kinds disagree, verified code does not read the slot, and any value will do.
            let value = self.state.as_ref().get(slot).copied().flatten().map(|operand| operand.value);
            let usable = value.filter(|&value| function.kind(value) == kind);
            arguments.push(usable.unwrap_or_else(|| self.code.constant(Const::zero(kind))));
        }
        self.code.finish_block(Exit::Jump(*block, arguments));
        Ok(())
    }

    /// Whether going to a block leaves what has run, or goes round a loop that never has. Compiling again would not make
    /// the way to a throw any faster, and a lone loop has exits for this.
    fn is_surprise(&self, target: usize) -> bool {
        self.code.environment.run().is_some()
            && self.lone_loop.is_none()
            && !self.body.traits[target].is_cold
            && (self.place.heat != Heat::Cold && !self.place.has_never_run() || self.headers.contains_key(&target))
            && self.activation.place(self.code.environment, &self.body, target).has_never_run()
    }

    fn return_from_method(&mut self, kind: Option<Kind>) -> Translated {
        let declared = self.method.info().method_type().result;
        if declared.map(|it| it.kind()) != kind {
            return Err(Stop::Untranslatable);
        }
        let mut result = kind.map(|kind| self.pop(kind)).transpose()?;
        if let (Some(result), Some(declared)) = (&mut result, declared) {
            result.value = self.code.narrow(result.value, declared.storage());
        }
        self.returns.push(self.code.outcome(result));
        Err(Stop::DeadEnd)
    }
}

/// Whether its constructors promise a field's value even to a thread that gets the object through a race. The JDK counts on
/// that for its `@Stable` fields too.
fn freezes_fields<C: Class>(class: C) -> bool {
    let is_stable = |field: &Member| class.is_library() && field.attributes.has_annotation(&class.file().pool, STABLE);
    let mut fields = class.file().fields.iter().filter(|field| !field.is_static());
    fields.any(|field| field.access.contains(Access::FINAL) || is_stable(field))
}
