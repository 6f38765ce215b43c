//! Finds the types of the parameters of loops, such as that a counter is never negative.
//!
//! A walk *assumes* for each the type of what comes into the loop. If the jumps back pass nothing else, the assumption is
//! proved by induction. Otherwise it is widened, by leaps so that this ends soon, and the walk starts again.

use jaot_classfile::Kind;
use jaot_ir::{Classes, Dominators, Exit, Function, Order, Range, Type, Value};
use rustc_hash::FxHashMap;

use crate::knowledge::Knowledge;

/// Two walks usually do. If this many do not, nothing is concluded.
const MAX_WALKS: usize = 6;

/// Returns whether it has learnt anything about a loop's parameter.
pub fn find_types(function: &mut Function, classes: &dyn Classes) -> bool {
    let order = Order::new(function);
    if order.headers().all(|header| function[header].parameters.is_empty()) {
        return false;
    }
    let dominators = Dominators::new(&order);
    let mut assumed = FxHashMap::default();
    let Some(types) = (0..MAX_WALKS).find_map(|_| walk(function, classes, &order, &dominators, &mut assumed)) else {
        return false;
    };
    let has_learnt = assumed.keys().any(|&parameter| types[parameter.index()] != function[parameter].known);
    function.values.iter_mut().zip(types).for_each(|(instruction, known)| instruction.known = known);
    has_learnt
}

/// Gives the type of every value, if the assumptions held.
fn walk(
    function: &Function,
    classes: &dyn Classes,
    order: &Order,
    dominators: &Dominators,
    assumed: &mut FxHashMap<Value, Type>,
) -> Option<Vec<Type>> {
    let (mut knowledge, mut have_held) = (Knowledge::new(function, classes, order, dominators), true);
    for &block in &dominators.preorder {
        knowledge.enter_assuming(function, block, |parameter, entering| {
            *assumed.entry(parameter).and_modify(|old| *old = old.join(entering, classes)).or_insert(entering)
        });
        knowledge.visit_all(function, block);
        knowledge.leave(function, block);
        let Exit::Jump(header, ref arguments) = function[block].exit else { continue };
        let goes_back = order.position(header) <= order.position(block);
        for (&parameter, &argument) in function[header].parameters.iter().zip(arguments).filter(|_| goes_back) {
            let old = assumed.entry(parameter).or_insert(Type::Never);
            let new = widen(*old, old.join(knowledge.type_of(function, argument), classes), function.kind(parameter));
            have_held &= std::mem::replace(old, new) == new;
        }
    }
    have_held.then(|| knowledge.finish())
}

/// An end of a range that has moved goes on to where counters usually stop.
fn widen(old: Type, new: Type, kind: Kind) -> Type {
    let (Type::Integer(old), Type::Integer(new)) = (old, new) else { return new };
    let min =
        if new.min == old.min { old.min } else { [0, -1].into_iter().find(|&it| it <= new.min).unwrap_or(i64::MIN) };
    Type::integer(Range::new(min, if new.max == old.max { old.max } else { i64::MAX }), kind)
}
