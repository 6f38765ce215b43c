//! Interned strings: the image's literals, and a weak table of the rest.

use std::sync::Mutex;

use hashbrown::HashTable;
use jaot_gc::Extent;

use crate::Env;
use crate::object::{Object, Raw, Recent};
use crate::program::image;

static TABLE: Mutex<Table> = Mutex::new(Table { entries: HashTable::new(), recent: Recent::new() });

struct Table {
    entries: HashTable<Entry>,
    /// Copies of entries, by which they are found again.
    recent: Recent<Entry>,
}

/// It has its text's hash, since a collection may not read the text.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Entry {
    hash: u32,
    string: Raw,
}

impl Entry {
    fn key(&self) -> u64 {
        spread(self.hash)
    }

    fn follow(&mut self, survivor: &mut impl FnMut(Raw) -> Option<Raw>) -> bool {
        survivor(self.string).map(|moved| self.string = moved).is_some()
    }
}

/// The table takes some of its bits from the top of 64.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash ^ hash >> 16)
}

/// The text of a string that is looked for.
pub trait Text: Sync {
    /// Its [`literal_hash`](jaot_abi::image::literal_hash).
    fn hash(&self) -> u32;
    fn is_that_of(&self, string: Object) -> bool;
}

fn is_match(text: &impl Text, string: Raw) -> bool {
    string.inspect(|string| text.is_that_of(string))
}

impl Table {
    fn find(&self, text: &impl Text) -> Option<Raw> {
        let is_same = |entry: &Entry| entry.hash == text.hash() && is_match(text, entry.string);
        self.entries.find(spread(text.hash()), is_same).map(|entry| entry.string)
    }
}

pub fn find_literal<'s>(env: &'s Env, text: &impl Text) -> Option<Object<'s>> {
    Object::from_raw(env, image::literals(text.hash()).map(Raw).find(|&literal| is_match(text, literal))?)
}

pub fn find<'s>(env: &'s Env, text: &impl Text) -> Option<Object<'s>> {
    find_literal(env, text).or_else(|| Object::from_raw(env, TABLE.lock().unwrap().find(text)?))
}

/// Adds a string that is no literal, and gives the one that is in the table then.
pub fn insert<'s>(env: &'s Env, text: &impl Text, string: Object<'s>) -> Object<'s> {
    let mut table = TABLE.lock().unwrap();
    table.find(text).and_then(|found| Object::from_raw(env, found)).unwrap_or_else(|| {
        // SAFETY: the table is swept by every collection.
        let entry = Entry { hash: text.hash(), string: unsafe { string.raw() } };
        table.entries.insert_unique(entry.key(), entry, Entry::key);
        table.recent.push(entry);
        string
    })
}

pub(super) fn size() -> usize {
    TABLE.lock().unwrap().entries.allocation_size()
}

pub(super) fn forget_recent() {
    TABLE.lock().unwrap().recent.clear();
}

pub(super) fn sweep(extent: Extent, survivor: &mut impl FnMut(Raw) -> Option<Raw>) {
    let Table { entries, recent } = &mut *TABLE.lock().unwrap();
    match extent {
        Extent::Young => recent.age(|copy| {
            let mut entry = entries.find_entry(copy.key(), |entry| entry == copy).expect("it is a copy of an entry");
            let survives = copy.follow(survivor);
            if survives {
                *entry.get_mut() = *copy;
            } else {
                entry.remove();
            }
            survives
        }),
        Extent::All => {
            entries.retain(|entry| entry.follow(survivor));
            entries.shrink_to(2 * entries.len(), Entry::key);
        }
    }
}
