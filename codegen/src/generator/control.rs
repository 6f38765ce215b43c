//! Blocks and the ways between them.

use jaot_ir::{Block, Chance, Exit, Function, Predicate};

use super::{Backend, Generator, Step};
use crate::allocator::{Allocator, Bank, Move, Place, Register};
use crate::assembler::{Label, Section};

/// So many cases are tested for one by one.
const MAX_LINEAR_CASES: usize = 4;
/// So many of the commonest cases may be tested for before the rest are searched.
const MAX_EARLY_CASES: usize = 2;
/// A jump table may have this many entries for each case.
const MAX_TABLE_SPREAD: usize = 3;

impl<B: Backend> Generator<'_, B> {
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
        let places = || B::JAVA.places(parameters.iter().map(|&it| function.kind(it)), Place::Incoming);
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
                let (holds, flow) = (B::condition(self, condition), self.lifetimes.flow);
                let usually_holds = flow.frequency(yes) >= flow.frequency(no);
                let [first, second] = if usually_holds { [yes, no] } else { [no, yes] };
                self.code.jump_if(if usually_holds { holds } else { !holds }, first);
                self.code.jump(second);
            }
            Exit::Switch { key, ref cases, ref targets, ref chances } => {
                let (key, mut cases) = (self.register(key), cases.clone());
                for (case, target) in take_commonest(&mut cases, chances) {
                    self.jump_if_equal(key, case, targets[target as usize].into());
                }
                let cases: Vec<_> = cases.iter().map(|&(key, it)| (key, targets[it as usize].into())).collect();
                self.switch(key, &cases, targets[0].into());
            }
            Exit::Catch([normal, _]) => self.code.jump(normal),
            Exit::Return(Some(value)) => {
                let (kind, source) = (self.function.kind(value), self.allocator.place(value));
                let target = Place::Register(B::BANKS[Bank::from(kind) as usize].result);
                B::copy(self, Move { kind, target, source });
            }
            Exit::Unreachable => B::trap(&mut self.code),
        }
    }

    /// The cases are in order.
    fn switch(&mut self, key: Register, cases: &[(i32, Label)], default: Label) {
        if cases.len() <= MAX_LINEAR_CASES {
            cases.iter().for_each(|&(case, target)| self.jump_if_equal(key, case, target));
            self.code.jump(default);
        } else if cases[cases.len() - 1].0.abs_diff(cases[0].0) as usize <= MAX_TABLE_SPREAD * cases.len() {
            self.jump_through_table(key, cases, default);
        } else {
            let ((low, high), upper_half) = (cases.split_at(cases.len() / 2), self.code.label());
            let is_low = B::test_int(&mut self.code, Predicate::Less, key, high[0].0);
            self.code.jump_if(!is_low, upper_half);
            self.switch(key, low, default);
            self.code.bind(upper_half);
            self.switch(key, high, default);
        }
    }

    fn jump_if_equal(&mut self, key: Register, case: i32, target: Label) {
        let is_equal = B::test_int(&mut self.code, Predicate::Equal, key, case);
        self.code.jump_if(is_equal, target);
    }

    fn jump_through_table(&mut self, key: Register, mut cases: &[(i32, Label)], default: Label) {
        let (first, last, table) = (cases[0].0, cases[cases.len() - 1].0, self.code.label());
        B::jump_through_table(&mut self.code, key, first..=last, table, default);

        let section = self.code.switch_to(Section::DATA);
        self.code.bind(table);
        for key in first..=last {
            let case = if cases[0].0 == key { cases.split_off_first() } else { None };
            self.code.distance(table, case.map_or(default, |&(_, target)| target));
        }
        self.code.switch_to(section);
    }

    /// Writes code after all the blocks, for when a condition holds. It must not change what the registers hold.
    pub fn out_of_line_if(&mut self, condition: B::Condition, write: impl FnOnce(&mut Self)) {
        let start = self.code.label();
        self.code.jump_if(condition, start);
        let section = self.code.switch_to(Section::OUT_OF_LINE);
        self.code.bind(start);
        write(self);
        self.code.switch_to(section);
    }

    /// The same for code that comes back, at its end or by a jump to the label that it is given.
    pub fn detour_if(&mut self, condition: B::Condition, write: impl FnOnce(&mut Self, Label)) {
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
