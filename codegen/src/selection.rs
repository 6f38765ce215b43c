//! Chooses the instructions that become part of others. Conditions do on any processor, and its [`Patterns`] name the rest.

use std::marker::PhantomData;

use fixedbitset::FixedBitSet;
use jaot_abi::calls::leaf;
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Access, Builtin, Callee, Const, Exit, Function, Location, Op, Order, Value};
use smallvec::{SmallVec, smallvec};

use crate::allocator::{self, Place, Register};
use crate::convention::Registers;
use crate::grouped::Grouped;

/// The instructions that a step could absorb, if one of them came just before it.
pub type Candidates = SmallVec<[Value; 2]>;

/// What a processor can do in one instruction.
pub trait Patterns: Registers + Sized {
    /// The arithmetic that is part of an instruction, if nothing else uses any of it. `before` is what comes before the
    /// instruction in its block.
    fn parts_of<'a>(selection: &Selection<'a, Self>, value: Value, before: &'a [Value]) -> &'a [Value];

    /// The loads that could be part of an instruction other than a check or a call.
    fn candidates_of(selection: &Selection<Self>, value: Value) -> Candidates;

    /// Whether the last argument of a location is an int that an access reads from the whole of its register.
    fn needs_zeros_above(location: Location) -> bool;

    /// Whether there is an instruction for an operation that would otherwise call the C library.
    fn has_instruction(op: Op) -> bool;
}

pub struct Selection<'a, P> {
    pub function: &'a Function,
    absorbed: FixedBitSet,
    /// The ints that become part of an address, and so must have zeros in the upper half of their register.
    addressing: FixedBitSet,
    /// For each value, how often it is used, and how often as a condition.
    uses: Vec<u32>,
    tests: Vec<u32>,
    patterns: PhantomData<P>,
}

impl<P: Patterns> allocator::Selection for Selection<'_, P> {
    fn is_absorbed(&self, value: Value) -> bool {
        self.absorbed.contains(value.index())
    }

    fn argument_registers(&self, value: Value) -> Option<impl Iterator<Item = Option<Register>>> {
        let instruction = &self.function[value];
        let (convention, target) = match instruction.op {
            Op::Call(callee) => (P::JAVA, (callee == Callee::Indirect).then_some(Place::Register(P::TARGET))),
            _ => self.c_function(value).map(|_| (P::C, None))?,
        };
        let kinds = instruction.arguments[usize::from(target.is_some())..].iter().map(|&it| self.function.kind(it));
        let places = target.into_iter().chain(convention.places(kinds, Place::Outgoing));
        Some(places.map(|place| if let Place::Register(register) = place { Some(register) } else { None }))
    }
}

impl<'a, P: Patterns> Selection<'a, P> {
    pub fn new(function: &'a Function, order: &Order) -> Self {
        let (none, zeros) = (FixedBitSet::with_capacity(function.values.len()), vec![0; function.values.len()]);
        let mut selection = Self {
            function,
            absorbed: none.clone(),
            addressing: none,
            uses: zeros.clone(),
            tests: zeros,
            patterns: PhantomData,
        };
        for data in order.blocks.iter().map(|&block| &function[block]) {
            for instruction in data.instructions.iter().map(|&value| &function[value]) {
                selection.count(&instruction.arguments, matches!(instruction.op, Op::Check { .. } | Op::Select));
            }
            selection.count(data.exit.operands(), matches!(data.exit, Exit::Branch { .. }));
        }
        for data in order.blocks.iter().rev().map(|&block| &function[block]) {
            selection.absorb_in(&data.instructions, &data.exit);
        }
        selection.follow_addressing(order);
        selection
    }

    pub fn is_addressing(&self, value: Value) -> bool {
        self.addressing.contains(value.index())
    }

    fn count(&mut self, arguments: &[Value], starts_with_condition: bool) {
        arguments.iter().for_each(|argument| self.uses[argument.index()] += 1);
        if starts_with_condition {
            self.tests[arguments[0].index()] += 1;
        }
    }

    pub fn is_used_once(&self, value: Value) -> bool {
        self.uses[value.index()] == 1
    }

    /// A load is only absorbed by the very next step, so it keeps its place among the accesses to memory.
    fn absorb_in(&mut self, instructions: &'a [Value], exit: &Exit) {
        let mut candidates = match *exit {
            Exit::Branch { condition, .. } => self.candidates_of_condition(condition),
            _ => Candidates::new(),
        };
        for (position, &value) in instructions.iter().enumerate().rev() {
            let (instruction, index) = (&self.function[value], value.index());
            if self.uses[index] == 0 && instruction.op.is_removable() {
                instruction.arguments.iter().for_each(|argument| self.uses[argument.index()] -= 1);
                if instruction.op == Op::Select {
                    self.tests[instruction.arguments[0].index()] -= 1;
                }
                self.absorbed.insert(index);
                continue;
            }
            self.note_addressing(value);
            let parts = P::parts_of(self, value, &instructions[..position]);
            if parts.iter().all(|&part| self.is_used_once(part)) {
                self.absorbed.extend(parts.iter().map(|part| part.index()));
            }
            if self.absorbed.contains(index) {
                continue;
            }
            if matches!(instruction.op, Op::Test(_)) && self.uses[index] == self.tests[index] {
                self.absorbed.insert(index);
            } else if candidates.contains(&value) && self.is_used_once(value) {
                self.absorbed.insert(index);
                candidates.clear();
            } else {
                candidates = self.candidates_of(value);
            }
        }
    }

    fn candidates_of(&self, value: Value) -> Candidates {
        let instruction = &self.function[value];
        match instruction.op {
            Op::Check { .. } => self.candidates_of_condition(instruction.arguments[0]),
            Op::Call(Callee::Indirect) if is_record_load(self.function, instruction.arguments[0]) => {
                smallvec![instruction.arguments[0]]
            }
            _ => P::candidates_of(self, value),
        }
    }

    fn candidates_of_condition(&self, condition: Value) -> Candidates {
        match self.function[condition].op {
            Op::Test(_) if self.is_used_once(condition) => self.candidates_of(condition),
            Op::Storable | Op::Pure(leaf::IS_SUBTYPE) => smallvec![condition],
            _ => Candidates::new(),
        }
    }

    /// Whether the operands of an `and` are a load and the mask that undoes its extension of the sign.
    pub fn is_unsigned_load(&self, operands: &[Value]) -> bool {
        let storage = self.absorbable(operands[0]);
        matches!(
            (storage, self.function.int_constant(operands[1])),
            (Some(Storage::Byte), Some(0xff)) | (Some(Storage::Short), Some(0xffff))
        )
    }

    /// What a load reads, if it can be part of another instruction. A raw one may fault, and the runtime then has to
    /// understand the instruction.
    pub fn absorbable(&self, value: Value) -> Option<Storage> {
        read_by(self.function, value).filter(|it| it.location != Location::Raw).map(|it| it.storage)
    }

    /// The function with the C convention that an instruction calls.
    pub fn c_function(&self, value: Value) -> Option<&'static str> {
        let by_kind = |float, double| match self.function.kind(value) {
            Kind::Float => Some(float),
            Kind::Double => Some(double),
            _ => None,
        };
        match self.function[value].op {
            op if P::has_instruction(op) => None,
            Op::Pure(leaf::IS_SUBTYPE) => None,
            Op::Leaf(name) | Op::Pure(name) => Some(name),
            Op::Move => Some("memmove"),
            Op::Arithmetic(Operator::Rem) => by_kind("fmodf", leaf::REMAINDER),
            Op::Builtin(Builtin::Floor) => by_kind("floorf", "floor"),
            Op::Builtin(Builtin::Ceiling) => by_kind("ceilf", "ceil"),
            Op::Builtin(Builtin::RoundToEven) => by_kind("rintf", "rint"),
            _ => None,
        }
    }

    fn note_addressing(&mut self, value: Value) {
        let instruction = &self.function[value];
        if let Op::Load(it)
        | Op::Store(it)
        | Op::Address(it)
        | Op::CompareExchange(it)
        | Op::Exchange(it)
        | Op::FetchAdd(it) = instruction.op
            && P::needs_zeros_above(it.location)
        {
            self.addressing.insert(instruction.arguments[it.location.argument_count() - 1].index());
        }
    }

    /// An argument may stay in its register as it becomes a parameter.
    fn follow_addressing(&mut self, order: &Order) {
        let function = self.function;
        let is_parameter = |&index: &usize| function.values[index].op == Op::Parameter;
        let mut pending: Vec<_> = self.addressing.ones().filter(is_parameter).collect();
        if pending.is_empty() {
            return;
        }
        let mut passed = Vec::new();
        for &block in &order.blocks {
            if let Exit::Jump(target, arguments) = &function[block].exit {
                passed.extend(
                    function[*target].parameters.iter().map(|it| it.index() as u32).zip(arguments.iter().copied()),
                );
            }
        }
        let arguments = Grouped::new(function.values.len(), &passed);
        while let Some(parameter) = pending.pop() {
            pending.extend(arguments.get(parameter).iter().map(|it| it.index()).filter(|&it| !self.addressing.put(it)));
        }
    }
}

pub fn is_commutative(operator: Operator) -> bool {
    matches!(operator, Operator::Add | Operator::Mul | Operator::And | Operator::Or | Operator::Xor)
}

fn is_record_load(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Load(Access { location: Location::Record(_), .. }))
}

/// Whether the operands of a comparison are an `and` and zero.
pub fn is_bit_test(function: &Function, operands: &[Value]) -> bool {
    function[operands[0]].op == Op::Arithmetic(Operator::And)
        && matches!(function.constant(operands[1]), Some(Const::Int(0) | Const::Long(0)))
}

/// What an instruction reads, if it is a load of any sort. Its arguments are the location's.
pub fn read_by(function: &Function, value: Value) -> Option<Access> {
    let header = |offset| Access::plain(Location::Header(offset), Storage::Int);
    match function[value].op {
        Op::Load(access) => Some(access),
        Op::ClassOf => Some(header(jaot_abi::object::CLASS_OFFSET)),
        Op::Length => Some(header(jaot_abi::object::LENGTH_OFFSET)),
        _ => None,
    }
}

/// For an `or` of two shifts that make up a rotation, what is rotated and how far to the left.
pub fn rotation(function: &Function, or: Value) -> Option<(Value, u32)> {
    let bits = if function.kind(or) == Kind::Long { i64::BITS } else { i32::BITS };
    let shift = |operator| {
        let part =
            function[or].arguments.iter().map(|&it| &function[it]).find(|it| it.op == Op::Arithmetic(operator))?;
        Some((part.arguments[0], function.int_constant(part.arguments[1])? as u32 % bits))
    };
    let (left, right) = (shift(Operator::Shl)?, shift(Operator::Ushr)?);
    (left.0 == right.0 && left.1 + right.1 == bits).then_some(left)
}

/// What an access finds in memory. The thread keeps its references as whole addresses.
pub fn storage_of(access: Access) -> Storage {
    match (access.location, access.storage) {
        (Location::Thread(_), Storage::Reference) => Storage::Long,
        (_, storage) => storage,
    }
}
