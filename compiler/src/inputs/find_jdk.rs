//! Finds the user's JDK.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use jaot_abi::processor::Processor;

use super::JAVA_VERSION;

/// Folders whose subfolders are often JDKs; the relative ones are in the user's home.
const USUAL_FOLDERS: &[&str] =
    &["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java", "/opt", ".sdkman/candidates/java", ".jdks"];

/// The home folder of a JDK of the right version. One that the user has named is the only one tried.
pub fn find(option: Option<&Path>) -> Result<PathBuf> {
    if let Some(home) = option {
        return named("--jdk", home);
    }
    if let Some(home) = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
        return named("JAVA_HOME", Path::new(&home));
    }
    for_host().with_context(|| {
        format!("no JDK {JAVA_VERSION} was found: install one, and name its folder with --jdk or JAVA_HOME")
    })
}

/// The first JDK of the right version that runs on this machine.
pub fn for_host() -> Option<PathBuf> {
    let in_variable = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let launchers = which::which_all("java").into_iter().flatten();
    let on_path = launchers.filter_map(|java| Some(java.canonicalize().ok()?.ancestors().nth(2)?.to_owned()));
    let user_home = env::home_dir().unwrap_or_else(|| "/".into());
    let installed = USUAL_FOLDERS.iter().flat_map(|folder| subfolders(&user_home.join(folder)));
    let fits = |release: String| feature_version(&release) == Some(JAVA_VERSION) && may_be_for_host(&release);
    in_variable.into_iter().chain(on_path).chain(installed).find(|home| release(home).is_some_and(fits))
}

/// Checks the version of a JDK that `source`, an option or a variable, names.
pub fn named(source: &str, home: &Path) -> Result<PathBuf> {
    let fault = match release(home).as_deref().and_then(feature_version) {
        Some(JAVA_VERSION) => return Ok(home.to_owned()),
        Some(other) => format!("is a JDK {other}"),
        None if home.exists() => "is not a JDK".into(),
        None => "does not exist".into(),
    };
    bail!("{source} names {}, which {fault}: give it the folder of a JDK {JAVA_VERSION}", home.display())
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn release(home: &Path) -> Option<String> {
    fs::read_to_string(home.join("release")).ok()
}

fn value<'a>(release: &'a str, key: &str) -> Option<&'a str> {
    Some(release.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?.trim_matches('"'))
}

/// An image that `jlink` has made does not say.
fn may_be_for_host(release: &str) -> bool {
    let is_other = |name| Processor::ALL.into_iter().any(|it| it.name() == name && it != Processor::HOST);
    !value(release, "OS_ARCH").is_some_and(is_other)
}

/// Reads `JAVA_VERSION="25.0.3"`, or `"1.8.0_402"` for 8, in a `release` file.
fn feature_version(release: &str) -> Option<u32> {
    let version = value(release, "JAVA_VERSION")?;
    version.strip_prefix("1.").unwrap_or(version).split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_style_of_version() {
        for (text, version) in [("25.0.3", 25), ("25", 25), ("26-ea", 26), ("1.8.0_402", 8)] {
            let release = format!("JAVA_VERSION_DATE=\"2020-01-01\"\nJAVA_VERSION=\"{text}\"\n");
            assert_eq!(feature_version(&release), Some(version));
        }
        assert_eq!(feature_version("OS_NAME=\"Linux\""), None);
    }

    #[test]
    fn passes_over_a_jdk_for_another_processor() {
        for processor in Processor::ALL {
            assert_eq!(may_be_for_host(&format!("OS_ARCH=\"{}\"\n", processor.name())), processor == Processor::HOST);
        }
        assert!(may_be_for_host("JAVA_VERSION=\"25\"\n"));
    }
}
