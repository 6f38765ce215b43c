//! Tests of the passes on functions in the text form: those in `tests/files`, and generated ones.

mod classes;
mod evaluator;
mod files;
mod generated;

use jaot_ir::{Frame, FrameId, Function};
use jaot_optimize::{Observer, Optimizer, Pass, Stage};
use libtest_mimic::{Arguments, Trial};

fn main() {
    let trials = files::trials().into_iter().chain([trial("generated", generated::compare_all)]).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// A test that fails by panicking.
fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

/// Parses and verifies a function. Its instructions need not name frames.
fn parse(text: &str) -> Function {
    let mut function: Function = text.parse().unwrap_or_else(|error| panic!("{error}"));
    function.frames.push(Frame { method: function.method, bci: 0, caller: None });
    let frame = FrameId::from_index(function.frames.len() - 1);
    for instruction in function.values.iter_mut().filter(|instruction| instruction.op.is_safepoint()) {
        instruction.frame.get_or_insert(frame);
    }
    function.assert_valid("parsing");
    function
}

/// Runs passes and stages by their names, and verifies the function after each pass.
fn optimize<'a>(function: &mut Function, names: impl IntoIterator<Item = &'a str>) {
    struct Verifier;

    impl Observer for Verifier {
        fn after(&mut self, pass: &Pass, function: &Function) {
            function.assert_valid(pass.name);
        }
    }

    let mut optimizer = Optimizer { classes: &classes::Zoo, observer: &mut Verifier };
    for name in names {
        match (name, Pass::ALL.iter().find(|pass| pass.name == name)) {
            (_, Some(pass)) => _ = optimizer.run_pass(pass, function),
            ("Common", _) => optimizer.run_stage(Stage::Common, function),
            ("ForOwnBackEnd", _) => optimizer.run_stage(Stage::ForOwnBackEnd, function),
            ("ForLlvm", _) => optimizer.run_stage(Stage::ForLlvm, function),
            _ => panic!("there is no pass or stage {name}"),
        }
    }
}
