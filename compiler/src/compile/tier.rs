//! Chooses how a function is to run.

use jaot_codegen::Flow;
use jaot_ir::{Block, Function, Op, Order};

/// A class initialiser without loops runs each instruction once. From this many on, compiling it is not worth it.
const MAX_INITIALIZER_SIZE: usize = 1_500;
/// A larger function that is not hot is unlikely to be spending its time in one small loop.
const MAX_SIZE_AROUND_LOOP: usize = 150;
/// The share of a function's work that has to be in loops without calls, for LLVM to be worth its time.
const MIN_KERNEL_SHARE: f32 = 0.5;
/// A call counts as so many other instructions.
const CALL_WORK: f32 = 20.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tier {
    Interpreter,
    /// jaot's own back end.
    Codegen,
    Llvm,
}

impl Tier {
    /// If the build `is_quick`, LLVM gets nothing.
    pub fn of(function: &Function, is_quick: bool) -> Self {
        let size = function.instructions().count();
        if function.method.name == "<clinit>" {
            let runs_once = size >= MAX_INITIALIZER_SIZE && !Order::new(function).has_loops();
            return if runs_once { Self::Interpreter } else { Self::Codegen };
        }
        let may_pay =
            !is_quick && (function.is_hot || size <= MAX_SIZE_AROUND_LOOP) && Order::new(function).has_loops();
        if may_pay && !function.is_unwieldy() && is_kernel(function) { Self::Llvm } else { Self::Codegen }
    }
}

/// Whether a function does most of its work in loops that seldom call. Only there do values stay in registers long
/// enough for LLVM's unrolling, vectors and selection of instructions to show.
fn is_kernel(function: &Function) -> bool {
    let flow = Flow::new(function);
    let ops = |block: Block| function[block].instructions.iter().map(|&value| function[value].op);
    let is_call = |op: Op| matches!(op, Op::Call(_));
    let warm_blocks = || flow.order.blocks.iter().copied().filter(|&block| !flow.is_cold(block));
    let mut is_calling = vec![false; flow.loops.len()];
    for block in warm_blocks().filter(|&block| ops(block).any(is_call)) {
        flow.loops_around(block).for_each(|index| is_calling[index] = true);
    }
    let (mut in_kernels, mut in_all) = (0.0, 0.0);
    for block in warm_blocks() {
        let work = flow.frequency(block) * ops(block).map(|op| if is_call(op) { CALL_WORK } else { 1.0 }).sum::<f32>();
        in_all += work;
        in_kernels += flow.innermost(block).filter(|&index| !is_calling[index]).map_or(0.0, |_| work);
    }
    in_kernels > MIN_KERNEL_SHARE * in_all
}
