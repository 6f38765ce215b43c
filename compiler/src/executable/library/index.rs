//! Writes a [jimage](jaot_abi::package::jimage) with some of the files of the JDK's, and the folders that lead to them.

use indexmap::IndexMap;
use jaot_abi::package::archive::Locator;
use jaot_abi::package::jimage::{self, Jimage, Location};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// Entries are known by the offsets of their locations in the JDK's image.
pub type Entries = IndexMap<u32, Entry, FxBuildHasher>;

pub struct Entry {
    size: usize,
    stored: Vec<u8>,
    /// Whether what is stored only says where the contents are.
    is_packed: bool,
}

impl Entry {
    pub fn of_file(size: usize, locator: Locator) -> Self {
        Self { size, stored: locator.0.to_le_bytes().into(), is_packed: true }
    }

    fn of_words(words: impl Iterator<Item = u32>) -> Self {
        let stored: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        Self { size: stored.len(), stored, is_packed: false }
    }

    fn words(stored: &[u8]) -> impl Iterator<Item = u32> {
        stored.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
    }
}

/// Gives nothing if the JDK's image is damaged.
pub fn encode(source: Jimage, files: Entries) -> Option<Vec<u8>> {
    let module_of = |&origin: &u32| Some(source.name(&source.location(origin)?)?[0]);
    let modules = files.keys().map(module_of).collect::<Option<_>>()?;
    let mut writer = Writer { source, modules, entries: files, folders: Vec::new(), strings: Strings::new() };
    for root in ["/modules", "/packages"] {
        writer.add_tree(source.location_offset(&[root])?)?;
    }
    writer.finish()
}

struct Writer<'a> {
    source: Jimage<'a>,
    modules: FxHashSet<&'a str>,
    entries: Entries,
    /// The entries that list others, by offsets that are still the JDK's.
    folders: Vec<u32>,
    strings: Strings<'a>,
}

impl Writer<'_> {
    /// Adds what `jrt:` shows at this entry, and tells whether there is anything.
    fn add_tree(&mut self, origin: u32) -> Option<bool> {
        let location = self.source.location(origin)?;
        let words: Vec<u32> = Entry::words(self.source.stored(&location)?).collect();
        let mut kept = Vec::new();
        match self.source.name(&location)? {
            ["" | "modules", ..] => {
                for child in words {
                    kept.extend((self.entries.contains_key(&child) || self.add_folder(child)?).then_some(child));
                }
                self.folders.extend((!kept.is_empty()).then_some(origin));
            }
            // It lists the modules that have the package: a flag, and a name.
            _ => {
                for &[flag, name] in words.as_chunks().0 {
                    let module = self.source.string(name.into())?;
                    kept.extend(
                        self.modules.contains(module).then(|| [flag, self.strings.add(module)]).into_iter().flatten(),
                    );
                }
            }
        }
        let has_any = !kept.is_empty();
        self.entries.extend(has_any.then(|| (origin, Entry::of_words(kept.into_iter()))));
        Some(has_any)
    }

    /// Like [`Self::add_tree`], for an entry that may be a file which is not carried.
    fn add_folder(&mut self, origin: u32) -> Option<bool> {
        let is_folder = matches!(self.source.name(&self.source.location(origin)?)?, ["modules" | "packages", ..]);
        if is_folder { self.add_tree(origin) } else { Some(false) }
    }

    fn finish(mut self) -> Option<Vec<u8>> {
        // Offset zero means no location, and holds an empty one.
        let (mut locations, mut paths, mut offsets, mut offset) = (vec![0], Vec::new(), Vec::new(), 0);
        for (&origin, entry) in &self.entries {
            let name = self.source.name(&self.source.location(origin)?)?;
            let (size, stored_size) = (entry.size as u64, entry.stored.len() as u64);
            let compressed_size = if entry.is_packed { stored_size } else { 0 };
            offsets.push(locations.len() as u32);
            paths.push(jimage::path(name));
            let name = name.map(|part| self.strings.add(part).into());
            Location { name, offset, compressed_size, size }.encode_into(&mut locations);
            offset += stored_size;
        }
        for folder in &self.folders {
            let children = Entry::words(&self.entries[folder].stored);
            let moved = children.map(|child| Some(offsets[self.entries.get_index_of(&child)?]));
            self.entries[folder] = Entry::of_words(moved.collect::<Option<Vec<_>>>()?.into_iter());
        }
        let (redirects, slots) = perfect_hash(&paths);
        let image = Jimage {
            entry_count: paths.len() as u32,
            redirects: &redirects.into_iter().map(i32::to_le_bytes).collect::<Vec<_>>(),
            location_offsets: &slots.iter().map(|it| it.map_or(0, |it| offsets[it]).to_le_bytes()).collect::<Vec<_>>(),
            locations: &locations,
            strings: &self.strings.bytes,
            contents: &self.entries.values().flat_map(|entry| &entry.stored).copied().collect::<Vec<_>>(),
        };
        Some(image.encode())
    }
}

struct Strings<'a> {
    bytes: Vec<u8>,
    offsets: FxHashMap<&'a str, u32>,
}

impl<'a> Strings<'a> {
    /// The empty string must be at offset zero.
    fn new() -> Self {
        Self { bytes: vec![0], offsets: FxHashMap::from_iter([("", 0)]) }
    }

    fn add(&mut self, text: &'a str) -> u32 {
        *self.offsets.entry(text).or_insert_with(|| {
            let offset = self.bytes.len() as u32;
            self.bytes.extend(text.bytes().chain([0]));
            offset
        })
    }
}

/// The redirect table, and the index of the path in each slot. Paths that collide share a seed that scatters them.
fn perfect_hash(paths: &[String]) -> (Vec<i32>, Vec<Option<usize>>) {
    // With an even length, paths that differ only in their characters' higher bits could collide under every seed.
    let length = paths.len() | 1;
    let slot = |path: usize, seed| jimage::hash(&[&paths[path]], seed) % length;
    let mut buckets: Vec<_> = (0..length).map(|index| (index, Vec::new())).collect();
    (0..paths.len()).for_each(|path| buckets[slot(path, jimage::FIRST_SEED)].1.push(path));
    buckets.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));

    let (mut redirects, mut slots, mut unsearched) = (vec![0; length], vec![None; length], 0..length);
    for (index, members) in buckets.into_iter().take_while(|(_, members)| !members.is_empty()) {
        if let [only] = members[..] {
            let free = unsearched.find(|&it| slots[it].is_none()).expect("there is a slot for each path");
            (redirects[index], slots[free]) = (!(free as i32), Some(only));
            continue;
        }
        let scatters = |&seed: &u32| {
            let places: Vec<_> = members.iter().map(|&path| slot(path, seed)).collect();
            places
                .iter()
                .enumerate()
                .all(|(before, place)| slots[*place].is_none() && !places[..before].contains(place))
        };
        let seed = (jimage::FIRST_SEED..).find(scatters).expect("most slots are still free");
        members.iter().for_each(|&path| slots[slot(path, seed)] = Some(path));
        redirects[index] = seed as i32;
    }
    (redirects, slots)
}
