//! Which locks threads wait for and hold. The world is stopped throughout.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::heap::safepoint::StoppedWorld;
use crate::object::Object;
use crate::thread::status::Status;
use crate::thread::{lifecycle, monitor};
use crate::{Env, class, field};

const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

fn owner_of_synchronizer(object: Object<'_>) -> Option<Object<'_>> {
    object.is_instance_of(class!(SYNCHRONIZER)).then(|| object.get(field!(SYNCHRONIZER, "exclusiveOwnerThread")))?
}

/// The platform threads, by the ids that they own monitors under.
pub struct Owners<'a, 's> {
    world: &'a StoppedWorld<'s>,
    /// Listed on first use, since most threads that are asked about wait for no one.
    by_id: OnceCell<FxHashMap<u32, &'a Env>>,
}

impl<'a, 's> Owners<'a, 's> {
    pub fn new(world: &'a StoppedWorld<'s>) -> Self {
        Self { world, by_id: OnceCell::new() }
    }

    fn with_id(&self, id: u32) -> Option<Object<'s>> {
        let list = || self.world.threads().map(|env| (env.id(), env)).collect();
        self.world.carrier_of((id != 0).then(|| self.by_id.get_or_init(list).get(&id))??)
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
        if matches!(Status::of(thread), Status::Parked | Status::ParkedTimed) {
            let object = thread.get::<Option<Object>>(field!("java/lang/Thread", "parkBlocker"))?;
            return Some(Self { object, owner: owner_of_synchronizer(object) });
        }
        let (object, owner) = monitor::awaited_by(owners.world, lifecycle::peer_of(thread)?)?;
        Some(Self { object, owner: owners.with_id(owner) })
    }
}

/// The threads that wait for each other in a cycle: to enter monitors, and perhaps to acquire synchronizers.
pub fn deadlocked<'s>(world: &StoppedWorld<'s>, with_synchronizers: bool) -> Vec<Object<'s>> {
    let (all, owners) = (lifecycle::platform_threads_in(world), Owners::new(world));
    let positions: FxHashMap<_, _> = all.iter().enumerate().map(|(position, &it)| (thread_id(it), position)).collect();
    let blocker = |thread: Object<'s>| match Status::of(thread) {
        // It may have got the monitor, and not yet have woken.
        Status::Blocked => Obstacle::of(&owners, thread)?.owner.filter(|&owner| owner != thread),
        Status::Parked | Status::ParkedTimed if with_synchronizers => Obstacle::of(&owners, thread)?.owner,
        _ => None,
    };
    let next: Vec<_> = all.iter().map(|&it| positions.get(&thread_id(blocker(it)?)).copied()).collect();
    all.into_iter().zip(on_cycles(&next)).filter_map(|(thread, is_on_cycle)| is_on_cycle.then_some(thread)).collect()
}

/// Which nodes lie on a cycle, of a graph in which each has at most one successor: those that are left when nodes that
/// nothing leads to are taken away, until there are none.
fn on_cycles(next: &[Option<usize>]) -> Vec<bool> {
    let mut predecessors = vec![0usize; next.len()];
    next.iter().flatten().for_each(|&node| predecessors[node] += 1);
    let mut loose: Vec<_> = (0..next.len()).filter(|&node| predecessors[node] == 0).collect();
    while let Some(node) = loose.pop() {
        if let Some(successor) = next[node] {
            predecessors[successor] -= 1;
            loose.extend((predecessors[successor] == 0).then_some(successor));
        }
    }
    predecessors.into_iter().map(|count| count > 0).collect()
}

/// What `Thread.threadId` returns.
pub fn thread_id(thread: Object) -> i64 {
    thread.get(field!("java/lang/Thread", "tid"))
}

/// Locks, by the [id](thread_id) of the thread that holds them. A lock knows its owner, but no thread knows its locks.
#[derive(Default)]
pub struct Held<'s> {
    pub monitors: FxHashMap<i64, Vec<Object<'s>>>,
    pub synchronizers: FxHashMap<i64, Vec<Object<'s>>>,
}

impl<'s> Held<'s> {
    pub fn is_held(object: Object) -> bool {
        monitor::owner_of(object).is_some() || owner_of_synchronizer(object).is_some()
    }

    pub fn among(world: &StoppedWorld<'s>, objects: Vec<Object<'s>>) -> Self {
        let (mut held, owners) = (Self::default(), Owners::new(world));
        for object in objects {
            if let Some(owner) = monitor::owner_of(object).and_then(|id| owners.with_id(id)) {
                held.monitors.entry(thread_id(owner)).or_default().push(object);
            }
            if let Some(owner) = owner_of_synchronizer(object) {
                held.synchronizers.entry(thread_id(owner)).or_default().push(object);
            }
        }
        held
    }
}
