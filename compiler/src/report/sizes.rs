//! Shares an executable's bytes out among jars and modules, their packages, and their classes.

use std::collections::BTreeMap;

use jaot_abi::jdk::CALL_SITE_INFIX;
use jaot_abi::package::archive::{Archive, Locator};
use jaot_abi::package::jimage::Jimage;
use jaot_jar::{Budget, Jar};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::executable::Contents;

const FILES: &str = "(class files and resources)";
const NO_PACKAGE: &str = "(no package)";

/// The first jar that has each class.
type Sources = FxHashMap<String, &'static str>;

#[derive(Default, Serialize)]
pub struct Node {
    size: usize,
    /// How much of that is compiled code.
    code: usize,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    parts: BTreeMap<String, Node>,
}

impl Node {
    fn add(&mut self, path: &[&str], size: usize, is_code: bool) {
        self.size += size;
        self.code += if is_code { size } else { 0 };
        if let [first, rest @ ..] = path {
            self.parts.entry((*first).to_owned()).or_default().add(rest, size, is_code);
        }
    }

    /// Adds a file that lies in `folder` of a jar or a module.
    fn add_file(&mut self, origin: &str, folder: &str, size: usize) {
        self.add(&[origin, &package_name(folder), FILES], size, false);
    }
}

fn package_name(folder: &str) -> String {
    if folder.is_empty() { NO_PACKAGE.to_owned() } else { folder.replace('/', ".") }
}

/// The tree's name and its root, whose size is the executable's.
pub fn tree<'a>(name: &'a str, contents: &Contents) -> (&'a str, Node) {
    let mut root = Node::default();
    let mut sources = Sources::default();
    contents.jars().for_each(|(name, bytes)| add_jar(&mut root, &mut sources, name, bytes));
    add_library(&mut root, contents);
    add_code(&mut root, contents, &sources);
    root.add(&["(runtime, tables and symbols)"], contents.size.saturating_sub(root.size), false);
    (name, root)
}

fn add_code(root: &mut Node, contents: &Contents, sources: &Sources) {
    for (method, size) in contents.methods() {
        let class = method.rsplit_once('.').map_or(method, |(class, _)| class);
        // A lambda counts for the class that it was written in.
        let class = class.split_once(CALL_SITE_INFIX).map_or(class, |(host, _)| host).replace('.', "/");
        let (package, simple_name) = class.rsplit_once('/').unwrap_or(("", &class));
        let module = contents.library.packages.get(package).and_then(|name| str::from_utf8(name).ok());
        let origin = module.or_else(|| sources.get(&class).copied()).unwrap_or("(code of nested jars)");
        root.add(&[origin, &package_name(package), simple_name], size, true);
    }
}

/// The files of a block share its size in proportion to their own.
fn add_library(root: &mut Node, contents: &Contents) {
    let Some(image) = Jimage::parse(contents.library.jimage) else { return };
    let mut blocks = BTreeMap::<_, Vec<_>>::new();
    for location in image.used_location_offsets().filter_map(|offset| image.location(offset)) {
        if let Some(([module, folder, ..], &[a, b, c, d])) = image.name(&location).zip(image.stored(&location))
            && location.is_compressed()
        {
            let block = Locator(u32::from_le_bytes([a, b, c, d])).block();
            blocks.entry(block).or_default().push((module, folder, location.size as usize));
        }
    }
    for (block, files) in blocks {
        let packed = Archive(contents.library.archive).frame(block).map_or(0, <[u8]>::len);
        let total = files.iter().map(|&(.., size)| size).sum::<usize>().max(1);
        files.into_iter().for_each(|(module, folder, size)| root.add_file(module, folder, packed * size / total));
    }
}

fn add_jar(root: &mut Node, sources: &mut Sources, name: &'static str, bytes: &[u8]) {
    let mut unexplained = bytes.len();
    if let Ok(jar) = Jar::open(name.into(), bytes, &mut Budget::default()) {
        for entry in jar.entries() {
            let (path, size) = (entry.name, unexplained.min(entry.packed().map_or(0, <[u8]>::len)));
            root.add_file(name, path.rsplit_once('/').map_or("", |(folder, _)| folder), size);
            unexplained -= size;
            if let Some(class) = path.strip_suffix(".class") {
                sources.entry(class.to_owned()).or_insert(name);
            }
        }
    }
    root.add(&[name, "(the archive's index)"], unexplained, false);
}
