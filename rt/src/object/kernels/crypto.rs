//! The block functions of SHA-1, SHA-2, AES and GCM.

use std::arch::x86_64::{
    __m128i, _mm_aesdec_si128, _mm_aesdeclast_si128, _mm_aesenc_si128, _mm_aesenclast_si128, _mm_xor_si128,
};

use ghash::GHash;
use ghash::universal_hash::{KeyInit, UniversalHash};

use super::{Elements, kernels};

type Block = [u8; 16];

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

#[inline(always)]
fn aes<const ENCRYPTS: bool>(keys: &[u32], block: Block, target: &mut [u8]) -> Option<i32> {
    if !is_x86_feature_detected!("aes") || !is_x86_feature_detected!("ssse3") {
        return None;
    }
    // SAFETY: the processor has the features.
    target.copy_from_slice(&unsafe { aes_rounds::<ENCRYPTS>(keys.as_chunks().0, block) }?);
    Some(0)
}

/// The JDK's round keys are big-endian words. For decryption it has the last round's key first.
#[target_feature(enable = "aes,ssse3")]
fn aes_rounds<const ENCRYPTS: bool>(keys: &[[u32; 4]], block: Block) -> Option<Block> {
    let (first, middle, last) = match (ENCRYPTS, keys) {
        (true, [first, middle @ .., last]) | (false, [last, first, middle @ ..]) => (first, middle, last),
        _ => return None,
    };
    let key = |words: &[u32; 4]| -> __m128i { bytemuck::cast(words.map(u32::to_be)) };
    let mut state = _mm_xor_si128(bytemuck::cast(block), key(first));
    for words in middle {
        state = if ENCRYPTS { _mm_aesenc_si128(state, key(words)) } else { _mm_aesdec_si128(state, key(words)) };
    }
    let finished =
        if ENCRYPTS { _mm_aesenclast_si128(state, key(last)) } else { _mm_aesdeclast_si128(state, key(last)) };
    Some(bytemuck::cast(finished))
}
