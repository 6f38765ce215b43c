//! Format checking (JVMS 4.8): all that parsing leaves out because a trusted class does not need it.
//!
//! Where HotSpot forgives old class files something, so does this.

mod attributes;
mod constants;
mod flags;
mod names;

use std::collections::HashSet;

use names::Names;

use crate::error::require;
use crate::{Access, ClassFile, FormatError, Member, Result};

/// Major versions, by the release of Java that brought them.
pub(crate) mod version {
    pub const JAVA_1_4: u16 = 48;
    pub const JAVA_5: u16 = 49;
    pub const JAVA_6: u16 = 50;
    pub const JAVA_7: u16 = 51;
    pub const JAVA_8: u16 = 52;
    pub const JAVA_9: u16 = 53;
    pub const JAVA_11: u16 = 55;
    pub const JAVA_12: u16 = 56;
    pub const JAVA_16: u16 = 60;
    pub const JAVA_17: u16 = 61;
}

const MAX_PARAMETER_SLOTS: usize = 255;

/// An error stands for a `ClassFormatError`, or for its subclass `UnsupportedClassVersionError`.
pub fn check_format(class: &ClassFile) -> Result<()> {
    let (major, minor) = (class.major_version, class.minor_version);
    // Whether preview features are enabled is the caller's to say.
    if major >= version::JAVA_12 && minor != 0 && !class.needs_preview() {
        return Err(FormatError::UnsupportedVersion { major, minor });
    }
    flags::check_class(class.access, major)?;
    constants::check(class)?;
    check_supertypes(class)?;
    for field in &class.fields {
        Names::of(class).check_field(&field.name, &field.descriptor)?;
        flags::check_field(class, field)?;
        attributes::check_field(class, field)?;
    }
    class.methods.iter().try_for_each(|method| check_method(class, method))?;
    check_distinct(&class.fields, "field")?;
    check_distinct(&class.methods, "method")?;
    attributes::check_class(class)
}

fn check_supertypes(class: &ClassFile) -> Result<()> {
    let mut names = [&class.name].into_iter().chain(&class.superclass).chain(&class.interfaces);
    require(names.all(|name| !name.starts_with('[')), "an array type is named as the class or a supertype")?;
    match class.superclass.as_deref() {
        None => {
            require(class.name == "java/lang/Object" && class.interfaces.is_empty(), "the class has no superclass")?
        }
        Some(name) => require(name == "java/lang/Object" || !class.is_interface(), "an interface must extend Object")?,
    }
    let mut seen = HashSet::new();
    class.interfaces.iter().try_for_each(|name| require(seen.insert(name), format_args!("duplicate interface {name}")))
}

fn check_method(class: &ClassFile, method: &Member) -> Result<()> {
    Names::of(class).check_method(&method.name, &method.descriptor)?;
    require(method.name != "<init>" || !class.is_interface(), "an interface has a constructor")?;
    flags::check_method(class, method)?;
    let slots = method.method_type().parameter_slots() + usize::from(!method.access.contains(Access::STATIC));
    require(slots <= MAX_PARAMETER_SLOTS, format_args!("method {} has too many parameters", method.name))?;
    let fits = method.code.as_ref().is_none_or(|code| slots <= code.max_locals.into());
    require(fits, format_args!("the parameters of method {} do not fit in its locals", method.name))?;
    attributes::check_method(class, method)
}

fn check_distinct(members: &[Member], kind: &str) -> Result<()> {
    let mut seen = HashSet::with_capacity(members.len());
    members.iter().try_for_each(|Member { name, descriptor, .. }| {
        require(seen.insert((name, descriptor)), format_args!("duplicate {kind} {name} with descriptor {descriptor}"))
    })
}

impl ClassFile<'_> {
    /// Whether it uses the preview features of this release. Those of an earlier one are never supported.
    pub fn needs_preview(&self) -> bool {
        (self.major_version, self.minor_version) == (crate::MAX_MAJOR_VERSION, u16::MAX)
    }
}
