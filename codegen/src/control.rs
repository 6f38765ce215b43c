//! Blocks and the ways between them.
//!
//! A block that several jump to decides what its registers hold once all the forward jumps are known, and each of
//! those then gets the moves that it needs. A jump backwards conforms to what was decided.

use fixedbitset::FixedBitSet;

use super::assembler::Label;
use super::calls::ARGUMENTS;
use super::registers::{ALLOCATABLE, Holders};
use super::x86::Register::{self, R10, R11, Rax};
use super::x86::{Binary, Condition, Operand, Width};
use super::{Generator, layout};
use jaot_ir::{Block, Exit, Function, Order, Value};

/// So many cases are tested for one by one.
const MAX_LINEAR_CASES: usize = 4;
/// A jump table may have this many entries for each case.
const MAX_TABLE_SPREAD: usize = 3;

pub struct Edges {
    /// What the registers hold at the start of each block, and at the end of each that jumps.
    at_start: Vec<Holders>,
    at_end: Vec<Holders>,
    pub cold: FixedBitSet,
}

impl Edges {
    pub fn new(function: &Function, order: &Order) -> Self {
        let at_start = vec![Holders::default(); function.blocks.len()];
        Self { at_end: at_start.clone(), at_start, cold: layout::cold_blocks(function, order) }
    }
}

impl Generator<'_> {
    pub(super) fn generate(&mut self) {
        for (&parameter, register) in self.function[Function::ENTRY].parameters.iter().zip(ARGUMENTS) {
            self.edges.at_start[Function::ENTRY.index()].set(register, parameter);
        }
        for &block in &self.order.blocks {
            self.merge(block);
            self.code.switch_to(block);
            match block {
                Function::ENTRY => self.prologue(),
                _ => self.code.bind(block.into()),
            }
            self.start(block);
            self.instructions(block);
            self.exit(block);
        }
    }

    fn start(&mut self, block: Block) {
        let parameters = self.function[block].parameters.iter().filter(|&&it| self.lifetimes.is_used(it));
        self.live.clone_from(self.lifetimes.at_entry(block));
        self.registers.holders = self.edges.at_start[block.index()];
        for &parameter in parameters {
            self.live.insert(parameter.index());
            self.registers.holders.find(parameter).into_iter().for_each(|it| self.save_if_resident(parameter, it));
        }
        self.forget_dead_values();
    }

    fn instructions(&mut self, block: Block) {
        let data = &self.function[block];
        self.upcoming = &data.instructions;
        for (value, last_uses) in self.lifetimes.steps(block) {
            while self.upcoming.split_off_first() != Some(&value) {}
            self.current = value;
            self.handler = match data.exit {
                Exit::Catch([_, unwind]) if self.upcoming.is_empty() => Some(unwind.into()),
                _ => None,
            };
            self.begin(self.lifetimes.inputs(&self.function[value].arguments));
            last_uses.into_iter().for_each(|input| self.live.remove(input.index()));
            self.instruction();
            self.live.set(value.index(), self.lifetimes.is_used(value));
            self.forget_dead_values();
        }
    }

    fn exit(&mut self, block: Block) {
        let exit = &self.function[block].exit;
        self.begin(self.lifetimes.inputs(exit.operands()));
        let heirs = match *exit {
            Exit::Jump(target, _) => {
                self.edges.at_end[block.index()] = self.registers.holders;
                if self.order.position(target) <= self.order.position(block) {
                    self.jump(block, target);
                }
                &[][..]
            }
            Exit::Branch { condition, targets: [yes, no], .. } => {
                self.jump_on(condition, true, yes.into());
                self.code.jump(no);
                exit.successors()
            }
            Exit::Switch { key, ref cases, ref targets } => {
                let mut cases: Vec<_> = cases.iter().map(|&(key, it)| (key, targets[it as usize].into())).collect();
                cases.sort_by_key(|&(key, _)| key);
                let key = self.register(key);
                self.switch(key, &cases, targets[0].into());
                exit.successors()
            }
            // A handler starts with nothing in the registers.
            Exit::Catch([ref normal, _]) => {
                self.code.jump(*normal);
                std::slice::from_ref(normal)
            }
            Exit::Return(value) => {
                value.into_iter().for_each(|value| self.code.mov(self.width(value), Rax, self.place(value)));
                return self.epilogue();
            }
            Exit::Unreachable => return self.code.trap(),
        };
        heirs.iter().for_each(|heir| self.edges.at_start[heir.index()] = self.registers.holders);
    }

    /// Decides what the registers hold at the start of a block, if it is jumped to, and finishes those jumps.
    fn merge(&mut self, block: Block) {
        let (function, order) = (self.function, self.order);
        let is_forward_jump = |&from: &Block| {
            matches!(function[from].exit, Exit::Jump(..)) && order.position(from) < order.position(block)
        };
        let sources: Vec<Block> = order.predecessors(block).iter().copied().filter(is_forward_jump).collect();
        let Some(&leader) = sources.iter().min_by_key(|it| self.edges.cold.contains(it.index())) else { return };
        let (offered, is_loop) = (self.edges.at_end[leader.index()], order.latches(block).next().is_some());

        let mut wanted = Holders::default();
        for (register, value) in offered.iter().filter(|(_, it)| self.lifetimes.at_entry(block).contains(it.index())) {
            let is_agreed = || sources.iter().all(|it| self.edges.at_end[it.index()].get(register) == Some(value));
            if !self.lifetimes.is_resident(value) || !is_loop && is_agreed() {
                wanted.set(register, value);
            }
        }
        for (&parameter, &argument) in function[block].parameters.iter().zip(function[leader].exit.operands()) {
            let mut candidates = offered.find(argument).into_iter().chain(ALLOCATABLE);
            match candidates.find(|&register| wanted.get(register).is_none()) {
                Some(register) => wanted.set(register, parameter),
                None => self.crowded_out.extend(Some(parameter).filter(|&it| !self.lifetimes.is_resident(it))),
            }
        }
        self.edges.at_start[block.index()] = wanted;
        sources.into_iter().for_each(|source| self.jump(source, block));
    }

    fn jump(&mut self, from: Block, to: Block) {
        self.code.switch_to(from);
        self.registers.holders = self.edges.at_end[from.index()];
        let wanted = self.edges.at_start[to.index()];
        let staying = wanted.iter().filter(|(_, value)| self.lifetimes.at_entry(to).contains(value.index()));
        let passed = self.function[to].parameters.iter().zip(self.function[from].exit.operands());
        let passed =
            passed.filter(|&(&parameter, _)| self.lifetimes.is_used(parameter)).map(|(&parameter, &argument)| {
                self.move_of(argument, wanted.find(parameter).map_or_else(|| self.slot(parameter), Operand::from))
            });
        let moves = staying.map(|(register, value)| self.move_of(value, register)).chain(passed).collect();
        self.move_all(moves);
        self.code.jump(to);
    }

    /// The cases are in order.
    fn switch(&mut self, key: Register, cases: &[(i32, Label)], default: Label) {
        let number = |key: i32| Operand::Number(key.into());
        if cases.len() <= MAX_LINEAR_CASES {
            for &(case, target) in cases {
                self.code.cmp(Width::Dword, key, number(case));
                self.code.jump_if(Condition::EQUAL, target);
            }
            self.code.jump(default);
        } else if cases[cases.len() - 1].0.abs_diff(cases[0].0) as usize <= MAX_TABLE_SPREAD * cases.len() {
            self.jump_through_table(key, cases, default);
        } else {
            let ((low, high), upper_half) = (cases.split_at(cases.len() / 2), self.code.label());
            self.code.cmp(Width::Dword, key, number(high[0].0));
            self.code.jump_if(!Condition::LESS, upper_half);
            self.switch(key, low, default);
            self.code.bind(upper_half);
            self.switch(key, high, default);
        }
    }

    fn jump_through_table(&mut self, key: Register, mut cases: &[(i32, Label)], default: Label) {
        let (first, last, table) = (cases[0].0, cases[cases.len() - 1].0, self.code.label());
        self.code.lea(Width::Dword, R10, key.at(first.wrapping_neg()));
        self.code.binary(Binary::Cmp, Width::Dword, R10, Operand::Number(last.abs_diff(first).into()));
        self.code.jump_if(Condition::ABOVE, default);
        self.code.lea_label(R11, table);
        self.code.extend(
            Width::Dword,
            true,
            R10,
            Operand::Memory { base: R11, index: Some((R10, 2)), displacement: 0 },
        );
        self.code.binary(Binary::Add, Width::Qword, R10, R11);
        self.code.jump_to_register(R10);
        self.out_of_line(table, |this| {
            for key in first..=last {
                let case = if cases[0].0 == key { cases.split_off_first() } else { None };
                this.code.distance(table, case.map_or(default, |&(_, target)| target));
            }
            this.code.stop();
        });
    }

    /// Writes code after all the blocks. It must leave the registers' holders as they are.
    pub(super) fn out_of_line(&mut self, start: Label, write: impl FnOnce(&mut Self)) {
        let section = self.code.switch_to(self.code.out_of_line());
        self.code.bind(start);
        write(self);
        self.code.switch_to(section);
    }

    /// Runs a slow path if the flags meet a condition, and comes back.
    pub(super) fn detour_if(&mut self, condition: Condition, write: impl FnOnce(&mut Self)) {
        let start = self.code.label();
        self.code.jump_if(condition, start);
        let back = self.code.here();
        self.out_of_line(start, |this| {
            write(this);
            this.code.jump(back);
        });
    }

    /// The register that the next call in this block wants a value in.
    pub(super) fn preference(&self, value: Value) -> Option<Register> {
        const HORIZON: usize = 16;
        let mut upcoming = self.upcoming.iter().take(HORIZON).map(|&it| &self.function[it]);
        let call = upcoming.find(|it| super::lifetimes::clobbers_registers(it.op))?;
        super::calls::argument_registers(call.op).zip(&call.arguments).find(|(_, it)| **it == value).map(|it| it.0)
    }
}
