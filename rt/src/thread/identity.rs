//! Which Java thread an `Env` is running, and the ids by which threads own monitors.
//!
//! A virtual thread has an id of its own from when it first runs until it ends, so its monitors go with it from carrier
//! to carrier. It keeps the id in `eetop`, where a platform thread has its `Env`.

use std::sync::Mutex;

use super::{lifecycle, monitor};
use crate::class::JavaString;
use crate::object::{Object, Peer};
use crate::{Env, fatal, field};

pub const VIRTUAL_THREAD: &str = "java/lang/VirtualThread";

struct Ids {
    highest: u32,
    free: Vec<u32>,
}

static IDS: Mutex<Ids> = Mutex::new(Ids { highest: 0, free: Vec::new() });

/// An id above zero that no thread has.
pub(super) fn allocate_id() -> u32 {
    let mut ids = IDS.lock().unwrap();
    ids.free.pop().unwrap_or_else(|| {
        if ids.highest == monitor::MAX_OWNER {
            fatal(format!("more than {} threads are alive", monitor::MAX_OWNER));
        }
        ids.highest += 1;
        ids.highest
    })
}

pub fn is_virtual(thread: Object) -> bool {
    thread.class().name() == VIRTUAL_THREAD
}

/// What `Thread.threadId` returns.
pub fn thread_id(thread: Object) -> i64 {
    thread.get(field!("java/lang/Thread", "tid"))
}

pub fn name_of(thread: Object) -> String {
    thread
        .get::<Option<JavaString>>(field!("java/lang/Thread", "name"))
        .map(|name| name.to_string())
        .unwrap_or_default()
}

/// The id under which a live thread owns monitors.
pub fn owner_id_of(thread: Object) -> Option<u32> {
    match is_virtual(thread) {
        true => Some(thread.get::<i64>(field!("java/lang/Thread", "eetop")) as u32),
        false => lifecycle::peer_of(thread).map(Peer::id),
    }
}

impl Env {
    /// `Thread.setCurrentThread`: mounts a virtual thread, or unmounts one if `thread` is the carrier.
    pub fn switch_to(&self, thread: Object) {
        let id = field!("java/lang/Thread", "eetop");
        let owner = if thread == self.carrier() {
            let unmounted = self.thread();
            let continuation: Object = unmounted.get_present(field!(VIRTUAL_THREAD, "cont"));
            if continuation.get(field!("jdk/internal/vm/Continuation", "done")) {
                IDS.lock().unwrap().free.push(unmounted.get::<i64>(id) as u32);
            }
            self.id()
        } else {
            if thread.get::<i64>(id) == 0 {
                thread.set(id, i64::from(allocate_id()));
            }
            thread.get::<i64>(id) as u32
        };
        self.set_thread(thread, monitor::lock_word(owner));
    }
}
