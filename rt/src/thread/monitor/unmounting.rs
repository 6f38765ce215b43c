//! Waiting for a monitor, or on one, without holding up a virtual thread's carrier.
//!
//! The thread joins one of the monitor's queues, tells the JDK why by its `state`, and yields. Each release of the
//! monitor hands one entrant to the JDK's unblocker thread, which schedules it to try again. The JDK may also resume it
//! for no reason, so it keeps one *ticket* for its place in either queue until it has the monitor.

use std::collections::VecDeque;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Condvar, LazyLock, Mutex};
use std::time::Duration;

use jaot_classfile::Kind;

use super::inflated::{Monitor, Queues, Ticket, Waiter, new_ticket};
use super::{owned_monitor, owner_id};
use crate::interpreter::{self, Activation, Body, Routine, Signature, Then};
use crate::object::{Global, Object, Value};
use crate::thread::continuation::{Entry, Suspension};
use crate::thread::identity::VIRTUAL_THREAD;
use crate::{Env, Result, arch, field, method};

/// Values of `VirtualThread.state`.
const RUNNING: i32 = 2;
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;

/// The routines' variables.
const TICKET: usize = 0;
const REENTRIES: usize = 1;

/// Entering a monitor must not overflow the stack, so with less than this to spare the carrier waits.
const STACK_NEEDED: usize = 4 * arch::SLACK;

/// Takes the monitor of its parameter. It never throws.
static ENTER: Routine = Routine { steps: &[enter], is_invisible: true };

/// `Object.wait0(millis)`.
pub static OBJECT_WAIT: Routine =
    Routine { steps: &[wait, wake, reenter::<false>, reenter::<true>], is_invisible: false };

/// The positions of its later steps.
const WAKE: usize = 1;
const fn reenter_step(was_notified: bool) -> usize {
    2 + was_notified as usize
}

static UNBLOCKED: Mutex<VecDeque<Global>> = Mutex::new(VecDeque::new());
static HAS_UNBLOCKED: Condvar = Condvar::new();

/// Whether it is worth trying to unmount rather than to block.
pub fn may_unmount(env: &Env) -> bool {
    env.is_carrying() && !env.is_beyond_stack(arch::stack_pointer() - STACK_NEEDED)
}

/// Puts in transit a call that enters the monitor.
pub(super) fn send_enter(env: &Env, object: Object) {
    static BODY: LazyLock<&Body> = LazyLock::new(|| {
        // Every frame needs some method, even one that is never shown.
        let method = method!("java/lang/Object", "wait0", "(J)V").get();
        Body::of_routine(method, Signature::new(vec![Kind::Reference], None), &ENTER)
    });
    interpreter::send(env, *BODY, arch::enter_address(), &[Value::Reference(Some(object))]);
}

fn state(thread: Object) -> &'static AtomicI32 {
    // SAFETY: the field is a volatile `int`. No caller reaches a safepoint while it has the reference.
    unsafe { AtomicI32::from_ptr(thread.raw().field(field!(VIRTUAL_THREAD, "state").offset())) }
}

/// `None` if the thread is pinned to its carrier, or there is no memory for its frames.
fn prepare_unmount(env: &Env, activation: Activation) -> Option<Suspension> {
    let entry = env.is_carrying().then(|| Entry::innermost(env).ok())??;
    let is_running = entry.is_virtual_thread() && state(env.thread()).load(Relaxed) == RUNNING;
    is_running.then(|| entry.prepare_suspension(env, activation).ok())?
}

/// Takes the monitor, or else joins its entrants and gives the suspension to commit.
fn contend(env: &Env, activation: Activation, object: Object, ticket: Ticket) -> Option<Suspension> {
    let monitor = || Monitor::of(object.raw());
    if !monitor().try_acquire(owner_id(env)) {
        // This may collect, and so leave the object with another monitor.
        let Some(suspension) = prepare_unmount(env, activation) else {
            monitor().acquire(env);
            monitor().withdraw(ticket);
            return None;
        };
        // A release that comes too late for the second try sees the entrant.
        monitor().update_queues(|queues| queues.entrants.insert(ticket, Global::new(env.thread())));
        if !monitor().try_acquire(owner_id(env)) {
            state(env.thread()).store(BLOCKING, SeqCst);
            return Some(suspension);
        }
    }
    monitor().withdraw(ticket);
    None
}

fn enter(env: &Env, activation: Activation) -> Result<Then> {
    if activation.variable::<Ticket>(env, TICKET)? == 0 {
        activation.set_variable(env, TICKET, new_ticket())?;
    }
    let suspension = contend(env, activation, activation.parameter(env, 0)?, activation.variable(env, TICKET)?);
    Ok(suspension.map_or(Then::Return(Value::Void), |suspension| suspension.commit(0)))
}

fn wait(env: &Env, activation: Activation) -> Result<Then> {
    let (object, millis): (Object, i64) = (activation.parameter(env, 0)?, activation.parameter(env, 1)?);
    let monitor = owned_monitor(env, object.raw())?;
    env.check_interrupt(None)?;
    let Some(suspension) = prepare_unmount(env, activation) else {
        monitor.wait(env, (millis > 0).then(|| Duration::from_millis(millis as u64)))?;
        return Ok(Then::Return(Value::Void));
    };
    let (thread, ticket) = (env.thread(), new_ticket());
    activation.set_variable(env, TICKET, ticket)?;
    activation.set_variable(env, REENTRIES, monitor.reentries.swap(0, Relaxed) as i64)?;
    thread.set(field!(VIRTUAL_THREAD, "notified"), false);
    thread.set(field!(VIRTUAL_THREAD, "timeout"), millis);
    state(thread).store(if millis > 0 { TIMED_WAITING } else { WAITING }, SeqCst);
    monitor.update_queues(|queues| queues.waiters.insert(ticket, Waiter::Unmounted(Global::new(thread))));
    monitor.release();
    Ok(suspension.commit(WAKE))
}

fn wake(env: &Env, activation: Activation) -> Result<Then> {
    let monitor = Monitor::of(activation.parameter::<Object>(env, 0)?.raw());
    match monitor.leave_wait_set(activation.variable(env, TICKET)?) {
        true => reenter::<true>(env, activation),
        false => reenter::<false>(env, activation),
    }
}

fn reenter<const WAS_NOTIFIED: bool>(env: &Env, activation: Activation) -> Result<Then> {
    let object: Object = activation.parameter(env, 0)?;
    if let Some(suspension) = contend(env, activation, object, activation.variable(env, TICKET)?) {
        return Ok(suspension.commit(reenter_step(WAS_NOTIFIED)));
    }
    Monitor::of(object.raw()).end_wait(env, WAS_NOTIFIED, activation.variable::<i64>(env, REENTRIES)? as u64)?;
    Ok(Then::Return(Value::Void))
}

impl Queues {
    /// Turns an unmounted waiter into an entrant.
    pub(super) fn notify_unmounted(&mut self, ticket: Ticket, waiter: Global) {
        let thread = waiter.get();
        thread.set(field!(VIRTUAL_THREAD, "notified"), true);
        // In any other state it is yet to look at `notified`, or is on its way back already.
        for waiting in [WAIT, TIMED_WAIT] {
            _ = state(thread).compare_exchange(waiting, BLOCKED, SeqCst, SeqCst);
        }
        self.entrants.insert(ticket, waiter);
    }
}

impl Monitor {
    fn withdraw(&self, ticket: Ticket) {
        if self.has_entrants.load(SeqCst) {
            self.update_queues(|queues| queues.entrants.remove(&ticket));
        }
    }

    #[cold]
    pub(super) fn unblock_entrant(&self) {
        if let Some((_, thread)) = self.update_queues(|queues| queues.entrants.pop_first()) {
            UNBLOCKED.lock().unwrap().push_back(thread);
            HAS_UNBLOCKED.notify_one();
        }
    }
}

/// `VirtualThread.takeVirtualThreadListToUnblock`, with lists of one.
pub fn take_unblocked(env: &Env) -> Object {
    let thread = env.blocking(|| {
        let mut threads = HAS_UNBLOCKED.wait_while(UNBLOCKED.lock().unwrap(), |threads| threads.is_empty()).unwrap();
        threads.pop_front().expect("there is one")
    });
    let thread = thread.get();
    thread.set(field!(VIRTUAL_THREAD, "onWaitingList"), true);
    thread
}
