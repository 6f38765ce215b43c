//! The programs' jars, cached under `target` by the content of all that goes into them.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use crate::program::Program;
use crate::support::machine::Machine;
use crate::support::process::{BUILD_LIMIT, run};
use crate::support::{cache_folder, files_under, jdk, repository};

fn builder_sources() -> PathBuf {
    repository().join("tests/golden/java")
}

pub fn path(program: &Program) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    for file in [program.files(), files_under(&builder_sources()), vec![jdk::home().join("release")]].concat() {
        (&file, fs::read(&file).expect("a source is readable")).hash(&mut hasher);
    }
    if program.files().iter().any(|file| file.extension().is_some_and(|it| it == "c")) {
        Machine::chosen().c_compiler().hash(&mut hasher);
    }
    cache_folder("jars").join(format!("{}-{:016x}.jar", program.name.replace('/', "-"), hasher.finish()))
}

/// Builds the jars that are not cached, all in one JVM: starting javac costs far more than compiling a program.
pub fn build_missing(programs: &[&Program]) {
    let jobs = programs.iter().map(|program| [program.source.clone(), path(program)]);
    let missing: Vec<_> = jobs.filter(|[_, jar]| !jar.exists()).flatten().collect();
    if !missing.is_empty() {
        let mut java = jdk::tool("java");
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", &format!("-Dcc={}", Machine::chosen().c_compiler())]);
        run(java.arg(builder_sources().join("BuildJars.java")).args(missing), BUILD_LIMIT).expect_success();
    }
}
