//! `java.lang.ref`, in young and full collections.

use jaot_abi::memory::Address;
use jaot_abi::record::Shape::{self, FinalReference, PhantomReference, SoftReference, WeakReference};

use crate::machine::*;

/// Runs a test with each kind of collection, and with a small and a large kind of referent.
fn each_way(test: impl Fn(&mut Machine, fn(&mut Machine), Kind)) {
    for collect in [Machine::collect_young, Machine::collect_full] {
        for kind in [Kind::Objects(1), Kind::Objects(66_000)] {
            test(&mut Machine::verifying(64 * MIB, 0), collect, kind);
        }
    }
}

const ELEMENT: u32 = jaot_abi::object::ELEMENTS_OFFSET;

impl Machine {
    fn get(&self, index: usize) -> Address {
        self.roots.stack[index]
    }

    fn forget(&mut self, index: usize) {
        self.roots.stack[index] = 0;
    }

    fn refer(&mut self, shape: Shape, own: u32, referent: usize) -> usize {
        let reference = self.push(Kind::Reference(shape), own);
        store(self.get(reference), REFERENT, self.get(referent));
        reference
    }

    fn referent(&self, reference: usize) -> Address {
        load(self.get(reference), REFERENT)
    }
}

#[test]
fn references_follow_a_live_referent() {
    each_way(|machine, collect, kind| {
        let object = machine.push(kind, 1);
        let shapes = [SoftReference, WeakReference, FinalReference, PhantomReference];
        let references = shapes.map(|shape| machine.refer(shape, 2, object));
        for _ in 0..3 {
            collect(machine);
            assert_eq!(references.map(|it| machine.referent(it)), [machine.get(object); 4]);
            assert!(!machine.heap.has_pending_references());
        }
    });
}

#[test]
fn only_reachable_references_are_notified_and_only_once() {
    each_way(|machine, collect, kind| {
        let object = machine.push(kind, 1);
        let weak = machine.refer(WeakReference, 2, object);
        let phantom = machine.refer(PhantomReference, 3, object);
        let dropped = machine.refer(WeakReference, 4, object);
        machine.forget(object);
        machine.forget(dropped);
        collect(machine);
        assert_eq!([machine.referent(weak), machine.referent(phantom)], [0, 0]);

        machine.forget(weak);
        collect(machine);
        assert_eq!(machine.notified(), [2, 3], "the pending list keeps its members alive");
        collect(machine);
        assert_eq!(machine.notified(), []);
    });
}

#[test]
fn finalization_comes_after_weak_and_before_phantom() {
    each_way(|machine, collect, kind| {
        let object = machine.push(kind, 1);
        let child = machine.push(Kind::Pair, 2);
        store(machine.get(object), ELEMENT, machine.get(child));
        machine.roots.weak.push((2, machine.get(child)));
        let weak = machine.refer(WeakReference, 3, child);
        let finalizers = [machine.refer(FinalReference, 4, object), machine.refer(FinalReference, 5, child)];
        let phantom = machine.refer(PhantomReference, 6, child);
        machine.forget(object);
        machine.forget(child);

        collect(machine);
        assert_eq!(machine.notified(), [3, 4, 5]);
        assert_eq!(machine.referent(weak), 0);
        assert_eq!(load(machine.get(finalizers[0]), NEXT), machine.get(finalizers[0]));

        collect(machine);
        assert_eq!(machine.notified(), [], "an inactive final reference is a strong one");
        let child = load(machine.referent(finalizers[0]), ELEMENT);
        assert_eq!((label(child), machine.referent(phantom)), (2, child));
        assert_eq!(machine.roots.weak, [(2, child)]);

        finalizers.into_iter().for_each(|it| store(machine.get(it), REFERENT, 0));
        machine.collect_full();
        assert_eq!(machine.notified(), [6]);
        assert_eq!(machine.roots.weak, []);
    });
}

#[test]
fn a_reference_inside_a_revived_object_stays_valid() {
    each_way(|machine, collect, kind| {
        let object = machine.push(kind, 1);
        let other = machine.push(Kind::Pair, 2);
        let inner = machine.refer(WeakReference, 3, other);
        store(machine.get(object), ELEMENT, machine.get(inner));
        let finalizer = machine.refer(FinalReference, 4, object);
        [object, other, inner].into_iter().for_each(|it| machine.forget(it));
        collect(machine);
        assert_eq!(machine.notified(), [4]);
        assert_eq!(label(load(load(machine.referent(finalizer), ELEMENT), REFERENT)), 2);
        machine.collect_full();
        assert_eq!(machine.notified(), [3]);
    });
}

#[test]
fn an_old_reference_lets_go_of_a_young_referent() {
    let mut machine = Machine::verifying(64 * MIB, 0);
    let weak = machine.push(Kind::Reference(WeakReference), 1);
    machine.collect_full();
    let object = machine.push(Kind::Pair, 2);
    store(machine.get(weak), REFERENT, machine.get(object));
    machine.collect_young();
    assert_eq!(machine.referent(weak), machine.get(object));
    machine.forget(object);
    machine.collect_young();
    assert_eq!((machine.referent(weak), machine.notified()), (0, vec![1]));
}

#[test]
fn soft_references_last_until_memory_runs_out() {
    each_way(|machine, collect, kind| {
        let object = machine.push(kind, 1);
        let ballast = machine.push(Kind::Bytes(40 * MIB as u32), 2);
        store(machine.get(object), ELEMENT, machine.get(ballast));
        let soft = machine.refer(SoftReference, 3, object);
        let weak = machine.refer(WeakReference, 4, object);
        machine.forget(object);
        machine.forget(ballast);
        collect(machine);
        assert_eq!([soft, weak].map(|it| label(machine.referent(it))), [1, 1]);

        machine.push(Kind::Bytes(40 * MIB as u32), 5);
        assert_eq!([soft, weak].map(|it| machine.referent(it)), [0, 0]);
        assert_eq!(machine.notified(), [3, 4]);
    });
}
