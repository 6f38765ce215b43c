//! What a build reads: a JDK, a class path and the name of the main class. All is checked before work begins.

mod additions;
mod class_path;
mod find_jdk;
mod folder;
mod jdk;
mod main_class;
mod modules;
mod retarget;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use jaot_abi::options::ENABLE_PREVIEW;
use jaot_abi::processor::Processor;
use jaot_jar::{JAVA_VERSION, Manifest};

pub use additions::Additions;
use class_path::Opening;
pub use class_path::{ClassPath, Location, Outputs};
pub use jdk::Jdk;
pub use modules::{Module, ModuleInfo};
use modules::{ModuleOptions, Resolution};

pub type Jar = jaot_jar::Jar<'static>;

#[derive(clap::Args)]
pub struct InputOptions {
    /// A jar whose manifest names the main class, as for `java -jar`
    #[arg(conflicts_with = "class_path")]
    pub jar: Option<PathBuf>,

    /// Jars and class folders, separated by colons; `lib/*` means every jar in lib
    #[arg(long, value_name = "PATHS")]
    pub class_path: Option<OsString>,

    /// The class whose main method runs [default: the jar's Main-Class]
    #[arg(long, value_name = "CLASS")]
    pub main_class: Option<String>,

    /// The JDK 25 whose class library is used [default: JAVA_HOME, `java` on the path, the usual folders]
    #[arg(long, value_name = "FOLDER")]
    pub jdk: Option<PathBuf>,

    /// What the executable is to run on: x86_64-linux or aarch64-linux
    #[arg(long, value_name = "TARGET", default_value_t = Processor::HOST)]
    pub target: Processor,

    /// A JDK 25 for the target, whose class library and native libraries are used in place of the other's
    #[arg(long, value_name = "FOLDER")]
    pub target_jdk: Option<PathBuf>,

    #[command(flatten)]
    pub modules: ModuleOptions,
}

impl InputOptions {
    /// Whether any code but the JDK's is named.
    pub fn names_code(&self) -> bool {
        self.jar.is_some() || self.class_path.is_some() || !self.modules.is_empty()
    }

    /// The JDK and all the jars. The class path is empty if none was given.
    pub fn open(&self, java_options: &[String], outputs: Outputs) -> Result<(Jdk, ClassPath, Additions)> {
        let paths = match (&self.jar, &self.class_path) {
            (Some(jar), _) => vec![jar.clone()],
            (None, Some(list)) => class_path::expand(list)?,
            (None, None) => Vec::new(),
        };
        let mut opening = Opening::new(&paths, outputs)?;
        let mut additions = Additions::open(&mut opening, &self.modules, java_options)?;
        if let Some(jar) = self.jar.as_ref().filter(|jar| jar.is_file()) {
            let manifest = opening.jar(0).manifest();
            let urls = manifest.get(LAUNCHER_AGENT).and(manifest.get("Boot-Class-Path"));
            let paths = additions::boot_class_path_of(jar, urls);
            additions.add_to_boot_class_path(&mut opening, &paths)?;
        }
        let mut class_path = opening.finish();
        let mut jdk = Jdk::find_for(self.target, self.jdk.as_deref(), self.target_jdk.as_deref())?;
        if !self.modules.is_empty() {
            // The JVM adds that module for an agent.
            let for_agents = (!additions.agents.is_empty()).then(|| "--add-modules=java.instrument".to_owned());
            let resolution = Resolution::new(&jdk, &self.modules, &[java_options, for_agents.as_slice()].concat())?;
            additions.arrange(&resolution, &mut class_path, &mut jdk)?;
            class_path.warnings.extend(resolution.warnings);
        }
        Ok((jdk, class_path, additions))
    }

    /// A name for the executable.
    pub fn program_name(&self) -> PathBuf {
        let of_jar = self.jar.as_deref().and_then(Path::file_stem).map(PathBuf::from);
        let target = self.main_class.as_deref().or(self.modules.target().map(|(module, _)| module));
        let of_class = || Some(target?.rsplit(['.', '/']).next()?.to_lowercase().into());
        of_jar.or_else(of_class).filter(|name| name != Path::new("")).unwrap_or_else(|| "a.out".into())
    }
}

/// The attribute of a launched jar's manifest that names its own agent.
pub const LAUNCHER_AGENT: &str = "Launcher-Agent-Class";

pub struct Inputs {
    pub jdk: Jdk,
    pub class_path: ClassPath,
    pub additions: Additions,
    /// In internal form.
    pub main_class: String,
    pub main_module: Option<String>,
    /// That of the jar being launched; empty when a class path or a module is.
    pub manifest: Manifest,
}

impl Inputs {
    pub fn load(options: &InputOptions, java_options: &[String], outputs: Outputs) -> Result<Self> {
        let (jdk, mut class_path, additions) = options.open(java_options, outputs)?;
        warn(&mut class_path);
        class_path.has_previews = java_options.iter().any(|option| option == ENABLE_PREVIEW);
        let launched_jar = options.jar.as_ref().and(class_path.jars()[..class_path.searched].first());
        let manifest = launched_jar.map(|jar| jar.manifest().clone()).unwrap_or_default();
        let main_class = main_class::name(options, &manifest, &jdk, &class_path)?;
        if let Some(value) = manifest.get("Enable-Native-Access") {
            ensure!(value == "ALL-UNNAMED", "the manifest's Enable-Native-Access is {value:?}: make it ALL-UNNAMED");
        }
        class_path.modules.adjust(&manifest, java_options, &jdk);
        let agents = additions.agents.iter().map(|&(jar, _)| class_path.jars()[jar].manifest().get("Premain-Class"));
        let agents: Vec<_> = agents.chain([manifest.get(LAUNCHER_AGENT)]).flatten().map(internal_name).collect();
        for agent in agents.iter().filter(|it| !class_path.has_class(it) && !additions.has_boot_classes()) {
            eprintln!(
                "warning: the agent {:?} is not on the class path, and no run starts without it",
                agent.replace('/', ".")
            );
        }
        class_path.entry_points.extend(agents);
        class_path.check_depth()?;
        class_path.check_signatures(&jdk, &main_class)?;
        warn(&mut class_path);
        main_class::check(&main_class, &jdk, &class_path)?;
        let main_module = options.modules.target().map(|(module, _)| module.to_owned());
        Ok(Self { jdk, class_path, additions, main_class, main_module, manifest })
    }
}

fn internal_name(class: &str) -> String {
    class.trim().replace('.', "/")
}

fn warn(class_path: &mut ClassPath) {
    class_path.warnings.drain(..).for_each(|warning| eprintln!("warning: {warning}"));
}
