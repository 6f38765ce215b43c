//! A function that is only [one loop](jaot_abi::loops) of a method, whose interpreted frame does the rest.
//!
//! What comes after a long loop has not run yet, so nothing is known of it. Leaving that to the interpreter, along with
//! the parts of the loop that have not run, keeps a frame from being stuck for ever in code that was made blindly.

use std::mem::offset_of;
use std::sync::Arc;

use jaot_abi::linking::Method;
use jaot_abi::loops::{Handover, Handovers, MAX_VALUES};
use jaot_abi::thread::ThreadState;
use jaot_classfile::flow::{ControlFlow, LiveValues};
use jaot_classfile::{Instruction, Kind, Storage, frames};
use jaot_ir::{Access, Op};

use super::{Caller, Walk};
use crate::builder::{Builder, thread_access};
use crate::operand::Operand;
use crate::policy::Place;
use crate::{Body, Class, Run, Stop, Translated};

pub struct LoneLoop {
    header: usize,
    live: LiveValues,
    exits: Vec<Handover>,
}

/// `header` is a block of the builder's own method.
pub fn translate<C: Class>(
    code: &mut Builder<C>,
    place: Place,
    body: Arc<Body>,
    header: usize,
) -> Translated<Handovers> {
    let operands = operands_at(code.method(), header).ok_or(Stop::Untranslatable)?;
    let mut walk = Walk::new(code, body.clone(), Caller::none(place));
    let locals = walk.state.as_ref().len();
    let (live, mut depth) = (LiveValues::new(&body.blocks, locals), locals);
    let mut values: Vec<_> = live.at(header).map(|(local, kind)| (usize::from(local), kind)).collect();
    for kind in operands {
        values.push((depth, kind));
        depth += kind.slots();
    }
    if values.len() > MAX_VALUES || returns(&body, header) {
        return Err(Stop::Untranslatable);
    }
    for (position, &(slot, kind)) in values.iter().enumerate() {
        let value = Operand::plain(walk.code.load(word(position, kind), &[]));
        match slot < locals {
            true => walk.state.set_local(&walk.code.function, slot, value)?,
            false => walk.state.push(&walk.code.function, value),
        }
    }
    walk.lone_loop = Some(LoneLoop { header, live, exits: Vec::new() });
    walk.goto(header)?;
    walk.translate_waiting()?;
    let entry = Handover { bci: body.blocks[header].start(), depth, values, is_surprise: false };
    Ok(Handovers { entry, exits: walk.lone_loop.map_or_else(Vec::new, |it| it.exits) })
}

/// Where a loop is part of an expression, as in Scala or a `switch`, the stack has what has been worked out before it.
fn operands_at<C: Class>(method: Method<C>, block: usize) -> Option<Vec<Kind>> {
    let code = method.info().code.as_ref()?;
    frames::operands(method.class.file(), method.info(), code, &ControlFlow::new(code).ok()?, block).ok()
}

fn returns(body: &Body, block: usize) -> bool {
    matches!(body.blocks[block].last(), Instruction::Return(_))
}

fn word(position: usize, kind: Kind) -> Access {
    let storage = match kind {
        Kind::Int => Storage::Int,
        Kind::Long => Storage::Long,
        Kind::Float => Storage::Float,
        Kind::Double => Storage::Double,
        Kind::Reference => Storage::Reference,
    };
    thread_access(offset_of!(ThreadState, loop_values) + position * size_of::<u64>(), storage)
}

impl<C: Class> Walk<'_, '_, C> {
    /// Returns from the function, if it is a lone loop and the block that has just begun is the interpreter's to run.
    pub(super) fn leave_lone_loop(&mut self, block: usize) -> Translated<bool> {
        let Some(LoneLoop { header, live, exits }) = &mut self.lone_loop else { return Ok(false) };
        // If some loop of the method has several ways in, all that follows the header may be part of this one.
        let is_member = self.body.traits[*header].members.as_ref().map_or(block > *header, |it| it.contains(block));
        let is_inside = is_member && !returns(&self.body, block);
        let is_surprise =
            is_inside && self.place.has_never_run() && self.code.environment.run().is_some_and(Run::is_provisional);
        if block == *header || is_inside && !is_surprise {
            return Ok(false);
        }
        let function = &self.code.function;
        let locals = live.at(block).map(|(local, kind)| Ok((local.into(), self.state.local(function, local, kind)?)));
        let operands: Vec<(usize, _)> = locals.chain(self.state.operands().map(Ok)).collect::<Translated<_>>()?;
        if operands.len() > MAX_VALUES {
            return Err(Stop::Untranslatable);
        }
        let values: Vec<_> = operands.iter().map(|&(slot, operand)| (slot, function.kind(operand.value))).collect();
        // An allocation that is put off until its object is needed must come before the first store.
        for (&(_, operand), _) in operands.iter().zip(&values).filter(|(_, (_, kind))| *kind == Kind::Reference) {
            self.code.perform(Op::KeepAlive, &[operand.value]);
        }
        for (position, (&(_, operand), &(_, kind))) in operands.iter().zip(&values).enumerate() {
            self.code.store(word(position, kind), &[], operand.value);
        }
        let number = self.code.int(exits.len() as i32);
        self.code.return_from_function(Some(Operand::plain(number)));
        let (bci, depth) = (self.body.blocks[block].start(), self.state.as_ref().len());
        exits.push(Handover { bci, depth, values, is_surprise });
        Ok(true)
    }
}
