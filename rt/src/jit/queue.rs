//! The jobs that wait for the compiler's thread.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use crate::Env;
use crate::interpreter::Job;

/// Jobs are numbered from one, and are done in that order.
pub type Ticket = usize;

static QUEUE: Mutex<Queue> = Mutex::new(Queue { jobs: VecDeque::new(), issued: 0, ended: 0, is_woken: false });
static CHANGED: Condvar = Condvar::new();

struct Queue {
    jobs: VecDeque<(Ticket, Job)>,
    issued: Ticket,
    ended: Ticket,
    is_woken: bool,
}

fn change<T>(edit: impl FnOnce(&mut Queue) -> T) -> T {
    let result = edit(&mut QUEUE.lock().unwrap());
    CHANGED.notify_all();
    result
}

pub fn add(job: Job) -> Ticket {
    change(|queue| {
        queue.issued += 1;
        queue.jobs.push_back((queue.issued, job));
        queue.issued
    })
}

/// The method's class may be unloaded at the next safepoint.
pub fn take() -> Option<(Ticket, Job)> {
    QUEUE.lock().unwrap().jobs.pop_front()
}

pub fn is_empty() -> bool {
    QUEUE.lock().unwrap().jobs.is_empty()
}

/// Says that the jobs up to this one have been dealt with.
pub fn end(ticket: Ticket) {
    change(|queue| queue.ended = ticket);
}

pub fn await_end(env: &Env, ticket: Ticket) {
    env.blocking(|| drop(CHANGED.wait_while(QUEUE.lock().unwrap(), |queue| queue.ended < ticket)));
}

/// Waits for a job, or for the time to pass. With no time it waits to be [woken](wake).
pub fn await_work(env: &Env, time: Option<Duration>) {
    env.blocking(|| {
        let mut queue = QUEUE.lock().unwrap();
        queue.is_woken = false;
        match time {
            Some(time) => drop(CHANGED.wait_timeout_while(queue, time, |queue| queue.jobs.is_empty())),
            None => drop(CHANGED.wait_while(queue, |queue| queue.jobs.is_empty() && !queue.is_woken)),
        }
    });
}

pub fn wake() {
    change(|queue| queue.is_woken = true);
}

pub fn forget_dead() {
    QUEUE.lock().unwrap().jobs.retain(|(_, job)| !job.method.class.owner().is_dead());
}
