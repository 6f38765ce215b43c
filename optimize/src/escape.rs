//! Escape analysis: an object that is only ever read, written and locked in this function needs no memory.
//! Its fields become SSA values and its locks disappear. So do the elements of a short array whose indices are all constants.
//!
//! That is sound if nothing else can look at the object, and the collector does look at two kinds: a `Reference`, whose
//! referent is accessed [opaquely](Op::private_field), and one with a finalizer, which escapes by being registered.

use jaot_classfile::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::substitution::{Substitution, retain_instructions};
use jaot_ir::{Block, Const, Exit, Function, Instruction, Location, Op, Order, Value};

const MAX_ARRAY_LENGTH: i32 = 16;

/// Returns whether it replaced any object.
pub fn replace_by_scalars(function: &mut Function) -> bool {
    let captives = find_captives(function);
    if captives.is_empty() {
        return false;
    }
    let order = Order::new(function);
    let mut substitution = Substitution::default();
    for captive in &captives {
        replace(function, captive, &order, &mut substitution);
    }
    substitution.apply(function);
    true
}

/// An allocation that does not escape.
struct Captive {
    object: Value,
    home: Block,
    /// The fields that are used, by offset, or the elements, by index.
    fields: Vec<(u32, Kind)>,
    /// The block of each instruction that uses it, and whether that is a load.
    uses: Vec<(Block, bool)>,
}

impl Captive {
    /// The blocks that its fields have to be brought into, since a load may follow.
    fn live_blocks(&self, order: &Order) -> FxHashSet<Block> {
        let mut pending: Vec<_> = self.uses.iter().filter(|&&(_, loads)| loads).map(|&(block, _)| block).collect();
        let mut live = FxHashSet::default();
        while let Some(block) = pending.pop() {
            if block != self.home && live.insert(block) {
                pending.extend(order.predecessors(block));
            }
        }
        live
    }
}

fn find_captives(function: &Function) -> Vec<Captive> {
    let mut captives = FxHashMap::default();
    for (index, block) in function.blocks.iter().enumerate() {
        for &object in block.instructions.iter().filter(|&&value| is_candidate(function, value)) {
            let home = Block::from_index(index);
            captives.insert(object, Captive { object, home, fields: Vec::new(), uses: Vec::new() });
        }
    }
    if captives.is_empty() {
        return Vec::new();
    }
    for (index, block) in function.blocks.iter().enumerate() {
        for instruction in block.instructions.iter().map(|&value| &function[value]) {
            let (op, field) = (instruction.op, accessed_field(function, instruction));
            let is_harmless = field.is_some() || matches!(op, Op::MonitorEnter | Op::MonitorExit | Op::Publish);
            for escaping in &instruction.arguments[usize::from(is_harmless)..] {
                captives.remove(escaping);
            }
            if is_harmless && let Some(captive) = captives.get_mut(&instruction.arguments[0]) {
                captive.uses.push((Block::from_index(index), matches!(op, Op::Load(_))));
                captive.fields.extend(field.filter(|field| !captive.fields.contains(field)));
            }
        }
    }
    for escaping in function.blocks.iter().flat_map(|block| block.exit.operands()) {
        captives.remove(escaping);
    }
    let mut captives: Vec<_> = captives.into_values().collect();
    captives.sort_by_key(|captive| captive.object);
    captives
}

fn is_candidate(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::New { .. }) || short_length(function, value).is_some()
}

fn short_length(function: &Function, array: Value) -> Option<i32> {
    let Op::NewArray(_) = function[array].op else { return None };
    function.int_constant(function[array].arguments[1]).filter(|length| (0..=MAX_ARRAY_LENGTH).contains(length))
}

/// An access to an element counts only if it is to a whole one that exists. Behind a failing check, it may not be.
fn accessed_field(function: &Function, instruction: &Instruction) -> Option<(u32, Kind)> {
    let (Op::Load(access) | Op::Store(access)) = instruction.op else { return None };
    let object = *instruction.arguments.first()?;
    let place = match (access.location, function[object].op) {
        (Location::Field { offset, .. }, Op::New { .. }) => instruction.op.private_field().map(|_| offset)?,
        (Location::Element(_), Op::NewArray(element)) if access.storage == element => {
            let (index, length) = (function.int_constant(instruction.arguments[1])?, short_length(function, object)?);
            (0..length).contains(&index).then_some(index as u32)?
        }
        _ => return None,
    };
    Some((place, access.storage.kind()))
}

/// Carries the fields' values through the blocks where they are live. Each merge there gets a parameter for each
/// field; those that prove needless are removed later.
fn replace(function: &mut Function, captive: &Captive, order: &Order, substitution: &mut Substitution) {
    let live = captive.live_blocks(order);
    let used = captive.uses.iter().map(|&(block, _)| block).chain([captive.home]);
    let mut blocks: Vec<_> = used.chain(live.iter().copied()).filter(|&block| order.is_reachable(block)).collect();
    blocks.sort_unstable_by_key(|&block| order.position(block));
    blocks.dedup();

    let kinds = || captive.fields.iter().map(|&(_, kind)| kind);
    let zeros: Vec<_> = kinds().map(|kind| function.add_constant(Const::zero(kind))).collect();
    let mut at_exit: FxHashMap<Block, Vec<Value>> = FxHashMap::default();
    for block in blocks {
        let mut values = match order.predecessors(block) {
            _ if !live.contains(&block) => zeros.clone(),
            [only] => at_exit[only].clone(),
            _ => kinds().map(|kind| function.add_parameter(block, kind)).collect(),
        };
        retain_instructions(function, block, |function, value| {
            let instruction = &function[value];
            if instruction.arguments.first() != Some(&captive.object) {
                // Unlike an instance, an array is never dead code, since its length may be negative.
                return value != captive.object || !matches!(instruction.op, Op::NewArray(_));
            }
            let field =
                accessed_field(function, instruction).and_then(|it| captive.fields.iter().position(|&own| own == it));
            match (field, instruction.op) {
                (Some(field), Op::Store(_)) => values[field] = instruction.arguments[instruction.arguments.len() - 1],
                (Some(field), _) => substitution.replace(value, values[field]),
                (None, _) => {}
            }
            false
        });
        at_exit.insert(block, values);
    }
    for (block, values) in at_exit {
        if let Exit::Jump(target, arguments) = &mut function[block].exit
            && order.predecessors(*target).len() > 1
            && live.contains(target)
        {
            arguments.extend(values);
        }
    }
}
