//! What a platform thread is doing, as its `Thread` tells Java code.

use crate::object::Object;
use crate::{Env, field};

pub(super) const HOLDER: &str = "java/lang/Thread$FieldHolder";

/// The values of `Thread.FieldHolder.threadStatus`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    WaitingTimed = 0x1a1,
    Parked = 0x291,
    ParkedTimed = 0x2a1,
    Blocked = 0x401,
}

impl Status {
    pub fn of(thread: Object) -> Self {
        use Status::*;
        let value = holder(thread).map(|holder| holder.get::<i32>(field!(HOLDER, "threadStatus")));
        let mut others = [Terminated, Sleeping, Waiting, WaitingTimed, Parked, ParkedTimed, Blocked].into_iter();
        others.find(|&status| Some(status as i32) == value).unwrap_or(Runnable)
    }

    pub(super) fn assign_to(self, thread: Object) {
        if let Some(holder) = holder(thread) {
            holder.set(field!(HOLDER, "threadStatus"), self as i32);
        }
    }

    /// In the words of HotSpot's thread dumps, which tools read.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Terminated => "TERMINATED",
            Self::Runnable => "RUNNABLE",
            Self::Sleeping => "TIMED_WAITING (sleeping)",
            Self::Waiting => "WAITING (on object monitor)",
            Self::WaitingTimed => "TIMED_WAITING (on object monitor)",
            Self::Parked => "WAITING (parking)",
            Self::ParkedTimed => "TIMED_WAITING (parking)",
            Self::Blocked => "BLOCKED (on object monitor)",
        }
    }
}

/// A virtual thread has none.
pub(super) fn holder(thread: Object<'_>) -> Option<Object<'_>> {
    thread.get(field!("java/lang/Thread", "holder"))
}

pub fn priority(thread: Object) -> Option<i32> {
    holder(thread).map(|holder| holder.get(field!(HOLDER, "priority")))
}

pub fn group_of(thread: Object<'_>) -> Option<Object<'_>> {
    holder(thread)?.get(field!(HOLDER, "group"))
}

pub fn is_daemon(thread: Object) -> bool {
    holder(thread).is_none_or(|holder| holder.get(field!(HOLDER, "daemon")))
}

impl Env {
    pub fn set_status(&self, status: Status) {
        self.scope(|env| status.assign_to(env.carrier()));
    }
}
