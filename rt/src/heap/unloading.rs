//! A full collection's dealings with mortal classes: finding which [units](super::owner) are live, and freeing the rest.

use std::mem;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use jaot_abi::memory::Address;
use jaot_gc::Marking;
use rustc_hash::FxHashMap;

use super::owner::{Life, Unit};
use super::safepoint::StoppedWorld;
use super::{Holders, Owner};
use crate::Runtime;
use crate::arch::stubs;
use crate::object::{Raw, RootSlot, Space};

static UNITS: Mutex<Units> = Mutex::new(Units { found: Vec::new(), others: Vec::new(), classes_unloaded: 0 });

/// The sum of their sizes.
static SIZE: AtomicUsize = AtomicUsize::new(0);

struct Units {
    /// Empty between collections.
    found: Vec<Arc<Mutex<Unit>>>,
    others: Vec<Arc<Mutex<Unit>>>,
    classes_unloaded: usize,
}

pub(super) fn new_unit() -> &'static Mutex<Unit> {
    let unit = Arc::default();
    let kept = Arc::as_ptr(&unit);
    UNITS.lock().unwrap().others.push(unit);
    // SAFETY: only `unload` drops it, once nothing refers to it.
    unsafe { &*kept }
}

pub fn count() -> usize {
    UNITS.lock().unwrap().classes_unloaded
}

/// Roughly how many bytes all units take.
pub fn size() -> usize {
    SIZE.load(Relaxed)
}

/// Counts memory that a class takes towards its unit's, and returns whether it has a unit.
pub fn charge(owner: Owner, size: usize) -> bool {
    owner.with_unit(|unit| unit.size += size).inspect(|()| _ = SIZE.fetch_add(size, Relaxed)).is_some()
}

/// Readies the units for marking, which must be followed by [`unload`].
pub(super) fn begin() {
    for unit in &UNITS.lock().unwrap().others {
        let Unit { templates, withheld, .. } = &mut *unit.lock().unwrap();
        let slots = templates.iter().flat_map(|template| template.root_slots());
        // SAFETY: `unload` puts them back before any object moves.
        withheld.extend(slots.map(|slot| (slot, unsafe { slot.take() })).filter(|(_, object)| !object.is_null()));
    }
}

/// Traces from the roots of each unit that is live, or that this shows to be.
pub(super) fn trace(world: &StoppedWorld, marking: &mut impl Marking) {
    let Units { found, others, .. } = &mut *UNITS.lock().unwrap();
    // The units that are plainly live may hold most of the heap, so they are traced together, as other roots are.
    let mut roots: Vec<_> = world.threads().flat_map(Runtime::keepers_of).map(|it| contents(it).0).collect();
    for unit in others.extract_if(.., |unit| unit.lock().unwrap().is_live(marking)) {
        roots.extend(unit.lock().unwrap().roots());
        found.push(unit);
    }
    marking.trace_from(roots.into_iter());

    let (mut positions, mut sighted) = (FxHashMap::default(), Vec::new());
    for (position, unit) in others.iter().enumerate() {
        let unit = unit.lock().unwrap();
        unit.key().into_iter().for_each(|key| marking.watch(key));
        positions.extend(unit.signs_of_life().map(|sign| (sign, position)));
        sighted.extend(unit.signs_of_life().find(|&sign| marking.has_found(sign)));
    }
    let mut rest: Vec<_> = others.drain(..).map(Some).collect();
    while let Some(sign) = sighted.pop() {
        if let Some(unit) = positions.get(&sign).and_then(|&position| rest[position].take()) {
            marking.trace_watching(unit.lock().unwrap().roots(), &mut sighted);
            found.push(unit);
        }
    }
    others.extend(rest.into_iter().flatten());
}

/// Frees the units that [`trace`] did not find, and gives the size of the rest.
///
/// # Safety
/// The world is stopped, and marking has ended.
pub(super) unsafe fn unload() -> usize {
    let Units { found, others, classes_unloaded } = &mut *UNITS.lock().unwrap();
    let dead = mem::replace(others, mem::take(found));
    for unit in others.iter() {
        mem::take(&mut unit.lock().unwrap().withheld).into_iter().for_each(|(slot, object)| slot.set_raw(object));
    }
    dead.iter().for_each(|unit| unit.lock().unwrap().life = Life::Dead);
    Runtime::forget_dead_code();
    if !dead.is_empty() {
        Runtime::forget_dead_classes();
    }
    for unit in dead {
        let mut unit = unit.lock().unwrap();
        let adopted = unit.templates.iter().filter(|template| template.is_described());
        *classes_unloaded += unit.positions_in(Space::Records).count() + adopted.count();
        SIZE.fetch_sub(unit.size, Relaxed);
        stubs::free(&unit.stubs);
        // SAFETY: the unit has no instance, no mirror and no frame, and the tables that listed it no longer do.
        unit.blocks.drain(..).for_each(|block| unsafe { block.free() });
    }
    size()
}

fn contents(slot: RootSlot) -> Raw {
    // SAFETY: nothing moves while the collector marks.
    unsafe { slot.raw() }
}

impl Unit {
    fn positions_in(&self, space: Space) -> impl Iterator<Item = std::ops::Range<u32>> {
        self.blocks.iter().filter(move |block| block.space == space).map(|block| block.range.clone())
    }

    fn key(&self) -> Option<Address> {
        let Life::Mortal(key) = self.life else { return None };
        Some(contents(key).address()).filter(|&address| address != 0)
    }

    /// What marking may find that keeps it alive: its key, and the records of its classes.
    fn signs_of_life(&self) -> impl Iterator<Item = Address> {
        let defined = self.positions_in(Space::Records).map(|record| record.start);
        let records = defined.chain(self.templates.iter().map(|template| template.address()));
        self.key().into_iter().chain(records.map(|record| record as Address))
    }

    fn is_live(&self, marking: &impl Marking) -> bool {
        !matches!(self.life, Life::Mortal(_)) || self.signs_of_life().any(|sign| marking.has_found(sign))
    }

    fn roots(&self) -> impl Iterator<Item = u32> {
        let slots = self.positions_in(Space::RootSlots).flat_map(RootSlot::all_in);
        slots.map(|slot| contents(slot).0).chain(self.withheld.iter().map(|(_, object)| object.0))
    }
}
