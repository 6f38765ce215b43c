//! The classes of a program, loaded on demand and linked as the built-in class loaders would link them.
//!
//! A class that cannot be loaded or verified, and a reference that does not resolve, are simply `None` here. They are no
//! error at build time: the runtime meets the same fault if the code ever runs, and throws what the JVM throws.

mod assumptions;
mod call_sites;
mod class;
mod initialization;
mod preset;
mod resolve;
mod subtypes;
mod verification;

use std::sync::{OnceLock, RwLock};

pub use assumptions::{is_certain, with_assumptions};
pub use class::{Class, Field, Loader, Method, Source};
use jaot_abi::jdk::call_site_of;
pub use jaot_abi::linking::Class as Linked;
use jaot_abi::linking::check_supertypes;
use jaot_abi::reflection::PROXY_CALLS;
use jaot_classfile::{ClassFile, FieldType, check_format, package_of};
use jaot_ir::ClassId;
pub use jaot_ir::{Identified, MethodName};
pub use preset::{Preset, PresetValue};
use rustc_hash::FxHashMap;

use crate::desugar;
use crate::inputs::{ClassPath, Jdk};

pub type Type = jaot_frontend::Type<Class>;
pub type ArrayType = jaot_frontend::ArrayType<Class>;

/// Classes live as long as the process, which lets every stage hold plain references to them on any thread.
pub struct Catalog {
    pub jdk: &'static Jdk,
    pub class_path: &'static ClassPath,
    classes: RwLock<FxHashMap<Box<str>, Option<Class>>>,
    arrays: RwLock<FxHashMap<&'static str, &'static ArrayType>>,
    subtypes: OnceLock<subtypes::Index>,
}

impl Catalog {
    pub fn new(jdk: &'static Jdk, class_path: &'static ClassPath) -> &'static Self {
        leak(Self { jdk, class_path, classes: RwLock::default(), arrays: RwLock::default(), subtypes: OnceLock::new() })
    }

    /// The class with an internal name in the JDK, on the class path or else nested in that.
    pub fn class(&self, name: &str) -> Option<Class> {
        self.class_in_passing(name).inspect(|class| class.note_use())
    }

    /// Like [`Self::class`], for a class that the program may have nothing to do with.
    pub fn class_in_passing(&self, name: &str) -> Option<Class> {
        self.load(name, None).filter(|&class| self.verify(class).is_some())
    }

    /// Every class that is [used](Class::note_use) so far, in no particular order.
    pub fn used_classes(&self) -> Vec<Class> {
        self.classes.read().unwrap().values().flatten().copied().filter(|class| class.is_used()).collect()
    }

    /// A class that the JDK cannot lack.
    pub fn core_class(&self, name: &str) -> Class {
        self.class(name).unwrap_or_else(|| panic!("the JDK has no {name}"))
    }

    pub fn method(&self, name: MethodName) -> Option<Method> {
        Some(Method { class: self.class(name.class.key())?, index: name.index })
    }

    /// The class or array class with the name that a `CONSTANT_Class` would give it.
    pub fn type_named(&self, name: &str) -> Option<Type> {
        if !name.starts_with('[') {
            return self.class(name).map(Type::Class);
        }
        if let Some(array) = self.arrays.read().unwrap().get(name) {
            return Some(Type::Array(array));
        }
        let component = FieldType::parse(name).ok()?.component()?;
        let class = match component.class_name() {
            Some(name) => Some(self.type_named(name)?),
            None => None,
        };
        let name = &*name.to_owned().leak();
        let array = leak(ArrayType { id: ClassId::new(name), name, element: component.storage(), component: class });
        Some(Type::Array(self.arrays.write().unwrap().entry(array.name).or_insert(array)))
    }

    pub fn array_of(&self, component: Type) -> Option<Type> {
        self.type_named(&format!("[{}", FieldType::descriptor_of_class(component.name())))
    }

    fn load(&self, name: &str, subclass: Option<&Loading>) -> Option<Class> {
        if let Some(&known) = self.classes.read().unwrap().get(name) {
            return known;
        }
        let is_circular = std::iter::successors(subclass, |loading| loading.subclass).any(|it| it.name == name);
        if is_circular {
            return None;
        }
        // Two threads may both get here. The first to finish wins, and the other adopts its class.
        let class = self.define(&Loading { name, subclass });
        *self.classes.write().unwrap().entry(name.into()).or_insert(class)
    }

    fn define(&self, loading: &Loading) -> Option<Class> {
        let (source, bytes) = self.find_class_file(loading.name)?;
        let file = ClassFile::parse(bytes).ok().filter(|file| file.name == loading.name)?;
        if matches!(source, Source::ClassPath | Source::Nested) {
            check_format(&file).ok().filter(|()| self.class_path.has_previews || !file.needs_preview())?;
        }
        if source == Source::ClassPath && self.class_path.is_withheld(loading.name) {
            return None;
        }
        let superclass = match &file.superclass {
            Some(name) => Some(self.load(name, Some(loading))?),
            None => None,
        };
        let interfaces = file.interfaces.iter().map(|name| self.load(name, Some(loading))).collect::<Option<_>>()?;
        let class = Class::new(file, source, superclass, interfaces);
        (source == Source::Library || self.has_legal_supertypes(class)).then_some(class)
    }

    fn find_class_file(&self, name: &str) -> Option<(Source, &'static [u8])> {
        if let Some((host, index)) = call_site_of(name) {
            let host = self.class(host)?;
            return Some((Source::Generated(host), self.write_stand_in(host, index, name)?.leak()));
        }
        if name == PROXY_CALLS {
            return Some((Source::Generated(self.class(desugar::PROXY)?), desugar::proxy_calls().leak()));
        }
        let package = package_of(name);
        if self.jdk.module_of_package(package).is_some() || name.starts_with("java/") {
            Some((Source::Library, self.jdk.class_file(name)?))
        } else if let Some(bytes) = self.class_path.class_file(name) {
            Some((Source::ClassPath, bytes))
        } else {
            Some((Source::Nested, self.class_path.nested().class_file(name)?))
        }
    }

    fn has_legal_supertypes(&self, class: Class) -> bool {
        let module = |class: Class| self.module_of(class).map(|module| &module.name);
        let shares_module = |supertype: Class| supertype.has_same_loader(class) && module(supertype) == module(class);
        let check_access = |supertype: Class| {
            let is_found = supertype.loader() <= class.loader() && !self.jdk.lacks(supertype.name());
            (is_found && self.is_visible(class, supertype)).then_some(()).ok_or(())
        };
        class.superclass().is_some() && check_supertypes(class, shares_module, check_access, drop).is_ok()
    }
}

/// A class being loaded, and the chain of those that wait for it.
struct Loading<'a> {
    name: &'a str,
    subclass: Option<&'a Loading<'a>>,
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
