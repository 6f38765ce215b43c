//! Verification by type checking (JVMS 4.10.1): one pass over the code, against the frames that it declares.

use super::stack_map;
use crate::error::require;
use crate::frames::{Frame, Transfer, Type};
use crate::{FormatError, Instruction, Result};

pub fn check(transfer: &mut Transfer) -> Result<()> {
    let declared = stack_map::read(transfer)?;
    let mut upcoming = declared.iter().peekable();
    let mut checker = Checker { transfer, declared: &declared };
    // There is none after an instruction that does not fall through.
    let mut current = Some(checker.transfer.entry_frame()?);
    for decoded in checker.transfer.code.instructions() {
        let (bci, instruction) = decoded?;
        let mut frame = match (upcoming.next_if(|&&(start, _)| start == bci), current) {
            (Some((_, declared)), inferred) => {
                inferred.map_or(Ok(()), |frame| checker.jump(&frame, &frame.stack, bci))?;
                declared.clone()
            }
            (None, inferred) => inferred.ok_or_else(|| missing_frame(bci))?,
        };
        checker.step(&mut frame, bci, instruction)?;
        current = instruction.falls_through().then_some(frame);
    }
    require(upcoming.next().is_none(), "a stack map frame points into an instruction")?;
    require(current.is_none(), "control falls off the end of the code")
}

struct Checker<'t, 'a, 's> {
    transfer: &'t mut Transfer<'a, 's>,
    declared: &'t [(u16, Frame<'a>)],
}

impl<'a> Checker<'_, 'a, '_> {
    fn step(&mut self, frame: &mut Frame<'a>, bci: u16, instruction: Instruction) -> Result<()> {
        let is_subroutine = matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_));
        require(!is_subroutine, "jsr and ret cannot be used in this version").map_err(|error| error.at(bci))?;
        self.throw(frame, bci)?;
        self.transfer.execute(frame, bci, instruction)?;
        if !self.transfer.code.handlers.is_empty() && self.transfer.calls_constructor(instruction) {
            self.throw(frame, bci)?;
        }
        instruction.branch_targets().try_for_each(|target| self.jump(frame, &frame.stack, target))
    }

    fn throw(&mut self, frame: &Frame, bci: u16) -> Result<()> {
        let mut handlers = self.transfer.code.handlers.iter().filter(|handler| handler.covers(bci));
        handlers.try_for_each(|handler| self.jump(frame, &[self.transfer.caught(handler.catch_type)?], handler.target))
    }

    /// Checks that the frame declared for `target` covers the locals of `frame` and `stack`.
    fn jump(&mut self, frame: &Frame, stack: &[Type], target: u16) -> Result<()> {
        let position =
            self.declared.binary_search_by_key(&target, |&(bci, _)| bci).map_err(|_| missing_frame(target))?;
        let declared = &self.declared[position].1;
        let mismatch = |detail| Err(FormatError::malformed(format!("the stack map frame at {target} {detail}")));
        if stack.len() != declared.stack.len() {
            return mismatch(format!("has a stack depth of {}, not {}", declared.stack.len(), stack.len()));
        }
        let locals = declared.locals.iter().enumerate().map(|(index, wanted)| (frame.local(index), wanted));
        for (found, wanted) in locals.chain(stack.iter().zip(&declared.stack)) {
            if !self.transfer.is_assignable(found, wanted)? {
                return mismatch(format!("expects {wanted} but is reached with {found}"));
            }
        }
        if frame.is_this_uninitialized && !declared.is_this_uninitialized {
            return mismatch("is reached before this is initialized".to_owned());
        }
        Ok(())
    }
}

fn missing_frame(bci: u16) -> FormatError {
    FormatError::malformed(format!("expected a stack map frame at {bci}"))
}
