//! A loaded class.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use jaot_abi::linking::{self, Dispatch, Layout};
use jaot_classfile::{Access, ClassFile};
use serde::{Deserialize, Serialize};

use super::initialization::Initializer;
use super::{Linked, leak};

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Library,
    ClassPath,
    /// It stands in for an `invokedynamic` of this host.
    Generated(Class),
}

impl Class {
    pub(super) fn new(
        file: ClassFile<'static>,
        source: Source,
        superclass: Option<Self>,
        interfaces: Vec<Self>,
    ) -> Self {
        let (layout, dispatch, initializer) = Default::default();
        Self(leak(ClassData { file, source, superclass, interfaces, layout, dispatch, initializer }))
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
        match self.source() {
            Source::Library => true,
            Source::ClassPath => false,
            Source::Generated(host) => host.is_library(),
        }
    }

    pub fn is_interface(self) -> bool {
        self.file().is_interface()
    }

    pub fn is_instantiable(self) -> bool {
        !self.file().access.intersects(Access::INTERFACE | Access::ABSTRACT)
    }

    /// The class itself, its superclasses and its superinterfaces.
    pub fn supertypes(self) -> impl Iterator<Item = Self> {
        self.ancestry().chain(self.dispatch().interfaces.iter().copied())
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

    // No package is split between the JDK's loaders, so they can count as one.
    fn has_same_loader(self, other: Self) -> bool {
        self.is_library() == other.is_library()
    }

    fn is_boot(self) -> bool {
        self.is_library()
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

/// A method, named in a way that means the same in every build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MethodName {
    pub class: &'static str,
    pub index: u16,
    /// For people to read; the index says which overload it is.
    pub name: &'static str,
}

impl From<Method> for MethodName {
    fn from(method: Method) -> Self {
        Self { class: method.class.name(), index: method.index, name: &method.info().name }
    }
}

impl fmt::Display for MethodName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.class.replace('/', "."), self.name)
    }
}
