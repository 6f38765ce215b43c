//! Lays out the [boot snapshot](jaot_abi::snapshot): its objects at the start of the heap, and its static fields.

use indexmap::IndexSet;
use jaot_abi::image::{Boot, BootModule, MirrorUse};
use jaot_abi::memory::{HEAP, compress};
use jaot_abi::object::CLASS_OFFSET;
use jaot_abi::snapshot::{self, Object, PROCESSOR_COUNT, Reference, Snapshot};

use super::{Linker, take};
use crate::world::{Field, Linked, Type};

const PAGE_SIZE: u32 = 4096;

/// Writes references to the snapshot's objects.
struct References<'a> {
    snapshot: &'a Snapshot,
    /// Zero for a mirror.
    addresses: Vec<u32>,
    mirrors: Vec<(u32, &'a str)>,
}

impl References<'_> {
    /// `bytes` will lie at `base`.
    fn write(&mut self, bytes: &mut [u8], base: u32, offset: u32, reference: Reference) {
        let Some(index) = (reference as usize).checked_sub(1) else { return };
        if let Object::Mirror(name) = &self.snapshot.objects[index] {
            self.mirrors.push((base + offset, name));
        }
        put(bytes, offset, &compress(self.addresses[index] as usize).to_le_bytes());
    }
}

fn put(bytes: &mut [u8], offset: u32, value: &[u8]) {
    bytes[offset as usize..][..value.len()].copy_from_slice(value);
}

impl Linker {
    /// This comes before anything else takes static data, so that all that starts out nonzero lies together.
    pub(super) fn lay_out_boot(&mut self, snapshot: &Snapshot) -> Boot {
        let placed: Vec<_> = snapshot.statics.iter().map(|statics| self.class_named(&statics.class)).collect();
        let module_slots = take(&mut self.root_slots, 4 * snapshot.modules.len() as u32);
        let (mut root_slots, mut values) = (vec![0; self.root_slots as usize], vec![0; self.static_values as usize]);

        let (mut heap, addresses, instantiated) = self.place_objects(snapshot);
        let mut references = References { snapshot, addresses, mirrors: Vec::new() };
        for (index, object) in snapshot.objects.iter().enumerate() {
            let Object::Plain { references: fields, .. } = object else { continue };
            let start = references.addresses[index] - HEAP.start as u32;
            for &(offset, target) in fields {
                references.write(&mut heap, HEAP.start as u32, start + offset, target);
            }
        }
        for (statics, placed) in snapshot.statics.iter().zip(placed) {
            put(&mut values, placed.static_values, &statics.values);
            for (offset, &target) in (placed.static_references..).step_by(4).zip(&statics.references) {
                references.write(&mut root_slots, 0, offset, target);
            }
        }
        let mut modules = Vec::new();
        for (slot, module) in (module_slots..).step_by(4).zip(&snapshot.modules) {
            references.write(&mut root_slots, 0, slot, module.object);
            modules.push(BootModule { name: self.image.add_text(&module.name), loader: module.loader, slot });
        }
        let mut mirrors = Vec::new();
        for (place, name) in references.mirrors {
            // A primitive type has no template.
            _ = self.world.type_named(name).filter(|_| name.contains(['/', '['])).map(|of| self.class(of));
            mirrors.push(MirrorUse { place, name: self.image.add_text(name) });
        }
        let boot = Boot {
            processor_count: self.processor_count(),
            root_slots: self.image.add_bytes(&root_slots, 1),
            static_values: self.image.add_bytes(&values, 1),
            mirrors: self.image.add(&mirrors),
            modules: self.image.add(&modules),
            instantiated: self.image.add(&instantiated),
            heap: self.image.add_bytes(&heap, PAGE_SIZE),
        };
        self.image.align(PAGE_SIZE);
        boot
    }

    /// Gives the heap without its references, each object's address, and the records of classes left to initialise.
    fn place_objects(&mut self, snapshot: &Snapshot) -> (Vec<u8>, Vec<u32>, Vec<u32>) {
        let (mut heap, mut instantiated) = (Vec::new(), IndexSet::new());
        let mut place = |object: &Object| match object {
            Object::Plain { class, bytes, .. } => {
                let of = self.world.type_named(class).expect("the snapshot is of this JDK");
                let (start, record) = (heap.len() as u32, self.class(of).record);
                heap.extend_from_slice(bytes);
                put(&mut heap, start + CLASS_OFFSET, &record.to_le_bytes());
                if matches!(of, Type::Class(class) if class.initializes_eagerly()) && !snapshot::is_initialized(class) {
                    instantiated.insert(record);
                }
                HEAP.start as u32 + start
            }
            Object::Literal(text) => self.literal(text),
            Object::Mirror(_) => 0,
        };
        let addresses = snapshot.objects.iter().map(&mut place).collect();
        (heap, addresses, instantiated.into_iter().collect())
    }

    fn processor_count(&mut self) -> u32 {
        let class = self.world.core_class(PROCESSOR_COUNT.0);
        let index =
            class.file().find_field(PROCESSOR_COUNT.1, "I").expect("the map has counted processors since Java 8");
        self.class(Type::Class(class)).static_values + Field { class, index }.offset()
    }
}
