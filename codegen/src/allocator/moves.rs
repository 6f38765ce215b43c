//! Puts moves that are meant to happen at once into an order in which they can be made one by one.

use jaot_classfile::Kind;
use smallvec::{SmallVec, smallvec};

use super::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub kind: Kind,
    pub target: Place,
    pub source: Place,
}

pub type Moves = SmallVec<[Move; 8]>;

/// No two of the moves have one target. Those to memory that nothing waits for come first.
pub fn sequence(mut moves: Moves, scratch: impl Fn(Kind) -> Place, output: &mut Vec<Move>) {
    moves.retain(|it| it.target != it.source);
    moves.sort_unstable_by_key(|it| it.target);
    // For each move, the one that overwrites its source and so has to wait for it.
    let overwriter = |it: &Move| moves.binary_search_by_key(&it.source, |other| other.target).ok();
    let waiters: SmallVec<[Option<usize>; 8]> = moves.iter().map(overwriter).collect();
    // For each move, how many it waits for, or `None` once it has been made.
    let mut awaited: SmallVec<[Option<u32>; 8]> = smallvec![Some(0); moves.len()];
    waiters.iter().flatten().for_each(|&waiter| awaited[waiter] = awaited[waiter].map(|count| count + 1));

    for first in 0..moves.len() {
        let mut next = Some(first);
        while let Some(index) = next.filter(|&index| awaited[index] == Some(0)) {
            output.push(moves[index]);
            (awaited[index], next) = (None, waiters[index]);
            next.into_iter().for_each(|waiter| awaited[waiter] = awaited[waiter].map(|count| count - 1));
        }
    }
    // Only cycles are left.
    for first in 0..moves.len() {
        if awaited[first].take().is_some() {
            let spare = scratch(moves[first].kind);
            output.push(Move { target: spare, ..moves[first] });
            let rest = std::iter::successors(waiters[first], |&index| waiters[index]);
            output.extend(rest.map_while(|index| awaited[index].take().map(|_| moves[index])));
            output.push(Move { source: spare, ..moves[first] });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mapping_of_five_places_comes_out_right() {
        const COUNT: u32 = 5;
        for mapping in 0..COUNT.pow(COUNT) {
            let sources: Vec<u32> = (0..COUNT).map(|digit| mapping / COUNT.pow(digit) % COUNT).collect();
            let moves = (0..).zip(&sources).map(|(target, &source)| Move {
                kind: Kind::Int,
                target: Place::Slot(target),
                source: Place::Slot(source),
            });
            let (mut output, mut slots) = (Vec::new(), Vec::from_iter(0..=COUNT));
            sequence(moves.collect(), |_| Place::Slot(COUNT), &mut output);
            for step in output {
                let (Place::Slot(target), Place::Slot(source)) = (step.target, step.source) else { unreachable!() };
                slots[target as usize] = slots[source as usize];
            }
            assert_eq!(slots[..sources.len()], sources);
        }
    }
}
