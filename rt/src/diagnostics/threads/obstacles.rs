//! Which locks threads wait for, who has those, and where that goes round in a circle.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::SYNCHRONIZER;
use crate::heap::safepoint::StoppedWorld;
use crate::object::Object;
use crate::thread::identity::{self, thread_id};
use crate::thread::status::Status;
use crate::thread::{lifecycle, monitor};
use crate::{class, field};

fn owner_of_synchronizer(object: Object<'_>) -> Option<Object<'_>> {
    object.is_instance_of(class!(SYNCHRONIZER)).then(|| object.get(field!(SYNCHRONIZER, "exclusiveOwnerThread")))?
}

/// The platform threads and the virtual ones that they carry, by the ids that they own monitors under.
pub struct Owners<'a, 's> {
    world: &'a StoppedWorld<'s>,
    /// Listed on first use, since most threads that are asked about wait for no one.
    by_id: OnceCell<FxHashMap<u32, Object<'s>>>,
}

impl<'a, 's> Owners<'a, 's> {
    pub fn new(world: &'a StoppedWorld<'s>) -> Self {
        Self { world, by_id: OnceCell::new() }
    }

    fn with_id(&self, id: u32) -> Option<Object<'s>> {
        let list = || {
            let threads = self.world.threads().flat_map(|it| [self.world.carrier_of(it), self.world.carried_by(it)]);
            threads.flatten().filter_map(|thread| Some((identity::owner_id_of(thread)?, thread))).collect()
        };
        (id != 0).then(|| self.by_id.get_or_init(list).get(&id).copied())?
    }
}

/// What a thread waits for, and who has it.
#[derive(Clone, Copy)]
pub struct Obstacle<'s> {
    pub object: Object<'s>,
    pub owner: Option<Object<'s>>,
}

impl<'s> Obstacle<'s> {
    pub fn of(owners: &Owners<'_, 's>, thread: Object<'s>) -> Option<Self> {
        let blocker = thread.get::<Option<Object>>(field!("java/lang/Thread", "parkBlocker"));
        let is_parked = matches!(Status::of(thread), Status::Parked | Status::ParkedTimed);
        if is_parked || identity::is_virtual(thread) && blocker.is_some() {
            return blocker.map(|object| Self { object, owner: owner_of_synchronizer(object) });
        }
        let (object, owner) = monitor::awaited_by(owners.world, lifecycle::peer_of(thread)?)?;
        Some(Self { object, owner: owners.with_id(owner) })
    }
}

/// The cycles of platform threads that each wait for the next: to enter a monitor, and perhaps to acquire a synchronizer.
pub fn deadlocks<'s>(owners: &Owners<'_, 's>, with_synchronizers: bool) -> Vec<Vec<Object<'s>>> {
    let all = lifecycle::platform_threads_in(owners.world);
    let positions: FxHashMap<_, _> = all.iter().enumerate().map(|(position, &it)| (thread_id(it), position)).collect();
    let blocker = |thread: Object<'s>| match Status::of(thread) {
        // It may have got the monitor, and not yet have woken.
        Status::Blocked => Obstacle::of(owners, thread)?.owner.filter(|&owner| owner != thread),
        Status::Parked | Status::ParkedTimed if with_synchronizers => Obstacle::of(owners, thread)?.owner,
        _ => None,
    };
    let next = all.iter().map(|&it| positions.get(&thread_id(blocker(it)?)).copied()).collect();
    cycles(next).into_iter().map(|cycle| cycle.into_iter().map(|position| all[position]).collect()).collect()
}

/// Those of a graph in which each node has at most one successor.
fn cycles(mut next: Vec<Option<usize>>) -> Vec<Vec<usize>> {
    let nodes = 0..next.len();
    let cycle_from = |start| {
        // Taking each edge away makes a path end where it meets itself, or an earlier one.
        let path: Vec<_> = std::iter::successors(Some(start), |&node: &usize| next[node].take()).collect();
        let (last, before) = path.split_last()?;
        Some(before[before.iter().position(|node| node == last)?..].to_vec())
    };
    nodes.filter_map(cycle_from).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_only_leads_to_a_cycle_is_not_on_it() {
        let next = vec![Some(2), Some(1), Some(3), Some(2), Some(0), None, Some(5)];
        assert_eq!(super::cycles(next), [vec![2, 3], vec![1]]);
    }
}
