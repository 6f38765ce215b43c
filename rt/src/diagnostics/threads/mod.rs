//! What threads are doing at one moment. The world is stopped throughout.

pub mod dump;
mod monitors;
mod obstacles;

use std::cell::OnceCell;

use jaot_classfile::Access;
pub use monitors::HeldMonitor;
pub use obstacles::{Obstacle, Owners, deadlocks};
use rustc_hash::FxHashMap;

use crate::class::LogicalFrame;
use crate::heap::inspection::{Census, Still};
use crate::heap::safepoint::StoppedWorld;
use crate::interpreter::stack;
use crate::object::{Object, Peer};
use crate::thread::identity::{self, thread_id};
use crate::thread::status::Status;
use crate::thread::{lifecycle, monitor};
use crate::{class, field};

#[derive(Clone)]
pub struct ThreadState<'s> {
    pub thread: Object<'s>,
    /// That of a virtual thread is its carrier's.
    pub status: Status,
    pub obstacle: Option<Obstacle<'s>>,
    pub frames: Vec<LogicalFrame>,
    /// Innermost first. One that the thread has let go of to wait on is among them.
    pub monitors: Vec<HeldMonitor<'s>>,
    pub synchronizers: Vec<Object<'s>>,
}

/// Which locks to look for. A lock knows its owner, but no thread knows its locks.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'w> {
    pub monitors: bool,
    /// These are found only by looking at every object.
    pub synchronizers: Option<Census<'w>>,
}

pub struct Survey<'w, 's> {
    world: &'w StoppedWorld<'s>,
    pub owners: Owners<'w, 's>,
    wants_monitors: bool,
    /// By the [id](thread_id) of the thread that holds them.
    synchronizers: FxHashMap<i64, Vec<Object<'s>>>,
    /// The locked objects that are in static fields or the like, with the ids of their owners.
    locked_constants: OnceCell<Vec<(u32, Object<'s>)>>,
}

impl<'w, 's> Survey<'w, 's> {
    pub fn new(world: &'w StoppedWorld<'s>, wanted: Wanted) -> Self {
        let mut synchronizers = FxHashMap::<_, Vec<_>>::default();
        if let Some(heap) = wanted.synchronizers {
            let (record, owner) = (class!(SYNCHRONIZER).record(), field!(SYNCHRONIZER, "exclusiveOwnerThread"));
            for object in heap.objects().filter(|object| object.record().is_assignable_to(record)) {
                if let Some(id) = object.inspect(|it| it.get::<Option<Object>>(owner).map(thread_id)) {
                    synchronizers.entry(id).or_default().push(object.handle(world.env));
                }
            }
        }
        let (owners, locked_constants) = (Owners::new(world), OnceCell::new());
        Self { world, owners, wants_monitors: wanted.monitors, synchronizers, locked_constants }
    }

    /// `None` unless it is alive and, being virtual, has its frames on a carrier.
    pub fn of(&self, thread: Object<'s>) -> Option<ThreadState<'s>> {
        let (world, obstacle) = (self.world, Obstacle::of(&self.owners, thread));
        let status = Status::of(world.carrier_of(world.thread(lifecycle::peer_of(thread)?))?);
        let (frames, monitors) = if self.wants_monitors {
            let (contents, id) = (stack::contents_of(world, thread)?, identity::owner_id_of(thread)?);
            let constants = || self.locked_constants().iter().filter(|it| it.0 == id).map(|it| it.1).collect();
            let awaited = obstacle.filter(|_| !matches!(status, Status::Parked | Status::ParkedTimed));
            let monitors = monitors::held(world.env, id, &contents, awaited.map(|it| it.object), constants);
            (contents.into_iter().map(|it| it.frame).collect(), monitors)
        } else {
            (stack::of_thread(world, thread)?, Vec::new())
        };
        let synchronizers = self.synchronizers.get(&thread_id(thread)).cloned().unwrap_or_default();
        Some(ThreadState { thread, status, obstacle, frames, monitors, synchronizers })
    }

    /// Whether it is in a library's code or in a system call. The thread that has stopped the world is in neither.
    pub fn is_in_native(&self, peer: Peer) -> bool {
        let top = self.world.thread(peer).frames().next();
        peer != self.world.env.peer() && top.is_some_and(|frame| frame.method.is(Access::NATIVE))
    }

    fn locked_constants(&self) -> &[(u32, Object<'s>)] {
        self.locked_constants.get_or_init(|| {
            let all = self.world.in_root_slots().into_iter().flatten().chain(self.world.in_globals());
            let with_owner = |it: Still| Some((it.inspect(monitor::owner_of)?, it.handle(self.world.env)));
            all.filter_map(with_owner).collect()
        })
    }
}

const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
