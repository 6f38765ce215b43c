//! The vector instructions that kernels use.

use std::arch::x86_64::{
    __m128i, _mm_aesdec_si128, _mm_aesdeclast_si128, _mm_aesenc_si128, _mm_aesenclast_si128, _mm_xor_si128,
};

/// Strings are short, and SSE2 needs no choice at run time.
pub use memchr::arch::x86_64::sse2::memchr::One as ByteFinder;

type Block = [u8; 16];

/// Whether the processor has all that LLVM takes x86-64-v3 to mean.
pub fn has_wide_vectors() -> bool {
    macro_rules! has_all {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    has_all!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "popcnt")
}

/// Runs `body` as compiled for 256-bit vectors, if the processor has them. It must be `#[inline(always)]`.
#[inline(always)]
pub fn with_wide_vectors<R>(body: impl FnOnce() -> R) -> Option<R> {
    #[target_feature(enable = "avx2")]
    fn with_avx2<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    // SAFETY: the processor has the feature.
    is_x86_feature_detected!("avx2").then(|| unsafe { with_avx2(body) })
}

/// Encrypts or decrypts one block, unless the processor has no instructions for that.
#[inline(always)]
pub fn aes<const ENCRYPTS: bool>(keys: &[u32], block: Block, target: &mut [u8]) -> Option<i32> {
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
