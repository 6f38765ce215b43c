//! Whether a method's use of monitors is structured (JVMS 2.11.10) on every path, so that nothing need check it.
//!
//! The analysis knows of values only which of them are the same: each slot and each monitor held has a number, and
//! two with one number hold one object. Where paths meet, two stay the same only if they are on both.

use std::collections::{BTreeSet, HashMap};

use super::{Block, ControlFlow};
use crate::{Code, ConstantPool, Instruction, Kind, Operator};

/// How many slots the analysis merges before it gives up.
const MAX_WORK: usize = 1 << 24;

/// Whether the code is sure to exit only monitors that it has entered, and all of those before it returns or throws.
pub fn has_balanced_monitors(code: &Code, pool: &ConstantPool) -> bool {
    let mut instructions = code.instructions().map_while(Result::ok);
    !instructions.any(|(_, it)| matches!(it, Instruction::MonitorEnter | Instruction::MonitorExit))
        || analyze(code, pool).is_some()
}

/// The bci of each `monitorenter` that has not been undone when control gets to `bci`, outermost first. It goes by one
/// path, since all agree where monitors are balanced.
pub fn monitors_held_at(code: &Code, bci: u16) -> Vec<u16> {
    let enters_any = code.instructions().map_while(Result::ok).any(|(_, it)| it == Instruction::MonitorEnter);
    let Some(flow) = enters_any.then(|| ControlFlow::new(code).ok()).flatten() else { return Vec::new() };
    let (mut is_seen, mut pending) = (vec![false; flow.blocks.len()], vec![(0, Vec::new())]);
    while let Some((index, mut held)) = pending.pop() {
        let block = &flow.blocks[index];
        if std::mem::replace(&mut is_seen[index], true) {
            continue;
        }
        pending.extend(block.handlers.iter().map(|&(_, handler)| (handler, held.clone())));
        for &(at, instruction) in &block.instructions {
            match instruction {
                _ if at == bci => return held,
                Instruction::MonitorEnter => held.push(at),
                Instruction::MonitorExit => _ = held.pop(),
                _ => {}
            }
        }
        pending.extend(block.successors.iter().map(|&successor| (successor, held.clone())));
    }
    Vec::new()
}

/// Here and below, `None` means that the monitors may be unbalanced.
fn analyze(code: &Code, pool: &ConstantPool) -> Option<()> {
    let blocks = ControlFlow::new(code).ok()?.blocks;
    let locals = u32::from(code.max_locals);
    let mut analysis =
        Analysis { pool, entries: vec![None; blocks.len()], changed: BTreeSet::new(), work_left: MAX_WORK };
    analysis.merge(0, &State { locals: (0..locals).collect(), stack: Vec::new(), held: Vec::new(), unused: locals })?;
    while let Some(index) = analysis.changed.pop_first() {
        analysis.visit(&blocks[index], analysis.entries[index].clone()?)?;
    }
    Some(())
}

struct Analysis<'a> {
    pool: &'a ConstantPool<'a>,
    entries: Vec<Option<State>>,
    changed: BTreeSet<usize>,
    work_left: usize,
}

impl Analysis<'_> {
    fn visit(&mut self, block: &Block, mut state: State) -> Option<()> {
        let mut is_news_to_handlers = true;
        for &(_, instruction) in &block.instructions {
            if may_throw(instruction) && std::mem::take(&mut is_news_to_handlers) {
                self.throw(block, &state)?;
            }
            state.execute(instruction, self.pool)?;
            is_news_to_handlers |=
                matches!(instruction, Instruction::Store(..) | Instruction::MonitorEnter | Instruction::MonitorExit);
        }
        block.successors.iter().try_for_each(|&successor| self.merge(successor, &state))
    }

    fn throw(&mut self, block: &Block, state: &State) -> Option<()> {
        let mut caught = State { stack: Vec::new(), ..state.clone() };
        caught.push_new(1);
        self.work_left = self.work_left.checked_sub(caught.values().count())?;
        for &(catch_type, handler) in &block.handlers {
            self.merge(handler, &caught)?;
            if catch_type.is_none_or(|it| self.pool.class_name(it).is_ok_and(|name| name == "java/lang/Throwable")) {
                return Some(());
            }
        }
        state.held.is_empty().then_some(())
    }

    fn merge(&mut self, index: usize, state: &State) -> Option<()> {
        self.work_left = self.work_left.checked_sub(state.values().count())?;
        let merged = self.entries[index].as_ref().unwrap_or(state).meet(state)?;
        if self.entries[index].as_ref() != Some(&merged) {
            self.entries[index] = Some(merged);
            self.changed.insert(index);
        }
        Some(())
    }
}

#[derive(Clone, PartialEq, Eq)]
struct State {
    locals: Vec<u32>,
    stack: Vec<u32>,
    held: Vec<u32>,
    /// No value has this number, or a higher one.
    unused: u32,
}

impl State {
    fn values(&self) -> impl Iterator<Item = &u32> {
        self.locals.iter().chain(&self.stack).chain(&self.held)
    }

    /// What is true of both states. Its values are numbered in order, so that equal facts make equal states.
    fn meet(&self, other: &Self) -> Option<Self> {
        let mut numbers = HashMap::new();
        let mut meet = |own: &[u32], others: &[u32]| {
            let number = |(&a, &b)| {
                let next = numbers.len() as u32;
                *numbers.entry((a, b)).or_insert(next)
            };
            (own.len() == others.len()).then(|| own.iter().zip(others).map(number).collect())
        };
        let (locals, stack) = (meet(&self.locals, &other.locals)?, meet(&self.stack, &other.stack)?);
        Some(Self { locals, stack, held: meet(&self.held, &other.held)?, unused: numbers.len() as u32 })
    }

    fn push_new(&mut self, slots: usize) {
        self.stack.extend((self.unused..).take(slots));
        self.unused += slots as u32;
    }

    fn pop(&mut self, slots: usize) -> Option<Vec<u32>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(slots)?))
    }

    fn execute(&mut self, instruction: Instruction, pool: &ConstantPool) -> Option<()> {
        match instruction {
            Instruction::Load(Kind::Reference, local) => self.stack.push(*self.locals.get(usize::from(local))?),
            Instruction::Store(kind, local) => {
                let value = self.pop(kind.slots())?;
                self.locals.get_mut(usize::from(local)..usize::from(local) + value.len())?.copy_from_slice(&value);
            }
            Instruction::Stack(operation) => {
                let (count, pushed) = operation.effect();
                let popped = self.pop(count)?;
                self.stack.extend(pushed.iter().map(|&index| popped[index]));
            }
            Instruction::CheckCast(_) => {}
            Instruction::MonitorEnter => self.held.push(self.stack.pop()?),
            Instruction::MonitorExit => {
                let object = self.stack.pop()?;
                self.held.remove(self.held.iter().rposition(|&held| held == object)?);
            }
            Instruction::Return(_) if !self.held.is_empty() => return None,
            _ => {
                let effect = instruction.stack_effect(pool).ok()?;
                self.pop(effect.pops)?;
                self.push_new(effect.pushes);
            }
        }
        Some(())
    }
}

/// An exit that matches an enter cannot fail, and neither can a return that leaves nothing held.
fn may_throw(instruction: Instruction) -> bool {
    use Instruction::*;
    match instruction {
        Arithmetic(kind, operator) => {
            matches!((kind, operator), (Kind::Int | Kind::Long, Operator::Div | Operator::Rem))
        }
        Nop | Null | Int(_) | Long(_) | Float(_) | Double(_) | Load(..) | Store(..) | Increment { .. } => false,
        Stack(_) | Negate(_) | Convert(..) | Compare { .. } | MonitorExit => false,
        IfZero(..) | If(..) | Goto(_) | Jsr(_) | Ret(_) | Switch(_) | Return(_) => false,
        _ => true,
    }
}
