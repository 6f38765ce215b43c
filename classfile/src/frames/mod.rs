//! The types of the local variables and the operand stack before each instruction.
//!
//! [`Transfer`] says what one instruction does to a [`Frame`]. The analysis here and both halves of the verifier are
//! built on it, and differ in where the frames of branch targets come from and in what they know about classes.

mod frame;
mod inference;
mod invocation;
mod transfer;
mod types;

pub use frame::Frame;
pub(crate) use inference::infer;
pub(crate) use transfer::{Subtyping, Transfer};
pub use types::{Element, Reference, Type};

use crate::flow::ControlFlow;
use crate::{ClassFile, Code, Kind, Member, MemberRef, Result};

/// For each block of `flow`, the frame before each of its instructions.
///
/// No other class is looked at: where paths with different classes meet, the type lists them all.
pub fn analyze<'a>(
    class: &'a ClassFile,
    method: &'a Member,
    code: &'a Code,
    flow: &ControlFlow,
) -> Result<Vec<Vec<Frame<'a>>>> {
    let mut transfer = Transfer { class, method, code, subtyping: &mut Trusting };
    transfer.check_frame_count(flow.blocks.iter().map(|block| block.instructions.len()).sum())?;
    let entries = infer(&mut transfer, flow)?;
    let blocks = flow.blocks.iter().zip(entries).map(|(block, mut frame)| {
        let frames = block.instructions.iter().map(|&(bci, instruction)| {
            let before = frame.clone();
            transfer.execute(&mut frame, bci, instruction).map(|()| before)
        });
        frames.collect()
    });
    blocks.collect()
}

/// The kinds of the values that are on the operand stack when a block of `flow` begins, from the bottom up.
pub fn operands(
    class: &ClassFile,
    method: &Member,
    code: &Code,
    flow: &ControlFlow,
    block: usize,
) -> Result<Vec<Kind>> {
    let entries = infer(&mut Transfer { class, method, code, subtyping: &mut Trusting }, flow)?;
    Ok(entries[block].stack.iter().filter_map(Type::kind).collect())
}

/// Believes whatever the code claims about classes.
struct Trusting;

impl Subtyping for Trusting {
    fn is_assignable(&mut self, _from: Reference, _to: Reference) -> Result<bool> {
        Ok(true)
    }

    fn allows_receiver(&mut self, _member: MemberRef, _receiver: Reference) -> Result<bool> {
        Ok(true)
    }
}
