//! A loaded class.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use jaot_abi::linking::{self, Dispatch, Layout};
use jaot_abi::snapshot;
use jaot_classfile::ClassFile;
use jaot_ir::{ClassId, Identified};

use super::initialization::Initializer;
use super::verification::Verdict;
use super::{Linked, Preset, leak};

pub type Method = linking::Method<Class>;
pub type Field = linking::Field<Class>;

#[derive(Clone, Copy)]
pub struct Class(&'static ClassData);

struct ClassData {
    file: ClassFile<'static>,
    source: Source,
    superclass: Option<Class>,
    interfaces: Vec<Class>,
    layout: OnceLock<Layout>,
    dispatch: OnceLock<Dispatch<Class>>,
    initializer: OnceLock<Initializer>,
    preset: OnceLock<Option<Preset>>,
    verdict: OnceLock<Verdict>,
    is_used: AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Library,
    ClassPath,
    /// The [nested](crate::inputs::ClassPath::nested) class path.
    Nested,
    /// It stands in for an `invokedynamic` of this host.
    Generated(Class),
}

/// Each sees the classes of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Loader {
    /// No package is split between the JDK's loaders, so they can count as one.
    Library,
    Application,
    /// Whichever loader adopts the nested classes.
    Adopter,
}

impl Class {
    pub(super) fn new(
        file: ClassFile<'static>,
        source: Source,
        superclass: Option<Self>,
        interfaces: Vec<Self>,
    ) -> Self {
        let (layout, dispatch, initializer, preset, verdict, is_used) = Default::default();
        Self(leak(ClassData {
            file,
            source,
            superclass,
            interfaces,
            layout,
            dispatch,
            initializer,
            preset,
            verdict,
            is_used,
        }))
    }

    pub fn name(self) -> &'static str {
        &self.0.file.name
    }

    pub fn source(self) -> Source {
        self.0.source
    }

    pub fn is_generated(self) -> bool {
        matches!(self.source(), Source::Generated(_))
    }

    /// Whether it is part of the JDK's share, which knows nothing of any application.
    pub fn is_library(self) -> bool {
        self.loader() == Loader::Library
    }

    pub fn loader(self) -> Loader {
        match self.source() {
            Source::Library => Loader::Library,
            Source::ClassPath => Loader::Application,
            Source::Nested => Loader::Adopter,
            Source::Generated(host) => host.loader(),
        }
    }

    /// Whether it needs no checks: the JDK's classes are known to be legal, and the compiler's need not be.
    pub(super) fn is_trusted(self) -> bool {
        matches!(self.source(), Source::Library | Source::Generated(_))
    }

    pub(super) fn verdict(self) -> &'static OnceLock<Verdict> {
        &self.0.verdict
    }

    /// Notes that the program names it, so that a closed world carries it.
    pub fn note_use(self) {
        // Writing every time would make threads fight over the flag.
        if !self.is_used() {
            self.0.is_used.store(true, Ordering::Relaxed);
        }
    }

    pub(super) fn is_used(self) -> bool {
        self.0.is_used.load(Ordering::Relaxed)
    }

    pub fn is_interface(self) -> bool {
        self.file().is_interface()
    }

    /// The class itself, its superclasses and its superinterfaces.
    pub fn supertypes(self) -> impl Iterator<Item = Self> {
        self.ancestry().chain(self.dispatch().interfaces.iter().copied())
    }

    /// What its static fields start with, if its initialiser is pure and its supertypes have nothing to do first.
    pub fn preset(self) -> Option<&'static Preset> {
        let is_eligible = || {
            let is_alone = linking::initialized_with(self).all(|it| it == self || !it.initializes_eagerly());
            is_alone && self.loader() != Loader::Adopter && !snapshot::is_initialized(self.name())
        };
        self.0.preset.get_or_init(|| Preset::of(self).filter(|_| is_eligible())).as_ref()
    }

    /// Whether it is initialised before the program starts.
    pub fn starts_initialized(self) -> bool {
        snapshot::is_initialized(self.name()) || self.preset().is_some()
    }

    pub(super) fn initializer(self) -> Initializer {
        *self.0.initializer.get_or_init(|| Initializer::of(self))
    }
}

impl Linked for Class {
    fn file(self) -> &'static ClassFile<'static> {
        &self.0.file
    }

    fn superclass(self) -> Option<Self> {
        self.0.superclass
    }

    fn interfaces(self) -> &'static [Self] {
        &self.0.interfaces
    }

    fn layout(self) -> &'static Layout {
        self.0.layout.get_or_init(|| Layout::new(self))
    }

    fn dispatch(self) -> &'static Dispatch<Self> {
        self.0.dispatch.get_or_init(|| Dispatch::new(self))
    }

    fn has_same_loader(self, other: Self) -> bool {
        self.loader() == other.loader()
    }

    fn is_boot(self) -> bool {
        self.is_library()
    }
}

impl Identified for Class {
    fn id(self) -> ClassId {
        ClassId::new(self.name())
    }
}

impl jaot_frontend::Class for Class {
    fn is_library(self) -> bool {
        self.is_library()
    }

    fn is_generated(self) -> bool {
        self.is_generated()
    }

    fn starts_initialized(self) -> bool {
        self.starts_initialized()
    }

    fn initializes_eagerly(self) -> bool {
        self.initializes_eagerly()
    }

    fn statics_need_initializing(self) -> bool {
        self.statics_need_initializing()
    }

    fn is_initialized_during(self, running: Method) -> bool {
        self.is_initialized_during(running)
    }
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Class {}

impl Hash for Class {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
