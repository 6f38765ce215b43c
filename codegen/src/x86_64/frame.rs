//! A function's frame, and the sites that describe it. Its size is known only once all blocks have been generated.
//!
//! ```text
//! incoming arguments | return address | rbp | slots | padding | outgoing arguments
//! ```

use std::mem::offset_of;

use jaot_abi::calls::{ENTRY_CHECK_SYMBOL, saved_register_offset};
use jaot_abi::thread::ThreadState;
use jaot_ir::{Block, Exit, FrameId, Function, PART_SIZE, Symbol};

use super::assembler::{Assembler, Label, Section};
use super::encoding::{Condition, Operand, Width};
use super::registers::{RSP, is_xmm, number};
use crate::allocator::Roots;
use crate::layout::Placed;
use crate::{CallSite, MachineCode};

pub const SLOT_SIZE: u32 = 8;
/// The return address and the caller's `rbp`.
pub const LINK_SIZE: u32 = 16;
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
        Self { has_parts: super::lanes::has_parts(function), sites: Vec::new(), outgoing: 0, makes_calls: false }
    }

    /// How far below `rbp` the slots reach, if there are so many.
    pub fn depth_of(&self, slots: u32) -> u32 {
        slots * if self.has_parts { PART_SIZE as u32 } else { SLOT_SIZE }
    }

    /// Adds the code that makes and leaves the frame, and joins it with the blocks.
    pub fn finish(mut self, function: &Function, slots: u32, mut code: Assembler, blocks: &[Placed]) -> MachineCode {
        let size = (self.depth_of(slots) + self.outgoing * SLOT_SIZE).next_multiple_of(STACK_ALIGNMENT);
        let is_needed = size > 0 || self.makes_calls || !self.sites.is_empty();
        code.switch_to(Section::PROLOGUE);
        let entry = self.check_stack(function, &mut code);
        if is_needed {
            code.enter(size);
        }
        for placed in blocks.iter().filter(|it| matches!(function[it.block].exit, Exit::Return(_))) {
            code.switch_to(placed.block);
            if is_needed {
                code.leave();
            }
            code.ret();
        }

        let assembled = code.finish(blocks, self.sites.iter().filter_map(|site| site.handler.map(Label::from)));
        let sites = std::mem::take(&mut self.sites);
        let place = |Site { at, is_fault, frame, roots, handler }| {
            // A helper keeps the registers below the frame, where the collector updates them.
            let saved = roots.registers.iter().inspect(|&it| debug_assert!(!is_xmm(it)));
            let saved = saved.map(|register| size + saved_register_offset(number(register)));
            CallSite {
                return_offset: assembled.offset(at) + u32::from(is_fault),
                frame,
                roots: roots.slots.into_iter().map(|slot| self.depth_of(slot + 1)).chain(saved).collect(),
                handler: handler.map(|block| assembled.destination(block.into())),
            }
        };
        let (sites, entry) = (sites.into_iter().map(place).collect(), assembled.offset(entry));
        let alignment = assembled.code.alignment.max(if function.is_hot { Assembler::ALIGNMENT } else { 1 });
        MachineCode { entry, alignment, ..assembled.code }.with_sites(function, sites)
    }

    /// Makes the [entry check](jaot_abi::calls) if the function needs one, and gives the entry.
    fn check_stack(&mut self, function: &Function, code: &mut Assembler) -> Label {
        let start = code.here();
        if !function.checks_stack() {
            return start;
        }
        code.call(Symbol::Runtime(ENTRY_CHECK_SYMBOL));
        let at = code.here();
        self.sites.push(Site { at, is_fault: false, frame: None, roots: Roots::default(), handler: None });
        code.cmp(Width::Qword, RSP, Operand::Thread(offset_of!(ThreadState, stack_limit)));
        code.jump_if(!Condition::ABOVE, start);
        at
    }
}
