//! Many small values by key. A build adds its new ones as [packs](super::pack), so builds need no coordination.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, RwLock};
use std::{fs, mem};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::pack::{FORMAT, Key, Pack};
use super::{Cache, ENTRY, Lock, map, mark_used};

/// Every rebuild leaves a small pack, and a search may try them all. So when there are this many, they are merged.
pub(super) const MAX_SMALL_PACKS: usize = 16;
const SMALL_PACK_SIZE: usize = 1 << 20;

struct OpenPack {
    path: PathBuf,
    pack: Pack<'static>,
    is_used: AtomicBool,
}

pub struct Store {
    cache: Cache,
    /// What its packs' names start with.
    name: String,
    /// The most recently used comes first.
    packs: Vec<OpenPack>,
    added: RwLock<FxHashMap<Key, &'static [u8]>>,
    unsaved: Mutex<Vec<(Key, &'static [u8])>>,
    has_merged: AtomicBool,
    /// Held by a build that finds the store empty, so that others wait for the JDK's share rather than compile it too.
    _first_build: Option<Lock>,
}

impl Store {
    /// `name` starts with a part's folder, and stands for all that the keys leave out.
    pub fn open(cache: Cache, name: &str) -> Result<Self> {
        let name = format!("{name}-{FORMAT}-");
        let lock = cache.lock(&name)?;
        let prefix = cache.folder.join(&name).into_os_string().into_encoded_bytes();
        let paths = cache.entries().into_iter().map(|entry| entry.path);
        let open = |path: PathBuf| Some(OpenPack { pack: Pack::parse(map(&path)?)?, path, is_used: false.into() });
        let packs: Vec<_> =
            paths.filter(|path| path.as_os_str().as_encoded_bytes().starts_with(&prefix)).filter_map(open).collect();
        Ok(Self {
            _first_build: packs.is_empty().then_some(lock),
            cache,
            name,
            packs,
            added: RwLock::default(),
            unsaved: Mutex::default(),
            has_merged: false.into(),
        })
    }

    pub fn get(&self, key: Key) -> Option<&'static [u8]> {
        // The packs that have served this build come first, so a hit seldom touches those of other programs.
        let mut used = self.packs.iter().filter(|open| open.is_used.load(Relaxed));
        let search_all = || {
            let (open, value) = self.packs.iter().find_map(|open| Some((open, open.pack.get(key)?)))?;
            open.is_used.store(true, Relaxed);
            mark_used(&open.path);
            Some(value)
        };
        let added = || self.added.read().unwrap().get(&key).copied();
        used.find_map(|open| open.pack.get(key)).or_else(added).or_else(search_all)
    }

    pub fn put(&self, key: Key, value: Vec<u8>) {
        let value: &[u8] = Box::leak(value.into_boxed_slice());
        self.added.write().unwrap().insert(key, value);
        self.unsaved.lock().unwrap().push((key, value));
    }

    /// Writes what has been put since the last time.
    pub fn save(&self) {
        let mut values = mem::take(&mut *self.unsaved.lock().unwrap());
        if values.is_empty() {
            // The limit may have been lowered.
            return self.cache.trim();
        }
        let mut merged: Vec<_> = self.packs.iter().filter(|open| open.pack.size() < SMALL_PACK_SIZE).collect();
        if merged.len() < MAX_SMALL_PACKS || self.has_merged.swap(true, Relaxed) {
            merged.clear();
        }
        // Concurrent builds may have merged the same packs.
        values.extend(merged.iter().flat_map(|open| open.pack.values()).collect::<FxHashMap<_, _>>());

        let pack = Pack::encode(&values);
        let path = self.cache.path_of(&format!("{}{:.32}", self.name, blake3::hash(&pack).to_hex().as_str()), ENTRY);
        if self.cache.keep(&path, &[&pack]) {
            merged.iter().for_each(|open| _ = fs::remove_file(&open.path));
        }
    }
}
