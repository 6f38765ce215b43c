//! Starting agents, as the documentation of `java.lang.instrument` describes.

use std::path::Path;

use crate::class::transformers::{Agent, INSTRUMENTATION};
use crate::class::{adoption, boot_class_path};
use crate::object::Object;
use crate::program::options;
use crate::{Env, Result, field, method, natives};

natives! {
    "sun/instrument/InstrumentationImpl" {
        "loadAgent0" => |env: &Env, jar: String| start_for_launcher(env, &jar, false),
    }
}

const START: &str = "(Ljava/lang/String;Ljava/lang/String;)V";

/// Those of `-javaagent`, in order.
pub fn start_all(env: &Env) -> Result<()> {
    let code = &options::get().code;
    code.boot_class_path.iter().try_for_each(|path| boot_class_path::append(env, path))?;
    for agent in &code.agents {
        env.scope(|env| {
            let manifest = Manifest::read(env, &agent.jar, agent.is_carried)?;
            let class = manifest.require("Premain-Class")?;
            natives::append_to_class_path(env, &agent.jar)?;
            let arguments = (manifest.prepare_agent()?, class, agent.options.as_deref());
            let premain = method!(INSTRUMENTATION, "loadClassAndCallPremain", START);
            adoption::without_loading_ahead(|| premain.call::<()>(env, arguments))
        })?;
    }
    Ok(())
}

/// The one that a launched jar names.
pub fn start_for_launcher(env: &Env, jar: &str, is_carried: bool) -> Result<()> {
    let manifest = Manifest::read(env, jar, is_carried)?;
    let arguments = (manifest.prepare_agent()?, manifest.require("Launcher-Agent-Class")?, "");
    adoption::without_loading_ahead(|| {
        method!(INSTRUMENTATION, "loadClassAndCallAgentmain", START).call(env, arguments)
    })
}

struct Manifest<'s> {
    env: &'s Env,
    jar: &'s str,
    /// Then the build has followed its `Boot-Class-Path`.
    is_carried: bool,
    attributes: Option<Object<'s>>,
}

impl<'s> Manifest<'s> {
    fn read(env: &'s Env, jar: &'s str, is_carried: bool) -> Result<Self> {
        const JAR: &str = "java/util/jar/JarFile";
        let file = method!(JAR, "<init>", "(Ljava/lang/String;)V").construct(env, (jar,));
        let file = file.map_err(|thrown| {
            env.throw_caused("java/io/IOException", format!("the agent {jar} cannot be read"), Some(env.catch(thrown)))
        })?;
        let manifest: Option<Object> = method!(JAR, "getManifest", "()Ljava/util/jar/Manifest;").call(env, (file,))?;
        method!(JAR, "close", "()V").call::<()>(env, (file,))?;
        let attributes = manifest.and_then(|manifest| manifest.get(field!("java/util/jar/Manifest", "attr")));
        Ok(Self { env, jar, is_carried, attributes })
    }

    fn get(&self, name: &str) -> Result<Option<String>> {
        let get = method!("java/util/jar/Attributes", "getValue", "(Ljava/lang/String;)Ljava/lang/String;");
        let value: Option<String> = self.attributes.map_or(Ok(None), |it| get.call(self.env, (it, name)))?;
        Ok(value.map(|value| value.trim().to_owned()))
    }

    fn require(&self, name: &str) -> Result<String> {
        let complain = || self.env.throw("java/io/IOException", format!("the manifest of {} has no {name}", self.jar));
        self.get(name)?.ok_or_else(complain)
    }

    /// Gives the agent's `Instrumentation`.
    fn prepare_agent(&self) -> Result<Object<'s>> {
        let env = self.env;
        let urls = self.get("Boot-Class-Path")?.filter(|_| !self.is_carried).unwrap_or_default();
        for url in urls.split_ascii_whitespace() {
            let decode = method!("sun/net/www/ParseUtil", "decode", "(Ljava/lang/String;)Ljava/lang/String;");
            let jar = Path::new(self.jar).canonicalize().unwrap_or_else(|_| self.jar.into());
            let path = jar.with_file_name("").join(decode.call::<String>(env, (url,))?);
            boot_class_path::append(env, &path.to_string_lossy())?;
            boot_class_path::show_resources(env, &path.to_string_lossy())?;
        }
        let can_retransform = self.get("Can-Retransform-Classes")?.is_some_and(|it| it.eq_ignore_ascii_case("true"));
        Agent::add(env, self.jar.into(), can_retransform)
    }
}
