//! Checks the rules of the SSA form, which every pass may count on and must keep. Unreachable blocks are ignored.

use std::fmt;

use jaot_classfile::Kind::{self, Int, Long, Reference};
use jaot_classfile::Operator;

use crate::{Access, Block, Builtin, Callee, Dominators, Exit, Function, Location, Op, Order, Range, Type, Value};

/// The first broken rule that was found.
#[derive(Debug)]
pub struct Violation {
    pub block: Block,
    /// The guilty instruction or exit, in the text form.
    pub line: String,
    pub problem: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "in {}, `{}`: {}", self.block, self.line, self.problem)
    }
}

impl std::error::Error for Violation {}

type Verdict = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($problem:tt)+) => {
        if !$holds {
            return Err(format!($($problem)+));
        }
    };
}

impl Function {
    /// Panics with the whole function, and blames `maker`, unless the function is valid.
    pub fn assert_valid(&self, maker: &str) {
        if let Err(violation) = self.verify() {
            panic!("after {maker}, {} is not valid {violation}\n{self}", self.method);
        }
    }

    pub fn verify(&self) -> Result<(), Violation> {
        let blame = |block, value: Option<Value>, problem| {
            let line =
                value.map_or_else(|| self.exit_text(block).to_string(), |it| self.instruction_text(it).to_string());
            Violation { block, line, problem }
        };
        for (index, data) in self.blocks.iter().enumerate() {
            if let Some(missing) = data.exit.successors().iter().find(|target| target.index() >= self.blocks.len()) {
                return Err(blame(Block::from_index(index), None, format!("there is no {missing}")));
            }
        }
        let order = Order::new(self);
        let dominators = Dominators::new(&order);
        let mut verifier = Verifier { function: self, order: &order, dominators, homes: vec![None; self.values.len()] };
        // Whatever dominates a use comes before it in this order.
        for &block in &order.blocks {
            let data = &self[block];
            for &value in &data.parameters {
                verifier.parameter(block, value).map_err(|problem| blame(block, Some(value), problem))?;
            }
            for &value in &data.instructions {
                verifier.instruction(block, value).map_err(|problem| blame(block, Some(value), problem))?;
            }
            verifier.exit(block).map_err(|problem| blame(block, None, problem))?;
        }
        Ok(())
    }
}

struct Verifier<'a> {
    function: &'a Function,
    order: &'a Order,
    dominators: Dominators,
    /// For each value that has been defined so far, the block from which on it exists.
    homes: Vec<Option<Block>>,
}

impl Verifier<'_> {
    fn parameter(&mut self, block: Block, value: Value) -> Verdict {
        let parameter = &self.function[value];
        require!(parameter.op == Op::Parameter && parameter.kind.is_some(), "it is listed as a parameter");
        self.define(value, block)
    }

    fn instruction(&mut self, block: Block, value: Value) -> Verdict {
        let (function, instruction) = (self.function, &self.function[value]);
        let kinds = self.kinds_of(&instruction.arguments, block)?;
        require!(fits(instruction.op, &kinds, instruction.kind), "it cannot take {kinds:?} to {:?}", instruction.kind);
        if let Op::Link(cell) | Op::Appendix(cell) = instruction.op {
            require!(cell < function.cells, "the function has no such cell");
        }
        self.frames(value)?;
        let home = match function[block].exit {
            Exit::Catch([normal, _]) if function[block].instructions.last() == Some(&value) => normal,
            _ => block,
        };
        self.define(value, home)
    }

    fn define(&mut self, value: Value, home: Block) -> Verdict {
        require!(self.homes[value.index()].replace(home).is_none(), "it is in the function twice");
        let instruction = &self.function[value];
        let suits = match (instruction.known, instruction.kind) {
            (Type::Integer(range), Some(kind @ (Int | Long))) => range.meet(Range::of_kind(kind)) == Some(range),
            (Type::Instance(_) | Type::Null, Some(Reference)) | (Type::Any, _) | (Type::Never, Some(_)) => true,
            _ => false,
        };
        require!(suits, "its type does not suit its kind");
        Ok(())
    }

    fn frames(&self, value: Value) -> Verdict {
        let (function, instruction) = (self.function, &self.function[value]);
        let Some(mut id) = instruction.frame else {
            require!(!instruction.op.is_safepoint(), "it can reach the runtime, but has no frame");
            return Ok(());
        };
        require!(id.index() < function.frames.len(), "there is no such frame");
        while let Some(caller) = function[id].caller {
            require!(caller < id, "a frame comes before its caller's");
            id = caller;
        }
        require!(function[id].method == function.method, "its outermost frame is of another method");
        Ok(())
    }

    /// Also checks that the operands exist at this point of the block.
    fn kinds_of(&self, operands: &[Value], block: Block) -> Result<Vec<Kind>, String> {
        let kind_of = |&operand: &Value| {
            require!(operand.index() < self.homes.len(), "there is no {operand}");
            let is_here = self.homes[operand.index()].is_some_and(|home| self.dominators.dominates(home, block));
            require!(
                is_here || self.function.constant(operand).is_some(),
                "{operand} is not defined on every way here"
            );
            self.function[operand].kind.ok_or_else(|| format!("{operand} has no value"))
        };
        operands.iter().map(kind_of).collect()
    }

    fn exit(&self, block: Block) -> Verdict {
        let (function, exit) = (self.function, &self.function[block].exit);
        let expected = match exit {
            Exit::Jump(target, _) => function[*target].parameters.iter().flat_map(|&it| function[it].kind).collect(),
            Exit::Branch { .. } | Exit::Switch { .. } => vec![Int],
            Exit::Return(_) => Vec::from_iter(function.result),
            Exit::Catch(_) | Exit::Unreachable => Vec::new(),
        };
        let kinds = self.kinds_of(exit.operands(), block)?;
        require!(kinds == expected, "it has {kinds:?} where {expected:?} belongs");
        for &target in exit.successors() {
            require!(target != Function::ENTRY, "nothing may lead back to the entry");
            if !matches!(exit, Exit::Jump(..)) {
                require!(self.order.predecessors(target).len() == 1, "the edge to {target} is critical");
                require!(function[target].parameters.is_empty(), "{target} has parameters, which only a jump can pass");
            }
        }
        match exit {
            Exit::Switch { cases, targets, chances, .. } => {
                require!(chances.is_empty() || chances.len() == targets.len(), "only some targets have a chance");
                require!(cases.is_sorted_by(|one, next| one.0 < next.0), "its cases are not in ascending order");
            }
            Exit::Catch(_) => {
                let can_throw = function[block].instructions.last().is_some_and(|&last| function[last].op.can_throw());
                require!(can_throw, "the block does not end with an instruction that can throw");
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whether an instruction in a block can take and give these kinds.
fn fits(op: Op, arguments: &[Kind], result: Option<Kind>) -> bool {
    let is = |takes: &[Kind], gives: Option<Kind>| arguments == takes && result == gives;
    let accesses = |access: Access, values: usize, gives: bool| {
        let kind = access.storage.kind();
        is(&[address(access.location), &[kind; 2][..values]].concat(), gives.then_some(kind))
    };
    // Arithmetic takes its kind from its first argument.
    let own = arguments.first().copied().unwrap_or(Int);
    let (is_number, is_integer) = (own != Reference, matches!(own, Int | Long));
    match op {
        Op::Parameter | Op::Const(_) => false,

        Op::Arithmetic(Operator::Shl | Operator::Shr | Operator::Ushr) => is_integer && is(&[own, Int], Some(own)),
        Op::Arithmetic(Operator::And | Operator::Or | Operator::Xor) => is_integer && is(&[own; 2], Some(own)),
        Op::Arithmetic(_) => is_number && is(&[own; 2], Some(own)),
        Op::Negate => is_number && is(&[own], Some(own)),
        Op::Convert(storage) => is_number && is(&[own], Some(storage.kind())),
        Op::Compare { .. } | Op::Test(_) => is(&[own; 2], Some(Int)),
        Op::Builtin(Builtin::Reinterpret) => arguments.len() == 1 && result.is_some_and(|kind| kind != own),
        Op::Builtin(Builtin::BitCount | Builtin::LeadingZeros | Builtin::TrailingZeros) => {
            is_integer && is(&[own], Some(Int))
        }
        Op::Builtin(Builtin::Minimum | Builtin::Maximum) => is_integer && is(&[own; 2], Some(own)),
        Op::Builtin(Builtin::MultiplyHigh | Builtin::UnsignedMultiplyHigh) => is(&[Long; 2], Some(Long)),
        Op::Builtin(_) => is_number && is(&[own], Some(own)),
        Op::Select => matches!(result, Some(kind @ (Int | Long | Reference)) if arguments == [Int, kind, kind]),

        Op::Length | Op::ClassOf | Op::InstanceOf { .. } => is(&[Reference], Some(Int)),
        Op::Storable => is(&[Reference; 2], Some(Int)),
        Op::VtableEntry { .. } | Op::InterfaceEntry { .. } => is(&[Int], Some(Int)),

        Op::Load(access) => accesses(access, 0, true),
        Op::Store(access) => accesses(access, 1, false),
        Op::CompareExchange(access) => accesses(access, 2, true),
        Op::Exchange(access) | Op::FetchAdd(access) => accesses(access, 1, true),
        Op::Address(access) => is(address(access.location), Some(Long)),
        Op::Prefetch(_) => is(&[Long], None),
        Op::Move => is(&[Reference, Long, Reference, Long, Long], None),

        Op::Fence(_) | Op::Initialize(_) | Op::Poll => is(&[], None),
        Op::Publish | Op::KeepAlive | Op::RegisterFinalizer | Op::MonitorEnter | Op::MonitorExit => {
            is(&[Reference], None)
        }
        Op::Check { .. } => arguments.first() == Some(&Int) && result.is_none(),
        Op::New { .. } | Op::Appendix(_) => is(&[], Some(Reference)),
        Op::NewArray(_) => is(&[Int; 2], Some(Reference)),
        Op::Mirror => is(&[Int], Some(Reference)),
        Op::Link(_) => is(&[], Some(Int)),
        Op::Call(Callee::Indirect) => arguments.first() == Some(&Int),
        Op::Call(Callee::Selected(..)) => arguments.first() == Some(&Reference),
        Op::Call(Callee::Direct(_)) | Op::Helper(_) => true,
        Op::Leaf(_) | Op::Pure(_) => result.is_some(),

        Op::Lanes(lanes, lane) => {
            let (takes, gives) = lanes.signature(lane);
            lanes.exists_for(lane) && is(&takes, Some(gives))
        }
        Op::LoadPart(_) => is(&[Reference, Long], Some(Kind::Double)),
        Op::StorePart(_) => is(&[Reference, Long, Kind::Double], None),
        Op::Box(_) => arguments.starts_with(&[Int, Int, Kind::Double]) && result == Some(Reference),
    }
}

fn address(location: Location) -> &'static [Kind] {
    match location {
        Location::Static { .. } | Location::Thread(_) => &[],
        Location::Field { .. } | Location::Header(_) => &[Reference],
        Location::Record(_) => &[Int],
        Location::Card => &[Long],
        Location::Element(_) => &[Reference, Int],
        Location::Raw => &[Reference, Long],
    }
}
