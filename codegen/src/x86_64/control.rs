//! Blocks and the ways between them.

use jaot_ir::{Block, Chance, Exit, Function};

use super::assembler::{Label, Section};
use super::encoding::{Binary, Condition, Memory, Operand, Width};
use super::registers::{BANKS, JAVA, R10, R11};
use super::{Generator, Step};
use crate::allocator::{Allocator, Bank, Place, Register};

/// So many cases are tested for one by one.
const MAX_LINEAR_CASES: usize = 4;
/// So many of the commonest cases may be tested for before the rest are searched.
const MAX_EARLY_CASES: usize = 2;
/// A jump table may have this many entries for each case.
const MAX_TABLE_SPREAD: usize = 3;

impl Generator<'_> {
    /// Generates all of a block but a jump or a return at its end.
    pub(super) fn block(&mut self, block: Block) {
        let data = &self.function[block];
        self.code.switch_to(block);
        self.code.bind(block.into());
        if block == Function::ENTRY {
            self.receive_parameters();
        }
        self.allocate(|allocator| allocator.enter(block));
        for position in self.lifetimes.blocks[block.index()].positions.clone() {
            let value = self.lifetimes.steps[position as usize].value;
            let handler = match data.exit {
                Exit::Catch([_, unwind]) if value.is_none() || value.as_ref() == data.instructions.last() => {
                    Some(unwind)
                }
                _ => None,
            };
            self.step = Step { block, position, value: value.unwrap_or(self.step.value), handler };
            self.allocate(|allocator| allocator.begin(position, handler));
            match value {
                Some(_) => {
                    self.instruction();
                    self.allocator.release_inputs();
                }
                None => self.exit(&data.exit),
            }
        }
        self.allocator.leave();
    }

    /// Adds a block's jump, once it is known where every block wants its values.
    pub(super) fn complete(&mut self, block: Block) {
        if let Exit::Jump(target, _) = self.function[block].exit {
            self.code.switch_to(block);
            self.allocate(|allocator| allocator.conform(block, target));
            self.code.jump(target);
        }
    }

    fn receive_parameters(&mut self) {
        let function = self.function;
        let parameters = &function[Function::ENTRY].parameters;
        let places = || JAVA.places(parameters.iter().map(|&it| function.kind(it)), Place::Incoming);
        for (&parameter, place) in parameters.iter().zip(places()) {
            if let Place::Register(register) = place {
                self.clean(parameter, register);
            }
        }
        self.allocate(|allocator: &mut Allocator| allocator.receive(places()));
    }

    fn exit(&mut self, exit: &Exit) {
        match *exit {
            Exit::Jump(..) | Exit::Return(None) => {}
            Exit::Branch { condition, targets: [yes, no], .. } => {
                // If neither falls through, the likelier takes only one jump.
                let (holds, flow) = (self.condition(condition), self.lifetimes.flow);
                let usually_holds = flow.frequency(yes) >= flow.frequency(no);
                let [first, second] = if usually_holds { [yes, no] } else { [no, yes] };
                self.code.jump_if(holds.is(usually_holds), first);
                self.code.jump(second);
            }
            Exit::Switch { key, ref cases, ref targets, ref chances } => {
                let (key, mut cases) = (self.register(key), cases.clone());
                for (case, target) in take_commonest(&mut cases, chances) {
                    self.code.cmp(Width::Dword, key, Operand::Number(case.into()));
                    self.code.jump_if(Condition::EQUAL, targets[target as usize]);
                }
                let cases: Vec<_> = cases.iter().map(|&(key, it)| (key, targets[it as usize].into())).collect();
                self.switch(key, &cases, targets[0].into());
            }
            Exit::Catch([normal, _]) => self.code.jump(normal),
            Exit::Return(Some(value)) => {
                let register = BANKS[Bank::from(self.function.kind(value)) as usize].result;
                self.code.mov(self.width(value), register, self.place(value));
            }
            Exit::Unreachable => self.code.trap(),
        }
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
        self.code.lea(Width::Dword, R10, Memory::at(key, first.wrapping_neg()));
        self.code.binary(Binary::Cmp, Width::Dword, R10, Operand::Number(last.abs_diff(first).into()));
        self.code.jump_if(Condition::ABOVE, default);
        self.code.lea(Width::Qword, R11, Operand::Local(table));
        self.code.extend(Width::Dword, true, R10, Memory::indexed(R11, R10, 2, 0));
        self.code.binary(Binary::Add, Width::Qword, R10, R11);
        self.code.jump_to_register(R10);

        let section = self.code.switch_to(Section::DATA);
        self.code.bind(table);
        for key in first..=last {
            let case = if cases[0].0 == key { cases.split_off_first() } else { None };
            self.code.distance(table, case.map_or(default, |&(_, target)| target));
        }
        self.code.switch_to(section);
    }

    /// Writes code after all the blocks, for when the flags meet a condition. It must not change what the registers hold.
    pub(super) fn out_of_line_if(&mut self, condition: Condition, write: impl FnOnce(&mut Self)) {
        let start = self.code.label();
        self.code.jump_if(condition, start);
        let section = self.code.switch_to(Section::OUT_OF_LINE);
        self.code.bind(start);
        write(self);
        self.code.switch_to(section);
    }

    /// The same for code that comes back, at its end or by a jump to the label that it is given.
    pub(super) fn detour_if(&mut self, condition: Condition, write: impl FnOnce(&mut Self, Label)) {
        let back = self.code.label();
        self.out_of_line_if(condition, |this| {
            write(this, back);
            this.code.jump(back);
        });
        self.code.bind(back);
    }
}

/// Takes out the cases that are worth a test before the others: each has half of what those before it leave.
fn take_commonest(cases: &mut Vec<(i32, u32)>, chances: &[Chance]) -> Vec<(i32, u32)> {
    let weight = |target: u32| chances.get(target as usize).map_or(0, |chance| chance.odds()[0]);
    let mut left: i32 = (0..chances.len() as u32).map(weight).sum();
    let take = || {
        let (position, &(_, target)) = cases.iter().enumerate().max_by_key(|(_, case)| weight(case.1))?;
        let is_alone = cases.iter().filter(|case| case.1 == target).count() == 1;
        let is_common = 2 * weight(target) > left;
        left -= weight(target);
        (is_alone && is_common).then(|| cases.remove(position))
    };
    std::iter::from_fn(take).take(MAX_EARLY_CASES).collect()
}
