//! Gives a `for (x : items)` loop a copy of its own for the likeliest class of `items`.
//!
//! A guess at each call would not do: once the guessed iterator has met the unknown one at a merge, its class has to
//! be tested again at every step, and it has to be allocated.

use jaot_classfile::{Instruction, InvokeKind, Kind};

use super::body;
use super::emit::unless_dead;
use super::heat::Heat;
use super::{Flow, Translator};
use crate::classes::{Class, Linked, Loader, Type};
use jaot_ir::{Chance, Predicate};

/// On the loop's own [size](body::Body::size), and on the function's so far.
const MAX_LOOP_SIZE: usize = 120;
const MAX_FUNCTION_SIZE: usize = 1_500;

impl Translator<'_> {
    /// The class to make a copy for, if `rest` of the current block is the prologue of such a loop.
    pub(super) fn for_each_guess(&self, rest: &[(u16, Instruction)]) -> Option<Class> {
        let &[(_, Instruction::Invoke(InvokeKind::Interface, index)), (_, Instruction::Store(Kind::Reference, _))] =
            rest
        else {
            return None;
        };
        let (scope, heat) = (&self.scope, self.local_heat());
        let call = scope.method.class.file().pool.member(index).ok().filter(|call| call.name == "iterator")?;
        let header = scope.body.blocks[scope.current].successors.first().filter(|&&header| header > scope.current)?;
        let members = scope.body.traits[*header].members.as_ref()?;
        let size: usize = members.ones().map(|member| body::size(&scope.body.blocks[member])).sum();
        let items = scope.state.stack.last().copied().flatten().filter(|items| !items.is_exact)?;
        let is_affordable =
            size <= MAX_LOOP_SIZE && self.function.values.len() <= MAX_FUNCTION_SIZE && !self.is_in_spare_copy;
        let name = match scope.counts.map(|(counts, _)| counts.receivers(scope.bci).next()) {
            Some(commonest) => commonest.filter(|&(_, share)| share > 0.5 && heat != Heat::Cold)?.0,
            None => Some("java/util/ArrayList").filter(|_| heat >= Heat::Warm && call.class == "java/util/List")?,
        };
        let class = self.catalog.class(name).filter(|class| class.loader() != Loader::Adopter)?;
        let is_possible = items.bound.is_none_or(|bound| Type::Class(class).is_subtype_of(bound));
        (is_affordable && is_possible && call.descriptor.starts_with("()")).then_some(class)
    }

    /// Translates the prologue and the whole loop for items of this class, and then again for all others.
    pub(super) fn copy_for_each(&mut self, class: Class, prologue: &[(u16, Instruction)]) -> Flow {
        let items = self.pop(Kind::Reference)?;
        let items = self.null_check(items);
        let (actual, expected) = (self.class_of(items), self.record(Type::Class(class)));
        let is_expected = self.test(Predicate::Equal, actual, expected);
        let [guessed, other] = self.branch(is_expected, Some(Chance::of(0.8)));
        let (state, current, bci) = (self.scope.state.clone(), self.scope.current, self.scope.bci);

        let finish = |this: &mut Self, block, items| -> Flow {
            (this.block, this.scope.state, this.scope.current) = (block, state.clone(), current);
            this.scope.move_to(bci);
            this.push(items);
            if unless_dead(this.translate_instructions(prologue))?.is_some() {
                this.goto(this.scope.successor(0))?;
            }
            let header = this.scope.successor(0);
            this.run_handlers()?;
            this.translate_loop(header)
        };
        guessed.map(|block| finish(self, block, items.exactly(Type::Class(class)))).transpose()?;
        self.is_in_spare_copy = true;
        other.map(|block| finish(self, block, items)).transpose()?;
        self.is_in_spare_copy = false;
        Ok(())
    }
}
