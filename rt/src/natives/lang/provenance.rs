//! The protection domains, signers and packages of classes that the executable carries.
//!
//! A loader works these out as it defines a class, which is costly and which no loader did for these. So the
//! methods of `Class` that reveal them are [replaced](jaot_abi::jdk::REPLACED_METHODS) by ones that catch up first.

use jaot_abi::image::Origin;

use crate::class::{Class, Source, modules};
use crate::natives::internal::url_of_file;
use crate::object::{Object, ObjectArray};
use crate::program::embedded::{self, installation};
use crate::{Env, Result, field, method, natives};

natives! {
    "java/lang/Class" {
        "getProtectionDomain" => protection_domain,
        "getSigners" => signers,
        "getPackage" => package,
    }
}

const BUILT_IN_LOADER: &str = "jdk/internal/loader/BuiltinClassLoader";
const RESOURCE: &str = "jdk/internal/loader/Resource";

fn protection_domain(env: &Env, this: Class) -> Result<Option<Object<'_>>> {
    match catch_up(env, this)? {
        Some(domain) => Ok(Some(domain)),
        None => field!("java/lang/Class$Holder", "allPermDomain").get_static(env),
    }
}

fn signers(env: &Env, this: Class) -> Result<Option<Object<'_>>> {
    if this.has_file() && !this.is_library() {
        catch_up(env, this)?;
    }
    let signers: Option<ObjectArray> = this.mirror(env)?.get(field!("java/lang/Class", "signers"));
    let copy = method!("java/util/Arrays", "copyOf", "([Ljava/lang/Object;I)[Ljava/lang/Object;");
    signers.map_or(Ok(None), |signers| copy.call(env, (signers, signers.len() as i32)))
}

pub(super) fn package(env: &Env, this: Class) -> Result<Option<Object<'_>>> {
    const DEFINE: &str = "(Ljava/lang/Class;)Ljava/lang/Package;";
    if !this.has_file() {
        return Ok(None);
    }
    if !this.is_library() {
        catch_up(env, this)?;
    }
    match this.loader().object(env) {
        Some(loader) => method!("java/lang/ClassLoader", "definePackage", DEFINE).call(env, (loader, this)),
        None => method!("jdk/internal/loader/BootLoader", "definePackage", DEFINE).call(env, (this,)),
    }
}

/// Does for a class what its loader would have, and gives its protection domain if it has one.
fn catch_up(env: &Env, class: Class) -> Result<Option<Object<'_>>> {
    let class = class.element().generated_for().unwrap_or(class.element());
    let (mirror, field) = (class.mirror(env)?, field!("java/lang/Class", "protectionDomain"));
    let (None, Source::Carried(origin), Some(loader)) =
        (mirror.get::<Option<Object>>(field), class.source(), class.loader().object(env))
    else {
        return Ok(mirror.get(field));
    };
    let (url, signers) = match origin {
        Origin::ClassPath if modules::is_in_named_module(class) => (jar_url(env, class)?, None),
        Origin::ClassPath => define_package(env, loader, class)?,
        // Its loader did define it.
        Origin::Nested => return Ok(None),
        _ => (module_url(env, class)?, None),
    };
    let source = method!("java/security/CodeSource", "<init>", "(Ljava/net/URL;[Ljava/security/CodeSigner;)V");
    let source = source.construct(env, (url, signers))?;
    let certificates = method!("java/security/CodeSource", "getCertificates", "()[Ljava/security/cert/Certificate;");
    mirror.set(field!("java/lang/Class", "signers"), certificates.call::<Option<Object>>(env, (source,))?);
    let domain = method!(
        "java/security/SecureClassLoader",
        "getProtectionDomain",
        "(Ljava/security/CodeSource;)Ljava/security/ProtectionDomain;"
    );
    mirror.set(field, domain.call::<Option<Object>>(env, (loader, source))?);
    Ok(mirror.get(field))
}

fn jar_url(env: &Env, class: Class) -> Result<Option<Object<'_>>> {
    let jar = class.template().and_then(|template| embedded::jar_of(template.class_file));
    jar.and_then(|jar| installation::path_of_jar(jar.as_bytes())).map(|path| url_of_file(env, path)).transpose()
}

fn module_url(env: &Env, class: Class) -> Result<Option<Object<'_>>> {
    let url = embedded::library::module_of_package(class.package()).map(|module| format!("jrt:/{module}"));
    url.map(|url| method!("java/net/URL", "<init>", "(Ljava/lang/String;)V").construct(env, (url,))).transpose()
}

/// Defines the package of a class on the class path from its jar's manifest, and gives the jar's URL and the signers.
fn define_package<'s>(
    env: &'s Env,
    loader: Object<'s>,
    class: Class,
) -> Result<(Option<Object<'s>>, Option<Object<'s>>)> {
    let class_path: Option<Object> = loader.get(field!(BUILT_IN_LOADER, "ucp"));
    let find = method!(
        "jdk/internal/loader/URLClassPath",
        "getResource",
        "(Ljava/lang/String;)Ljdk/internal/loader/Resource;"
    );
    let Some(resource) = find.call::<Option<Object>>(env, (class_path, format!("{}.class", class.name())))? else {
        return Ok((None, None));
    };
    let url: Option<Object> = method!(RESOURCE, "getCodeSourceURL", "()Ljava/net/URL;").call(env, (resource,))?;
    if !class.package().is_empty() {
        let manifest = method!(RESOURCE, "getManifest", "()Ljava/util/jar/Manifest;");
        let manifest: Option<Object> = manifest.call(env, (resource,))?;
        let define = method!(
            BUILT_IN_LOADER,
            "defineOrCheckPackage",
            "(Ljava/lang/String;Ljava/util/jar/Manifest;Ljava/net/URL;)Ljava/lang/Package;"
        );
        define.call::<()>(env, (loader, class.package().replace('/', "."), manifest, url))?;
    }
    // An entry's signers are known only once it has been read, and so checked.
    method!(RESOURCE, "getBytes", "()[B").call::<()>(env, (resource,))?;
    Ok((url, method!(RESOURCE, "getCodeSigners", "()[Ljava/security/CodeSigner;").call(env, (resource,))?))
}
