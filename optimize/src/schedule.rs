//! The table of passes, the order in which they run, and the driver that runs them.

use jaot_ir::{Classes, Function};

use crate::loops::{hoisting, peeling, polls, unswitching, versioning};
use crate::{
    allocation, boxes, branches, dead_code, escape, induction, merges, redundancy, simplify, sinking, threading,
};

pub struct Pass {
    pub name: &'static str,
    /// Returns whether it has made work for other passes.
    run: fn(&mut Function, &dyn Classes) -> bool,
}

/// What a pass returns: whether it has made work, or nothing if no other waits for it.
trait Outcome {
    fn has_made_work(self) -> bool;
}

impl Outcome for bool {
    fn has_made_work(self) -> bool {
        self
    }
}

impl Outcome for () {
    fn has_made_work(self) -> bool {
        false
    }
}

macro_rules! passes {
    (|$function:ident, $classes:ident| $($constant:ident $name:literal $run:expr;)+) => {
        $(const $constant: &Pass = &Pass { name: $name, run: |$function, #[allow(unused)] $classes| $run.has_made_work() };)+

        impl Pass {
            pub const ALL: &[&Self] = &[$($constant),+];
        }
    };
}

passes! { |function, classes|
    SIMPLIFY     "simplify"     simplify::simplify(function);
    THREADING    "threading"    threading::thread_jumps(function, classes);
    REDUNDANCY   "redundancy"   redundancy::eliminate(function, classes);
    DEAD_CODE    "dead-code"    dead_code::eliminate(function);
    UNBOXING     "unboxing"     boxes::open(function);
    BOXING       "boxing"       boxes::allocate(function);
    MERGES       "merges"       merges::split(function);
    ESCAPE       "escape"       escape::replace_by_scalars(function);
    INDUCTION    "induction"    induction::find_types(function, classes);
    POLLS        "polls"        polls::remove_if_straight(function);
    BRANCHES     "branches"     branches::flatten(function);
    HOISTING     "hoisting"     hoisting::hoist(function, classes);
    UNSWITCHING  "unswitching"  unswitching::unswitch(function);
    PEELING      "peeling"      peeling::peel(function);
    VERSIONING   "versioning"   versioning::make_versions(function);
    SINKING      "sinking"      sinking::sink(function);
    ALLOCATION   "allocation"   allocation::sink_and_drop_barriers(function);
    STRIP_MINING "strip-mining" polls::strip_mine(function);
}

enum Step {
    Run(&'static Pass),
    /// Runs the pass, and the steps if it has made work.
    Then(&'static Pass, &'static [Step]),
    /// Runs the steps again while a `Then` among them has made work, but at most this often.
    Repeat(usize, &'static [Step]),
    All(&'static [Step]),
    IfHot(&'static [Step]),
}

/// A function goes through the first stage, and then through the one for its back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Common,
    /// Does what LLVM would do itself.
    ForOwnBackEnd,
    ForLlvm,
}

impl Stage {
    fn steps(self) -> &'static [Step] {
        use Step::*;
        const TIDY: &[Step] = &[Run(DEAD_CODE), Run(SIMPLIFY)];
        const CLEAN: &[Step] = &[Run(SIMPLIFY), Run(REDUNDANCY), All(TIDY)];
        const UNSWITCH: &[Step] = &[Then(UNSWITCHING, &[All(CLEAN), Run(REDUNDANCY), All(TIDY), Run(HOISTING)])];
        match self {
            Self::Common => &[
                Run(SIMPLIFY),
                Then(UNBOXING, TIDY),
                Then(THREADING, &[Run(SIMPLIFY)]),
                // Replacing one object by scalars can free the objects that it held.
                Repeat(
                    3,
                    &[Run(REDUNDANCY), Run(DEAD_CODE), Then(SIMPLIFY, &[]), Then(MERGES, TIDY), Then(ESCAPE, TIDY)],
                ),
                IfHot(&[Then(THREADING, CLEAN)]),
                Then(INDUCTION, &[Run(REDUNDANCY), All(TIDY)]),
                Run(POLLS),
            ],
            Self::ForOwnBackEnd => &[
                // Threading may have made boxes meet anew.
                Then(UNBOXING, TIDY),
                Run(BOXING),
                Then(BRANCHES, TIDY),
                IfHot(&[Run(SINKING)]),
                Run(HOISTING),
                IfHot(&[
                    All(UNSWITCH),
                    // Once a class's initialisation has gone from a loop, its loads can go too.
                    Then(PEELING, &[Run(SIMPLIFY), Run(REDUNDANCY), All(CLEAN), Run(HOISTING), All(UNSWITCH)]),
                    Then(VERSIONING, &[Run(INDUCTION), All(CLEAN)]),
                ]),
                Run(ALLOCATION),
            ],
            Self::ForLlvm => &[Run(ALLOCATION), Run(STRIP_MINING)],
        }
    }
}

/// Sees a function around each pass, to time, show or verify it. `()` is the observer that does nothing.
pub trait Observer {
    fn before(&mut self, _pass: &Pass, _function: &Function) {}

    fn after(&mut self, _pass: &Pass, _function: &Function) {}
}

impl Observer for () {}

pub struct Optimizer<'a> {
    pub classes: &'a dyn Classes,
    pub observer: &'a mut dyn Observer,
}

impl Optimizer<'_> {
    pub fn run_stage(&mut self, stage: Stage, function: &mut Function) {
        self.run_steps(stage.steps(), function);
    }

    /// Returns whether it has made work for other passes.
    pub fn run_pass(&mut self, pass: &Pass, function: &mut Function) -> bool {
        self.observer.before(pass, function);
        let has_made_work = (pass.run)(function, self.classes);
        self.observer.after(pass, function);
        has_made_work
    }

    fn run_steps(&mut self, steps: &[Step], function: &mut Function) -> bool {
        let mut has_made_work = false;
        for step in steps {
            match *step {
                Step::Run(pass) => _ = self.run_pass(pass, function),
                Step::Then(pass, work) if self.run_pass(pass, function) => {
                    self.run_steps(work, function);
                    has_made_work = true;
                }
                Step::Repeat(most, round) => _ = (0..most).all(|_| self.run_steps(round, function)),
                Step::All(steps) => has_made_work |= self.run_steps(steps, function),
                Step::IfHot(steps) if function.is_hot => has_made_work |= self.run_steps(steps, function),
                Step::Then(..) | Step::IfHot(_) => {}
            }
        }
        has_made_work
    }
}
