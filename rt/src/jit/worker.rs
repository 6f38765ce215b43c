//! The compiler's one thread, which also samples.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};
use std::{panic, thread};

use super::compiler::Failure;
use super::queue::{self, Ticket};
use super::sampling::Sampler;
use super::{MAX_ATTEMPTS, functions, presence, report};
use crate::interpreter::{Job, Runnable};
use crate::program::{code_space, options};
use crate::thread::lifecycle;
use crate::{Env, os};

/// Inlining recurs.
const STACK_SIZE: usize = 4 << 20;
/// Each costs a thread.
const MAX_PANICS: usize = 8;
/// A method or a loop that found no room runs so often before it asks again.
const PATIENCE: u64 = 1_000_000;

static IS_RUNNING: OnceLock<bool> = OnceLock::new();
static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);
/// Whether the last function has found no room, or has been refused it.
static IS_FULL: AtomicBool = AtomicBool::new(false);
static BUSY_NANOS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static CURRENT: Cell<Option<(Ticket, Job)>> = const { Cell::new(None) };
}

/// Tells whether the thread is there, having started it if need be.
pub fn start() -> bool {
    let start = || {
        let started = code_space::open(options::get().compiler.code_size).and_then(|()| spawn(None));
        started.inspect_err(report::refusal).is_ok()
    };
    let is_running = *IS_RUNNING.get_or_init(start);
    HAS_GIVEN_UP.fetch_or(!is_running, Relaxed);
    is_running
}

/// How long it has spent compiling.
pub fn busy_time() -> Duration {
    Duration::from_nanos(BUSY_NANOS.load(Relaxed))
}

pub fn has_started() -> bool {
    IS_RUNNING.get().is_some()
}

pub fn has_given_up() -> bool {
    HAS_GIVEN_UP.load(Relaxed)
}

pub fn can_compile() -> bool {
    !has_given_up() && !IS_FULL.load(Relaxed)
}

pub fn notice_room() {
    IS_FULL.store(false, Relaxed);
}

/// `failed` is the job that the thread before this one did not survive.
fn spawn(failed: Option<(Ticket, Job)>) -> std::io::Result<()> {
    lifecycle::spawn_helper(STACK_SIZE, move |env| {
        os::name_thread("jaot compiler");
        match failed {
            Some((ticket, job)) => give_up(ticket, job, Failure::Panic),
            None => survive_panics(),
        }
        serve(env);
    })
}

fn serve(env: &Env) {
    let mut sampler = Sampler::default();
    loop {
        if let Some((ticket, job)) = queue::take() {
            let start = Instant::now();
            env.scope(|env| perform(env, ticket, job));
            BUSY_NANOS.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
            if options::get().processor_count() == 1 && options::get().compiler.is_in_background {
                env.blocking(|| thread::sleep(start.elapsed()));
            }
        }
        let pause = sampler.tick(env);
        queue::await_work(env, pause);
    }
}

fn perform(env: &Env, ticket: Ticket, job: Job) {
    job.method.class.keep_alive(env);
    let observation = job.method.counts().expect("only what has been observed is asked for");
    let attempt = job.lone_loop.map_or(&observation.attempts, |it| &it.attempts).increment();
    if has_given_up() {
        return give_up(ticket, job, Failure::Panic);
    }
    let (compile, start) = (presence::compiler().expect("the thread was started"), Instant::now());
    CURRENT.set(Some((ticket, job)));
    assert_ne!(options::get().compiler.crash_at, Some(ticket), "-XX:CrashCompilerAt has asked for this");
    let compiled = compile(env, job, attempt < MAX_ATTEMPTS);
    CURRENT.set(None);
    let installed = compiled.and_then(|function| functions::install(function, observation));
    IS_FULL.store(matches!(installed, Err(Failure::NoRoom | Failure::Refused(_))), Relaxed);
    match installed {
        Ok(code) => {
            report::success(ticket, job, code, start.elapsed());
            queue::end(ticket);
        }
        Err(failure) => give_up(ticket, job, failure),
    }
}

/// Lets a method go on as it was.
fn give_up(ticket: Ticket, job: Job, failure: Failure) {
    report::failure(ticket, job, &failure);
    let (body, patience) = (job.method.body(), if matches!(failure, Failure::NoRoom) { PATIENCE } else { u64::MAX });
    if let Some(lone_loop) = job.lone_loop {
        lone_loop.observe_for(patience);
    } else if let Some(observation) = job.method.counts() {
        body.calls.ring_after(patience);
        if patience == PATIENCE {
            observation.is_requested.store(false, Relaxed);
        } else {
            observation.attempts.set(MAX_ATTEMPTS);
        }
        functions::reinstate(job.method);
    }
    queue::end(ticket);
}

/// A fault in the compiler must not end the program. Nothing can be unwound, so the thread stays where it has panicked,
/// and another takes over. With the verifier on, someone wants to know.
fn survive_panics() {
    static PANICS: AtomicUsize = AtomicUsize::new(0);
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let Some((ticket, job)) = CURRENT.get().filter(|_| !options::get().compiler.verifies) else {
            return usual(panic);
        };
        report::panic(panic);
        HAS_GIVEN_UP.fetch_or(PANICS.fetch_add(1, Relaxed) == MAX_PANICS, Relaxed);
        if spawn(Some((ticket, job))).is_err() {
            HAS_GIVEN_UP.store(true, Relaxed);
            queue::end(Ticket::MAX);
        }
        lifecycle::retire()
    }));
}
