//! Sending the calls of a method somewhere else.
//!
//! A method keeps its entry, since tables hold that and code compares it. A stub of the runtime's jumps through a word,
//! which can be changed. An entry in the image gets a jump in place of its first instruction.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use jaot_abi::calls::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::arch::{self, Patch, stubs};
use crate::class::{Method, MethodExt};
use crate::interpreter::Runnable;
use crate::os::{self, PAGE_SIZE};
use crate::program::image;

/// What each patched entry started with. The lock is also the right to patch.
static ORIGINALS: Mutex<FxHashMap<Entry, Patch>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

fn start_of(entry: Entry) -> Patch {
    // SAFETY: code can be read, and the image has more of it after any function.
    unsafe { *(image::entry_address(entry) as *const Patch) }
}

/// Not if its built code has no entry check, and so may start with shorter instructions than a jump. Such code calls
/// nothing, and has little to gain.
pub fn can_redirect(method: Method) -> bool {
    let can_patch = |entry| ORIGINALS.lock().unwrap().contains_key(&entry) || arch::is_entry_check(start_of(entry));
    method.compiled_entry().is_none_or(can_patch)
}

/// The code at the address must do what the method does.
pub fn redirect(method: Method, address: usize) -> io::Result<()> {
    assert!(can_redirect(method));
    let entry = method.entry();
    match stubs::target_at(entry) {
        Some(target) => target.store(address, Ordering::Release),
        None => {
            let mut originals = ORIGINALS.lock().unwrap();
            originals.entry(entry).or_insert_with(|| start_of(entry));
            patch(entry, arch::jump(image::entry_address(entry), address))?;
        }
    }
    method.body().redirect(Some(address));
    Ok(())
}

/// Has calls go where they did at first.
pub fn restore(method: Method) -> io::Result<()> {
    let (entry, originals) = (method.entry(), ORIGINALS.lock().unwrap());
    stubs::target_at(entry).inspect(|target| target.store(arch::enter_address(), Ordering::Release));
    originals.get(&entry).map_or(Ok(()), |&original| patch(entry, original))?;
    method.body().redirect(None);
    Ok(())
}

fn patch(entry: Entry, start: Patch) -> io::Result<()> {
    let address = image::entry_address(entry);
    let pages = address / PAGE_SIZE * PAGE_SIZE..(address + start.len()).next_multiple_of(PAGE_SIZE);
    // SAFETY: the bytes are within one instruction, so no thread is among them. The callers hold the lock.
    unsafe { os::replace_code(pages, |bytes| bytes[address % PAGE_SIZE..][..start.len()].copy_from_slice(&start)) }
}
