//! The executable stands where the jar stood: its jars seem to lie in its own folder, and the parts of the class path
//! that it does not carry are looked for from there.

use std::ffi::CString;
use std::sync::LazyLock;

use jaot_abi::package::{JAR_FOLDER, split_list};

use super::{APPLICATION, launch};
use crate::os::{library, path, status};

struct Installation {
    /// The executable's, without links and with a final slash; `None` if it is unknown, or Java cannot name it.
    folder: Option<String>,
    /// The path that the program sees for each of [`Launch::jars`](super::Launch::jars).
    jars: Vec<String>,
}

static INSTALLATION: LazyLock<Installation> = LazyLock::new(|| {
    let folder = if launch().jars.is_empty() { None } else { own_folder() };
    let show = |jar: &&str| folder.as_ref().map_or_else(|| jar.to_string(), |folder| free_path(folder, jar));
    Installation { jars: launch().jars.iter().map(show).collect(), folder }
});

fn own_folder() -> Option<String> {
    let mut path = String::from_utf8(library::executable_path().ok()?).ok()?;
    path.truncate(path.rfind('/')? + 1);
    // The JDK cannot read back the URLs that it makes for jars in such folders.
    (!path.contains("!/") && path.chars().all(|it| it.len_utf16() == 1)).then_some(path)
}

/// A carried jar neither hides a real file nor gives way to one: it gets dots before its name until that is free.
fn free_path(folder: &str, jar: &str) -> String {
    let mut name = jar[JAR_FOLDER.len()..].to_owned();
    while exists(&format!("{folder}{name}")) {
        name.insert(0, '.');
    }
    format!("{folder}{name}")
}

fn exists(path: &str) -> bool {
    CString::new(path).is_ok_and(|path| status::exists(&path))
}

/// The value of `java.class.path`. A colon would split a path there, so a jar with one goes by its path in
/// [`JAR_FOLDER`], which leads to the other as a link does.
pub fn class_path() -> String {
    let absolute = |entry: &str| match path_of_jar(entry.as_bytes()) {
        Some(path) => Some(if path.contains(':') { entry } else { path }.to_owned()),
        None => {
            let place = path::collapse(format!("{}{entry}", INSTALLATION.folder.as_ref()?).as_bytes());
            String::from_utf8(place).ok().filter(|place| !place.contains(':'))
        }
    };
    launch().class_path.iter().copied().filter_map(absolute).collect::<Vec<_>>().join(":")
}

/// If `path` is a carried jar's, what its manifest's `Class-Path` stands for: absolute paths, and ones from its folder.
pub fn named_by_manifest(path: &[u8]) -> Option<impl Iterator<Item = String>> {
    let from_jar = |entry: &str| match path_of_jar(entry.as_bytes()) {
        Some(path) => Some(format!(".{}", &path[path.rfind('/')?..])),
        None if entry.starts_with('/') => Some(entry.to_owned()),
        None => INSTALLATION.folder.is_some().then(|| format!("./{entry}")),
    };
    Some(split_list(APPLICATION.manifests.get(jar_at(path)?)?)?.filter_map(from_jar))
}

/// The carried file that the program sees at an absolute path, if that is a jar's.
pub fn jar_at(path: &[u8]) -> Option<&'static str> {
    let name = &path[path.iter().rposition(|&byte| byte == b'/').filter(|_| path.starts_with(b"/"))?..];
    let position = INSTALLATION.jars.iter().position(|jar| jar.as_bytes().ends_with(name))?;
    (INSTALLATION.jars[position].as_bytes() == path::collapse(path)).then(|| launch().jars[position])
}

/// The reverse of [`jar_at`].
pub fn path_of_jar(file: &[u8]) -> Option<&'static str> {
    Some(&INSTALLATION.jars[launch().jars.iter().position(|jar| jar.as_bytes() == file)?])
}
