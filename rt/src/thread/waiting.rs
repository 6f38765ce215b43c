//! Parking, sleeping and interruption.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use super::monitor::Monitor;
use super::status::Status;
use crate::object::Peer;
use crate::os::{futex_wait, futex_wake};
use crate::{Env, Result, Runtime, field};

/// What a thread has waited for. Other threads are known by the ids under which they own monitors.
#[derive(Clone, Copy)]
pub enum Wait {
    Entry { monitor: &'static Monitor, owner: u32 },
    Notification { monitor: &'static Monitor, timeout: Option<Duration>, notifier: Option<u32> },
    Permit { timeout: Option<Duration> },
}

/// Those who time the waits of threads on an operator's behalf.
pub trait Timekeepers {
    /// The time, if there are any.
    fn begin_wait() -> Option<Instant>;
    fn end_wait(env: &Env, start: Instant, wait: Wait);
}

const NO_PERMIT: u32 = 0;
const PERMIT: u32 = 1;
/// No permit, and the thread is asleep for want of one.
const PARKED: u32 = 2;

/// How other threads wake this one. A signal may reach a thread that has since taken over the `Env`, which is harmless:
/// parking may end for no reason, and everything else checks its own condition.
#[derive(Default)]
pub(super) struct Signals {
    permit: AtomicU32,
    /// Changes whenever a sleeping or waiting thread should look again at why it is.
    event: AtomicU32,
    /// The id of the thread that has notified it, or zero.
    pub notifier: AtomicU32,
}

impl Signals {
    pub fn reset(&self) {
        self.permit.swap(NO_PERMIT, SeqCst);
    }
}

impl Peer {
    pub fn unpark(self) {
        let permit = &self.shared().part.signals.permit;
        if permit.swap(PERMIT, SeqCst) == PARKED {
            futex_wake(permit, 1);
        }
    }

    pub(super) fn wake(self) {
        let event = &self.shared().part.signals.event;
        event.fetch_add(1, SeqCst);
        futex_wake(event, 1);
    }

    /// Ends any wait. Java code has set the thread's flag already.
    pub fn interrupt(self) {
        self.unpark();
        self.wake();
    }
}

impl Env {
    /// The JDK keeps a carrier's flag the same as its virtual thread's.
    fn is_interrupted(&self) -> bool {
        self.scope(|env| env.carrier().get(field!("java/lang/Thread", "interrupted")))
    }

    /// Throws `InterruptedException` if the thread's flag is set, and clears it.
    pub fn check_interrupt(&self, message: Option<&str>) -> Result<()> {
        const INTERRUPTED: &str = "java/lang/InterruptedException";
        if !self.is_interrupted() {
            return Ok(());
        }
        self.carrier().set(field!("java/lang/Thread", "interrupted"), false);
        Err(message.map_or_else(|| self.throw_plain(INTERRUPTED), |message| self.throw(INTERRUPTED, message)))
    }

    /// Tells Java code and the management beans why the thread is about to stop.
    pub(super) fn begin_waiting(&self, status: Status) {
        self.shared().part.usage.begin_waiting(status);
        self.set_status(status);
    }

    pub(super) fn end_waiting(&self) {
        self.shared().part.usage.end_waiting();
        self.set_status(Status::Runnable);
    }

    /// Has the [`Timekeepers`] time a wait, which then says what it was for.
    pub(super) fn timing(&self, wait: impl FnOnce() -> Wait) {
        let (start, wait) = (Runtime::begin_wait(), wait());
        if let Some(start) = start {
            self.scope(|env| Runtime::end_wait(env, start, wait));
        }
    }

    /// Blocks, with a status that says why.
    pub(super) fn blocked_as<R>(&self, status: Status, body: impl FnOnce() -> R + Send) -> R {
        self.begin_waiting(status);
        let result = self.blocking(body);
        self.end_waiting();
        result
    }

    pub fn park(&self, timeout: Option<Duration>) {
        let permit = &self.shared().part.signals.permit;
        if permit.swap(NO_PERMIT, SeqCst) == PERMIT || self.is_interrupted() || timeout == Some(Duration::ZERO) {
            return;
        }
        if permit.compare_exchange(NO_PERMIT, PARKED, SeqCst, SeqCst).is_ok() {
            let status = if timeout.is_some() { Status::ParkedTimed } else { Status::Parked };
            self.timing(|| {
                self.blocked_as(status, || futex_wait(permit, PARKED, timeout));
                Wait::Permit { timeout }
            });
        }
        permit.swap(NO_PERMIT, SeqCst);
    }

    /// Waits until the condition holds, the thread is interrupted, or the time is up.
    pub(super) fn wait_until(&self, timeout: Option<Duration>, condition: impl Fn() -> bool) {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let event = &self.shared().part.signals.event;
        loop {
            let seen = event.load(SeqCst);
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if condition() || self.is_interrupted() || left == Some(Duration::ZERO) {
                return;
            }
            self.blocking(|| futex_wait(event, seen, left));
        }
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        self.begin_waiting(Status::Sleeping);
        self.wait_until(Some(duration), || false);
        self.end_waiting();
        self.check_interrupt(Some("sleep interrupted"))
    }
}
