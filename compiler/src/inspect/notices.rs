//! The licences of what is in an executable. It does not carry their texts: those come from the jaot and the JDK that
//! made it, which it names.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use walkdir::WalkDir;

use crate::executable::Contents;
use crate::inputs::Jdk;
use crate::runtime::{Runtime, Runtimes};

const RULE: &str = "================================================================================";

/// The titles of each text, since many parts have the same licence.
#[derive(Default)]
struct Notices(IndexMap<String, Vec<String>>);

impl Notices {
    fn add(&mut self, title: &str, text: &str) {
        let titles = self.0.entry(text.trim_matches('\n').into()).or_default();
        if !titles.iter().any(|it| it == title) {
            titles.push(title.into());
        }
    }

    fn add_runtime(&mut self, runtime: &Runtime, has_glibc: bool) {
        for (title, text) in runtime.notices.iter().chain(runtime.glibc_notices.iter().filter(|_| has_glibc)) {
            self.add(title, text);
        }
    }

    fn add_jdk(&mut self, home: &Path, modules: &str) -> Result<()> {
        let legal = home.join("legal");
        ensure!(legal.is_dir(), "the JDK in {} has no `legal` folder: name a whole one with --jdk", home.display());
        let places = [home.join("NOTICE")].into_iter().chain(modules.split(',').map(|module| legal.join(module)));
        let entries = places.flat_map(|place| WalkDir::new(place).follow_links(true).sort_by_file_name()).flatten();
        for path in entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()) {
            let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            self.add(&format!("JDK: {}", path.strip_prefix(home)?.display()), &String::from_utf8_lossy(&text));
        }
        Ok(())
    }

    fn into_text(self) -> String {
        self.0.iter().map(|(text, titles)| format!("{RULE}\n{}\n{RULE}\n\n{text}\n\n", titles.join("\n"))).collect()
    }
}

/// Those of the application's jars are not among them.
pub fn of_executable(path: &Path, jdk: Option<&Path>, runtimes: Runtimes) -> Result<String> {
    let (contents, name) = (Contents::open(path)?, path.display());
    let version = super::printable(contents.version().unwrap_or("unknown"));
    ensure!(version == crate::VERSION, "{name} was made by jaot {version}: ask that one for its notices");

    let jdk = Jdk::find(jdk)?;
    let release = fs::read_to_string(jdk.home().join("release")).unwrap_or_default();
    let values = super::executable::JDK_KEYS.map(|key| Some((key, contents.jdk_release(key)?)));
    for (key, value) in values.into_iter().flatten() {
        let line = super::printable(&format!("{key}=\"{value}\""));
        ensure!(release.contains(&line), "{name} was made from another JDK, with {line}: name that one with --jdk");
    }

    let mut notices = Notices::default();
    notices.add_jdk(jdk.home(), contents.application.launch.modules)?;
    notices.add_runtime(runtimes.get(contents.processor)?, contents.is_static());
    Ok(notices.into_text())
}

/// Those of all that the `jaot` binary holds to put into executables.
pub fn of_runtimes(runtimes: Runtimes) -> String {
    let mut notices = Notices::default();
    runtimes.0.iter().for_each(|runtime| notices.add_runtime(runtime, true));
    notices.into_text()
}
