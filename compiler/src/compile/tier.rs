//! Chooses how a function is to run.

use jaot_ir::{Block, Dominators, Function, Loop, Op, Order};

/// A class initialiser without loops runs each instruction once. From this many on, compiling it is not worth it.
const MAX_INITIALIZER_SIZE: usize = 1_500;
/// A larger function that is not hot is unlikely to be spending its time in one small loop.
const MAX_SIZE_AROUND_LOOP: usize = 150;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tier {
    Interpreter,
    Baseline,
    Llvm,
}

impl Tier {
    /// If the build `is_quick`, LLVM gets only what the baseline generator cannot do.
    pub fn of(function: &Function, is_quick: bool) -> Self {
        let (order, size) = (Order::new(function), function.instructions().count());
        let is_initializer = function.method.name == "<clinit>";
        let has_kernel = || !is_initializer && size <= MAX_SIZE_AROUND_LOOP && has_loop_without_calls(function, &order);
        if is_initializer && size >= MAX_INITIALIZER_SIZE && !order.has_loops() {
            Self::Interpreter
        } else if jaot_codegen::supports(function)
            && (is_quick || function.is_unwieldy() || !function.is_hot && !has_kernel())
        {
            Self::Baseline
        } else {
            Self::Llvm
        }
    }
}

fn has_loop_without_calls(function: &Function, order: &Order) -> bool {
    let calls = |&block: &Block| function[block].instructions.iter().any(|&it| matches!(function[it].op, Op::Call(_)));
    order.has_loops() && Loop::all(order, &Dominators::new(order)).iter().any(|found| !found.blocks.iter().any(calls))
}
