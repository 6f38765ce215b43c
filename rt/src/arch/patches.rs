//! Jumps in place of the first instructions of built code.
//!
//! One that *diverts* an entry may be put there while the code runs, and taken away again. One that *closes* it is put
//! there before the code has ever run, and is the entry's proper state until it is opened.

use std::io;
use std::sync::Mutex;

use jaot_abi::calls::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::processor::{Patch, is_entry_check, jumps};
use crate::os::{self, LARGEST_PAGE, machine};
use crate::program::image;

/// Entries that are no further apart are patched in one step.
const NEARBY: Entry = 4 * LARGEST_PAGE as Entry;

/// The lock is also the right to patch.
static PATCHED: Mutex<FxHashMap<Entry, Patched>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

#[derive(Clone, Copy)]
struct Patched {
    original: Patch,
    /// Where it leads while it is closed.
    detour: Option<usize>,
}

fn start_of(entry: Entry) -> Patch {
    // SAFETY: code can be read, and the image has more of it after any function.
    unsafe { *(image::entry_address(entry) as *const Patch) }
}

/// Only an entry check or a stub is sure to start with an instruction that a jump can replace.
fn is_patchable(patched: &FxHashMap<Entry, Patched>, entry: Entry) -> bool {
    patched.contains_key(&entry) || entry >= image::first_stub() || is_entry_check(start_of(entry))
}

pub fn can_divert(entry: Entry) -> bool {
    is_patchable(&PATCHED.lock().unwrap(), entry)
}

/// The code at the address must do what that at the entry does.
pub fn divert(entry: Entry, address: usize) -> io::Result<()> {
    let mut patched = PATCHED.lock().unwrap();
    if !is_patchable(&patched, entry) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    patched.entry(entry).or_insert_with(|| Patched { original: start_of(entry), detour: None });
    lead(&[(entry, address)])
}

/// Undoes [`divert`].
pub fn restore(entry: Entry) -> io::Result<()> {
    let patched = PATCHED.lock().unwrap();
    let Some(&Patched { original, detour }) = patched.get(&entry) else { return Ok(()) };
    detour.map_or_else(|| put_back(entry, original), |address| lead(&[(entry, address)]))
}

/// Leads each entry to its address. Nothing can have called any of them.
pub fn close(mut detours: Vec<(Entry, usize)>) -> io::Result<()> {
    let mut patched = PATCHED.lock().unwrap();
    detours.retain(|(entry, _)| !patched.contains_key(entry));
    detours.sort_unstable();
    for nearby in detours.chunk_by(|one, next| next.0 - one.0 <= NEARBY) {
        let states = nearby.iter().map(|&(entry, to)| (entry, Patched { original: start_of(entry), detour: Some(to) }));
        let states: Vec<_> = states.collect();
        lead(nearby)?;
        patched.extend(states);
    }
    Ok(())
}

pub fn is_closed(entry: Entry) -> bool {
    PATCHED.lock().unwrap().get(&entry).is_some_and(|it| it.detour.is_some())
}

/// Undoes [`close`], for good.
pub fn open(entry: Entry) -> io::Result<()> {
    let mut patched = PATCHED.lock().unwrap();
    if let Some(&Patched { original, detour: Some(_) }) = patched.get(&entry) {
        put_back(entry, original)?;
        patched.remove(&entry);
    }
    Ok(())
}

/// The entries are in order.
fn lead(detours: &[(Entry, usize)]) -> io::Result<()> {
    let detours: Vec<_> = detours.iter().map(|&(entry, to)| (image::entry_address(entry), to)).collect();
    let patches: Vec<_> = detours.iter().map(|&(from, _)| from).zip(jumps(&detours)?).collect();
    // SAFETY: the bytes are within one instruction, or have never run. The callers hold the lock.
    unsafe { write(&patches) }
}

fn put_back(entry: Entry, original: Patch) -> io::Result<()> {
    // SAFETY: the bytes are one jump. The callers hold the lock.
    unsafe { write(&[(image::entry_address(entry), original)]) }
}

/// Puts bytes at addresses of the built code, which are in order.
///
/// # Safety
/// No thread is among the bytes of any patch, and the caller has the right to patch.
pub(super) unsafe fn write<const SIZE: usize>(patches: &[(usize, [u8; SIZE])]) -> io::Result<()> {
    let (Some((first, _)), Some((last, _))) = (patches.first(), patches.last()) else { return Ok(()) };
    let page = machine::page_size();
    let pages = first / page * page..(last + SIZE).next_multiple_of(page);
    let edit = |bytes: &mut [u8]| {
        patches.iter().for_each(|(address, new)| bytes[address - pages.start..][..SIZE].copy_from_slice(new));
    };
    // SAFETY: the caller's promise.
    unsafe { os::replace_code(pages.clone(), edit) }
}
