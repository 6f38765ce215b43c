//! Comparing, searching and narrowing the contents of strings.

use super::{Elements, kernels};
use crate::arch::ByteFinder;

/// Up to this many words, a loop is done before `memcmp` has started.
const SHORT: usize = 4;

kernels! {
    fn jaot_bytes_equal(one: Elements<u8>, other: Elements<u8>) {
        let ((length, one), (other_length, other)) = (one.words()?, other.words()?);
        let is_same = || if one.len() <= SHORT { one.iter().zip(other).all(|(a, b)| a == b) } else { one == other };
        Some((length == other_length && is_same()).into())
    }

    fn jaot_latin1_compare(one: Elements<u8>, other: Elements<u8>) {
        let ((length, one), (other_length, other)) = (one.words()?, other.words()?);
        if let Some((word, (a, b))) = one.iter().zip(other).enumerate().find(|(_, (a, b))| a != b) {
            let byte = (a ^ b).trailing_zeros() as usize / 8;
            if 8 * word + byte < length.min(other_length) {
                return Some(i32::from((a >> (8 * byte)) as u8) - i32::from((b >> (8 * byte)) as u8));
            }
        }
        Some(length as i32 - other_length as i32)
    }

    fn jaot_latin1_find_char(text: Elements<u8>, wanted: i32, from: i32, end: i32) {
        Some(index(from, ByteFinder::new(wanted as u8)?.find(text.get(from, end.checked_sub(from)?)?)))
    }

    fn jaot_latin1_find(text: Elements<u8>, length: i32, wanted: Elements<u8>, wanted_length: i32, from: i32) {
        let (text, wanted) = (text.get(from, length.checked_sub(from)?)?, wanted.get(0, wanted_length)?);
        let is_match = |&start: &usize| {
            text[start..].get(..wanted.len()).is_some_and(|part| part.iter().zip(wanted).all(|(a, b)| a == b))
        };
        Some(index(from, ByteFinder::new(*wanted.first()?)?.iter(text).find(is_match)))
    }

    fn jaot_utf16_find_char(text: Elements<u16>, wanted: i32, from: i32, end: i32) {
        let (text, wanted) = (text.get(from, end.checked_sub(from)?)?, u16::try_from(wanted).ok()?);
        let before = count_while(text, |unit| unit != wanted);
        Some(index(from, (before < text.len()).then_some(before)))
    }

    fn jaot_count_ascii(bytes: Elements<u8>, from: i32, length: i32) {
        Some(count_while(bytes.get(from, length)?, |byte| byte.is_ascii()) as i32)
    }

    fn jaot_chars_to_latin1(source: Elements<u16>, from: i32, target: Elements<u8>, to: i32, length: i32) {
        narrow::<0xff>(source, from, target, to, length)
    }

    fn jaot_chars_to_ascii(source: Elements<u16>, from: i32, target: Elements<u8>, to: i32, length: i32) {
        narrow::<0x7f>(source, from, target, to, length)
    }
}

#[inline(always)]
fn index(from: i32, found: Option<usize>) -> i32 {
    found.map_or(-1, |offset| from + offset as i32)
}

/// Tests whole chunks without stopping, which the compiler turns into vector code.
#[inline(always)]
fn count_while<T: Copy>(items: &[T], holds: impl Fn(T) -> bool) -> usize {
    const CHUNK: usize = 16;
    let holds_for_all = |chunk: &&[T; CHUNK]| chunk.iter().fold(true, |all, &item| all & holds(item));
    let whole = CHUNK * items.as_chunks().0.iter().take_while(holds_for_all).count();
    whole + items[whole..].iter().take_while(|&&item| holds(item)).count()
}

/// Copies up to the first character above `MAX`, and gives how many that is.
#[inline(always)]
fn narrow<const MAX: u16>(source: Elements<u16>, from: i32, target: Elements<u8>, to: i32, length: i32) -> Option<i32> {
    if source.0 == target.0 {
        return None;
    }
    let (source, target) = (source.get(from, length)?, target.get_mut(to, length)?);
    let count = count_while(source, |unit| unit & !MAX == 0);
    target.iter_mut().zip(&source[..count]).for_each(|(byte, &unit)| *byte = unit as u8);
    Some(count as i32)
}
