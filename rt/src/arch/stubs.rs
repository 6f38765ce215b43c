//! Entries for methods that have none in the image.
//!
//! Each stub loads its own word of data and jumps to `jaot_enter`. The stubs are all alike, so a page of them is
//! written once, before any is handed out, and is never both writable and executable.

use std::cell::UnsafeCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use jaot_abi::calls::Entry;

use super::{STUB_SIZE, stub_code};
use crate::fatal;
use crate::os::{PAGE_SIZE, make_executable};
use crate::program::image;

const CAPACITY: usize = 4 << 20;

#[repr(C, align(4096))]
struct Code(UnsafeCell<[[u8; STUB_SIZE]; CAPACITY]>);

// SAFETY: the code is only written under the lock on `STUBS`.
unsafe impl Sync for Code {}

/// In the executable's own zeroed data, and so within an entry's reach of the compiled code.
static CODE: Code = Code(UnsafeCell::new([[0; _]; _]));
static WORDS: [AtomicU64; CAPACITY] = [const { AtomicU64::new(0) }; _];
static STUBS: Mutex<Stubs> = Mutex::new(Stubs { used: 0, free: Vec::new() });

struct Stubs {
    used: usize,
    free: Vec<Entry>,
}

fn stub(index: usize) -> *mut [u8; STUB_SIZE] {
    CODE.0.get().cast::<[u8; STUB_SIZE]>().wrapping_add(index)
}

/// A new stub that enters the runtime with `word` for its method.
pub fn new(word: u64) -> Entry {
    let mut stubs = STUBS.lock().unwrap();
    let entry = stubs.free.pop().unwrap_or_else(|| stubs.add());
    word_at(entry).expect("it is a stub").store(word, Ordering::Release);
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
        if index.is_multiple_of(PAGE_SIZE / STUB_SIZE) {
            fill_page(index);
        }
        self.used += 1;
        stub(index).addr().wrapping_sub(image::code_base()) as Entry
    }
}

fn fill_page(first: usize) {
    for (index, word) in WORDS.iter().enumerate().skip(first).take(PAGE_SIZE / STUB_SIZE) {
        let code = stub_code(stub(index).addr(), word.as_ptr().addr());
        // SAFETY: no stub of this page has been handed out.
        unsafe { stub(index).write(code) };
    }
    // SAFETY: the page is full.
    unsafe { make_executable(stub(first).cast()) }.unwrap_or_else(|error| fatal(format!("cannot make stubs: {error}")));
}

/// The word of the stub at `entry`, unless that is in the image.
#[inline(always)]
pub fn word_at(entry: Entry) -> Option<&'static AtomicU64> {
    WORDS.get(image::entry_address(entry).wrapping_sub(stub(0).addr()) / STUB_SIZE)
}
