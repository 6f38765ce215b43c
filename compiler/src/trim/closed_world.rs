//! `--closed-world`: only the classes that compiling came across are carried, and what those load by computed names.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use jaot_classfile::Constant;
use rustc_hash::FxHashSet;

use super::{Modules, locales};
use crate::inputs::{Inputs, Jdk};
use crate::world::{Class, Linked, World};

/// A class of the JDK, and how the names start of the data classes that it loads.
const LOADED_BY_NAME: &[(&str, &str)] = &[
    ("sun/util/resources/LocaleData", "sun/text/resources/"),
    ("sun/util/resources/LocaleData", "sun/util/resources/"),
];

/// A file or a folder under `java.home` that is large, and the class without which nothing reads it.
const READERS: &[(&str, &str)] = &[
    ("conf/security", "java/security/Security"),
    ("lib/security", "sun/security/x509/X509CertImpl"),
    ("lib/tzdb.dat", "java/util/TimeZone"),
];

/// Texts in a class file that show that what it does may depend on the locale.
#[rustfmt::skip]
const LOCALE_SENSITIVE: &[&str] = &[
    "format", "formatted", "java/text/", "java/time/format/", "java/time/temporal/WeekFields", "java/util/Calendar",
    "java/util/Currency", "java/util/Formatter", "java/util/GregorianCalendar", "java/util/Locale",
    "java/util/Scanner", "java/util/TimeZone", "java/util/logging/", "printf",
];

pub struct ClosedWorld {
    kept: FxHashSet<String>,
    /// The folders that have a kept class in or below them.
    folders: FxHashSet<String>,
    pub left_out: BTreeSet<String>,
}

impl ClosedWorld {
    pub fn new(world: &'static World, modules: &Modules, wants_locales: bool) -> Self {
        let jdk = world.jdk;
        let is_carried = |name: &String| jdk.module_of_class(name).is_none_or(|module| modules.contains(module));
        let library: Vec<String> = jdk.class_names().filter(is_carried).collect();
        let loaded = world.used_classes();
        let wants_locales = wants_locales || loaded.iter().any(|&class| depends_on_locale(class));
        let is_loaded = |reader: &str| loaded.iter().any(|class| class.name() == reader);
        let data: Vec<_> = LOADED_BY_NAME.iter().filter(|(reader, _)| is_loaded(reader)).map(|it| it.1).collect();
        let is_data = |name: &&String| {
            let may_be_wanted = wants_locales || jdk.module_of_class(name) != Some(locales::MODULE);
            may_be_wanted && data.iter().any(|start| name.starts_with(start))
        };
        // The runtime throws these by name.
        let is_throwable =
            |name: &&String| name.starts_with("java/") && ["Error", "Exception"].iter().any(|end| name.ends_with(end));
        let by_name = library
            .iter()
            .filter(|name| is_data(name) || is_throwable(name) && jdk.module_of_class(name) == Some("java.base"));
        let classes = loaded.iter().copied().chain(by_name.filter_map(|name| world.class(name)));

        let is_wanted =
            |name: &String| is_carried(name) && (wants_locales || jdk.module_of_class(name) != Some(locales::MODULE));
        let kept: FxHashSet<String> =
            classes.flat_map(|class| with_relatives(world, class)).filter(is_wanted).collect();
        let folders =
            kept.iter().flat_map(|name| name.match_indices('/').map(|(end, _)| name[..end].to_owned())).collect();
        let all = library.iter().cloned().chain(world.class_path.class_names().map(String::from));
        Self { left_out: all.filter(|name| !kept.contains(name)).collect(), kept, folders }
    }

    pub fn modules(&self, jdk: &Jdk) -> Modules {
        Modules::new(jdk, self.kept.iter().filter_map(|name| jdk.module_of_class(name)))
    }

    /// A resource is carried if any code in the first three levels of its folder is, as `jdk/internal/icu` is to its data.
    pub fn has_file(&self, [_, folder, base, extension]: [&str; 4]) -> bool {
        let owner = folder.match_indices('/').nth(2).map_or(folder, |(end, _)| &folder[..end]);
        match extension {
            _ if folder.is_empty() => true,
            "class" => self.kept.contains(&format!("{folder}/{base}")),
            _ => self.folders.contains(owner),
        }
    }

    pub fn has_jdk_file(&self, path: &str) -> bool {
        READERS.iter().all(|(start, reader)| !path.starts_with(start) || self.kept.contains(*reader))
    }
}

fn depends_on_locale(class: Class) -> bool {
    let pool = &class.file().pool;
    let name = |constant: &Constant| match *constant {
        Constant::Class { name } | Constant::NameAndType { name, .. } => pool.utf8(name).ok(),
        _ => None,
    };
    let is_sensitive = |text: &str| LOCALE_SENSITIVE.iter().any(|start| text.starts_with(start));
    !class.is_library() && pool.entries().iter().filter_map(name).any(is_sensitive)
}

/// The names of a class, of those that it is nested in, which access checks and reflection load, and of all their supertypes.
fn with_relatives(world: &World, class: Class) -> impl Iterator<Item = String> {
    let outer = class.name().match_indices('$').filter_map(move |(end, _)| world.class(&class.name()[..end]));
    outer.chain([class]).flat_map(Class::supertypes).map(|class| class.name().to_owned())
}

/// The classes that `--keep` names.
pub fn classes_to_keep(inputs: &Inputs, patterns: &[String]) -> Result<Vec<String>> {
    let mut kept = Vec::new();
    for pattern in patterns {
        let internal = pattern.trim().replace('.', "/");
        let fits = |name: &String| match (internal.strip_suffix("**"), internal.strip_suffix('*')) {
            (Some(start), _) => name.starts_with(start),
            (None, Some(start)) => name.strip_prefix(start).is_some_and(|rest| !rest.contains('/')),
            (None, None) => *name == internal,
        };
        let own = inputs.class_path.class_names().chain(inputs.class_path.nested().class_names()).map(String::from);
        let count = kept.len();
        kept.extend(own.chain(inputs.jdk.class_names()).filter(fits));
        ensure!(
            kept.len() > count,
            "no class fits --keep {pattern:?}: give a name such as pkg.Class, 'pkg.*' or 'pkg.**'"
        );
    }
    Ok(kept)
}
