//! `jaot inspect`, on bytecode that `javac` would not write. `UPDATE_GOLDENFILES=1` records the snapshots anew.

use std::io::Write;

use goldenfile::Mint;
use jaot_classfile::Instruction::*;
use jaot_classfile::writer::{Assembler, ClassWriter};
use jaot_classfile::{Access, Condition, Instruction, InvokeKind, Kind, Operator, StackOp, Storage};

use crate::support::process::{Outcome, RUN_LIMIT, run};
use crate::support::{self, jaot};

fn inspect(arguments: &[&str]) -> Outcome {
    run(jaot::command().arg("inspect").args(arguments), RUN_LIMIT)
}

/// Inspects a static method of a class `Sample`.
fn inspect_method(name: &str, descriptor: &str, view: &str, body: impl FnOnce(&mut Assembler)) -> Outcome {
    let mut class = ClassWriter::new(Access::SUPER, "Sample", "java/lang/Object");
    class.method(Access::STATIC, name, descriptor, body);
    let folder = support::scratch();
    support::write(&folder.path().join("Sample.class"), class.finish().unwrap());
    inspect(&["--class-path", folder.path().to_str().unwrap(), &format!("Sample.{name}"), "--show", view])
}

fn check_snapshot(file: &str, outcome: Outcome) {
    let mut mint = Mint::new(support::repository().join("tests/class_files/snapshots"));
    mint.new_goldenfile(file).unwrap().write_all(outcome.expect_success().stdout.as_bytes()).unwrap();
}

fn check(name: &str, descriptor: &str, body: impl FnOnce(&mut Assembler)) {
    check_snapshot(&format!("{name}.txt"), inspect_method(name, descriptor, "blocks", body));
}

fn if_zero(target: u16) -> Instruction<'static> {
    IfZero(Kind::Int, Condition::Eq, target)
}

#[test]
fn slot_reuse() {
    check("slot_reuse", "(JI)D", |code| {
        code.emit(Load(Kind::Long, 0)).emit(Load(Kind::Int, 2)).emit(Stack(StackOp::DupX2)).emit(Store(Kind::Int, 1));
        code.emit(Convert(Kind::Long, Storage::Double)).emit(Stack(StackOp::Dup2X1)).emit(Store(Kind::Double, 1));
        code.emit(Stack(StackOp::Pop)).string("text").emit(Store(Kind::Reference, 0));
        code.emit(Double(-0.0)).emit(Arithmetic(Kind::Double, Operator::Mul)).emit(Return(Some(Kind::Double)));
    });
}

#[test]
fn wide() {
    check("wide", "()I", |code| {
        let (subroutine, local) = (code.new_label(), 300);
        code.emit(Int(100_000)).emit(Store(Kind::Int, local)).jump(Jsr, subroutine);
        code.emit(Load(Kind::Int, local)).emit(Return(Some(Kind::Int)));
        code.bind(subroutine).emit(Store(Kind::Reference, 256)).emit(Increment { local, by: -1000 }).emit(Ret(256));
    });
}

/// Each call keeps the type of local 1, which the subroutine does not touch.
#[test]
fn subroutine() {
    check("subroutine", "(I)I", |code| {
        let [start, end, handler, finally] = [(); 4].map(|()| code.new_label());
        code.catch(start, end, handler, None);
        code.bind(start).emit(Int(60)).emit(Load(Kind::Int, 0)).emit(Arithmetic(Kind::Int, Operator::Div));
        code.bind(end)
            .emit(Store(Kind::Int, 1))
            .jump(Jsr, finally)
            .emit(Load(Kind::Int, 1))
            .emit(Return(Some(Kind::Int)));
        code.bind(handler)
            .emit(Store(Kind::Reference, 1))
            .jump(Jsr, finally)
            .emit(Load(Kind::Reference, 1))
            .emit(Throw);
        code.bind(finally).emit(Store(Kind::Reference, 2)).emit(Increment { local: 0, by: 1 }).emit(Ret(2));
    });
}

#[test]
fn irreducible_loop() {
    check("irreducible_loop", "(I)V", |code| {
        let [first, second, exit] = [(); 3].map(|()| code.new_label());
        code.emit(Null).emit(Store(Kind::Reference, 1)).emit(Load(Kind::Int, 0)).jump(if_zero, second);
        code.bind(first).string("first").emit(Store(Kind::Reference, 1)).emit(Load(Kind::Int, 0)).jump(if_zero, exit);
        code.bind(second).emit(Load(Kind::Int, 0)).switch(&[(-5, first), (7, second)], exit);
        code.bind(exit).emit(Return(None));
    });
}

#[test]
fn construction() {
    check("construction", "(I)Ljava/lang/Object;", |code| {
        let [other, join] = [(); 2].map(|()| code.new_label());
        code.with_class(New, "Box").emit(Stack(StackOp::Dup)).emit(Stack(StackOp::Dup)).emit(Store(Kind::Reference, 1));
        code.emit(Load(Kind::Int, 0)).jump(if_zero, other).string("text").jump(Goto, join);
        code.bind(other).emit(Int(2)).emit(Int(3)).with_class(|class| NewMultiArray { class, dimensions: 2 }, "[[J");
        code.bind(join).invoke(InvokeKind::Special, "Box", "<init>", "(Ljava/lang/Object;)V");
        code.emit(Return(Some(Kind::Reference)));
    });
}

#[test]
fn names_stay_text_in_a_graph() {
    let outcome = inspect_method("say \"\\N\" &amp", "()V", "graph", |code| {
        let [start, end, handler] = [(); 3].map(|()| code.new_label());
        code.catch(start, end, handler, Some("a\"]\n\u{1b}"));
        code.bind(start).utf16("\"]; x -> y [\\l &lt; {|}\n".encode_utf16().chain([0xd800]));
        code.bind(end).emit(Return(None)).bind(handler).emit(Throw);
    });
    check_snapshot("names.dot", outcome);
}

#[test]
fn library_methods_need_no_jar() {
    let titles = |name| {
        let text = inspect(&[name, "--show", "blocks"]).expect_success().stdout;
        text.lines()
            .filter(|line| line.starts_with("java."))
            .map(|line| line.split(':').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        titles("java.lang.Math.abs"),
        ["(I)I", "(J)J", "(F)F", "(D)D"].map(|it| format!("java.lang.Math.abs{it}"))
    );
    assert_eq!(titles("java.lang.Math.abs(J)"), ["java.lang.Math.abs(J)J"]);
    assert_eq!(titles("java.util.Map.Entry.getKey"), ["java.util.Map$Entry.getKey()Ljava/lang/Object;"]);
    assert_eq!(titles("java.lang.Runnable"), ["java.lang.Runnable.run()V"]);
}

#[test]
fn mistakes_are_explained() {
    let invalid = inspect_method("broken", "()V", "blocks", |code| {
        _ = code.emit(Null).emit(Negate(Kind::Int)).emit(Return(None))
    });
    for (outcome, explanation) in [
        (inspect(&["ArrayList.add"]), "did you mean java.util.ArrayList"),
        (inspect(&["com.example.Nowhere"]), "a jar or --class-path"),
        (inspect(&["java.lang.Runnable.walk"]), "declares no method walk; it declares run"),
        (inspect(&["java.lang.Math.sqrt(I)"]), "it declares sqrt(D)D"),
        (invalid, "Sample.broken()V is invalid: expected int but found null at 1"),
    ] {
        assert_eq!(outcome.status.code(), Some(1));
        assert!(outcome.stderr.contains(explanation), "{}", outcome.stderr);
    }
}

/// Inspects a method of one of the optimiser's test programs.
fn check_ssa(program: &str, method: &str) {
    let (sources, classes) = (support::scratch(), support::scratch());
    let name = format!("{program}.java");
    let source = std::fs::read(support::repository().join("tests/programs/optimizer").join(&name)).unwrap();
    support::write(&sources.path().join(name), source);
    support::jdk::javac(sources.path(), classes.path());
    let outcome = inspect(&["-cp", classes.path().to_str().unwrap(), &format!("{program}.{method}"), "--show", "ssa"]);
    check_snapshot(&format!("{method}.ssa"), outcome);
}

#[test]
fn objects_that_only_meet_each_other_are_not_allocated() {
    check_ssa("Merges", "swapped");
}

#[test]
fn objects_that_are_written_after_they_meet_are() {
    check_ssa("Merges", "writtenThroughMerge");
}

#[test]
fn a_method_has_llvm_ir() {
    let ir = inspect(&["java.lang.Integer.rotateLeft", "--show", "llvm"]).expect_success().stdout;
    assert!(ir.contains("define preserve_nonecc i32 @java.lang.Integer.rotateLeft"), "{ir}");
}
