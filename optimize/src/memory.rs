//! What memory is known to hold, and what a loop may do to it.
//!
//! Another thread's plain writes need not be seen until this one synchronises, so a location keeps its value until this
//! thread writes there, or does something that [clobbers memory](Op::clobbers_memory).

use jaot_ir::{Access, Const, Exit, Function, Location, Loop, MemoryOrder, Op, Value};
use rustc_hash::FxHashSet;

/// Older contents are forgotten beyond this many, which keeps the passes linear.
const MAX_CONTENTS: usize = 32;

#[derive(Clone, Default)]
pub struct Memory {
    contents: Vec<Content>,
    blanks: Vec<Blank>,
}

/// The load or store `by` has shown that its location holds the value.
#[derive(Clone, Copy, PartialEq)]
struct Content {
    by: Value,
    value: Value,
}

/// A new object. Its fields are still zero, except at the offsets whose bits are set.
#[derive(Clone, Copy)]
struct Blank {
    object: Value,
    written: u64,
}

pub enum Recalled {
    Value(Value),
    Zero,
}

/// The access of a load or a store that is an ordinary one to a variable.
pub fn plain_access(op: Op) -> Option<Access> {
    let (Op::Load(access) | Op::Store(access)) = op else { return None };
    (access.order == MemoryOrder::Plain && access.location != Location::Raw).then_some(access)
}

fn address(function: &Function, value: Value, access: Access) -> &[Value] {
    &function[value].arguments[..access.location.argument_count()]
}

impl Memory {
    pub fn is_empty(&self) -> bool {
        self.contents.is_empty() && self.blanks.is_empty()
    }

    /// What the location holds that a load or a store is about to access.
    pub fn recall(&self, function: &Function, value: Value) -> Option<Recalled> {
        let access = plain_access(function[value].op)?;
        let wanted = address(function, value, access);
        let is_wanted = |content: &&Content| {
            function[content.by].arguments.starts_with(wanted) && plain_access(function[content.by].op) == Some(access)
        };
        if let Some(content) = self.contents.iter().find(is_wanted) {
            return Some(Recalled::Value(content.value));
        }
        let bit = field_bit(access.location)?;
        self.blanks.iter().any(|blank| blank.object == wanted[0] && blank.written & bit == 0).then_some(Recalled::Zero)
    }

    /// Whether a store writes the zero that a new object has there already.
    pub fn is_needless_store(&self, function: &Function, value: Value) -> bool {
        let (Op::Store(access), Some(&stored)) = (function[value].op, function[value].arguments.last()) else {
            return false;
        };
        function.constant(stored) == Some(Const::zero(access.storage.kind()))
            && matches!(self.recall(function, value), Some(Recalled::Zero))
    }

    /// Notes what an instruction shows of memory, and does to it.
    pub fn update(&mut self, function: &Function, value: Value) {
        let op = function[value].op;
        match (op, plain_access(op)) {
            _ if op.clobbers_memory() => self.clear(),
            (Op::New { .. }, _) => push(&mut self.blanks, Blank { object: value, written: 0 }),
            (Op::Load(_), Some(_)) => push(&mut self.contents, Content { by: value, value }),
            (_, Some(access)) => {
                self.overwrite(function, access, address(function, value, access));
                let stored = function[value].arguments[access.location.argument_count()];
                push(&mut self.contents, Content { by: value, value: stored });
            }
            _ => {}
        }
    }

    fn clear(&mut self) {
        self.contents.clear();
        self.blanks.clear();
    }

    fn overwrite(&mut self, function: &Function, access: Access, written: &[Value]) {
        self.contents.retain(|content| {
            let Some(other) = plain_access(function[content.by].op).filter(|it| it.location == access.location) else {
                return true;
            };
            match (written, address(function, content.by, other)) {
                ([one, ..], [another, ..]) if are_different_objects(function, *one, *another) => true,
                // An index counts in units of its own access.
                (&[_, one], &[_, another]) if other.storage == access.storage => function
                    .int_constant(one)
                    .zip(function.int_constant(another))
                    .is_some_and(|(one, another)| one != another),
                _ => false,
            }
        });
        if let Some(bit) = field_bit(access.location) {
            let hit = self.blanks.iter_mut().filter(|blank| !are_different_objects(function, blank.object, written[0]));
            hit.for_each(|blank| blank.written |= bit);
        }
    }

    /// Keeps what is also known on another way to the same block.
    pub fn intersect(&mut self, other: &Self) {
        self.contents.retain(|content| other.contents.contains(content));
        self.blanks.retain_mut(|blank| {
            let same = other.blanks.iter().find(|it| it.object == blank.object);
            same.inspect(|same| blank.written |= same.written).is_some()
        });
    }

    /// Keeps what is known in every round of a loop.
    pub fn keep_through(&mut self, function: &Function, writes: &Writes) {
        self.contents.retain(|content| writes.spare(function[content.by].op));
        self.blanks.clear();
    }
}

fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() == MAX_CONTENTS {
        list.remove(0);
    }
    list.push(item);
}

/// Only the fields near an object's start have one.
fn field_bit(location: Location) -> Option<u64> {
    if let Location::Field { offset, .. } = location { 1u64.checked_shl(offset) } else { None }
}

/// Whether two references are certain to differ, because one is to an object that was made after the other was had.
pub fn are_different_objects(function: &Function, one: Value, other: Value) -> bool {
    let is_new = |value: Value| matches!(function[value].op, Op::New { .. } | Op::NewArray(_));
    let is_apart = |value: Value| is_new(value) || function[Function::ENTRY].parameters.contains(&value);
    one != other && (is_new(one) && is_apart(other) || is_new(other) && is_apart(one))
}

/// The locations that may change in a loop. `None` stands for all.
pub struct Writes(Option<Vec<Location>>);

impl Writes {
    pub fn of(function: &Function, found: &Loop) -> Self {
        let writes = Self(written_in(function, found));
        if writes.0.is_some() && writes.only_waits(function, found) { Self(None) } else { writes }
    }

    /// Whether the operation is an ordinary access to a location that stays as it is.
    pub fn spare(&self, op: Op) -> bool {
        self.0.as_ref().zip(plain_access(op)).is_some_and(|(written, access)| !written.contains(&access.location))
    }

    /// Whether only another thread can end the loop. Java does not promise that it sees a plain write, but programs that
    /// count on it are common, and nothing is gained by making them hang.
    fn only_waits(&self, function: &Function, found: &Loop) -> bool {
        let mut varying = FxHashSet::from_iter(function[found.header].parameters.iter().copied());
        for data in found.blocks.iter().map(|&block| &function[block]) {
            for &value in &data.instructions {
                let instruction = &function[value];
                let is_steady = instruction.op.is_pure() || self.spare(instruction.op);
                if !is_steady || instruction.arguments.iter().any(|argument| varying.contains(argument)) {
                    varying.insert(value);
                }
            }
            for (position, operand) in data.exit.operands().iter().enumerate() {
                match data.exit {
                    _ if !varying.contains(operand) => {}
                    Exit::Jump(next, _) => _ = varying.insert(function[next].parameters[position]),
                    _ if data.exit.successors().iter().any(|&next| !found.contains(next)) => return false,
                    _ => {}
                }
            }
        }
        true
    }
}

fn written_in(function: &Function, found: &Loop) -> Option<Vec<Location>> {
    let mut written = Vec::new();
    for data in found.blocks.iter().map(|&block| &function[block]) {
        // Making an exception runs Java code.
        if matches!(data.exit, Exit::Catch([_, unwind]) if found.contains(unwind)) {
            return None;
        }
        for &value in &data.instructions {
            match function[value].op {
                op if op.clobbers_memory() || written.len() > MAX_CONTENTS => return None,
                Op::Store(access) if !written.contains(&access.location) => written.push(access.location),
                _ => {}
            }
        }
    }
    Some(written)
}
