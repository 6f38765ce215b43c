//! [Objects](Symbol::Object) that are constants to the passes, but that the collector moves. Each use reads the root
//! slot that holds one, so none is ever live at a safepoint.

use jaot_classfile::{Kind, Storage};
use jaot_ir::{Access, Block, Const, Function, Location, Op, Symbol, Type, Value};

pub fn load_objects(function: &mut Function) {
    if !(0..function.values.len()).any(|index| object(function, Value::from_index(index)).is_some()) {
        return;
    }
    for block in (0..function.blocks.len()).map(Block::from_index) {
        let mut instructions = Vec::new();
        for value in std::mem::take(&mut function[block].instructions) {
            let mut arguments = std::mem::take(&mut function[value].arguments);
            load_among(function, &mut arguments, &mut instructions);
            function[value].arguments = arguments;
            instructions.push(value);
        }
        let mut exit = std::mem::take(&mut function[block].exit);
        load_among(function, exit.operands_mut(), &mut instructions);
        (function[block].instructions, function[block].exit) = (instructions, exit);
    }
}

fn object(function: &Function, value: Value) -> Option<Symbol> {
    match function.constant(value)? {
        Const::Symbol(symbol @ Symbol::Object(..)) => Some(symbol),
        _ => None,
    }
}

fn load_among(function: &mut Function, operands: &mut [Value], instructions: &mut Vec<Value>) {
    for operand in operands {
        if let Some(block) = object(function, *operand) {
            let slot = Access::plain(Location::Static { block, offset: 0 }, Storage::Reference);
            *operand = function.add_value(Op::Load(slot), &[], Some(Kind::Reference));
            function[*operand].known = Type::NON_NULL;
            instructions.push(*operand);
        }
    }
}
