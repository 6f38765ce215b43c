//! The classes that the tests' functions may name, besides arrays.

use jaot_ir::{ClassId, Classes};

/// Each with its direct supertypes, of which the first is its superclass.
const SUPERTYPES: &[(&str, &[&str])] = &[
    ("Animal", &["java/lang/Object"]),
    ("Cat", &["Animal"]),
    ("Dog", &["Animal", "Pet"]),
    ("Poodle", &["Dog"]),
    ("Stone", &["java/lang/Object"]),
];
const INTERFACES: &[&str] = &["Pet"];
const FINAL: &[&str] = &["Poodle", "Stone", "[I", "[B"];

pub struct Zoo;

fn supertypes(class: ClassId) -> impl Iterator<Item = ClassId> {
    let listed = SUPERTYPES.iter().find(|(name, _)| *name == class.key()).map(|(_, names)| *names);
    let names = listed.unwrap_or(if class == ClassId::OBJECT { &[] } else { &["java/lang/Object"] });
    names.iter().copied().map(ClassId::new)
}

impl Classes for Zoo {
    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool {
        match self.component(class).zip(self.component(of)) {
            Some((class, of)) => self.is_subtype(class, of),
            None => class == of || supertypes(class).any(|supertype| self.is_subtype(supertype, of)),
        }
    }

    fn is_interface(&self, class: ClassId) -> bool {
        INTERFACES.contains(&class.key())
    }

    fn is_final(&self, class: ClassId) -> bool {
        FINAL.contains(&self.component(class).unwrap_or(class).key())
    }

    fn superclass(&self, class: ClassId) -> Option<ClassId> {
        supertypes(class).next()
    }

    fn component(&self, class: ClassId) -> Option<ClassId> {
        class.key().strip_prefix("[L")?.strip_suffix(';').map(ClassId::new)
    }
}
