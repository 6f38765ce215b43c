//! Where the executable looks for what it does not carry.
//!
//! A *place* is a path that starts from the executable's folder. It is absolute only if a manifest made it so: nothing
//! else of the builder's paths gets into it.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

/// An entry of the class path, as the executable has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// The jar with this index.
    Carried(usize),
    /// A place, which ends in a slash if it is a folder.
    Outside(String),
}

impl Location {
    /// `None` if Java could not name the place.
    pub(super) fn outside(place: &Path, is_folder: bool) -> Option<Self> {
        let text = place.to_str().filter(|text| !text.contains('\0'))?;
        let text = if text.is_empty() { "." } else { text };
        Some(Self::Outside(if is_folder { format!("{}/", text.trim_end_matches('/')) } else { text.into() }))
    }
}

/// The executable stands where the first jar of the command line stood. So does any jar that is not below that one.
pub fn of_jar(canonical: &Path, first: &Path) -> PathBuf {
    let below = first.parent().and_then(|home| canonical.strip_prefix(home).ok());
    below.map_or_else(|| canonical.file_name().unwrap_or_default().into(), PathBuf::from)
}

/// For a folder of the command line, the executable stands in the current folder. A folder that it is written into, or
/// that only an absolute path leads to, is its own. `output` is the canonical path of the folder that it is written into.
pub fn of_folder(given: &Path, canonical: &Path, output: Option<&Path>) -> PathBuf {
    let current = env::current_dir().ok();
    if output == Some(canonical) || current.as_deref() == Some(canonical) {
        return PathBuf::new();
    }
    if given.is_relative() {
        return join(Path::new(""), given);
    }
    let mut homes = [current.as_deref(), output].into_iter().flatten();
    homes.find_map(|home| canonical.strip_prefix(home).ok()).map(PathBuf::from).unwrap_or_default()
}

/// The path that a URL in the manifest of `jar` stands for, if it is a local one.
pub fn resolve_url(jar: &Path, url: &str) -> Option<PathBuf> {
    let mut rest = match url.split_once(':') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => rest,
        Some((scheme, _)) if !scheme.contains('/') => return None,
        _ => url,
    };
    if let Some(with_host) = rest.strip_prefix("//") {
        rest = with_host.strip_prefix("localhost").unwrap_or(with_host);
        rest.strip_prefix('/')?;
    }
    Some(join(jar.parent()?, OsString::from_vec(percent_decode_str(rest).collect()).as_ref()))
}

/// Only a URL that ends as a folder's does names one.
pub fn names_folder(url: &str) -> bool {
    matches!(url.rsplit('/').next(), Some("" | "." | ".."))
}

/// As with URLs, `..` takes away the name before it, whatever links there are.
fn join(folder: &Path, path: &Path) -> PathBuf {
    let mut joined = folder.to_owned();
    for component in path.components() {
        match component {
            Component::ParentDir if joined.file_name().is_some() || joined.has_root() => _ = joined.pop(),
            Component::CurDir => {}
            _ => joined.push(component),
        }
    }
    joined
}
