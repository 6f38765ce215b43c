//! Keeps the addresses of a frame's slots out of registers, since a virtual thread's frames move during calls.
//!
//! The only memory that a function has in its frame is its [root array](super::roots). LLVM makes a value of a slot's
//! address in two ways: the optimiser may merge two accesses into one through a `phi` or a `select`, and so may the code
//! generator. [`seal`] runs between the two. It refuses what the first has merged, and makes each access volatile and
//! gives it an address of its own, so that the second can only turn it into one operand relative to the frame.

use inkwell::builder::Builder;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{FunctionValue, InstructionOpcode, InstructionValue, PointerValue};

use super::raw;

/// On arm64, a load reaches 4,096 slots. For any more, the code generator would keep an address among them in a register.
const MAX_SLOTS: u32 = 2_048;

/// Returns whether every use of the frame's memory is a load or a store at a constant offset.
pub fn seal<'ctx>(builder: &Builder<'ctx>, function: FunctionValue<'ctx>) -> bool {
    let entry = function.get_first_basic_block().expect("a function has an entry");
    let arrays: Vec<_> = entry.get_instructions().filter(|it| it.get_opcode() == InstructionOpcode::Alloca).collect();
    let is_small = |array: &InstructionValue| !matches!(array.get_allocated_type(), Ok(BasicTypeEnum::ArrayType(slots)) if slots.len() > MAX_SLOTS);
    arrays.iter().all(is_small)
        && arrays.into_iter().all(|array| {
            raw::users(array).into_iter().all(|user| match user.get_opcode() {
                InstructionOpcode::GetElementPtr => {
                    raw::has_constant_indices(user)
                        && raw::users(user).into_iter().all(|access| seal_access(builder, access, user))
                }
                // The record of where the array is, which makes no code.
                InstructionOpcode::Call => raw::calls(user, "llvm.experimental.stackmap"),
                _ => seal_access(builder, user, array),
            })
        })
}

fn seal_access<'ctx>(builder: &Builder<'ctx>, access: InstructionValue<'ctx>, address: InstructionValue<'ctx>) -> bool {
    let position = match access.get_opcode() {
        InstructionOpcode::Load => 0,
        InstructionOpcode::Store if !raw::has_operand(access, 0, address) => 1,
        _ => return false,
    };
    // Instructions are selected a block at a time, and what comes from another block comes in a register.
    if address.get_opcode() == InstructionOpcode::GetElementPtr {
        let copy = address.explicit_clone();
        builder.position_before(&access);
        builder.insert_instruction(&copy, None);
        access.set_operand(position, PointerValue::try_from(copy).expect("an address is a pointer"));
    }
    access.set_volatile(true).is_ok()
}
