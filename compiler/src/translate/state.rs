//! The abstract locals and operand stack, and how they merge where control flow does.

use jaot_classfile::{FieldType, Kind};

use super::{Flow, Stop, Translator};
use crate::classes::{Class, Linked, Type};
use jaot_ir::{Block, Const, Exit, Value};

/// A value, with what is known of it at this point if it is a reference.
#[derive(Clone, Copy, PartialEq)]
pub struct Operand {
    pub value: Value,
    /// It is null or an instance of this type.
    pub bound: Option<Type>,
    /// And not of a subtype.
    pub is_exact: bool,
    pub is_non_null: bool,
}

impl Operand {
    pub fn plain(value: Value) -> Self {
        Self { value, bound: None, is_exact: false, is_non_null: false }
    }

    /// Adds the knowledge that it is an instance of `bound`, unless something better is known.
    pub fn of_type(self, bound: Type) -> Self {
        let is_interface = bound.class().is_some_and(Class::is_interface);
        let is_better = |known: Type| known.is_subtype_of(bound) || is_interface && !known.is_object();
        if self.is_exact || self.bound.is_some_and(is_better) {
            return self;
        }
        Self { bound: Some(bound), is_exact: bound.is_final(), ..self }
    }

    pub fn exactly(self, exact: Type) -> Self {
        Self { bound: Some(exact), is_exact: true, ..self }
    }

    pub fn non_null(self) -> Self {
        Self { is_non_null: true, ..self }
    }

    pub fn exact_type(self) -> Option<Type> {
        self.bound.filter(|_| self.is_exact)
    }

    pub fn is_null_or_instance(self, of: Type) -> bool {
        of.is_object() || self.bound.is_some_and(|bound| bound.is_subtype_of(of))
    }
}

/// A long or a double takes its slot and an empty one after it. A slot is also empty when its contents are unusable.
#[derive(Clone, Default)]
pub struct State {
    pub locals: Vec<Option<Operand>>,
    pub stack: Vec<Option<Operand>>,
}

impl State {
    pub fn slots_mut(&mut self) -> impl Iterator<Item = &mut Option<Operand>> {
        self.locals.iter_mut().chain(&mut self.stack)
    }

    pub fn slot(&self, index: usize) -> Option<Operand> {
        self.locals.get(index).or_else(|| self.stack.get(index - self.locals.len())).copied().flatten()
    }
}

/// A block without an exit yet, on its way to a merge.
pub struct Arrival {
    pub block: Block,
    pub state: State,
}

impl Translator<'_> {
    pub(super) fn push(&mut self, operand: Operand) {
        self.scope.state.stack.push(Some(operand));
        if self.function.kind(operand.value).slots() == 2 {
            self.scope.state.stack.push(None);
        }
    }

    pub(super) fn push_value(&mut self, value: Value) {
        self.push(Operand::plain(value));
    }

    pub(super) fn pop(&mut self, kind: Kind) -> Flow<Operand> {
        let stack = &mut self.scope.state.stack;
        let depth = stack.len().checked_sub(kind.slots()).ok_or(Stop::Untranslatable)?;
        let slot = stack[depth];
        stack.truncate(depth);
        self.expect(slot, kind)
    }

    pub(super) fn pop_value(&mut self, kind: Kind) -> Flow<Value> {
        Ok(self.pop(kind)?.value)
    }

    /// Pops operands of these kinds, which are given deepest first.
    pub(super) fn pop_all(&mut self, kinds: impl IntoIterator<Item = Kind>) -> Flow<Vec<Operand>> {
        let kinds: Vec<Kind> = kinds.into_iter().collect();
        let mut operands = kinds.into_iter().rev().map(|kind| self.pop(kind)).collect::<Flow<Vec<_>>>()?;
        operands.reverse();
        Ok(operands)
    }

    pub(super) fn local(&self, index: u16, kind: Kind) -> Flow<Operand> {
        self.expect(self.scope.state.locals.get(usize::from(index)).copied().flatten(), kind)
    }

    pub(super) fn set_local(&mut self, index: usize, operand: Operand) -> Flow {
        let slots = self.function.kind(operand.value).slots();
        let locals = self.scope.state.locals.get_mut(index..index + slots).ok_or(Stop::Untranslatable)?;
        locals.fill(None);
        locals[0] = Some(operand);
        Ok(())
    }

    fn expect(&self, slot: Option<Operand>, kind: Kind) -> Flow<Operand> {
        slot.filter(|operand| self.function.kind(operand.value) == kind).ok_or(Stop::Untranslatable)
    }

    /// Applies new knowledge of a value to every slot that holds it.
    pub(super) fn learn(&mut self, value: Value, improve: impl Fn(Operand) -> Operand) {
        for operand in self.scope.state.slots_mut().flatten().filter(|operand| operand.value == value) {
            *operand = improve(*operand);
        }
    }

    /// A value whose type a descriptor in `class` declares. The verifier does not enforce interface types.
    pub(super) fn declared(&self, value: Value, declared: FieldType, class: Class) -> Operand {
        let bound = declared.class_name().and_then(|name| self.catalog.type_seen_by(class, name));
        let enforced = bound.filter(|bound| !bound.element_class().is_some_and(Class::is_interface));
        enforced.map_or(Operand::plain(value), |bound| Operand::plain(value).of_type(bound))
    }

    /// Continues in a block where all the arrivals meet, and returns the state there.
    pub(super) fn merge(&mut self, mut arrivals: Vec<Arrival>) -> Flow<State> {
        let first = arrivals.first().ok_or(Stop::DeadEnd)?;
        if arrivals.len() == 1 {
            self.block = first.block;
            return Ok(arrivals.remove(0).state);
        }
        if arrivals.iter().any(|arrival| arrival.state.stack.len() != first.state.stack.len()) {
            return Err(Stop::Untranslatable);
        }
        let mut merged = first.state.clone();
        self.block = self.function.add_block();
        let mut passed_slots = Vec::new();
        for (index, slot) in merged.slots_mut().enumerate() {
            let Some(mut operand) = *slot else { continue };
            let kind = self.function.kind(operand.value);
            let incoming = arrivals.iter().map(|arrival| arrival.state.slot(index));
            if !incoming.clone().all(|other| other.is_some_and(|other| self.function.kind(other.value) == kind)) {
                *slot = None;
                continue;
            }
            let incoming = incoming.flatten();
            if incoming.clone().any(|other| other.value != operand.value) {
                operand.value = self.function.add_parameter(self.block, kind);
                passed_slots.push(index);
            }
            *slot = Some(self.common_knowledge(operand.value, incoming));
        }
        for Arrival { block, state } in arrivals {
            let arguments = passed_slots.iter().flat_map(|&index| state.slot(index)).map(|it| it.value).collect();
            self.function[block].exit = Exit::Jump(self.block, arguments);
        }
        Ok(merged)
    }

    fn common_knowledge(&self, value: Value, incoming: impl Iterator<Item = Operand> + Clone) -> Operand {
        let is_non_null = incoming.clone().all(|operand| operand.is_non_null);
        let objects = incoming.filter(|operand| self.function.constant(operand.value) != Some(Const::Null));
        let (bound, is_exact) = objects
            .map(|operand| (operand.bound, operand.is_exact))
            .reduce(|one, other| match (one.0, other.0) {
                _ if one.0 == other.0 => (one.0, one.1 && other.1),
                (Some(Type::Class(one)), Some(Type::Class(other))) => {
                    (one.ancestry().find(|&shared| other.is_subclass_of(shared)).map(Type::Class), false)
                }
                _ => (None, false),
            })
            .unwrap_or_default();
        Operand { value, bound, is_exact, is_non_null }
    }

    /// The current block as one way to produce an optional result.
    pub(super) fn outcome(&self, result: Option<Operand>) -> Arrival {
        Arrival { block: self.block, state: State { locals: Vec::new(), stack: vec![result] } }
    }

    /// Continues where the outcomes meet.
    pub(super) fn merge_outcomes(&mut self, outcomes: Vec<Arrival>) -> Flow<Option<Operand>> {
        Ok(self.merge(outcomes)?.stack[0])
    }
}
