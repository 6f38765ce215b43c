//! Gathers the licences of what goes into executables, from where this machine has them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use super::toolchain::{output_of, rust_sysroot};

/// A title and a text.
pub type Notice = (String, String);

const FILE_NAMES: &[&str] = &["COPYING", "COPYRIGHT", "LICENCE", "LICENSE", "NOTICE"];
/// Enough to reach those of the C library that a crate bundles, and not those of that library's extras.
const DEPTH: usize = 3;
/// Debian's notices leave the texts of the usual licences to this folder.
const COMMON_LICENCES: &str = "/usr/share/common-licenses/";

pub fn of_crate(folder: &Path) -> Vec<Notice> {
    let name = folder.file_name().unwrap_or_default().display();
    let is_notice = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        FILE_NAMES.iter().any(|start| name.starts_with(start))
    };
    let notice = |path: PathBuf| Some((format!("{name}: {}", path.strip_prefix(folder).ok()?.display()), text(&path)?));
    let entries = WalkDir::new(folder).max_depth(DEPTH).sort_by_file_name().into_iter().flatten();
    let notices = entries.map(|entry| entry.into_path()).filter(is_notice).filter_map(notice).collect();
    or_pointer(notices, &name.to_string(), "the `license` in its Cargo.toml")
}

pub fn of_rust() -> Vec<Notice> {
    const NAME: &str = "Rust's standard library";
    let folder = rust_sysroot().join("share/doc/rust");
    let page = text(&folder.join("COPYRIGHT-library.html")).map(|page| (NAME.to_owned(), without_markup(&page)));
    // The page names these, and has only the texts of the library's dependencies.
    let licences = ["Apache-2.0", "BSD-2-Clause", "MIT", "Unicode-3.0"].into_iter();
    let licences =
        licences.filter_map(|it| Some((format!("{NAME}: {it}"), text(&folder.join(format!("licenses/{it}.txt")))?)));
    or_pointer(page.into_iter().chain(licences).collect(), NAME, "https://www.rust-lang.org/policies/licenses")
}

/// Those of the Debian package that a file belongs to.
pub fn of_system(name: &str, file: &Path) -> Vec<Notice> {
    let of_package = || {
        let owner = output_of(Command::new("dpkg-query").arg("--search").arg(file))?;
        let package = owner.split(':').next()?;
        let version = output_of(Command::new("dpkg-query").args(["--show", "--showformat=${Version}\n", package]))?;
        let copyright = text(&Path::new("/usr/share/doc").join(package).join("copyright"))?;
        let cited = copyright.split(COMMON_LICENCES).skip(1);
        let cited = cited.filter_map(|rest| rest.split(|it: char| !it.is_alphanumeric() && !"-.".contains(it)).next());
        let cited: BTreeSet<_> = cited.map(|licence| licence.trim_end_matches('.')).collect();
        let licence = |it| Some((format!("{name}: {it}"), text(&Path::new(COMMON_LICENCES).join(it))?));
        let mut notices = vec![(format!("{name}, from {package} {}", version.lines().next()?), copyright.clone())];
        notices.extend(cited.into_iter().filter_map(licence));
        Some(notices)
    };
    or_pointer(of_package().unwrap_or_default(), name, &format!("the package that has {}", file.display()))
}

/// Nothing goes unmentioned because its texts are not installed.
fn or_pointer(notices: Vec<Notice>, name: &str, place: &str) -> Vec<Notice> {
    let pointer = format!("The machine that built jaot had no licence file for this. See {place}.");
    if notices.is_empty() { vec![(name.to_owned(), pointer)] } else { notices }
}

fn text(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

/// The page's text, with no two blank lines in a row.
fn without_markup(page: &str) -> String {
    let text: String = page.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect();
    let text = ['"', '\'', '<', '>', '&']
        .iter()
        .fold(text, |text, &it| text.replace(&format!("&#{};", it as u8), &it.to_string()));
    let mut lines: Vec<_> = text.lines().map(str::trim).collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    lines.join("\n")
}
