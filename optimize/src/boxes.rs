//! Keeps the vector API's values in registers. The front end makes a [box](Boxing) of each, and most are never used.
//!
//! Both passes are sound because a box is value-based and never changes. One that is made somewhere else than it stood
//! throws its `OutOfMemoryError` from there, past this function's handlers. So the function must take no lock.

use jaot_abi::object::{ELEMENTS_OFFSET, size_shift};
use jaot_classfile::{Kind, Storage};
use jaot_ir::{
    Access, Block, Boxing, Const, Dominators, Frequencies, Function, Instruction, Location, Loop, Op, Order, PART_SIZE,
    Value,
};
use rustc_hash::FxHashMap;

use crate::substitution::{Substitution, retain_instructions};

/// The arguments of a box before its parts.
const HEAD: usize = 2;

/// Where boxes of one class meet, passes their parts along, and reads the parts of any box from its arguments.
pub fn open(function: &mut Function) -> bool {
    if !function.instructions().any(|instruction| matches!(instruction.op, Op::Box(_))) {
        return false;
    }
    let (order, mut substitution) = (Order::new(function), Substitution::default());
    for (block, position, model) in meetings(function, &order) {
        let (parameter, model) = (function[block].parameters[position], function[model].clone());
        for &from in order.predecessors(block) {
            let incoming = function[from].exit.operands()[position];
            let parts = load_parts(function, from, incoming, &model);
            function[from].exit.jump_arguments().extend(parts);
        }
        let parts = model.arguments[HEAD..].iter().map(|_| function.add_parameter(block, Kind::Double));
        let arguments = model.arguments[..HEAD].iter().copied().chain(parts).collect();
        let remade = add(function, Instruction { arguments, ..model });
        function[block].instructions.insert(0, remade);
        substitution.replace(parameter, remade);
    }
    substitution.apply(function);

    let mut substitution = Substitution::default();
    for &block in &order.blocks {
        retain_instructions(function, block, |function, value| {
            boxed_part(function, value).map(|part| substitution.replace(value, part)).is_none()
        });
    }
    substitution.apply(function);
    true
}

/// The parameters that a box may come to, and that nothing but objects of its class can: each by its block and position,
/// with that box.
fn meetings(function: &Function, order: &Order) -> Vec<(Block, usize, Value)> {
    let (mut models, mut found) = (FxHashMap::<Value, Value>::default(), Vec::new());
    loop {
        let before = found.len();
        for &block in &order.blocks[1..] {
            for (position, &parameter) in function[block].parameters.iter().enumerate() {
                let known = function[parameter].known;
                let model_of = |&from: &Block| {
                    let incoming = function[from].exit.operands()[position];
                    let model = models.get(&incoming).copied().unwrap_or(incoming);
                    matches!(function[model].op, Op::Box(it) if known.exact_class() == Some(it.class)).then_some(model)
                };
                let model = order.predecessors(block).iter().find_map(model_of).filter(|_| !known.may_be_null());
                if let Some(model) = model.filter(|_| !models.contains_key(&parameter)) {
                    models.insert(parameter, model);
                    found.push((block, position, model));
                }
            }
        }
        if found.len() == before {
            return found;
        }
    }
}

fn add(function: &mut Function, instruction: Instruction) -> Value {
    function.values.push(instruction);
    Value::from_index(function.values.len() - 1)
}

fn payload(Boxing { holder, offset, .. }: Boxing) -> Access {
    Access::plain(Location::Field { class: holder, offset, fresh: false }, Storage::Reference)
}

/// How a box is made, and for each of its parts the size and the offset in the payload.
fn layout(function: &mut Function, model: &Instruction) -> (Boxing, u8, Vec<Value>) {
    let Op::Box(boxing) = model.op else { unreachable!("it is a box") };
    let length = function.int_constant(model.arguments[1]).expect("a box has a constant length") as usize;
    let offsets = (0..model.arguments.len() - HEAD).map(|part| ELEMENTS_OFFSET as usize + part * PART_SIZE);
    let offsets = offsets.map(|offset| function.add_constant(Const::Long(offset as i64))).collect();
    (boxing, (length << size_shift(boxing.element)).min(PART_SIZE) as u8, offsets)
}

/// Reads them at the end of a block, from an object that is like the model.
fn load_parts(function: &mut Function, block: Block, object: Value, model: &Instruction) -> Vec<Value> {
    let (boxing, size, offsets) = layout(function, model);
    let array = function.add_value(Op::Load(payload(boxing)), &[object], Some(Kind::Reference));
    let load = |offset| function.add_value(Op::LoadPart(size), &[array, offset], Some(Kind::Double));
    let parts: Vec<_> = offsets.into_iter().map(load).collect();
    function[block].instructions.extend([array].iter().chain(&parts));
    parts
}

/// What an instruction reads, if that is a part of a box. Nothing else reads a payload in parts.
fn boxed_part(function: &Function, value: Value) -> Option<Value> {
    let (Op::LoadPart(_), &[array, offset]) = (function[value].op, &function[value].arguments[..]) else { return None };
    let made = &function[*function[array].arguments.first()?];
    let (Op::Box(boxing), Some(Const::Long(offset))) = (made.op, function.constant(offset)) else { return None };
    let part = (function[array].op == Op::Load(payload(boxing))).then(|| offset as usize - ELEMENTS_OFFSET as usize)?;
    Some(made.arguments[HEAD + part / PART_SIZE])
}

/// Allocates the boxes that are left: in each block that uses one, unless those run more often than its own does.
pub fn allocate(function: &mut Function) {
    if !function.instructions().any(|instruction| matches!(instruction.op, Op::Box(_))) {
        return;
    }
    let order = Order::new(function);
    let frequencies = Frequencies::new(function, &order, &Loop::all(&order, &Dominators::new(&order)));
    let mut savings = FxHashMap::<Value, f32>::default();
    for &block in &order.blocks {
        let data = &function[block];
        let is_box = |value: &&Value| matches!(function[**value].op, Op::Box(_));
        savings.extend(data.instructions.iter().filter(is_box).map(|&made| (made, frequencies[block])));
        let uses = data.instructions.iter().flat_map(|&value| &function[value].arguments).chain(data.exit.operands());
        let mut used: Vec<_> = uses.filter(is_box).collect();
        used.sort_unstable();
        used.dedup();
        used.into_iter().for_each(|made| *savings.get_mut(made).expect("it dominates its uses") -= frequencies[block]);
    }
    let mut in_place = Substitution::default();
    for &block in &order.blocks {
        let (mut written, mut copies) = (Vec::new(), FxHashMap::default());
        let mut supply = |function: &mut Function, written: &mut Vec<Value>, operand: Value| match savings.get(&operand)
        {
            Some(&saving) if saving > 0.0 => *copies.entry(operand).or_insert_with(|| make(function, written, operand)),
            _ => operand,
        };
        for value in std::mem::take(&mut function[block].instructions) {
            match savings.get(&value) {
                Some(&saving) if saving > 0.0 => {}
                Some(_) => in_place.replace(value, make(function, &mut written, value)),
                None => {
                    for index in 0..function[value].arguments.len() {
                        function[value].arguments[index] =
                            supply(function, &mut written, function[value].arguments[index]);
                    }
                    written.push(value);
                }
            }
        }
        for index in 0..function[block].exit.operands().len() {
            let supplied = supply(function, &mut written, function[block].exit.operands()[index]);
            function[block].exit.operands_mut()[index] = supplied;
        }
        function[block].instructions = written;
    }
    in_place.apply(function);
}

fn make(function: &mut Function, written: &mut Vec<Value>, boxed: Value) -> Value {
    let model = function[boxed].clone();
    let (boxing, size, offsets) = layout(function, &model);
    let array = function.add_value(Op::NewArray(boxing.element), &model.arguments[..HEAD], Some(Kind::Reference));
    function[array].frame = model.frame;
    written.push(array);
    for (offset, &part) in offsets.into_iter().zip(&model.arguments[HEAD..]) {
        written.push(function.add_value(Op::StorePart(size), &[array, offset, part], None));
    }
    let op = Op::New { class: boxing.class, size: boxing.size };
    let object = add(function, Instruction { op, arguments: Default::default(), ..model });
    let store = function.add_value(Op::Store(payload(boxing)), &[object, array], None);
    written.extend([object, store, function.add_value(Op::Publish, &[object], None)]);
    object
}
