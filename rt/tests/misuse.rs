//! Has the compiler refuse each way of keeping a handle or a bare reference for too long.
//!
//! The runtime is a static library, which has no doctests. So `misuse/cases.rs` is compiled with the runtime's own
//! `scope.rs`, and must get exactly the errors that its comments name.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

#[test]
fn handles_cannot_be_misused() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/misuse/cases.rs");
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=short", "-Awarnings"]);
    let output = rustc.args(["--out-dir", env!("CARGO_TARGET_TMPDIR")]).arg(&cases).output().unwrap();
    let report = String::from_utf8(output.stderr).unwrap();

    let text = std::fs::read_to_string(&cases).unwrap();
    let marked = text.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once("// refused: ")?.1)));
    let marked: Vec<_> = marked.collect();
    let errors = report.lines().filter(|line| line.contains(": error"));
    let errors: Vec<(u32, _)> =
        errors.map(|it| (it.split(".rs:").nth(1).unwrap().split(':').next().unwrap().parse().unwrap(), it)).collect();

    let lines = |list: &[(u32, &str)]| list.iter().map(|&(line, _)| line).collect::<BTreeSet<_>>();
    assert!(!marked.is_empty() && lines(&errors) == lines(&marked), "{report}");
    for (line, reason) in marked {
        assert!(errors.iter().any(|&(at, error)| at == line && error.contains(reason)), "{line}: {report}");
    }
}
