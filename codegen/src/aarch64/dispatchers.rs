//! The code of a [dispatcher](crate::dispatcher).

use std::mem::offset_of;

use jaot_abi::calls::{Entry, Helper};
use jaot_abi::object::CLASS_OFFSET;
use jaot_abi::record::{ClassRecord, Secondary, VTABLE_OFFSET};
use jaot_classfile::Storage;
use jaot_ir::{ClassId, Lookup, Symbol};

use super::accesses::Address;
use super::encoding::{Flags, Logical, Operand, Shift, Width};
use super::jumps::Condition;
use super::registers::{RECEIVER, TARGET, X8, X16, X17};
use super::{Aarch64, Assembler};
use crate::MachineCode;
use crate::assembler::HOT_ALIGNMENT;
use crate::convention::Registers;

/// It uses only registers that carry no argument.
pub fn dispatcher(lookup: Lookup) -> MachineCode {
    let mut code = Assembler::new(0);
    let (is_null, is_stranger) = (code.label(), code.label());
    code.jump_if(Condition::zero(Width::X, RECEIVER), is_null);
    code.load(Storage::Int, TARGET, Address::Offset(RECEIVER, CLASS_OFFSET as i32));
    let entry = match lookup {
        Lookup::Vtable(slot) => Address::Offset(TARGET, (VTABLE_OFFSET + size_of::<Entry>() as u32 * slot) as i32),
        Lookup::Interface { named, declaring, slot } => {
            find_secondary(&mut code, named);
            code.load(Storage::Int, X16, Address::Offset(X17, offset_of!(Secondary, class) as i32));
            code.cmp(Width::W, X16, X8);
            code.jump_if(Condition::Flags(!Flags::EQUAL), is_stranger);
            if declaring != named {
                find_secondary(&mut code, declaring);
            }
            code.load(Storage::Int, TARGET, Address::Offset(X17, offset_of!(Secondary, methods) as i32));
            Address::Offset(TARGET, (size_of::<Entry>() as u32 * slot) as i32)
        }
    };
    code.locate_entry(Some(entry));
    code.ret();

    let give = |code: &mut Assembler, helper: Helper| {
        code.locate(TARGET, Address::Global(Symbol::Helper(helper as u8), 0));
        code.ret();
    };
    code.bind(is_null);
    give(&mut code, Helper::ThrowNullPointer);
    if let Lookup::Interface { .. } = lookup {
        code.bind(is_stranger);
        code.mov(Width::X, Aarch64::HELPER.integers[0], RECEIVER);
        code.mov(Width::W, Aarch64::HELPER.integers[1], X8);
        give(&mut code, Helper::ThrowNotImplemented);
    }
    MachineCode { alignment: HOT_ALIGNMENT, ..code.finish_alone() }
}

/// Puts the interface in `x8`, and in `x17` where the receiver's class would list it: see
/// [`jaot_abi::record::secondary_offset`].
fn find_secondary(code: &mut Assembler, interface: ClassId) {
    let field = |offset: usize| Address::Offset(TARGET, offset as i32);
    code.mov(Width::W, X8, Operand::Absolute(Symbol::Class(interface)));
    code.load(Storage::Long, X17, field(offset_of!(ClassRecord, secondary_seed)));
    code.multiply(Width::X, X17, [X17, X8]);
    code.load(Storage::Int, X16, field(offset_of!(ClassRecord, secondary_mask)));
    code.logical(Logical::And, Width::X, X17, X16, Operand::Shifted(X17, Shift::Right, u32::BITS));
    code.load(Storage::Int, X16, field(offset_of!(ClassRecord, secondaries)));
    code.add(Width::W, X17, X17, X16);
}
