//! The compiler names parts of the JDK in lists and in patterns. Where a name is misspelt or a new JDK has dropped it,
//! nothing else would fail: some code would only be slower or larger.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use jaot::classes::{Catalog, Linked};
use jaot::environment::typical;
use jaot::executable::start_up;
use jaot::inputs::{ClassPath, Jdk};
use jaot::reachability::seeds::{self, ALL_STATIC};
use jaot_abi::jdk::{CALL_SITE_INFIX, INJECTED_FIELDS, REPLACED_METHODS};
use jaot_abi::kernels::KERNELS;
use jaot_abi::snapshot::{ARCHIVE_FIELDS, INITIALIZED, PROCESSOR_COUNT};

use crate::support::{entries, files_under, jdk, repository};

/// How the names start of the JDK's classes, and of its modules.
const PACKAGE_ROOTS: [&str; 6] = ["com/sun/", "java/", "javax/", "jdk/", "org/ietf/", "sun/"];
const MODULE_ROOTS: [&str; 2] = ["java.", "jdk."];
/// Elsewhere, names that look like modules' are system properties.
const FOLDERS_THAT_NAME_MODULES: [&str; 2] = ["reachability", "trim"];

static CATALOG: LazyLock<&Catalog> = LazyLock::new(|| {
    static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find(Some(jdk::home())).unwrap());
    Catalog::new(&JDK, Box::leak(Box::<ClassPath>::default()))
});

/// Every file of the JDK without its extension, in order.
static FILES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let image = CATALOG.jdk.image();
    let names = image.used_location_offsets().filter_map(|offset| image.name(&image.location(offset)?));
    let mut files: Vec<_> = names.map(|[_, folder, base, _]| format!("{folder}/{base}")).collect();
    files.sort_unstable();
    files
});

/// The names of a class's fields and methods, inherited and injected ones included. `None` if there is no such class.
fn members(class: &str) -> Option<Vec<&'static str>> {
    let files = CATALOG.class(class)?.supertypes().map(Linked::file);
    let declared = files.flat_map(|file| file.fields.iter().chain(&file.methods)).map(|member| &*member.name);
    Some(declared.chain(INJECTED_FIELDS.iter().filter(|it| it.class == class).map(|it| it.name)).collect())
}

#[test]
fn lists_of_whole_names_have_none_that_the_jdk_lacks() {
    let classes =
        INITIALIZED.iter().copied().chain(typical::classes()).chain(INJECTED_FIELDS.iter().map(|field| field.class));
    let fields = ARCHIVE_FIELDS.iter().copied().chain([PROCESSOR_COUNT]);
    let fields = fields.chain(KERNELS.iter().filter_map(|kernel| Some((kernel.class, kernel.field?))));
    let recorded = start_up::methods().filter(|(class, _)| !class.contains(CALL_SITE_INFIX));
    let names =
        classes.map(|class| (class, None)).chain(fields.chain(recorded).map(|(class, name)| (class, Some(name))));
    let is_present = |&(class, name): &(&str, Option<&str>)| {
        members(class).is_some_and(|members| name.is_none_or(|name| name == ALL_STATIC || members.contains(&name)))
    };
    assert_eq!(Vec::from_iter(names.chain(seeds::recorded()).filter(|it| !is_present(it))), []);

    let kernels = KERNELS.iter().map(|it| (it.class, it.method.split_at(it.method.find('(').unwrap())));
    let methods = REPLACED_METHODS.iter().map(|&(class, name, descriptor)| (class, (name, descriptor))).chain(kernels);
    let is_missing = |&(class, (name, descriptor)): &(&str, (&str, &str))| {
        CATALOG.class(class).and_then(|class| class.declared_method(name, descriptor)).is_none()
    };
    assert_eq!(Vec::from_iter(methods.filter(is_missing)), []);
}

/// This reads the sources, so that it covers private lists, and new ones too. The runtime has tests of its own.
#[test]
fn no_string_in_the_sources_names_what_the_jdk_lacks() {
    let crates = entries(repository()).into_iter().filter(|it| it.join("Cargo.toml").exists() && !it.ends_with("rt"));
    let is_product = |path: &Path| path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs");
    let mut missing = Vec::new();
    for path in crates.flat_map(|it| files_under(&it.join("src"))).filter(|path| is_product(path)) {
        let text = fs::read_to_string(&path).unwrap();
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let names_modules = FOLDERS_THAT_NAME_MODULES.iter().any(|it| path.parent().unwrap().ends_with(it));
        let names = missing_classes(text).into_iter().chain(missing_modules(text).filter(|_| names_modules));
        missing.extend(names.map(|name| format!("{}: {name}", path.display())));
    }
    assert!(missing.is_empty(), "{}", missing.join("\n"));
}

#[test]
fn the_search_of_the_sources_finds_each_kind_of_mistake() {
    let right = r#"["java/util/Hash", "java.base", "jdk.internal."] ("java/util/List", &["add", "of"])"#;
    let wrong = r#"["java/util/Hush", "jdk.bass"] ("java/util/Map", "add") ("java/util/Set", &["of", "put"])"#;
    let missing = |text| missing_classes(text).into_iter().chain(missing_modules(text)).collect::<Vec<_>>();
    assert_eq!(missing(right), [""; 0]);
    assert_eq!(missing(wrong), ["java/util/Hush", "java/util/Map.add", "java/util/Set.put", "jdk.bass"]);
}

/// Each string that starts with one of `roots`, as far as it can be a name, with the text that follows the string.
fn strings<'a>(text: &'a str, roots: &'a [&str]) -> impl Iterator<Item = (&'a str, &'a str)> {
    let strings = text.match_indices('"').filter_map(|(start, _)| text[start + 1..].split_once('"'));
    let is_name = |string: &str| string.chars().all(|c| c.is_alphanumeric() || "/.$_".contains(c));
    strings.filter(move |(string, _)| roots.iter().any(|root| string.starts_with(root)) && is_name(string))
}

/// Any name may be only the start of one. What follows a class's name, alone or in a list, may name its members.
fn missing_classes(text: &str) -> Vec<String> {
    let mut missing = Vec::new();
    for (name, rest) in strings(text, &PACKAGE_ROOTS) {
        let next_file = FILES.get(FILES.partition_point(|file| file.as_str() < name));
        missing.extend(next_file.is_none_or(|file| !file.starts_with(name)).then(|| name.to_owned()));
        let Some((members, rest)) = members(name).zip(rest.strip_prefix(',').map(str::trim_start)) else { continue };
        let named = match rest.strip_prefix("&[") {
            Some(list) => list.split(']').next().unwrap().split('"').skip(1).step_by(2).collect(),
            None => Vec::from_iter(rest.strip_prefix('"').and_then(|rest| rest.split('"').next())),
        };
        let is_missing = |it: &&str| !it.contains(['/', '(']) && !members.iter().any(|member| member.starts_with(it));
        missing.extend(named.into_iter().filter(is_missing).map(|member| format!("{name}.{member}")));
    }
    missing
}

fn missing_modules(text: &str) -> impl Iterator<Item = String> {
    let names = strings(text, &MODULE_ROOTS).map(|(name, _)| name);
    names.filter(|name| !CATALOG.jdk.modules().any(|module| module.starts_with(name))).map(String::from)
}
