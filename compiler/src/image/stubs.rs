//! Stubs: a few x86-64 instructions that tell the runtime what it is being called for.

use std::mem::offset_of;

use jaot_abi::calls::{ENTER_SYMBOL, Entry, HELPER_SYMBOL, MethodId, STATIC_VALUES_SYMBOL, routine};
use jaot_abi::thread::ThreadState;

use super::{Builder, PADDING, STUB_ALIGNMENT, Target};
use crate::classes::{Method, Type};

const SIZE: usize = 16;
const MOV_R10: [u8; 2] = [0x49, 0xba];
const MOV_R10D: [u8; 2] = [0x41, 0xba];
const MOV_R11D: [u8; 2] = [0x41, 0xbb];
const CMP_THREAD_BYTE: [u8; 4] = [0x65, 0x80, 0x3c, 0x25];
const JNE: &[u8] = &[0x0f, 0x85];
const JMP: &[u8] = &[0xe9];
const JMP_INDIRECT: &[u8] = &[0xff, 0x25];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stub {
    Enter(Method),
    /// An interface's method, in the table of a class that has nothing to run for it.
    FailedSelection(Method),
    /// Like `Enter`, but it jumps through the cell of the method's gate.
    Gate(Method),
    Helper(u8),
    /// For the class with this record.
    Initialize(u32),
}

impl Builder {
    pub(super) fn stub(&mut self, stub: Stub) -> Entry {
        self.stubs.insert(stub);
        self.existing_stub(stub).expect("it was just added")
    }

    pub(super) fn existing_stub(&self, stub: Stub) -> Option<Entry> {
        self.stubs.get_index_of(&stub).map(|index| self.first_stub + (index * SIZE) as Entry)
    }

    /// Appends the entry of a method that has two versions.
    pub(super) fn choose_version(&mut self, portable: Entry, wide: Entry) -> Entry {
        let entry = self.align_text(STUB_ALIGNMENT) as Entry;
        let flag = (offset_of!(ThreadState, has_wide_vectors) as u32).to_le_bytes();
        self.code.text.extend([&CMP_THREAD_BYTE[..], &flag, &[0]].concat());
        for (jump, target) in [(JNE, wide), (JMP, portable)] {
            self.code.text.extend([jump, &[0; 4]].concat());
            self.patch(self.code.text.len() as u32 - 4, Target::Code(target), -4);
        }
        entry
    }

    pub(super) fn write_stubs(&mut self) {
        let mut written = 0;
        while let Some(&stub) = self.stubs.get_index(written) {
            let (load, next) = match stub {
                Stub::Enter(method) | Stub::FailedSelection(method) | Stub::Gate(method) => {
                    let id = MethodId::new(self.class(Type::Class(method.class)).record, method.index);
                    let id = MethodId { selection_failed: matches!(stub, Stub::FailedSelection(_)).into(), ..id };
                    ([&MOV_R10[..], &id.to_bits().to_le_bytes()].concat(), ENTER_SYMBOL)
                }
                Stub::Initialize(class) => ([&MOV_R10D[..], &class.to_le_bytes()].concat(), routine::INITIALIZE),
                Stub::Helper(number) => ([&MOV_R11D[..], &u32::from(number).to_le_bytes()].concat(), HELPER_SYMBOL),
            };
            let (jump, target) = match stub {
                Stub::Gate(method) => (JMP_INDIRECT, Target::Runtime(STATIC_VALUES_SYMBOL, self.gates[&method].cell)),
                _ => (JMP, Target::Runtime(next, 0)),
            };
            let start = self.code.text.len();
            self.code.text.extend([&load, jump, &[0; 4]].concat());
            self.patch(self.code.text.len() as u32 - 4, target, -4);
            self.code.text.resize(start + SIZE, PADDING);
            written += 1;
        }
        self.name_text_from(self.first_stub as u32, "jaot_stubs");
    }
}
