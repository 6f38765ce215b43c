//! A function's frame, and the sites that describe it. Its size is known only once all blocks have been generated.
//!
//! ```text
//! incoming arguments | return address | frame pointer | slots | padding | outgoing arguments
//! ```

use jaot_abi::calls::saved_register_offset;
use jaot_ir::{Block, Exit, FrameId, Function, Op, PART_SIZE};

use super::Backend;
use crate::allocator::Roots;
use crate::assembler::{Assembler, HOT_ALIGNMENT, Label, Section};
use crate::layout::Placed;
use crate::{CallSite, Flow, MachineCode};

const SLOT_SIZE: u32 = 8;
/// The return address and the caller's frame pointer.
const LINK_SIZE: u32 = 16;
const STACK_ALIGNMENT: u32 = 16;

pub struct Frame {
    /// Whether a double may be a [part](jaot_ir::Lanes) of a vector. Then each slot has room for one.
    pub has_parts: bool,
    pub sites: Vec<Site>,
    /// The most arguments that a call passes on the stack.
    pub outgoing: u32,
    pub makes_calls: bool,
}

/// A [`CallSite`] whose offsets are not known yet.
pub struct Site {
    pub at: Label,
    /// Whether the instruction at the label faults, rather than a call returning there.
    pub is_fault: bool,
    pub frame: Option<FrameId>,
    pub roots: Roots,
    pub handler: Option<Block>,
}

impl Frame {
    pub fn new(function: &Function) -> Self {
        let has_parts =
            function.instructions().any(|it| matches!(it.op, Op::Lanes(..) | Op::LoadPart(_) | Op::StorePart(_)));
        Self { has_parts, sites: Vec::new(), outgoing: 0, makes_calls: false }
    }

    /// How far a slot is from the frame pointer.
    pub fn slot_offset(&self, slot: u32) -> i32 {
        -(self.depth_of(slot + 1) as i32)
    }

    /// How far one of the function's own arguments on the stack is from the frame pointer.
    pub fn incoming_offset(index: u32) -> i32 {
        (LINK_SIZE + index * SLOT_SIZE) as i32
    }

    /// How far an argument of a call is from the stack pointer.
    pub fn outgoing_offset(index: u32) -> i32 {
        (index * SLOT_SIZE) as i32
    }

    /// How far below the frame pointer the slots reach, if there are so many.
    fn depth_of(&self, slots: u32) -> u32 {
        slots * if self.has_parts { PART_SIZE as u32 } else { SLOT_SIZE }
    }

    /// Adds the code that makes and leaves the frame, and joins it with the blocks.
    pub fn finish<B: Backend>(
        mut self,
        function: &Function,
        flow: &Flow,
        slots: u32,
        mut code: Assembler<B>,
        blocks: &[Placed],
    ) -> MachineCode {
        let size = (self.depth_of(slots) + self.outgoing * SLOT_SIZE).next_multiple_of(STACK_ALIGNMENT);
        let is_needed = size > 0 || self.makes_calls || !self.sites.is_empty();
        code.switch_to(Section::PROLOGUE);
        let entry = self.check_stack(function, &mut code);
        if is_needed {
            B::enter(&mut code, size);
        }
        let mut epilogue = None;
        for placed in blocks.iter().filter(|it| matches!(function[it.block].exit, Exit::Return(_))) {
            code.switch_to(placed.block);
            if let Some(epilogue) = epilogue.filter(|_| !flow.is_busy(placed.block)) {
                code.jump(epilogue);
                continue;
            }
            if is_needed {
                epilogue = B::HAS_LONG_EPILOGUE.then(|| code.here());
                B::leave(&mut code, size);
            }
            B::ret(&mut code);
        }

        let assembled = code.finish(blocks, self.sites.iter().filter_map(|site| site.handler.map(Label::from)));
        let sites = std::mem::take(&mut self.sites);
        let place = |Site { at, is_fault, frame, roots, handler }| {
            // A helper keeps the registers below the frame, where the collector updates them.
            let saved = roots.registers.iter().map(|register| size + saved_register_offset(register.0));
            CallSite {
                return_offset: assembled.offset(at) + u32::from(is_fault),
                frame,
                roots: roots.slots.into_iter().map(|slot| self.depth_of(slot + 1)).chain(saved).collect(),
                handler: handler.map(|block| assembled.destination(block.into())),
            }
        };
        let (sites, entry) = (sites.into_iter().map(place).collect(), assembled.offset(entry));
        let alignment = assembled.code.alignment.max(if function.is_hot { HOT_ALIGNMENT } else { 1 });
        MachineCode { entry, alignment, ..assembled.code }.with_sites(function, sites)
    }

    /// Makes the [entry check](jaot_abi::calls) if the function needs one, and gives the entry.
    fn check_stack<B: Backend>(&mut self, function: &Function, code: &mut Assembler<B>) -> Label {
        if !function.checks_stack() {
            return code.here();
        }
        let at = B::check_stack(code);
        self.sites.push(Site { at, is_fault: false, frame: None, roots: Roots::default(), handler: None });
        at
    }
}
