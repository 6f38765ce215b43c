//! What is inlined without a profile, and that the size of the class path has no say in it.

use std::fs;
use std::path::Path;

use object::{Object, ObjectSymbol};

use crate::compiled_form;
use crate::support::jaot::Executable;
use crate::support::{jdk, repository, scratch, write};

/// Whether a method of `Callers` still calls one with this name.
fn calls(caller: &str, callee: &str) -> bool {
    let is_call = |line: &str| line.to_lowercase().contains("call[") && line.contains(&format!(".{callee}"));
    compiled_form(&format!("Callers.{caller}"), "ssa").lines().any(is_call)
}

#[test]
fn a_call_is_inlined_if_it_is_likely_to_run() {
    assert!(!calls("likely", "mix") && !calls("unlikelyButRepeated", "mix"));
    assert!(calls("unlikely", "mix") && calls("onTheWayToAThrow", "mix"));
}

#[test]
fn accessors_are_inlined_however_unlikely_the_call() {
    for (caller, accessor) in [("accessors", "countOfThird"), ("unlikely", "length"), ("onTheWayToAThrow", "next")] {
        assert!(!calls(caller, accessor), "{caller} calls {accessor}");
    }
}

#[test]
fn a_larger_method_is_inlined_where_its_exception_is_caught() {
    assert!(!calls("catches", "checked") && calls("passesOn", "checked"));
}

#[test]
fn what_other_programs_seldom_do_in_the_jdk_is_unlikely() {
    let code = compiled_form("Callers.charAt", "ssa");
    let coder = code.lines().find_map(|line| line.trim().split_once(": Int[-128..127] = Load[byte field")).unwrap().0;
    let test = code.lines().find(|line| line.trim().starts_with(&format!("if {coder} ")));
    assert!(test.is_some_and(|test| test.contains("chance 3")), "{code}");
}

#[test]
fn the_contents_of_literals_are_constants() {
    assert!(compiled_form("Callers.literal", "ssa").contains(&format!("return({})", 4 + 0x20ac)));
}

#[test]
fn a_virtual_call_tests_for_its_likely_receiver() {
    assert!(compiled_form("Callers.getter", "ssa").contains("class Callers$Item"));
    assert!(compiled_form("Callers.usualReceiver", "ssa").contains("class java/util/ArrayList"));
}

#[test]
fn more_files_do_not_change_the_code() {
    let classes = scratch();
    jdk::javac(&repository().join("tests/code/Shapes.java"), classes.path());
    let code = || {
        let inputs = ["--class-path".as_ref(), classes.path().as_os_str(), "--main-class".as_ref(), "Shapes".as_ref()];
        function_sizes(&Executable::compiled(inputs).path())
    };
    let alone = code();
    fs::create_dir(classes.path().join("more")).unwrap();
    (0..1000).for_each(|number| write(&classes.path().join(format!("more/{number}")), ""));
    assert!(alone.iter().any(|(name, _)| name.starts_with("Shapes.")));
    assert!(alone == code());
}

/// The bytes themselves hold addresses, which move with all else that the executable carries.
fn function_sizes(executable: &Path) -> Vec<(String, u64)> {
    let bytes = fs::read(executable).unwrap();
    object::File::parse(&*bytes).unwrap().symbols().map(|it| (it.name().unwrap().to_owned(), it.size())).collect()
}
