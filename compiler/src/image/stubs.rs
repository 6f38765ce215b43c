//! The [stubs](jaot_codegen::Stub), which follow the functions. All take the same room, so one has its entry as soon as it
//! is asked for.

use jaot_abi::calls::{Entry, MethodId};
use jaot_ir::ClassId;

use super::Builder;
use crate::classes::{Method, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stub {
    Enter(Method),
    /// An interface's method, in the table of a class that has nothing to run for it.
    FailedSelection(Method),
    /// Like `Enter`, but it jumps through the cell of the method's gate.
    Gate(Method),
    Helper(u8),
    /// For a class that has its record already.
    Initialize(ClassId),
    Import(&'static str),
}

impl Builder {
    pub(super) fn stub(&mut self, stub: Stub) -> Entry {
        self.stubs.insert(stub);
        self.existing_stub(stub).expect("it was just added")
    }

    pub(super) fn existing_stub(&self, stub: Stub) -> Option<Entry> {
        let entry = |index| self.first_stub + (index as u32 * self.glue.stub_size + self.glue.room) as Entry;
        self.stubs.get_index_of(&stub).map(entry)
    }

    pub(super) fn write_stubs(&mut self) {
        let mut written = 0;
        while let Some(&stub) = self.stubs.get_index(written) {
            let mut id = |method: Method| MethodId::new(self.class(Type::Class(method.class)).record, method.index);
            let stub = match stub {
                Stub::Enter(method) => jaot_codegen::Stub::Enter(id(method)),
                Stub::FailedSelection(method) => {
                    jaot_codegen::Stub::Enter(MethodId { selection_failed: 1, ..id(method) })
                }
                Stub::Gate(method) => jaot_codegen::Stub::Gate(id(method), self.gates[&method].cell),
                Stub::Helper(number) => jaot_codegen::Stub::Helper(number),
                Stub::Initialize(class) => jaot_codegen::Stub::Initialize(class),
                Stub::Import(name) => jaot_codegen::Stub::Import(name),
            };
            let (start, code) = (self.code.text.len(), (self.glue.stub)(stub));
            assert!(code.bytes.len() <= self.glue.stub_size as usize && code.entry == self.glue.room);
            self.code.text.extend_from_slice(&code.bytes);
            self.code.text.resize(start + self.glue.stub_size as usize, self.glue.padding);
            self.relocate(&code, start as u32);
            written += 1;
        }
        self.name_text_from(self.first_stub as u32, "jaot_stubs");
    }
}
