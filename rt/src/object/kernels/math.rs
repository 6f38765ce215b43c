//! `java.lang.Math`, where Java and C disagree, or C is slow.

/// For Java, a power of one is not always one.
#[unsafe(export_name = "jaot_pow")]
pub extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { base.powf(exponent) }
}

/// Languages that have no integers take the remainders of whole numbers this way, and `fmod` goes bit by bit.
#[unsafe(export_name = "jaot_remainder")]
extern "C" fn remainder(dividend: f64, divisor: f64) -> f64 {
    /// Up to here, converting to an integer does not saturate.
    const LIMIT: f64 = (1u64 << 62) as f64;
    let whole = |number: f64| Some(number as i64).filter(|&whole| number.abs() < LIMIT && whole as f64 == number);
    match whole(dividend).zip(whole(divisor)) {
        Some((left, right)) if right != 0 => ((left % right) as f64).copysign(dividend),
        _ => dividend % divisor,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_remainder_is_fmods_whether_or_not_the_numbers_are_whole() {
        let numbers = [0.0, 1.0, 2.5, 7.0, 21.0, 9007199254740993.0, 4e18, 2f64.powi(63), 1e300, f64::INFINITY];
        let numbers = || numbers.into_iter().flat_map(|it| [it, -it]);
        for (dividend, divisor) in numbers().flat_map(|dividend| numbers().map(move |divisor| (dividend, divisor))) {
            let (ours, theirs) = (super::remainder(dividend, divisor), dividend % divisor);
            assert!(ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan(), "{dividend} % {divisor}");
        }
    }
}
