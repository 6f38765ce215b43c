//! `--closed-world`: only the classes that compiling came across are carried, and what those load by computed names.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};
use jaot_abi::package::native_libraries;
use jaot_classfile::{Access, FieldType, Member, MethodType};
use memchr::memmem;
use rustc_hash::FxHashSet;

use super::{Modules, locales};
use crate::classes::{Catalog, Class, Linked};
use crate::inputs::{Inputs, Jdk};
use crate::reachability::areas;

/// What makes the JDK load classes by names that it computes.
enum Trigger {
    /// This class of the JDK is used.
    Class(&'static str),
    /// A class file of the application has a text that starts so.
    Text(&'static str),
}

/// Each trigger, with how those classes' names start and end.
const LOADED_BY_NAME: &[(Trigger, &str, &str)] = &[
    (Trigger::Class("sun/util/resources/LocaleData"), "sun/text/resources/", ""),
    (Trigger::Class("sun/util/resources/LocaleData"), "sun/util/resources/", ""),
    (Trigger::Text("(Ljava/lang/String;)Ljava/nio/charset/Charset;"), "sun/nio/cs/", ""),
    (Trigger::Text("java/net/UR"), "sun/net/www/protocol/", "/Handler"),
    (Trigger::Class("java/security/Provider"), "sun/net/www/protocol/", "/Handler"),
    (Trigger::Text("javax/xml/"), "sun/nio/cs/", ""),
    (Trigger::Class("sun/java2d/loops/GraphicsPrimitiveMgr"), "sun/java2d/loops/", ""),
];

/// How the texts start that show that what a class does may depend on the locale.
#[rustfmt::skip]
const LOCALE_SENSITIVE: &[&str] = &[
    "format", "java/text/", "java/time/format/", "java/time/temporal/WeekFields", "java/util/Calendar",
    "java/util/Currency", "java/util/Formatter", "java/util/GregorianCalendar", "java/util/Locale",
    "java/util/Scanner", "java/util/TimeZone", "java/util/logging/", "printf",
];

/// A large file or folder under `java.home`, and the class without which nothing reads it.
const READERS: &[(&str, &str)] = &[
    ("conf/security", "java/security/Security"),
    ("lib/security", "sun/security/util/FilePaths"),
    ("lib/tzdb.dat", "java/util/TimeZone"),
];

const LONGEST_NAME: usize = 100;
const BASE: &str = "java.base";

pub struct ClosedWorld {
    kept: FxHashSet<String>,
    /// The folders that have a kept class in or below them.
    folders: FxHashSet<String>,
    pub left_out: BTreeSet<String>,
}

impl ClosedWorld {
    pub fn new(catalog: &'static Catalog, runtime: &[u8], wants_locales: bool) -> Self {
        let (jdk, used) = (catalog.jdk, catalog.used_classes());
        let library: Vec<String> = jdk.class_names().filter(|name| !jdk.lacks(name)).collect();
        let wants_locales = wants_locales || LOCALE_SENSITIVE.iter().any(|start| application_has_text(&used, start));
        let is_locale_data = |name: &str| jdk.module_of_class(name) == Some(locales::MODULE);
        let named = named_in(runtime, library.iter().filter(|name| jdk.module_of_class(name) == Some(BASE)));
        let named = named.into_iter().filter_map(|name| catalog.class(name));
        let classes = used.iter().flat_map(|&class| with_relatives(catalog, class)).chain(named);

        let mut kept: FxHashSet<String> = classes.flat_map(Class::supertypes).map(|it| it.name().into()).collect();
        kept.retain(|name| !jdk.lacks(name) && !is_locale_data(name));
        kept.extend(library.iter().filter(|name| wants_locales && is_locale_data(name)).cloned());
        let folders = kept.iter().flat_map(|name| name.match_indices('/').map(|(end, _)| name[..end].to_owned()));
        let all = library.into_iter().chain(catalog.class_path.class_names().map(String::from));
        Self { left_out: all.filter(|name| !kept.contains(name)).collect(), folders: folders.collect(), kept }
    }

    pub fn modules(&self, jdk: &Jdk) -> Modules {
        Modules::new(jdk, self.kept.iter().filter_map(|name| jdk.module_of_class(name)))
    }

    /// A resource goes with the code in the first three levels of its folder, as `jdk/internal/icu`'s data does.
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

/// The JDK's classes that those in use may load by name, and whose code analysis therefore has to follow too.
/// The data of single locales is left out: it uses nothing that the root locale's does not.
pub fn loaded_by_name(catalog: &Catalog) -> Vec<Class> {
    let (jdk, used) = (catalog.jdk, catalog.used_classes());
    let holds = |(trigger, ..): &&(Trigger, &str, &str)| match *trigger {
        Trigger::Class(name) => used.iter().any(|class| class.name() == name),
        Trigger::Text(start) => application_has_text(&used, start),
    };
    let patterns: Vec<_> = LOADED_BY_NAME.iter().filter(holds).collect();
    let fits = |name: &String| patterns.iter().any(|(_, start, end)| name.starts_with(start) && name.ends_with(end));
    let is_one_locale = |name: &str| name.contains('_') && jdk.module_of_class(name) == Some(locales::MODULE);
    let names = jdk.class_names().filter(|name| fits(name) && !jdk.lacks(name) && !is_one_locale(name));
    names.filter_map(|name| catalog.class(&name)).collect()
}

/// The classes that the native libraries of the modules in use may load, each with whether its methods are there for
/// those to call.
pub fn named_by_libraries(catalog: &Catalog) -> Vec<(Class, bool)> {
    let (jdk, used) = (catalog.jdk, catalog.used_classes());
    let has_natives = |class: &&Class| class.file().methods.iter().any(|it| it.access.contains(Access::NATIVE));
    let modules: BTreeSet<_> =
        used.iter().filter(has_natives).filter_map(|it| jdk.module_of_class(it.name())).collect();
    let libraries = modules.into_iter().flat_map(native_libraries::of_module);
    let files: Vec<_> = libraries.filter_map(|it| fs::read(jdk.home().join(format!("lib/lib{it}.so"))).ok()).collect();
    let classes: Vec<_> = jdk.class_names().filter(|name| !files.is_empty() && !jdk.lacks(name)).collect();
    let is_called = |class: Class| jdk.module_of_class(class.name()) != Some(BASE) && areas::may_compile(jdk, class);
    let named = named_in(&files.concat(), classes.iter()).into_iter().filter_map(|name| catalog.class(name));
    named.map(|class| (class, is_called(class))).collect()
}

/// The classes whose names are in the runtime or a library, which finds them by those. Its strings have no ends to go by.
fn named_in<'a>(runtime: &[u8], classes: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let classes: FxHashSet<&str> = classes.map(String::as_str).collect();
    let starts = ["java/", "jdk/", "sun/"].into_iter().flat_map(|start| memmem::find_iter(runtime, start));
    let texts =
        starts.map(|start| runtime[start..].split(|&it| !it.is_ascii_alphanumeric() && !b"/$_".contains(&it)).next());
    let prefixes = texts.flatten().flat_map(|text| (1..=text.len().min(LONGEST_NAME)).map(|length| &text[..length]));
    prefixes.filter_map(|name| classes.get(str::from_utf8(name).ok()?).copied()).collect()
}

fn application_has_text(classes: &[Class], start: &str) -> bool {
    let mut own = classes.iter().filter(|class| !class.is_library());
    own.any(|class| class.file().pool.texts().any(|text| text.starts_with(start)))
}

/// A class, and those that access checks and reflection load for it: the ones that it is nested in and, outside
/// `java.base`, its annotations and the types of its members.
fn with_relatives(catalog: &Catalog, class: Class) -> impl Iterator<Item = Class> {
    let file = class.file();
    let mut names: Vec<&str> = class.name().match_indices('$').map(|(end, _)| &class.name()[..end]).collect();
    if catalog.jdk.module_of_class(class.name()) != Some(BASE) {
        let methods = class.ancestry().flat_map(|it| &it.file().methods).map(Member::method_type);
        let types = methods.flat_map(|it: MethodType| it.parameters().chain(it.result));
        names.extend(types.chain(file.fields.iter().map(Member::field_type)).filter_map(element_class));
        let attributes = file.fields.iter().chain(&file.methods).map(|it| it.attributes).chain([file.attributes]);
        names.extend(attributes.flat_map(|it| it.annotations(&file.pool)));
    }
    names.into_iter().filter_map(|name| catalog.class(name)).chain([class])
}

fn element_class<'a>(of: FieldType<'a>) -> Option<&'a str> {
    of.component().map_or(of.class_name(), element_class)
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
