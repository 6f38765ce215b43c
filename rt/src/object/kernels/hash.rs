//! The polynomial hash of strings and arrays.

use super::{Elements, kernels};
use crate::arch;

kernels! {
    /// The types are numbered as for `newarray`, but `boolean` stands for unsigned bytes.
    fn jaot_hash_elements(array: Elements<u8>, from: i32, length: i32, initial: i32, element_type: i32) {
        Some(match element_type {
            4 => hash(initial, array.get(from, length)?),
            5 => hash(initial, array.cast::<u16>().get(from, length)?),
            8 => hash(initial, array.cast::<i8>().get(from, length)?),
            9 => hash(initial, array.cast::<i16>().get(from, length)?),
            10 => hash(initial, array.cast::<i32>().get(from, length)?),
            _ => return None,
        })
    }
}

#[inline(always)]
fn hash<T: Copy + Into<i32>>(initial: i32, elements: &[T]) -> i32 {
    if elements.len() >= 16 {
        let wide = arch::with_wide_vectors(
            #[inline(always)]
            move || {
                let (hash, rest) = absorb::<32, T>(initial, elements);
                let (hash, rest) = absorb::<8, T>(hash, rest);
                absorb::<1, T>(hash, rest).0
            },
        );
        if let Some(hash) = wide {
            return hash;
        }
    }
    let (hash, rest) = absorb::<4, T>(initial, elements);
    absorb::<1, T>(hash, rest).0
}

/// Takes in `N` elements at a time, whose products do not wait for each other, and gives what is left over.
#[inline(always)]
fn absorb<const N: usize, T: Copy + Into<i32>>(mut hash: i32, elements: &[T]) -> (i32, &[T]) {
    let powers: [i32; N] = const {
        let (mut powers, mut index) = ([1i32; N], N - 1);
        while index > 0 {
            powers[index - 1] = powers[index].wrapping_mul(31);
            index -= 1;
        }
        powers
    };
    let (chunks, rest) = elements.as_chunks::<N>();
    for chunk in chunks {
        let terms = chunk.iter().zip(powers).map(|(&element, power)| power.wrapping_mul(element.into()));
        hash = hash.wrapping_mul(powers[0].wrapping_mul(31)).wrapping_add(terms.fold(0, i32::wrapping_add));
    }
    (hash, rest)
}
