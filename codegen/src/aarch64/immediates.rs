//! Which constants fit in an instruction, and how they are written there.

use super::encoding::Width;

/// For `add` and `sub`: twelve bits, which may be shifted left by twelve. Gives the fields `sh` and `imm12`.
pub fn arithmetic(number: u64) -> Option<u32> {
    match number {
        0..0x1000 => Some(number as u32),
        0x1000..0x100_0000 if number.trailing_zeros() >= 12 => Some(1 << 12 | (number >> 12) as u32),
        _ => None,
    }
}

/// For `and`, `orr` and `eor`: a rotated run of ones in an element of 2 to 64 bits, which repeats. Gives the fields `N`,
/// `immr` and `imms`.
pub fn logical(width: Width, number: u64) -> Option<u32> {
    let pattern = if width == Width::X { number } else { number << 32 | width.truncate(number) };
    if pattern == 0 || pattern == u64::MAX {
        return None;
    }
    let size = [2, 4, 8, 16, 32].into_iter().find(|&size| pattern.rotate_right(size) == pattern).unwrap_or(64);
    // A run starts at a one that has a zero below it.
    let start = (pattern & !pattern.rotate_left(1)).trailing_zeros();
    let ones = pattern.rotate_right(start).trailing_ones();
    // The leading ones of `imms` tell the size of an element, unless `N` does.
    let (rotation, size_and_ones) = ((size - start) % size, (2 * size).wrapping_neg() & 0x3f | (ones - 1));
    (ones * (64 / size) == pattern.count_ones()).then_some(u32::from(size == 64) << 12 | rotation << 6 | size_and_ones)
}

/// For `fmov`: a sign, an exponent from -3 to 4, and four bits of fraction. Gives the field `imm8`.
pub fn float(width: Width, bits: u64) -> Option<u32> {
    let (fraction_size, bias) = if width == Width::X { (52, 1023) } else { (23, 127) };
    let (sign, exponent) = (bits >> (width.bits() - 1) & 1, bits >> fraction_size & (2 * bias + 1));
    let fits = bits.trailing_zeros() >= fraction_size - 4 && (bias - 3..=bias + 4).contains(&exponent);
    fits.then_some((sign << 7 | bits >> (fraction_size - 4) & 0x7f) as u32)
}

/// The 16-bit parts of a number that differ from the background, each after its index.
pub fn quarters(width: Width, number: u64, background: u16) -> impl Iterator<Item = (u32, u16)> {
    let all = (0..width.bits() / u16::BITS).map(move |index| (index, (number >> (u16::BITS * index)) as u16));
    all.filter(move |&(_, quarter)| quarter != background)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mask_has_its_encoding_and_its_neighbours_have_none() {
        let mut masks = std::collections::HashMap::new();
        for (size, prefix) in [(2, 0x3c), (4, 0x38), (8, 0x30), (16, 0x20), (32, 0), (64, 0x1000)] {
            for (ones, rotation) in (1..size).flat_map(|ones| (0..size).map(move |rotation| (ones, rotation))) {
                let repeated = (0..64).filter(|bit| bit % size < ones).fold(0u64, |mask, bit| mask | 1 << bit);
                masks.insert(repeated.rotate_right(rotation), prefix | rotation << 6 | (ones - 1));
            }
        }
        assert_eq!(masks.len(), 5334);
        for number in masks.keys().flat_map(|mask| (0..64).map(move |bit| mask ^ 1 << bit).chain([*mask])) {
            assert_eq!(logical(Width::X, number), masks.get(&number).copied(), "{number:#x}");
        }
    }

    #[test]
    fn floats_fit_if_they_are_sixteenths_times_a_small_power_of_two() {
        for field in 0..=0xff {
            let magnitude = f64::from(16 + (field & 15)) / 16.0 * 2f64.powi((field >> 4 & 7 ^ 4) - 3);
            let number = if field < 0x80 { magnitude } else { -magnitude };
            assert_eq!(float(Width::X, number.to_bits()), Some(field as u32));
            assert_eq!(float(Width::W, (number as f32).to_bits().into()), Some(field as u32));
        }
        for number in [0.0, 0.0625, 32.0, 1.03125, 0.1, f64::INFINITY, f64::NAN] {
            assert_eq!(float(Width::X, number.to_bits()), None);
            assert_eq!(float(Width::W, (number as f32).to_bits().into()), None);
        }
    }
}
