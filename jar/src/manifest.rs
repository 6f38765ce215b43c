//! The main section of a jar's manifest, read as `java.util.jar.Manifest` reads it.

use anyhow::{Result, ensure};

/// The JDK's limits, in bytes.
const MAX_LINE_LENGTH: usize = 511;
const MAX_NAME_LENGTH: usize = 70;

#[derive(Clone, Debug, Default)]
pub struct Manifest {
    /// A line of the form `Name: value` for each attribute.
    unfolded: String,
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let is_short = lines(bytes).all(|line| line.len() <= MAX_LINE_LENGTH);
        ensure!(
            is_short,
            "a line is longer than {MAX_LINE_LENGTH} bytes, and should go on in one that starts with a space"
        );
        let mut unfolded = String::new();
        for header in headers(bytes) {
            let is_well_formed = header.split_once(": ").is_some_and(|(name, _)| is_name(name));
            let start = || header.chars().take(72).collect::<String>();
            ensure!(is_well_formed, "the line {:?} is not of the form `Name: value`", start());
            unfolded.extend([&header, "\n"]);
        }
        Ok(Self { unfolded })
    }

    /// Letter case does not matter in a name, and the last of several attributes counts.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes().rfind(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.attributes().map(|(_, value)| value)
    }

    fn attributes(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.unfolded.lines().filter_map(|header| header.split_once(": "))
    }
}

fn is_name(text: &str) -> bool {
    (1..=MAX_NAME_LENGTH).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// Each line of the main section, joined with those that continue it.
fn headers(bytes: &[u8]) -> impl Iterator<Item = String> {
    let mut lines = lines(bytes).take_while(|line| !line.is_empty()).peekable();
    std::iter::from_fn(move || {
        // Lines are joined as bytes, since one may end in the middle of a character.
        let mut header = lines.next()?.to_vec();
        while let Some(line) = lines.next_if(|line| line.starts_with(b" ")) {
            header.extend(&line[1..]);
        }
        Some(String::from_utf8_lossy(&header).into_owned())
    })
}

/// Each line, without its ending: CR, LF or both. As for the JDK, text with no ending is not a line.
fn lines(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (line, rest) = bytes.split_at(bytes.iter().position(|byte| b"\r\n".contains(byte))?);
        bytes = rest.strip_prefix(b"\r\n").unwrap_or(&rest[1..]);
        Some(line)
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
        let has = |name: usize, value: usize| {
            Manifest::parse(format!("{}: {}\n", "n".repeat(name), "v".repeat(value)).as_bytes()).is_ok()
        };
        assert_eq!([has(70, 439), has(71, 1), has(70, 440)], [true, false, false]);
    }
}
