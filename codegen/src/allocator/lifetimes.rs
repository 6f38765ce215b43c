//! Where each value is live and used, and what else the allocator wants to know in advance.
//!
//! A *step* is an instruction that makes code, or a block's exit. Its *position* is its number in the order of the
//! [schedule](Flow::schedule). An *absorbed* instruction is no step: the steps that use it compute it, so its arguments
//! are their inputs.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use jaot_ir::{Block, Exit, Function, Op, Value};

use super::registers::{Bank, BankRegisters, Register};
use crate::Error;
use crate::flow::Flow;
use crate::grouped::Grouped;

/// How many pairs there may be of a block and a value that is live into it. Time and memory grow with this number.
const MAX_LIVE_PAIRS: usize = 1 << 23;
/// A value is saved where it is defined if it would otherwise be saved at least this often for each definition.
const MIN_SAVES: f32 = 0.9;
/// Where size counts for more than speed, saving on two paths costs as much as saving once before them.
const MIN_WEIGHT_FOR_SIZE: f32 = 0.5;

/// What the back end for a processor has decided about the instructions.
pub trait Selection {
    /// Also holds for those whose result nothing needs.
    fn is_absorbed(&self, value: Value) -> bool;

    /// For a call that takes most registers with it, the register that each argument goes in.
    fn argument_registers(&self, value: Value) -> Option<impl Iterator<Item = Option<Register>>>;
}

pub struct Step {
    /// `None` for an exit.
    pub value: Option<Value>,
    block: Block,
    inputs: Range<u32>,
    /// The position of the first call from here on.
    pub next_call: u32,
}

#[derive(Clone, Copy)]
pub struct Input {
    pub value: Value,
    /// Whether the value is dead after this step.
    pub is_last: bool,
}

#[derive(Clone, Copy)]
pub struct Use {
    pub position: u32,
    /// The register that the step needs the value in.
    pub wish: Option<Register>,
}

/// What happens in a block, or in a loop.
#[derive(Clone, Default)]
pub struct Demands {
    /// For a warm loop, this and the pressure leave out its cold blocks.
    pub positions: Range<u32>,
    /// The most values that are live at once, by bank.
    pub pressure: [u32; 2],
    /// The sum of the frequencies of the blocks that call.
    pub calls: f32,
}

#[derive(Clone)]
struct Life {
    block: Block,
    extent: Range<u32>,
    /// How often it is live across a call or into a handler.
    saves: f32,
    heir: Option<Value>,
}

pub struct Lifetimes<'a> {
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub steps: Vec<Step>,
    inputs: Vec<Input>,
    lives: Vec<Life>,
    uses: Grouped<Use>,
    /// For each block, in order and without its parameters.
    at_entry: Grouped<Value>,
    pub blocks: Vec<Demands>,
    pub loops: Vec<Demands>,
}

impl<'a> Lifetimes<'a> {
    pub fn new(
        function: &'a Function,
        flow: &'a Flow,
        schedule: &[Block],
        selection: &impl Selection,
        banks: &[BankRegisters; 2],
    ) -> Result<Self, Error> {
        let life = Life { block: Function::ENTRY, extent: Range { start: u32::MAX, end: 0 }, saves: 0.0, heir: None };
        let mut lifetimes = Self {
            function,
            flow,
            steps: Vec::with_capacity(function.values.len()),
            inputs: Vec::with_capacity(function.values.len()),
            lives: vec![life; function.values.len()],
            uses: Grouped::new(0, &[]),
            at_entry: Grouped::new(0, &[]),
            blocks: vec![Demands::default(); function.blocks.len()],
            loops: Vec::new(),
        };
        lifetimes.list_steps(schedule, selection, banks);
        lifetimes.find_live_values()?;
        let (mut live, mut start) = (LiveValues::new(function), 0);
        for &block in &flow.order.blocks {
            start = lifetimes.walk_backwards(block, start, &mut live);
        }
        lifetimes.sum_up_loops(schedule);
        Ok(lifetimes)
    }

    pub fn inputs(&self, position: u32) -> &[Input] {
        let Range { start, end } = self.steps[position as usize].inputs;
        &self.inputs[start as usize..end as usize]
    }

    pub fn is_used(&self, value: Value) -> bool {
        !self.uses.get(value.index()).is_empty()
    }

    pub fn uses_from(&self, value: Value, position: u32) -> &[Use] {
        let uses = self.uses.get(value.index());
        &uses[uses.partition_point(|it| it.position < position)..]
    }

    pub fn at_entry(&self, block: Block) -> &[Value] {
        self.at_entry.get(block.index())
    }

    pub fn is_live_into(&self, block: Block, value: Value) -> bool {
        self.at_entry(block).binary_search(&value).is_ok()
    }

    /// Whether storing it once, where it is defined, costs no more than storing it before the calls that it outlives.
    pub fn is_saved_early(&self, value: Value) -> bool {
        let life = &self.lives[value.index()];
        life.saves > 0.0 && life.saves >= MIN_SAVES * self.weight(life.block)
    }

    /// What the value goes on to become: a parameter that it is passed to, or a result that overwrites it.
    pub fn heir(&self, value: Value) -> Option<Value> {
        self.lives[value.index()].heir
    }

    /// A range that covers all places where the value is live, and ends at a place where it is only read. These are
    /// numbered in reverse postorder, since in the schedule every cold block would stretch a range to the end.
    pub fn extent(&self, value: Value) -> Range<u32> {
        self.lives[value.index()].extent.clone()
    }

    fn weight(&self, block: Block) -> f32 {
        let frequency = self.flow.frequency(block);
        if self.flow.is_busy(block) || self.function.is_hot { frequency } else { frequency.max(MIN_WEIGHT_FOR_SIZE) }
    }

    fn list_steps(&mut self, schedule: &[Block], selection: &impl Selection, banks: &[BankRegisters; 2]) {
        let (function, mut uses) = (self.function, Vec::with_capacity(self.function.values.len()));
        for &block in schedule {
            let (data, start) = (&function[block], self.steps.len() as u32);
            data.parameters.iter().chain(&data.instructions).for_each(|it| self.lives[it.index()].block = block);
            let values = data.instructions.iter().filter(|&&value| !selection.is_absorbed(value));
            for value in values.copied().map(Some).chain([None]) {
                let (position, first_input) = (self.steps.len() as u32, self.inputs.len() as u32);
                let mut wishes = value.and_then(|value| selection.argument_registers(value));
                for &argument in value.map_or(data.exit.operands(), |value| &function[value].arguments) {
                    let wish = match (value, &data.exit) {
                        (None, Exit::Return(_)) => Some(banks[Bank::from(function.kind(argument)) as usize].result),
                        _ => wishes.as_mut().and_then(Iterator::next).flatten(),
                    };
                    visit_inputs(function, selection, argument, &mut |value| {
                        self.inputs.push(Input { value, is_last: false });
                        uses.push((value.index() as u32, Use { position, wish }));
                    });
                }
                let next_call = if wishes.is_some() { position } else { u32::MAX };
                self.steps.push(Step { value, block, inputs: first_input..self.inputs.len() as u32, next_call });
            }
            self.blocks[block.index()].positions = start..self.steps.len() as u32;
            if let Exit::Jump(target, arguments) = &data.exit {
                for (argument, &parameter) in arguments.iter().zip(&function[*target].parameters) {
                    self.lives[argument.index()].heir.get_or_insert(parameter);
                }
            }
        }
        for position in (1..self.steps.len()).rev() {
            self.steps[position - 1].next_call = self.steps[position - 1].next_call.min(self.steps[position].next_call);
        }
        self.uses = Grouped::new(function.values.len(), &uses);
    }

    /// A value is live on every way back from a use to its definition.
    fn find_live_values(&mut self) -> Result<(), Error> {
        let (mut pairs, mut pending) = (Vec::new(), Vec::new());
        let mut last_found = vec![None; self.function.blocks.len()];
        for (index, life) in self.lives.iter().enumerate() {
            let value = Value::from_index(index);
            pending.extend(self.uses.get(index).iter().map(|it| self.steps[it.position as usize].block));
            while let Some(block) = pending.pop() {
                if block != life.block && last_found[block.index()].replace(value) != Some(value) {
                    pairs.push((block.index() as u32, value));
                    pending.extend(self.flow.order.predecessors(block));
                }
            }
            if pairs.len() > MAX_LIVE_PAIRS {
                return Err(Error::TooManyLiveValues);
            }
        }
        self.at_entry = Grouped::new(self.function.blocks.len(), &pairs);
        Ok(())
    }

    /// The block's places in the extents begin at `start`. Gives the first place after them.
    fn walk_backwards(&mut self, block: Block, start: u32, live: &mut LiveValues) -> u32 {
        let (function, positions) = (self.function, self.blocks[block.index()].positions.clone());
        let (exit, weight, end) = (&function[block].exit, self.weight(block), start + positions.len() as u32 + 1);
        let stretch =
            |life: &mut Life, place: u32| life.extent = life.extent.start.min(place)..life.extent.end.max(place);
        for &value in exit.successors().iter().flat_map(|next| self.at_entry.get(next.index())) {
            live.insert(value);
            stretch(&mut self.lives[value.index()], end);
        }
        if let Exit::Catch([_, unwind]) = exit {
            self.at_entry.get(unwind.index()).iter().for_each(|it| self.lives[it.index()].saves += weight);
        }
        let end_life = |lives: &mut [Life], live: &mut LiveValues, value: Value, place: u32| {
            stretch(&mut lives[value.index()], place);
            if live.remove(value) {
                lives[value.index()].saves += weight;
            }
        };
        let calls_before = live.calls;
        for position in positions.clone().rev() {
            let (step, place) = (&self.steps[position as usize], start + 1 + position - positions.start);
            step.value.into_iter().for_each(|value| end_life(&mut self.lives, live, value, place));
            live.calls += u32::from(step.next_call == position);
            let overwrites =
                |&value: &Value| matches!(function[value].op, Op::Arithmetic(_) | Op::Negate | Op::Builtin(_));
            for input in &mut self.inputs[step.inputs.start as usize..step.inputs.end as usize] {
                let life = &mut self.lives[input.value.index()];
                stretch(life, place);
                input.is_last = live.insert(input.value);
                life.heir = life.heir.or(step.value.filter(|value| input.is_last && overwrites(value)));
            }
        }
        for &value in function[block].parameters.iter().chain(self.at_entry.get(block.index())) {
            end_life(&mut self.lives, live, value, start);
        }
        let calls = if live.calls > calls_before { self.flow.frequency(block) } else { 0.0 };
        self.blocks[block.index()] = Demands { positions, pressure: std::mem::take(&mut live.pressure), calls };
        end + 1
    }

    fn sum_up_loops(&mut self, schedule: &[Block]) {
        let flow = self.flow;
        let at_header = |block: Block| Demands { calls: 0.0, ..self.blocks[block.index()].clone() };
        let mut loops: Vec<_> = flow.loops.iter().map(|it| at_header(it.header)).collect();
        for &block in schedule {
            let demands = &self.blocks[block.index()];
            for index in flow.loops_around(block) {
                let sum = &mut loops[index];
                sum.calls += demands.calls;
                if flow.is_cold(block) == flow.is_cold(flow.loops[index].header) {
                    sum.positions.end = demands.positions.end;
                    sum.pressure = [0, 1].map(|bank| sum.pressure[bank].max(demands.pressure[bank]));
                }
            }
        }
        self.loops = loops;
    }
}

/// Visits what has to be in a register or a slot for an argument to be had.
fn visit_inputs(function: &Function, selection: &impl Selection, argument: Value, visit: &mut impl FnMut(Value)) {
    if selection.is_absorbed(argument) {
        function[argument].arguments.iter().for_each(|&inner| visit_inputs(function, selection, inner, visit));
    } else if function.constant(argument).is_none() {
        visit(argument);
    }
}

/// The values that are live at one point of a walk backwards through a block.
struct LiveValues<'a> {
    function: &'a Function,
    members: FixedBitSet,
    counts: [u32; 2],
    /// The highest counts so far.
    pressure: [u32; 2],
    /// How many calls the walks have passed, and for each member how many they had passed when it joined.
    calls: u32,
    calls_at_last_use: Vec<u32>,
}

impl<'a> LiveValues<'a> {
    fn new(function: &'a Function) -> Self {
        let (members, calls_at_last_use) =
            (FixedBitSet::with_capacity(function.values.len()), vec![0; function.values.len()]);
        Self { function, members, counts: [0; 2], pressure: [0; 2], calls: 0, calls_at_last_use }
    }

    /// Gives whether it is new.
    fn insert(&mut self, value: Value) -> bool {
        let is_new = !self.members.put(value.index());
        if is_new {
            let bank = Bank::from(self.function.kind(value)) as usize;
            self.counts[bank] += 1;
            self.pressure[bank] = self.pressure[bank].max(self.counts[bank]);
            self.calls_at_last_use[value.index()] = self.calls;
        }
        is_new
    }

    /// Gives whether it was live across a call.
    fn remove(&mut self, value: Value) -> bool {
        self.members.contains(value.index()) && {
            self.members.remove(value.index());
            self.counts[Bank::from(self.function.kind(value)) as usize] -= 1;
            self.calls > self.calls_at_last_use[value.index()]
        }
    }
}
