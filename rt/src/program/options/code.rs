//! The options that say which code the program is made of: modules, the boot class path and agents.

use jaot_abi::options::{ADD_MODULES, JavaOption, LIMIT_MODULES, MODULE_PATH, PATCH_MODULE, SHOW_RESOLUTION};

use super::command_line::{self, Target};
use super::sources::Source;
use crate::program::embedded::{self, installation, library};

#[derive(Debug, Default)]
pub struct Code {
    pub agents: Vec<Agent>,
    pub boot_class_path: Vec<String>,
    /// The values of the numbered properties, each with the start of its key.
    numbered: Vec<(&'static str, String)>,
    /// Each path's property, with whether the build gave it.
    paths: Vec<(&'static str, bool, String)>,
    limit: Option<String>,
    /// Whether the boot layer may differ from the one that the build resolved.
    has_own_graph: bool,
    replaces_modules: bool,
}

#[derive(Debug)]
pub struct Agent {
    pub jar: String,
    pub options: Option<String>,
    pub is_carried: bool,
}

impl Code {
    /// Gives the option back if it is none of these.
    pub(super) fn accept<'a>(
        &mut self,
        source: Source,
        option: JavaOption<'a>,
    ) -> Result<Option<JavaOption<'a>>, String> {
        let is_built = source == Source::Build;
        self.has_own_graph |= option.shapes_module_graph() && !is_built;
        match option {
            JavaOption::Agent { jar, options } => {
                self.agents.push(Agent { jar: jar.into(), options: options.map(String::from), is_carried: is_built });
            }
            JavaOption::BootClassPath(paths) => {
                self.boot_class_path.extend(paths.split(':').filter(|it| !it.is_empty()).map(String::from));
            }
            JavaOption::ModulePath { property, paths } => {
                self.paths.retain(|it| (it.0, it.1) != (property, is_built));
                self.paths.insert(if is_built { 0 } else { self.paths.len() }, (property, is_built, paths.into()));
                self.replaces_modules |= !is_built && property != MODULE_PATH;
            }
            JavaOption::Modules { property: PATCH_MODULE, value } if !is_built => {
                let module = value.split('=').next().unwrap_or_default();
                if library::is_module(module) {
                    return Err(format!(
                        "{module} is compiled into this executable: give --patch-module to `jaot build`"
                    ));
                }
                self.replaces_modules = true;
                self.numbered.push((PATCH_MODULE, value.into()));
            }
            JavaOption::Modules { property, value } => self.numbered.push((property, value.into())),
            JavaOption::Property { key: LIMIT_MODULES, value } => self.limit = Some(value.into()),
            other => {
                self.has_own_graph |= matches!(other, JavaOption::Property { key: SHOW_RESOLUTION, .. });
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// There are no more options.
    pub(super) fn finish(&mut self) {
        match command_line::get() {
            Some(given) => self.has_own_graph |= given.main_module().is_some() || was_built_with_graph(),
            None => {
                self.numbered.extend(embedded::launch().resolved_modules.iter().map(|&it| (ADD_MODULES, it.into())))
            }
        }
        if main_module().is_some() && self.agents.iter().any(|agent| !agent.is_carried) {
            self.numbered.push((ADD_MODULES, "java.instrument".into()));
            self.has_own_graph = true;
        }
    }

    pub fn has_own_graph(&self) -> bool {
        self.has_own_graph
    }

    /// Whether there are options that change what modules may do with each other.
    pub fn adjusts_modules(&self) -> bool {
        self.numbered.iter().any(|it| !matches!(it.0, ADD_MODULES | PATCH_MODULE))
    }

    /// Whether a module that the build never saw may be in the boot layer.
    pub fn has_other_modules(&self) -> bool {
        self.paths.iter().any(|&(_, is_built, _)| !is_built)
    }

    /// Whether the application's classes may be others than the build saw, whatever modules there turn out to be.
    pub fn may_change_classes(&self) -> bool {
        let is_other_program = match command_line::get() {
            Some(given) => {
                let (launch, own) = (embedded::launch(), installation::class_path());
                launch.jars.iter().any(|jar| !launch.class_path.contains(jar))
                    || matches!(given.target, Target::Jar(_))
                    || !format!("{}:", given.class_path).starts_with(&format!("{own}:"))
            }
            None => embedded::launch().has_launcher_agent,
        };
        is_other_program || self.replaces_modules || !self.agents.is_empty() || !self.boot_class_path.is_empty()
    }

    /// Those through which the VM hands the options to the JDK. It removes most of them as it resolves the modules, which
    /// it does only if `resolves`.
    pub fn properties(&self, resolves: bool) -> Vec<(String, String)> {
        let mut properties = Vec::<(String, String)>::new();
        // With no module added, the JDK would take a list of its own for the result, as if all its modules were there.
        let base = resolves.then_some((ADD_MODULES, "java.base"));
        let numbered = self.numbered.iter().map(|(property, value)| (*property, value.as_str()));
        for (property, value) in numbered.filter(|it| resolves || it.0 != ADD_MODULES).chain(base) {
            let number = properties.iter().filter(|(key, _)| key.starts_with(property)).count();
            properties.push((format!("{property}.{number}"), value.into()));
        }
        for (property, _, paths) in &self.paths {
            match properties.iter_mut().find(|(key, _)| key == property) {
                Some((_, built)) => built.extend([":", paths]),
                None => properties.push((property.to_string(), paths.clone())),
            }
        }
        properties.extend(self.limit.clone().filter(|_| resolves).map(|limit| (LIMIT_MODULES.into(), limit)));
        properties.extend(main_module().map(|module| ("jdk.module.main".into(), module.into())));
        // For a command line, the JDK's launcher sets this one.
        if main_module().is_some() && command_line::get().is_none() {
            properties.push(("jdk.module.main.class".into(), embedded::launch().main_class.replace('/', ".")));
        }
        if !self.boot_class_path.is_empty() {
            properties.push(("jdk.boot.class.path.append".into(), self.boot_class_path.join(":")));
        }
        properties
    }
}

fn main_module() -> Option<&'static str> {
    match command_line::get() {
        Some(given) => given.main_module(),
        None => Some(embedded::launch().main_module).filter(|module| !module.is_empty()),
    }
}

/// Whether the build resolved other modules than a plain class path gets.
pub fn was_built_with_graph() -> bool {
    let launch = embedded::launch();
    !launch.main_module.is_empty() || launch.options.iter().any(|option| JavaOption::is_for_module_graph(option))
}
