//! Walks a method's blocks, merging states at their entries and closing loops.

use std::collections::BTreeMap;
use std::sync::Arc;

use jaot_abi::profile::Probe;
use jaot_classfile::{Access, Instruction, Kind, Switch};
use rustc_hash::FxHashMap;

use super::body::{Body, Traits};
use super::emit::unless_dead;
use super::heat::Heat;
use super::state::{Arrival, Operand, State};
use super::{Flow, Stop, Translator};
use crate::classes::{Linked, Method, Type};
use crate::profile::Counts;
use jaot_ir::{Block, Chance, Const, Exit, FrameId, Op, Value};

/// One method in the course of its translation. Its blocks of bytecode are known by their indices.
pub struct Scope {
    pub method: Method,
    pub body: Arc<Body>,
    pub state: State,
    pub current: usize,
    pub bci: u16,
    /// The frame for `bci`, once there is one.
    pub frame: Option<FrameId>,
    pub caller: Option<FrameId>,
    /// What held at the call that this method is inlined at.
    pub caller_catches: bool,
    caller_is_cold: bool,
    caller_is_in_loop: bool,
    /// The object that a synchronized method holds.
    pub lock: Option<Value>,
    /// The method's profile, and the share of it that belongs to this copy.
    pub counts: Option<(&'static Counts, f64)>,
    waiting: BTreeMap<usize, Vec<Arrival>>,
    headers: FxHashMap<usize, Header>,
    returns: Vec<Arrival>,
    /// Exceptions on their way to the current block's handlers, and on their way out of the method.
    pub unwinding: Vec<Arrival>,
    pub escaping: Vec<Block>,
}

/// A loop's header that has been translated.
struct Header {
    block: Block,
    /// The slot that each of its parameters stands for.
    slots: Vec<usize>,
}

impl Scope {
    /// The scope around the function's own method, which has no bytecode and catches nothing.
    pub fn outside(method: Method) -> Self {
        Self {
            method,
            body: Arc::default(),
            state: State::default(),
            current: 0,
            bci: 0,
            frame: None,
            caller: None,
            caller_catches: false,
            caller_is_cold: false,
            caller_is_in_loop: false,
            lock: None,
            counts: None,
            waiting: BTreeMap::new(),
            headers: FxHashMap::default(),
            returns: Vec::new(),
            unwinding: Vec::new(),
            escaping: Vec::new(),
        }
    }

    pub fn handlers(&self) -> &[(Option<u16>, usize)] {
        self.body.blocks.get(self.current).map_or(&[], |block| &block.handlers)
    }

    /// Whether anything in this function has to see an exception that is thrown here.
    pub fn catches(&self) -> bool {
        self.caller_catches || self.lock.is_some() || !self.handlers().is_empty()
    }

    /// Whether a jump to this block goes round a loop.
    pub fn is_open_header(&self, block: usize) -> bool {
        self.headers.contains_key(&block)
    }

    pub fn is_cold(&self) -> bool {
        self.caller_is_cold || self.traits().is_some_and(|traits| traits.is_cold)
    }

    pub fn is_in_loop(&self) -> bool {
        self.caller_is_in_loop || self.traits().is_some_and(|traits| traits.is_in_loop)
    }

    fn traits(&self) -> Option<&Traits> {
        self.body.traits.get(self.current)
    }

    pub fn move_to(&mut self, bci: u16) {
        (self.bci, self.frame) = (bci, None);
    }

    pub fn successor(&self, position: usize) -> usize {
        self.body.blocks[self.current].successors[position]
    }
}

impl Translator<'_> {
    /// Translates a method's body in place, and continues where it returns.
    pub(super) fn translate_method(
        &mut self,
        method: Method,
        body: Arc<Body>,
        arguments: &[Operand],
    ) -> Flow<Option<Operand>> {
        let scope = Scope {
            body,
            current: usize::MAX,
            caller: (!self.callers.is_empty()).then(|| self.frame()),
            counts: self.counts_for(method),
            caller_catches: self.scope.catches(),
            caller_is_cold: self.local_heat() == Heat::Cold || method.info().name == "<clinit>",
            caller_is_in_loop: self.scope.is_in_loop(),
            ..Scope::outside(method)
        };
        self.callers.push(std::mem::replace(&mut self.scope, scope));
        self.enter_method(arguments)?;
        while let Some((index, arrivals)) = self.scope.waiting.pop_first() {
            self.translate_block(index, arrivals)?;
        }
        self.scope.current = usize::MAX;
        self.unlock_on_unwind();
        let returns = std::mem::take(&mut self.scope.returns);
        let result = self.merge_outcomes(returns).inspect(|_| self.leave_method(arguments));

        let finished = std::mem::replace(&mut self.scope, self.callers.pop().expect("it was pushed above"));
        for block in finished.escaping {
            self.unwind_from(block);
        }
        result
    }

    fn enter_method(&mut self, arguments: &[Operand]) -> Flow {
        let method = self.scope.method;
        self.scope.state.locals = vec![None; method.info().code.as_ref().map_or(0, |code| code.max_locals.into())];
        let mut slot = 0;
        for &argument in arguments {
            self.set_local(slot, argument)?;
            slot += self.function.kind(argument.value).slots();
        }
        if method.is(Access::SYNCHRONIZED) {
            let lock = if method.is(Access::STATIC) { self.mirror(Type::Class(method.class)) } else { arguments[0] };
            self.perform(Op::MonitorEnter, &[lock.value]);
            self.scope.lock = Some(lock.value);
        }
        self.count(Probe::Entry);
        self.goto(0)
    }

    fn leave_method(&mut self, arguments: &[Operand]) {
        let method = self.scope.method;
        if let Some(lock) = self.scope.lock {
            self.emit_uncaught(Op::MonitorExit, &[lock], None);
        }
        let is_final = |field: &jaot_classfile::Member| !field.is_static() && field.access.contains(Access::FINAL);
        if method.info().name == "<init>" && method.class.file().fields.iter().any(is_final) {
            self.perform(Op::Publish, &[arguments[0].value]);
        }
    }

    fn translate_block(&mut self, index: usize, arrivals: Vec<Arrival>) -> Flow {
        let body = self.scope.body.clone();
        self.scope.current = index;
        self.scope.state = self.merge(arrivals)?;
        self.scope.move_to(body.blocks[index].start());
        if body.traits[index].changing_locals.is_some() {
            self.open_loop(index);
        }
        self.count(Probe::Block);
        let instructions = &body.blocks[index].instructions;
        let (first, last) = instructions.split_at(instructions.len().saturating_sub(2));
        if unless_dead(self.translate_instructions(first))?.is_some() {
            self.scope.move_to(last[0].0);
            if let Some(class) = self.for_each_guess(last) {
                return self.copy_for_each(class, last);
            }
            if unless_dead(self.translate_instructions(last))?.is_some() {
                self.goto(self.scope.successor(0))?;
            }
        }
        self.run_handlers()
    }

    pub(super) fn translate_instructions(&mut self, instructions: &[(u16, Instruction)]) -> Flow {
        instructions.iter().try_for_each(|&(bci, instruction)| {
            self.scope.move_to(bci);
            self.translate_instruction(instruction)
        })
    }

    /// Translates a whole loop ahead of its turn, and leaves it ready to be translated again.
    pub(super) fn translate_loop(&mut self, header: usize) -> Flow {
        let members = self.scope.body.traits[header].members.clone().unwrap_or_default();
        while let Some(index) = members.ones().find(|member| self.scope.waiting.contains_key(member)) {
            let arrivals = self.scope.waiting.remove(&index).unwrap_or_default();
            self.translate_block(index, arrivals)?;
        }
        self.scope.headers.retain(|&index, _| !members.contains(index));
        Ok(())
    }

    /// Gives the header a parameter for each slot that the loop may change.
    fn open_loop(&mut self, index: usize) {
        let block = self.function.add_block();
        let (mut slots, mut arguments) = (Vec::new(), Vec::new());
        let changing = self.scope.body.traits[index].changing_locals.as_ref();
        for (slot, operand) in self.scope.state.slots_mut().enumerate() {
            if let Some(operand) = operand
                && changing.is_some_and(|locals| slot >= locals.len() || locals.contains(slot))
            {
                slots.push(slot);
                arguments.push(operand.value);
                *operand = Operand::plain(self.function.add_parameter(block, self.function.kind(operand.value)));
            }
        }
        self.finish_block(Exit::Jump(block, arguments));
        self.block = block;
        self.scope.headers.insert(index, Header { block, slots });
        self.function.loops += usize::from(self.scope.body.traits[index].is_in_loop);
        self.perform(Op::Poll, &[]);
    }

    /// Sends the current block and state to a block of bytecode.
    pub(super) fn goto(&mut self, target: usize) -> Flow {
        self.check_memory_fault_before(target);
        let Some(Header { block, slots }) = self.scope.headers.get(&target) else {
            let arrival = Arrival { block: self.block, state: self.scope.state.clone() };
            self.scope.waiting.entry(target).or_default().push(arrival);
            return Ok(());
        };
        let (header, incoming): (Block, Vec<_>) = (*block, slots.iter().map(|&it| self.scope.state.slot(it)).collect());
        let mut arguments = Vec::new();
        for (position, operand) in incoming.into_iter().enumerate() {
            let kind = self.function.kind(self.function[header].parameters[position]);
            // If the kinds disagree, verified code does not read the slot, and any value will do.
            let usable = operand.map(|operand| operand.value).filter(|&value| self.function.kind(value) == kind);
            arguments.push(usable.unwrap_or_else(|| self.constant(Const::zero(kind))));
        }
        self.finish_block(Exit::Jump(header, arguments));
        Ok(())
    }

    /// Ends the block with a conditional jump, which is taken if the condition is `taken_if`.
    /// `non_null_if` names a value that the outcome proves to be an object.
    pub(super) fn jump_if(&mut self, condition: Value, taken_if: bool, non_null_if: Option<(bool, Value)>) -> Flow {
        let targets = [taken_if, !taken_if].map(|is_taken| self.scope.successor(usize::from(!is_taken)));
        let [yes_is_cold, no_is_cold] = targets.map(|target| self.scope.body.traits[target].is_cold);
        let measured = self.chance_of_jump().map(|chance| if taken_if { chance } else { chance.opposite() });
        let blocks =
            self.branch(condition, measured.or((yes_is_cold != no_is_cold).then(|| Chance::usually(no_is_cold))));
        // The outcome that teaches something goes last, as its knowledge stays in the state.
        let order = if matches!(non_null_if, Some((true, _))) { [1, 0] } else { [0, 1] };
        for side in order {
            let Some(block) = blocks[side] else { continue };
            self.block = block;
            if let Some((_, value)) = non_null_if.filter(|_| side == order[1]) {
                self.learn(value, Operand::non_null);
            }
            if (side == 0) == taken_if {
                self.count(Probe::Taken);
            }
            self.goto(targets[side])?;
        }
        Err(Stop::DeadEnd)
    }

    pub(super) fn switch(&mut self, switch: Switch) -> Flow {
        let key = self.pop_value(Kind::Int)?;
        if let Some(key) = self.function.int_constant(key) {
            let position = switch.cases().position(|(case, _)| case == key).map_or(0, |case| case + 1);
            self.goto(self.scope.successor(position))?;
            return Err(Stop::DeadEnd);
        }
        let mut successors = indexmap::IndexSet::from([self.scope.successor(0)]);
        let mut target = |case: usize| successors.insert_full(self.scope.successor(case + 1)).0 as u32;
        let cases: Vec<_> = switch.cases().enumerate().map(|(case, (key, _))| (key, target(case))).collect();
        if !cases.is_sorted_by(|one, next| one.0 < next.0) {
            return Err(Stop::Untranslatable);
        }
        let targets: Vec<Block> = successors.iter().map(|_| self.function.add_block()).collect();
        let cases = cases.into_iter().filter(|&(_, target)| target != 0).collect();
        self.finish_block(Exit::Switch { key, cases, targets: targets.clone() });
        for (block, successor) in targets.into_iter().zip(successors) {
            self.block = block;
            self.goto(successor)?;
        }
        Err(Stop::DeadEnd)
    }

    pub(super) fn return_from_method(&mut self, kind: Option<Kind>) -> Flow {
        let declared = self.scope.method.info().method_type().result;
        if declared.map(|it| it.kind()) != kind {
            return Err(Stop::Untranslatable);
        }
        let mut result = kind.map(|kind| self.pop(kind)).transpose()?;
        if let (Some(result), Some(declared)) = (&mut result, declared) {
            result.value = self.narrow(result.value, declared.storage());
        }
        let outcome = self.outcome(result);
        self.scope.returns.push(outcome);
        Err(Stop::DeadEnd)
    }
}
