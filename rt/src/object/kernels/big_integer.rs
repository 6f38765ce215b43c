//! Long multiplication on 64-bit limbs, least significant first. `BigInteger` has 32-bit ones, the other way round.

use smallvec::{SmallVec, smallvec};

use super::{Elements, kernels};

type Limbs = SmallVec<[u64; 64]>;

/// With fewer products of `int`s than this, converting costs more than it saves.
const MIN_PRODUCTS: i64 = 16;

kernels! {
    fn jaot_big_multiply(x: Elements<u32>, x_length: i32, y: Elements<u32>, y_length: i32, product: Elements<u32>) {
        if i64::from(x_length) * i64::from(y_length) < MIN_PRODUCTS {
            return None;
        }
        let limbs = multiply(&to_limbs(x.get(0, x_length)?), &to_limbs(y.get(0, y_length)?));
        store(&limbs, product.get_mut(0, x_length.checked_add(y_length)?)?);
        Some(0)
    }

    fn jaot_montgomery_multiply(
        x: Elements<u32>,
        y: Elements<u32>,
        modulus: Elements<u32>,
        length: i32,
        inverse: u64,
        product: Elements<u32>,
    ) {
        let limbs = multiply(&to_limbs(x.get(0, length)?), &to_limbs(y.get(0, length)?));
        reduce(limbs, modulus.get(0, length)?, inverse, product)
    }

    fn jaot_montgomery_square(x: Elements<u32>, modulus: Elements<u32>, length: i32, inverse: u64, product: Elements<u32>) {
        reduce(square(&to_limbs(x.get(0, length)?)), modulus.get(0, length)?, inverse, product)
    }
}

#[inline(always)]
fn to_limbs(ints: &[u32]) -> Limbs {
    let (odd, pairs) = ints.as_rchunks();
    let pairs = pairs.iter().rev().map(|&[high, low]| u64::from(high) << 32 | u64::from(low));
    pairs.chain(odd.iter().map(|&int| int.into())).collect()
}

fn store(limbs: &[u64], ints: &mut [u32]) {
    for (index, int) in ints.iter_mut().rev().enumerate() {
        *int = (limbs[index / 2] >> (index % 2 * 32)) as u32;
    }
}

/// Adds `limbs * factor` to the start of `sum`, and gives the carry out of that part.
#[inline(always)]
fn add_product(sum: &mut [u64], limbs: &[u64], factor: u64) -> u64 {
    let mut carry = 0;
    for (sum, &limb) in sum.iter_mut().zip(limbs) {
        (*sum, carry) = limb.carrying_mul_add(factor, *sum, carry);
    }
    carry
}

#[inline(always)]
fn multiply(x: &[u64], y: &[u64]) -> Limbs {
    let (long, short) = if x.len() >= y.len() { (x, y) } else { (y, x) };
    let mut limbs: Limbs = smallvec![0; x.len() + y.len()];
    let product = &mut limbs[..];
    for (row, &factor) in short.iter().enumerate() {
        product[row + long.len()] = add_product(&mut product[row..], long, factor);
    }
    limbs
}

/// Each product of two different limbs is made once, and doubled.
#[inline(always)]
fn square(x: &[u64]) -> Limbs {
    let mut limbs: Limbs = smallvec![0; 2 * x.len()];
    let product = &mut limbs[..];
    for (row, &factor) in x.iter().enumerate() {
        product[row + x.len()] = add_product(&mut product[2 * row + 1..], &x[row + 1..], factor);
    }
    let (mut shifted_out, mut carry) = (0, false);
    for ([low, high], &limb) in product.as_chunks_mut().0.iter_mut().zip(x) {
        let pair = u128::from(*high) << 64 | u128::from(*low);
        let sum;
        (sum, carry) = (pair << 1 | shifted_out).carrying_add(u128::from(limb) * u128::from(limb), carry);
        (*low, *high, shifted_out) = (sum as u64, (sum >> 64) as u64, pair >> 127);
    }
    limbs
}

/// Montgomery's reduction. `inverse` is minus the inverse of the modulus's lowest limb.
#[inline(always)]
fn reduce(mut limbs: Limbs, modulus: &[u32], inverse: u64, result: Elements<u32>) -> Option<i32> {
    let length = Some(modulus.len() as i32).filter(|length| length % 2 == 0)?;
    let (product, modulus) = (&mut limbs[..], &to_limbs(modulus)[..]);
    let mut overflow = false;
    for row in 0..modulus.len() {
        let factor = product[row].wrapping_mul(inverse);
        let carry = add_product(&mut product[row..], modulus, factor);
        (product[row + modulus.len()], overflow) = product[row + modulus.len()].carrying_add(carry, overflow);
    }
    let remainder = &mut product[modulus.len()..];
    while overflow || remainder.iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = false;
        for (limb, &taken) in remainder.iter_mut().zip(modulus) {
            (*limb, borrow) = limb.borrowing_sub(taken, borrow);
        }
        overflow &= !borrow;
    }
    store(remainder, result.get_mut(0, length)?);
    Some(0)
}
