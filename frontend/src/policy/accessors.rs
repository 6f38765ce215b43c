//! Accessors: short methods that leave no call behind when they are inlined, except on their way to a throw.
//!
//! A call costs more than its own instructions, since no register survives it and the optimiser forgets what it knew of
//! memory. So what counts is the size of all that an accessor brings with it, however many methods that is written as.

use jaot_abi::linking::{Method, Slot};
use jaot_classfile::{Access, Instruction, InvokeKind};

use crate::{Class, Environment, body, runs_bytecode};

/// A block that throws is out of the way, but not free.
const THROW_SIZE: usize = 1;
/// Methods that only pass their arguments on have no size, and may do so for ever.
const MAX_DEPTH: usize = 5;

/// Its [size](crate::Body::size) with its callees inlined, if it is an accessor and that is within the limit.
pub fn size<C: Class>(environment: &dyn Environment<C>, method: Method<C>, limit: usize) -> Option<usize> {
    size_at(environment, method, limit, 0)
}

fn size_at<C: Class>(environment: &dyn Environment<C>, method: Method<C>, limit: usize, depth: usize) -> Option<usize> {
    if depth > MAX_DEPTH || method.is(Access::SYNCHRONIZED) || !runs_bytecode(method) {
        return None;
    }
    let body =
        environment.body(method).filter(|body| !body.has_loops && !body.dont_inline && !body.traits[0].is_cold)?;
    let mut room = limit.checked_sub(body.traits.iter().filter(|traits| traits.is_cold).count() * THROW_SIZE)?;
    let warm = body.blocks.iter().zip(&body.traits).filter(|(_, traits)| !traits.is_cold);
    for &(_, instruction) in warm.flat_map(|(block, _)| &block.instructions) {
        room = room.checked_sub(match instruction {
            Instruction::Invoke(kind, index) => {
                let (_, callee) = environment.resolve_method(method.class, index, kind)?;
                let is_bound =
                    matches!(kind, InvokeKind::Static | InvokeKind::Special) || callee.slot() == Slot::Direct;
                is_bound.then(|| size_at(environment, callee, room, depth + 1))??
            }
            Instruction::InvokeDynamic(_) | Instruction::New(_) | Instruction::MonitorEnter => return None,
            _ => body::cost(instruction),
        })?;
    }
    Some(limit - room)
}
