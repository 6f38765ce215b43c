//! What a build reads: a JDK, a class path and the name of the main class. All is checked before work begins.

mod class_path;
mod find_jdk;
mod folder;
mod jdk;
mod main_class;
mod module_info;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jaot_abi::options::{ADD_EXPORTS, ADD_OPENS, ENABLE_PREVIEW, JavaOption};
use jaot_jar::{JAVA_VERSION, Manifest};

pub use class_path::{ClassPath, Location, Outputs};
pub use jdk::Jdk;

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
}

impl InputOptions {
    pub fn open_jdk(&self) -> Result<Jdk> {
        Jdk::find(self.jdk.as_deref())
    }

    /// The class path, which is empty if none was given.
    pub fn open_class_path(&self, outputs: Outputs) -> Result<ClassPath> {
        let paths = match (&self.jar, &self.class_path) {
            (Some(jar), _) => vec![jar.clone()],
            (None, Some(list)) => class_path::expand(list)?,
            (None, None) => Vec::new(),
        };
        ClassPath::open(&paths, outputs)
    }

    /// A name for the executable.
    pub fn program_name(&self) -> PathBuf {
        let of_jar = self.jar.as_deref().and_then(Path::file_stem).map(PathBuf::from);
        let of_class = || Some(self.main_class.as_ref()?.rsplit(['.', '/']).next()?.to_lowercase().into());
        of_jar.or_else(of_class).filter(|name| name != Path::new("")).unwrap_or_else(|| "a.out".into())
    }
}

pub struct Inputs {
    pub jdk: Jdk,
    pub class_path: ClassPath,
    /// In internal form.
    pub main_class: String,
    /// That of the jar being launched; empty when a class path is.
    pub manifest: Manifest,
}

impl Inputs {
    pub fn load(options: &InputOptions, java_options: &[String], outputs: Outputs) -> Result<Self> {
        let mut class_path = options.open_class_path(outputs)?;
        warn(&mut class_path);
        class_path.has_previews = java_options.iter().any(|option| option == ENABLE_PREVIEW);
        let launched_jar = options.jar.as_ref().and(class_path.jars().first());
        let manifest = launched_jar.map(|jar| jar.manifest().clone()).unwrap_or_default();
        let main_class = match (&options.main_class, &options.jar) {
            (Some(name), _) => name,
            (None, Some(jar)) => manifest.get("Main-Class").with_context(|| {
                let rule = "on a line that ends in a line break, before any empty one";
                format!(
                    "{} has no manifest with a Main-Class ({rule}): name the class with --main-class",
                    jar.display()
                )
            })?,
            (None, None) => bail!("no main class is named: give a jar, or --class-path with --main-class"),
        };
        let main_class = main_class.trim().replace('.', "/");
        if let Some(value) = manifest.get("Enable-Native-Access") {
            ensure!(value == "ALL-UNNAMED", "the manifest's Enable-Native-Access is {value:?}: make it ALL-UNNAMED");
        }
        if let Some(agent) = manifest.get("Launcher-Agent-Class") {
            eprintln!("warning: the manifest's agent {agent:?} will not run, since executables support no agents");
        }
        class_path.check_depth()?;
        let jdk = options.open_jdk()?;
        class_path.check_signatures(&jdk, &main_class)?;
        warn(&mut class_path);
        main_class::check(&main_class, &jdk, &class_path)?;
        Ok(Self { jdk, class_path, main_class, manifest })
    }

    /// Notes the JDK's packages that the manifest and the options export or open to the class path.
    pub fn add_exports(&mut self, java_options: &[String]) {
        let in_manifest = ["Add-Exports", "Add-Opens"].into_iter().filter_map(|name| self.manifest.get(name));
        let in_options = java_options.iter().filter_map(|option| match JavaOption::parse(option) {
            Ok(Some(JavaOption::Modules { property: ADD_EXPORTS | ADD_OPENS, value })) => {
                let (package, targets) = value.split_once('=')?;
                targets.split(',').any(|target| target == "ALL-UNNAMED").then_some(package)
            }
            _ => None,
        });
        let packages = in_manifest.flat_map(|list| list.split(' ')).chain(in_options);
        for (module, package) in packages.filter_map(|package| package.split_once('/')) {
            self.jdk.export(module, package.replace('.', "/"));
        }
    }
}

fn warn(class_path: &mut ClassPath) {
    class_path.warnings.drain(..).for_each(|warning| eprintln!("warning: {warning}"));
}

/// The package of a class, both in internal form.
fn package_of(class: &str) -> &str {
    class.rsplit_once('/').map_or("", |(package, _)| package)
}
