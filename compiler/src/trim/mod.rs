//! Decides what an executable carries of the JDK and of the application's jars.
//!
//! By default that is whatever the program could come to need, judged from the whole class path and not from analysis.

mod closed_world;
mod locales;
mod modules;

use std::borrow::Cow;

use anyhow::Result;
use closed_world::ClosedWorld;
pub use closed_world::{classes_to_keep, loaded_by_name, named_by_libraries};
use jaot_abi::package::native_libraries;
use locales::Languages;
use modules::Choice;
pub use modules::Modules;

use crate::classes::Catalog;
use crate::inputs::{Inputs, Jdk};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Size")]
pub struct TrimOptions {
    /// The JDK's modules to carry, with those they require; `default` and `all` stand for sets [default: default]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub modules: Option<Vec<String>>,

    /// The languages to carry locale data for, such as de,fr; US English is always there [default: all]
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    pub locales: Option<Vec<String>>,

    /// Carry only the classes that analysis reaches; using another is an error
    #[arg(long, conflicts_with = "interpret")]
    pub closed_world: bool,

    /// Treat classes as reached: pkg.Class, 'pkg.*' or 'pkg.**'; may be repeated
    #[arg(long, value_name = "CLASSES", value_delimiter = ',', conflicts_with = "interpret")]
    pub keep: Vec<String>,
}

/// The fonts, scripts and styles of javadoc's pages take 4 MB. javac brings that module only to check comments.
const JAVADOC: &str = "jdk.javadoc";
const JAVADOC_PAGE_FOLDER: &str = "jdk/javadoc/internal/doclets/formats/html/resources";

/// The folders of `java.desktop` that nothing can use without a screen.
const SCREEN_FOLDERS: &[&str] =
    &["com/sun/java/swing/plaf/gtk", "sun/java2d/opengl", "sun/java2d/x11", "sun/java2d/xr"];

pub struct Selection {
    pub modules: Modules,
    /// Those that the boot would fail without.
    required: Modules,
    /// Whether the executable can load native libraries at all.
    is_dynamic: bool,
    may_load_libraries: bool,
    names_symbols: bool,
    wants_javadoc: bool,
    languages: Languages,
    closed_world: Option<ClosedWorld>,
}

impl Selection {
    pub fn new(inputs: &Inputs, options: &TrimOptions, java_options: &[String], is_dynamic: bool) -> Result<Self> {
        let Choice { wanted, carried, required, may_load_libraries, names_symbols } =
            Modules::select(inputs, options.modules.as_deref(), java_options)?;
        Ok(Self {
            modules: carried,
            required,
            is_dynamic,
            may_load_libraries,
            names_symbols,
            wants_javadoc: wanted.contains(JAVADOC),
            languages: Languages::select(&inputs.jdk, options.locales.as_deref())?,
            closed_world: None,
        })
    }

    /// What the JDK's boot needs.
    pub fn base(jdk: &Jdk) -> Self {
        Self {
            modules: Modules::base(jdk),
            required: Modules::base(jdk),
            is_dynamic: false,
            may_load_libraries: false,
            names_symbols: false,
            wants_javadoc: false,
            languages: Languages::All,
            closed_world: None,
        }
    }

    /// The JDK's native libraries that the program may load, other than those that they are linked against.
    pub fn native_libraries(&self) -> Vec<&'static str> {
        let mut libraries: Vec<_> = self.modules.iter().flat_map(native_libraries::of_module).copied().collect();
        libraries.extend((self.may_load_libraries || !libraries.is_empty()).then_some(native_libraries::SUPPORT));
        libraries.retain(|_| self.is_dynamic);
        libraries
    }

    /// Whether to carry what a compiler needs for earlier releases.
    pub fn has_symbols(&self) -> bool {
        self.names_symbols || self.modules.contains("jdk.compiler")
    }

    /// Narrows it to the classes that compiling has come across, and those that the runtime names.
    pub fn close(&mut self, catalog: &'static Catalog, runtime: &[u8], options: &TrimOptions) {
        let closed = ClosedWorld::new(catalog, runtime, options.locales.is_some());
        self.modules = Modules::new(catalog.jdk, closed.modules(catalog.jdk).iter().chain(self.required.iter()));
        self.closed_world = Some(closed);
    }

    /// The contents to carry of a file of the class library, given by its module, folder, base and extension.
    pub fn library_file(&self, name: [&str; 4], contents: &'static [u8]) -> Option<Cow<'static, [u8]>> {
        let is_useless = name[1].ends_with("/doc-files")
            || SCREEN_FOLDERS.iter().any(|start| name[1].starts_with(start))
            || !self.wants_javadoc && name[1].starts_with(JAVADOC_PAGE_FOLDER) && name[3] != "class";
        let is_carried = !is_useless
            && self.modules.contains(name[0])
            && self.closed_world.as_ref().is_none_or(|it| it.has_file(name));
        is_carried.then(|| self.languages.filter(name, contents))?
    }

    /// Whether to carry a file under `java.home`.
    pub fn has_jdk_file(&self, path: &str) -> bool {
        self.closed_world.as_ref().is_none_or(|closed| closed.has_jdk_file(path))
    }

    /// Whether to carry the class path's class files of this name.
    pub fn has_class(&self, name: &str) -> bool {
        self.closed_world.as_ref().is_none_or(|closed| !closed.left_out.contains(name))
    }

    /// The classes that only `--closed-world` has left out.
    pub fn left_out(&self) -> impl Iterator<Item = &str> {
        self.closed_world.iter().flat_map(|closed| closed.left_out.iter().map(String::as_str))
    }
}
