//! Instructions that only the runtime can link: see [`LinkCell`](jaot_abi::calls::LinkCell).

use jaot_classfile::Kind;

use super::emit::values;
use super::state::Operand;
use super::{Flow, Translator};
use jaot_ir::{Callee, Op, Value};

impl Translator<'_> {
    /// Leaves the current instruction, which has this effect on the stack, to the runtime.
    pub(super) fn link_late(&mut self, operands: impl IntoIterator<Item = Kind>, result: Option<Kind>) -> Flow {
        let operands = self.pop_all(operands)?;
        if let Some(result) = self.call_linked(&operands, result) {
            self.push(result);
        }
        Ok(())
    }

    pub(super) fn call_linked(&mut self, operands: &[Operand], result: Option<Kind>) -> Option<Operand> {
        let cell = self.function.cells;
        self.function.cells += 1;
        let entry = self.compute(Op::Link(cell), &[], Kind::Int);
        let appendix = self.compute(Op::Appendix(cell), &[], Kind::Reference);
        self.call_entry(entry, &[values(operands), vec![appendix]].concat(), result)
    }

    pub(super) fn call_entry(&mut self, entry: Value, arguments: &[Value], result: Option<Kind>) -> Option<Operand> {
        let call = self.emit(Op::Call(Callee::Indirect), &[&[entry], arguments].concat(), result);
        result.map(|_| Operand::plain(call))
    }
}
