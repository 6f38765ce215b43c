//! Primitive values of a type that is known only at run time: their boxes, and widening conversions.

use jaot_classfile::Storage;

use crate::class::{Class, MethodExt, NamedField, NamedMethod};
use crate::object::{Object, Value};
use crate::{Env, Result, class, field, method};

/// The class that boxes a primitive type.
struct Wrapper {
    class: Class,
    value: &'static NamedField,
    value_of: &'static NamedMethod,
}

impl Wrapper {
    fn of(storage: Storage) -> Self {
        macro_rules! wrapper {
            ($class:literal, $letter:literal) => {
                Self {
                    class: class!($class),
                    value: field!($class, "value"),
                    value_of: method!($class, "valueOf", concat!("(", $letter, ")L", $class, ";")),
                }
            };
        }
        match storage {
            Storage::Boolean => wrapper!("java/lang/Boolean", "Z"),
            Storage::Byte => wrapper!("java/lang/Byte", "B"),
            Storage::Char => wrapper!("java/lang/Character", "C"),
            Storage::Short => wrapper!("java/lang/Short", "S"),
            Storage::Int => wrapper!("java/lang/Integer", "I"),
            Storage::Long => wrapper!("java/lang/Long", "J"),
            Storage::Float => wrapper!("java/lang/Float", "F"),
            Storage::Double => wrapper!("java/lang/Double", "D"),
            Storage::Reference => panic!("a reference has no box"),
        }
    }
}

impl<'s> Value<'s> {
    /// Boxes a value of type `storage` as `valueOf` does. A reference stays as it is, and `void` becomes null.
    pub fn boxed(self, env: &'s Env, storage: Option<Storage>) -> Result<Self> {
        match storage {
            None => Ok(Self::Reference(None)),
            Some(Storage::Reference) => Ok(self),
            Some(storage) => Wrapper::of(storage).value_of.get().invoke(env, &[self]),
        }
    }

    /// Converts a value of type `from` by identity or by widening (JLS 5.1.2), if either applies.
    pub fn widened(self, from: Storage, to: Storage) -> Option<Self> {
        use Storage::{Double, Float, Long};
        from.widens_to(to).then_some(match (self, to) {
            (Self::Int(value), Long) => Self::Long(value.into()),
            (Self::Int(value), Float) => Self::Float(value as f32),
            (Self::Int(value), Double) => Self::Double(value.into()),
            (Self::Long(value), Float) => Self::Float(value as f32),
            (Self::Long(value), Double) => Self::Double(value as f64),
            (Self::Float(value), Double) => Self::Double(value.into()),
            _ => self,
        })
    }
}

impl<'s> Object<'s> {
    /// The value in a box, if it has the primitive type `to` or widens to that.
    pub fn unboxed(self, to: Storage) -> Option<Value<'s>> {
        let class = self.class();
        let from = [to].into_iter().chain(Storage::PRIMITIVES).find(|&storage| Wrapper::of(storage).class == class)?;
        self.get_value(Wrapper::of(from).value).widened(from, to)
    }
}
