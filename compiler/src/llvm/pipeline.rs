//! The target, and how much optimisation each function is worth.
//!
//! LLVM's time is nearly all of a build's, and most of its passes pay only in loops.

use anyhow::{Context, Result};
use inkwell::OptimizationLevel;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple};
use inkwell::values::FunctionValue;

use super::failure;
use crate::ssa::{Function, Op, Order};

const WITHOUT_LOOPS: &str = "early-cse<memssa>,simplifycfg";

const WITH_LOOPS: &str = "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,\
    loop-mssa(loop-rotate,licm),simplifycfg";

/// For loops without a poll. Bounds checks leave such a loop only after rotation, unswitching and `irce`.
/// There is no `loop-idiom`, because `memcpy` and `memset` may tear elements.
const WITH_COUNTED_LOOPS: &str = "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,\
    correlated-propagation,loop-mssa(loop-rotate,licm,simple-loop-unswitch<nontrivial>,licm),simplifycfg,\
    instcombine<no-verify-fixpoint>,gvn,loop(indvars),irce,simplifycfg,loop-mssa(licm),loop(indvars),\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg";

pub struct Backend {
    pub machine: TargetMachine,
}

impl Backend {
    pub fn new() -> Result<Self> {
        static INITIALIZED: std::sync::Once = std::sync::Once::new();
        INITIALIZED.call_once(|| Target::initialize_x86(&InitializationConfig::default()));
        let triple = TargetTriple::create("x86_64-unknown-linux-gnu");
        let target = Target::from_triple(&triple).map_err(failure)?;
        let level = OptimizationLevel::Less;
        let machine = target.create_target_machine(&triple, "x86-64", "", level, RelocMode::PIC, CodeModel::Small);
        Ok(Self { machine: machine.context("LLVM cannot generate code for x86-64")? })
    }

    pub fn optimize(&self, llvm: FunctionValue, function: &Function) -> Result<()> {
        let order = Order::new(function);
        let mut headers = order.blocks.iter().filter(|&&block| order.latches(block).next().is_some()).peekable();
        let passes = if headers.peek().is_none() {
            WITHOUT_LOOPS
        } else if headers.all(|&header| function[header].instructions.iter().any(|&it| function[it].op == Op::Poll)) {
            WITH_LOOPS
        } else {
            WITH_COUNTED_LOOPS
        };
        let options = PassBuilderOptions::create();
        options.set_loop_vectorization(true);
        options.set_loop_interleaving(true);
        llvm.run_passes(passes, &self.machine, options).map_err(failure)
    }
}
