//! Lays out the [boot snapshot](jaot_abi::snapshot): its objects at the start of the heap, and its static fields.

use indexmap::IndexSet;
use jaot_abi::image::{Boot, BootModule, MirrorUse, StaticData};
use jaot_abi::memory::{HEAP, compress};
use jaot_abi::object::CLASS_OFFSET;
use jaot_abi::package::join_list;
use jaot_abi::snapshot::{self, Object, PROCESSOR_COUNT, Reference, Snapshot};

use super::{Builder, take};
use crate::classes::{Field, Linked, Type};

/// Writes references to the snapshot's objects.
struct References<'a> {
    snapshot: &'a Snapshot,
    /// Zero for a mirror.
    addresses: Vec<u32>,
    mirrors: Vec<(u32, &'a str)>,
}

impl References<'_> {
    /// The root slots from `start` on.
    fn slots(&mut self, start: u32, targets: impl ExactSizeIterator<Item = Reference>) -> (u32, Vec<u8>) {
        let mut bytes = vec![0; 4 * targets.len()];
        (0..).step_by(4).zip(targets).for_each(|(offset, target)| self.write(&mut bytes, start, offset, target));
        (start, bytes)
    }

    /// `bytes` will lie at `base`.
    fn write(&mut self, bytes: &mut [u8], base: u32, offset: u32, reference: Reference) {
        let Some(index) = (reference as usize).checked_sub(1) else { return };
        if let Object::Mirror(name) = &self.snapshot.objects[index] {
            self.mirrors.push((base + offset, name));
        }
        put(bytes, offset, &compress(self.addresses[index] as usize).to_le_bytes());
    }
}

pub fn put(bytes: &mut [u8], offset: u32, value: &[u8]) {
    bytes[offset as usize..][..value.len()].copy_from_slice(value);
}

impl Builder {
    /// Lays out all but the [first data](Self::add_first_data), which other classes may yet add to.
    pub(super) fn lay_out_boot(&mut self, snapshot: &Snapshot) -> Boot {
        let (addresses, instantiated) = self.place_objects(snapshot);
        let mut references = References { snapshot, addresses, mirrors: Vec::new() };
        for (index, object) in snapshot.objects.iter().enumerate() {
            let Object::Plain { references: fields, .. } = object else { continue };
            let start = references.addresses[index] - HEAP.start as u32;
            for &(offset, target) in fields {
                references.write(&mut self.heap, HEAP.start as u32, start + offset, target);
            }
        }
        for statics in &snapshot.statics {
            let places = self.class_named(&statics.class).places;
            self.first_values.push((places.static_values, statics.values.clone()));
            self.first_root_slots.push(references.slots(places.static_references, statics.references.iter().copied()));
        }
        let module_slots = take(&mut self.root_slots, 4 * snapshot.modules.len() as u32);
        self.first_root_slots.push(references.slots(module_slots, snapshot.modules.iter().map(|module| module.object)));
        let mut modules = Vec::new();
        for (slot, module) in (module_slots..).step_by(4).zip(&snapshot.modules) {
            let packages: Vec<_> = module.packages.iter().flatten().map(String::as_str).collect();
            let (name, packages) = (self.image.add_text(&module.name), self.image.add_bytes(&join_list(&packages), 1));
            let is_library = module.packages.is_none().into();
            modules.push(BootModule { name, loader: module.loader, slot, is_library, packages });
        }
        let mut mirrors = Vec::new();
        for (place, name) in references.mirrors {
            // A primitive type has no template.
            _ = self.catalog.type_named(name).filter(|_| name.contains(['/', '['])).map(|of| self.class(of));
            mirrors.push(MirrorUse { place, name: self.image.add_text(name) });
        }
        Boot {
            processor_count: self.processor_count(),
            mirrors: self.image.add(&mirrors),
            modules: self.image.add(&modules),
            instantiated: self.image.add(&instantiated),
            ..Boot::default()
        }
    }

    pub(super) fn add_first_data(&mut self, boot: Boot) -> Boot {
        let [root_slots, static_values] = [&self.first_root_slots, &self.first_values].map(|parts| {
            let parts = parts.iter().filter(|(_, bytes)| !bytes.is_empty());
            let parts: Vec<_> = parts
                .map(|(offset, bytes)| StaticData { offset: *offset, bytes: self.image.add_bytes(bytes, 1) })
                .collect();
            self.image.add(&parts)
        });
        let page = self.catalog.jdk.target.largest_page() as u32;
        let heap = self.image.add_bytes(&self.heap, page);
        self.image.align(page);
        Boot { heap, root_slots, static_values, ..boot }
    }

    /// Adds the objects without their references. Gives their addresses, and the records of classes left to initialise.
    fn place_objects(&mut self, snapshot: &Snapshot) -> (Vec<u32>, Vec<u32>) {
        let mut instantiated = IndexSet::new();
        let mut place = |object: &Object| match object {
            Object::Plain { class, bytes, .. } => {
                let of = self.catalog.type_named(class).expect("the snapshot is of this JDK");
                let (record, start) = (self.class(of).record, self.heap.len() as u32);
                self.heap.extend_from_slice(bytes);
                put(&mut self.heap, start + CLASS_OFFSET, &record.to_le_bytes());
                if matches!(of, Type::Class(class) if class.initializes_eagerly()) && !snapshot::is_initialized(class) {
                    instantiated.insert(record);
                }
                HEAP.start as u32 + start
            }
            Object::Literal(text) => self.literal(text),
            Object::Mirror(_) => 0,
        };
        let addresses = snapshot.objects.iter().map(&mut place).collect();
        (addresses, instantiated.into_iter().collect())
    }

    fn processor_count(&mut self) -> u32 {
        let class = self.catalog.core_class(PROCESSOR_COUNT.0);
        let index =
            class.file().find_field(PROCESSOR_COUNT.1, "I").expect("the map has counted processors since Java 8");
        self.class(Type::Class(class)).places.static_values + Field { class, index }.offset()
    }
}
