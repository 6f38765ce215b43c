//! The block functions of digests, from libraries. Those use the instructions of x86-64 where it has them, and are plain
//! Rust elsewhere.

use ghash::GHash;
use ghash::universal_hash::{KeyInit, UniversalHash};

#[inline(always)]
pub fn sha1(state: &mut [u32; 5], block: &[u8; 64]) {
    sha1::compress(state, std::slice::from_ref(block.into()));
}

#[inline(always)]
pub fn sha256(state: &mut [u32; 8], block: &[u8; 64]) {
    sha2::compress256(state, std::slice::from_ref(block.into()));
}

#[inline(always)]
pub fn sha512(state: &mut [u64; 8], block: &[u8; 128]) {
    sha2::compress512(state, std::slice::from_ref(block.into()));
}

/// Takes blocks into GCM's hash. The key and the state are blocks too, read as big-endian numbers.
#[inline(always)]
pub fn ghash(key: u128, state: u128, blocks: &[[u8; 16]]) -> u128 {
    let Some((first, rest)) = blocks.split_first() else { return state };
    let mut hash = GHash::new(&key.to_be_bytes().into());
    // It starts from zero, so the state so far goes in with the first block.
    hash.update(&[(state ^ u128::from_be_bytes(*first)).to_be_bytes().into()]);
    hash.update_padded(rest.as_flattened());
    u128::from_be_bytes(hash.finalize().into())
}
