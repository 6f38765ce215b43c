//! The semantics of `java.lang.ref`, for young and full collections alike.
//!
//! Tracing *discovers* an active `Reference` instead of following its referent. Once everything that is strongly
//! reachable has been traced, the discovered ones are decided from the strongest kind to the weakest.

use jaot_abi::memory::Address;
use jaot_abi::record::Shape;

use crate::object::{Object, Slot};
use crate::space::cards;
use crate::vm::ReferenceFields;

/// A collection that has traced everything strongly reachable.
pub trait Tracer {
    fn discovery(&mut self) -> &mut Discovery;

    fn is_live(&self, object: Object) -> bool;

    /// Treats `slot` as a strong reference and traces all that follows from it.
    fn keep_alive(&mut self, slot: Slot);
}

pub struct Discovery {
    pub fields: ReferenceFields,
    /// `None` once they are being decided: a `Reference` that only a finalizer can reach keeps its referent for now.
    found: Option<Found>,
}

#[derive(Default)]
struct Found {
    soft_and_weak: Vec<Object>,
    finals: Vec<Object>,
    phantoms: Vec<Object>,
}

impl Discovery {
    pub fn new(fields: ReferenceFields) -> Self {
        Self { fields, found: Some(Found::default()) }
    }

    /// Takes charge of a `Reference` whose referent is not null, or returns false if that must be traced strongly.
    pub fn discover(&mut self, reference: Object) -> bool {
        let Some(found) = &mut self.found else { return false };
        match reference.class().shape() {
            // A final reference keeps its referent after it is notified; `next` tells that it has been.
            Shape::FinalReference if reference.slot(self.fields.next).load() != 0 => return false,
            Shape::FinalReference => found.finals.push(reference),
            Shape::PhantomReference => found.phantoms.push(reference),
            _ => found.soft_and_weak.push(reference),
        }
        true
    }
}

/// Decides every discovered reference and adds those whose referents died to the `pending` list.
/// `after_revival` finds whatever else the objects that await finalization keep alive.
pub fn process<T: Tracer>(tracer: &mut T, pending: &mut Address, after_revival: impl FnOnce(&mut T)) {
    let fields = tracer.discovery().fields;
    let found = tracer.discovery().found.take().unwrap_or_default();
    let referent = |reference: Object| reference.slot(fields.referent);
    let mut notify = |reference: Object| {
        store(reference.slot(fields.discovered), *pending);
        *pending = reference.0;
    };

    for reference in with_dead_referents(tracer, found.soft_and_weak) {
        referent(reference).store(0);
        notify(reference);
    }
    // All are chosen before any is revived, so objects that die together are finalized together.
    for reference in with_dead_referents(tracer, found.finals) {
        tracer.keep_alive(referent(reference));
        store(reference.slot(fields.next), reference.0);
        notify(reference);
    }
    after_revival(tracer);
    for reference in with_dead_referents(tracer, found.phantoms) {
        referent(reference).store(0);
        notify(reference);
    }
}

/// Filters `references`, and updates the referents of those that it drops.
fn with_dead_referents(tracer: &mut impl Tracer, mut references: Vec<Object>) -> Vec<Object> {
    let offset = tracer.discovery().fields.referent;
    references.retain(|reference| {
        let slot = reference.slot(offset);
        let is_live = tracer.is_live(Object(slot.load()));
        if is_live {
            tracer.keep_alive(slot);
        }
        !is_live
    });
    references
}

fn store(slot: Slot, target: Address) {
    slot.store(target);
    cards::dirty(slot);
}
