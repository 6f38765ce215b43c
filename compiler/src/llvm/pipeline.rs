//! The target, and how much optimisation each function is worth.
//!
//! LLVM gets only functions that work in loops, and even so its time is much of a build's.

use anyhow::{Context, Result};
use inkwell::OptimizationLevel;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple};
use inkwell::values::FunctionValue;
use jaot_abi::processor::Processor;

use super::{failure, raw};
use jaot_ir::{Block, Dominators, Function, Loop, Op, Order};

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

pub struct Backend {
    pub processor: Processor,
    pub machine: TargetMachine,
}

impl Backend {
    pub fn new(processor: Processor) -> Result<Self> {
        static INITIALIZED: std::sync::Once = std::sync::Once::new();
        INITIALIZED.call_once(|| {
            Target::initialize_x86(&InitializationConfig::default());
            Target::initialize_aarch64(&InitializationConfig::default());
            raw::set_options(OPTIONS);
        });
        let triple = TargetTriple::create(processor.triple());
        let target = Target::from_triple(&triple).map_err(failure)?;
        // Each function names its own processor.
        let level = OptimizationLevel::Less;
        let machine = target.create_target_machine(&triple, "", "", level, RelocMode::PIC, CodeModel::Small);
        Ok(Self { processor, machine: machine.with_context(|| format!("LLVM cannot generate code for {processor}"))? })
    }

    /// Returns whether it has vectorised a loop.
    pub fn optimize(&self, llvm: FunctionValue, function: &Function) -> Result<bool> {
        let passes = match (has_counted_loop(function), function.is_hot) {
            (true, true) => [WITH_COUNTED_LOOPS, UNROLLING].concat(),
            (true, false) => WITH_COUNTED_LOOPS.into(),
            (false, _) => WITH_LOOPS.into(),
        };
        let options = PassBuilderOptions::create();
        options.set_loop_vectorization(true);
        options.set_loop_interleaving(true);
        llvm.run_passes(&passes, &self.machine, options).map_err(failure)?;
        let mut instructions = llvm.get_basic_block_iter().flat_map(|block| block.get_instructions());
        Ok(passes.contains("vectorize") && instructions.any(raw::is_vector))
    }
}

/// Whether some loop has no poll, and does not make a call in every round.
fn has_counted_loop(function: &Function) -> bool {
    let order = Order::new(function);
    let dominators = Dominators::new(&order);
    let has = |block: Block, is_wanted: fn(Op) -> bool| {
        function[block].instructions.iter().any(|&it| is_wanted(function[it].op))
    };
    Loop::all(&order, &dominators).iter().any(|found| {
        !has(found.header, |op| op == Op::Poll)
            && !found.every_round(&dominators).any(|block| has(block, |op| matches!(op, Op::Call(_))))
    })
}
