//! The reachability metadata that jars carry for GraalVM, in both its formats, taken as hints.

use serde_json::Value;

use super::Guess;
use crate::classes::Catalog;
use crate::inputs::ClassPath;

const MAX_SIZE: usize = 16 << 20;
const FILES: &[&str] =
    &["/jni-config.json", "/reachability-metadata.json", "/reflect-config.json", "/serialization-config.json"];
/// Where a file that is not itself a list of classes has its lists.
const LISTS: &[&str] = &["jni", "reflection", "serialization", "types"];

/// Whatever is malformed, or names no class, is passed over.
pub fn guesses(catalog: &Catalog, class_path: &ClassPath) -> Vec<Guess> {
    let is_metadata =
        |name: &str| name.starts_with("META-INF/native-image/") && FILES.iter().any(|file| name.ends_with(file));
    let class = |entry: &Value, keys: [&str; 2]| {
        catalog.class(&keys.into_iter().find_map(|key| entry[key].as_str())?.replace('.', "/"))
    };
    let guess = |entry: &Value| {
        let condition = match entry.get("condition") {
            Some(condition) => Some(class(condition, ["typeReached", "typeReachable"])?),
            None => None,
        };
        Some(Guess { class: class(entry, ["type", "name"])?, condition })
    };
    let mut guesses = Vec::new();
    for file in
        class_path.every_resource(is_metadata, MAX_SIZE).flat_map(|(_, it)| serde_json::from_slice::<Value>(&it))
    {
        let lists = LISTS.iter().map(|&key| &file[key]).chain([&file]).filter_map(Value::as_array);
        guesses.extend(lists.flatten().filter_map(guess));
    }
    guesses
}
