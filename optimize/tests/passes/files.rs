//! Runs each function of each file in `tests/files` as a test. [The README](../README.md) describes the files.

use std::fs;
use std::path::Path;

use jaot_ir::Function;
use jaot_optimize::Pass;
use libtest_mimic::Trial;

use crate::evaluator::assert_same_behaviour;
use crate::{optimize, parse, trial};

pub fn trials() -> Vec<Trial> {
    let (mut trials, mut used) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files")).expect("the folder is there") {
        let path = entry.expect("the folder is readable").path();
        let (file, text) = (path.file_stem().expect("it has a name").display(), fs::read_to_string(&path));
        let text: &str = text.expect("it is text").leak();
        let mut passes = "";
        for paragraph in text.split("\n\n") {
            passes = directives(paragraph, "passes").next().unwrap_or(passes);
            used.extend(passes.split(' '));
            if let Some((_, name)) = paragraph.split_once("function T.") {
                let name = name.split('#').next().unwrap_or_default();
                trials.push(trial(format!("{file}::{name}"), move || run(paragraph, passes)));
            }
        }
    }
    let untested = Pass::ALL.iter().map(|pass| pass.name).find(|name| !used.contains(name));
    trials.push(trial("every_pass_is_tested", move || assert_eq!(untested, None)));
    trials.sort_by(|one, other| one.name().cmp(other.name()));
    trials
}

fn directives<'a>(text: &'a str, keyword: &str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| Some(line.strip_prefix("; ")?.strip_prefix(keyword)?.strip_prefix(':')?.trim()))
}

fn run(text: &str, passes: &str) {
    let (before, mut after) = (parse(text), parse(text));
    optimize(&mut after, passes.split(' '));
    let output = after.to_string();
    assert_eq!(output.parse::<Function>().map(|again| again.to_string()).as_ref(), Ok(&output));

    // The function's name must not meet an expectation.
    let (_, output) = output.split_once('\n').expect("it has a heading");
    let mut rest = output;
    for wanted in directives(text, "has") {
        rest = rest.split_once(wanted).unwrap_or_else(|| panic!("`{wanted}` is missing, or too early, in\n{output}")).1;
    }
    for unwanted in directives(text, "no") {
        assert!(!output.contains(unwanted), "`{unwanted}` is in\n{output}");
    }
    for (count, wanted) in directives(text, "count").filter_map(|it| it.split_once(' ')) {
        assert_eq!(output.matches(wanted).count().to_string(), count, "the count of `{wanted}` in\n{output}");
    }
    let asserts = ["has", "no", "count"].iter().any(|keyword| directives(text, keyword).next().is_some());
    assert!(asserts, "the test expects nothing of\n{output}");
    assert_same_behaviour(&before, &after);
}
