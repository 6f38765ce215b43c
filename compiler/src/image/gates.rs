//! [Gates](Gate), and the lists of classes that the runtime checks for nested classes and for the class path.

use jaot_abi::image::{ClassPathGate, Gate, Slice};
use rustc_hash::FxHashMap;

use super::stubs::Stub;
use super::{Builder, take};
use crate::classes::{Class, Loader, Method, Source, Type, is_certain};

const CELL_SIZE: u32 = size_of::<u64>() as u32;

impl Builder {
    /// Puts a gate before each of these methods, which have code, and returns the cells. No entry is in use yet.
    pub(super) fn add_gates<'a>(&mut self, methods: impl Iterator<Item = (Method, &'a [&'static str])>) -> Slice {
        let methods: Vec<_> = methods.collect();
        let length = methods.len() as u32;
        self.static_values = self.static_values.next_multiple_of(CELL_SIZE);
        let cells = Slice { address: take(&mut self.static_values, length * CELL_SIZE), length };
        let mut codes = Vec::new();
        for &(method, _) in &methods {
            let stub = self.stub(Stub::Gate(method));
            codes.push(self.entries.insert(method, stub).expect("it has code"));
        }
        for (position, ((method, assumed), code)) in (0..).zip(methods.into_iter().zip(codes)) {
            let records: Vec<u32> = assumed.iter().map(|name| self.class_named(name).record).collect();
            let (cell, assumed) = (cells.address + position * CELL_SIZE, self.image.add(&records));
            self.gates.insert(method, Gate { method: method.index.into(), code, cell, assumed });
        }
        cells
    }

    /// Describes what these methods, which have code and are not nested, take for granted. Few runs read that, so it lies
    /// by itself, and each list is there once.
    pub(super) fn add_class_path_gates<'a>(
        &mut self,
        methods: impl Iterator<Item = (Method, &'a [&'static str])>,
    ) -> Slice {
        let mut rows = Vec::new();
        for (method, assumed) in methods {
            let owner = match method.class.source() {
                _ if method.class.is_library() => 0,
                Source::Generated(host) => self.record_of(host),
                _ => self.record_of(method.class),
            };
            let records: Vec<u32> = assumed.iter().map(|name| self.class_named(name).record).collect();
            rows.push((owner, self.record_of(method.class), u32::from(method.index), records));
        }
        rows.sort_unstable();
        let mut lists = FxHashMap::default();
        let gates = rows.iter().map(|&(owner, class, method, ref records)| {
            let assumed = *lists.entry(records).or_insert_with(|| self.image.add(records));
            ClassPathGate { owner, class, method, assumed }
        });
        let gates: Vec<_> = gates.collect();
        self.image.add(&gates)
    }

    /// Gives records to the classes that stubs and templates will refer to, and to those that theirs will.
    pub(super) fn complete_classes(&mut self) {
        let (mut stubs, mut classes) = (0, 0);
        loop {
            if let Some(&stub) = self.stubs.get_index(stubs) {
                stubs += 1;
                if let Stub::Enter(method) | Stub::FailedSelection(method) | Stub::Gate(method) = stub {
                    self.class(Type::Class(method.class));
                }
            } else if let Some((&of, _)) = self.classes.get_index(classes) {
                classes += 1;
                _ = of.class().map(|class| self.verification_assumptions(class));
            } else {
                return;
            }
        }
    }

    /// The records that [`Template::assumed`](jaot_abi::image::Template::assumed) lists.
    pub(super) fn verification_assumptions(&mut self, class: Class) -> Vec<u32> {
        let catalog = self.catalog;
        let loaded = catalog.verify(class).filter(|_| class.loader() == Loader::Adopter).unwrap_or_default();
        let record = |&it| catalog.verify(it).map_or(0, |_| self.class(Type::Class(it)).record);
        loaded.iter().filter(|&&it| !is_certain(class, it)).map(record).collect()
    }
}
