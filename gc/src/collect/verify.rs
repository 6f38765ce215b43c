//! Checks the heap, to catch a missing root or barrier close to where it happened.

use jaot_abi::memory::{Address, CLASS_SPACE};
use jaot_abi::{object, record};

use super::mark_map::MarkMap;
use super::{Collector, visit_roots};
use crate::object::{Object, Slot};
use crate::space::{Spaces, cards, objects_in};
use crate::vm::{Extent, RootVisitor, Vm};

impl Collector {
    /// Panics unless every root, every object that they reach and every object outside the nursery is in order.
    pub fn verify(&mut self, vm: &mut impl Vm, when: &str) {
        let spaces = &self.spaces;
        let referent = vm.reference_fields().referent;
        let mut verifier = Verifier { spaces, marks: &mut self.marks, unscanned: Vec::new(), when };

        // Eden's objects are found by tracing, since most of them are dead. Everywhere else they are listed.
        let listed = objects_in(spaces.old.space.used()).chain(objects_in(spaces.survivors.used()));
        for object in listed.chain(spaces.large.objects()) {
            if !has_class(object) {
                verifier.fail(format!("the object at {:#x} has no class", object.0));
            }
            verifier.marks.mark(object.0);
            verifier.unscanned.push(object);
        }
        visit_roots(vm, Extent::All, &mut self.pending, &mut verifier);
        vm.weak_roots(Extent::All, &mut |root| {
            verifier.check_root("weak", root);
            Some(root)
        });
        while let Some(object) = verifier.unscanned.pop() {
            object.for_each_slot(referent, |slot| verifier.check_slot(object, slot));
        }
        self.marks.clear();
    }
}

struct Verifier<'a> {
    spaces: &'a Spaces,
    /// The starts of the objects found so far.
    marks: &'a mut MarkMap,
    unscanned: Vec<Object>,
    when: &'a str,
}

impl Verifier<'_> {
    fn check_root(&mut self, kind: &str, root: Address) {
        if !self.reach(root) {
            self.fail(format!("a {kind} root holds {root:#x}, which is not an object"));
        }
    }

    fn check_slot(&mut self, holder: Object, slot: Slot) {
        let target = slot.load();
        let nursery = self.spaces.nursery_start();
        let is_young = target >= nursery || self.spaces.large.is_young(Object(target));
        let fault = if !self.reach(target) {
            "not an object"
        } else if is_young && slot.0 < nursery && !cards::is_dirty(slot) {
            "young, but the card is clean"
        } else {
            return;
        };
        let (offset, class) = (slot.0 - holder.0, holder.class().0);
        self.fail(format!("offset {offset} of {:#x} (class {class:#x}) holds {target:#x}, which is {fault}", holder.0));
    }

    /// Returns whether `target` is null or an object.
    fn reach(&mut self, target: Address) -> bool {
        let object = Object(target);
        if !target.is_multiple_of(object::ALIGNMENT as usize) {
            false
        } else if target < CLASS_SPACE.end {
            target == 0 || CLASS_SPACE.contains(&target) && has_class(object)
        } else if self.spaces.eden.used().contains(&target) {
            let is_object = has_class(object) && object.extent().end <= self.spaces.eden.used().end;
            if is_object && self.marks.mark(target) {
                self.unscanned.push(object);
            }
            is_object
        } else {
            let listed = [self.spaces.old.space.used(), self.spaces.survivors.used()];
            listed.iter().any(|space| space.contains(&target)) && self.marks.is_marked(target)
                || self.spaces.large.contains(object)
        }
    }

    fn fail(&self, fault: String) -> ! {
        panic!("the heap is corrupt {}: {fault}", self.when)
    }
}

impl RootVisitor for Verifier<'_> {
    fn visit_address(&mut self, root: &mut Address) {
        self.check_root("strong", *root);
    }
}

fn has_class(object: Object) -> bool {
    let class = object.class().0;
    CLASS_SPACE.contains(&class) && class.is_multiple_of(record::ALIGNMENT as usize)
}
