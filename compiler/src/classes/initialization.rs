//! When compiled code has to check that a class is initialised (JVMS 5.5).
//!
//! A check is a load and a branch, but its slow path runs arbitrary code, which costs a loop most of its
//! optimisations. So initialisation that nobody could observe is put off until a static field is really needed.

use jaot_abi::linking::{constant_values, initialized_with, initializer};
use jaot_classfile::{Access, Constant, Instruction};

use super::{Class, Linked, Loader, Method};

/// What initialising one class does, leaving its supertypes aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub(super) enum Initializer {
    Nothing,
    /// It only fills in the class's own static fields.
    Unobservable,
    /// It runs no code but its own and [quiet](QUIET) methods, so no instance or subclass can be made before it ends.
    Contained,
    Observable,
}

/// Classes whose initialisers call other code, yet do no more than compute their own constants.
const UNOBSERVABLE: &[&str] =
    &["java/nio/Bits", "jdk/internal/util/ByteArray", "jdk/internal/util/ByteArrayLittleEndian"];

/// How the names start of the JDK's methods that never call other code, if all their arguments came from such methods.
/// Much else does, through log handlers, service providers, locales and system properties, or starts a thread.
const QUIET: &[(&str, &[&str])] = &[
    ("java/lang/Class", &["desiredAssertionStatus"]),
    ("java/lang/Math", &[""]),
    ("java/lang/Object", &["<init>"]),
    ("java/lang/StrictMath", &[""]),
    ("java/lang/String", &["charAt", "length", "toCharArray"]),
    ("java/lang/invoke/MethodHandles", &["arrayElementVarHandle", "byteArrayViewVarHandle", "lookup"]),
    ("java/lang/invoke/MethodHandles$Lookup", &["findVarHandle"]),
    ("java/util/ArrayList", &["<init>"]),
    ("java/util/Arrays", &["asList", "fill"]),
    ("java/util/HashMap", &["<init>"]),
    ("java/util/List", &["add", "of"]),
    ("java/util/Map", &["of", "put"]),
    ("java/util/Set", &["of"]),
    ("java/util/concurrent/ConcurrentHashMap", &["<init>"]),
    ("java/util/concurrent/atomic/AtomicInteger", &["<init>"]),
    ("java/util/concurrent/atomic/AtomicLong", &["<init>"]),
    ("jdk/internal/invoke/MhUtil", &["findVarHandle"]),
    ("jdk/internal/misc/Unsafe", &["arrayBaseOffset", "arrayIndexScale", "getUnsafe", "objectFieldOffset"]),
];

impl Initializer {
    pub(super) fn of(class: Class) -> Self {
        if class.starts_initialized() {
            return Self::Nothing;
        }
        if let Some(method) = initializer(class) {
            let only = |allowed: fn(Class, Instruction) -> bool| {
                let mut instructions = method.info().code.iter().flat_map(|code| code.instructions());
                instructions.all(|it| it.is_ok_and(|(_, it)| allowed(class, it)))
            };
            return if class.is_generated()
                || class.is_library() && (UNOBSERVABLE.contains(&class.name()) || only(stays_within))
            {
                Self::Unobservable
            } else if class.loader() != Loader::Adopter && only(is_quiet) {
                Self::Contained
            } else {
                Self::Observable
            };
        }
        if constant_values(class).next().is_some() { Self::Unobservable } else { Self::Nothing }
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

fn is_quiet(class: Class, instruction: Instruction) -> bool {
    let pool = &class.file().pool;
    let quiet_methods = |name: &str| QUIET.iter().find(|(class, _)| *class == name).map(|&(_, methods)| methods);
    match instruction {
        // An inherited field may hold any object.
        Instruction::GetStatic(index) | Instruction::PutStatic(index) => pool.member(index).is_ok_and(|field| {
            field.class == class.name() && class.file().find_field(field.name, field.descriptor).is_some()
                || field.class.starts_with("java/lang/") && field.name == "TYPE"
                || field.class == "java/nio/ByteOrder"
        }),
        Instruction::Invoke(_, index) => pool.member(index).is_ok_and(|method| {
            quiet_methods(method.class).is_some_and(|starts| starts.iter().any(|it| method.name.starts_with(it)))
        }),
        Instruction::New(index) => pool.class_name(index).is_ok_and(|name| quiet_methods(name).is_some()),
        Instruction::Constant { index, .. } => !matches!(pool.get(index), Constant::Dynamic { .. }),
        Instruction::InvokeDynamic(_) => false,
        _ => true,
    }
}

impl Class {
    /// Whether creating an instance or calling a static method must initialise it first.
    pub fn initializes_eagerly(self) -> bool {
        initialized_with(self).any(|class| class.initializer() >= Initializer::Contained)
    }

    /// Whether touching one of its static fields must initialise it first.
    pub fn statics_need_initializing(self) -> bool {
        self.initializer() != Initializer::Nothing || self.initializes_eagerly()
    }

    /// Whether this thread may use the class without a check while `running` runs.
    ///
    /// An instance or a subclass can get out of an initialiser that is still running, or that then fails.
    pub fn is_initialized_during(self, running: Method) -> bool {
        let owner = running.class;
        let is_inherited = owner == self || !owner.is_interface() && owner.is_subclass_of(self);
        let is_contained = || initialized_with(self).all(|class| class.initializer() <= Initializer::Contained);
        owner.initializes_eagerly() && (owner == self && running.is(Access::STATIC) || is_inherited && is_contained())
    }
}
