//! The code that an instrumented function counts with. Each probe belongs to the builder's current position.

use jaot_abi::calls::leaf;
use jaot_abi::profile::Probe;
use jaot_classfile::Kind;
use jaot_ir::{Op, Symbol};

use crate::Class;
use crate::builder::Builder;
use crate::operand::Operand;

pub fn count<C: Class>(code: &mut Builder<C>, probe: Probe) {
    if let Some(counter) = data(code, probe) {
        code.increment(counter);
    }
}

pub fn count_receiver<C: Class>(code: &mut Builder<C>, receiver: Operand<C>) {
    if let Some(probe) = data(code, Probe::Receiver) {
        let arguments = [code.symbol(probe), code.class_of(receiver)];
        code.emit(Op::Leaf(leaf::NOTE_RECEIVER), &arguments, Some(Kind::Int));
    }
}

fn data<C: Class>(code: &Builder<C>, probe: Probe) -> Option<Symbol> {
    code.environment.instruments().then(|| Symbol::Probe(code.method().into(), code.bci(), probe))
}
