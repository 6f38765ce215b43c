//! The carried files, as a read-only tree under [`ROOT`]: the JDK's home folder and the application's jars. The jars
//! also appear [beside the executable](installation).
//!
//! A native that takes a path asks [`find`] first.

use std::io;
use std::sync::{LazyLock, OnceLock};

pub use jaot_abi::package::ROOT;
use jaot_abi::package::{JIMAGE_PATH, TOOL_FOLDER, Table, is_compressed};
use rustc_hash::{FxBuildHasher, FxHashMap};
use zstd::zstd_safe;

use super::{JAVA_HOME, installation, trust};
use crate::os::path::collapse;
use crate::os::status::{Status, Time};
use crate::os::{Errno, library, status};

/// When every file was last changed: when the executable was, so that a cache of its files goes stale with an upgrade.
static MODIFIED: LazyLock<Time> = LazyLock::new(|| {
    let own = library::executable_file().and_then(|file| status::of_path(&file));
    // To `java.io.File`, zero means an error.
    Time { seconds: own.map_or(0, |own| own.modified.seconds).max(1), nanoseconds: 0 }
});

/// The contents of each compressed file, once something has read it.
static EXPANDED: LazyLock<FxHashMap<&[u8], OnceLock<Vec<u8>>>> = LazyLock::new(|| {
    let paths = super::APPLICATION.files.keys_with_prefix(JAVA_HOME.as_bytes());
    paths.filter(|path| is_compressed(path)).map(|path| (path, OnceLock::new())).collect()
});

/// A carried file or folder.
#[derive(Clone)]
pub struct Node {
    tree: Table<'static>,
    path: Vec<u8>,
    contents: Option<&'static [u8]>,
}

/// What `path` names; `None` if that is for the operating system to say.
pub fn find(path: &[u8]) -> Option<io::Result<Node>> {
    let path = normalize(path).or_else(|| Some(installation::jar_at(path)?.into()))?;
    Some(Node::find(super::APPLICATION.files, path))
}

/// The canonical form of a path under [`ROOT`], whether or not it exists; `None` for any other path.
fn normalize(path: &[u8]) -> Option<Vec<u8>> {
    let is_inside = |path: &[u8]| matches!(path.strip_prefix(ROOT.as_bytes()), Some([] | [b'/', ..]));
    is_inside(path).then(|| collapse(path)).filter(|normal| is_inside(normal))
}

impl Node {
    fn find(tree: Table<'static>, path: Vec<u8>) -> io::Result<Self> {
        let contents = tree.get(&path);
        if contents.is_none() && tree.keys_with_prefix(&[&path[..], b"/"].concat()).next().is_none() {
            return Err(Errno::NO_SUCH_FILE.into());
        }
        Ok(Self { tree, path, contents })
    }

    /// Its canonical path.
    pub fn path(&self) -> &[u8] {
        installation::path_of_jar(&self.path).map_or(&self.path, str::as_bytes)
    }

    pub fn is_folder(&self) -> bool {
        self.contents.is_none()
    }

    pub fn is_executable(&self) -> bool {
        self.is_folder() || self.tool().is_some()
    }

    /// Its name, if it is one of the JDK's commands.
    pub fn tool(&self) -> Option<&str> {
        str::from_utf8(self.path.strip_prefix(TOOL_FOLDER.as_bytes())?).ok()
    }

    /// The frame of a file that is carried compressed.
    fn frame(&self) -> Option<&'static [u8]> {
        self.contents.filter(|_| is_compressed(&self.path))
    }

    fn size(&self) -> Option<usize> {
        match self.frame() {
            Some(frame) => zstd_safe::get_frame_content_size(frame).ok()?.map(|size| size as usize),
            None => self.contents().map(<[u8]>::len),
        }
    }

    /// A copy of the contents of a compressed file.
    pub fn expand(&self) -> Option<Vec<u8>> {
        zstd::bulk::decompress(self.frame()?, self.size()?).ok()
    }

    pub fn contents(&self) -> Option<&'static [u8]> {
        if self.path == JIMAGE_PATH.as_bytes() {
            Some(super::library::jimage())
        } else if self.path.strip_prefix(JAVA_HOME.as_bytes()) == Some(trust::STORE_PATH.as_bytes()) {
            trust::machine_store().or(self.contents)
        } else if self.frame().is_some() {
            Some(EXPANDED[&self.path[..]].get_or_init(|| self.expand().unwrap_or_default()))
        } else {
            self.contents
        }
    }

    /// It has the usual mode, since a copy gets that. It is the file system that is read-only.
    pub fn status(&self) -> Status {
        // No real file is on device zero, so the JDK's file keys stay distinct.
        let inode = std::hash::BuildHasher::hash_one(&FxBuildHasher, &self.path);
        Status::imaginary(self.is_folder(), self.is_executable(), inode, self.size().unwrap_or(0) as i64, *MODIFIED)
    }

    /// The names in a folder, without `.` and `..`.
    pub fn list(&self) -> io::Result<Vec<&'static [u8]>> {
        if !self.is_folder() {
            return Err(Errno::NOT_A_FOLDER.into());
        }
        let prefix = [&self.path[..], b"/"].concat();
        let below = self.tree.keys_with_prefix(&prefix);
        let mut names: Vec<_> = below.filter_map(|path| path[prefix.len()..].split(|&b| b == b'/').next()).collect();
        names.dedup();
        Ok(names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_under_the_root_are_claimed() {
        assert_eq!(normalize(b"/proc/jaot//jdk/./lib/../conf/").unwrap(), b"/proc/jaot/jdk/conf");
        assert_eq!(normalize(b"/proc/jaot").unwrap(), b"/proc/jaot");
        for outside in ["/proc/jaots", "/proc/jaot/..", "proc/jaot", "/"] {
            assert_eq!(normalize(outside.as_bytes()), None);
        }
    }

    #[test]
    fn folders_are_implied_by_files() {
        let bytes = Table::encode([("/r/a/1", ""), ("/r/a/2", ""), ("/r/a.txt", ""), ("/r/ab", "")]).unwrap();
        let find = |path: &str| Node::find(Table::new(bytes.clone().leak()).unwrap(), path.into());
        assert_eq!(find("/r").unwrap().list().unwrap(), [&b"a.txt"[..], b"a", b"ab"]);
        assert_eq!(find("/r/ab").unwrap().list().unwrap_err().raw_os_error(), Some(Errno::NOT_A_FOLDER.0));
        assert_eq!(find("/r/b").err().unwrap().raw_os_error(), Some(Errno::NO_SUCH_FILE.0));
    }
}
