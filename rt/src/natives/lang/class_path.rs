//! What a jar's `Class-Path` adds to a loader's search.
//!
//! The JDK resolves it against the jar's folder. For a carried jar the build has followed it already, so the method is
//! [replaced](jaot_abi::jdk::REPLACED_METHODS) by one that gives what the build found.

use crate::object::Object;
use crate::program::embedded::installation;
use crate::{Env, Result, field, method, natives};

natives! {
    "jdk/internal/loader/URLClassPath$JarLoader" {
        "getClassPath" => class_path,
    }
}

const JAR_LOADER: &str = "jdk/internal/loader/URLClassPath$JarLoader";
const JAR: &str = "java/util/jar/JarFile";

fn class_path<'s>(env: &'s Env, this: Object<'s>) -> Result<Option<Object<'s>>> {
    // The loader's constructor has opened the jar.
    let jar: Option<Object> = this.get(field!(JAR_LOADER, "jar"));
    if !method!(JAR, "hasClassPathAttribute", "()Z").call::<bool>(env, (jar,))? {
        return Ok(None);
    }
    let path: String = method!("java/util/zip/ZipFile", "getName", "()Ljava/lang/String;").call(env, (jar,))?;
    let urls = match installation::named_by_manifest(path.as_bytes()) {
        Some(paths) => Some(paths.map(|path| url_of(env, path)).collect::<Result<Vec<_>>>()?.join(" ")),
        None => in_manifest(env, jar)?,
    };
    let base: Option<Object> = this.get(field!(JAR_LOADER, "csu"));
    let parse = method!(JAR_LOADER, "parseClassPath", "(Ljava/net/URL;Ljava/lang/String;)[Ljava/net/URL;");
    urls.map_or(Ok(None), |urls| parse.call(env, (base, urls)))
}

/// Spelt as the JDK spells the entries of `java.class.path`, so that it takes none twice.
fn url_of(env: &Env, path: String) -> Result<String> {
    method!("sun/net/www/ParseUtil", "encodePath", "(Ljava/lang/String;)Ljava/lang/String;").call(env, (path,))
}

fn in_manifest(env: &Env, jar: Option<Object>) -> Result<Option<String>> {
    let manifest = method!(JAR, "getManifest", "()Ljava/util/jar/Manifest;").call::<Option<Object>>(env, (jar,))?;
    let Some(manifest) = manifest else { return Ok(None) };
    let main = method!("java/util/jar/Manifest", "getMainAttributes", "()Ljava/util/jar/Attributes;");
    let value = method!("java/util/jar/Attributes", "getValue", "(Ljava/lang/String;)Ljava/lang/String;");
    value.call(env, (main.call::<Object>(env, (manifest,))?, "Class-Path"))
}
