//! Runs in which the class path may not be what the build saw: an agent may change its classes, or another path may hide
//! them. The class path is then *in doubt*.
//!
//! Its compiled classes no longer count as loaded from the start. The application class loader defines each when it is
//! needed, and [adopts](super::adoption) the compiled one if it has the same bytes. Those of its methods whose code takes
//! other classes for granted are [closed](patches) until these have been adopted too.

use std::sync::atomic::{AtomicBool, Ordering};

use jaot_abi::calls::Entry;
use jaot_abi::image::{ClassPathGate, Origin};
use jaot_abi::linking::Class as _;

use super::{Class, Loader, Method, MethodExt, Source, adoption};
use crate::Env;
use crate::arch::patches;
use crate::object::Record;
use crate::program::image;

static IS_IN_DOUBT: AtomicBool = AtomicBool::new(false);
static HAS_CLOSED_ENTRIES: AtomicBool = AtomicBool::new(false);
/// Whether the system has refused to let code be changed. Then no class is adopted, and so none of that code is reached.
static IS_REFUSED: AtomicBool = AtomicBool::new(false);

/// For a run that may come to [`begin`], before any Java code runs. The JDK's methods that have the application's code
/// inlined in them stay closed, since they cannot wait for a class loader.
pub fn prepare() {
    HAS_CLOSED_ENTRIES.store(true, Ordering::Relaxed);
    IS_REFUSED.store(!close_methods_of(0), Ordering::Relaxed);
}

/// No class of the class path has been used yet.
pub fn begin() {
    IS_IN_DOUBT.store(true, Ordering::Relaxed);
}

#[inline]
pub fn has_begun() -> bool {
    IS_IN_DOUBT.load(Ordering::Relaxed)
}

impl Class {
    /// Whether it is a compiled class of a class path that is in doubt.
    pub(super) fn is_in_doubt(self) -> bool {
        has_begun() && self.source() == Source::Carried(Origin::ClassPath)
    }
}

fn gates_of(owner: u32) -> &'static [ClassPathGate] {
    let gates = image::class_path_gates();
    &gates[gates.partition_point(|it| it.owner < owner)..gates.partition_point(|it| it.owner <= owner)]
}

fn close_methods_of(owner: u32) -> bool {
    let detour = |gate: &ClassPathGate| {
        let method = Method { class: Record::at(gate.class).class(), index: gate.method as u16 };
        (method.entry(), image::entry_address(method.stub()))
    };
    patches::close(gates_of(owner).iter().map(detour).collect()).is_ok()
}

/// Makes a class that is in doubt ready to be adopted, if that is possible.
pub(super) fn close_methods(class: Class) -> bool {
    !IS_REFUSED.load(Ordering::Relaxed) && close_methods_of(class.record().address())
}

pub(super) fn is_closed(entry: Entry) -> bool {
    HAS_CLOSED_ENTRIES.load(Ordering::Relaxed) && patches::is_closed(entry)
}

/// What has come of trying to open a method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    Open(Entry),
    /// Its code needs a class that has not been loaded yet.
    Pending,
    /// It has no code that is right.
    Never,
}

/// Opens a method if what its code takes for granted holds. `may_load` lets that load classes ahead of their use.
pub(super) fn open(env: &Env, method: Method, may_load: bool) -> Opening {
    let (class, owner) = (method.class.record().address(), method.class.generated_for().unwrap_or(method.class));
    let mut gates = gates_of(owner.record().address()).iter();
    let Some(gate) = gates.find(|gate| (gate.class, gate.method) == (class, method.index.into())) else {
        return Opening::Never;
    };
    let mut assumed = image::items(gate.assumed).iter().map(|&record| Record::at(record).class());
    let holds = if may_load && adoption::may_load_ahead() {
        Some(assumed.all(|class| Loader::APPLICATION.agrees_on(env, class)))
    } else {
        all_are_ready(assumed)
    };
    match holds {
        Some(true) if patches::open(method.entry()).is_ok() => Opening::Open(method.entry()),
        Some(_) => Opening::Never,
        None => Opening::Pending,
    }
}

/// Whether the classes have been adopted and linked; `None` if that may yet happen.
fn all_are_ready(classes: impl Iterator<Item = Class>) -> Option<bool> {
    let is_ready = |class: Class| match class.generated_for() {
        Some(host) => all_are_ready([&[host], class.interfaces()].concat().into_iter()),
        None if !class.is_in_doubt() => Some(true),
        None if Loader::APPLICATION.recorded(class.name())? != class => Some(false),
        None => class.is_linked().then_some(true),
    };
    let outcomes: Vec<_> = classes.map(is_ready).collect();
    if outcomes.contains(&Some(false)) { Some(false) } else { outcomes.into_iter().try_fold(true, |_, it| it) }
}
