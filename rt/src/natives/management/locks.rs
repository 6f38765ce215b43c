//! Which locks threads wait for and hold. The world is stopped throughout.

use crate::object::{Object, Raw};
use crate::thread::lifecycle;
use crate::thread::monitor;
use crate::thread::safepoint::World;
use crate::thread::status::Status;
use crate::{Env, class, field};

const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

fn owner_of_synchronizer(object: Object) -> Option<Object> {
    object.is_instance_of(class!(SYNCHRONIZER)).then(|| object.get(field!(SYNCHRONIZER, "exclusiveOwnerThread")))?
}

fn thread_with_lock_id(world: &World, id: u32) -> Option<Object> {
    world.threads().find(|env| env.id() == id)?.attached_carrier()
}

/// What a thread waits for, and who has it.
#[derive(Clone, Copy)]
pub struct Obstacle {
    pub object: Object,
    pub owner: Option<Object>,
}

impl Obstacle {
    pub fn of(world: &World, thread: Object) -> Option<Self> {
        if matches!(Status::of(thread), Status::Parked | Status::ParkedTimed) {
            let object = thread.get::<Option<Object>>(field!("java/lang/Thread", "parkBlocker"))?;
            return Some(Self { object, owner: owner_of_synchronizer(object) });
        }
        let (object, owner) = monitor::awaited_by(world.thread(lifecycle::peer_of(thread)?))?;
        Some(Self { object, owner: thread_with_lock_id(world, owner) })
    }
}

/// The threads that wait for each other in a cycle: to enter monitors, and perhaps to acquire synchronizers.
pub fn deadlocked(env: &Env, world: &World, with_synchronizers: bool) -> Vec<Object> {
    let all = lifecycle::platform_threads_in(world);
    let next = |&thread: &Object| match Status::of(thread) {
        // It may have got the monitor, and not yet have woken.
        Status::Blocked => Obstacle::of(world, thread)?.owner.filter(|&owner| owner != thread),
        Status::Parked | Status::ParkedTimed if with_synchronizers => Obstacle::of(world, thread)?.owner,
        _ => None,
    };
    let is_in_cycle = |thread: &Object| {
        env.scope(|| std::iter::successors(next(thread), next).take(all.len()).any(|it| it == *thread))
    };
    all.iter().copied().filter(is_in_cycle).collect()
}

/// Locks, each with the platform thread that holds it. A lock knows its owner, but no thread knows its locks.
#[derive(Default)]
pub struct Held {
    pub monitors: Vec<(Object, Object)>,
    pub synchronizers: Vec<(Object, Object)>,
}

impl Held {
    pub fn among(world: &World, objects: impl Iterator<Item = Raw>) -> Self {
        let (mut held, synchronizer) = (Self::default(), class!(SYNCHRONIZER));
        for raw in objects {
            let object = || Object::from_raw(raw).expect("it is in the heap");
            if let Some(owner) = monitor::owner_of(raw).and_then(|id| thread_with_lock_id(world, id)) {
                held.monitors.push((object(), owner));
            }
            if raw.record().is_assignable_to(synchronizer.record()) {
                held.synchronizers.extend(owner_of_synchronizer(object()).map(|owner| (object(), owner)));
            }
        }
        held
    }
}
