//! The maximum size, and how much memory the heap really takes.

use jaot_abi::memory::{Address, HEAP};
use jaot_abi::object::ELEMENTS_OFFSET;
use jaot_gc::{Heap, Options, OutOfMemory};

use crate::machine::*;

/// How much of the heap's first `reserved` bytes is resident.
fn resident(reserved: usize) -> usize {
    /// `mincore` writes a byte for each page, which also tells how large they are.
    const UNWRITTEN: u8 = 2;
    let in_mebibyte = |start: Address| {
        let mut pages = [UNWRITTEN; MIB / (4 * KIB)];
        // SAFETY: no page is smaller.
        let result = unsafe { libc::mincore(start as _, MIB, pages.as_mut_ptr()) };
        assert!(result == 0 || std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM));
        let written = pages.iter().filter(|&&page| page != UNWRITTEN).count();
        pages.iter().filter(|&page| page & 1 != 0).count() * MIB / written.max(1)
    };
    (HEAP.start..HEAP.start + reserved).step_by(MIB).map(in_mebibyte).sum()
}

/// Grows a list until memory runs out, and returns its length.
fn exhaust(machine: &mut Machine, kind: Kind, link: u32) -> usize {
    machine.roots.stack = vec![0];
    let mut length = 0;
    while let Ok(node) = machine.allocate(kind) {
        store(node, link, machine.roots.stack[0]);
        machine.roots.stack[0] = node;
        length += 1;
    }
    length
}

fn list_length(head: Address, link: u32) -> usize {
    std::iter::successors(Some(head), |&node| Some(load(node, link)).filter(|&next| next != 0)).count()
}

#[test]
fn nearly_all_of_the_maximum_holds_live_data() {
    let elements = ELEMENTS_OFFSET;
    for (max, kind, link) in [
        (3 * MIB, Kind::Pair, LEFT),
        (16 * MIB, Kind::Objects(250), elements),
        (32 * MIB, Kind::Objects(90_000), elements),
    ] {
        let mut machine = Machine::new(max);
        let length = exhaust(&mut machine, kind, link);
        assert!((max / 100 * 95..=max).contains(&(length * kind.size())), "{length} of {kind:?}");
        assert_eq!(list_length(machine.roots.stack[0], link), length);
        assert!(machine.allocate(Kind::Bytes(4 * KIB as u32)).is_ok(), "there is room for the error");
        let statistics = machine.heap.statistics();
        assert!(statistics.used <= statistics.committed && statistics.committed <= max);
        assert!(statistics.full.count < 12, "{statistics:?}");

        assert!(exhaust(&mut machine, kind, link) * kind.size() >= max / 100 * 95, "the heap recovers");
    }
}

#[test]
fn a_program_that_ignores_the_error_keeps_getting_it() {
    let mut machine = Machine::verifying(2 * MIB, 0);
    let mut failures = 0;
    while failures < 30 {
        match machine.allocate(Kind::Bytes(1000)) {
            Ok(object) => machine.roots.stack.push(object),
            Err(OutOfMemory) => failures += 1,
        }
    }
    assert!((2 * MIB - 4 * KIB..=2 * MIB).contains(&(machine.roots.stack.len() * Kind::Bytes(1000).size())));
}

#[test]
fn one_array_can_fill_the_heap_but_not_exceed_it() {
    let mut machine = Machine::new(256 * MIB);
    assert_eq!(machine.allocate(Kind::Objects(i32::MAX as u32)), Err(OutOfMemory));
    assert_eq!(machine.allocate(Kind::Bytes(256 * MIB as u32)), Err(OutOfMemory));
    let array = machine.push(Kind::Bytes(250 * MIB as u32), 1);
    let address = machine.roots.stack[array];
    machine.collect_young();
    machine.collect_full();
    assert_eq!(machine.roots.stack[array], address, "it does not move");
}

#[test]
fn garbage_needs_no_full_collection() {
    let mut machine = Machine::new(64 * MIB);
    machine.roots.stack = vec![0];
    for kind in [Kind::Bytes(1000), Kind::Bytes(MIB as u32)] {
        for _ in 0..100 * MIB / kind.size() {
            machine.roots.stack[0] = machine.allocate(kind).unwrap();
        }
    }
    assert_eq!(machine.heap.statistics().full.count, 0);
}

#[test]
fn memory_is_taken_on_use_and_given_back() {
    // The five spaces, each with its padding.
    let reserved = 2 * 66 * MIB + 18 * MIB + 2 * 10 * MIB;
    let mut machine = Machine::new(64 * MIB);
    assert_eq!(resident(reserved), 0);
    for _ in 0..2000 {
        machine.allocate(Kind::Bytes(1000)).unwrap();
    }
    assert!(resident(reserved) <= MIB);

    exhaust(&mut machine, Kind::Objects(1000), ELEMENTS_OFFSET);
    assert!(resident(reserved) >= 60 * MIB);
    machine.roots.stack.clear();
    machine.collect_full();
    assert_eq!(machine.heap.statistics().used, 0);
    assert!(resident(reserved) <= MIB);
}

#[test]
fn a_failed_reservation_says_why() {
    let _machine = Machine::new(8 * MIB);
    let error = Heap::new(Options { max_size: Some(8 * MIB), ..Options::default() }).err().unwrap().to_string();
    assert!(error.starts_with("cannot reserve") && error.ends_with("mapped at its fixed address"), "{error}");
}
