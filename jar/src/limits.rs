//! Limits far above real use, which bound the memory that jars can make a build take. They are checked against what a
//! jar's directory says, before anything is inflated.

use std::fmt;

use crate::Entry;

const MAX_ENTRIES: usize = 1_000_000;
pub const MAX_CLASS_SIZE: u64 = 64 << 20;
/// The JDK's own.
const MAX_MANIFEST_SIZE: u64 = 16_000_000;
/// Of all class files and manifests, which a build keeps in memory.
const MAX_TOTAL_SIZE: u64 = 2 << 30;

/// What the jars of one class path have used up.
#[derive(Default)]
pub struct Budget {
    entries: usize,
    size: u64,
}

/// Its text completes a sentence about a jar or a folder.
#[derive(Debug)]
pub struct OverLimit(pub String);

impl Budget {
    pub fn count_entry(&mut self) -> Result<(), OverLimit> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(OverLimit(format!("takes the class path over its limit of {MAX_ENTRIES} entries: trim it")));
        }
        Ok(())
    }

    pub(crate) fn admit(&mut self, entry: &Entry) -> Result<(), OverLimit> {
        self.count_entry()?;
        let Entry { name, size, .. } = *entry;
        match (name.ends_with(".class"), entry.is_manifest()) {
            (true, _) if size > MAX_CLASS_SIZE => {
                Err(OverLimit(format!("has {name:?}, over the limit of {} MiB: remove it", MAX_CLASS_SIZE >> 20)))
            }
            (_, true) if size > MAX_MANIFEST_SIZE => {
                Err(OverLimit(format!("has a manifest over the limit of {MAX_MANIFEST_SIZE} bytes: shorten it")))
            }
            (false, false) => Ok(()),
            _ => self.reserve(size),
        }
    }

    fn reserve(&mut self, size: u64) -> Result<(), OverLimit> {
        self.size += size;
        if self.size > MAX_TOTAL_SIZE {
            let limit = MAX_TOTAL_SIZE >> 30;
            return Err(OverLimit(format!("takes the class path over its limit of {limit} GiB of classes: trim it")));
        }
        Ok(())
    }
}

impl fmt::Display for OverLimit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for OverLimit {}
