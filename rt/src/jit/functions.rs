//! The functions that have been compiled at run time: putting them to use, judging them, and freeing them.
//!
//! One that has been replaced stays, as a frame may be in it anywhere, even in a suspended virtual thread. Only the death
//! of a [keeper](CodeData) proves that none is.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use jaot_abi::loops::Handovers;
use jaot_gc::Marking;

use super::compiler::Failure;
use super::{MAX_ATTEMPTS, entries, sampling, worker};
use crate::class::Method;
use crate::fatal;
use crate::heap::CodeData;
use crate::interpreter::{Job, Observation, Runnable, scaled};
use crate::object::statics;
use crate::program::code_space::Block;
use crate::program::sites::{self, AddedFunction};

/// A function is judged whenever it has had so many samples, and is made again if it has had so many surprises since. Both
/// double with each attempt, so that one phase of the program does not use them all up.
const SAMPLES_PER_VERDICT: u64 = 8;
const MAX_SURPRISES: u64 = 1_000;

/// By the address at which each starts.
static FUNCTIONS: Mutex<BTreeMap<usize, Function>> = Mutex::new(BTreeMap::new());

pub struct Function {
    job: Job,
    code: Block,
    entry: usize,
    /// Its values start with its count of surprises.
    data: CodeData,
    /// The methods whose counts it was made from.
    sources: Vec<Method>,
    samples: u64,
    /// How many functions its job has had before it.
    retries: u64,
    /// Whether it is the newest function of its whole method.
    is_current: bool,
}

/// A function that nothing leads to yet.
pub struct NewFunction {
    pub job: Job,
    pub code: Block,
    pub entry: usize,
    pub data: CodeData,
    pub sources: Vec<Method>,
    pub sites: AddedFunction,
    /// Those of a lone loop.
    pub handovers: Option<Handovers>,
}

/// Gives where its code is.
pub fn install(new: NewFunction, observation: &'static Observation) -> Result<Range<usize>, Failure> {
    let NewFunction { job, code, entry, data, sources, sites, handovers } = new;
    let (range, mut functions) = (code.range(), FUNCTIONS.lock().unwrap());
    sites::add(range.start, sites);
    let outcome = match job.lone_loop.zip(handovers) {
        Some((lone_loop, handovers)) => {
            lone_loop.install(observation, entry, handovers);
            Ok(())
        }
        None => entries::redirect(job.method, entry),
    };
    let is_current = job.lone_loop.is_none() && outcome.is_ok();
    if is_current && observation.attempts.get() > 1 {
        current(&mut functions, job.method).into_iter().for_each(|replaced| replaced.is_current = false);
    }
    let retries = job.lone_loop.map_or(&observation.attempts, |it| &it.attempts).get().min(MAX_ATTEMPTS) - 1;
    functions.insert(range.start, Function { job, code, entry, data, sources, samples: 0, retries, is_current });
    outcome.map(|()| range).map_err(Failure::Refused)
}

/// Frees what was to become a function.
pub fn discard(code: Block, data: CodeData) {
    // SAFETY: nothing can lead to them, as installing them would have taken them.
    unsafe {
        code.free();
        data.free();
    }
}

fn current(functions: &mut BTreeMap<usize, Function>, method: Method) -> Option<&mut Function> {
    functions.values_mut().find(|function| function.is_current && function.job.method == method)
}

/// Ends the observation of a method that is not to be compiled now. If even that fails, it stays interpreted.
pub fn reinstate(method: Method) {
    _ = match current(&mut FUNCTIONS.lock().unwrap(), method) {
        Some(function) => entries::redirect(method, function.entry),
        None => entries::restore(method),
    };
}

/// Counts a sample at an address in one of the functions. If that no longer fits what the program does, this makes way
/// for new counts, and gives its method.
pub fn weigh_sample(address: usize) -> Option<Method> {
    let mut functions = FUNCTIONS.lock().unwrap();
    let (_, function) = functions.range_mut(..address).next_back()?;
    function.samples += 1;
    if function.samples < scaled(SAMPLES_PER_VERDICT << function.retries) {
        return None;
    }
    function.samples = 0;
    let surprises = statics::word_at(function.data.values()).swap(0, Relaxed) as u64;
    if surprises <= scaled(MAX_SURPRISES << function.retries) {
        return None;
    }
    let Job { method, lone_loop } = function.job;
    let was_in_use = match lone_loop {
        Some(lone_loop) => lone_loop.withdraw(function.entry),
        None => method.body().code() == Some(function.entry),
    };
    function.sources.iter().filter(|_| was_in_use).filter_map(|source| source.counts()).for_each(Observation::age);
    (was_in_use && lone_loop.is_none()).then_some(method)
}

/// See [`CodeData::trace`].
pub fn trace(marking: &mut impl Marking) -> bool {
    FUNCTIONS.lock().unwrap().values_mut().fold(false, |has_found, function| function.data.trace(marking) | has_found)
}

/// The world is stopped, and marking has ended.
pub fn forget_dead() {
    let mut functions = FUNCTIONS.lock().unwrap();
    let (starts, dead): (Vec<_>, Vec<_>) = functions.extract_if(.., |_, function| !function.data.survives()).unzip();
    functions.values_mut().for_each(|function| function.sources.retain(|source| !source.class.owner().is_dead()));
    drop(functions);
    if dead.is_empty() {
        return;
    }
    sampling::forget_addresses();
    worker::notice_room();
    dead.iter().for_each(Function::withdraw);
    // SAFETY: a frame would have kept the keepers alive, and nothing leads to the functions any more.
    unsafe {
        sites::remove(&starts);
        for Function { code, data, .. } in dead {
            code.free();
            data.free();
        }
    }
}

impl Function {
    /// Its method will be compiled again, if it is still there and still hot.
    fn withdraw(&self) {
        let Job { method, lone_loop } = self.job;
        if let Some(lone_loop) = lone_loop {
            lone_loop.withdraw(self.entry);
        } else if method.body().code() == Some(self.entry) {
            entries::restore(method).unwrap_or_else(|error| fatal(format!("cannot take back compiled code: {error}")));
            method.counts().inspect(|observation| observation.is_requested.store(false, Relaxed));
        }
    }
}
