//! Which of the JDK's modules to carry.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use jaot_abi::options::JavaOption;
use jaot_classfile::ClassFile;
use rayon::prelude::*;

use crate::inputs::{ClassPath, Inputs, Jdk, LAUNCHER_AGENT, ModuleInfo};

/// What `java.base` looks for by itself, what old libraries do, and what an agent or a recording needs.
#[rustfmt::skip]
const ALWAYS: &[&str] = &[
    "java.base", "java.instrument", "jdk.charsets", "jdk.jfr", "jdk.localedata", "jdk.net", "jdk.unsupported",
    "jdk.zipfs",
];
const MANAGEMENT_AGENT: &str = "jdk.management.agent";

/// How the names start of the modules that are carried only when the application names their classes or services.
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "jdk.compiler", "jdk.editpad", "jdk.graal.", "jdk.hotspot.", "jdk.incubator.", "jdk.internal.", "jdk.jartool",
    "jdk.jcmd", "jdk.jconsole", "jdk.jdeps", "jdk.jdi", "jdk.jdwp.", "jdk.jlink", "jdk.javadoc",
    "jdk.jpackage", "jdk.jshell", "jdk.jstatd",
];

/// How the names start of classes that make `java.base` look for the providers of a service, and that service. It uses
/// too many to bind them all, as is done for every other module.
const FINDERS: &[(&str, &str)] = &[
    ("java/lang/System$Logger", LOGGING),
    ("java/net/HttpURLConnection", LOGGING),
    ("java/net/URLConnection", LOGGING),
    ("java/security/Security", SECURITY),
    ("java/security/cert/CertStore", SECURITY),
    ("javax/net/ssl/", LOGGING),
    ("javax/security/", SECURITY),
    ("javax/security/auth/login/", "javax/security/auth/spi/LoginModule"),
    ("javax/xml/crypto/", SECURITY),
    ("org/ietf/jgss/", SECURITY),
];
const LOGGING: &str = "jdk/internal/logger/DefaultLoggerFinder";
const SECURITY: &str = "java/security/Provider";

/// Texts in a class file that show it may get at classes which it does not name.
#[rustfmt::skip]
const OPEN_ENDED: &[&str] = &[
    "defineClass", "defineHiddenClass", "findClass", "findSystemClass", "forName", "fromMethodDescriptorString",
    "loadClass", "resolveConstantDesc", "jrt", "jrt:/", "java/beans/Beans", "java/beans/XMLDecoder",
    "java/io/ObjectInputStream", "java/lang/ModuleLayer", "java/lang/module/ModuleFinder", "java/net/URLClassLoader",
    "java/rmi/Remote", "java/security/SignedObject", "javax/crypto/SealedObject",
    "javax/management/remote/JMXConnector",
];

/// Texts that show it may load a native library.
const LOADING: &[&str] = &["libraryLookup", "load", "loadLibrary"];

/// A set that has every module that any of its members requires.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Modules(BTreeSet<&'static str>);

pub(super) struct Choice {
    /// The modules that the program or the user asks for.
    pub wanted: Modules,
    /// Those, and the ones that provide services to them.
    pub carried: Modules,
    /// Those that the application's own modules require.
    pub required: Modules,
    pub may_load_libraries: bool,
    /// Whether the application may read the JDK's `ct.sym` itself, as other compilers do.
    pub names_symbols: bool,
}

impl Modules {
    pub fn new(jdk: &Jdk, roots: impl IntoIterator<Item = &'static str>) -> Self {
        let (mut modules, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(module) = pending.pop() {
            if let Some(required) = jdk.required_by(module).filter(|_| modules.insert(module)) {
                pending.extend(required);
            }
        }
        Self(modules)
    }

    pub fn base(jdk: &Jdk) -> Self {
        Self::new(jdk, ["java.base"])
    }

    /// Those of a program that needs nothing in particular.
    pub fn usual(jdk: &Jdk) -> Self {
        Self::new(jdk, ALWAYS.iter().copied())
    }

    pub(super) fn select(inputs: &Inputs, asked: Option<&[String]>, java_options: &[String]) -> Result<Choice> {
        let jdk = &inputs.jdk;
        let needed = inputs.class_path.modules.modules.iter().flat_map(|it| &it.info).flat_map(ModuleInfo::needs);
        let needed: BTreeSet<_> = needed.chain(inputs.main_module.as_deref()).chain(["java.base"]).collect();
        let required = Self::new(jdk, jdk.modules().filter(|module| needed.contains(module)));
        let (mut roots, mut providers) = (Vec::from_iter(required.0.clone()), BTreeSet::new());
        let has_agent = !inputs.additions.agents.is_empty() || inputs.manifest.get(LAUNCHER_AGENT).is_some();
        roots.extend(has_agent.then_some("java.instrument"));
        let evidence = Evidence::gather(inputs, java_options);
        for name in asked.unwrap_or(&["default".into()]) {
            match (name.trim(), jdk.modules().find(|module| *module == name.trim())) {
                (_, Some(module)) => roots.push(module),
                ("all", _) => roots.extend(jdk.modules()),
                ("default", _) => {
                    let wanted = by_default(jdk, &evidence, &required, java_options);
                    roots.extend(&wanted.0);
                    providers = with_providers(jdk, wanted).0;
                }
                _ => bail!("the JDK has no module {name:?}: `java --list-modules` shows what --modules can name"),
            }
        }
        // The boot would fail without a module that an option adds.
        roots.extend(named_in(jdk, java_options.iter().filter(|option| option.starts_with("--"))));
        Ok(Choice {
            wanted: Self::new(jdk, roots.clone()),
            carried: Self::new(jdk, roots.into_iter().chain(providers)),
            required,
            may_load_libraries: evidence.loads_libraries || evidence.is_open_ended,
            names_symbols: evidence.names_symbols,
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().copied()
    }

    pub fn contains(&self, module: &str) -> bool {
        self.0.contains(module)
    }

    /// Joined by commas.
    pub fn to_list(&self) -> String {
        Vec::from_iter(self.0.iter().copied()).join(",")
    }
}

fn by_default(jdk: &Jdk, evidence: &Evidence, required: &Modules, java_options: &[String]) -> Modules {
    let unnamed = jdk.modules().filter(|module| evidence.is_open_ended && !is_tool(module));
    let named = named_in(jdk, java_options.iter()).into_iter().chain(evidence.modules.iter().copied());
    let modules = Modules::new(jdk, ALWAYS.iter().copied().chain(unnamed).chain(named).chain(required.iter()));
    // An operator may want to reach the beans of any program that has some.
    let starts_agent = |it: &String| matches!(JavaOption::parse(it), Ok(Some(it)) if it.starts_management_agent());
    let has_agent = modules.contains("java.management") || java_options.iter().any(starts_agent);
    Modules::new(jdk, modules.iter().chain(has_agent.then_some(MANAGEMENT_AGENT)))
}

fn is_tool(module: &str) -> bool {
    TOOLS.iter().any(|start| module.starts_with(start))
}

/// Binds services as the JVM does: a module brings the providers of those that it uses. Any of them may also log.
/// Only a tool brings another tool, or every program with `java.compiler` would carry javac.
fn with_providers(jdk: &Jdk, modules: Modules) -> Modules {
    let users = modules.0.iter().filter(|module| !ALWAYS.contains(module));
    let brought = users.flat_map(|&user| {
        let services = jdk.services_used_by(user).iter().map(String::as_str).chain([LOGGING]);
        services.flat_map(|it| providers(jdk, it)).filter(move |provider| is_tool(user) || !is_tool(provider))
    });
    let bound = Modules::new(jdk, brought.chain(modules.0.iter().copied()));
    if bound == modules { bound } else { with_providers(jdk, bound) }
}

fn providers(jdk: &Jdk, service: &str) -> impl Iterator<Item = &'static str> {
    jdk.providers(service).into_iter().filter_map(|provider| jdk.module_of_class(&provider))
}

/// The modules whose names are among the words of these options.
fn named_in<'a>(jdk: &Jdk, options: impl Iterator<Item = &'a String>) -> Vec<&'static str> {
    let words: Vec<_> = options.flat_map(|option| option.split(['=', ',', '/'])).collect();
    jdk.modules().filter(|module| words.contains(module) || words.contains(&"ALL-SYSTEM")).collect()
}

/// What class files show of the modules that they use.
#[derive(Default)]
struct Evidence {
    modules: BTreeSet<&'static str>,
    is_open_ended: bool,
    loads_libraries: bool,
    names_symbols: bool,
}

impl Evidence {
    fn gather(inputs: &Inputs, java_options: &[String]) -> Self {
        let jdk = &inputs.jdk;
        let class_paths = [&inputs.class_path, inputs.class_path.nested()];
        let files: Vec<_> = class_paths.iter().flat_map(|it| it.class_names().map(move |name| (it, name))).collect();
        let of_class = |&(class_path, name): &(&&ClassPath, &str)| {
            let file = class_path.class_file(name).and_then(|bytes| ClassFile::parse(bytes).ok());
            file.map(|file| Self::in_class(jdk, &file)).unwrap_or_default()
        };
        let mut evidence = files.par_iter().map(of_class).reduce(Self::default, Self::merge);
        evidence.is_open_ended |= inputs.class_path.awaits_jars();
        // A main class of the JDK's is a tool, whose class files have not been looked at. Nor have a boot class path's.
        evidence.is_open_ended |=
            !inputs.class_path.has_class(&inputs.main_class) || inputs.additions.has_boot_classes();
        evidence.note_class(jdk, &inputs.main_class);
        for word in java_options.iter().flat_map(|option| option.split(['=', ','])) {
            evidence.note_class(jdk, &word.replace('.', "/"));
        }
        // A tool works on code that may name any module.
        evidence.is_open_ended |= evidence.modules.iter().any(|module| is_tool(module));
        evidence
    }

    /// A class may be named in internal form, in a descriptor, or by a string with its name or its file's.
    fn in_class(jdk: &Jdk, file: &ClassFile) -> Self {
        let (mut evidence, pool) = (Self::default(), &file.pool);
        for text in pool.texts() {
            evidence.is_open_ended |= OPEN_ENDED.contains(&text);
            evidence.loads_libraries |= LOADING.contains(&text);
            evidence.names_symbols |= text.contains("ct.sym");
            let in_descriptor =
                text.split_inclusive([';', '<']).filter_map(|it| it.strip_suffix([';', '<'])?.split_once('L'));
            in_descriptor.map(|(_, name)| name).chain([text]).for_each(|name| evidence.note_class(jdk, name));
            if text.contains('.') {
                evidence.note_class(jdk, &text.replace('.', "/"));
                evidence.note_class(jdk, text.trim_start_matches('/'));
            }
        }
        evidence
    }

    fn note_class(&mut self, jdk: &Jdk, name: &str) {
        let Some(module) = jdk.module_of_class(name) else { return };
        let found = FINDERS.iter().filter(|(start, _)| name.starts_with(start)).map(|&(_, service)| service);
        self.modules.extend(found.chain([name]).flat_map(|service| providers(jdk, service)).chain([module]));
    }

    fn merge(mut self, other: Self) -> Self {
        self.modules.extend(other.modules);
        self.is_open_ended |= other.is_open_ended;
        self.loads_libraries |= other.loads_libraries;
        self.names_symbols |= other.names_symbols;
        self
    }
}
