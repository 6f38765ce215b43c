//! The abstract locals and operand stack of one method.

use jaot_classfile::{Kind, StackOp};
use jaot_ir::{Function, Value};

use crate::operand::Operand;
use crate::{Class, Stop, Translated};

/// A long or a double takes its slot and an empty one after it. A slot is also empty when its contents are unusable.
type Slot<C> = Option<Operand<C>>;

/// The locals, and then the stack. Each method that takes the function uses it to learn the kinds of values.
#[derive(Clone)]
pub struct State<C: 'static> {
    slots: Vec<Slot<C>>,
    locals: usize,
}

impl<C: Class> State<C> {
    pub fn new(locals: usize) -> Self {
        Self { slots: vec![None; locals], locals }
    }

    /// The same locals with an empty stack, as a handler finds them.
    pub fn unwound(&self) -> Self {
        Self { slots: self.slots[..self.locals].to_vec(), locals: self.locals }
    }

    pub fn push(&mut self, function: &Function, operand: Operand<C>) {
        self.slots.push(Some(operand));
        if function.kind(operand.value).slots() == 2 {
            self.slots.push(None);
        }
    }

    /// What is on the stack, each with the index of its slot.
    pub fn operands(&self) -> impl Iterator<Item = (usize, Operand<C>)> {
        self.slots.iter().enumerate().skip(self.locals).filter_map(|(index, &slot)| Some((index, slot?)))
    }

    pub fn top(&self) -> Slot<C> {
        *self.slots[self.locals..].last()?
    }

    pub fn pop(&mut self, function: &Function, kind: Kind) -> Translated<Operand<C>> {
        let depth = self.depth_below(kind.slots())?;
        let slot = self.slots[depth];
        self.slots.truncate(depth);
        expect(function, slot, kind)
    }

    /// Pops operands of these kinds, which are given deepest first.
    pub fn pop_all(
        &mut self,
        function: &Function,
        kinds: impl IntoIterator<Item = Kind>,
    ) -> Translated<Vec<Operand<C>>> {
        let kinds: Vec<Kind> = kinds.into_iter().collect();
        let mut operands =
            kinds.into_iter().rev().map(|kind| self.pop(function, kind)).collect::<Translated<Vec<_>>>()?;
        operands.reverse();
        Ok(operands)
    }

    pub fn shuffle(&mut self, op: StackOp) -> Translated {
        let (count, pushed) = op.effect();
        let popped = self.slots.split_off(self.depth_below(count)?);
        self.slots.extend(pushed.iter().map(|&slot| popped[slot]));
        Ok(())
    }

    fn depth_below(&self, count: usize) -> Translated<usize> {
        self.slots.len().checked_sub(count).filter(|&depth| depth >= self.locals).ok_or(Stop::Untranslatable)
    }

    pub fn local(&self, function: &Function, index: u16, kind: Kind) -> Translated<Operand<C>> {
        expect(function, self.slots[..self.locals].get(usize::from(index)).copied().flatten(), kind)
    }

    pub fn set_local(&mut self, function: &Function, index: usize, operand: Operand<C>) -> Translated {
        let end = index + function.kind(operand.value).slots();
        let slots = self.slots[..self.locals].get_mut(index..end).ok_or(Stop::Untranslatable)?;
        slots.fill(None);
        slots[0] = Some(operand);
        Ok(())
    }

    /// Applies new knowledge of a value to every slot that holds it.
    pub fn learn(&mut self, value: Value, improve: impl Fn(Operand<C>) -> Operand<C>) {
        for operand in self.slots.iter_mut().flatten().filter(|operand| operand.value == value) {
            *operand = improve(*operand);
        }
    }
}

fn expect<C: Class>(function: &Function, slot: Slot<C>, kind: Kind) -> Translated<Operand<C>> {
    slot.filter(|operand| function.kind(operand.value) == kind).ok_or(Stop::Untranslatable)
}

impl<C> AsRef<[Slot<C>]> for State<C> {
    fn as_ref(&self) -> &[Slot<C>] {
        &self.slots
    }
}

impl<C> AsMut<[Slot<C>]> for State<C> {
    fn as_mut(&mut self) -> &mut [Slot<C>] {
        &mut self.slots
    }
}
