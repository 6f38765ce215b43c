//! Moves an *invariant* instruction, which gives the same in every round, to the block that enters its loop.
//!
//! That is sound in two cases. What the header does before anything that can be observed would have run at once anyway, so
//! even a check may move. Anything else might not have run at all, so it must be harmless wherever it runs. What is left,
//! such as a check in the loop's body, is for [peeling](super::peeling).

use jaot_classfile::{Kind, Operator};
use jaot_ir::{Classes, Exit, Function, Location, Loop, Op, Type, Value};

use super::Survey;
use crate::fold;
use crate::memory::Writes;

pub fn hoist(function: &mut Function, classes: &dyn Classes) {
    let Some((mut survey, loops)) = Survey::new(function) else { return };
    for found in loops.iter().rev() {
        hoist_from(function, classes, &mut survey, found);
    }
}

fn hoist_from(function: &mut Function, classes: &dyn Classes, survey: &mut Survey, found: &Loop) {
    let (entry, writes) = (found.entries[0], Writes::of(function, found));
    for &block in &found.blocks {
        let (mut is_certain, mut has_read) = (block == found.header, false);
        if !is_certain && survey.frequencies[block] < survey.frequencies[entry] {
            continue;
        }
        let mut instructions = std::mem::take(&mut function[block].instructions);
        let caught = instructions.pop_if(|_| matches!(function[block].exit, Exit::Catch(_)));
        instructions.retain(|&value| {
            let op = function[value].op;
            // A class's initialiser may write what a load that stays behind has yet to read.
            let moves = repeats(op, &writes)
                && !(has_read && op.clobbers_memory())
                && function[value].arguments.iter().all(|&argument| survey.is_outside(argument, found))
                && (is_certain || is_harmless(function, classes, value));
            if !moves {
                is_certain &= op == Op::Poll || op.is_removable() && !op.can_throw();
                has_read |= matches!(op, Op::Load(_));
                return true;
            }
            if !is_certain {
                function[value].known = Type::Any;
            }
            function[entry].instructions.push(value);
            survey.homes[value.index()] = Some(entry);
            false
        });
        instructions.extend(caught);
        function[block].instructions = instructions;
    }
}

/// Whether, with the same arguments, an operation does nothing in a later round that it did not do in the first.
pub(super) fn repeats(op: Op, writes: &Writes) -> bool {
    op.is_pure() || matches!(op, Op::Check { .. } | Op::Initialize(_)) || matches!(op, Op::Load(_)) && writes.spare(op)
}

/// Whether an instruction may run wherever its arguments exist, without the tests that are above it now.
/// A condition would be harmless too, but it costs nothing beside its branch.
fn is_harmless(function: &Function, classes: &dyn Classes, value: Value) -> bool {
    let instruction = &function[value];
    let object = || Some(function[instruction.arguments[0]].known).filter(|known| !known.may_be_null());
    match instruction.op {
        Op::Arithmetic(Operator::Div | Operator::Rem) if matches!(function.kind(value), Kind::Int | Kind::Long) => {
            fold::integer(function.constant(instruction.arguments[1])).is_some_and(|divisor| divisor != 0)
        }
        Op::Arithmetic(_) | Op::Negate | Op::Convert(_) | Op::Builtin(_) | Op::Lanes(..) => true,
        Op::ClassOf => object().is_some(),
        Op::Load(access) => match access.location {
            Location::Field { class, .. } => object().and_then(|it| it.is_instance_of(class, classes)) == Some(true),
            Location::Static { .. } | Location::Thread(_) => true,
            _ => false,
        },
        _ => false,
    }
}
