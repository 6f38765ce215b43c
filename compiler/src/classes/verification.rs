//! Bytecode verification (JVMS 4.10). What passes here is not verified again when it runs.

use jaot_abi::linking::same_runtime_package;
use jaot_classfile::{ClassFile, Hierarchy, verify};

use super::{Catalog, Class, Linked};

/// For a class that passes, the classes that the verifier had to look at.
pub(super) type Verdict = Option<Vec<Class>>;

struct Supertypes<'a> {
    catalog: &'a Catalog,
    class: Class,
    loaded: Vec<Class>,
}

impl Hierarchy<'static> for Supertypes<'_> {
    type Class = Class;
    type Error = ();

    fn load(&mut self, name: &str) -> Result<Class, ()> {
        let class = self.catalog.load(name, None).filter(|class| class.loader() <= self.class.loader()).ok_or(())?;
        if !self.loaded.contains(&class) {
            self.loaded.push(class);
        }
        Ok(class)
    }

    fn file(&self, class: Class) -> &'static ClassFile<'static> {
        class.file()
    }

    fn superclass(&self, class: Class) -> Option<Class> {
        class.superclass()
    }

    fn is_same_runtime_package(&self, one: Class, other: Class) -> bool {
        same_runtime_package(one, other)
    }
}

impl Catalog {
    /// Verifies a class and its supertypes, and gives the classes that the verdict on the class itself rests on.
    pub fn verify(&self, class: Class) -> Option<&'static [Class]> {
        if class.is_library() {
            return Some(&[]);
        }
        let verdict = class.verdict().get_or_init(|| {
            let mut direct = class.superclass().into_iter().chain(class.interfaces().iter().copied());
            let mut hierarchy = Supertypes { catalog: self, class, loaded: Vec::new() };
            let passes = direct.all(|supertype| self.verify(supertype).is_some())
                && (class.is_trusted() || verify(&mut hierarchy, class).is_ok());
            passes.then_some(hierarchy.loaded)
        });
        verdict.as_deref()
    }
}
