//! `java.util.TimeZone`: which zone the system is set to.

use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::marshal::PlatformString;
use crate::os::{machine, path};
use crate::{Env, natives};

natives! {
    "java/util/TimeZone" {
        "getSystemTimeZoneID" => |env: &Env| env.blocking(system_zone),
        "getSystemGMTOffsetID" => |env: &Env| offset_name(env.blocking(machine::utc_offset).unwrap_or(0)),
    }
}

const LOCAL_ZONE: &str = "/etc/localtime";
const ALL_ZONES: &str = "/usr/share/zoneinfo";

fn system_zone() -> Option<PlatformString> {
    let variable = std::env::var_os("TZ").filter(|name| !name.is_empty());
    let name = variable.map(OsStringExt::into_vec).or_else(linked_zone).or_else(copied_zone)?;
    let name = name.strip_prefix(b":").unwrap_or(&name);
    Some(PlatformString::new(name.strip_prefix(b"posix/").unwrap_or(name)))
}

fn linked_zone() -> Option<Vec<u8>> {
    const MARK: &[u8] = b"zoneinfo/";
    let target = path::collapse(fs::read_link(LOCAL_ZONE).ok()?.as_os_str().as_bytes());
    let start = target.windows(MARK.len()).position(|window| window == MARK)? + MARK.len();
    Some(target[start..].to_vec())
}

/// The zone whose rules the local file is a copy of.
fn copied_zone() -> Option<Vec<u8>> {
    let (rules, zones) = (fs::read(LOCAL_ZONE).ok()?, Path::new(ALL_ZONES));
    // These have many aliases, and the plain names are the best.
    let file = [zones.join("UTC"), zones.join("GMT"), zones.into()].iter().find_map(|it| find_rules(it, &rules))?;
    Some(file.strip_prefix(zones).ok()?.as_os_str().as_bytes().to_vec())
}

fn find_rules(path: &Path, rules: &[u8]) -> Option<PathBuf> {
    let metadata = fs::metadata(path).ok()?;
    if !metadata.is_dir() {
        return (metadata.len() == rules.len() as u64 && fs::read(path).ok()? == rules).then(|| path.into());
    }
    let is_zone = |name: &[u8]| !matches!(name, [b'.', ..] | b"ROC" | b"posixrules" | b"localtime");
    let mut entries = fs::read_dir(path).ok()?.flatten().filter(|entry| is_zone(entry.file_name().as_bytes()));
    entries.find_map(|entry| find_rules(&entry.path(), rules))
}

fn offset_name(seconds: i64) -> String {
    let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
    if minutes == 0 { "GMT".into() } else { format!("GMT{sign}{:02}:{:02}", minutes / 60, minutes % 60) }
}
