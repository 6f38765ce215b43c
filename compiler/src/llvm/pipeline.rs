//! The target, and how much optimisation each function is worth.
//!
//! LLVM's time is nearly all of a build's, and most of its passes pay only in loops.

use anyhow::{Context, Result};
use inkwell::OptimizationLevel;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple};
use inkwell::values::FunctionValue;

use super::{failure, raw};
use jaot_ir::{Block, Dominators, Function, Loop, Op, Order};

const LEAST: &str = "sroa";
const PLAIN: &str = "sroa,early-cse<memssa>,simplifycfg";
const HOT: &str = "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,simplifycfg";
const WITH_LOOPS: &str = "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,\
    loop-mssa(loop-rotate,licm),simplifycfg";
/// For loops without a poll. Bounds checks leave such a loop only after rotation, unswitching and `irce`,
/// which does not recognise them once `indvars` has rewritten them.
/// There is no `loop-idiom`, because `memcpy` and `memset` may tear elements.
const WITH_COUNTED_LOOPS: &str = "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,\
    correlated-propagation,loop-mssa(loop-rotate,licm,simple-loop-unswitch<nontrivial>,licm),simplifycfg,\
    instcombine<no-verify-fixpoint>,gvn,irce,loop(indvars),simplifycfg,loop-mssa(licm),loop(indvars),\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg";
const UNROLLING: &str = ",loop-unroll<O2;no-peeling;no-upperbound>,early-cse,simplifycfg";

/// Passes of the code generator that cost time and find next to nothing in this code.
const OPTIONS: &[&std::ffi::CStr] = &[
    c"jaot",
    c"-enable-misched=false",
    c"-disable-constant-hoisting",
    c"-disable-early-taildup",
    c"-disable-mergeicmps",
    c"-disable-postra-machine-licm",
    c"-disable-postra-machine-sink",
    c"-disable-ssc",
    c"-disable-x86-lea-opt",
    c"-no-stack-coloring",
    c"-x86-disable-avoid-SFB",
    // Unlike the rest: `sqrtsd` and its kin must never wait for the last round of a long loop.
    c"-partial-reg-update-clearance=1000",
    c"-undef-reg-clearance=1000",
    c"-x86-machine-combiner=false",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// What the function's heat and loops call for.
    Due,
    /// No pass that could merge accesses to the [frame](super::frame), and none that looks at loops.
    Least,
}

pub struct Backend {
    pub machine: TargetMachine,
    effort: Effort,
}

impl Backend {
    pub fn new(effort: Effort) -> Result<Self> {
        static INITIALIZED: std::sync::Once = std::sync::Once::new();
        INITIALIZED.call_once(|| {
            Target::initialize_x86(&InitializationConfig::default());
            raw::set_options(OPTIONS);
        });
        let triple = TargetTriple::create("x86_64-unknown-linux-gnu");
        let target = Target::from_triple(&triple).map_err(failure)?;
        let level = if effort == Effort::Least { OptimizationLevel::None } else { OptimizationLevel::Less };
        let machine = target.create_target_machine(&triple, "x86-64", "", level, RelocMode::PIC, CodeModel::Small);
        Ok(Self { machine: machine.context("LLVM cannot generate code for x86-64")?, effort })
    }

    /// Returns whether it has vectorised a loop.
    pub fn optimize(&self, llvm: FunctionValue, function: &Function) -> Result<bool> {
        let loops = Loops::of(function);
        let passes = match (loops, function.is_hot) {
            _ if self.effort == Effort::Least => LEAST.into(),
            (Loops::Counted, true) => [WITH_COUNTED_LOOPS, UNROLLING].concat(),
            (Loops::Counted, false) => WITH_COUNTED_LOOPS.into(),
            (Loops::Tight, _) | (Loops::Calling, true) => WITH_LOOPS.into(),
            (Loops::None, true) => HOT.into(),
            (Loops::None | Loops::Calling, false) => PLAIN.into(),
        };
        let options = PassBuilderOptions::create();
        options.set_loop_vectorization(true);
        options.set_loop_interleaving(true);
        llvm.run_passes(&passes, &self.machine, options).map_err(failure)?;
        if function.method.name == "<clinit>" && loops == Loops::None {
            // It runs once, so the code generator need not try.
            let context = llvm.get_type().get_context();
            for name in ["optnone", "noinline"] {
                llvm.add_attribute(
                    AttributeLoc::Function,
                    context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0),
                );
            }
        }
        let mut instructions = llvm.get_basic_block_iter().flat_map(|block| block.get_instructions());
        Ok(passes.contains("vectorize") && instructions.any(raw::is_vector))
    }
}

/// The most promising kind of loop that a function has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loops {
    None,
    /// It makes a call every time round, so nothing can be kept in registers.
    Calling,
    Tight,
    /// It has no poll.
    Counted,
}

impl Loops {
    fn of(function: &Function) -> Self {
        let order = Order::new(function);
        if !order.has_loops() {
            return Self::None;
        }
        let dominators = Dominators::new(&order);
        let has = |block: Block, is_wanted: fn(Op) -> bool| {
            function[block].instructions.iter().any(|&it| is_wanted(function[it].op))
        };
        let kinds = Loop::all(&order, &dominators).into_iter().map(|found| {
            let calls = found.every_round(&dominators).any(|block| has(block, |op| matches!(op, Op::Call(_))));
            match (calls, has(found.header, |op| op == Op::Poll)) {
                (true, _) => Self::Calling,
                (false, true) => Self::Tight,
                (false, false) => Self::Counted,
            }
        });
        kinds.max().unwrap_or(Self::Calling)
    }
}
