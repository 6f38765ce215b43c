//! Finding the [call site](jaot_abi::sites) at an address in compiled code. Each is unpacked once, and kept for as long as
//! its code.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use jaot_abi::calls::MethodId;
use jaot_abi::image::Slice;
use jaot_abi::record;
use jaot_abi::reflection::PROXY_CALLS;
use jaot_abi::sites::{self, FunctionSites, Scope};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{code_space, image};
use crate::fatal;

/// Stacks repeat themselves, so a site is usually here from last time.
static RECENT: [AtomicPtr<Site>; 2048] = [const { AtomicPtr::new(std::ptr::null_mut()) }; _];
static UNPACKED: RwLock<FxHashMap<usize, Box<Site>>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));
/// By the address at which each starts.
static ADDED: RwLock<BTreeMap<usize, AddedFunction>> = RwLock::new(BTreeMap::new());
static HAS_KEEPERS: AtomicBool = AtomicBool::new(false);

/// One of code that was compiled at run time is valid only until the next safepoint, unless that code has a frame.
pub struct Site {
    return_address: usize,
    /// Where to return with an exception, if not further.
    pub handler: Option<usize>,
    /// How far below the frame pointer each reference is.
    pub roots: Box<[u32]>,
    /// The method that is running, and those that it is inlined into, each with its bytecode index.
    pub frames: Box<[(MethodId, u16)]>,
    /// Whether the method is one of [`PROXY_CALLS`], whose frame stands for that of a proxy's method.
    pub is_for_proxy: bool,
    /// The offsets of the root slots whose objects the code lasts no longer than. A frame has to keep them alive.
    pub keepers: Range<u32>,
}

/// The sites of a function that was compiled at run time.
pub struct AddedFunction {
    /// As in [`FunctionSites`].
    pub scopes: Vec<Scope<(u32, u16)>>,
    pub packed: Box<[u8]>,
    pub keepers: Range<u32>,
}

#[inline]
pub fn is_code(address: usize) -> bool {
    image::is_code(address) || code_space::contains(address)
}

/// The site that returns to `address`, if that is in compiled code.
#[inline]
pub fn at(address: usize) -> Option<&'static Site> {
    if !is_code(address) {
        return None;
    }
    let recent = &RECENT[address % RECENT.len()];
    // SAFETY: a site is taken out of there before it is freed.
    let known = unsafe { recent.load(Ordering::Acquire).as_ref() };
    Some(known.filter(|site| site.return_address == address).unwrap_or_else(|| {
        let site = find(address).unwrap_or_else(|| fatal(format!("compiled code has no call site at {address:#x}")));
        recent.store(std::ptr::from_ref(site).cast_mut(), Ordering::Release);
        site
    }))
}

/// Like [`at`], for an address in compiled code that may not be a site.
#[inline(never)]
pub fn find(address: usize) -> Option<&'static Site> {
    // SAFETY: a box stays until its code is removed, for which no site may be in use.
    let lend = |site: &Site| unsafe { &*std::ptr::from_ref(site) };
    if let Some(site) = UNPACKED.read().unwrap().get(&address) {
        return Some(lend(site));
    }
    let site = if code_space::contains(address) { unpack_added(address)? } else { unpack_built(address)? };
    Some(lend(UNPACKED.write().unwrap().entry(address).or_insert_with(|| site.into())))
}

fn unpack_built(return_address: usize) -> Option<Site> {
    let (offset, rows) = ((return_address - image::code_base()) as u32, image::functions());
    // A call may be the last thing in its function, but never returns to the first.
    let row = rows[..rows.partition_point(|row| row.start < offset)].last()?;
    // The rows come directly after all that they point to.
    let bytes = image::items(Slice { address: row.sites, length: rows.as_ptr().addr() as u32 - row.sites });
    let FunctionSites { scopes, packed } = postcard::from_bytes(bytes).ok()?;
    unpack(image::code_base() + row.start as usize, &scopes, packed, return_address)
}

fn unpack_added(return_address: usize) -> Option<Site> {
    let added = ADDED.read().unwrap();
    let (&start, AddedFunction { scopes, packed, keepers }) = added.range(..return_address).next_back()?;
    Some(Site { keepers: keepers.clone(), ..unpack(start, scopes, packed, return_address)? })
}

fn unpack(start: usize, scopes: &[Scope<(u32, u16)>], packed: &[u8], return_address: usize) -> Option<Site> {
    let wanted = (return_address - start) as u32;
    let site = sites::unpack(packed, |it| it == wanted).find(|site| site.return_offset == wanted)?;
    let positions = std::iter::successors(Some(site.position), |position| scopes[position.scope as usize].caller);
    let frames = positions.map(|position| {
        let (class, index) = scopes[position.scope as usize].method;
        (MethodId::new(record::with_number(class), index), position.bci)
    });
    let handler = site.handler.map(|handler| start + handler as usize);
    let frames: Box<[_]> = frames.collect();
    let is_for_proxy = Some(frames[0].0.class) == image::find_template(PROXY_CALLS);
    Some(Site { return_address, handler, roots: site.roots.into(), frames, is_for_proxy, keepers: 0..0 })
}

pub fn add(start: usize, function: AddedFunction) {
    HAS_KEEPERS.fetch_or(!function.keepers.is_empty(), Ordering::SeqCst);
    ADDED.write().unwrap().insert(start, function);
}

/// Whether any site has had [keepers](Site::keepers).
#[inline]
pub fn has_keepers() -> bool {
    HAS_KEEPERS.load(Ordering::Acquire)
}

/// Takes out the functions that start at these addresses, which are in order.
///
/// # Safety
/// The world is stopped, and none of them has a frame.
pub unsafe fn remove(starts: &[usize]) {
    let mut added = ADDED.write().unwrap();
    let is_removed = |address| added.range(..address).next_back().is_some_and(|it| starts.binary_search(it.0).is_ok());
    RECENT.iter().for_each(|recent| recent.store(std::ptr::null_mut(), Ordering::Release));
    UNPACKED.write().unwrap().retain(|&address, _| !(code_space::contains(address) && is_removed(address)));
    starts.iter().for_each(|start| drop(added.remove(start)));
}
