//! What options add to the class path's code: modules, patches, agents and a boot class path. All of it is carried, so the
//! executable gets the same options with the carried jars' paths.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jaot_abi::options::JavaOption;

use super::class_path::{Opening, resolve_url};
use super::modules::{Module, ModuleGraph, ModuleOptions, Resolution, modules_on};
use super::{ClassPath, Jdk};

/// Each number is the index of a jar.
#[derive(Default)]
pub struct Additions {
    module_path: Vec<usize>,
    upgrade_path: Vec<usize>,
    patches: Vec<(String, Vec<usize>)>,
    /// The canonical path of each module on the two paths.
    places: Vec<(PathBuf, usize)>,
    pub agents: Vec<(usize, Option<String>)>,
    boot_class_path: Vec<usize>,
}

impl Additions {
    pub(super) fn open(opening: &mut Opening, options: &ModuleOptions, java_options: &[String]) -> Result<Self> {
        let (mut additions, mut boot_paths) = (Self::default(), Vec::new());
        for option in java_options.iter().filter_map(|option| JavaOption::parse(option).ok()?) {
            match option {
                JavaOption::BootClassPath(paths) => {
                    boot_paths.extend(paths.split(':').filter(|it| !it.is_empty()).map(PathBuf::from))
                }
                JavaOption::Agent { jar, options } => {
                    let index = opening.add_agent(jar.as_ref())?;
                    let manifest = opening.jar(index).manifest();
                    manifest.get("Premain-Class").with_context(|| {
                        format!("{jar} is no agent, as its manifest has no Premain-Class: give -javaagent another jar")
                    })?;
                    boot_paths.extend(boot_class_path_of(jar.as_ref(), manifest.get("Boot-Class-Path")));
                    additions.agents.push((index, options.map(String::from)));
                }
                _ => {}
            }
        }
        for (list, indices) in [
            (&options.module_path, &mut additions.module_path),
            (&options.upgrade_module_path, &mut additions.upgrade_path),
        ] {
            for path in modules_on(list.as_deref())? {
                indices.push(opening.add_apart(&path)?);
                additions.places.extend(path.canonicalize().ok().zip(indices.last().copied()));
            }
        }
        for (module, paths) in options.patches()? {
            let indices = paths.iter().map(|path| opening.add_apart(path)).collect::<Result<_>>()?;
            additions.patches.push((module.into(), indices));
        }
        additions.add_to_boot_class_path(opening, &boot_paths)?;
        Ok(additions)
    }

    pub(super) fn add_to_boot_class_path(&mut self, opening: &mut Opening, paths: &[PathBuf]) -> Result<()> {
        paths.iter().try_for_each(|path| opening.add_apart(path).map(|index| self.boot_class_path.push(index)))
    }

    /// Gives the classes of the resolved modules to the class path, or to the JDK if they patch or upgrade its modules.
    pub(super) fn arrange(&self, resolution: &Resolution, class_path: &mut ClassPath, jdk: &mut Jdk) -> Result<()> {
        jdk.set_resolved(resolution.modules.keys().cloned().collect());
        let mut modules = Vec::new();
        for (name, place) in &resolution.modules {
            let own = place.as_ref().and_then(|place| self.places.iter().find(|it| it.0 == *place)).map(|it| it.1);
            let patches = self.patches.iter().filter(|it| it.0 == *name).flat_map(|it| it.1.iter().copied());
            let jars: Vec<_> = patches.chain(own).collect();
            if jdk.module_info(name).is_some() {
                jdk.overlay(name, jars.iter().map(|&jar| &class_path.jars()[jar]), own.is_some())?;
            } else if let Some(own) = own {
                modules.push(Module::new(name.clone(), jars, &class_path.jars()[own])?);
            }
        }
        class_path.add_modules(ModuleGraph::new(modules, class_path.jars(), jdk));
        Ok(())
    }

    pub fn has_boot_classes(&self) -> bool {
        !self.boot_class_path.is_empty()
    }

    /// The jars that the boot layer is made from.
    pub fn of_modules(&self) -> impl Iterator<Item = usize> {
        self.module_path.iter().chain(&self.upgrade_path).chain(self.patches.iter().flat_map(|it| &it.1)).copied()
    }

    /// The options that the executable starts with.
    pub fn options<'a>(&self, java_options: &[String], path_of: impl Fn(usize) -> &'a str) -> Vec<String> {
        let list = |jars: &[usize]| jars.iter().map(|&jar| path_of(jar)).collect::<Vec<_>>().join(":");
        let names_files = |option: &&String| {
            matches!(JavaOption::parse(option), Ok(Some(JavaOption::Agent { .. } | JavaOption::BootClassPath(_))))
        };
        let mut options: Vec<_> = java_options.iter().filter(|option| !names_files(option)).cloned().collect();
        for (start, jars) in [
            ("--module-path=", &self.module_path),
            ("--upgrade-module-path=", &self.upgrade_path),
            ("-Xbootclasspath/a:", &self.boot_class_path),
        ] {
            options.extend((!jars.is_empty()).then(|| format!("{start}{}", list(jars))));
        }
        let patches = self.patches.iter().filter(|(_, jars)| !jars.is_empty());
        options.extend(patches.map(|(module, jars)| format!("--patch-module={module}={}", list(jars))));
        options.extend(self.agents.iter().map(|(jar, given)| match given {
            Some(given) => format!("-javaagent:{}={given}", path_of(*jar)),
            None => format!("-javaagent:{}", path_of(*jar)),
        }));
        options
    }
}

/// What an agent's `Boot-Class-Path` names. As on the JVM, an entry that does not exist is passed over.
pub(super) fn boot_class_path_of(jar: &Path, urls: Option<&str>) -> Vec<PathBuf> {
    let (jar, urls) = (jar.canonicalize().unwrap_or_default(), urls.unwrap_or_default().split_ascii_whitespace());
    urls.filter_map(|url| resolve_url(&jar, url)).filter(|path| path.exists()).collect()
}
