//! The block functions of SHA-1, SHA-2, AES and GCM.

use ghash::GHash;
use ghash::universal_hash::{KeyInit, UniversalHash};

use super::{Elements, kernels};
use crate::arch::aes;

kernels! {
    fn jaot_sha1_block(state: Elements<u32>, bytes: Elements<u8>, from: i32) {
        sha1::compress(state.get_mut(0, 5)?.first_chunk_mut()?, std::slice::from_ref(bytes.get(from, 64)?.into()));
        Some(0)
    }

    fn jaot_sha256_block(state: Elements<u32>, bytes: Elements<u8>, from: i32) {
        sha2::compress256(state.get_mut(0, 8)?.first_chunk_mut()?, std::slice::from_ref(bytes.get(from, 64)?.into()));
        Some(0)
    }

    fn jaot_sha512_block(state: Elements<u64>, bytes: Elements<u8>, from: i32) {
        sha2::compress512(state.get_mut(0, 8)?.first_chunk_mut()?, std::slice::from_ref(bytes.get(from, 128)?.into()));
        Some(0)
    }

    fn jaot_aes_encrypt(keys: Elements<u32>, source: Elements<u8>, from: i32, target: Elements<u8>, to: i32) {
        aes::<true>(keys.all()?, *source.get(from, 16)?.first_chunk()?, target.get_mut(to, 16)?)
    }

    fn jaot_aes_decrypt(keys: Elements<u32>, source: Elements<u8>, from: i32, target: Elements<u8>, to: i32) {
        aes::<false>(keys.all()?, *source.get(from, 16)?.first_chunk()?, target.get_mut(to, 16)?)
    }

    fn jaot_ghash(bytes: Elements<u8>, from: i32, blocks: i32, state: Elements<u64>, key: Elements<u64>) {
        let join = |halves: &[u64]| u128::from(halves[0]) << 64 | u128::from(halves[1]);
        let (first, rest) = bytes.get(from, blocks.checked_mul(16)?)?.split_first_chunk()?;
        let mut hash = GHash::new(&join(key.get(0, 2)?).to_be_bytes().into());
        // It starts from zero, so the state so far goes in with the first block.
        hash.update(&[(join(state.get(0, 2)?) ^ u128::from_be_bytes(*first)).to_be_bytes().into()]);
        hash.update_padded(rest);
        let sum = u128::from_be_bytes(hash.finalize().into());
        state.get_mut(0, 2)?.copy_from_slice(&[(sum >> 64) as u64, sum as u64]);
        Some(0)
    }
}
