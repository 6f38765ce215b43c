//! Finding the [call site](jaot_abi::sites) at an address in compiled code. Each is unpacked once, and kept.

use std::sync::RwLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use jaot_abi::calls::MethodId;
use jaot_abi::image::Slice;
use jaot_abi::record;
use jaot_abi::reflection::PROXY_CALLS;
use jaot_abi::sites::{self, FunctionSites};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::image;
use crate::fatal;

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
}

/// The site that returns to `address`, if that is in compiled code.
#[inline]
pub fn at(address: usize) -> Option<&'static Site> {
    // Stacks repeat themselves, so a site is usually here from last time.
    static RECENT: [AtomicPtr<Site>; 2048] = [const { AtomicPtr::new(std::ptr::null_mut()) }; _];
    if !image::is_code(address) {
        return None;
    }
    let recent = &RECENT[address % RECENT.len()];
    // SAFETY: only sites that last for ever are put there.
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
    static UNPACKED: RwLock<FxHashMap<usize, &Site>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));
    if let Some(site) = UNPACKED.read().unwrap().get(&address) {
        return Some(site);
    }
    let site = unpack(address)?;
    Some(UNPACKED.write().unwrap().entry(address).or_insert_with(|| Box::leak(Box::new(site))))
}

fn unpack(return_address: usize) -> Option<Site> {
    let (offset, rows) = ((return_address - image::code_base()) as u32, image::functions());
    // A call may be the last thing in its function, but never returns to the first.
    let row = rows[..rows.partition_point(|row| row.start < offset)].last()?;
    // The rows come directly after all that they point to.
    let bytes = image::items(Slice { address: row.sites, length: rows.as_ptr().addr() as u32 - row.sites });
    let FunctionSites { scopes, packed } = postcard::from_bytes(bytes).ok()?;
    let wanted = offset - row.start;
    let site = sites::unpack(packed, |it| it == wanted).find(|site| site.return_offset == wanted)?;
    let positions = std::iter::successors(Some(site.position), |position| scopes[position.scope as usize].caller);
    let frames = positions.map(|position| {
        let (class, index) = scopes[position.scope as usize].method;
        (MethodId::new(record::with_number(class), index), position.bci)
    });
    let handler = site.handler.map(|handler| image::code_base() + (row.start + handler) as usize);
    let frames: Box<[_]> = frames.collect();
    let is_for_proxy = Some(frames[0].0.class) == image::find_template(PROXY_CALLS);
    Some(Site { return_address, handler, roots: site.roots.into(), frames, is_for_proxy })
}
