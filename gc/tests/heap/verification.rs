//! Verification finds the mistakes that a virtual machine or a compiler can make.

use jaot_abi::memory::compress;

use crate::machine::*;

#[test]
#[should_panic(expected = "which is young, but the card is clean")]
fn a_missing_barrier() {
    let mut machine = Machine::verifying(8 * MIB, 0);
    let old = machine.push(Kind::Pair, 1);
    machine.collect_full();
    let young = machine.allocate(Kind::Pair).unwrap();
    write(machine.roots.stack[old], RIGHT, compress(young));
    machine.collect_young();
}

#[test]
#[should_panic(expected = "before a collection: a strong root holds")]
fn a_reference_kept_across_a_collection() {
    let mut machine = Machine::verifying(8 * MIB, 4 * KIB);
    let stale = machine.allocate(Kind::Pair).unwrap();
    machine.collect_young();
    machine.push(Kind::Pair, 1);
    machine.roots.stack.push(stale);
    machine.collect_young();
}

#[test]
#[should_panic(expected = "which is not an object")]
fn a_pointer_into_an_object() {
    let mut machine = Machine::verifying(8 * MIB, 0);
    machine.push(Kind::Pair, 1);
    machine.collect_full();
    let object = machine.roots.stack[0];
    store(object, LEFT, object + 8);
    machine.collect_young();
}
