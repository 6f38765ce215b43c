//! `java.lang.Math`, where Java and C disagree.

/// For Java, a power of one is not always one.
#[unsafe(export_name = "jaot_pow")]
pub extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { base.powf(exponent) }
}
