//! `sun.instrument`. An agent can transform a class as it is defined, and no class can be changed after that.

use jaot_abi::linking::resolve_method;

use crate::class::transformers::{self, Agent};
use crate::class::{Class, IntoJava, Loader, MethodExt, boot_class_path};
use crate::heap::snapshot::size_of_object;
use crate::object::{Object, ObjectArray, Value};
use crate::{Env, Result, class, field, natives};

natives! {
    "sun/instrument/InstrumentationImpl" {
        "jarFile" => |_: &Env, _: Object, agent: i64| Agent::numbered(agent).jar.clone(),
        "setHasTransformers" => |_: &Env, _: Object, agent: i64, has_any: bool| {
            Agent::numbered(agent).set_has_transformers(false, has_any);
        },
        "setHasRetransformableTransformers" => |_: &Env, _: Object, agent: i64, has_any: bool| {
            Agent::numbered(agent).set_has_transformers(true, has_any);
        },
        // Many agents register only transformers that could retransform, and those see new classes like any other.
        "isRetransformClassesSupported0" => |_: &Env, _: Object, agent: i64| Agent::numbered(agent).can_retransform,
        "isModifiableClass0" => |_: &Env| false,
        "retransformClasses0" => refuse_to_retransform,
        "getAllLoadedClasses0" => all_classes,
        "getInitiatedClasses0" => initiated_classes,
        "getObjectSize0" => |_: &Env, _: Object, _: i64, object: Object| size_of_object(object) as i64,
        "appendToClassLoaderSearch0" => |env: &Env, _: Object, _: i64, jar: String, is_for_boot: bool| {
            if is_for_boot { boot_class_path::append(env, &jar) } else { append_to_class_path(env, &jar) }
        },
    }
}

fn refuse_to_retransform(env: &Env, _: Object, _: i64, classes: ObjectArray) -> Result<()> {
    if classes.iter().any(|class| class.is_none()) {
        return Err(env.throw_null_pointer());
    }
    let message = "jaot's executables cannot change a class once it is loaded";
    Err(env.throw("java/lang/instrument/UnmodifiableClassException", message))
}

fn all_classes(env: &Env) -> Result<ObjectArray<'_>> {
    let library = [Loader::BOOT, Loader::PLATFORM, Loader::APPLICATION].into_iter().flat_map(Loader::library_classes);
    distinct(env, library.chain(transformers::defined_classes(env)))
}

fn initiated_classes<'s>(env: &'s Env, _: Object<'s>, _: i64, loader: Option<Object<'s>>) -> Result<ObjectArray<'s>> {
    let loader = Loader::of(loader);
    distinct(env, loader.library_classes().chain(loader.recorded_classes()))
}

fn distinct(env: &Env, classes: impl Iterator<Item = Class>) -> Result<ObjectArray<'_>> {
    let mut classes: Vec<_> = classes.collect();
    classes.sort_unstable_by_key(|class| class.record().address());
    classes.dedup();
    ObjectArray::collect(env, class!("java/lang/Class"), classes)
}

/// A system class loader of the application's own takes part by having the method that the JDK's has.
pub fn append_to_class_path(env: &Env, jar: &str) -> Result<()> {
    let loader: Option<Object> = field!("java/lang/ClassLoader", "scl").get_static(env)?;
    let find =
        |loader: Object| resolve_method(loader.class(), "appendToClassPathForInstrumentation", "(Ljava/lang/String;)V");
    let Some(append) = loader.and_then(find) else {
        return Err(env.throw("java/lang/UnsupportedOperationException", "Not supported"));
    };
    append.invoke_virtual(env, &[Value::Reference(loader), jar.into_java(env)?]).map(drop)
}
