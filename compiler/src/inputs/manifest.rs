//! The main section of a jar's manifest, read as `java.util.jar.Manifest` reads it.

use std::ops::Range;

use anyhow::{Context, Result};

#[derive(Clone, Debug, Default)]
pub struct Manifest {
    attributes: Vec<Attribute>,
}

#[derive(Clone, Debug)]
struct Attribute {
    name: String,
    value: String,
    /// Where its lines are in the manifest.
    span: Range<usize>,
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        // Lines are joined as bytes, since one may end in the middle of a character.
        let mut headers: Vec<(Vec<u8>, Range<usize>)> = Vec::new();
        for (line, span) in lines(bytes).take_while(|(line, _)| !line.is_empty()) {
            match (line, headers.last_mut()) {
                ([b' ', more @ ..], Some((header, whole))) => {
                    header.extend(more);
                    whole.end = span.end;
                }
                _ => headers.push((line.to_vec(), span)),
            }
        }
        let attributes = headers.into_iter().map(|(header, span)| {
            let header = String::from_utf8_lossy(&header);
            let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            let parts = header.split_once(": ").filter(|(name, _)| !name.is_empty() && is_name(name));
            let (name, value) = parts.with_context(|| {
                format!("the line {:?} is not of the form `Name: value`", header.chars().take(72).collect::<String>())
            })?;
            Ok(Attribute { name: name.into(), value: value.into(), span })
        });
        Ok(Self { attributes: attributes.collect::<Result<_>>()? })
    }

    /// Letter case does not matter in a name, and the last of several attributes counts.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.named(name).next_back().map(|attribute| &*attribute.value)
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.attributes.iter().map(|attribute| &*attribute.value)
    }

    /// The bytes that this was parsed from, less an attribute.
    pub(super) fn remove(&self, name: &str, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        self.named(name).rev().for_each(|attribute| drop(bytes.drain(attribute.span.clone())));
        bytes
    }

    fn named(&self, name: &str) -> impl DoubleEndedIterator<Item = &Attribute> + use<'_> {
        let name = name.to_owned();
        self.attributes.iter().filter(move |attribute| attribute.name.eq_ignore_ascii_case(&name))
    }
}

/// Each line, and its span with its ending: CR, LF or both. As for the JDK, text with no ending is not a line.
fn lines(bytes: &[u8]) -> impl Iterator<Item = (&[u8], Range<usize>)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        let end = start + bytes[start..].iter().position(|byte| b"\r\n".contains(byte))?;
        next = end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
        Some((&bytes[start..end], start..next))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn main_class(text: &[u8]) -> Option<String> {
        Manifest::parse(text).unwrap().get("Main-Class").map(String::from)
    }

    #[test]
    fn reads_wrapped_lines_with_any_ending_and_case() {
        assert_eq!(main_class(b"A: b\r\nmain-CLASS: p.\r\n Ma\r in\n").unwrap(), "p.Main");
        assert_eq!(main_class(b"Main-Class: Caf\xc3\n \xa9\n").unwrap(), "Café");
        assert_eq!(main_class(b"Main-Class: First\nMain-Class: Last\n").unwrap(), "Last");
    }

    #[test]
    fn reads_only_whole_lines_of_the_main_section() {
        assert_eq!(main_class(b"A: b\n\nName: x\nMain-Class: Main\n"), None);
        assert_eq!(main_class(b"Main-Class: Main"), None);
    }

    #[test]
    fn refuses_what_the_jdk_refuses() {
        for text in ["Main-Class:Main\n", " continued: x\n", ": x\n", "two words: x\n"] {
            assert!(Manifest::parse(text.as_bytes()).is_err(), "{text:?}");
        }
    }

    #[test]
    fn removes_an_attribute_and_nothing_else() {
        let text = b"A: 1\r\nClass-Path: x\r\n y\r\nB: 2\r\n\r\nName: n\r\n";
        assert_eq!(Manifest::parse(text).unwrap().remove("class-path", text), b"A: 1\r\nB: 2\r\n\r\nName: n\r\n");
    }
}
