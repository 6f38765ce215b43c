//! Gives a `for (x : items)` loop a copy of its own for the likeliest class of `items`.
//!
//! A guess at each call would not do: once the guessed iterator has met the unknown one at a merge, its class has to
//! be tested again at every step, and it has to be allocated.

use jaot_classfile::{Instruction, InvokeKind, Kind};
use jaot_ir::{Block, Chance};

use super::Walk;
use crate::operand::Operand;
use crate::{Class, Translated, Type, body};

/// On the loop's own [size](body::Body::size), and on the function's so far.
const MAX_LOOP_SIZE: usize = 120;
const MAX_FUNCTION_SIZE: usize = 1_500;

impl<C: Class> Walk<'_, '_, C> {
    /// The class to make a copy for, if `rest` of the current block is the prologue of such a loop.
    pub(super) fn for_each_guess(&self, rest: &[(u16, Instruction)]) -> Option<C> {
        let &[(_, Instruction::Invoke(InvokeKind::Interface, index)), (_, Instruction::Store(Kind::Reference, _))] =
            rest
        else {
            return None;
        };
        let (body, current) = (&self.body, self.current?);
        let call = self.method.class.file().pool.member(index).ok().filter(|call| call.name == "iterator")?;
        let header = body.blocks[current].successors.first().filter(|&&header| header > current)?;
        let members = body.traits[*header].members.as_ref()?;
        let size: usize = members.ones().map(|member| body::size(&body.blocks[member])).sum();
        let items = self.state.top().filter(|items| !items.is_exact)?;
        let is_affordable =
            size <= MAX_LOOP_SIZE && self.code.function.values.len() <= MAX_FUNCTION_SIZE && !self.place.is_spare;
        let class = self
            .call_site()
            .usual_items(self.code.environment.resolve_type(self.method.class, call.class_index)?.class()?)?;
        let is_possible = items.bound.is_none_or(|bound| Type::Class(class).is_subtype_of(bound));
        (is_affordable && is_possible && call.descriptor.starts_with("()")).then_some(class)
    }

    /// Translates the prologue and the whole loop for items of this class, and then again for all others.
    pub(super) fn copy_for_each(&mut self, class: C, prologue: &[(u16, Instruction)]) -> Translated {
        self.code.environment.note_guess(class);
        let items = self.pop(Kind::Reference)?;
        let items = self.null_check(items);
        let is_expected = self.code.has_class(items, Type::Class(class));
        let [guessed, other] = self.code.branch(is_expected, Some(Chance::of(0.8)));
        let (state, current, bci) = (self.state.clone(), self.current.expect("a block has the loop"), self.code.bci());

        let copy = |walk: &mut Self, block: Block, items: Operand<C>| {
            (walk.code.block, walk.state) = (block, state.clone());
            walk.begin_block(current, bci);
            walk.push(items);
            walk.finish_block(prologue)?;
            walk.run_handlers()?;
            walk.translate_members(walk.successor(0), 0)
        };
        guessed.map(|block| copy(self, block, items.exactly(Type::Class(class)))).transpose()?;
        self.activation.is_spare = true;
        other.map(|block| copy(self, block, items)).transpose()?;
        self.activation.is_spare = false;
        Ok(())
    }
}
