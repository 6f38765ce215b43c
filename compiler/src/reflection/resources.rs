//! Classes that resources name: service files, lists of plug-ins and configuration.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::inputs::ClassPath;

/// A longer file is data, not configuration.
const MAX_SIZE: usize = 256 << 10;
/// Outside `META-INF`, only files of these kinds are read.
const EXTENSIONS: &[&str] = &["cfg", "conf", "properties", "xml", "yaml", "yml"];
/// What describes a jar to tools, or is read elsewhere.
const IGNORED: &[&str] = &["META-INF/MANIFEST.MF", "META-INF/maven/", "META-INF/native-image/", "META-INF/proguard/"];

/// Each name comes with the folder of the file that has it.
pub fn class_names(class_path: &ClassPath) -> BTreeSet<(String, String)> {
    let is_configuration = |name: &str| {
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_list = name.starts_with("META-INF/") && !["class", "jar", "json"].contains(&extension);
        (is_list || EXTENSIONS.contains(&extension)) && !IGNORED.iter().any(|start| name.starts_with(start))
    };
    let names = |(path, bytes): (&str, Cow<[u8]>)| {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
        names_in(&String::from_utf8_lossy(&bytes), class_path).into_iter().map(move |name| (folder.clone(), name))
    };
    class_path.every_resource(is_configuration, MAX_SIZE).flat_map(names).collect()
}

/// What the application's manifest tells a launcher to start.
pub fn in_manifest(class_path: &ClassPath) -> Vec<String> {
    let values = class_path.jars().iter().take(1).flat_map(|jar| jar.manifest().values());
    values.flat_map(|value| names_in(value, class_path.nested())).collect()
}

fn names_in(text: &str, class_path: &ClassPath) -> BTreeSet<String> {
    let words = text.split(|c| !is_part_of_name(c)).map(|word| word.replace('.', "/"));
    words.filter(|name| class_path.has_class(name)).collect()
}

/// The internal form of a text that looks like a qualified name.
pub fn as_class_name(text: &str) -> Option<String> {
    (text.contains('.') && text.chars().all(is_part_of_name)).then(|| text.replace('.', "/"))
}

fn is_part_of_name(c: char) -> bool {
    c.is_alphanumeric() || "._$".contains(c)
}
