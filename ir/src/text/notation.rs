//! Ways of writing things that can also be read: numbers, names, and a macro that makes both directions from one table.

use std::fmt::{self, Display, Formatter, Write};

pub trait Notation: Copy {
    fn write(self, f: &mut Formatter) -> fmt::Result;

    /// Takes one from the start of the text. After a failure it may have taken a part.
    fn read(text: &mut &str) -> Option<Self>;
}

/// Displays a thing in its notation.
pub struct Written<T>(pub T);

impl<T: Notation> Display for Written<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.write(f)
    }
}

/// Implements [`Notation`] from a table. Each row has a pattern, and the literal texts and the fields that it is written
/// as. Reading takes the row that matches the most text.
macro_rules! notation {
    ($type:ty: $(($($form:tt)+) => [$($piece:tt)+],)+) => {
        impl Notation for $type {
            fn write(self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                match self {
                    $($($form)+ => { $(notation!(@write f $piece)?;)+ })+
                }
                Ok(())
            }

            fn read(text: &mut &str) -> Option<Self> {
                let rows: &[fn(&mut &str) -> Option<Self>] = &[$(|text| {
                    $(notation!(@read text $piece);)+
                    Some($($form)+)
                }),+];
                longest(text, rows, |row, text| row(text))
            }
        }
    };
    (@write $f:ident $field:ident) => { Notation::write($field, $f) };
    (@write $f:ident $literal:expr) => { $f.write_str($literal) };
    (@read $text:ident $field:ident) => { let $field = Notation::read($text)?; };
    (@read $text:ident $literal:expr) => { take($text, $literal)?; };
}

/// Implements [`Notation`] for an enum whose variants are written by their names.
macro_rules! names {
    ($type:ty: $($variant:ident)+) => {
        notation!($type: $((Self::$variant) => [(stringify!($variant))],)+);
    };
}

pub(super) use {names, notation};

pub fn take(text: &mut &str, prefix: &str) -> Option<()> {
    *text = text.strip_prefix(prefix)?;
    Some(())
}

fn take_while<'a>(text: &mut &'a str, belongs: impl Fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *text) = text.split_at(text.find(|character| !belongs(character)).unwrap_or(text.len()));
    taken
}

/// Reads by each of the choices, and keeps what the one that gets furthest has read.
pub fn longest<C, T>(text: &mut &str, choices: &[C], read: impl Fn(&C, &mut &str) -> Option<T>) -> Option<T> {
    let attempts = choices.iter().filter_map(|choice| {
        let mut rest = *text;
        read(choice, &mut rest).map(|found| (found, rest))
    });
    let (found, rest) = attempts.min_by_key(|(_, rest)| rest.len())?;
    *text = rest;
    Some(found)
}

macro_rules! numbers {
    ($($type:ty)+) => {$(
        impl Notation for $type {
            fn write(self, f: &mut Formatter) -> fmt::Result {
                write!(f, "{self}")
            }

            fn read(text: &mut &str) -> Option<Self> {
                take_while(text, |character| character == '-' || character.is_ascii_digit()).parse().ok()
            }
        }
    )+};
}

numbers!(i8 u8 u16 i32 u32 i64 u64);

/// A float has a point or an exponent, and then a letter. Those that are not finite are written as their bits.
macro_rules! floats {
    ($($type:ty => $suffix:literal)+) => {$(
        impl Notation for $type {
            fn write(self, f: &mut Formatter) -> fmt::Result {
                if self.is_finite() { write!(f, "{self:?}{}", $suffix) } else { write!(f, "{}{:#x}", $suffix, self.to_bits()) }
            }

            fn read(text: &mut &str) -> Option<Self> {
                if take(text, concat!($suffix, "0x")).is_some() {
                    let bits = u64::from_str_radix(take_while(text, |it| it.is_ascii_hexdigit()), 16).ok()?;
                    return bits.try_into().ok().map(Self::from_bits);
                }
                let number = take_while(text, |it| it.is_ascii_digit() || "-.e".contains(it)).parse().ok()?;
                take(text, $suffix).map(|()| number)
            }
        }
    )+};
}

floats!(f32 => "f" f64 => "d");

fn is_plain(character: char) -> bool {
    character.is_alphanumeric() || "_$/<>[;-".contains(character)
}

/// A name, in quotes if it needs them. The SSA form's names live for ever, so reading one leaks it.
impl Notation for &'static str {
    fn write(self, f: &mut Formatter) -> fmt::Result {
        if !self.is_empty() && self.chars().all(is_plain) { f.write_str(self) } else { self.as_bytes().write(f) }
    }

    fn read(text: &mut &str) -> Option<Self> {
        match take_while(text, is_plain) {
            "" => str::from_utf8(Notation::read(text)?).ok(),
            plain => Some(plain.to_owned().leak()),
        }
    }
}

/// Bytes in quotes. What is not printable UTF-8 is written byte by byte, as `\` and two hexadecimal digits.
impl Notation for &'static [u8] {
    fn write(self, f: &mut Formatter) -> fmt::Result {
        let escape = |f: &mut Formatter, bytes: &[u8]| bytes.iter().try_for_each(|byte| write!(f, "\\{byte:02x}"));
        f.write_char('"')?;
        for chunk in self.utf8_chunks() {
            for character in chunk.valid().chars() {
                if character.is_control() || "\"\\".contains(character) {
                    escape(f, character.encode_utf8(&mut [0; 4]).as_bytes())?;
                } else {
                    f.write_char(character)?;
                }
            }
            escape(f, chunk.invalid())?;
        }
        f.write_char('"')
    }

    fn read(text: &mut &str) -> Option<Self> {
        take(text, "\"")?;
        let mut parts = take_while(text, |character| character != '"').split('\\');
        let mut bytes = Vec::from(parts.next()?);
        for part in parts {
            let (digits, rest) = part.split_at_checked(2)?;
            bytes.push(u8::from_str_radix(digits, 16).ok()?);
            bytes.extend(rest.bytes());
        }
        take(text, "\"").map(|()| &*bytes.leak())
    }
}
