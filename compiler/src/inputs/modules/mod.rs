//! The application's modules: the options that name them, their [resolution], and the [graph] that comes of it.

mod graph;
mod info;
mod resolution;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
pub use graph::{Module, ModuleGraph};
pub use info::ModuleInfo;
pub use resolution::Resolution;

const MODULE_INFO: &str = "module-info.class";

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Modules")]
pub struct ModuleOptions {
    /// Modules, and folders of them, separated by colons
    #[arg(short = 'p', long, value_name = "PATHS", overrides_with = "module_path")]
    pub module_path: Option<OsString>,

    /// The module whose main class runs, or that and a class of it
    #[arg(short, long, value_name = "MODULE[/CLASS]", conflicts_with_all = ["jar", "main_class"])]
    pub module: Option<String>,

    /// Modules that take the place of the JDK's upgradeable ones
    #[arg(long, value_name = "PATHS", overrides_with = "upgrade_module_path")]
    pub upgrade_module_path: Option<OsString>,

    /// Jars and folders whose files go before a module's own; may be repeated
    #[arg(long, value_name = "MODULE=PATHS")]
    pub patch_module: Vec<String>,
}

impl ModuleOptions {
    pub fn is_empty(&self) -> bool {
        let Self { module_path, module, upgrade_module_path, patch_module } = self;
        module_path.is_none() && module.is_none() && upgrade_module_path.is_none() && patch_module.is_empty()
    }

    /// The main module, and the main class if that is named too.
    pub fn target(&self) -> Option<(&str, Option<&str>)> {
        let target = self.module.as_deref()?;
        Some(target.split_once('/').map_or((target, None), |(module, class)| (module, Some(class))))
    }

    /// Each patched module, with its patches.
    pub fn patches(&self) -> Result<Vec<(&str, Vec<PathBuf>)>> {
        let malformed = |patch| format!("--patch-module {patch} is malformed: write --patch-module <module>=<path>");
        let patches = self.patch_module.iter().map(|patch| patch.split_once('=').with_context(|| malformed(patch)));
        patches.map(|patch| patch.map(|(module, paths)| (module, entries_of(paths.as_ref()).collect()))).collect()
    }
}

fn entries_of(list: &OsStr) -> impl Iterator<Item = PathBuf> {
    std::env::split_paths(list).filter(|path| path != Path::new(""))
}

/// The jar or the folder of each module on a path.
pub fn modules_on(list: Option<&OsStr>) -> Result<Vec<PathBuf>> {
    let is_exploded = |path: &Path| path.join(MODULE_INFO).exists();
    let mut modules = Vec::new();
    for entry in list.into_iter().flat_map(entries_of) {
        ensure!(entry.exists(), "{} does not exist: correct the module path", entry.display());
        if !entry.is_dir() || is_exploded(&entry) {
            modules.push(entry);
            continue;
        }
        let listing = fs::read_dir(&entry)
            .map_err(|error| anyhow!("cannot list {} ({error}): correct the module path", entry.display()))?;
        let is_module =
            |path: &PathBuf| is_exploded(path) || path.is_file() && path.extension() == Some("jar".as_ref());
        let start = modules.len();
        modules.extend(listing.flatten().map(|file| file.path()).filter(is_module));
        modules[start..].sort();
    }
    Ok(modules)
}
