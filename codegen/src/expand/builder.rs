//! Appends the instructions and blocks that stand in for one instruction.

use jaot_abi::calls::Helper;
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Access, Block, Chance, ClassId, Const, Exit, FrameId, Function, Location, Op, Predicate, Symbol, Value};
use smallvec::SmallVec;

/// Unfinished blocks, each with the value that has been found there.
pub type Answers = SmallVec<[(Block, Value); 4]>;

pub fn nearly_always(outcome: bool) -> Chance {
    Chance::of(if outcome { 1.0 } else { 0.0 })
}

pub struct Builder<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    /// Where the replaced instruction is in the bytecode, and where its exceptions go.
    frame: Option<FrameId>,
    handler: Option<Block>,
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function) -> Self {
        Self { function, block: Function::ENTRY, frame: None, handler: None }
    }

    pub fn stand_in_for(&mut self, replaced: Value, handler: Option<Block>) {
        (self.frame, self.handler) = (self.function[replaced].frame, handler);
    }

    pub fn keep(&mut self, value: Value) {
        self.function[self.block].instructions.push(value);
    }

    pub fn emit(&mut self, op: Op, arguments: &[Value], kind: Option<Kind>) -> Value {
        let value = self.function.add_value(op, arguments, kind);
        self.function[value].frame = self.frame.filter(|_| op.is_safepoint());
        self.keep(value);
        if let Some(handler) = self.handler.filter(|_| op.can_throw()) {
            let [normal, unwind] = [(); 2].map(|()| self.function.add_block());
            self.function[unwind].exit = Exit::Jump(handler, Vec::new());
            self.finish(Exit::Catch([normal, unwind]));
            self.block = normal;
        }
        value
    }

    pub fn compute(&mut self, op: Op, arguments: &[Value], kind: Kind) -> Value {
        self.emit(op, arguments, Some(kind))
    }

    pub fn constant(&mut self, constant: Const) -> Value {
        self.function.add_constant(constant)
    }

    pub fn int(&mut self, int: i32) -> Value {
        self.constant(Const::Int(int))
    }

    pub fn class(&mut self, class: ClassId) -> Value {
        self.constant(Const::Symbol(Symbol::Class(class)))
    }

    pub fn arithmetic(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        self.compute(Op::Arithmetic(operator), &[left, right], self.function.kind(left))
    }

    /// Arithmetic with a number, which becomes a constant of the kind that the operator takes.
    pub fn apply(&mut self, operator: Operator, left: Value, right: impl Into<i64>) -> Value {
        let is_shift = matches!(operator, Operator::Shl | Operator::Shr | Operator::Ushr);
        let right = match self.function.kind(left) {
            Kind::Long if !is_shift => self.constant(Const::Long(right.into())),
            _ => self.int(right.into() as i32),
        };
        self.arithmetic(operator, left, right)
    }

    pub fn convert(&mut self, value: Value, to: Storage) -> Value {
        self.compute(Op::Convert(to), &[value], to.kind())
    }

    pub fn equal(&mut self, left: Value, right: Value) -> Value {
        self.compute(Op::Test(Predicate::Equal), &[left, right], Kind::Int)
    }

    /// Whether a value is zero or null.
    pub fn is_zero(&mut self, value: Value) -> Value {
        let zero = self.constant(Const::zero(self.function.kind(value)));
        self.equal(value, zero)
    }

    pub fn load(&mut self, access: Access, address: &[Value]) -> Value {
        self.compute(Op::Load(access), address, access.storage.kind())
    }

    pub fn store(&mut self, location: Location, storage: Storage, arguments: &[Value]) {
        self.emit(Op::Store(Access::plain(location, storage)), arguments, None);
    }

    pub fn class_of(&mut self, object: Value) -> Value {
        self.compute(Op::ClassOf, &[object], Kind::Int)
    }

    pub fn read_record(&mut self, storage: Storage, address: Value, offset: usize) -> Value {
        self.load(Access::plain(Location::Record(offset as u32), storage), &[address])
    }

    pub fn check(&mut self, condition: Value, expected: bool, failure: Helper, details: &[Value]) {
        self.emit(Op::Check { expected, failure }, &[&[condition], details].concat(), None);
    }

    pub fn finish(&mut self, exit: Exit) {
        self.function[self.block].exit = exit;
    }

    /// Goes on where the condition does not hold, and gives the block for where it does.
    pub fn branch_off(&mut self, condition: Value, chance: Option<Chance>) -> Block {
        let targets @ [yes, no] = [(); 2].map(|()| self.function.add_block());
        self.finish(Exit::Branch { condition, targets, chance });
        self.block = no;
        yes
    }

    /// Goes on in a block that all of these jump to.
    pub fn join(&mut self, blocks: &[Block]) {
        if let &[only] = blocks {
            self.block = only;
        } else {
            self.block = self.function.add_block();
            blocks.iter().for_each(|&block| self.function[block].exit = Exit::Jump(self.block, Vec::new()));
        }
    }

    /// Goes on with whichever answer was found.
    pub fn merge(&mut self, answers: Answers) -> Value {
        let (first, answer) = answers[0];
        if answers.len() == 1 {
            self.block = first;
            return answer;
        }
        self.block = self.function.add_block();
        for (block, answer) in answers {
            self.function[block].exit = Exit::Jump(self.block, vec![answer]);
        }
        self.function.add_parameter(self.block, self.function.kind(answer))
    }

    /// Ends the answers' blocks, so that the true ones lead to the first target and the false ones to the second.
    pub fn branch_on(&mut self, answers: Answers, targets: [Block; 2], chance: Option<Chance>) {
        if let [(block, condition)] = answers[..] {
            self.function[block].exit = Exit::Branch { condition, targets, chance };
            return;
        }
        let [yes, no] = targets.map(|target| move || Exit::Jump(target, Vec::new()));
        for (block, answer) in answers {
            self.block = block;
            let known = self.function.int_constant(answer);
            if known.is_none() {
                let holds = self.branch_off(answer, chance);
                self.function[holds].exit = yes();
            }
            self.finish(if known.is_some_and(|int| int != 0) { yes() } else { no() });
        }
    }

    /// Goes on where the answer is as expected.
    pub fn check_each(&mut self, answers: Answers, expected: bool, failure: Helper, details: &[Value]) {
        let is_expected = |&(_, answer): &(Block, Value)| self.function.int_constant(answer) == Some(expected.into());
        let (passed, open): (Answers, Answers) = answers.into_iter().partition(is_expected);
        let mut blocks: SmallVec<[Block; 4]> = passed.into_iter().map(|(block, _)| block).collect();
        if !open.is_empty() {
            let condition = self.merge(open);
            self.check(condition, expected, failure, details);
            blocks.push(self.block);
        }
        self.join(&blocks);
    }
}
