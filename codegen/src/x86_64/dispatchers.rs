//! The code of a [dispatcher](crate::dispatcher). A site takes seven bytes, where looking the method up in place takes up to
//! eighty.

use std::mem::offset_of;

use jaot_abi::calls::{Entry, Helper};
use jaot_abi::object::CLASS_OFFSET;
use jaot_abi::record::{ClassRecord, Secondary, VTABLE_OFFSET};
use jaot_ir::{ClassId, Lookup, Symbol};

use super::Assembler;
use super::encoding::{Binary, Condition, Memory, Operand, Shift, Width};
use super::registers::{R10, RDI, RECEIVER, RSI, TARGET};
use crate::MachineCode;
use crate::assembler::HOT_ALIGNMENT;

/// It uses only the two registers that carry no argument.
pub fn dispatcher(lookup: Lookup) -> MachineCode {
    let mut code = Assembler::new(0);
    let (is_null, is_stranger) = (code.label(), code.label());
    code.cmp(Width::Qword, RECEIVER, Operand::Number(0));
    code.jump_if(Condition::EQUAL, is_null);
    code.mov(Width::Dword, TARGET, Memory::at(RECEIVER, CLASS_OFFSET as i32));
    let entry = match lookup {
        Lookup::Vtable(slot) => Memory::at(TARGET, (VTABLE_OFFSET + size_of::<Entry>() as u32 * slot) as i32),
        Lookup::Interface { named, declaring, slot } => {
            find_secondary(&mut code, named);
            code.cmp(Width::Dword, Memory::at(R10, offset_of!(Secondary, class) as i32), record_of(named));
            code.jump_if(!Condition::EQUAL, is_stranger);
            if declaring != named {
                find_secondary(&mut code, declaring);
            }
            code.mov(Width::Dword, R10, Memory::at(R10, offset_of!(Secondary, methods) as i32));
            Memory::at(R10, (size_of::<Entry>() as u32 * slot) as i32)
        }
    };
    code.locate_entry(entry);
    code.ret();

    let give = |code: &mut Assembler, helper: Helper| {
        code.lea(Width::Qword, TARGET, Operand::Global(Symbol::Helper(helper as u8), 0));
        code.ret();
    };
    code.bind(is_null);
    give(&mut code, Helper::ThrowNullPointer);
    if let Lookup::Interface { named, .. } = lookup {
        code.bind(is_stranger);
        code.mov(Width::Qword, RDI, RECEIVER);
        code.mov(Width::Dword, RSI, record_of(named));
        give(&mut code, Helper::ThrowNotImplemented);
    }
    MachineCode { alignment: HOT_ALIGNMENT, ..code.finish_alone() }
}

fn record_of(class: ClassId) -> Operand {
    Operand::Absolute(Symbol::Class(class))
}

/// Puts in `r10` where the receiver's class would list the interface: see [`jaot_abi::record::secondary_offset`].
fn find_secondary(code: &mut Assembler, interface: ClassId) {
    let field = |offset: usize| Memory::at(TARGET, offset as i32);
    code.multiply_by_constant(Width::Qword, R10, field(offset_of!(ClassRecord, secondary_seed)), record_of(interface));
    code.shift(Shift::Right, Width::Qword, R10, Some(u32::BITS));
    code.binary(Binary::And, Width::Dword, R10, field(offset_of!(ClassRecord, secondary_mask)));
    code.binary(Binary::Add, Width::Dword, R10, field(offset_of!(ClassRecord, secondaries)));
}
