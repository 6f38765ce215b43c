//! The text form, for `jaot inspect` and snapshot tests.

use std::fmt::{self, Display, Formatter};

use super::{Access, Block, Callee, Const, Exit, Function, Location, MemoryOrder, Op, Order, Value};

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "function {}", self.method)?;
        for block in Order::new(self).blocks {
            let parameters = self[block].parameters.iter().map(|&value| format!("{value}: {:?}", self.kind(value)));
            writeln!(f, "{block}({}):", join(parameters))?;
            for &value in &self[block].instructions {
                self.write_instruction(f, value)?;
            }
            self.write_exit(f, &self[block].exit)?;
        }
        Ok(())
    }
}

impl Function {
    fn write_instruction(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let instruction = &self[value];
        let result = instruction.kind.map_or(String::new(), |kind| format!("{value}: {kind:?} = "));
        write!(f, "    {result}{}({})", instruction.op, self.operands(&instruction.arguments))?;
        let frames = std::iter::successors(instruction.frame, |&frame| self[frame].caller);
        for (depth, frame) in frames.enumerate() {
            let separator = if depth == 0 { "    ; at" } else { " in" };
            write!(f, "{separator} {}@{}", self[frame].method.name, self[frame].bci)?;
        }
        writeln!(f)
    }

    fn write_exit(&self, f: &mut Formatter, exit: &Exit) -> fmt::Result {
        let operands = self.operands(exit.operands());
        match exit {
            Exit::Jump(target, _) => writeln!(f, "    jump {target}({operands})"),
            Exit::Branch { targets: [yes, no], .. } => writeln!(f, "    if {operands} then {yes} else {no}"),
            Exit::Switch { cases, targets, .. } => {
                let cases = cases.iter().map(|&(key, target)| format!("{key}: {}", targets[target as usize]));
                writeln!(f, "    switch {operands} [{}] else {}", join(cases), targets[0])
            }
            Exit::Catch([normal, unwind]) => writeln!(f, "    jump {normal} catch {unwind}"),
            Exit::Return(_) => writeln!(f, "    return({operands})"),
            Exit::Unreachable => writeln!(f, "    unreachable"),
        }
    }

    fn operands(&self, values: &[Value]) -> String {
        join(values.iter().map(|&value| self.constant(value).map_or(value.to_string(), |it| it.to_string())))
    }
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for Block {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}

impl Display for Const {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Int(int) => write!(f, "{int}"),
            Self::Long(long) => write!(f, "{long}L"),
            Self::Float(bits) => write!(f, "{:?}f", f32::from_bits(bits)),
            Self::Double(bits) => write!(f, "{:?}", f64::from_bits(bits)),
            Self::Null => f.write_str("null"),
            Self::Symbol(symbol) => write!(f, "{symbol}"),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Arithmetic(operator) => write!(f, "{operator:?}"),
            Self::Convert(storage) => write!(f, "To{storage:?}"),
            Self::Compare { unordered } => write!(f, "Compare[NaN: {unordered}]"),
            Self::Test(predicate) => write!(f, "{predicate:?}"),
            Self::Builtin(builtin) => write!(f, "{builtin:?}"),
            Self::InstanceOf { test, if_null: Some(true) } => write!(f, "NullOrInstanceOf[{}]", test.class),
            Self::InstanceOf { test, .. } => write!(f, "InstanceOf[{}]", test.class),
            Self::VtableEntry { slot, method } => write!(f, "VtableEntry[{slot}: {method}]"),
            Self::InterfaceEntry { slot, method } => write!(f, "InterfaceEntry[{slot}: {method}]"),
            Self::Load(access) => write!(f, "Load[{access}]"),
            Self::Store(access) => write!(f, "Store[{access}]"),
            Self::CompareExchange(access) => write!(f, "CompareExchange[{access}]"),
            Self::Exchange(access) => write!(f, "Exchange[{access}]"),
            Self::FetchAdd(access) => write!(f, "FetchAdd[{access}]"),
            Self::Address(access) => write!(f, "Address[{access}]"),
            Self::Check { expected: true, failure } => write!(f, "{failure:?}Unless"),
            Self::Check { expected: false, failure } => write!(f, "{failure:?}If"),
            Self::New { class, .. } => write!(f, "New[{class}]"),
            Self::NewArray(_) => f.write_str("NewArray"),
            Self::Initialize(class) => write!(f, "Initialize[{class}]"),
            Self::Call(Callee::Direct(symbol)) => write!(f, "Call[{symbol}]"),
            Self::Call(Callee::Selected(method, _)) => write!(f, "CallVirtual[{method}]"),
            Self::Call(Callee::Indirect) => f.write_str("CallIndirect"),
            Self::Helper(helper) => write!(f, "{helper:?}"),
            Self::Leaf(name) | Self::Pure(name) => write!(f, "Leaf[{name}]"),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.order != MemoryOrder::Plain {
            write!(f, "{:?} ", self.order)?;
        }
        match self.location {
            Location::Field { class, offset, fresh: false } => write!(f, "{class} + {offset}"),
            Location::Field { class, offset, fresh: true } => write!(f, "fresh {class} + {offset}"),
            Location::Static { block, offset } => write!(f, "{block} + {offset}"),
            Location::Element(_) => write!(f, "{} element", self.storage.keyword()),
            Location::Raw => write!(f, "raw {}", self.storage.keyword()),
            Location::Thread(offset) => write!(f, "thread + {offset}"),
            Location::Header(offset) => write!(f, "header + {offset}"),
            Location::Record(offset) => write!(f, "record + {offset}"),
            Location::Card => f.write_str("card"),
        }
    }
}
