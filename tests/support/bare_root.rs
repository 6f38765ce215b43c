//! A root folder with an executable, the C library, and nothing else: no JDK, and not even `/proc`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::jaot::Executable;
use super::process::{RUN_LIMIT, isolated, run};

pub struct Root(TempDir);

impl Root {
    pub fn new(executable: &Executable) -> Self {
        let root = Self(super::scratch());
        fs::copy(executable.path(), root.path("/app")).unwrap();
        root.add_libraries_of(&executable.path());
        fs::create_dir(root.path("/tmp")).unwrap();
        root.set_mode("/tmp", 0o1777);
        root
    }

    pub fn path(&self, inside: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(inside.as_ref().strip_prefix("/").unwrap())
    }

    pub fn set_mode(&self, inside: &str, mode: u32) {
        fs::set_permissions(self.path(inside), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// Copies a file of the machine's to the same place.
    pub fn add(&self, file: &Path) {
        super::write(&self.path(file), fs::read(file).unwrap_or_else(|error| panic!("{}: {error}", file.display())));
        self.set_mode(file.to_str().unwrap(), 0o755);
    }

    pub fn add_libraries_of(&self, file: &Path) {
        let listing = run(isolated("ldd").arg(file), RUN_LIMIT).expect_success().stdout;
        listing.split_whitespace().filter(|word| word.starts_with('/')).for_each(|path| self.add(path.as_ref()));
    }

    pub fn command(&self) -> Command {
        let mut command = isolated("unshare");
        command.args(["--map-root-user", "--root"]).arg(self.0.path()).arg("/app");
        command
    }
}
