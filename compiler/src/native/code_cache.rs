//! Keeps compiled methods between builds, by a hash of all that they depend on.
//!
//! Each build that makes anything new adds *packs*: each an index, then the entries. Packs are never changed, so
//! builds need no coordination. An entry that fails its checksum counts as missing.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, RwLock};
use std::time::SystemTime;

use anyhow::Result;
use memmap2::Mmap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::cache;
use crate::llvm::{self, Cpu};

/// Beyond this many bytes, the packs that have gone unused for longest are deleted.
const MAX_SIZE: u64 = 2 << 30;
const EXTENSION: &str = "pack";

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key([u8; 16]);

impl Key {
    pub fn of(inputs: &impl Hash) -> Self {
        let mut bytes = Bytes(Vec::with_capacity(1 << 12));
        inputs.hash(&mut bytes);
        Self::of_bytes(&bytes.0)
    }

    fn of_bytes(bytes: &[u8]) -> Self {
        Self(*blake3::hash(bytes).as_bytes().first_chunk().expect("a hash has 32 bytes"))
    }
}

/// Collects what a `Hash` implementation writes, for a stronger hash than 64 bits.
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the bytes are used")
    }
}

#[derive(Serialize, Deserialize)]
struct IndexRow {
    key: Key,
    checksum: Key,
    length: u32,
}

struct Stored {
    bytes: &'static [u8],
    checksum: Key,
    pack: usize,
}

struct Pack {
    file: File,
    is_used: AtomicBool,
}

pub struct CodeCache {
    folder: PathBuf,
    packs: Vec<Pack>,
    stored: FxHashMap<Key, Stored>,
    added: RwLock<FxHashMap<Key, &'static [u8]>>,
    unsaved: Mutex<Vec<(Key, &'static [u8])>>,
    /// Held by a build that finds the cache empty, so that others wait for the JDK's share rather than compile it too.
    _first_build: Option<File>,
}

impl CodeCache {
    pub fn open(cpu: Cpu) -> Result<Self> {
        let (major, minor, patch) = llvm::version();
        let target = blake3::hash(format!("{:?}", cpu.attributes()).as_bytes()).to_hex();
        let name = format!("code/{}-llvm{major}.{minor}.{patch}-{:.8}", env!("JAOT_BACKEND_HASH"), target.as_str());
        let folder = cache::directory()?.join(name);
        let lock = cache::lock(&folder.join("first.lock"))?;
        let mut paths: Vec<_> = packs_in(&folder).collect();
        // An entry is made again only when it is damaged, so the newer one is to win.
        paths.sort_by_cached_key(|path| fs::metadata(path).and_then(|it| it.created()).ok());
        let _first_build = paths.is_empty().then_some(lock);
        let mut opened = Self {
            folder,
            packs: Vec::new(),
            stored: FxHashMap::default(),
            added: RwLock::default(),
            unsaved: Mutex::default(),
            _first_build,
        };
        for path in paths {
            opened.read_pack(&path);
        }
        Ok(opened)
    }

    fn read_pack(&mut self, path: &Path) -> Option<()> {
        let file = File::open(path).ok()?;
        // SAFETY: a pack is never changed once it has its name.
        let mapping: &'static Mmap = Box::leak(Box::new(unsafe { Mmap::map(&file) }.ok()?));
        let (index, mut rest) = postcard::take_from_bytes::<Vec<IndexRow>>(mapping).ok()?;
        self.packs.push(Pack { file, is_used: AtomicBool::new(false) });
        for IndexRow { key, checksum, length } in index {
            self.stored.insert(
                key,
                Stored { bytes: rest.split_off(..length as usize)?, checksum, pack: self.packs.len() - 1 },
            );
        }
        Some(())
    }

    fn bytes(&self, key: Key) -> Option<&'static [u8]> {
        let stored = self.stored.get(&key).filter(|stored| Key::of_bytes(stored.bytes) == stored.checksum);
        let stored = stored.inspect(|stored| self.packs[stored.pack].is_used.store(true, Ordering::Relaxed));
        stored.map(|stored| stored.bytes).or_else(|| self.added.read().unwrap().get(&key).copied())
    }

    pub fn contains(&self, key: Key) -> bool {
        self.bytes(key).is_some()
    }

    pub fn get<T: Deserialize<'static>>(&self, key: Key) -> Option<T> {
        postcard::from_bytes(self.bytes(key)?).ok()
    }

    pub fn put(&self, key: Key, value: &impl Serialize) {
        let bytes: &[u8] = Box::leak(postcard::to_stdvec(value).expect("plain data serialises").into_boxed_slice());
        self.added.write().unwrap().insert(key, bytes);
        self.unsaved.lock().unwrap().push((key, bytes));
    }

    /// Writes what this build has added since the last time.
    pub fn save(&self) -> Result<()> {
        for pack in self.packs.iter().filter(|pack| pack.is_used.load(Ordering::Relaxed)) {
            // If this fails, the pack is merely deleted sooner.
            pack.file.set_modified(SystemTime::now()).ok();
        }
        let added = std::mem::take(&mut *self.unsaved.lock().unwrap());
        if added.is_empty() {
            return Ok(());
        }
        let row =
            |&(key, bytes): &(Key, &[u8])| IndexRow { key, checksum: Key::of_bytes(bytes), length: bytes.len() as u32 };
        let mut pack = postcard::to_stdvec(&added.iter().map(row).collect::<Vec<_>>())?;
        let name = format!("{:.32}.{EXTENSION}", blake3::hash(&pack).to_hex().as_str());
        added.iter().for_each(|(_, bytes)| pack.extend_from_slice(bytes));
        cache::write_atomically(&self.folder.join(name), &pack)?;
        self.trim();
        Ok(())
    }

    fn trim(&self) {
        let every_version = self.folder.parent().into_iter().flat_map(packs_in);
        let mut packs: Vec<_> = every_version.filter_map(|path| Some((fs::metadata(&path).ok()?, path))).collect();
        packs.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
        let mut size = 0;
        for (metadata, path) in packs {
            size += metadata.len();
            if size > MAX_SIZE {
                // Another build may have deleted it already.
                fs::remove_file(path).ok();
            }
        }
    }
}

fn packs_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = walkdir::WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
}
