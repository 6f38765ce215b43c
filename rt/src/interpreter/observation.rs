//! Finding out what a method does, for the run-time compiler.
//!
//! A method is observed in a second [`Body`], whose instructions count its blocks and whose calls [watch](Watch) their
//! receivers. Compiling a method means inlining what it calls, so an observed frame has its callees observed too, even
//! those that have compiled code. There is no counting version of compiled code, as a frame could be stuck in that.

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock};

use jaot_abi::calls::Entry;
use jaot_abi::kernels;
use jaot_abi::linking;
use jaot_abi::loops::MAX_VALUES;
use jaot_abi::profile::{Probe, Receivers};
use jaot_classfile::Instruction;
use jaot_classfile::flow::ControlFlow;

use super::counters::Counter;
use super::op::Op;
use super::transfer::Callee;
use super::warming::scaled;
use super::{Body, Compilation, Frame, Loop, Runnable};
use crate::Runtime;
use crate::class::{Method, MethodExt};
use crate::object::Record;
use crate::program::image;

/// Counts are ripe after so many calls, or after so many rounds of loops once a call has ended.
const RIPE_CALLS: u64 = 400;
const RIPE_ROUNDS: u64 = 5_000;
/// A call has its callee observed so often in one [period](Observation::next_period), and so often in all. Each new class of
/// receiver gets some more, up to a limit.
const CALLS_PER_PERIOD: u64 = 100;
const CALLS_PER_SITE: u64 = 1_000;
const CALLS_PER_RECEIVER: u64 = 60;
const MAX_CALLS_PER_SITE: u64 = 3_000;
/// A callee that goes round its loops more often than this is observed only until its counts are ripe.
const MAX_ROUNDS_PER_CALL: u64 = 20;
/// What is longer or further down than this is seldom inlined.
const MAX_CALLEE_LENGTH: usize = 600;
const MAX_DEPTH: usize = 16;

static PERIOD: Counter = Counter::new();
static ALL: Mutex<Vec<&'static Observation>> = Mutex::new(Vec::new());

pub struct Observation {
    /// Its calls and back edges are counted as any body's are.
    pub body: Body,
    /// In order of bci. A [`Probe::Taken`] counts how often its branch was *not* taken.
    counters: &'static [(u16, Probe, Counter)],
    /// Whether the compiler has been asked for the method.
    pub is_requested: AtomicBool,
    /// How often the compiler has taken it up.
    pub attempts: Counter,
    /// The count of calls at which its entry stops leading here.
    limit: Counter,
    stub: OnceLock<Entry>,
}

/// The instructions that an observed body has besides its own.
pub struct Probes {
    counters: &'static [(u16, Probe, Counter)],
    loops: &'static [Loop],
}

impl Probes {
    pub fn before(&self, bci: u16) -> impl Iterator<Item = Op> {
        let header = self.loops.binary_search_by_key(&bci, |it| it.bci).ok().map(|at| Op::EnterLoop(&self.loops[at]));
        header.into_iter().chain(counter(self.counters, bci, Probe::Block).map(Op::Count))
    }

    pub fn after(&self, bci: u16) -> Option<Op> {
        counter(self.counters, bci, Probe::Taken).map(Op::Count)
    }
}

fn counter(counters: &[(u16, Probe, Counter)], bci: u16, probe: Probe) -> Option<&Counter> {
    counters.binary_search_by_key(&(bci, probe), |&(bci, probe, _)| (bci, probe)).ok().map(|at| &counters[at].2)
}

impl Observation {
    /// `None` if the method cannot be compiled, or is better off as it is.
    pub(super) fn new(method: Method) -> Option<&'static Self> {
        let (owner, code) = (method.class.owner(), method.info().code.as_ref().filter(|_| method.is_replaceable())?);
        let blocks = ControlFlow::new(code).ok()?.blocks;
        let (mut places, mut headers) = (Vec::new(), Vec::new());
        for (index, block) in blocks.iter().enumerate() {
            places.push((block.start(), Probe::Block));
            if let Some(&(bci, Instruction::If(..) | Instruction::IfZero(..))) = block.instructions.last() {
                places.push((bci, Probe::Taken));
            }
            headers.extend(block.edges().filter(|&(_, target)| target <= index).map(|(_, it)| blocks[it].start()));
        }
        // The copies of a subroutine share their places, and a frame in one cannot be handed over.
        places.sort_unstable();
        places.dedup();
        let has_subroutines = blocks.iter().any(|block| matches!(block.last(), Instruction::Jsr(_)));
        let may_get_stuck = has_subroutines || usize::from(code.max_locals) + usize::from(code.max_stack) > MAX_VALUES;
        if may_get_stuck && !headers.is_empty() && method.body().has_built_code() {
            return None;
        }
        headers.retain(|_| !has_subroutines);
        headers.sort_unstable();
        headers.dedup();
        let counters: Box<[_]> = places.into_iter().map(|(bci, probe)| (bci, probe, Counter::default())).collect();
        let loops: Box<[_]> = headers.into_iter().map(Loop::new).collect();
        let probes = Probes { counters: owner.keep(counters), loops: owner.keep(loops) };
        let (body, (is_requested, attempts, stub)) = (Body::observed(method, code, &probes)?, Default::default());
        let limit = Counter::default();
        limit.set(u64::MAX);
        let observation = owner.keep(Self { body, counters: probes.counters, is_requested, attempts, limit, stub });
        ALL.lock().unwrap().push(observation);
        Some(observation)
    }

    pub fn all() -> Vec<&'static Self> {
        ALL.lock().unwrap().clone()
    }

    /// Where to send calls of the method, for at most so many to be observed.
    pub fn open(&'static self, calls: u64) -> usize {
        self.limit.set(self.calls() + calls);
        self.body.calls.ring_always();
        image::entry_address(*self.stub.get_or_init(|| self.body.method.class.owner().stub(self.body.to_word())))
    }

    /// For a call that has made the alarm ring: whether it is the last that [`Self::open`] has allowed.
    pub(super) fn reaches_limit(&self) -> bool {
        let is_reached = self.calls() >= self.limit.get();
        if is_reached {
            self.limit.set(u64::MAX);
        }
        self.body.calls.ring_after(self.limit.get().saturating_sub(self.calls()));
        is_reached
    }

    pub fn calls(&self) -> u64 {
        self.body.calls.get()
    }

    pub fn rounds(&self) -> u64 {
        self.body.back_edges.get()
    }

    /// How much has been counted, where 1 is enough to compile by.
    pub fn ripeness(&self) -> f64 {
        let share = |count: u64, ripe| count as f64 / scaled(ripe).max(2) as f64;
        share(self.calls(), RIPE_CALLS).max(share(self.rounds(), RIPE_ROUNDS))
    }

    pub fn is_ripe(&self) -> bool {
        self.calls() >= 2 && self.ripeness() >= 1.0
    }

    /// Programs work in phases, so what is observed of a callee is spread over several periods.
    pub fn next_period() {
        PERIOD.increment();
    }

    /// Whether the compiler has taken up one of its loops.
    pub fn has_hot_loop(&self) -> bool {
        self.body.ops.iter().any(|op| matches!(op, Op::EnterLoop(header) if header.attempts.get() > 0))
    }

    /// The blocks and the branches that have counts.
    pub fn places(&self) -> impl Iterator<Item = (Probe, u16)> {
        self.counters.iter().map(|&(bci, probe, _)| (probe, bci))
    }

    pub fn count(&self, probe: Probe, bci: u16) -> u64 {
        let own = || counter(self.counters, bci, probe).map(Counter::get);
        match probe {
            Probe::Entry => self.calls(),
            Probe::Taken => own().map_or(0, |not_taken| {
                let before = &self.counters[..self.counters.partition_point(|&(at, ..)| at <= bci)];
                let block = before.iter().rfind(|(_, probe, _)| *probe == Probe::Block);
                block.map_or(0, |(.., block)| block.get().saturating_sub(not_taken))
            }),
            Probe::Block | Probe::Receiver => own().unwrap_or(0),
        }
    }

    /// The calls that have counted receivers, each with its bci. The classes may be unloaded at the next safepoint.
    pub fn all_receivers(&self) -> impl Iterator<Item = (u16, Receivers)> {
        self.body.ops.iter().filter_map(|op| Some((self.body.bci_of(op), Watch::of(op)?.receivers()?)))
    }

    /// Likewise for one call.
    pub fn receivers(&self, bci: u16) -> Option<Receivers> {
        self.body.ops_at(bci).iter().find_map(Watch::of)?.receivers()
    }

    /// Makes way for new counts, which will weigh as much as the old. What has run stays known as such.
    pub fn age(&self) {
        let worth = (self.ripeness() as u64).max(1);
        let age = |counter: &Counter| counter.set(counter.get().div_ceil(worth));
        self.counters.iter().map(|(.., counter)| counter).for_each(age);
        [&self.body.calls.count, &self.body.back_edges.count].into_iter().for_each(age);
        for watch in self.body.ops.iter().filter_map(Watch::of) {
            watch.observed.set(0);
            watch.edit_receivers(|Receivers { counts, others, .. }| {
                counts.iter_mut().chain([others]).for_each(|count| *count = count.div_ceil(worth));
            });
        }
    }
}

pub fn forget_dead() {
    let mut all = ALL.lock().unwrap();
    all.retain(|observation| !observation.body.method.class.owner().is_dead());
    let is_dead = |record: Record| record.is_mortal() && record.class().owner().is_dead();
    for watch in all.iter().flat_map(|observation| &observation.body.ops).filter_map(Watch::of) {
        watch.edit_receivers(|Receivers { classes, counts, .. }| {
            let rows = classes.iter_mut().zip(counts);
            rows.filter(|(class, _)| **class != 0 && is_dead(Record::at(**class)))
                .for_each(|it| (*it.0, *it.1) = (0, 0));
        });
    }
}

/// What a call in an observed body keeps.
pub struct Watch {
    /// How often it has had its callee observed, and how often in which period.
    observed: Counter,
    lately: (Counter, Counter),
    /// For a call that selects by its receiver, the method that it resolves to, and the classes that it has met.
    selection: Option<Box<(Method, Mutex<Receivers>)>>,
}

impl Watch {
    pub fn new(selected_from: Option<Method>) -> Self {
        let selection = selected_from.map(|method| (method, Mutex::default()).into());
        Self { observed: Counter::new(), lately: Default::default(), selection }
    }

    fn of(op: &Op) -> Option<&Self> {
        if let Op::Invoke(_, site) = op { site.link.get()?.watch.as_ref() } else { None }
    }

    pub fn needs_receiver(&self) -> bool {
        self.selection.is_some()
    }

    fn edit_receivers<T>(&self, edit: impl FnOnce(&mut Receivers) -> T) -> Option<T> {
        self.selection.as_ref().map(|selection| edit(&mut selection.1.lock().unwrap()))
    }

    fn receivers(&self) -> Option<Receivers> {
        self.edit_receivers(|receivers| *receivers)
    }

    /// Counts a call that the frame makes, and gives the body to run in place of the callee, if that is to be observed.
    /// It reaches no safepoint.
    #[inline(never)]
    pub fn see(&self, frame: Frame, callee: Callee, receiver: Option<Record>) -> Option<&'static Body> {
        let seen = receiver.and_then(|receiver| self.edit_receivers(|it| it.note(receiver.address())));
        if !self.allows_another(seen.is_some_and(|seen| seen <= CALLS_PER_RECEIVER)) {
            return None;
        }
        let method = match (callee, self.selection.as_ref().zip(receiver)) {
            (_, Some((selection, receiver))) => linking::select(receiver.class().method_holder(), selection.0).ok()?,
            (Callee::Body(body), None) if body.is_fragment && !body.is_gate() => return None,
            (Callee::Body(body), None) => body.method,
            (Callee::Entry(entry), None) => Body::of_entry(entry)?.method,
        };
        let observation = is_worth_observing(method, frame).then(|| method.body().observation())??;
        let is_costly = observation.rounds() > RIPE_ROUNDS.max(MAX_ROUNDS_PER_CALL * observation.calls());
        (!is_costly).then_some(&observation.body)
    }

    fn allows_another(&self, has_new_receiver: bool) -> bool {
        let (calls, period) = &self.lately;
        if period.get() != PERIOD.get() {
            period.set(PERIOD.get());
            calls.set(0);
        }
        let is_usual = calls.increment() <= CALLS_PER_PERIOD && self.observed.get() < CALLS_PER_SITE;
        (is_usual || has_new_receiver) && self.observed.increment() <= MAX_CALLS_PER_SITE
    }
}

fn is_worth_observing(callee: Method, caller: Frame) -> bool {
    let (class, info) = (callee.class, callee.info());
    let is_kernel = || class.is_library() && kernels::find(class.name(), &info.name, &info.descriptor).is_some();
    let could_be_faster = |frame: &Frame| frame.body().is_observed && frame.body().method.body().code().is_some();
    let slowed = std::iter::successors(Some(caller), |frame| frame.caller()).take_while(could_be_faster);
    // Inlining does not count the frames of method handles either.
    let levels = slowed.take(4 * MAX_DEPTH).filter(|frame| frame.body().method.class.package() != "java/lang/invoke");
    info.code.as_ref().is_some_and(|code| code.bytecode.len() <= MAX_CALLEE_LENGTH)
        && !is_kernel()
        && Runtime::can_compile()
        && levels.take(MAX_DEPTH).count() < MAX_DEPTH
}
