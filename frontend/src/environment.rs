//! All that translation asks of whoever drives it.
//!
//! Answers of `None` are always safe: what does not resolve is left for the runtime to link, and the rest are guesses.

use std::sync::Arc;

use jaot_abi::linking::{Field, Method};
use jaot_abi::profile::Probe;
use jaot_classfile::{InvokeKind, Storage};
use jaot_ir::{ClassId, Const, Identified};

use crate::{ArrayType, Body, Heat, Run, Type};

/// A class or an interface that is loaded and verified.
pub trait Class: Identified {
    /// Whether it is the JDK's own, so that its name says what its methods do.
    fn is_library(self) -> bool;
    /// Whether jaot wrote it, to stand in for an `invokedynamic`.
    fn is_generated(self) -> bool;

    /// Whether its initialisation ends before the code can run.
    fn starts_initialized(self) -> bool;
    /// Whether creating an instance or calling a static method must initialise it first.
    fn initializes_eagerly(self) -> bool;
    /// Whether touching one of its static fields must initialise it first.
    fn statics_need_initializing(self) -> bool;
    /// Whether a thread may use it without a check while `running` runs.
    fn is_initialized_during(self, running: Method<Self>) -> bool;

    fn name(self) -> &'static str {
        &self.file().name
    }

    fn is_interface(self) -> bool {
        self.file().is_interface()
    }
}

pub trait Environment<C: Class> {
    /// A class of the JDK, or an array of those or of primitives, by the name that a `CONSTANT_Class` would give it.
    fn library_type(&self, name: &str) -> Option<Type<C>>;
    fn type_with_id(&self, id: ClassId) -> Option<Type<C>>;
    /// The type that `name` means to the loader of `from`.
    fn type_seen_by(&self, from: C, name: &str) -> Option<Type<C>>;
    fn array_of(&self, component: Type<C>) -> Option<Type<C>>;

    /// These three resolve an entry in the constant pool of `from`, with access checks.
    fn resolve_type(&self, from: C, index: u16) -> Option<Type<C>>;
    fn resolve_field(&self, from: C, index: u16, is_static: bool) -> Option<Field<C>>;
    /// Also gives the type that the reference names.
    fn resolve_method(&self, from: C, index: u16, kind: InvokeKind) -> Option<(Type<C>, Method<C>)>;
    /// A static method that does what the `invokedynamic` at `bci` does, whose constant is `index`.
    fn call_site_target(&self, method: Method<C>, bci: u16, index: u16) -> Option<Method<C>>;

    /// [`Body::new`], kept from one translation to the next.
    fn body(&self, method: Method<C>) -> Option<Arc<Body>>;
    fn static_final(&self, field: Field<C>) -> Option<StaticFinal<C>>;

    /// The instantiable subtypes of `class` that code of `viewer` may name, unless there are many.
    fn few_subtypes(&self, class: C, viewer: C) -> Option<Arc<[C]>>;
    /// What the receivers of a call usually are in other programs, in the form of [`Self::receivers`]. All that this
    /// program knows is that they are instances of `known`.
    fn usual_receivers(&self, known: C, method: &str) -> Vec<(C, f64)>;
    /// Where those of a method's blocks begin that other programs seldom come to.
    fn rare_blocks(&self, method: Method<C>) -> &[u16];
    /// Says that the code tests for a class that its bytecode may not name.
    fn note_guess(&self, class: C);

    /// How much effort a function deserves. Only a [hot](Heat::Hot) one is guided by counts.
    fn heat(&self, method: Method<C>) -> Heat;
    /// Whether the code is to count what it does.
    fn instruments(&self) -> bool;
    /// The greatest of a method's counts, if it has any. They cover all the places that it was inlined in.
    fn peak(&self, method: Method<C>) -> Option<u64>;
    fn count(&self, method: Method<C>, probe: Probe, bci: u16) -> u64;
    /// The classes that a call's receivers had, the commonest first, each with its share of the calls.
    fn receivers(&self, method: Method<C>, bci: u16) -> Vec<(C, f64)>;

    /// The program that the code is for, if that is running.
    fn run(&self) -> Option<&dyn Run<C>> {
        None
    }
}

/// What is known of the contents of a `static final` field.
#[derive(Clone, Copy)]
pub enum StaticFinal<C: 'static> {
    /// Reading it need not initialise its class.
    Const(Const),
    /// The [only instance](jaot_ir::Symbol::Singleton) of the field's own class.
    Singleton,
    /// Once its class is initialised, an object of exactly this type.
    Exactly(Type<C>),
    /// Probably an instance of exactly this class.
    Likely(C),
    /// A `VarHandle`. Unless that `is_certain`, the field may have been given another since.
    Handle { handle: Handle<C>, is_certain: bool },
}

/// What a `VarHandle` accesses.
#[derive(Clone, Copy)]
pub enum Handle<C: 'static> {
    Field(Field<C>),
    Elements(&'static ArrayType<C>),
    /// A `byte[]` seen as wider numbers.
    View {
        storage: Storage,
        is_big_endian: bool,
    },
}
