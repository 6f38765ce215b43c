//! AES, SHA and GHASH by the processor's own instructions, which are all optional.

use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected;
use std::array;
use std::mem::transmute;

use crate::arch::digests;

type Block = [u8; 16];

/// Defines functions that call the fast one if the processor has the feature, and else the portable one of their name.
macro_rules! with_fallback {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? = $fast:ident if $feature:tt;)*) => {$(
        #[inline(always)]
        pub fn $name($($parameter: $type),*) $(-> $result)? {
            if !is_aarch64_feature_detected!($feature) {
                return digests::$name($($parameter),*);
            }
            // SAFETY: the processor has the feature.
            unsafe { $fast($($parameter),*) }
        }
    )*};
}

with_fallback! {
    fn sha1(state: &mut [u32; 5], block: &[u8; 64]) = sha1_rounds if "sha2";
    fn sha256(state: &mut [u32; 8], block: &[u8; 64]) = sha256_rounds if "sha2";
    fn sha512(state: &mut [u64; 8], block: &[u8; 128]) = sha512_rounds if "sha3";
    fn ghash(key: u128, state: u128, blocks: &[Block]) -> u128 = ghash_blocks if "aes";
}

/// Encrypts or decrypts one block, unless the processor has no instructions for that.
#[inline(always)]
pub fn aes<const ENCRYPTS: bool>(keys: &[u32], block: Block, target: &mut [u8]) -> Option<i32> {
    if !is_aarch64_feature_detected!("aes") {
        return None;
    }
    // SAFETY: the processor has the feature.
    target.copy_from_slice(&unsafe { aes_rounds::<ENCRYPTS>(keys.as_chunks().0, block) }?);
    Some(0)
}

/// The same 16 bytes as a vector, or as an array of its lanes.
macro_rules! cast {
    ($value:expr, $from:ty => $to:ty) => {{
        let value = $value;
        // SAFETY: any bits are a vector, or an array of integers.
        unsafe { transmute::<$from, $to>(value) }
    }};
}

/// The JDK's round keys are big-endian words. For decryption it has the last round's key first.
#[target_feature(enable = "aes")]
fn aes_rounds<const ENCRYPTS: bool>(keys: &[[u32; 4]], block: Block) -> Option<Block> {
    let (rounds, final_round, last) = match (ENCRYPTS, keys) {
        (true, [rounds @ .., final_round, last]) | (false, [last, rounds @ .., final_round]) => {
            (rounds, final_round, last)
        }
        _ => return None,
    };
    let key = |words: &[u32; 4]| vrev32q_u8(cast!(*words, [u32; 4] => uint8x16_t));
    // These instructions add the key before they substitute.
    let round = |state, words| if ENCRYPTS { vaeseq_u8(state, key(words)) } else { vaesdq_u8(state, key(words)) };
    let mut state = cast!(block, Block => uint8x16_t);
    for words in rounds {
        state = if ENCRYPTS { vaesmcq_u8(round(state, words)) } else { vaesimcq_u8(round(state, words)) };
    }
    Some(cast!(veorq_u8(round(state, final_round), key(last)), uint8x16_t => Block))
}

#[target_feature(enable = "neon")]
fn big_endian_words(block: &[u8; 64]) -> [uint32x4_t; 4] {
    array::from_fn(|index| vreinterpretq_u32_u8(vrev32q_u8(cast!(block.as_chunks().0[index], Block => uint8x16_t))))
}

/// Each step is four rounds, and moves the window on the schedule by as many words.
#[target_feature(enable = "sha2")]
fn sha1_rounds(state: &mut [u32; 5], block: &[u8; 64]) {
    const CONSTANTS: [u32; 4] = [0x5a82_7999, 0x6ed9_eba1, 0x8f1b_bcdc, 0xca62_c1d6];
    let [start @ .., mut e] = *state;
    let start = cast!(start, [u32; 4] => uint32x4_t);
    let (mut abcd, mut w) = (start, big_endian_words(block));
    for (stage, constant) in CONSTANTS.into_iter().enumerate() {
        for _ in 0..5 {
            let (input, next_e) = (vaddq_u32(w[0], vdupq_n_u32(constant)), vsha1h_u32(vgetq_lane_u32::<0>(abcd)));
            abcd = match stage {
                0 => vsha1cq_u32(abcd, e, input),
                2 => vsha1mq_u32(abcd, e, input),
                _ => vsha1pq_u32(abcd, e, input),
            };
            (e, w) = (next_e, [w[1], w[2], w[3], vsha1su1q_u32(vsha1su0q_u32(w[0], w[1], w[2]), w[3])]);
        }
    }
    let [a, b, c, d] = cast!(vaddq_u32(abcd, start), uint32x4_t => [u32; 4]);
    *state = [a, b, c, d, state[4].wrapping_add(e)];
}

/// The first 64 bits of the fractions of the cube roots of the first primes. SHA-256 takes the first 32 of each.
#[rustfmt::skip]
static CUBE_ROOTS: [u64; 80] = [
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc, 0x3956c25bf348b538,
    0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118, 0xd807aa98a3030242, 0x12835b0145706fbe,
    0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2, 0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235,
    0xc19bf174cf692694, 0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5, 0x983e5152ee66dfab,
    0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4, 0xc6e00bf33da88fc2, 0xd5a79147930aa725,
    0x06ca6351e003826f, 0x142929670a0e6e70, 0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed,
    0x53380d139d95b3df, 0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30, 0xd192e819d6ef5218,
    0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8, 0x19a4c116b8d2d0c8, 0x1e376c085141ab53,
    0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8, 0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373,
    0x682e6ff3d6b2b8a3, 0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b, 0xca273eceea26619c,
    0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178, 0x06f067aa72176fba, 0x0a637dc5a2c898a6,
    0x113f9804bef90dae, 0x1b710b35131c471b, 0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc,
    0x431d67c49c100d4c, 0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
];

/// Each step is four rounds.
#[target_feature(enable = "sha2")]
fn sha256_rounds(state: &mut [u32; 8], block: &[u8; 64]) {
    let start = cast!(*state, [u32; 8] => [uint32x4_t; 2]);
    let ([mut abcd, mut efgh], mut w) = (start, big_endian_words(block));
    for &roots in CUBE_ROOTS[..64].as_chunks().0 {
        let [first, second] = cast!(roots, [u64; 4] => [uint32x4_t; 2]);
        let input = vaddq_u32(w[0], vuzp2q_u32(first, second));
        (abcd, efgh) = (vsha256hq_u32(abcd, efgh, input), vsha256h2q_u32(efgh, abcd, input));
        w = [w[1], w[2], w[3], vsha256su1q_u32(vsha256su0q_u32(w[0], w[1]), w[2], w[3])];
    }
    *state = cast!([vaddq_u32(abcd, start[0]), vaddq_u32(efgh, start[1])], [uint32x4_t; 2] => [u32; 8]);
}

/// Each step is two rounds.
#[target_feature(enable = "sha3")]
fn sha512_rounds(state: &mut [u64; 8], block: &[u8; 128]) {
    let start = cast!(*state, [u64; 8] => [uint64x2_t; 4]);
    let [mut ab, mut cd, mut ef, mut gh] = start;
    let mut w = cast!(*block, [u8; 128] => [uint8x16_t; 8]).map(|bytes| vreinterpretq_u64_u8(vrev64q_u8(bytes)));
    for &roots in CUBE_ROOTS.as_chunks().0 {
        let input = vaddq_u64(w[0], cast!(roots, [u64; 2] => uint64x2_t));
        let (fg, de) = (vextq_u64::<1>(ef, gh), vextq_u64::<1>(cd, ef));
        let sums = vsha512hq_u64(vaddq_u64(vextq_u64::<1>(input, input), gh), fg, de);
        (ab, cd, ef, gh) = (vsha512h2q_u64(sums, cd, ab), ab, vaddq_u64(cd, sums), ef);
        let next = vsha512su1q_u64(vsha512su0q_u64(w[0], w[1]), w[7], vextq_u64::<1>(w[4], w[5]));
        w = [w[1], w[2], w[3], w[4], w[5], w[6], w[7], next];
    }
    let end = [ab, cd, ef, gh];
    *state = cast!(array::from_fn(|index| vaddq_u64(end[index], start[index])), [uint64x2_t; 4] => [u64; 8]);
}

/// GCM puts a polynomial's lowest term in the highest bit, so the numbers are reversed for the multiplications.
#[target_feature(enable = "aes")]
fn ghash_blocks(key: u128, state: u128, blocks: &[Block]) -> u128 {
    /// What x to the 128th is in GCM's field.
    const OVERFLOW: u64 = 0x87;
    let halves = |number: u128| (number as u64, (number >> 64) as u64);
    let ((key_low, key_high), mut state) = (halves(key.reverse_bits()), state.reverse_bits());
    for &block in blocks {
        let (low, high) = halves(state ^ u128::from_be_bytes(block).reverse_bits());
        // The product has terms at 0, 64 and 128. The top word is folded down twice.
        let (top_low, top_high) = halves(vmull_p64(high, key_high));
        let middle = vmull_p64(low, key_high) ^ vmull_p64(high, key_low) ^ vmull_p64(top_high, OVERFLOW);
        state = vmull_p64(low, key_low) ^ middle << 64 ^ vmull_p64(top_low ^ halves(middle).1, OVERFLOW);
    }
    state.reverse_bits()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_instructions_agree_with_the_portable_functions() {
        let bytes: [u8; 128] = array::from_fn(|index| (index * index * 37 + 201) as u8);
        let (half, blocks) = (bytes.first_chunk().unwrap(), bytes.as_chunks().0);
        let (mut five, mut eight, mut long) = ([[3, 1, 4, 1, 5]; 2], [[2, 7, 1, 8, 2, 8, 4, 5]; 2], [[9; 8]; 2]);
        let (key, mut hash) = (u128::from_be_bytes(blocks[3]), [1; 2]);
        for _ in 0..4 {
            sha1(&mut five[0], half);
            digests::sha1(&mut five[1], half);
            sha256(&mut eight[0], half);
            digests::sha256(&mut eight[1], half);
            sha512(&mut long[0], &bytes);
            digests::sha512(&mut long[1], &bytes);
            hash = [ghash(key, hash[0], blocks), digests::ghash(key, hash[1], blocks)];
        }
        assert_eq!((five[0], eight[0], long[0], hash[0]), (five[1], eight[1], long[1], hash[1]));
    }
}
