//! Field and method descriptors (JVMS 4.3).

use crate::{FormatError, Reader, Result};

/// A type as the operand stack sees it: the specification's "computational type".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// How many stack or local slots a value takes.
    pub fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

/// A type as a field or an array element holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Storage {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Storage {
    pub const PRIMITIVES: [Self; 8] =
        [Self::Boolean, Self::Byte, Self::Char, Self::Short, Self::Int, Self::Long, Self::Float, Self::Double];

    pub fn kind(self) -> Kind {
        match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short | Self::Int => Kind::Int,
            Self::Long => Kind::Long,
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Reference => Kind::Reference,
        }
    }

    /// The letter that starts its descriptor.
    pub fn letter(self) -> char {
        b"ZBCSIJFDL"[self as usize].into()
    }

    pub fn keyword(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "object"][self as usize]
    }

    /// The class whose instances box it, if it is primitive.
    pub fn wrapper(self) -> Option<&'static str> {
        Some(match self {
            Self::Boolean => "java/lang/Boolean",
            Self::Byte => "java/lang/Byte",
            Self::Char => "java/lang/Character",
            Self::Short => "java/lang/Short",
            Self::Int => "java/lang/Integer",
            Self::Long => "java/lang/Long",
            Self::Float => "java/lang/Float",
            Self::Double => "java/lang/Double",
            Self::Reference => return None,
        })
    }

    /// Whether an identity or widening primitive conversion exists (JLS 5.1.2).
    pub fn widens_to(self, other: Self) -> bool {
        use Storage::*;
        let rank = |primitive| [Byte, Short, Int, Long, Float, Double].iter().position(|&it| it == primitive);
        self == other || rank(if self == Char { Short } else { self }).is_some_and(|own| rank(other) > Some(own))
    }
}

/// A well-formed field descriptor, such as `I` or `[Ljava/lang/String;`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldType<'a>(&'a str);

impl<'a> FieldType<'a> {
    pub fn parse(descriptor: &'a str) -> Result<Self> {
        match Self::split_first(descriptor) {
            Some((parsed, "")) => Ok(parsed),
            _ => Err(FormatError::malformed(format!("illegal field descriptor \"{descriptor}\""))),
        }
    }

    fn split_first(text: &'a str) -> Option<(Self, &'a str)> {
        let dimensions = text.bytes().take_while(|&byte| byte == b'[').count();
        let mut element = Reader::new(&text.as_bytes()[dimensions..]);
        let length = match element.u8().ok()? {
            b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D' => 1,
            b'L' => element.rest().iter().position(|&byte| byte == b';').filter(|&end| end > 0)? + 2,
            _ => return None,
        };
        let (head, rest) = text.split_at(dimensions + length);
        (dimensions <= 255).then_some((Self(head), rest))
    }

    pub fn descriptor(self) -> &'a str {
        self.0
    }

    pub fn storage(self) -> Storage {
        match self.0.as_bytes()[0] {
            b'Z' => Storage::Boolean,
            b'B' => Storage::Byte,
            b'C' => Storage::Char,
            b'S' => Storage::Short,
            b'I' => Storage::Int,
            b'J' => Storage::Long,
            b'F' => Storage::Float,
            b'D' => Storage::Double,
            _ => Storage::Reference,
        }
    }

    pub fn kind(self) -> Kind {
        self.storage().kind()
    }

    /// The name that a `CONSTANT_Class` would give it (`java/lang/String`, `[I`); primitives have none.
    pub fn class_name(self) -> Option<&'a str> {
        match self.0.as_bytes()[0] {
            b'L' => Some(&self.0[1..self.0.len() - 1]),
            b'[' => Some(self.0),
            _ => None,
        }
    }

    /// The type of an array's components.
    pub fn component(self) -> Option<Self> {
        self.0.strip_prefix('[').map(Self)
    }

    /// The descriptor of the class that a `CONSTANT_Class` calls `name`.
    pub fn descriptor_of_class(name: &str) -> String {
        if name.starts_with('[') { name.to_owned() } else { format!("L{name};") }
    }
}

/// A well-formed method descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodType<'a> {
    parameters: &'a str,
    /// `None` is `void`.
    pub result: Option<FieldType<'a>>,
}

impl<'a> MethodType<'a> {
    pub fn parse(descriptor: &'a str) -> Result<Self> {
        let parse = || {
            let inside = descriptor.strip_prefix('(')?;
            let mut rest = inside;
            while !rest.starts_with(')') {
                rest = FieldType::split_first(rest)?.1;
            }
            let result = if rest == ")V" { None } else { Some(FieldType::parse(&rest[1..]).ok()?) };
            Some(Self { parameters: &inside[..inside.len() - rest.len()], result })
        };
        parse().ok_or_else(|| FormatError::malformed(format!("illegal method descriptor \"{descriptor}\"")))
    }

    pub fn parameters(self) -> impl Iterator<Item = FieldType<'a>> + Clone {
        let mut rest = self.parameters;
        std::iter::from_fn(move || {
            let first;
            (first, rest) = FieldType::split_first(rest)?;
            Some(first)
        })
    }

    /// The slots that the parameters take, without any receiver.
    pub fn parameter_slots(self) -> usize {
        self.parameters().map(|parameter| parameter.kind().slots()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_split() {
        let parsed = MethodType::parse("(IJ[[La)b;D)[B").unwrap();
        assert!(parsed.parameters().map(FieldType::descriptor).eq(["I", "J", "[[La)b;", "D"]));
        assert_eq!(parsed.parameter_slots(), 6);
        assert_eq!(parsed.result.unwrap().class_name(), Some("[B"));
    }

    #[test]
    fn malformed_descriptors_are_refused() {
        for text in ["", "(", "()", "(V)V", "(L;)V", "()VV", "([)V", "(Lx)V", "(é)V"] {
            assert!(MethodType::parse(text).is_err(), "{text}");
        }
    }
}
