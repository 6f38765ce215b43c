//! The class file's encoding of text (JVMS 4.4.7): UTF-16 code units, each in one to three bytes.

use std::borrow::Cow;

pub fn is_valid(bytes: &[u8]) -> bool {
    // With no early exit, this is vectorised.
    if bytes.iter().fold(true, |is_plain, &byte| is_plain & (byte as i8 > 0)) {
        return true;
    }
    let mut rest = bytes.iter();
    while let Some(lead) = rest.next() {
        let trailing = match lead {
            0x01..=0x7f => 0,
            0xc0..=0xdf => 1,
            0xe0..=0xef => 2,
            _ => return false,
        };
        if !(0..trailing).all(|_| rest.next().is_some_and(|byte| byte & 0xc0 == 0x80)) {
            return false;
        }
    }
    true
}

/// The code units of valid text, lone surrogates included.
pub fn decode(bytes: &[u8]) -> impl Iterator<Item = u16> {
    let mut rest = bytes.iter().map(|&byte| u16::from(byte));
    std::iter::from_fn(move || {
        let lead = rest.next()?;
        Some(match lead {
            0x00..=0x7f => lead,
            0xc0..=0xdf => (lead & 0x1f) << 6 | rest.next()? & 0x3f,
            _ => lead << 12 | (rest.next()? & 0x3f) << 6 | rest.next()? & 0x3f,
        })
    })
}

pub fn encode(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let trail = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    let mut bytes = Vec::new();
    for unit in units {
        match unit {
            0x01..=0x7f => bytes.push(unit as u8),
            0 | 0x80..=0x7ff => bytes.extend([0xc0 | (unit >> 6) as u8, trail(unit)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, trail(unit >> 6), trail(unit)]),
        }
    }
    bytes
}

/// The text as Rust holds it. Only a lone surrogate is lost, so this suits names but not string constants.
pub fn to_str(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => String::from_utf16_lossy(&decode(bytes).collect::<Vec<_>>()).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_unit_round_trips() {
        let bytes = encode(0..=u16::MAX);
        assert!(is_valid(&bytes));
        assert!(decode(&bytes).eq(0..=u16::MAX));
    }

    #[test]
    fn names_with_surrogate_pairs_become_utf8() {
        assert_eq!(to_str(&encode("a\0𝒳".encode_utf16())), "a\0𝒳");
    }

    #[test]
    fn standard_utf8_is_not_accepted() {
        assert!(!is_valid("𝒳".as_bytes()));
        assert!(!is_valid(b"a\0"));
        assert!(!is_valid(b"\xe2\x82"));
    }
}
