//! The [glue](crate::glue) for arm64.

use jaot_abi::calls::{ENTER_SYMBOL, ENTRY_CHECK_SYMBOL, HELPER_SYMBOL, MethodId, STATIC_VALUES_SYMBOL, routine};
use jaot_abi::processor::aarch64::{ADRP_X16, BEFORE_ENTRY, BR_X16, ENTRY_CHECK, INSTRUCTION_SIZE, LDR_X16_X16, ROOM};
use jaot_ir::Symbol;

use crate::glue::{Glue, Stub, Writer};
use crate::{Field, MachineCode};

pub const GLUE: Glue = Glue {
    // Four of them are `udf`.
    padding: 0,
    jump_size: INSTRUCTION_SIZE as u32,
    room: ROOM as u32,
    stub_size: (ROOM + 6 * INSTRUCTION_SIZE) as u32,
    stub,
    entry_check,
    veneer: Some(veneer),
    choice: None,
};

const MOVZ_W8: u32 = 0x5280_0008;
const MOVK_W8_HIGH: u32 = 0x72a0_0008;
const MOVZ_X8: u32 = 0xd280_0008;
const MOVK_X8: u32 = 0xf280_0008;
const MOVZ_W17: u32 = 0x5280_0011;
const ADD_X16_X16: u32 = 0x9100_0210;
const B: u32 = 0x1400_0000;

fn stub(stub: Stub) -> MachineCode {
    let code = Writer::default().bytes(&[0; ROOM]).entry();
    let branch = |code: Writer, target| code.naming(B, Field::Branch, Symbol::Runtime(target), 0);
    let code = match stub {
        Stub::Enter(id) => branch(with_method(code, id), ENTER_SYMBOL),
        Stub::Gate(id, cell) => {
            let (values, cell) = (Symbol::Runtime(STATIC_VALUES_SYMBOL), cell as i32);
            let code = with_method(code, id).naming(ADRP_X16, Field::Page, values, cell);
            code.naming(LDR_X16_X16, Field::PageOffset(3), values, cell).words(&[BR_X16])
        }
        Stub::Helper(number) => branch(code.words(&[MOVZ_W17 | u32::from(number) << 5]), HELPER_SYMBOL),
        Stub::Initialize(class) => {
            let class = Symbol::Class(class);
            branch(
                code.naming(MOVZ_W8, Field::Low, class, 0).naming(MOVK_W8_HIGH, Field::High, class, 0),
                routine::INITIALIZE,
            )
        }
        Stub::Import(name) => branch(code, name),
    };
    code.finish(INSTRUCTION_SIZE)
}

/// It takes an instruction for each quarter that is not zero, and a gate's method has none in its last.
fn with_method(code: Writer, id: MethodId) -> Writer {
    let quarter = |index: u32| u32::from((id.to_bits() >> (16 * index)) as u16);
    let rest = (1..4).filter(|&index| quarter(index) != 0).map(|index| MOVK_X8 | index << 21 | quarter(index) << 5);
    rest.fold(code.words(&[MOVZ_X8 | quarter(0) << 5]), |code, word| code.words(&[word]))
}

fn entry_check() -> MachineCode {
    let [keep_return_address, call, room @ ..] = BEFORE_ENTRY;
    let code = Writer::default().words(&[keep_return_address]);
    let code = code.naming(call, Field::Branch, Symbol::Runtime(ENTRY_CHECK_SYMBOL), 0);
    code.words(&room).entry().words(&ENTRY_CHECK).finish(INSTRUCTION_SIZE)
}

fn veneer(target: Symbol) -> MachineCode {
    let code = Writer::default().naming(ADRP_X16, Field::Page, target, 0);
    code.naming(ADD_X16_X16, Field::PageOffset(0), target, 0).words(&[BR_X16]).finish(INSTRUCTION_SIZE)
}
