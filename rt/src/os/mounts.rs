//! The table of mounted file systems, in the format of fstab(5).

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

use super::Result;

pub struct MountTable {
    text: Vec<u8>,
    position: usize,
}

impl MountTable {
    pub fn read(path: &CStr) -> Result<Self> {
        Ok(Self { text: std::fs::read(OsStr::from_bytes(path.to_bytes()))?, position: 0 })
    }

    pub fn rewind(&mut self) {
        self.position = 0;
    }

    pub fn next_line(&mut self) -> Option<&[u8]> {
        let line = self.text[self.position..].split_inclusive(|&byte| byte == b'\n').next()?;
        self.position += line.len();
        Some(line)
    }

    /// The source, mount point, type and options of the next file system.
    pub fn next_entry(&mut self) -> Option<[Vec<u8>; 4]> {
        loop {
            let line = self.next_line()?.trim_ascii();
            if line.first().is_some_and(|&first| first != b'#') {
                let mut fields = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
                return Some(std::array::from_fn(|_| unescape(fields.next().unwrap_or_default())));
            }
        }
    }
}

/// White space and backslashes are written as a backslash and three octal digits.
fn unescape(mut field: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    loop {
        let (byte, rest) = match field {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
            [] => return plain,
        };
        plain.push(byte);
        field = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skips_comments_and_decodes_escapes() {
        let mut table = MountTable { text: b"# note\n\n/dev/a  /my\\040disk\text4 rw 0 0\n".to_vec(), position: 0 };
        assert_eq!(table.next_entry(), Some(["/dev/a", "/my disk", "ext4", "rw"].map(Vec::from)));
        assert_eq!(table.next_entry(), None);
    }
}
