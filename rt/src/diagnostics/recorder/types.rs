//! The types that the JDK expects of a VM, and how the recordings have set up those that are events.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicI64};

use jaot_classfile::{Reader, Result};
use rustc_hash::FxHashMap;

use crate::fatal;
use crate::program::embedded::library;

/// The types of Java classes have ids from here on.
pub const FIRST_FREE_ID: i64 = 500;

static IDS: LazyLock<FxHashMap<String, i64>> = LazyLock::new(|| {
    let bytes = library::resource("jdk.jfr", "jdk/jfr/internal/types/metadata.bin");
    bytes
        .and_then(|bytes| read_ids(&mut Reader::new(&bytes)).ok())
        .unwrap_or_else(|| fatal("the JDK's jdk.jfr is not that of JDK 25"))
});
static SETTINGS: LazyLock<Vec<Settings>> = LazyLock::new(|| (0..FIRST_FREE_ID).map(|_| Settings::default()).collect());

#[derive(Default)]
pub struct Settings {
    pub is_enabled: AtomicBool,
    pub has_stack: AtomicBool,
    /// In ticks.
    pub threshold: AtomicI64,
}

pub fn find(name: &str) -> Option<i64> {
    IDS.get(name).copied()
}

pub fn id(name: &str) -> i64 {
    find(name).unwrap_or_else(|| fatal(format!("the JDK's Flight Recorder has no type {name}")))
}

pub fn settings(id: i64) -> &'static Settings {
    &SETTINGS[id as usize]
}

/// The JDK's `MetadataLoader` reads the same file.
fn read_ids(reader: &mut Reader) -> Result<FxHashMap<String, i64>> {
    fn text<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8]> {
        reader.u16().and_then(|length| reader.bytes(length.into()))
    }
    /// The pattern has a `t` for each text, and a `b` for each boolean.
    fn skip(reader: &mut Reader, pattern: &str) -> Result<()> {
        pattern.chars().try_for_each(|it| if it == 't' { text(reader) } else { reader.bytes(1) }.map(drop))
    }
    let count = reader.u32()?;
    let entry = |_| {
        (0..reader.u32()?).try_for_each(|_| skip(reader, "ttttbbbtttb"))?;
        let name = String::from_utf8_lossy(text(reader)?).into_owned();
        let id = skip(reader, "tttbbbtbbtbb").and_then(|()| reader.u64())?;
        skip(reader, "bb").map(|()| (name, id as i64))
    };
    (0..count).map(entry).collect()
}
