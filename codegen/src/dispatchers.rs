//! Dispatchers: code that finds what a receiver runs for a virtual or an interface method, and jumps there.
//!
//! A call of one takes five bytes, where looking the method up in place takes up to eighty. One throws as if its caller
//! had, since it has no frame.

use std::mem::offset_of;

use jaot_abi::calls::{Entry, Helper};
use jaot_abi::object::CLASS_OFFSET;
use jaot_abi::record::{Secondary, VTABLE_OFFSET};
use jaot_abi::thread::ThreadState;

use super::assembler::Assembler;
use super::calls::ARGUMENTS;
use super::x86::Register::{self, R10, Rbx, Rdi, Rsi};
use super::x86::{Binary, Condition, Operand, Width};
use crate::machine_code::MachineCode;
use jaot_ir::{Function, Lookup, Symbol};

const RECEIVER: Register = ARGUMENTS[0];

/// It uses only the two registers that carry no argument.
pub fn dispatcher(lookup: Lookup) -> MachineCode {
    let mut code = Assembler::new(1);
    let (is_null, is_stranger) = (code.label(), code.label());
    code.cmp(Width::Qword, RECEIVER, Operand::Number(0));
    code.jump_if(Condition::EQUAL, is_null);
    code.mov(Width::Dword, Rbx, RECEIVER.at(CLASS_OFFSET));
    let class = |name| Operand::Absolute(Symbol::Class(name));
    let entry = match lookup {
        Lookup::Vtable(slot) => Rbx.at(VTABLE_OFFSET + size_of::<Entry>() as u32 * slot),
        Lookup::Interface { named, declaring, slot } => {
            code.find_secondary(R10, Rbx, named);
            code.cmp(Width::Dword, R10.at(offset_of!(Secondary, class)), class(named));
            code.jump_if(!Condition::EQUAL, is_stranger);
            if declaring != named {
                code.find_secondary(R10, Rbx, declaring);
            }
            code.mov(Width::Dword, R10, R10.at(offset_of!(Secondary, methods)));
            R10.at(size_of::<Entry>() as u32 * slot)
        }
    };
    code.extend(Width::Dword, true, Rbx, entry);
    code.binary(Binary::Add, Width::Qword, Rbx, Operand::Thread(offset_of!(ThreadState, code_base)));
    code.jump_to_register(Rbx);

    code.bind(is_null);
    code.jump_to_symbol(Symbol::Helper(Helper::ThrowNullPointer as u8));
    if let Lookup::Interface { named, .. } = lookup {
        code.bind(is_stranger);
        code.mov(Width::Qword, Rdi, RECEIVER);
        code.mov(Width::Dword, Rsi, class(named));
        code.jump_to_symbol(Symbol::Helper(Helper::ThrowNotImplemented as u8));
    }
    MachineCode { alignment: 16, ..code.finish(vec![Function::ENTRY], std::iter::empty()).code }
}
