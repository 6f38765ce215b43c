//! When compiled code has to check that a class is initialised (JVMS 5.5).
//!
//! A check is a load and a branch, but its slow path runs arbitrary code, which costs a loop most of its
//! optimisations. So initialisation that nobody could observe is put off until a static field is really needed.

use jaot_classfile::{Access, Instruction};

use super::{Class, Field, Linked};

/// What initialising one class does, leaving its supertypes aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Initializer {
    Nothing,
    /// It only fills in the class's own static fields.
    Unobservable,
    Observable,
}

/// Classes whose initialisers call other code, yet do no more than compute their own constants.
const UNOBSERVABLE: &[&str] = &[
    "java/lang/AbstractStringBuilder",
    "java/lang/Boolean",
    "java/lang/Byte",
    "java/lang/Character",
    "java/lang/Double",
    "java/lang/Float",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/Math",
    "java/lang/Short",
    "java/lang/String",
    "java/lang/StringConcatHelper",
    "java/lang/StringUTF16",
    "java/lang/Throwable",
    "java/nio/Bits",
    "java/util/Collections",
    "java/util/Optional",
    "jdk/internal/util/ArraysSupport",
    "jdk/internal/util/ByteArray",
    "jdk/internal/util/ByteArrayLittleEndian",
    "jdk/internal/util/DecimalDigits",
    "jdk/internal/util/Preconditions",
];

impl Initializer {
    pub(super) fn of(class: Class) -> Self {
        let file = class.file();
        if let Some(method) = class.declared_method("<clinit>", "()V") {
            let mut instructions = method.info().code.iter().flat_map(|code| code.instructions());
            let mut keeps_to_itself = || instructions.all(|it| it.is_ok_and(|(_, it)| stays_within(class, it)));
            let is_unobservable = class.is_library() && (UNOBSERVABLE.contains(&class.name()) || keeps_to_itself());
            return if is_unobservable || class.is_generated() { Self::Unobservable } else { Self::Observable };
        }
        let has_constant =
            |field: &jaot_classfile::Member| field.attributes.find(&file.pool, "ConstantValue").is_some();
        if file.fields.iter().any(|field| field.is_static() && has_constant(field)) {
            Self::Unobservable
        } else {
            Self::Nothing
        }
    }
}

fn stays_within(class: Class, instruction: Instruction) -> bool {
    let member = |index| class.file().pool.member(index);
    match instruction {
        Instruction::GetStatic(index) | Instruction::PutStatic(index) => {
            member(index).is_ok_and(|field| field.class == class.name())
        }
        Instruction::Invoke(_, index) => member(index).is_ok_and(|method| method.name == "desiredAssertionStatus"),
        Instruction::New(_) | Instruction::InvokeDynamic(_) => false,
        _ => true,
    }
}

impl Class {
    /// The class and the supertypes that are initialised with it.
    pub fn initialization_chain(self) -> impl Iterator<Item = Self> {
        let has_default_method =
            |interface: Self| interface.declared_methods().any(|method| !method.is(Access::ABSTRACT | Access::STATIC));
        self.supertypes().filter(move |&supertype| {
            supertype == self || !self.is_interface() && (!supertype.is_interface() || has_default_method(supertype))
        })
    }

    /// Whether creating an instance or calling a static method must initialise it first.
    pub fn initializes_eagerly(self) -> bool {
        self.initialization_chain().any(|class| class.initializer() == Initializer::Observable)
    }

    /// Whether touching one of its static fields must initialise it first.
    pub fn statics_need_initializing(field: Field) -> bool {
        field.class.initializer() != Initializer::Nothing || field.class.initializes_eagerly()
    }

    /// Whether a method of this class can be running only if the initialisation of `other` has begun.
    pub fn implies_initialized(self, other: Self) -> bool {
        self.initializes_eagerly() && (self == other || !self.is_interface() && self.is_subclass_of(other))
    }
}
