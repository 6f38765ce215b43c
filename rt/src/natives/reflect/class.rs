//! What a class's attributes say about it, and about the classes around it.

use jaot_abi::linking::Class as _;
use jaot_classfile::{Access, InnerClass, MAX_MAJOR_VERSION, Reader};

use super::members::{attribute, generic_signature, symbol};
use crate::class::reflection::{attribute_since, record_attribute};
use crate::class::{Class, IntoJava, JavaString};
use crate::object::ObjectArray;
use crate::{Env, Result, class, natives};

natives! {
    "java/lang/Class" {
        "getDeclaredClasses0" => member_classes,
        "getDeclaringClass0" => declaring_class,
        "getSimpleBinaryName0" => simple_name,
        "getEnclosingMethod0" => enclosing_method,
        "getGenericSignature0" => signature,
        "getRawAnnotations" => |_: &Env, this: Class| own_attribute(this, "RuntimeVisibleAnnotations"),
        "getRawTypeAnnotations" => |_: &Env, this: Class| own_attribute(this, "RuntimeVisibleTypeAnnotations"),
        "isRecord0" => |_: &Env, this: Class| record_attribute(this).is_some(),
        "getNestHost0" => |env: &Env, this: Class| this.nest_host(env),
        "getNestMembers0" => nest_members,
        "getPermittedSubclasses0" => permitted_subclasses,
        "getClassFileVersion0" => file_version,
        "getClassAccessFlagsRaw0" => access_flags,
    }
    "jdk/internal/reflect/Reflection" {
        "getClassAccessFlags" => access_flags,
        "areNestMates" => |env: &Env, one: Class, other: Class| one.nest_host(env) == other.nest_host(env),
    }
    "java/io/ObjectStreamClass" {
        "hasStaticInitializer" => has_static_initializer,
    }
}

fn own_attribute(class: Class, name: &str) -> Option<&'static [u8]> {
    class.has_file().then(|| attribute(class, class.file().attributes, name))?
}

/// The constants in an attribute that is a list of them.
pub fn indices(attribute: Option<&[u8]>) -> Vec<u16> {
    attribute.and_then(|contents| Reader::new(contents).list(Reader::u16).ok()).unwrap_or_default()
}

pub fn class_array<T: IntoJava>(env: &Env, classes: impl IntoIterator<Item = T>) -> Result<ObjectArray<'_>> {
    ObjectArray::collect(env, class!("java/lang/Class"), classes)
}

fn signature(env: &Env, this: Class) -> Result<Option<JavaString<'_>>> {
    if this.has_file() { generic_signature(env, this, this.file().attributes) } else { Ok(None) }
}

fn own_row(class: Class) -> Option<InnerClass> {
    class.has_file().then(|| class.file().as_inner_class())?
}

/// The constants that name the member classes of `outer`.
fn members_of(outer: Class) -> impl Iterator<Item = u16> {
    let rows = if outer.has_file() { outer.file().inner_classes() } else { Vec::new() };
    let is_own = move |index| outer.file().pool.class_name(index) == Ok(outer.name());
    rows.into_iter().filter(move |row| row.outer.is_some_and(is_own)).map(|row| row.inner)
}

fn member_classes(env: &Env, this: Class) -> Result<ObjectArray<'_>> {
    class_array(env, members_of(this).map(|index| this.resolve_class(env, index)))
}

fn declaring_class(env: &Env, this: Class) -> Result<Option<Class>> {
    let Some(index) = own_row(this).and_then(|row| row.outer) else { return Ok(None) };
    let outer = this.resolve_class(env, index)?;
    for index in members_of(outer).filter(|&index| outer.file().pool.class_name(index) == Ok(this.name())) {
        if outer.resolve_class(env, index)? == this {
            return Ok(Some(outer));
        }
    }
    let message = format!("{outer} and {this} disagree on InnerClasses attribute");
    Err(env.throw("java/lang/IncompatibleClassChangeError", message))
}

fn simple_name(env: &Env, this: Class) -> Result<Option<JavaString<'_>>> {
    let name = own_row(this).and_then(|row| this.file().pool.utf8(row.name?).ok());
    name.map(|name| symbol(env, name)).transpose()
}

/// The enclosing class, and the method's name and descriptor if there is a method.
fn enclosing_method(env: &Env, this: Class) -> Result<Option<ObjectArray<'_>>> {
    let Some(mut reader) = own_attribute(this, "EnclosingMethod").map(Reader::new) else { return Ok(None) };
    let (Ok(class), Ok(method)) = (reader.u16(), reader.u16()) else { return Ok(None) };
    let (name, descriptor) = this.file().pool.name_and_type(method).ok().unzip();
    let parts = [this.resolve_class(env, class).into_java(env)?, name.into_java(env)?, descriptor.into_java(env)?];
    ObjectArray::collect(env, class!("java/lang/Object"), parts).map(Some)
}

/// The classes that an attribute of `class` lists, less those that cannot be loaded.
fn loadable(env: &Env, class: Class, attribute: Option<&[u8]>) -> Result<Vec<Class>> {
    let mut classes = Vec::new();
    for index in indices(attribute) {
        match class.resolve_class(env, index).map_err(|thrown| env.catch(thrown)) {
            Ok(listed) => classes.extend(listed.has_file().then_some(listed)),
            Err(error) if error.is_instance_of(class!("java/lang/VirtualMachineError")) => {
                return Err(env.throw_object(error));
            }
            Err(_) => {}
        }
    }
    Ok(classes)
}

fn nest_members(env: &Env, this: Class) -> Result<ObjectArray<'_>> {
    let host = this.nest_host(env);
    let members = loadable(env, host, attribute_since(55, host, "NestMembers"))?;
    class_array(env, [host].into_iter().chain(members.into_iter().filter(|member| member.nest_host(env) == host)))
}

fn permitted_subclasses(env: &Env, this: Class) -> Result<Option<ObjectArray<'_>>> {
    let attribute = attribute_since(61, this, "PermittedSubclasses");
    attribute.map(|_| class_array(env, loadable(env, this, attribute)?)).transpose()
}

fn file_version(_: &Env, this: Class) -> i32 {
    if this.has_file() {
        i32::from(this.file().minor_version) << 16 | i32::from(this.file().major_version)
    } else {
        MAX_MAJOR_VERSION.into()
    }
}

/// The flags in the class file, which for a nested class are not its modifiers.
fn access_flags(_: &Env, class: Class) -> i32 {
    let element = class.element();
    i32::from(if element.has_file() { (element.file().access - Access::MODULE).bits() } else { element.modifiers() })
}

fn has_static_initializer(env: &Env, class: Class) -> Result<bool> {
    class.initialize(env)?;
    Ok(class.has_file() && class.declared_method("<clinit>", "()V").is_some())
}
