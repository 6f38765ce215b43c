//! Jumps in place of the first instructions of built code.
//!
//! One that *diverts* an entry may be put there while the code runs, and taken away again. One that *closes* it is put
//! there before the code has ever run, and is the entry's proper state until it is opened.

use std::io;
use std::sync::Mutex;

use jaot_abi::calls::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Patch, is_entry_check, jump};
use crate::os::{self, PAGE_SIZE};
use crate::program::image;

/// Entries that are no further apart are patched in one step.
const NEARBY: Entry = 4 * PAGE_SIZE as Entry;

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

fn jump_at(entry: Entry, address: usize) -> Patch {
    jump(image::entry_address(entry), address)
}

/// Code without an entry check may start with shorter instructions than a jump, and a thread may be among those.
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
    write(&[(entry, jump_at(entry, address))])
}

/// Undoes [`divert`].
pub fn restore(entry: Entry) -> io::Result<()> {
    let patched = PATCHED.lock().unwrap();
    let Some(&Patched { original, detour }) = patched.get(&entry) else { return Ok(()) };
    write(&[(entry, detour.map_or(original, |address| jump_at(entry, address)))])
}

/// Leads each entry to its address. Nothing can have called any of them.
pub fn close(mut detours: Vec<(Entry, usize)>) -> io::Result<()> {
    let mut patched = PATCHED.lock().unwrap();
    detours.retain(|(entry, _)| !patched.contains_key(entry));
    detours.sort_unstable();
    for nearby in detours.chunk_by(|one, next| next.0 - one.0 <= NEARBY) {
        let states = nearby.iter().map(|&(entry, to)| (entry, Patched { original: start_of(entry), detour: Some(to) }));
        let states: Vec<_> = states.collect();
        write(&nearby.iter().map(|&(entry, to)| (entry, jump_at(entry, to))).collect::<Vec<_>>())?;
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
        write(&[(entry, original)])?;
        patched.remove(&entry);
    }
    Ok(())
}

/// The entries are in order.
fn write(patches: &[(Entry, Patch)]) -> io::Result<()> {
    let [first, last] = [0, patches.len() - 1].map(|index| image::entry_address(patches[index].0));
    let pages = first / PAGE_SIZE * PAGE_SIZE..(last + size_of::<Patch>()).next_multiple_of(PAGE_SIZE);
    let edit = |bytes: &mut [u8]| {
        for (entry, start) in patches {
            bytes[image::entry_address(*entry) - pages.start..][..start.len()].copy_from_slice(start);
        }
    };
    // SAFETY: the bytes are within one instruction, or have never run, so no thread is among them. The callers hold the lock.
    unsafe { os::replace_code(pages.clone(), edit) }
}
