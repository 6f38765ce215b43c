//! Entries for methods that have none in the image.
//!
//! Each stub loads a word of data and jumps through another, at first to `jaot_enter`. Both lie at a fixed distance from
//! it, so the stubs are all alike, and a page of them is a copy of one in the executable.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use jaot_abi::calls::Entry;

use super::enter_address;
use crate::fatal;
use crate::os::{StaticPages, copy_code_page, machine};
use crate::program::image;

const CAPACITY: usize = 4 << 20;
pub(super) const SIZE: usize = size_of::<Data>();
/// From a stub to its data.
pub(super) const DISTANCE: usize = CAPACITY * SIZE;

#[repr(C)]
pub(super) struct Data {
    pub word: AtomicU64,
    pub target: AtomicUsize,
}

unsafe extern "C" {
    /// As many stubs as the largest page holds.
    static jaot_stub_page: u8;
}

/// The code, and then the data. It is within an entry's reach of the compiled code.
static AREA: StaticPages<{ 2 * DISTANCE }> = StaticPages::new();
static STUBS: Mutex<Stubs> = Mutex::new(Stubs { used: 0, free: Vec::new() });

struct Stubs {
    used: usize,
    free: Vec<Entry>,
}

#[inline(always)]
fn address(index: usize) -> usize {
    AREA.start() + index * SIZE
}

/// A new stub that enters the runtime with `word` for its method.
pub fn new(word: u64) -> Entry {
    let mut stubs = STUBS.lock().unwrap();
    let entry = stubs.free.pop().unwrap_or_else(|| stubs.add());
    let data = data_at(entry).expect("it is a stub");
    data.word.store(word, Ordering::Release);
    data.target.store(enter_address(), Ordering::Release);
    entry
}

/// Takes back stubs that nothing will call again.
pub fn free(entries: &[Entry]) {
    STUBS.lock().unwrap().free.extend(entries);
}

impl Stubs {
    fn add(&mut self) -> Entry {
        let index = self.used;
        if index == CAPACITY {
            fatal("there is no room for more methods");
        }
        if index.is_multiple_of(machine::page_size() / SIZE) {
            // SAFETY: no stub of this page has been handed out.
            let copied = unsafe { copy_code_page((&raw const jaot_stub_page).expose_provenance(), address(index)) };
            copied.unwrap_or_else(|error| fatal(format!("cannot make stubs: {error}")));
        }
        self.used += 1;
        address(index).wrapping_sub(image::code_base()) as Entry
    }
}

#[inline(always)]
fn data_at(entry: Entry) -> Option<&'static Data> {
    // SAFETY: the second half of the area is only used as this, which is all integers.
    let data = unsafe { &*((AREA.start() + DISTANCE) as *const [Data; CAPACITY]) };
    data.get(image::entry_address(entry).wrapping_sub(address(0)) / SIZE)
}

/// The word of the stub at `entry`, unless that is in the image.
#[inline(always)]
pub fn word_at(entry: Entry) -> Option<&'static AtomicU64> {
    data_at(entry).map(|data| &data.word)
}

/// Likewise the address that it jumps to.
pub fn target_at(entry: Entry) -> Option<&'static AtomicUsize> {
    data_at(entry).map(|data| &data.target)
}
