//! The [glue](crate::glue) for x86-64.

use std::mem::offset_of;

use jaot_abi::calls::{ENTER_SYMBOL, ENTRY_CHECK_SYMBOL, HELPER_SYMBOL, MethodId, STATIC_VALUES_SYMBOL, routine};
use jaot_abi::processor::x86_64::JUMP_SIZE;
use jaot_abi::thread::ThreadState;
use jaot_ir::Symbol;

use crate::glue::{Glue, Stub, Writer};
use crate::{Field, MachineCode};

pub const GLUE: Glue = Glue {
    padding: INT3,
    jump_size: JUMP_SIZE as u32,
    room: 0,
    stub_size: 16,
    stub,
    entry_check,
    veneer: None,
    choice: Some(choice),
};

const INT3: u8 = 0xcc;
const MOV_R10: &[u8] = &[0x49, 0xba];
const MOV_R10D: &[u8] = &[0x41, 0xba];
const MOV_R11D: &[u8] = &[0x41, 0xbb];
const CMP_THREAD_BYTE: &[u8] = &[0x65, 0x80, 0x3c, 0x25];
const CMP_RSP_THREAD: &[u8] = &[0x65, 0x48, 0x3b, 0x24, 0x25];
const CALL: &[u8] = &[0xe8];
const JBE_SHORT: u8 = 0x76;
const JNE: &[u8] = &[0x0f, 0x85];
const JMP: &[u8] = &[0xe9];
const JMP_INDIRECT: &[u8] = &[0xff, 0x25];

fn stub(stub: Stub) -> MachineCode {
    let start = Writer::default;
    let with_method = |id: MethodId| start().bytes(MOV_R10).bytes(&id.to_bits().to_le_bytes());
    let (code, jump, target, offset) = match stub {
        Stub::Enter(id) => (with_method(id), JMP, ENTER_SYMBOL, 0),
        Stub::Gate(id, cell) => (with_method(id), JMP_INDIRECT, STATIC_VALUES_SYMBOL, cell),
        Stub::Helper(number) => (start().bytes(MOV_R11D).words(&[number.into()]), JMP, HELPER_SYMBOL, 0),
        Stub::Initialize(class) => {
            (start().bytes(MOV_R10D).naming(0, Field::Word, Symbol::Class(class), 0), JMP, routine::INITIALIZE, 0)
        }
        Stub::Import(name) => (start(), JMP, name, 0),
    };
    relative(code, jump, target, offset).finish(1)
}

fn entry_check() -> MachineCode {
    const SIZE: i8 = 16;
    let code = relative(Writer::default(), CALL, ENTRY_CHECK_SYMBOL, 0).entry();
    let code = code.bytes(CMP_RSP_THREAD).words(&[offset_of!(ThreadState, stack_limit) as u32]);
    code.bytes(&[JBE_SHORT, -SIZE as u8]).finish(1)
}

fn choice(portable: i32, wide: i32) -> MachineCode {
    // Where each jump ends.
    const ENDS: [i32; 2] = [15, 20];
    let flag = offset_of!(ThreadState, has_wide_vectors) as u32;
    let code = Writer::default().bytes(CMP_THREAD_BYTE).words(&[flag]).bytes(&[0]);
    code.bytes(JNE).words(&[(wide - ENDS[0]) as u32]).bytes(JMP).words(&[(portable - ENDS[1]) as u32]).finish(1)
}

/// Adds an instruction that ends with a distance, which counts from that end.
fn relative(code: Writer, opcode: &[u8], target: &'static str, offset: u32) -> Writer {
    code.bytes(opcode).naming(0, Field::Word, Symbol::Runtime(target), offset as i32 - size_of::<u32>() as i32)
}
