//! Assignability (JVMS 4.10.1.2) and the rule for protected members (4.10.1.8), which need other classes.

use crate::frames::{Element, Reference, Subtyping};
use crate::{Access, ClassFile, FormatError, MemberRef, Result};

/// The classes that the verifier may ask about, whose files live for `'c`.
pub trait Hierarchy<'c> {
    /// A class or interface whose supertypes are loaded.
    type Class: Copy + Eq;
    type Error;

    /// Loads, but does not link, what `name` means in the class under verification. It is never an array.
    fn load(&mut self, name: &str) -> std::result::Result<Self::Class, Self::Error>;
    fn file(&self, class: Self::Class) -> &'c ClassFile<'c>;
    fn superclass(&self, class: Self::Class) -> Option<Self::Class>;
    fn is_same_runtime_package(&self, one: Self::Class, other: Self::Class) -> bool;
}

pub struct Supertypes<'h, 'c, H: Hierarchy<'c>> {
    hierarchy: &'h mut H,
    current: H::Class,
    /// Why a class did not load. The check that needed it has failed with a placeholder.
    failure: Option<H::Error>,
}

impl<'h, 'c, H: Hierarchy<'c>> Supertypes<'h, 'c, H> {
    pub fn new(hierarchy: &'h mut H, current: H::Class) -> Self {
        Self { hierarchy, current, failure: None }
    }

    pub fn take_failure(&mut self) -> Option<H::Error> {
        self.failure.take()
    }

    fn load(&mut self, name: &str) -> Result<H::Class> {
        // No loader can find a hidden class by its name.
        if name == self.hierarchy.file(self.current).name {
            return Ok(self.current);
        }
        self.hierarchy.load(name).map_err(|failure| {
            self.failure = Some(failure);
            FormatError::malformed(format!("{name} cannot be loaded"))
        })
    }

    fn ancestry(&self, class: H::Class) -> impl Iterator<Item = H::Class> {
        std::iter::successors(Some(class), |&class| self.hierarchy.superclass(class))
    }

    /// Whether `member` is reached through a superclass, and is a protected member from another package.
    fn is_protected(&self, member: MemberRef) -> bool {
        let from_named =
            self.ancestry(self.current).skip(1).skip_while(|&class| self.hierarchy.file(class).name != member.class);
        let mut declarations = from_named.filter_map(|class| {
            let file = self.hierarchy.file(class);
            let members = if member.descriptor.starts_with('(') { &file.methods } else { &file.fields };
            let declared =
                members.iter().find(|other| other.name == member.name && other.descriptor == member.descriptor)?;
            Some((class, declared.access))
        });
        declarations.next().is_some_and(|(owner, access)| {
            access.contains(Access::PROTECTED) && !self.hierarchy.is_same_runtime_package(owner, self.current)
        })
    }
}

impl<'c, H: Hierarchy<'c>> Subtyping for Supertypes<'_, 'c, H> {
    fn is_assignable(&mut self, from: Reference, to: Reference) -> Result<bool> {
        if from == to || to == Reference::OBJECT {
            return Ok(true);
        }
        let (0, Element::Class(name)) = (to.dimensions, to.element) else {
            return from.component().zip(to.component()).map_or(Ok(false), |(from, to)| self.is_assignable(from, to));
        };
        let target = self.load(name)?;
        let (0, Element::Class(source)) = (from.dimensions, from.element) else {
            return Ok(matches!(name, "java/lang/Cloneable" | "java/io/Serializable"));
        };
        // Whether a class implements an interface is left to run time.
        if self.hierarchy.file(target).is_interface() {
            return Ok(true);
        }
        let source = self.load(source)?;
        Ok(self.ancestry(source).any(|class| class == target))
    }

    fn allows_receiver(&mut self, member: MemberRef, receiver: Reference) -> Result<bool> {
        let current = Reference::class(&self.hierarchy.file(self.current).name);
        let clones_array = receiver.dimensions > 0 && (member.class, member.name) == ("java/lang/Object", "clone");
        if receiver == current || clones_array || !self.is_protected(member) {
            return Ok(true);
        }
        Ok(receiver != Reference::OBJECT && self.is_assignable(receiver, current)?)
    }
}
