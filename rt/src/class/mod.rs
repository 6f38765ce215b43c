//! The class model: one [`Class`] type for the compiler's templates and for classes defined at run time.
//!
//! A class is a [`Record`], which compiled code and the collector read, and a description, which the runtime attaches
//! to the record on first use. A template's description is filled in piece by piece, as it is asked for.
//! All of it belongs to an [`Owner`], which decides how long it lasts.
//!
//! Loading, linking and throwing run Java code, so this layer also has the ways in which Rust code [uses](java) the
//! JDK's classes. It leaves the running itself to a later layer's [`Execution`].

mod access;
pub mod adoption;
pub mod boot_class_path;
mod calls;
pub mod constraints;
mod create;
mod define;
pub mod doubt;
mod execution;
mod initialize;
pub mod invoke;
mod java;
mod keepers;
mod loader;
mod method;
mod mirror;
pub mod modules;
mod peek;
pub mod proxy;
pub mod reflection;
mod resolve;
pub mod throw;
pub mod transformers;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, OnceLock};

pub use calls::{check_static, select_special};
pub use define::{Definition, Hidden};
pub use execution::{Execution, LogicalFrame};
use jaot_abi::image::Origin;
use jaot_abi::linking::{self, Class as _, Dispatch, Layout};
use jaot_abi::record::{RecordFlags, Shape};
use jaot_classfile::{ClassFile, Storage, package_of};
pub use java::*;
pub use loader::{Loader, required};
pub use method::{Method, MethodExt, describe_method, describe_type};
pub use resolve::{Linked, Loadable};

use crate::Runtime;
use crate::heap::Owner;
use crate::object::{Described, Object, Record};

pub type Field = linking::Field<Class>;

/// A class, an interface, an array class or a primitive type.
///
/// What [`linking::Class`] offers (`file`, `layout`, `dispatch`) exists only if it [has a file](Class::has_file).
#[derive(Clone, Copy)]
pub struct Class(&'static Description);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A class or an interface.
    File,
    /// An array class, with its component type.
    Array(Class),
    /// `None` is `void`.
    Primitive(Option<Storage>),
}

/// Where a class's bytes came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The executable carries it, or the runtime made it up; no Java code saw it being defined.
    Carried(Origin),
    /// Java code defined it.
    Defined,
}

/// How many classes have been made from files at run time.
static MADE: AtomicUsize = AtomicUsize::new(0);

pub struct Description {
    name: &'static str,
    form: Form,
    source: Source,
    is_hidden: bool,
    owner: Owner,
    superclass: Option<Class>,
    record: OnceLock<Record>,
    loader: OnceLock<Loader>,
    /// The larger parts are boxed, since most templates never need them.
    file: OnceLock<Box<ClassFile<'static>>>,
    interfaces: OnceLock<Vec<Class>>,
    layout: OnceLock<Box<Layout>>,
    dispatch: OnceLock<Box<Dispatch<Class>>>,
    array_class: OnceLock<Class>,
    nest_host: OnceLock<Class>,
    methods: OnceLock<Box<[method::MethodState]>>,
    resolved: Mutex<resolve::Resolutions>,
    state: Mutex<initialize::State>,
    /// Signalled when initialisation ends, if any thread has waited for that.
    settled: OnceLock<Condvar>,
}

impl Described for Runtime {
    type Description = Description;
}

impl Record {
    #[inline(always)]
    pub fn class(self) -> Class {
        self.description().map_or_else(|| self.describe_template(), Class)
    }
}

impl Object<'_> {
    pub fn class(self) -> Class {
        self.record().class()
    }

    pub fn is_instance_of(self, class: Class) -> bool {
        self.record().is_assignable_to(class.record())
    }
}

impl Description {
    fn new(name: &'static str, form: Form, source: Source, superclass: Option<Class>) -> Self {
        Self {
            name,
            form,
            source,
            is_hidden: source == Source::Carried(Origin::Generated),
            owner: Owner::PERMANENT,
            superclass,
            record: OnceLock::new(),
            loader: OnceLock::new(),
            file: OnceLock::new(),
            interfaces: OnceLock::new(),
            layout: OnceLock::new(),
            dispatch: OnceLock::new(),
            array_class: OnceLock::new(),
            nest_host: OnceLock::new(),
            methods: OnceLock::new(),
            resolved: Mutex::default(),
            state: Mutex::default(),
            settled: OnceLock::new(),
        }
    }

    fn into_class(self) -> Class {
        Class(self.owner.keep(self))
    }
}

impl Class {
    /// How many classes and interfaces have ever been loaded. The compiled ones are from the start, or once they are adopted.
    pub fn count() -> usize {
        let is_loaded =
            |record: &Record| record.shape != Shape::Array && (!record.is_adoptable() || record.is_described());
        Record::templates().filter(is_loaded).count() + MADE.load(Ordering::Relaxed)
    }

    /// In internal form: `java/lang/String`, `[I`, `int`. A hidden class's ends in `+0x...`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// What `Class.getName` returns.
    pub fn java_name(self) -> String {
        let mut name = self.name().replace('/', ".");
        if self.element().is_hidden()
            && let Some(plus) = name.rfind('+')
        {
            name.replace_range(plus..=plus, "/");
        }
        name
    }

    /// The package, in internal form, of the class or of an array's elements.
    pub fn package(self) -> &'static str {
        package_of(self.element().name())
    }

    pub fn form(self) -> Form {
        self.0.form
    }

    pub fn source(self) -> Source {
        self.0.source
    }

    #[inline]
    pub fn record(self) -> Record {
        *self.0.record.get().expect("a class has its record before it is published")
    }

    pub fn has_file(self) -> bool {
        self.0.form == Form::File
    }

    pub fn is_array(self) -> bool {
        self.record().shape == Shape::Array
    }

    pub fn is_primitive(self) -> bool {
        matches!(self.0.form, Form::Primitive(_))
    }

    pub fn is_interface(self) -> bool {
        self.record().flags.contains(RecordFlags::INTERFACE)
    }

    pub fn is_hidden(self) -> bool {
        self.0.is_hidden
    }

    /// Whether it is one of the JDK's own classes.
    pub fn is_library(self) -> bool {
        self.0.source == Source::Carried(Origin::Library)
    }

    pub fn is_abstract(self) -> bool {
        !self.has_file() || !self.is_instantiable()
    }

    pub fn component(self) -> Option<Class> {
        if let Form::Array(component) = self.0.form { Some(component) } else { None }
    }

    /// The innermost component of an array class; otherwise the class itself.
    pub fn element(self) -> Class {
        self.component().map_or(self, Class::element)
    }

    /// How a variable of this type is stored; `None` for `void`.
    pub fn storage(self) -> Option<Storage> {
        if let Form::Primitive(storage) = self.0.form { storage } else { Some(Storage::Reference) }
    }

    /// `I`, `Ljava/lang/String;`, `[I`.
    pub fn descriptor(self) -> String {
        match self.0.form {
            Form::File => format!("L{};", self.name()),
            Form::Array(_) => self.name().to_owned(),
            Form::Primitive(storage) => storage.map_or('V', Storage::letter).into(),
        }
    }

    /// Whether an instance of this class can be cast to `target`.
    pub fn is_assignable_to(self, target: Class) -> bool {
        self.record().is_assignable_to(target.record())
    }

    /// The class whose methods an instance has: `Object` for an array.
    pub fn method_holder(self) -> Class {
        if self.has_file() { self } else { crate::class!("java/lang/Object") }
    }
}

impl linking::Class for Class {
    fn file(self) -> &'static ClassFile<'static> {
        self.0.file.get_or_init(|| self.parse_template().into())
    }

    /// `Object` for an interface or an array class.
    fn superclass(self) -> Option<Self> {
        self.0.superclass
    }

    fn interfaces(self) -> &'static [Self] {
        self.0.interfaces.get_or_init(|| self.template_interfaces())
    }

    fn layout(self) -> &'static Layout {
        self.0.layout.get_or_init(|| Layout::new(self).into())
    }

    fn dispatch(self) -> &'static Dispatch<Self> {
        self.0.dispatch.get_or_init(|| Dispatch::new(self).into())
    }

    fn has_same_loader(self, other: Self) -> bool {
        self.loader() == other.loader()
    }

    fn is_boot(self) -> bool {
        self.0.source != Source::Carried(Origin::ClassPath) && self.loader() == Loader::BOOT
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

/// The name that `Class.getName` gives.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.java_name())
    }
}
