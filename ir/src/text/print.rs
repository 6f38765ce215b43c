//! Writes a function as text.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use super::notation::{Notation, Written};
use crate::{Block, Exit, Frame, FrameId, Function, Op, Order, Type, Value};

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "function {}", Written(self.method))?;
        self.result.iter().try_for_each(|&kind| write!(f, " -> {}", Written(kind)))?;
        f.write_str(if self.is_hot { ", hot" } else { "" })?;
        if self.cells > 0 { writeln!(f, ", cells {}", self.cells) } else { writeln!(f) }?;
        let mut frames = BTreeSet::new();
        for block in Order::new(self).blocks {
            writeln!(f, "{block}({}):", list(&self[block].parameters, |&value| self.declaration(value)))?;
            for &value in &self[block].instructions {
                write!(f, "    {}", self.instruction_text(value))?;
                for (depth, frame) in self.frames_of(value).enumerate() {
                    let separator = if depth == 0 { "  ;" } else { " in" };
                    write!(f, "{separator} {}@{}", Written(self[frame].method.name), self[frame].bci)?;
                    frames.insert(frame);
                }
                writeln!(f)?;
            }
            writeln!(f, "    {}", self.exit_text(block))?;
        }
        for frame in frames {
            let Frame { method, bci, caller } = self[frame];
            write!(f, "{}: {} @{bci}", Written(frame), Written(method))?;
            caller.iter().try_for_each(|&caller| write!(f, " in {}", Written(caller)))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

impl Function {
    pub(crate) fn instruction_text(&self, value: Value) -> impl Display {
        let instruction = &self[value];
        fmt::from_fn(move |f| {
            instruction.kind.iter().try_for_each(|_| write!(f, "{} = ", self.declaration(value)))?;
            write!(f, "{}({})", instruction.op, self.operands(&instruction.arguments))?;
            instruction.frame.iter().try_for_each(|&frame| write!(f, " at {}", Written(frame)))
        })
    }

    pub(crate) fn exit_text(&self, block: Block) -> impl Display {
        let exit = &self[block].exit;
        let operands = self.operands(exit.operands());
        fmt::from_fn(move |f| match exit {
            Exit::Jump(target, _) => write!(f, "jump {target}({operands})"),
            Exit::Branch { targets: [yes, no], chance, .. } => {
                write!(f, "if {operands} then {yes} else {no}")?;
                chance.iter().try_for_each(|&chance| write!(f, ", chance {}", Written(chance)))
            }
            Exit::Switch { cases, targets, chances, .. } => {
                let cases = list(cases, |&(key, target)| format!("{key}: {}", targets[target as usize]));
                write!(f, "switch {operands} [{cases}] else {}", targets[0])?;
                let mut chances: Vec<_> = targets.iter().zip(chances).collect();
                chances.sort_by_key(|&(target, _)| target);
                let listed = list(&chances, |&(target, &chance)| format!("{target}: {}", Written(chance)));
                if chances.is_empty() { Ok(()) } else { write!(f, ", chances [{listed}]") }
            }
            Exit::Catch([normal, unwind]) => write!(f, "catch {unwind} else {normal}"),
            Exit::Return(_) => write!(f, "return({operands})"),
            Exit::Unreachable => f.write_str("unreachable"),
        })
    }

    fn frames_of(&self, value: Value) -> impl Iterator<Item = FrameId> {
        std::iter::successors(self[value].frame, |&frame| self[frame].caller)
    }

    fn declaration(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| {
            write!(f, "{value}: ")?;
            self[value].kind.iter().try_for_each(|kind| kind.write(f))?;
            if self[value].known == Type::Any { Ok(()) } else { write!(f, "[{}]", self[value].known) }
        })
    }

    fn operands(&self, values: &[Value]) -> impl Display {
        list(values, move |&value| {
            fmt::from_fn(move |f| match self.values.get(value.index()).map(|instruction| instruction.op) {
                Some(Op::Const(constant)) => constant.write(f),
                _ => value.write(f),
            })
        })
    }
}

fn list<T, D: Display>(items: &[T], show: impl Fn(&T) -> D) -> impl Display {
    fmt::from_fn(move |f| {
        let mut items = items.iter().enumerate();
        items.try_for_each(|(position, item)| write!(f, "{}{}", if position == 0 { "" } else { ", " }, show(item)))
    })
}

macro_rules! display_by_notation {
    ($($type:ty)+) => {$(
        impl Display for $type {
            fn fmt(&self, f: &mut Formatter) -> fmt::Result {
                self.write(f)
            }
        }
    )+};
}

display_by_notation!(Value Block Op Type);
