//! The natives of `Class` that need no metadata, and finding callers.

use jaot_abi::linking::Class as _;
use jaot_classfile::Storage;

use crate::class::{Class, JavaString, Loader, Method, MethodExt};
use crate::object::{Object, ObjectArray};
use crate::program::options;
use crate::{Env, Result, class, field, natives};

natives! {
    "java/lang/Class" {
        "forName0" => for_name,
        "isInstance" => |_: &Env, this: Class, object: Option<Object>| object.is_some_and(|it| it.is_instance_of(this)),
        "isAssignableFrom" => |_: &Env, this: Class, other: Class| other.is_assignable_to(this),
        "isHidden" => |_: &Env, this: Class| this.is_hidden(),
        "initClassName" => init_class_name,
        "getSuperclass" => |_: &Env, this: Class| this.superclass().filter(|_| !this.is_interface()),
        "getInterfaces0" => interfaces,
        "getPrimitiveClass" => primitive_class,
        "desiredAssertionStatus0" => are_assertions_enabled,
    }
    "jdk/internal/reflect/Reflection" {
        "getCallerClass" => |env: &Env| callers(env).nth(1),
    }
    "jdk/internal/misc/VM" {
        "latestUserDefinedLoader0" => latest_user_defined_loader,
    }
}

fn for_name(env: &Env, name: String, initialize: bool, loader: Option<Object>) -> Result<Class> {
    const NOT_FOUND: &str = "java/lang/ClassNotFoundException";
    if name.contains('/') {
        return Err(env.throw(NOT_FOUND, name));
    }
    let name = name.replace('.', "/");
    let class = Loader::of(loader).find(env, &name)?.ok_or_else(|| env.throw(NOT_FOUND, &name))?;
    if initialize {
        class.initialize(env)?;
    }
    Ok(class)
}

fn init_class_name<'s>(env: &'s Env, this: Object<'s>) -> Result<JavaString<'s>> {
    let name = JavaString::interned(env, Class::of_mirror(this).java_name().encode_utf16().collect())?;
    this.set(field!("java/lang/Class", "name"), Some(name));
    Ok(name)
}

fn interfaces(env: &Env, this: Class) -> Result<ObjectArray<'_>> {
    ObjectArray::collect(env, class!("java/lang/Class"), this.interfaces().iter().copied())
}

fn primitive_class(_: &Env, name: String) -> Class {
    Class::primitive(Storage::PRIMITIVES.into_iter().find(|storage| storage.keyword() == name))
}

fn are_assertions_enabled(_: &Env, class: Class) -> bool {
    options::get().assertions.are_enabled(&class.java_name(), class.is_boot())
}

/// Whether a method only carries a reflective call or a method handle's.
fn is_conduit(method: Method) -> bool {
    let class = method.class;
    match class.package() {
        "java/lang/reflect" => class.name() == "java/lang/reflect/Method" && method.info().name == "invoke",
        "jdk/internal/reflect" => class.is_assignable_to(class!("jdk/internal/reflect/MethodAccessorImpl")),
        "java/lang/invoke" => {
            let is_form = || {
                method.info().attributes.has_annotation(&class.file().pool, "Ljava/lang/invoke/LambdaForm$Compiled;")
            };
            method.is_hidden() && is_form()
        }
        _ => false,
    }
}

/// The classes of the running native's caller and of its callers in turn, as access checks see them.
fn callers(env: &Env) -> impl Iterator<Item = Class> {
    let methods = env.frames().skip(1).map(|frame| frame.method).enumerate();
    methods.filter(|&(depth, method)| depth == 0 || !is_conduit(method)).map(|(_, method)| method.class)
}

fn latest_user_defined_loader(env: &Env) -> Option<Object<'_>> {
    callers(env).map(Class::loader).find(|&loader| loader != Loader::BOOT && loader != Loader::PLATFORM)?.object(env)
}
