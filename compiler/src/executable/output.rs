//! The file that a build writes. It changes in one step, and only when the build succeeds.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use crate::scratch::Scratch;

pub struct Output {
    path: PathBuf,
    /// The option that names it.
    option: &'static str,
}

impl Output {
    /// Fails now, not after the work, if the file could not be written.
    pub fn new(path: &Path, option: &'static str) -> Result<Self> {
        let names_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
        ensure!(
            !names_folder && (path.is_file() || !path.exists()),
            "the output {} is not a regular file: choose another with {option}",
            path.display()
        );
        let output = Self { path: path::absolute(path)?, option };
        Scratch::new_in(output.folder()).map_err(|error| output.unwritable(&error))?;
        Ok(output)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn replace_with_program(&self, program: &[u8]) -> Result<()> {
        self.replace_with(|draft| write_program(draft, program))
    }

    pub fn replace_with_text(&self, text: &str) -> Result<()> {
        self.replace_with(|draft| fs::write(draft, text))
    }

    /// Has `write` make a file beside the output, and renames that.
    fn replace_with(&self, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        let replace = |scratch: Scratch| {
            let draft = scratch.path().join("draft");
            write(&draft).and_then(|()| fs::rename(draft, &self.path))
        };
        Scratch::new_in(self.folder()).and_then(replace).map_err(|error| self.unwritable(&error))
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn unwritable(&self, error: &io::Error) -> anyhow::Error {
        let (cause, cure) = match error.kind() {
            ErrorKind::StorageFull => {
                ("no space left on its disk".into(), "free some disk space, or choose another folder")
            }
            kind @ ErrorKind::QuotaExceeded => (kind.to_string(), "free some disk space, or choose another folder"),
            kind => (kind.to_string(), "choose a writable folder"),
        };
        anyhow!("cannot write {} ({cause}): {cure} with {}", self.path.display(), self.option)
    }
}

/// Makes a file that may be run.
pub fn write_program(path: &Path, program: &[u8]) -> io::Result<()> {
    File::options().write(true).create_new(true).mode(0o777).open(path)?.write_all(program)
}
