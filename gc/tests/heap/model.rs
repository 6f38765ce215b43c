//! A seeded random program whose heap must stay equal to a model of it that is never collected.

use std::collections::{BTreeMap, HashMap};

use jaot_abi::memory::{Address, compress, decompress};
use jaot_abi::object::{CLASS_OFFSET, ELEMENTS_OFFSET, HEADER_SIZE, STATUS_OFFSET};
use jaot_abi::record::Shape;

use crate::machine::*;

const ROOTS: usize = 1500;
const WEAK: Kind = Kind::Reference(Shape::WeakReference);

/// Objects are known by their labels, which index the model.
struct Node {
    kind: Kind,
    /// By offset.
    references: BTreeMap<u32, u32>,
    primitives: Vec<(u32, u32)>,
    referent: u32,
}

impl Node {
    fn new(kind: Kind) -> Self {
        Self { kind, references: BTreeMap::new(), primitives: Vec::new(), referent: 0 }
    }
}

struct Program {
    machine: Machine,
    /// Label zero stands for null and for the image's object.
    nodes: Vec<Node>,
    roots: [u32; ROOTS],
    weak_roots: Vec<u32>,
    seed: u64,
}

impl Program {
    fn run(mut machine: Machine, seed: u64, steps: usize) {
        machine.roots.compressed = vec![0; ROOTS];
        let nodes = vec![Node::new(Kind::Empty)];
        let mut program = Self { machine, nodes, roots: [0; ROOTS], weak_roots: Vec::new(), seed };
        for step in 1..=steps {
            program.step();
            if step % (steps / 12) == 0 {
                let is_exact = program.random(3) == 0;
                if is_exact {
                    program.machine.notified();
                    program.machine.collect_full();
                }
                program.check(is_exact);
            }
        }
        let statistics = program.machine.heap.statistics();
        assert!(statistics.young.count >= 10 && statistics.full.count >= 1, "{statistics:?}");
    }

    fn random(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % bound
    }

    fn step(&mut self) {
        match self.random(100) {
            0..50 => {
                let object = self.allocate();
                self.attach(object);
            }
            50..85 => {
                let object = self.pick();
                self.attach(object);
            }
            85..90 => self.attach(0),
            90..92 => self.attach(IMAGE_OBJECT),
            92..96 => self.copy_elements(),
            _ => _ = self.machine.notified(),
        }
    }

    fn allocate(&mut self) -> Address {
        let kind = match self.random(2000) {
            0 => Kind::Objects(65_000 + self.random(2000) as u32),
            1..4 => Kind::Bytes(200_000 + self.random(300_000) as u32),
            4..40 => Kind::Objects(self.random(1500) as u32),
            40..100 => Kind::Bytes(self.random(5000) as u32),
            100..300 => Kind::Bytes(self.random(80) as u32),
            300..600 => Kind::Objects(self.random(20) as u32),
            600..700 => Kind::Empty,
            700..900 => WEAK,
            900..1400 => Kind::Mixed,
            _ => Kind::Pair,
        };
        let object = self.machine.allocate(kind).unwrap();
        let own = self.nodes.len() as u32;
        write(object, STATUS_OFFSET, own);
        let mut node = Node::new(kind);

        let last = kind.size() as u32 - 4;
        let primitives = match kind {
            Kind::Mixed => vec![HEADER_SIZE, 20, 48],
            Kind::Bytes(1..) => vec![ELEMENTS_OFFSET, last],
            _ => vec![],
        };
        for offset in primitives {
            assert_eq!(read(object, offset), 0, "new memory is zero");
            // It looks like a reference, and must not be taken for one.
            write(object, offset, compress(object));
            node.primitives.push((offset, compress(object)));
        }
        if kind == WEAK {
            let referent = self.pick();
            store(object, REFERENT, referent);
            node.referent = label(referent);
        }
        if self.random(20) == 0 {
            self.machine.roots.weak.push((own, object));
            self.weak_roots.push(own);
        }
        self.nodes.push(node);
        object
    }

    fn node(&mut self, object: Address) -> &mut Node {
        &mut self.nodes[label(object) as usize]
    }

    /// The offset of one of an object's strong references.
    fn pick_field(&mut self, object: Address) -> Option<u32> {
        let kind = self.node(object).kind;
        let runs = if kind == WEAK { vec![] } else { kind.runs() };
        let run = runs.get(self.random(runs.len().max(1)))?;
        Some(run.offset + 4 * self.random(run.count as usize) as u32)
    }

    /// A reachable object, or null.
    fn pick(&mut self) -> Address {
        let root = self.random(ROOTS);
        let mut object = decompress(self.machine.roots.compressed[root]);
        for _ in 0..self.random(8) {
            match self.pick_field(object).map(|offset| load(object, offset)) {
                Some(next @ 1..) => object = next,
                _ => break,
            }
        }
        object
    }

    fn attach(&mut self, target: Address) {
        let holder = self.pick();
        if let Some(offset) = self.pick_field(holder) {
            store(holder, offset, target);
            self.node(holder).references.insert(offset, label(target));
        } else {
            // Low roots change often and high ones seldom, which gives lifetimes of every length.
            let root = (0..3).map(|_| self.random(ROOTS)).min().unwrap();
            self.machine.roots.compressed[root] = compress(target);
            self.roots[root] = label(target);
        }
    }

    /// `System.arraycopy`, as the collector sees it.
    fn copy_elements(&mut self) {
        let array = self.pick();
        let Kind::Objects(length @ 1..) = self.node(array).kind else { return };
        let first = self.random(length as usize) as u32;
        let end = length.min(first + self.random(300) as u32);
        let offsets = ELEMENTS_OFFSET + 4 * first..ELEMENTS_OFFSET + 4 * end;
        let target = self.pick();
        for offset in offsets.clone().step_by(4) {
            write(array, offset, compress(target));
            self.node(array).references.insert(offset, label(target));
        }
        // SAFETY: the slots are the array's.
        unsafe { jaot_gc::write_barrier_range(array + offsets.start as usize..array + offsets.end as usize) };
    }

    /// Walks the heap and the model together. Only a full collection must have noticed every death.
    fn check(&mut self, is_exact: bool) {
        let mut live = HashMap::new();
        let roots = self.machine.roots.compressed.iter().map(|&root| decompress(root));
        let mut unvisited: Vec<(u32, Address)> = self.roots.into_iter().zip(roots).collect();
        while let Some((own, object)) = unvisited.pop() {
            assert_eq!(label(object), own);
            if own == 0 {
                assert!(object == 0 || object == IMAGE_OBJECT);
            } else if let Some(known) = live.insert(own, object) {
                assert_eq!(known, object, "an object has one address");
            } else {
                let node = &self.nodes[own as usize];
                // SAFETY: it is an object, and no collection is running.
                assert_eq!(unsafe { jaot_gc::object_size(object) }, node.kind.size());
                assert_eq!(read(object, CLASS_OFFSET), node.kind.class());
                node.primitives.iter().for_each(|&(offset, value)| assert_eq!(read(object, offset), value));
                unvisited.extend(node.references.iter().map(|(&offset, &target)| (target, load(object, offset))));
            }
        }

        let check_weak = |target: u32, actual: Address| match live.get(&target) {
            Some(&object) => assert_eq!(actual, object),
            None if is_exact => assert_eq!(label(actual), 0),
            None => assert!([0, target].contains(&label(actual))),
        };
        for (&own, &object) in live.iter().filter(|&(&own, _)| self.nodes[own as usize].kind == WEAK) {
            check_weak(self.nodes[own as usize].referent, load(object, REFERENT));
        }
        let weak: HashMap<_, _> = self.machine.roots.weak.iter().copied().collect();
        for &own in &self.weak_roots {
            check_weak(own, weak.get(&own).copied().unwrap_or(0));
        }
    }
}

#[test]
fn collecting_very_often() {
    Program::run(Machine::verifying(64 * MIB, 4 * KIB), 1, 6_000);
}

#[test]
fn collecting_often() {
    Program::run(Machine::verifying(64 * MIB, 300 * KIB), 2, 40_000);
}

#[test]
fn with_the_usual_sizing() {
    Program::run(Machine::verifying(12 * MIB, 0), 3, 200_000);
}

#[test]
fn with_no_addresses_for_a_large_space() {
    Program::run(Machine::verifying(usize::MAX, 300 * KIB), 4, 40_000);
}
