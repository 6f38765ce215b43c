//! A value, with what is known of it at one point in the code.

use jaot_ir::Value;

use crate::{Class, Translated, Type};

/// The knowledge is about references, and says nothing of numbers.
#[derive(Clone, Copy, PartialEq)]
pub struct Operand<C: 'static> {
    pub value: Value,
    /// It is null or an instance of this type.
    pub bound: Option<Type<C>>,
    /// And not of a subtype.
    pub is_exact: bool,
    pub is_non_null: bool,
}

/// What a method gives, unless it is `void`.
pub type Returned<C> = Option<Operand<C>>;

impl<C: Class> Operand<C> {
    pub fn plain(value: Value) -> Self {
        Self { value, bound: None, is_exact: false, is_non_null: false }
    }

    /// Adds the knowledge that it is an instance of `bound`, unless something better is known.
    pub fn of_type(self, bound: Type<C>) -> Self {
        let is_better = |known: Type<C>| known.is_subtype_of(bound) || bound.is_interface() && !known.is_object();
        if self.is_exact || self.bound.is_some_and(is_better) {
            return self;
        }
        Self { bound: Some(bound), is_exact: bound.is_final(), ..self }
    }

    /// Adds what follows from its being declared to have a type, if that is known.
    pub fn declared(self, declared: Option<Type<C>>) -> Self {
        declared.filter(|bound| bound.is_enforced()).map_or(self, |bound| self.of_type(bound))
    }

    pub fn exactly(self, exact: Type<C>) -> Self {
        Self { bound: Some(exact), is_exact: true, ..self }
    }

    pub fn non_null(self) -> Self {
        Self { is_non_null: true, ..self }
    }

    pub fn exact_type(self) -> Option<Type<C>> {
        self.bound.filter(|_| self.is_exact)
    }

    pub fn is_null_or_instance(self, of: Type<C>) -> bool {
        of.is_object() || self.bound.is_some_and(|bound| bound.is_subtype_of(of))
    }

    /// Keeps only what is known of `other` too.
    pub fn or(self, other: Self) -> Self {
        let (bound, is_exact) = match (self.bound, other.bound) {
            _ if self.bound == other.bound => (self.bound, self.is_exact && other.is_exact),
            (Some(Type::Class(one)), Some(Type::Class(other))) => {
                (one.ancestry().find(|&shared| other.is_subclass_of(shared)).map(Type::Class), false)
            }
            _ => (None, false),
        };
        Self { bound, is_exact, is_non_null: self.is_non_null && other.is_non_null, ..self }
    }
}

pub fn values<C>(operands: &[Operand<C>]) -> Vec<Value> {
    operands.iter().map(|operand| operand.value).collect()
}

/// The outcome of code that gives this value.
pub fn giving<C: Class>(value: Value) -> Translated<Returned<C>> {
    Ok(Some(Operand::plain(value)))
}

/// The value that comes of paths which are all [`giving`] one.
pub fn given<C>(result: Returned<C>) -> Value {
    result.expect("each path gives a value").value
}
