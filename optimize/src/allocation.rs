//! `new` comes before the constructor's arguments are computed. Moving it down to the object's first use means that
//! the object is still young when its fields are first written, so those stores need no write barrier.
//!
//! An `OutOfMemoryError` then comes later too. That is sound across calls, since any of them could have thrown it, but
//! not across a lock or a write to memory that is older than the object.

use jaot_classfile::Storage;

use jaot_abi::object::MAX_YOUNG_SIZE;
use jaot_ir::{Access, Exit, Function, Location, Op, Value};

pub fn sink_and_drop_barriers(function: &mut Function) {
    for index in 0..function.blocks.len() {
        let mut instructions = std::mem::take(&mut function.blocks[index].instructions);
        let caught = instructions.pop_if(|_| matches!(function.blocks[index].exit, Exit::Catch(_)));
        let mut instructions = sink(function, instructions);
        drop_barriers(function, &instructions);
        instructions.extend(caught);
        function.blocks[index].instructions = instructions;
    }
}

fn sink(function: &Function, instructions: Vec<Value>) -> Vec<Value> {
    let mut sorted = Vec::with_capacity(instructions.len() + 1);
    let mut waiting = Vec::new();
    for value in instructions {
        if matches!(function[value].op, Op::New { .. }) {
            waiting.push(value);
        } else if !may_come_first(function, value) {
            sorted.extend(waiting.drain(..).chain([value]));
        } else {
            // The object that is written to goes last, so that it is the youngest.
            for argument in function[value].arguments.iter().rev() {
                sorted.extend(waiting.extract_if(.., |object| object == argument));
            }
            sorted.push(value);
        }
    }
    sorted.extend(waiting);
    sorted
}

fn may_come_first(function: &Function, value: Value) -> bool {
    let instruction = &function[value];
    let is_new = |&target: &Value| matches!(function[target].op, Op::New { .. } | Op::NewArray(_));
    match instruction.op {
        Op::Store(access) => access.location.argument_count() > 0 && is_new(&instruction.arguments[0]),
        Op::CompareExchange(_) | Op::Exchange(_) | Op::FetchAdd(_) | Op::Move => false,
        Op::MonitorEnter | Op::MonitorExit => false,
        _ => true,
    }
}

fn drop_barriers(function: &mut Function, instructions: &[Value]) {
    let mut youngest = None;
    for &value in instructions {
        let instruction = &mut function[value];
        match &mut instruction.op {
            Op::New { size, .. } => youngest = (*size <= MAX_YOUNG_SIZE).then_some(value),
            Op::Store(Access { location: Location::Field { fresh, .. }, storage: Storage::Reference, .. }) => {
                *fresh = youngest == Some(instruction.arguments[0]);
            }
            // A failed check does not come back.
            Op::Check { .. } => {}
            op if op.is_safepoint() => youngest = None,
            _ => {}
        }
    }
}
