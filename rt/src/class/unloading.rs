//! A full collection's dealings with mortal classes: finding which [units](super::owner) are live, and freeing the rest.

use std::mem;
use std::sync::{Arc, Mutex};

use jaot_gc::Marking;

use super::constraints;
use super::owner::{Life, Unit};
use super::space::Space;
use crate::interpreter;
use crate::object::{Raw, RootSlot};
use crate::platform::{self, stubs};

/// Freed memory goes back to the arena of the thread that defined the class, and the next may be defined by another.
const WORTH_TRIMMING: usize = 1 << 20;

static UNITS: Mutex<Units> = Mutex::new(Units { found: Vec::new(), others: Vec::new(), classes_unloaded: 0 });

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

/// Traces from the roots of each unit that is live, until that shows no other to be.
pub fn trace(marking: &mut impl Marking) {
    let Units { found, others, .. } = &mut *UNITS.lock().unwrap();
    loop {
        let known = found.len();
        found.extend(others.extract_if(.., |unit| unit.lock().unwrap().trace_if_live(marking)));
        if found.len() == known {
            return;
        }
        // A chain of loaders that each refer to the previous one then takes one more pass, not one for each.
        others.reverse();
    }
}

/// Frees the units that [`trace`] did not find, and gives the size of the rest.
///
/// # Safety
/// The world is stopped, and marking has ended.
pub unsafe fn unload() -> usize {
    let Units { found, others, classes_unloaded } = &mut *UNITS.lock().unwrap();
    let dead = mem::replace(others, mem::take(found));
    if !dead.is_empty() {
        dead.iter().for_each(|unit| unit.lock().unwrap().life = Life::Dead);
        constraints::forget_dead();
        interpreter::forget_dead();
    }
    let freed = total_size(&dead);
    for unit in dead {
        let mut unit = unit.lock().unwrap();
        *classes_unloaded += unit.positions_in(Space::Records).count();
        stubs::free(&unit.stubs);
        // SAFETY: the unit has no instance, no mirror and no frame, and the tables that listed it no longer do.
        unit.blocks.drain(..).for_each(|block| unsafe { block.free() });
    }
    if freed >= WORTH_TRIMMING {
        platform::trim_arenas();
    }
    total_size(others)
}

fn total_size(units: &[Arc<Mutex<Unit>>]) -> usize {
    units.iter().map(|unit| unit.lock().unwrap().size).sum()
}

impl Unit {
    fn positions_in(&self, space: Space) -> impl Iterator<Item = std::ops::Range<u32>> {
        self.blocks.iter().filter(move |block| block.space == space).map(|block| block.range.clone())
    }

    fn trace_if_live(&self, marking: &mut impl Marking) -> bool {
        let is_live = match self.life {
            Life::Mortal(key) => {
                marking.has_found(key.raw().address())
                    || self.positions_in(Space::Records).any(|record| marking.has_found(record.start as usize))
            }
            _ => true,
        };
        if is_live {
            let slots = self.positions_in(Space::RootSlots).flat_map(|block| block.step_by(size_of::<Raw>()));
            marking.trace_from(slots.map(|slot| RootSlot(slot).raw().0));
        }
        is_live
    }
}
