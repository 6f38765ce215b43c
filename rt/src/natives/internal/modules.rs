//! `jdk.internal.module`, as far as it is [replaced](jaot_abi::jdk::REPLACED_METHODS).

use jaot_abi::jdk::{MODULE_REFERENCE, SYSTEM_MODULE_FINDER};
use jaot_abi::snapshot::MODULE_BOOTSTRAP;

use crate::class::JavaString;
use crate::object::{Object, ObjectArray};
use crate::program::embedded::{installation, library};
use crate::{Env, Result, class, field, method, natives};

const DESCRIPTOR: &str = "java/lang/module/ModuleDescriptor";
const GET: &str = "(Ljava/lang/Object;)Ljava/lang/Object;";

natives! {
    "jdk/internal/module/SystemModuleFinders$SystemModuleFinder" {
        "find" => find_carried,
        "findAll" => all_carried,
    }
    "jdk/internal/module/ModuleReferenceImpl" {
        "open" => open,
    }
    "jdk/internal/loader/BuiltinClassLoader$LoadedModule" {
        "codeSourceURL" => code_source,
    }
}

fn find_carried<'s>(env: &'s Env, this: Object<'s>, name: String) -> Result<Object<'s>> {
    let by_name: Option<Object> = this.get(field!(SYSTEM_MODULE_FINDER, "nameToModule"));
    let found: Option<Object> = method!("java/util/Map", "get", GET).call(env, (by_name, &*name))?;
    let optional = method!("java/util/Optional", "ofNullable", "(Ljava/lang/Object;)Ljava/util/Optional;");
    optional.call(env, (found.filter(|_| library::is_carried(&name)),))
}

fn all_carried<'s>(env: &'s Env, this: Object<'s>) -> Result<Object<'s>> {
    let all: Option<Object> = this.get(field!(SYSTEM_MODULE_FINDER, "mrefs"));
    let all: ObjectArray = method!("java/util/Set", "toArray", "()[Ljava/lang/Object;").call(env, (all,))?;
    let carried: Vec<_> = all.iter().flatten().filter(|&it| library::is_carried(&name_of(it).to_string())).collect();
    let carried = ObjectArray::collect(env, class!("java/lang/Object"), carried)?;
    method!("java/util/Set", "of", "([Ljava/lang/Object;)Ljava/util/Set;").call(env, (carried,))
}

fn name_of(reference: Object<'_>) -> JavaString<'_> {
    let descriptor: Object = reference.get_present(field!("java/lang/module/ModuleReference", "descriptor"));
    descriptor.get_present(field!(DESCRIPTOR, "name"))
}

fn open<'s>(env: &'s Env, this: Object<'s>) -> Result<Object<'s>> {
    if let Some(unpatched) = this.get::<Option<Object>>(field!(MODULE_REFERENCE, "unpatched")) {
        let patcher: Object =
            method!(MODULE_BOOTSTRAP, "patcher", "()Ljdk/internal/module/ModulePatcher;").call(env, ())?;
        let patches: Option<Object> = patcher.get(field!("jdk/internal/module/ModulePatcher", "map"));
        let paths: Object = method!("java/util/Map", "get", GET).call(env, (patches, name_of(this)))?;
        const READER: &str = "jdk/internal/module/ModulePatcher$PatchedModuleReader";
        let reader = method!(READER, "<init>", "(Ljava/util/List;Ljava/lang/module/ModuleReference;)V");
        return reader.construct(env, (paths, unpatched));
    }
    let supplier: Option<Object> = this.get(field!(MODULE_REFERENCE, "readerSupplier"));
    method!("java/util/function/Supplier", "get", "()Ljava/lang/Object;").call(env, (supplier,)).map_err(|thrown| {
        let exception = env.catch(thrown);
        let cause: Option<Object> = exception.get(field!("java/lang/Throwable", "cause"));
        let is_wrapper = exception.is_instance_of(class!("java/io/UncheckedIOException"));
        env.throw_object(cause.filter(|_| is_wrapper).unwrap_or(exception))
    })
}

/// A carried module seems to lie beside the executable, as the jars of the class path do.
fn code_source<'s>(env: &'s Env, this: Object<'s>) -> Result<Option<Object<'s>>> {
    let uri: Option<Object> = this.get(field!("jdk/internal/loader/BuiltinClassLoader$LoadedModule", "uri"));
    let Some(uri) = uri else { return Ok(None) };
    let path: Option<String> = method!("java/net/URI", "getPath", "()Ljava/lang/String;").call(env, (uri,))?;
    match path.and_then(|path| installation::path_of_jar(path.as_bytes())) {
        Some(path) => url_of_file(env, path).map(Some),
        None => method!("java/net/URI", "toURL", "()Ljava/net/URL;").call(env, (uri,)),
    }
}

pub fn url_of_file<'s>(env: &'s Env, path: &str) -> Result<Object<'s>> {
    let file = method!("java/io/File", "<init>", "(Ljava/lang/String;)V").construct(env, (path,))?;
    method!("sun/net/www/ParseUtil", "fileToEncodedURL", "(Ljava/io/File;)Ljava/net/URL;").call(env, (file,))
}
