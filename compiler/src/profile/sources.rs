//! Where profiles come from: the files that the user names, and the jars of the application.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use jaot_jar::Entry;

use super::{Profile, reading};
use crate::classes::Catalog;
use crate::inputs::ClassPath;

/// Every file in this folder of a jar, or below it, is a profile.
const FOLDER: &str = "META-INF/jaot/";
/// How many bytes of profiles are inflated from all jars together.
const MAX_SIZE_IN_JARS: u64 = 256 << 20;

const CURE: &str = "run an executable built with --instrument to make one";

pub fn in_file(path: &Path, catalog: &Catalog) -> Result<Profile> {
    let name = path.display().to_string();
    let bytes = fs::read(path).map_err(|error| anyhow!("cannot read the profile {name} ({error})"))?;
    reading::read(&name, &bytes, catalog).map_err(|error| anyhow!("{name} is not a usable profile ({error}): {CURE}"))
}

/// Those of nested jars too. One that cannot be used only gets a warning, since the jar may not be the user's to mend.
pub fn in_jars(class_path: &ClassPath, catalog: &Catalog) -> Vec<Profile> {
    let mut room = MAX_SIZE_IN_JARS;
    let mut read = |name: &str, entry: Entry| {
        let too_large = || format!("it takes the jars' profiles over their limit of {} MiB", MAX_SIZE_IN_JARS >> 20);
        room = room.checked_sub(entry.size).with_context(too_large)?;
        reading::read(name, &entry.read()?, catalog)
    };
    let mut profiles = Vec::new();
    for jar in class_path.jars().iter().chain(class_path.nested().jars()) {
        for entry in jar.files().filter(|entry| entry.name.starts_with(FOLDER)) {
            let name = format!("{} in {}", entry.name.escape_debug(), jar.name().escape_debug());
            match read(&name, entry) {
                Ok(profile) => profiles.push(profile),
                Err(error) => {
                    eprintln!("warning: {name} is ignored, since it is not a usable profile ({error}): {CURE}")
                }
            }
        }
    }
    profiles
}
