//! Chooses how a function is to run.

use jaot_classfile::Kind;
use jaot_codegen::Flow;
use jaot_ir::{Block, Function, Loop, Op, Order};

/// A class initialiser without loops runs each instruction once. From this many on, compiling it is not worth it.
const MAX_INITIALIZER_SIZE: usize = 1_500;
/// A larger function that is not hot is unlikely to be spending its time in one small loop.
const MAX_SIZE_AROUND_LOOP: usize = 150;
/// The share of a function's work that has to be in numeric loops, for LLVM to be worth its time. That time grows with
/// the function, so the share does too: from the first of these to the second, which it reaches at [`LARGE_SIZE`].
const MIN_KERNEL_SHARES: [f32; 2] = [0.3, 0.9];
const LARGE_SIZE: f32 = 1_000.0;
/// A slow operation counts as so many others.
const SLOW_WORK: f32 = 20.0;
/// The rounds that a numeric loop makes on average. Without a profile, one with few ways out is taken to make more.
const MIN_ROUNDS: f32 = 4.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tier {
    Interpreter,
    /// jaot's own back end.
    Codegen,
    Llvm,
}

impl Tier {
    pub fn of(function: &Function, avoids_llvm: bool) -> Self {
        let size = function.instructions().count();
        if function.method.name == "<clinit>" {
            let runs_once = size >= MAX_INITIALIZER_SIZE && !Order::new(function).has_loops();
            return if runs_once { Self::Interpreter } else { Self::Codegen };
        }
        let may_pay =
            !avoids_llvm && (function.is_hot || size <= MAX_SIZE_AROUND_LOOP) && Order::new(function).has_loops();
        if may_pay && !function.is_unwieldy() && is_kernel(function, size) { Self::Llvm } else { Self::Codegen }
    }
}

/// Whether a function does much of its work in loops that LLVM makes faster.
fn is_kernel(function: &Function, size: usize) -> bool {
    let flow = Flow::new(function);
    let work = |&block: &Block| {
        let costs = ops(function, block).map(|op| if is_slow(op) { SLOW_WORK } else { 1.0 });
        flow.frequency(block) * costs.sum::<f32>()
    };
    let failing = flow.order.failing_blocks(function);
    let numeric =
        flow.loops.iter().filter(|found| is_numeric(function, &flow, found, |it| failing.contains(it.index())));
    let in_kernels: f32 = numeric.flat_map(|found| &found.blocks).map(work).sum();
    let [least, most] = MIN_KERNEL_SHARES;
    let share = least + (most - least) * (size as f32 / LARGE_SIZE).min(1.0);
    in_kernels > share * flow.order.blocks.iter().map(work).sum::<f32>()
}

/// Whether a loop only computes, for long enough that vectors and unrolling pay. They need one way out, so a search does
/// not count, and neither does a walk from object to object, which waits for memory. Floats gain from LLVM in any case.
fn is_numeric(function: &Function, flow: &Flow, found: &Loop, fails: impl Fn(Block) -> bool) -> bool {
    let warm_blocks = || found.blocks.iter().copied().filter(|&block| !flow.is_cold(block));
    let entered: f32 = found.entries.iter().map(|&entry| flow.frequency(entry)).sum();
    let is_tight = found.is_innermost
        && flow.frequency(found.header) >= MIN_ROUNDS * entered
        && !warm_blocks().flat_map(|block| ops(function, block)).any(is_slow);
    let successors = found.blocks.iter().flat_map(|&block| function[block].exit.successors());
    let exits = successors.filter(|&&next| !found.contains(next) && !fails(next)).count();
    let carried = || function[found.header].parameters.iter().map(|&parameter| function.kind(parameter));
    let is_counted = exits <= 1 && carried().all(|kind| kind != Kind::Reference);
    is_tight && (is_counted || carried().any(|kind| matches!(kind, Kind::Float | Kind::Double)))
}

fn ops(function: &Function, block: Block) -> impl Iterator<Item = Op> {
    function[block].instructions.iter().map(|&value| function[value].op)
}

/// Whether an operation takes far longer than arithmetic, whoever compiles it.
fn is_slow(op: Op) -> bool {
    use Op::*;
    let calls = matches!(op, Call(_) | Helper(_) | Leaf(_) | Pure(_) | Move | New { .. } | NewArray(_));
    calls || matches!(op, MonitorEnter | MonitorExit | CompareExchange(_) | Exchange(_) | FetchAdd(_))
}
