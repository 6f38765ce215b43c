//! The register allocator. It knows no processor: a back end asks it for registers while it generates each step, and
//! makes the moves that it queues.
//!
//! It works in one pass over the [schedule](crate::flow::Flow::schedule), after Braun and Hack, "Register Spilling and
//! Live-Range Splitting for SSA-Form Programs". When it needs a register it gives up the value whose next use is
//! furthest away. To *save* a value is to store it in its slot, which happens only on the paths that need it, unless
//! saving it at its definition is [cheaper](Lifetimes::is_saved_early). The warm blocks come first and decide where
//! values are, and cold ones [conform](merges). So a call on a cold path costs the other paths nothing.

mod lifetimes;
mod merges;
mod moves;
mod registers;
mod slots;

use fixedbitset::FixedBitSet;
use jaot_classfile::Kind;
use jaot_ir::{Block, Exit, Function, Value};
pub use lifetimes::{Lifetimes, Selection};
pub use moves::Move;
use moves::Moves;
use registers::Holdings;
pub use registers::{Bank, BankRegisters, Place, Register, RegisterSet};
use slots::Slots;

/// How many of a value's uses, and how many of its heirs, are asked which register they would like.
const HORIZON: usize = 4;

pub struct Allocator<'a> {
    function: &'a Function,
    lifetimes: &'a Lifetimes<'a>,
    banks: &'static [BankRegisters; 2],
    slots: Slots,
    holdings: Holdings,
    /// For each value, the register that it was last in.
    last_registers: Vec<Option<Register>>,
    /// For each value, the register that a block with several predecessors wants it in.
    homes: Vec<Option<Register>>,
    /// What the registers hold at the start and at the end of each block that has been reached.
    at_start: Vec<Holdings>,
    at_end: Vec<Option<Holdings>>,

    block: Block,
    position: u32,
    /// The values that are live after the current step, less its own.
    live: FixedBitSet,
    /// The registers that the current step relies on.
    pinned: RegisterSet,
    /// What the back end has to do before it goes on. No move but that of a constant may change the flags.
    pub queue: Vec<Move>,
}

/// Where the live references are during a call.
#[derive(Default)]
pub struct Roots {
    pub slots: Vec<u32>,
    pub registers: RegisterSet,
}

impl<'a> Allocator<'a> {
    pub fn new(lifetimes: &'a Lifetimes, banks: &'static [BankRegisters; 2]) -> Self {
        let (values, blocks) = (lifetimes.function.values.len(), lifetimes.function.blocks.len());
        Self {
            function: lifetimes.function,
            lifetimes,
            banks,
            slots: Slots::new(values),
            holdings: Holdings::default(),
            last_registers: vec![None; values],
            homes: vec![None; values],
            at_start: vec![Holdings::default(); blocks],
            at_end: vec![None; blocks],
            block: Function::ENTRY,
            position: 0,
            live: FixedBitSet::with_capacity(values),
            pinned: RegisterSet::EMPTY,
            queue: Vec::new(),
        }
    }

    pub fn slot_count(&self) -> u32 {
        self.slots.count()
    }

    /// Takes the function's parameters from where they arrive. This comes before the entry is entered.
    pub fn receive(&mut self, places: impl Iterator<Item = Place>) {
        let mut strays = Vec::new();
        for (&parameter, place) in self.function[Function::ENTRY].parameters.iter().zip(places) {
            match place {
                _ if !self.lifetimes.is_used(parameter) => {}
                Place::Register(register) if self.bank(parameter).allocatable.contains(&register) => {
                    self.at_start[Function::ENTRY.index()].hold(register, parameter, false);
                }
                _ => strays.push(self.saving(parameter, place)),
            }
        }
        // A move from memory to memory may go through a register that is not allocatable.
        strays.sort_by_key(|it| !matches!(it.source, Place::Register(_)));
        self.queue.extend(strays);
    }

    pub fn enter(&mut self, block: Block) {
        (self.block, self.position) = (block, self.lifetimes.blocks[block.index()].positions.start);
        if block != Function::ENTRY {
            self.at_start[block.index()] = self.decide_start();
        }
        self.holdings = self.at_start[block.index()].clone();
        self.holdings.iter().for_each(|(register, value)| self.last_registers[value.index()] = Some(register));
        self.live.clear();
        self.live.extend(self.lifetimes.at_entry(block).iter().map(|value| value.index()));
        self.function[block].parameters.iter().for_each(|&parameter| self.come_alive(parameter));
    }

    /// `handler` is the block that the step throws to, which starts with nothing in the registers.
    pub fn begin(&mut self, position: u32, handler: Option<Block>) {
        (self.position, self.pinned) = (position, RegisterSet::EMPTY);
        for input in self.lifetimes.inputs(position) {
            self.find(input.value).into_iter().for_each(|register| self.pinned.set(register, true));
            if input.is_last {
                self.live.remove(input.value.index());
            }
        }
        for &value in handler.map_or(&[][..], |handler| self.lifetimes.at_entry(handler)) {
            self.find(value).into_iter().for_each(|register| self.save(register));
        }
    }

    /// Ends the current step, if it has made this value in this register.
    pub fn define(&mut self, value: Value, register: Register) {
        self.release_inputs();
        debug_assert!(self.holdings.is_free(register));
        if self.lifetimes.is_used(value) {
            self.hold(register, value, false);
            self.come_alive(value);
        }
    }

    /// Frees the registers of the inputs that the current step is the last to use.
    pub fn release_inputs(&mut self) {
        for input in self.lifetimes.inputs(self.position).iter().filter(|input| input.is_last) {
            self.find(input.value).into_iter().for_each(|register| self.holdings.release(register));
        }
    }

    /// Ends the step that is the block's exit.
    pub fn leave(&mut self) {
        if let Exit::Jump(target, arguments) = &self.function[self.block].exit {
            for (parameter, &argument) in self.function[*target].parameters.iter().zip(arguments) {
                self.homes[parameter.index()] = self.homes[parameter.index()].or(self.find(argument));
            }
        }
        self.at_end[self.block.index()] = Some(self.holdings.clone());
    }

    /// Where an input of the current step is to be had.
    pub fn place(&self, value: Value) -> Place {
        self.find(value).map_or_else(|| self.place_outside_registers(value), Place::Register)
    }

    /// Whether the current step may overwrite the register that an input is in.
    pub fn is_expendable(&self, value: Value) -> bool {
        self.find(value).is_some() && !self.live.contains(value.index())
    }

    /// A register with the input, which must stay as it is.
    pub fn register(&mut self, value: Value) -> Register {
        self.find(value).unwrap_or_else(|| {
            let register = self.fresh(value);
            self.copy(value, register);
            if self.function.constant(value).is_none() {
                self.hold(register, value, true);
            }
            register
        })
    }

    /// Puts an input in a particular register, before any other has been fetched.
    pub fn fix(&mut self, value: Value, register: Register) {
        if self.holdings.get(register) != Some(value) {
            self.claim(register);
            self.copy(value, register);
        }
    }

    /// Takes a particular register, before any input has been fetched.
    pub fn claim(&mut self, register: Register) {
        self.pinned.set(register, true);
        let Some(value) = self.holdings.get(register) else { return };
        if let Some(other) = self.free_register(value, self.pinned) {
            self.copy(value, other);
            self.hold(other, value, self.holdings.is_saved(register));
            self.pinned.set(other, true);
        } else {
            self.save(register);
        }
        self.holdings.release(register);
    }

    /// A register for the value that no input is in.
    pub fn fresh(&mut self, value: Value) -> Register {
        let is_available = |&it: &Register| {
            // The next call would take the register from a value that it does not need before then.
            let is_idle = |held| self.holdings.is_saved(it) && !self.is_needed_before_call(held, self.position + 1);
            !self.pinned.contains(it) && self.holdings.get(it).is_none_or(is_idle)
        };
        let register = (self.wish(value).filter(is_available))
            .or_else(|| self.free_register(value, self.pinned))
            .unwrap_or_else(|| self.evict_for(value));
        self.holdings.release(register);
        self.pinned.set(register, true);
        register
    }

    /// A register for a result that is written only once all inputs have been read. None may be asked for afterwards.
    pub fn result(&mut self, value: Value) -> Register {
        self.release_inputs();
        self.pinned = RegisterSet::EMPTY;
        self.fresh(value)
    }

    /// A register for a result that starts as a copy of an input.
    pub fn overwrite(&mut self, input: Value, result: Value) -> Register {
        self.find(input).filter(|_| self.is_expendable(input)).unwrap_or_else(|| {
            let register = self.fresh(result);
            self.copy(input, register);
            register
        })
    }

    /// Moves the arguments of a call to their places, and the live values out of the registers that it overwrites.
    /// No input may be asked for afterwards, unless it is in another register.
    pub fn pass(&mut self, arguments: impl IntoIterator<Item = (Value, Place)>, mut overwritten: RegisterSet) {
        let mut moves = self.moves_for(arguments);
        for step in &moves {
            if let Place::Register(register) = step.target {
                overwritten.set(register, true);
            }
        }
        for register in self.holdings.occupied().iter().filter(|&it| overwritten.contains(it)) {
            let value = self.holdings.get(register).expect("it is occupied");
            if self.live.contains(value.index()) && !self.holdings.is_saved(register) {
                let source = Place::Register(register);
                moves.push(match self.free_register(value, overwritten) {
                    Some(refuge) => {
                        self.hold(refuge, value, false);
                        Move { kind: self.function.kind(value), target: Place::Register(refuge), source }
                    }
                    None => self.saving(value, source),
                });
            }
            self.holdings.release(register);
        }
        self.queue_all(moves);
    }

    /// Moves the arguments of a call from which control does not come back, and changes nothing for the other path.
    pub fn pass_finally(&mut self, arguments: impl IntoIterator<Item = (Value, Place)>) {
        self.queue_all(self.moves_for(arguments));
    }

    /// The references that are live after the current step.
    pub fn roots(&self) -> Roots {
        let mut roots = Roots::default();
        for value in self.live.ones().map(Value::from_index).filter(|&value| self.is_reference(value)) {
            let register = self.find(value);
            register.into_iter().for_each(|register| roots.registers.set(register, true));
            if register.is_none_or(|register| self.holdings.is_saved(register)) {
                roots.slots.push(self.slot(value));
            }
        }
        roots
    }

    /// The references that a handler of the current step needs.
    pub fn roots_for(&self, handler: Block) -> Roots {
        let references = self.lifetimes.at_entry(handler).iter().filter(|&&value| self.is_reference(value));
        Roots { slots: references.map(|&value| self.slot(value)).collect(), registers: RegisterSet::EMPTY }
    }

    fn is_reference(&self, value: Value) -> bool {
        self.function.kind(value) == Kind::Reference
    }

    fn bank(&self, value: Value) -> &'static BankRegisters {
        &self.banks[Bank::from(self.function.kind(value)) as usize]
    }

    fn find(&self, value: Value) -> Option<Register> {
        self.last_registers[value.index()].filter(|&register| self.holdings.get(register) == Some(value))
    }

    fn slot(&self, value: Value) -> u32 {
        self.slots.get(value).expect("a value that has been saved has a slot")
    }

    fn place_outside_registers(&self, value: Value) -> Place {
        self.function.constant(value).map_or_else(|| Place::Slot(self.slot(value)), |_| Place::Constant(value))
    }

    fn hold(&mut self, register: Register, value: Value, is_saved: bool) {
        self.holdings.hold(register, value, is_saved);
        self.last_registers[value.index()] = Some(register);
    }

    fn come_alive(&mut self, value: Value) {
        self.live.set(value.index(), self.lifetimes.is_used(value));
        if let Some(register) = self.find(value).filter(|_| self.lifetimes.is_saved_early(value)) {
            self.save(register);
        }
    }

    fn copy(&mut self, value: Value, register: Register) {
        let (target, source) = (Place::Register(register), self.place(value));
        self.queue.push(Move { kind: self.function.kind(value), target, source });
    }

    /// Makes sure that what a register holds is in its slot too.
    fn save(&mut self, register: Register) {
        if let Some(value) = self.holdings.get(register).filter(|_| !self.holdings.is_saved(register)) {
            let store = self.saving(value, Place::Register(register));
            self.queue.push(store);
            self.holdings.hold(register, value, true);
        }
    }

    fn saving(&mut self, value: Value, source: Place) -> Move {
        let slot = self.slots.assign(value, self.lifetimes.extent(value), self.lifetimes.heir(value));
        Move { kind: self.function.kind(value), target: Place::Slot(slot), source }
    }

    fn moves_for(&self, arguments: impl IntoIterator<Item = (Value, Place)>) -> Moves {
        let moving = |(value, target)| Move { kind: self.function.kind(value), target, source: self.place(value) };
        arguments.into_iter().map(moving).collect()
    }

    fn queue_all(&mut self, moves: Moves) {
        moves::sequence(moves, |kind| Place::Register(self.banks[Bank::from(kind) as usize].scratch), &mut self.queue);
    }

    fn next_call(&self) -> u32 {
        self.lifetimes.steps[self.position as usize].next_call
    }

    fn is_needed_before_call(&self, value: Value, from: u32) -> bool {
        self.distance(value, from) <= u64::from(self.next_call() - self.position)
    }

    /// The register that the next call or return needs the value in.
    fn wish(&self, value: Value) -> Option<Register> {
        let uses = self.lifetimes.uses_from(value, self.position).iter().take(HORIZON);
        let wish = uses.take_while(|it| it.position <= self.next_call()).find_map(|it| it.wish);
        wish.filter(|register| self.bank(value).allocatable.contains(register))
    }

    /// The registers that would spare the value a move, best first.
    fn preferences(&self, value: Value) -> impl Iterator<Item = Register> {
        let lineage = std::iter::successors(Some(value), |&it| self.lifetimes.heir(it)).take(HORIZON);
        let wishes = lineage.flat_map(|heir| [self.homes[heir.index()], self.wish(heir)]);
        let allocatable = self.bank(value).allocatable;
        let liked = [self.wish(value)].into_iter().chain(wishes).chain([self.last_registers[value.index()]]).flatten();
        liked.filter(|register| allocatable.contains(register)).chain(allocatable.iter().copied())
    }

    fn free_register(&self, value: Value, avoided: RegisterSet) -> Option<Register> {
        let is_free = |&register: &Register| self.holdings.is_free(register) && !avoided.contains(register);
        self.bank(value).allocatable.iter().any(is_free).then(|| self.preferences(value).find(is_free)).flatten()
    }

    fn evict_for(&mut self, value: Value) -> Register {
        let candidates = self.bank(value).allocatable.iter().copied().filter(|&it| !self.pinned.contains(it));
        // Giving up a saved value takes a load, and any other a store as well.
        let gain = |&it: &Register| {
            self.holdings
                .get(it)
                .map(|held| self.distance(held, self.position + 1) << u8::from(self.holdings.is_saved(it)))
        };
        let register = candidates.max_by_key(gain).expect("no step needs every register");
        self.save(register);
        register
    }

    /// About how many steps it is to the value's first use `from` a position on. Leaving a loop counts as a very long way.
    fn distance(&self, value: Value, from: u32) -> u64 {
        const FAR: u64 = 1 << 32;
        let next_from = |position| self.lifetimes.uses_from(value, position).first().map(|it| it.position);
        let next = next_from(from);
        let ahead = next.map_or(FAR, |next| (next - self.position).into());
        let around = self.lifetimes.flow.innermost(self.block).map(|index| &self.lifetimes.loops[index].positions);
        match around.filter(|around| around.contains(&self.position) && next.is_none_or(|next| next >= around.end)) {
            None => ahead,
            Some(around) => match next_from(around.start).filter(|&first| first < from) {
                Some(first) => (around.end - self.position + first - around.start).into(),
                None => FAR + ahead,
            },
        }
    }
}
