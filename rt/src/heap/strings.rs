//! Interned strings: the image's literals, and a weak table of the rest.

use std::sync::Mutex;

use hashbrown::HashTable;
use jaot_abi::image::literal_hash;
use jaot_gc::Extent;

use crate::class::JavaString;
use crate::object::{Object, Raw, Recent};
use crate::program::image;
use crate::{Env, Result};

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

fn handle(string: Raw) -> JavaString {
    Object::from_raw(string).expect("an interned string is not null").cast()
}

struct Text<'a> {
    units: &'a [u16],
    hash: u32,
}

impl<'a> Text<'a> {
    fn new(units: &'a [u16]) -> Self {
        Self { units, hash: literal_hash(units.iter().copied()) }
    }

    fn is_that_of(&self, string: Raw) -> bool {
        Env::current().handles.scoped(|| handle(string).to_utf16() == self.units)
    }

    fn find_literal(&self) -> Option<Raw> {
        image::literals(self.hash).find(|&literal| self.is_that_of(literal))
    }

    fn find_in(&self, table: &Table) -> Option<Raw> {
        let is_same = |entry: &Entry| entry.hash == self.hash && self.is_that_of(entry.string);
        table.entries.find(spread(self.hash), is_same).map(|entry| entry.string)
    }

    fn find(&self) -> Option<JavaString> {
        self.find_literal().or_else(|| self.find_in(&TABLE.lock().unwrap())).map(handle)
    }

    /// Gives the string that is in the table already, if there is one.
    fn insert(&self, string: JavaString) -> JavaString {
        let mut table = TABLE.lock().unwrap();
        self.find_in(&table).map(handle).unwrap_or_else(|| {
            let entry = Entry { hash: self.hash, string: string.raw() };
            table.entries.insert_unique(entry.key(), entry, Entry::key);
            table.recent.push(entry);
            string
        })
    }
}

pub fn intern(string: JavaString) -> JavaString {
    let units = string.to_utf16();
    let text = Text::new(&units);
    text.find_literal().map_or_else(|| text.insert(string), handle)
}

pub fn is_interned(string: JavaString) -> bool {
    Text::new(&string.to_utf16()).find().is_some_and(|interned| *interned == *string)
}

pub fn intern_text(env: &Env, units: Vec<u16>) -> Result<JavaString> {
    let text = Text::new(&units);
    match text.find() {
        Some(string) => Ok(string),
        None => JavaString::from_utf16(env, &units).map(|string| text.insert(string)),
    }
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
