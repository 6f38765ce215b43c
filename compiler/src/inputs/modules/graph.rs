//! Who may use whose packages (JVMS 5.4.4). A "no" from here only leaves the decision to the runtime.

use anyhow::{Result, anyhow};
use jaot_abi::options::{ADD_EXPORTS, ADD_OPENS, ADD_READS, JavaOption};
use jaot_classfile::package_of;
use jaot_jar::Manifest;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{MODULE_INFO, ModuleInfo};
use crate::inputs::{Jar, Jdk};

/// How options name the class path.
const UNNAMED: &str = "ALL-UNNAMED";

#[derive(Default)]
pub struct ModuleGraph {
    pub modules: Vec<Module>,
    by_package: FxHashMap<String, usize>,
    /// What options add: each package with a module that it is exported to, and each module with one that it reads.
    added_exports: FxHashSet<(String, String)>,
    added_reads: FxHashSet<(String, String)>,
}

/// A resolved module that is not the JDK's.
pub struct Module {
    pub name: String,
    /// The indices of its patches and then of its own jar, among the class path's.
    pub jars: Vec<usize>,
    /// An automatic module has none.
    pub info: Option<ModuleInfo>,
    reads: FxHashSet<String>,
}

impl Module {
    pub fn new(name: String, jars: Vec<usize>, own: &Jar) -> Result<Self> {
        let parse = |bytes: &[u8]| Ok(ModuleInfo::parse(bytes)?);
        let info = own.files().find(|file| file.name == MODULE_INFO).map(|file| parse(&file.read()?)).transpose();
        let info =
            info.map_err(|error: anyhow::Error| anyhow!("the module {name} is corrupt ({error}): pack it again"))?;
        Ok(Self { name, jars, info, reads: FxHashSet::default() })
    }

    fn packages(&self, jars: &[Jar]) -> Vec<String> {
        let declared = self.info.as_ref().and_then(|info| info.packages.clone());
        let listed = &self.jars[..self.jars.len() - usize::from(declared.is_some())];
        let classes = listed.iter().flat_map(|&jar| jars[jar].files()).filter(|file| file.name.ends_with(".class"));
        let packages =
            classes.map(|file| package_of(file.name)).filter(|it| !it.is_empty() && !it.starts_with("META-INF"));
        packages.collect::<FxHashSet<_>>().into_iter().map(String::from).chain(declared.into_iter().flatten()).collect()
    }

    /// At run time, a package that is open counts as exported.
    fn exports(&self, package: &str, user: &str) -> bool {
        self.info.as_ref().filter(|info| !info.is_open).is_none_or(|info| {
            let mut targets = info.exports.iter().chain(&info.opens).filter(|it| it.0 == package).map(|it| &it.1);
            targets.any(|targets| targets.is_empty() || targets.iter().any(|target| target == user))
        })
    }
}

impl ModuleGraph {
    pub fn new(mut modules: Vec<Module>, jars: &[Jar], jdk: &Jdk) -> Self {
        let reads: Vec<_> = modules.iter().map(|module| modules_read_by(module, &modules, jdk)).collect();
        modules.iter_mut().zip(reads).for_each(|(module, reads)| module.reads = reads);
        let packages =
            modules.iter().enumerate().flat_map(|(at, it)| it.packages(jars).into_iter().map(move |it| (it, at)));
        Self { by_package: packages.collect(), modules, ..Self::default() }
    }

    /// Notes what the launched jar's manifest and the options export, open and add to what is read.
    pub fn adjust(&mut self, manifest: &Manifest, java_options: &[String], jdk: &Jdk) {
        let in_manifest = ["Add-Exports", "Add-Opens"].into_iter().filter_map(|name| manifest.get(name));
        let in_manifest = in_manifest.flat_map(|list| list.split(' ')).map(|package| (ADD_EXPORTS, package, UNNAMED));
        let in_options = java_options.iter().filter_map(|option| match JavaOption::parse(option) {
            Ok(Some(JavaOption::Modules { property, value })) => Some((property, value.split_once('=')?)),
            _ => None,
        });
        let in_options =
            in_options.flat_map(|(property, (from, to))| to.split(',').map(move |to| (property, from, to)));
        for (property, subject, target) in in_manifest.chain(in_options) {
            match (property, subject.split_once('/')) {
                (ADD_READS, _) => _ = self.added_reads.insert((subject.into(), target.into())),
                (ADD_EXPORTS | ADD_OPENS, Some((module, package))) => {
                    let package = package.replace('.', "/");
                    if self.name_for(&package).or(jdk.module_of_package(&package)) == Some(module) {
                        self.added_exports.insert((package, target.into()));
                    }
                }
                _ => {}
            }
        }
    }

    pub fn module_of_package(&self, package: &str) -> Option<&Module> {
        self.by_package.get(package).map(|&index| &self.modules[index])
    }

    /// That of an application's package, unless it is on the class path.
    pub fn name_for(&self, package: &str) -> Option<&str> {
        self.module_of_package(package).map(|module| module.name.as_str())
    }

    /// Whether a module, or the class path, may use the public classes of one of the application's packages.
    pub fn may_use(&self, user: Option<&Module>, package: &str) -> bool {
        let Some(owner) = self.module_of_package(package) else { return self.reads(user, UNNAMED) };
        user.is_some_and(|user| user.name == owner.name)
            || self.reads(user, &owner.name) && (owner.exports(package, name_of(user)) || self.is_added(package, user))
    }

    /// The same for a package of the JDK.
    pub fn may_use_library(&self, user: Option<&Module>, package: &str, jdk: &Jdk) -> bool {
        jdk.module_of_package(package).is_some_and(|owner| self.reads(user, owner))
            && (jdk.is_exported(package) || self.is_added(package, user))
    }

    fn reads(&self, user: Option<&Module>, module: &str) -> bool {
        user.filter(|user| user.info.is_some()).is_none_or(|user| {
            user.reads.contains(module) || self.added_reads.contains(&(user.name.clone(), module.into()))
        })
    }

    fn is_added(&self, package: &str, user: Option<&Module>) -> bool {
        self.added_exports.contains(&(package.into(), name_of(user).into()))
    }
}

fn name_of(module: Option<&Module>) -> &str {
    module.map_or(UNNAMED, |module| &module.name)
}

/// Those that an explicit module requires, and all that these pass on. One automatic module passes on all the others.
fn modules_read_by(module: &Module, all: &[Module], jdk: &Jdk) -> FxHashSet<String> {
    let mut pending: Vec<&str> = module.info.iter().flat_map(|info| &info.requires).map(|it| &*it.module).collect();
    let mut reads = FxHashSet::default();
    while let Some(name) = pending.pop() {
        let own = all.iter().find(|it| it.name == name).map(|it| it.info.as_ref());
        // One that is optional and absent passes nothing on.
        let library = || jdk.module_info(name).filter(|_| jdk.is_resolved(name) != Some(false)).map(Some);
        match own.or_else(library).filter(|_| reads.insert(name.to_owned())) {
            Some(Some(info)) => {
                pending.extend(info.requires.iter().filter(|it| it.is_transitive).map(|it| &*it.module))
            }
            Some(None) => pending.extend(all.iter().filter(|it| it.info.is_none()).map(|it| &*it.name)),
            None => {}
        }
    }
    reads
}
