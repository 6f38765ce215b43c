//! Lets [escape analysis](super::escape) see through merges.
//!
//! Where new objects meet in a block's parameter and are only read afterwards, as a value that a loop accumulates is,
//! their fields can meet instead. Each object is then left with uses in its own function's straight code alone.

use jaot_classfile::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::substitution::{Substitution, retain_instructions};
use jaot_ir::{Access, Block, Const, Exit, Function, Op, Order, Predicate, Value};

/// Returns whether it changed anything.
pub fn split(function: &mut Function) -> bool {
    let order = Order::new(function);
    let mut changed = false;
    for web in find_webs(function, &order) {
        split_web(function, &order, &web);
        changed = true;
    }
    changed
}

/// Parameters that only ever hold objects of one class that this function makes, with the fields read from them.
#[derive(Default)]
struct Web {
    parameters: Vec<(Block, usize, Value)>,
    fields: Vec<Access>,
}

fn field_of(op: Op) -> Option<Access> {
    op.private_field().filter(|_| matches!(op, Op::Load(_)))
}

fn is_null_test(function: &Function, value: Value) -> bool {
    let test = &function[value];
    test.op == Op::Test(Predicate::Equal) && function.constant(test.arguments[1]) == Some(Const::Null)
}

fn find_webs(function: &Function, order: &Order) -> Vec<Web> {
    let mut groups = petgraph::unionfind::UnionFind::<usize>::new(function.values.len());
    let mut parameters = Vec::new();
    let mut members = Vec::new();
    for &block in &order.blocks[1..] {
        for (position, &parameter) in function[block].parameters.iter().enumerate() {
            if function.kind(parameter) == Kind::Reference {
                parameters.push((block, position, parameter));
                for &from in order.predecessors(block) {
                    let incoming = function[from].exit.operands()[position];
                    groups.union(parameter.index(), incoming.index());
                    members.push(incoming);
                }
            }
        }
    }
    let group = |value: Value| groups.find(value.index());
    let mut spoiled: FxHashSet<usize> = function[Function::ENTRY].parameters.iter().map(|&it| group(it)).collect();
    let mut classes = FxHashMap::default();
    for member in members {
        match function[member].op {
            Op::Parameter => {}
            Op::New { class, .. } if *classes.entry(group(member)).or_insert(class) == class => {}
            _ => _ = spoiled.insert(group(member)),
        }
    }
    let mut webs: FxHashMap<usize, Web> = FxHashMap::default();
    for parameter in parameters.into_iter().filter(|it| !spoiled.contains(&group(it.2))) {
        webs.entry(group(parameter.2)).or_default().parameters.push(parameter);
    }
    if webs.is_empty() {
        return Vec::new();
    }
    for &block in &order.blocks {
        for &value in &function[block].instructions {
            let instruction = &function[value];
            // An object that is written only in the block that makes it cannot change after a merge.
            let is_building = matches!(instruction.op, Op::Store(_))
                && instruction.op.private_field().is_some()
                && webs.contains_key(&group(instruction.arguments[0]))
                && function[block].instructions.contains(&instruction.arguments[0]);
            let field = field_of(instruction.op);
            let is_harmless =
                is_building || field.is_some() || instruction.op == Op::Publish || is_null_test(function, value);
            for &escaping in &instruction.arguments[usize::from(is_harmless)..] {
                webs.remove(&group(escaping));
            }
            if let Some(field) = field
                && let Some(web) = webs.get_mut(&group(instruction.arguments[0]))
                && !web.fields.contains(&field)
            {
                web.fields.push(field);
            }
        }
        if let Exit::Return(Some(result)) = function[block].exit {
            webs.remove(&group(result));
        }
    }
    let mut webs: Vec<_> = webs.into_values().collect();
    webs.sort_by_key(|web| web.parameters[0].2);
    webs
}

fn split_web(function: &mut Function, order: &Order, web: &Web) {
    let mut parts: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for &(block, _, parameter) in &web.parameters {
        parts.insert(parameter, web.fields.iter().map(|it| function.add_parameter(block, it.storage.kind())).collect());
    }
    for &(block, position, _) in &web.parameters {
        for &from in order.predecessors(block) {
            let incoming = function[from].exit.operands()[position];
            let values = parts.get(&incoming).cloned().unwrap_or_else(|| {
                let load =
                    |&field: &Access| function.add_value(Op::Load(field), &[incoming], Some(field.storage.kind()));
                let loads: Vec<_> = web.fields.iter().map(load).collect();
                function[from].instructions.extend(&loads);
                loads
            });
            function[from].exit.jump_arguments().extend(values);
        }
    }
    let mut substitution = Substitution::default();
    let never = function.add_constant(Const::Int(0));
    for &block in &order.blocks {
        retain_instructions(function, block, |function, value| {
            let Some(parts) = function[value].arguments.first().and_then(|object| parts.get(object)) else {
                return true;
            };
            let field = field_of(function[value].op).and_then(|field| web.fields.iter().position(|&it| it == field));
            substitution.replace(value, field.map_or(never, |field| parts[field]));
            false
        });
    }
    substitution.apply(function);
}
