//! Starting and ending threads.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, OnceLock};

use super::status::{HOLDER, Status, holder, is_daemon};
use super::{identity, monitor};
use crate::heap::safepoint::{self, StoppedWorld};
use crate::object::{Global, Object, Peer};
use crate::program::{options, run};
use crate::{Env, Result, Thrown, arch, class, fatal, field, method, os};

const THREAD: &str = "java/lang/Thread";

/// Stack below the limit: for natives, the collector, and making a `StackOverflowError`.
pub(super) const RESERVED_STACK: usize = 512 << 10;
/// Our frames may be several times the size of HotSpot's, and a program should recurse as deeply.
const STACK_SCALE: usize = 4;

struct Registry {
    idle: Vec<Peer>,
    headcount: Headcount,
}

/// Counts of platform threads.
#[derive(Clone, Copy)]
pub struct Headcount {
    pub started: usize,
    pub live: usize,
    pub daemons: usize,
    pub peak: usize,
}

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { idle: Vec::new(), headcount: Headcount { started: 0, live: 0, daemons: 0, peak: 0 } });
static IS_BOOTING: AtomicBool = AtomicBool::new(false);
/// Threads that have been started but do not run yet, with their stacks' sizes.
static DEFERRED: Mutex<Vec<(Peer, usize)>> = Mutex::new(Vec::new());
/// That of the first thread to be attached.
static MAIN_GROUP: OnceLock<Global> = OnceLock::new();
static ALL_ENDED: Condvar = Condvar::new();

/// An `Env` that no thread is using, in the safe state.
pub(super) fn acquire() -> &'static Env {
    let mut registry = REGISTRY.lock().unwrap();
    let peer = registry.idle.pop().unwrap_or_else(|| {
        let id = identity::allocate_id();
        let peer = Peer::new(id, monitor::lock_word(id));
        safepoint::register(peer);
        peer
    });
    // SAFETY: this one is now the caller's, which makes handles through it only in scopes.
    unsafe { peer.env() }
}

pub(super) fn release(peer: Peer) {
    REGISTRY.lock().unwrap().idle.push(peer);
}

/// Runs `body` on a new thread of the operating system, which has the [acquired](acquire) `Env` for its own and gives it up afterwards.
fn spawn(peer: Peer, stack_size: usize, body: impl FnOnce(&Env) + Send + 'static) -> std::io::Result<()> {
    let run = move |granted| {
        // SAFETY: the `Env` was acquired for this thread.
        let env = unsafe { peer.env() };
        env.take_over(arch::stack_pointer() - (granted - RESERVED_STACK));
        env.scope(body);
        env.give_up();
    };
    os::spawn(stack_sizes(stack_size).map(|usable| usable + RESERVED_STACK), Box::new(run))
}

/// The sizes that would do for a thread that asks for this much stack, best first. What is added to a large request
/// must neither make the system refuse it nor let a runaway recursion use up the machine's memory.
fn stack_sizes(requested: usize) -> impl Iterator<Item = usize> {
    const MODEST: usize = 16 << 20;
    let requested = requested.min(1 << 46);
    let affordable =
        if requested <= MODEST { usize::MAX } else { requested.max(jaot_gc::machine::available_memory() / 2) };
    let best = (requested * STACK_SCALE).min(affordable);
    std::iter::successors(Some(best), move |&size| (size > requested).then(|| requested.max(size / 2)))
}

/// Starts a thread that has no `Thread` yet: `body` must [attach](Env::attach) one.
pub fn spawn_bare(body: impl FnOnce(&Env) + Send + 'static) {
    spawn(acquire().peer(), options::get().stack_size, body)
        .unwrap_or_else(|error| fatal(format!("cannot start a thread: {error}")));
}

/// Starts a thread that uses the heap but runs no Java code, and that the program cannot see.
pub fn spawn_helper(stack_size: usize, body: impl FnOnce(&Env) + Send + 'static) -> std::io::Result<()> {
    let peer = acquire().peer();
    spawn(peer, stack_size, body).inspect_err(|_| release(peer))
}

/// Leaves the current thread asleep for good. Its handles stay roots.
pub fn retire() -> ! {
    // SAFETY: it makes no handle.
    unsafe { Env::try_current() }.inspect(|env| env.become_safe());
    loop {
        std::thread::park();
    }
}

/// Like [`spawn_bare`], but on the calling thread, which has `stack_size` bytes to spare above the reserve.
pub fn run_bare(stack_size: usize, body: impl FnOnce(&Env) + Send) {
    let env = acquire();
    env.take_over(arch::stack_pointer() - stack_size);
    env.scope(body);
    env.give_up();
}

/// Runs the first phase of the JDK's boot. The threads that it starts serve only the collector, so they get no thread of
/// the operating system until the world is first stopped, which in a short run is never.
pub fn deferring_daemons<R>(boot: impl FnOnce() -> R) -> R {
    IS_BOOTING.store(true, Relaxed);
    let result = boot();
    IS_BOOTING.store(false, Relaxed);
    result
}

/// One that cannot be started now is tried again the next time.
pub fn start_deferred() {
    DEFERRED.lock().unwrap().retain(|&(peer, stack_size)| spawn(peer, stack_size, run).is_err());
}

/// How many of the live threads have a thread of the operating system.
pub fn running() -> usize {
    headcount().live - DEFERRED.lock().unwrap().len()
}

/// `Thread.start`.
pub fn start(env: &Env, thread: Object) -> Result<()> {
    let requested = holder(thread).map_or(0, |holder| holder.get::<i64>(field!(HOLDER, "stackSize")));
    let stack_size =
        if requested > 0 { (requested as usize).max(options::MIN_STACK_SIZE) } else { options::get().stack_size };
    let child = acquire();
    child.bind(thread);
    count_in(thread);
    if (IS_BOOTING.load(Relaxed) || run::takes_snapshot()) && is_daemon(thread) {
        DEFERRED.lock().unwrap().push((child.peer(), stack_size));
        return Ok(());
    }
    spawn(child.peer(), stack_size, run).map_err(|_| {
        child.unbind();
        release(child.peer());
        count_out(thread);
        thread.set(field!(THREAD, "eetop"), 0i64);
        holder(thread).inspect(|holder| holder.set(field!(HOLDER, "threadStatus"), 0));
        let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
        env.throw("java/lang/OutOfMemoryError", message)
    })
}

fn run(env: &Env) {
    let thread = env.thread();
    os::name_thread(&identity::name_of(thread));
    let outcome = method!(THREAD, "run", "()V").call::<()>(env, (thread,));
    env.detach(outcome.err());
}

fn count_in(thread: Object) {
    let headcount = &mut REGISTRY.lock().unwrap().headcount;
    headcount.started += 1;
    headcount.live += 1;
    headcount.daemons += usize::from(is_daemon(thread));
    headcount.peak = headcount.peak.max(headcount.live);
}

fn count_out(thread: Object) {
    let headcount = &mut REGISTRY.lock().unwrap().headcount;
    headcount.live -= 1;
    headcount.daemons -= usize::from(is_daemon(thread));
    if headcount.live == headcount.daemons {
        ALL_ENDED.notify_all();
    }
}

pub fn headcount() -> Headcount {
    REGISTRY.lock().unwrap().headcount
}

pub fn reset_peak() {
    let headcount = &mut REGISTRY.lock().unwrap().headcount;
    headcount.peak = headcount.live;
}

/// The thread that runs a `Thread`, if it is alive and, being virtual, mounted.
pub fn peer_of(thread: Object) -> Option<Peer> {
    if identity::is_virtual(thread) {
        return peer_of(thread.get::<Option<Object>>(field!(identity::VIRTUAL_THREAD, "carrierThread"))?);
    }
    // SAFETY: only `bind` gives the field of a platform thread any value but zero.
    unsafe { Peer::from_bits(thread.get(field!(THREAD, "eetop"))) }
}

/// The platform thread that owns monitors under this id.
pub fn with_owner_id(env: &Env, id: u32) -> Option<Object<'_>> {
    let peer = safepoint::all_envs().into_iter().find(|peer| peer.id() == id)?;
    peer.shared().part.thread.lock().unwrap().as_ref().map(|thread| thread.get(env))
}

/// Every live `Thread` that is not virtual, oldest first.
pub fn platform_threads(env: &Env) -> Vec<Object<'_>> {
    safepoint::stop_the_world(env, platform_threads_in)
}

pub fn platform_threads_in<'s>(world: &StoppedWorld<'s>) -> Vec<Object<'s>> {
    let mut threads: Vec<_> = world.threads().filter_map(|thread| world.carrier_of(thread)).collect();
    threads.sort_by_key(|&thread| identity::thread_id(thread));
    threads
}

/// The group of the thread that runs `main`.
pub fn main_group(env: &Env) -> Object<'_> {
    MAIN_GROUP.get().expect("the JDK has booted").get(env)
}

/// The root of all thread groups.
pub fn system_group(env: &Env) -> Object<'_> {
    main_group(env).get_present(field!("java/lang/ThreadGroup", "parent"))
}

impl Env {
    fn bind(&self, thread: Object) {
        self.set_carrier(Some(thread));
        self.shared().part.signals.reset();
        self.own.allocated_before.set(self.allocated());
        *self.shared().part.thread.lock().unwrap() = Some(Global::new(thread));
        thread.set(field!(THREAD, "eetop"), self.peer().to_bits());
        self.set_status(Status::Runnable);
    }

    pub(super) fn unbind(&self) {
        self.set_carrier(None);
        *self.shared().part.thread.lock().unwrap() = None;
    }

    /// Gives one of the runtime's own threads a `Thread`, unless it has one. They get by without for as long as they can,
    /// since the heap may be full.
    pub fn attach_as_service(&self, name: &str) -> Result<()> {
        match self.attached_carrier() {
            Some(_) => Ok(()),
            None => self.attach(system_group(self), Some(name), true).inspect_err(|_| self.unbind()),
        }
    }

    /// Gives the current thread a new `Thread`.
    pub fn attach(&self, group: Object, name: Option<&str>, is_daemon: bool) -> Result<()> {
        MAIN_GROUP.get_or_init(|| Global::new(group));
        let thread = self.new_object(class!(THREAD))?;
        // The constructor knows an attached thread by its being the current one.
        self.bind(thread);
        let constructor = match name {
            Some(_) => method!(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"),
            None => method!(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V"),
        };
        constructor.call::<()>(self, (thread, group, name))?;
        holder(thread).inspect(|holder| holder.set(field!(HOLDER, "daemon"), is_daemon));
        self.set_status(Status::Runnable);
        count_in(thread);
        Ok(())
    }

    /// Ends the current `Thread`, which may have thrown.
    pub fn detach(&self, uncaught: Option<Thrown>) {
        let thread = self.thread();
        if let Some(thrown) = self.check_memory_fault().err().or(uncaught) {
            let dispatch = method!(THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");
            if let Err(thrown) = dispatch.call::<()>(self, (thread, self.catch(thrown))) {
                let (class, name) = (self.catch(thrown).class(), identity::name_of(thread));
                eprintln!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
            }
        }
        // A thread ends even if tidying up throws.
        _ = method!(THREAD, "exit", "()V").call::<()>(self, (thread,));
        monitor::enter(self, thread);
        count_out(thread);
        self.set_status(Status::Terminated);
        thread.set(field!(THREAD, "eetop"), 0i64);
        _ = monitor::notify(self, thread, usize::MAX).and_then(|()| monitor::exit(self, thread));
        self.unbind();
    }

    /// Waits until only daemons are left.
    pub fn await_other_threads(&self) {
        self.blocking(|| {
            drop(
                ALL_ENDED.wait_while(REGISTRY.lock().unwrap(), |registry| {
                    registry.headcount.live > registry.headcount.daemons
                }),
            )
        });
    }
}
