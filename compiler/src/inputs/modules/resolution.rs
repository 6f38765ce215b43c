//! Which modules the boot layer has. The JDK itself is asked, so that its rules hold and its errors are in its words.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use jaot_abi::options::JavaOption;

use super::ModuleOptions;
use crate::inputs::Jdk;
use crate::inputs::class_path::resolve_url;

const FAILURE: &str = "Error occurred during initialization of";

pub struct Resolution {
    /// Each module, with the canonical path of its jar or folder unless it is in the JDK's image.
    pub modules: BTreeMap<String, Option<PathBuf>>,
    pub warnings: Vec<String>,
}

impl Resolution {
    /// No code of the application runs for it.
    pub fn new(jdk: &Jdk, options: &ModuleOptions, java_options: &[String]) -> Result<Self> {
        let mut command = jdk.java()?;
        let paths = [("--module-path", &options.module_path), ("--upgrade-module-path", &options.upgrade_module_path)];
        for (flag, list) in paths.into_iter().filter_map(|(flag, list)| Some((flag, list.as_ref()?))) {
            command.arg(OsString::from_iter([flag.as_ref(), "=".as_ref(), list.as_os_str()]));
        }
        command.args(options.patch_module.iter().map(|patch| format!("--patch-module={patch}")));
        command.args(java_options.iter().filter(|it| JavaOption::is_for_module_graph(it)));
        command.args(options.target().map(|(module, _)| format!("-Djdk.module.main={module}")));
        let output = command.args(["--show-module-resolution", "-version"]).output().map_err(|error| {
            anyhow!(
                "cannot resolve the modules with {:?} ({error}): name a whole JDK with --jdk",
                command.get_program()
            )
        })?;
        let [trace, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        if !output.status.success() {
            let report = trace.find(FAILURE).map_or(&*errors, |start| &trace[start..]);
            let lines = report.lines().filter(|line| !line.starts_with(FAILURE) && !line.starts_with('\t'));
            bail!("the modules cannot be resolved:\n{}", lines.collect::<Vec<_>>().join("\n").trim());
        }
        let warnings = errors.lines().filter_map(|line| line.strip_prefix("WARNING: "));
        let warnings = warnings.filter(|warning| !warning.starts_with("Using incubator modules"));
        // It goes without saying.
        let base = ("java.base".to_owned(), None);
        Ok(Self {
            modules: trace.lines().filter_map(module_in).chain([base]).collect(),
            warnings: warnings.map(String::from).collect(),
        })
    }
}

/// A line is `root NAME URL`, `OTHER requires NAME URL` or `OTHER binds NAME URL`.
fn module_in(line: &str) -> Option<(String, Option<PathBuf>)> {
    let words: Vec<_> = line.split(' ').collect();
    let ([_, "requires" | "binds", name, url, ..] | ["root", name, url, ..]) = words[..] else { return None };
    Some((name.into(), resolve_url(Path::new("/any"), url).and_then(|path| path.canonicalize().ok())))
}
