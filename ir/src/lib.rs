//! The Java-aware SSA form that sits between bytecode and machine code.
//!
//! A [`Function`] is one method with its callees inlined. It names classes and methods by [`Symbol`] and carries
//! every offset that it needs, so it alone determines the machine code, and its hash is that code's key in the cache.
//!
//! Blocks take parameters in place of phis. There are no critical edges: a block with several successors is their
//! only predecessor, so only a jump passes arguments, and what a branch proves holds throughout its target.
//! [`Function::verify`] checks these rules and the rest. A function can be printed as text, and parsed from it.

mod frequency;
mod graph;
mod lanes;
mod literal;
mod loops;
mod names;
mod op;
mod symbol;
mod text;
mod types;
mod verify;

use std::ops::{Index, IndexMut};

pub use frequency::Frequencies;
pub use graph::{Dominators, Order};
use jaot_classfile::Kind;
pub use lanes::{Boxing, Lanes, PART_SIZE};
pub use literal::StringContents;
pub use loops::Loop;
pub use names::{ClassId, Identified, MethodName};
pub use op::{Access, Builtin, Callee, Const, Location, MemoryOrder, Op, Predicate, TypeTest, Where};
use smallvec::SmallVec;
pub use symbol::{Lookup, Symbol};
pub use text::ParseError;
pub use types::{Classes, Instance, Range, Type};
pub use verify::Violation;

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident => $table:ident: $item:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        impl $name {
            pub fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Function {
            type Output = $item;

            fn index(&self, id: $name) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$name> for Function {
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self.$table[id.index()]
            }
        }
    };
}

index_type! {
    /// An instruction, and the value that it gives. Constants belong to no block.
    Value => values: Instruction
}
index_type! { Block => blocks: BlockData }
index_type! { FrameId => frames: Frame }

#[derive(Debug, Hash)]
pub struct Function {
    pub method: MethodName,
    pub result: Option<Kind>,
    pub values: Vec<Instruction>,
    /// The first is the entry, whose parameters are the method's.
    pub blocks: Vec<BlockData>,
    pub frames: Vec<Frame>,
    /// How many [link cells](jaot_abi::calls::LinkCell) it uses.
    pub cells: u32,
    /// Whether it is worth the time and the size of LLVM's costlier optimisations.
    pub is_hot: bool,
    /// Whether it is only [one loop](jaot_abi::loops) of its method.
    pub is_loop: bool,
}

pub type Arguments = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, Hash)]
pub struct Instruction {
    pub op: Op,
    pub arguments: Arguments,
    pub kind: Option<Kind>,
    /// What its value is in every run that gets here, and so at every use. A test further down adds nothing to this.
    /// It may rest on a test further up, so whoever makes the instruction run in more cases must reset it.
    pub known: Type,
    /// Where in the bytecode an instruction that can reach the runtime is.
    pub frame: Option<FrameId>,
}

/// A position in a method, and the call that the method was inlined at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub method: MethodName,
    pub bci: u16,
    pub caller: Option<FrameId>,
}

#[derive(Clone, Debug, Default, Hash)]
pub struct BlockData {
    pub parameters: Vec<Value>,
    pub instructions: Vec<Value>,
    pub exit: Exit,
}

#[derive(Clone, Debug, Default, Hash)]
pub enum Exit {
    Jump(Block, Vec<Value>),
    /// Goes to the first target if the condition is nonzero, which `chance` is the chance of.
    Branch {
        condition: Value,
        targets: [Block; 2],
        chance: Option<Chance>,
    },
    /// Each case has an index into the targets, of which the first is the default. There is a chance for each target, or
    /// for none.
    Switch {
        key: Value,
        cases: Vec<(i32, u32)>,
        targets: Vec<Block>,
        chances: Vec<Chance>,
    },
    /// Goes to the second target if the block's last instruction throws; its result exists only in the first.
    /// Any other instruction that throws leaves the function.
    Catch([Block; 2]),
    Return(Option<Value>),
    #[default]
    Unreachable,
}

/// A probability, coarse enough that similar profiles give the same code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chance(u16);

impl Chance {
    const CERTAIN: u16 = 1 << 10;

    pub fn of(probability: f64) -> Self {
        Self(((probability * f64::from(Self::CERTAIN)) as u16).clamp(1, Self::CERTAIN - 1))
    }

    pub fn usually(outcome: bool) -> Self {
        Self::of(if outcome { 0.97 } else { 0.03 })
    }

    pub fn opposite(self) -> Self {
        Self(Self::CERTAIN - self.0)
    }

    /// The chance that this and then the other happens.
    pub fn and(self, other: Self) -> Self {
        Self::of(f64::from(self.0) * f64::from(other.0) / f64::from(Self::CERTAIN).powi(2))
    }

    /// For and against.
    pub fn odds(self) -> [i32; 2] {
        [self.0.into(), self.opposite().0.into()]
    }
}

impl Exit {
    pub fn successors(&self) -> &[Block] {
        match self {
            Self::Jump(target, _) => std::slice::from_ref(target),
            Self::Branch { targets, .. } | Self::Catch(targets) => targets,
            Self::Switch { targets, .. } => targets,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [Block] {
        match self {
            Self::Jump(target, _) => std::slice::from_mut(target),
            Self::Branch { targets, .. } | Self::Catch(targets) => targets,
            Self::Switch { targets, .. } => targets,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }

    /// For an exit that leads to a merge, and so is a jump.
    pub fn jump_arguments(&mut self) -> &mut Vec<Value> {
        let Self::Jump(_, arguments) = self else { panic!("only a jump passes values") };
        arguments
    }

    /// The successors if nothing is thrown.
    pub fn normal_successors(&self) -> &[Block] {
        if let Self::Catch([normal, _]) = self { std::slice::from_ref(normal) } else { self.successors() }
    }

    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Jump(_, arguments) => arguments,
            Self::Branch { condition: value, .. } | Self::Switch { key: value, .. } => std::slice::from_ref(value),
            Self::Return(value) => value.as_slice(),
            Self::Catch(_) | Self::Unreachable => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Jump(_, arguments) => arguments,
            Self::Branch { condition: value, .. } | Self::Switch { key: value, .. } => std::slice::from_mut(value),
            Self::Return(value) => value.as_mut_slice(),
            Self::Catch(_) | Self::Unreachable => &mut [],
        }
    }
}

impl Function {
    pub const ENTRY: Block = Block(0);
    /// With more, it [is unwieldy](Self::is_unwieldy).
    pub const MAX_LOOPS: usize = 150;

    pub fn new(method: MethodName, result: Option<Kind>) -> Self {
        Self {
            method,
            result,
            values: Vec::new(),
            blocks: vec![BlockData::default()],
            frames: Vec::new(),
            cells: 0,
            is_hot: false,
            is_loop: false,
        }
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block::from_index(self.blocks.len() - 1)
    }

    /// Makes an instruction without putting it in a block.
    pub fn add_value(&mut self, op: Op, arguments: &[Value], kind: Option<Kind>) -> Value {
        self.values.push(Instruction { op, arguments: arguments.into(), kind, known: Type::Any, frame: None });
        Value::from_index(self.values.len() - 1)
    }

    pub fn add_constant(&mut self, constant: Const) -> Value {
        let value = self.add_value(Op::Const(constant), &[], Some(constant.kind()));
        self[value].known = Type::of_constant(constant);
        value
    }

    pub fn add_parameter(&mut self, block: Block, kind: Kind) -> Value {
        let parameter = self.add_value(Op::Parameter, &[], Some(kind));
        self[block].parameters.push(parameter);
        parameter
    }

    pub fn constant(&self, value: Value) -> Option<Const> {
        match self[value].op {
            Op::Const(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn int_constant(&self, value: Value) -> Option<i32> {
        match self.constant(value) {
            Some(Const::Int(int)) => Some(int),
            _ => None,
        }
    }

    pub fn kind(&self, value: Value) -> Kind {
        self[value].kind.expect("an operand has a value")
    }

    /// Whether it calls other methods, and so needs the [entry check](jaot_abi::calls).
    pub fn checks_stack(&self) -> bool {
        !self.is_loop && self.instructions().any(|instruction| matches!(instruction.op, Op::Call(_)))
    }

    /// Whether it has so many loops that LLVM's passes for them, which take quadratic time, are out of the question.
    pub fn is_unwieldy(&self) -> bool {
        Order::new(self).headers().count() > Self::MAX_LOOPS
    }

    /// For each value, the block that defines it. Constants have none.
    pub fn homes(&self) -> Vec<Option<Block>> {
        let mut homes = vec![None; self.values.len()];
        for (index, data) in self.blocks.iter().enumerate() {
            let values = data.parameters.iter().chain(&data.instructions);
            values.for_each(|value| homes[value.index()] = Some(Block::from_index(index)));
        }
        homes
    }

    /// The instructions that are in blocks.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions).map(|&value| &self[value])
    }
}
