//! Shares work among threads. In a graph traversal each works from its own stack, and gives some away when another runs
//! out.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex};
use std::thread::{self, Scope};

/// One thread's part in a traversal.
pub trait Worker: Send {
    type Task: Send;

    /// Does a task, and pushes those that follow from it.
    fn perform(&mut self, task: Self::Task, stack: &mut Vec<Self::Task>);

    /// The stack is empty. Does what has been put off, which may push more.
    fn catch_up(&mut self, _stack: &mut Vec<Self::Task>) {}
}

/// Performs the tasks and all that follow from them. The first worker runs on this thread, and does everything if no
/// other thread can be started.
pub fn drain<W: Worker>(tasks: Vec<W::Task>, workers: &mut [W]) {
    let pool = Pool {
        state: Mutex::new(State { spare: Vec::new(), busy: 1 }),
        changed: Condvar::new(),
        is_wanted: AtomicBool::new(false),
    };
    let (first, others) = workers.split_first_mut().expect("a team is not empty");
    thread::scope(|scope| {
        for worker in others {
            pool.state.lock().unwrap().busy += 1;
            if !spawn(scope, || pool.work(worker, Vec::new())) {
                pool.state.lock().unwrap().busy -= 1;
            }
        }
        pool.work(first, tasks);
    });
}

/// Does the tasks that have the numbers below `count`. They are begun in order, so one may wait for those before it.
pub fn in_order(count: usize, threads: usize, perform: impl Fn(usize) + Sync) {
    let next = AtomicUsize::new(0);
    let work = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        numbers.take_while(|&number| number < count).for_each(&perform);
    };
    thread::scope(|scope| {
        (1..threads).for_each(|_| _ = spawn(scope, work));
        work();
    });
}

/// Tells whether the thread could be started.
fn spawn<'s>(scope: &'s Scope<'s, '_>, work: impl FnOnce() + Send + 's) -> bool {
    thread::Builder::new().name("collector".into()).spawn_scoped(scope, work).is_ok()
}

struct Pool<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    /// Whether some worker is waiting for tasks.
    is_wanted: AtomicBool,
}

struct State<T> {
    spare: Vec<Vec<T>>,
    busy: usize,
}

impl<T> Pool<T> {
    fn work(&self, worker: &mut impl Worker<Task = T>, mut stack: Vec<T>) {
        loop {
            while let Some(task) = stack.pop() {
                worker.perform(task, &mut stack);
                if self.is_wanted.load(Ordering::Relaxed) && stack.len() > 1 {
                    self.give(&mut stack);
                }
            }
            worker.catch_up(&mut stack);
            if stack.is_empty() {
                let Some(more) = self.take() else { return };
                stack = more;
            }
        }
    }

    /// Gives every other task. The oldest of a depth-first stack lead to most of the graph, so both should have some.
    #[cold]
    fn give(&self, stack: &mut Vec<T>) {
        let mut is_given = false;
        let tasks = stack.extract_if(.., |_| {
            is_given = !is_given;
            is_given
        });
        let tasks = tasks.collect();
        let mut state = self.state.lock().unwrap();
        state.spare.push(tasks);
        self.is_wanted.store(false, Ordering::Relaxed);
        self.changed.notify_all();
    }

    /// Waits for tasks, or for every worker to have run out.
    fn take(&self) -> Option<Vec<T>> {
        let mut state = self.state.lock().unwrap();
        state.busy -= 1;
        loop {
            if let Some(tasks) = state.spare.pop() {
                state.busy += 1;
                return Some(tasks);
            }
            if state.busy == 0 {
                self.changed.notify_all();
                return None;
            }
            self.is_wanted.store(true, Ordering::Relaxed);
            state = self.changed.wait(state).unwrap();
        }
    }
}
