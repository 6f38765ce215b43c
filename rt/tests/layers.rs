//! Keeps the runtime's folders layers, by reading its sources. Their order is that of the `mod` lines in `lib.rs`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A source file, without its comments and the contents of its literals.
struct Source {
    /// Under `src`.
    path: PathBuf,
    /// Words, `::` and single marks.
    tokens: Vec<String>,
}

impl Source {
    fn new(path: impl Into<PathBuf>, text: &str) -> Self {
        let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
        while let Some(first) = rest.chars().next() {
            let is_word = |it: char| it.is_alphanumeric() || it == '_';
            let length = match skipped_length(rest) {
                Some(length) => length,
                None => {
                    let word = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
                    let length = if rest.starts_with("::") { 2 } else { word.max(first.len_utf8()) };
                    tokens.push(rest[..length].to_owned());
                    length
                }
            };
            rest = rest[length..].trim_start();
        }
        Self { path: path.into(), tokens }
    }

    fn module(&self) -> Vec<String> {
        let path = self.path.with_extension("");
        path.iter().map(|part| part.to_string_lossy().into_owned()).filter(|part| part != "mod").collect()
    }

    fn token(&self, position: usize) -> &str {
        self.tokens.get(position).map_or("", String::as_str)
    }

    /// The position after each occurrence of these tokens.
    fn after(&self, pattern: &[&str]) -> Vec<usize> {
        let starts = self.tokens.windows(pattern.len()).enumerate().filter(|(_, window)| window == &pattern);
        starts.map(|(start, _)| start + pattern.len()).collect()
    }

    /// The position of the bracket that closes the one at `open`.
    fn closing(&self, open: usize) -> usize {
        let mut depth = 0;
        let is_closing = |&position: &usize| {
            depth += i32::from(matches!(self.token(position), "{" | "(" | "["));
            depth -= i32::from(matches!(self.token(position), "}" | ")" | "]"));
            depth == 0
        };
        (open..self.tokens.len()).find(is_closing).expect("brackets are balanced")
    }

    fn next(&self, from: usize, wanted: &[&str]) -> usize {
        (from..self.tokens.len()).find(|&position| wanted.contains(&self.token(position))).unwrap_or(self.tokens.len())
    }

    /// The names at the crate's root that its paths go through.
    fn root_names(&self) -> Vec<&str> {
        let way_up = ["super", "::"].repeat(self.module().len());
        let mut names = Vec::new();
        for start in self.after(&["crate", "::"]).into_iter().chain(self.after(&way_up)) {
            let end = if self.token(start) == "{" { self.closing(start) } else { start };
            let mut position = start + usize::from(end > start);
            names.push(self.token(position));
            while position < end {
                match self.token(position) {
                    "{" => position = self.closing(position),
                    "," => names.push(self.token(position + 1)),
                    _ => {}
                }
                position += 1;
            }
        }
        names
    }

    fn declared(&self, keywords: &[&str]) -> Vec<&str> {
        keywords.iter().flat_map(|keyword| self.after(&[keyword])).map(|position| self.token(position)).collect()
    }

    /// The functions in its `impl` blocks that are no trait's: the type, the name and the parameters' tokens.
    fn methods(&self) -> Vec<(&str, &str, &[String])> {
        let mut methods = Vec::new();
        for start in self.after(&["impl"]).into_iter().filter(|&it| it < 2 || "};]".contains(self.token(it - 2))) {
            let open = self.next(start, &["{"]);
            let mut depth = 0;
            let outside_generics = self.tokens[start..open].iter().filter(|token| {
                depth += i32::from(*token == "<") - i32::from(*token == ">");
                depth == 0 && *token != ">"
            });
            let [owner] = outside_generics.collect::<Vec<_>>()[..] else { continue };
            for name in self.after(&["fn"]).into_iter().filter(|name| (open..self.closing(open)).contains(name)) {
                let parameters = self.next(name, &["("]);
                methods.push((owner.as_str(), self.token(name), &self.tokens[parameters..self.closing(parameters)]));
            }
        }
        methods
    }
}

/// The length of the comment or the literal that `text` starts with.
fn skipped_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return text.find('\n').or(Some(text.len()));
    }
    if text.starts_with("r#\"") {
        return text.find("\"#").map(|end| end + 2);
    }
    // An apostrophe may also start a lifetime.
    let is_character = text.starts_with("'\\") || text.starts_with('\'') && text.chars().nth(2) == Some('\'');
    let quote = text.chars().next().filter(|&first| first == '"' || is_character)?;
    let mut is_escaped = true;
    let is_end = |&(position, it): &(usize, char)| {
        let is_end = it == quote && !is_escaped;
        is_escaped = position > 0 && it == '\\' && !is_escaped;
        is_end
    };
    text.char_indices().find(is_end).map(|(end, _)| end + 1)
}

struct Crate {
    root: Source,
    sources: Vec<Source>,
}

impl Crate {
    fn read() -> Self {
        let (folder, mut sources) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new());
        let mut pending = vec![folder.clone()];
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => {
                    sources.push(Source::new(path.strip_prefix(&folder).unwrap(), &fs::read_to_string(&path).unwrap()))
                }
            }
        }
        let root = sources.iter().position(|source| source.path == Path::new("lib.rs")).unwrap();
        Self { root: sources.swap_remove(root), sources }
    }

    fn rank(&self, layer: &str) -> Option<usize> {
        self.root.declared(&["mod"]).iter().position(|&it| it == layer)
    }

    fn rank_of(&self, source: &Source) -> usize {
        self.rank(&source.module()[0]).unwrap_or_else(|| panic!("{} is in no layer", source.path.display()))
    }

    /// The layer of each name at the root: a layer itself, what the root imports from one, or one's exported macro.
    fn layers_by_name(&self) -> BTreeMap<&str, usize> {
        let mut layers: BTreeMap<_, _> = self.root.declared(&["mod"]).into_iter().zip(0..).collect();
        for start in self.root.after(&["use"]) {
            let rank = self.rank(self.root.token(start)).expect("the root imports only from layers");
            let ends = (start..self.root.next(start, &[";"])).filter(|&it| ",;}".contains(self.root.token(it + 1)));
            layers.extend(ends.map(|position| (self.root.token(position), rank)).filter(|(name, _)| *name != "}"));
        }
        for source in &self.sources {
            for name in source.after(&["macro_export", "]", "macro_rules", "!"]) {
                layers.insert(source.token(name), self.rank_of(source));
            }
        }
        layers
    }

    fn upward_paths(&self) -> Vec<String> {
        let (layers, mut faults) = (self.layers_by_name(), Vec::new());
        for source in &self.sources {
            let rank = self.rank_of(source);
            let is_upward = |name: &&str| *name == "*" || layers.get(name).is_some_and(|&layer| layer > rank);
            let names = source.root_names().into_iter().filter(is_upward);
            faults.extend(names.map(|name| format!("{} uses crate::{name}", source.path.display())));
        }
        faults
    }

    /// A layer may add methods to an earlier one's type, and calling those takes no import. So no earlier layer may use
    /// the name of such a method, unless it has a function of that name itself, or cannot name the method's parameters.
    fn upward_calls(&self) -> Vec<String> {
        let lowest = |keywords: &[&str]| {
            let mut ranks = BTreeMap::new();
            for (source, rank) in self.sources.iter().map(|source| (source, self.rank_of(source))) {
                for name in source.declared(keywords) {
                    ranks.entry(name).and_modify(|known| *known = rank.min(*known)).or_insert(rank);
                }
            }
            ranks
        };
        let (types, functions, mut faults) = (lowest(&["struct", "enum", "type"]), lowest(&["fn"]), BTreeSet::new());
        for (source, rank) in self.sources.iter().map(|source| (source, self.rank_of(source))) {
            let own_types = source.declared(&["struct", "enum"]);
            for (owner, name, parameters) in source.methods().into_iter().filter(|it| !own_types.contains(&it.0)) {
                let named = parameters.iter().map(String::as_str).chain([owner]).filter_map(|it| types.get(it));
                let possible = named.max().map_or(0..0, |&lowest| lowest..rank);
                for user in self.sources.iter().filter(|user| possible.contains(&self.rank_of(user))) {
                    let is_called = functions[name] > self.rank_of(user) && !user.after(&[".", name, "("]).is_empty();
                    if is_called || !user.after(&[owner, "::", name]).is_empty() {
                        faults.insert(format!("{} uses {owner}::{name}", user.path.display()));
                    }
                }
            }
        }
        faults.into_iter().collect()
    }

    /// The files outside some folders that have any of some tokens.
    fn users_outside(&self, folders: &[&str], tokens: &[&str]) -> Vec<&Path> {
        let outside = self.sources.iter().filter(|it| !folders.iter().any(|folder| it.path.starts_with(folder)));
        outside.filter(|it| it.tokens.iter().any(|token| tokens.contains(&&**token))).map(|it| &*it.path).collect()
    }
}

#[test]
fn a_layer_uses_only_those_before_it() {
    let runtime = Crate::read();
    assert_eq!([runtime.upward_paths(), runtime.upward_calls()].concat(), [""; 0]);
}

#[test]
fn linux_and_the_processor_stay_in_their_folders() {
    let (runtime, none) = (Crate::read(), Vec::<&Path>::new());
    // The JDK's own classes for Linux speak in the C library's constants.
    assert_eq!(runtime.users_outside(&["os", "arch/aarch64", "arch/x86_64", "natives/linux"], &["libc"]), none);
    let instructions = ["asm", "target_feature", "is_aarch64_feature_detected", "is_x86_feature_detected"];
    assert_eq!(runtime.users_outside(&["arch/aarch64", "arch/x86_64"], &instructions), none);
    assert_eq!(runtime.users_outside(&["arch"], &["aarch64", "x86_64", "target_arch"]), none);
}

#[test]
fn only_the_collectors_tables_and_the_interpreter_have_bare_references() {
    let holders = ["object", "heap", "thread/monitor/pool.rs", "interpreter", "jni/references.rs"];
    assert_eq!(Crate::read().users_outside(&holders, &["Raw"]), Vec::<&Path>::new());
}

#[test]
fn each_way_of_reaching_upwards_is_noticed() {
    let faults = |low: &str| {
        let high = "#[macro_export] macro_rules! shout { () => {} } impl<'a> Low<'a> { fn added(self) {} }";
        let sources = vec![Source::new("low/file.rs", &format!("struct Low; {low}")), Source::new("high/mod.rs", high)];
        let example = Crate { root: Source::new("lib.rs", "mod low; mod high; use high::{Other, Thing};"), sources };
        example.upward_paths().len() + example.upward_calls().len()
    };
    for upward in [
        "use crate::high::Thing;",
        "use crate::{low::{a, b}, high};",
        "use super::super::high;",
        "use crate::Thing;",
        "use crate::*;",
        "fn f() { _ = ('\"', \"//\"); crate::shout!() }",
        "fn f(low: Low) { low.added() }",
        "fn f() { g(Low::added) }",
    ] {
        assert_eq!(faults(upward), 1, "{upward}");
    }
    assert_eq!(
        faults("use crate::low::{a, high}; use super::high; const A: &str = \"crate::high\"; // crate::high"),
        0
    );
}
