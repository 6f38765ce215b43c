//! The file that a build writes. It changes in one step, and only when the build succeeds.

use std::io;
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

    /// Has `write` make a file beside the output, and renames that.
    pub fn replace_with(&self, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let scratch = Scratch::new_in(self.folder()).map_err(|error| self.unwritable(&error))?;
        let draft = scratch.path().join("draft");
        write(&draft)?;
        std::fs::rename(draft, &self.path).map_err(|error| self.unwritable(&error))
    }

    pub fn replace_with_text(&self, text: &str) -> Result<()> {
        self.replace_with(|path| std::fs::write(path, text).map_err(|error| self.unwritable(&error)))
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn unwritable(&self, error: &io::Error) -> anyhow::Error {
        anyhow!(
            "cannot write {} ({}): choose a writable folder with {}",
            self.path.display(),
            error.kind(),
            self.option
        )
    }
}
