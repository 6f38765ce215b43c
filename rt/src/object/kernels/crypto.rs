//! The block functions of SHA-1, SHA-2, AES and GCM.

use super::{Elements, kernels};
use crate::arch::{aes, ghash, sha1, sha256, sha512};

kernels! {
    fn jaot_sha1_block(state: Elements<u32>, bytes: Elements<u8>, from: i32) {
        sha1(state.get_mut(0, 5)?.first_chunk_mut()?, bytes.get(from, 64)?.first_chunk()?);
        Some(0)
    }

    fn jaot_sha256_block(state: Elements<u32>, bytes: Elements<u8>, from: i32) {
        sha256(state.get_mut(0, 8)?.first_chunk_mut()?, bytes.get(from, 64)?.first_chunk()?);
        Some(0)
    }

    fn jaot_sha512_block(state: Elements<u64>, bytes: Elements<u8>, from: i32) {
        sha512(state.get_mut(0, 8)?.first_chunk_mut()?, bytes.get(from, 128)?.first_chunk()?);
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
        let blocks = bytes.get(from, blocks.checked_mul(16)?)?.as_chunks().0;
        let sum = ghash(join(key.get(0, 2)?), join(state.get(0, 2)?), blocks);
        state.get_mut(0, 2)?.copy_from_slice(&[(sum >> 64) as u64, sum as u64]);
        Some(0)
    }
}
