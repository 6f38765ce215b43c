//! Class records: what an object's header points to.
//!
//! ```text
//!   ClassRecord | vtable | secondary table | interface method tables | reference runs
//! ```
//!
//! A subtype test looks in one of two places. A class near the root is at its depth in every subclass's *display*.
//! Any other class, and every interface, is in each subtype's *secondary table*: a hash table whose seed is chosen
//! so that nothing collides. There an interface also leads to the class's entries for the interface's methods.

use std::mem::offset_of;

use jaot_classfile::Storage;

use crate::calls::Entry;
use crate::memory::CLASS_SPACE;

pub const DISPLAY_LENGTH: usize = 8;
pub const VTABLE_OFFSET: u32 = size_of::<ClassRecord>() as u32;
pub const ALIGNMENT: u32 = 8;

/// Addresses in a record are those of other records unless it says otherwise, and zero means none.
#[repr(C)]
#[derive(Debug)]
pub struct ClassRecord {
    /// The size of an instance, aligned; zero for arrays.
    pub instance_size: u32,
    pub shape: Shape,
    /// What an array holds.
    pub element: Storage,
    /// The number of superclasses.
    pub depth: u16,
    /// The address of the [`Secondary`] table.
    pub secondaries: u32,
    /// The table's size in bytes, less one entry's.
    pub secondary_mask: u32,
    pub secondary_seed: u64,
    /// The class and its superclasses from `Object` down, as far as they fit.
    pub display: [u32; DISPLAY_LENGTH],
    pub superclass: u32,
    /// The component class of an array of references.
    pub component: u32,
    /// The address of the [`ReferenceRun`]s of an instance, which end with an empty one.
    pub reference_runs: u32,
    /// Where the class's static references start in the root slots, in bytes.
    pub static_references: u32,
    /// Where its other static data starts in the static values.
    pub static_values: u32,
    /// The byte offset of the root slot that holds its `java.lang.Class`, which is null until first needed.
    pub mirror: u32,
    /// The address of the [`Template`](crate::image::Template), if the compiler emitted this record.
    pub template: u32,
    pub flags: RecordFlags,
    /// The runtime's own description of the class, which it attaches on first use.
    pub runtime: usize,
}

/// How the collector treats an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Shape {
    Instance,
    Array,
    /// For the four kinds of `java.lang.ref.Reference`, the runs leave out `referent`.
    SoftReference,
    WeakReference,
    FinalReference,
    PhantomReference,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct RecordFlags: u32 {
        const INTERFACE = 1;
        /// It overrides `finalize` with a method that does something. `Object`'s constructor registers its instances.
        const FINALIZABLE = 2;
        const CLONEABLE = 4;
        /// It is a [nested](crate::image::Origin::Nested) template, one generated for such, or an array class of either.
        /// It lasts as long as the loader that adopts it.
        const ADOPTABLE = 8;
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Secondary {
    pub class: u32,
    /// The address of the entries for an interface's methods.
    pub methods: u32,
}

/// Adjacent reference fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReferenceRun {
    pub offset: u32,
    pub count: u32,
}

/// A small number for the record at an address.
pub const fn number_of(address: u32) -> u32 {
    (address - CLASS_SPACE.start as u32) / ALIGNMENT
}

pub const fn with_number(number: u32) -> u32 {
    CLASS_SPACE.start as u32 + number * ALIGNMENT
}

/// Where in a secondary table `class` would be, in bytes.
pub const fn secondary_offset(class: u32, seed: u64, mask: u32) -> u32 {
    ((class as u64).wrapping_mul(seed) >> 32) as u32 & mask
}

/// The contents of a record.
///
/// An array class has `Object` for its superclass and `Cloneable` and `Serializable` for its interfaces; a test
/// against an array type compares components.
pub struct RecordContents<'a> {
    pub instance_size: u32,
    pub shape: Shape,
    pub element: Storage,
    pub flags: RecordFlags,
    /// From `Object` down to the direct superclass.
    pub superclasses: &'a [u32],
    /// Every superinterface, with the entries for its methods (none if the class cannot have instances).
    pub interfaces: &'a [(u32, Vec<Entry>)],
    pub vtable: &'a [Entry],
    pub component: u32,
    pub reference_runs: &'a [ReferenceRun],
    pub static_references: u32,
    pub static_values: u32,
    pub mirror: u32,
    pub template: u32,
}

impl RecordContents<'_> {
    /// The record's bytes, for it to lie at `address`. Their number depends on that address and on those of its
    /// supertypes, but not on the entries' values.
    pub fn encode(&self, address: u32) -> Vec<u8> {
        let is_interface = self.flags.contains(RecordFlags::INTERFACE);
        let own = [address];
        let (as_class, as_interface) = if is_interface { (&[][..], &own[..]) } else { (&own[..], &[][..]) };
        let chain = [self.superclasses, as_class].concat();
        let (display, deep) = chain.split_at(chain.len().min(DISPLAY_LENGTH));
        let without_methods = deep.iter().chain(as_interface).map(|&class| (class, &[][..]));
        let secondaries: Vec<(u32, &[Entry])> =
            self.interfaces.iter().map(|(class, entries)| (*class, &entries[..])).chain(without_methods).collect();
        let (seed, mask) = perfect_hash(&secondaries.iter().map(|&(class, _)| class).collect::<Vec<_>>());

        let mut bytes = vec![0; VTABLE_OFFSET as usize];
        bytes.extend(self.vtable.iter().flat_map(|entry| entry.to_le_bytes()));
        let table = bytes.len();
        bytes.resize(table + mask as usize + size_of::<Secondary>(), 0);
        for (class, entries) in secondaries {
            let at = table + secondary_offset(class, seed, mask) as usize;
            let methods = address + bytes.len() as u32;
            put(&mut bytes, at + offset_of!(Secondary, class), &class.to_le_bytes());
            put(&mut bytes, at + offset_of!(Secondary, methods), &methods.to_le_bytes());
            bytes.extend(entries.iter().flat_map(|entry| entry.to_le_bytes()));
        }
        let runs = address + bytes.len() as u32;
        for run in self.reference_runs.iter().chain(&[ReferenceRun { offset: 0, count: 0 }]) {
            bytes.extend([run.offset, run.count].map(u32::to_le_bytes).as_flattened());
        }
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT as usize), 0);

        macro_rules! set {
            ($($field:ident: $value:expr,)*) => {
                $(put(&mut bytes, offset_of!(ClassRecord, $field), &$value.to_le_bytes());)*
            };
        }
        set! {
            instance_size: self.instance_size,
            shape: self.shape as u8,
            element: self.element as u8,
            depth: self.superclasses.len() as u16,
            secondaries: address + table as u32,
            secondary_mask: mask,
            secondary_seed: seed,
            superclass: self.superclasses.last().copied().unwrap_or(0),
            component: self.component,
            reference_runs: runs,
            static_references: self.static_references,
            static_values: self.static_values,
            mirror: self.mirror,
            template: self.template,
            flags: self.flags.bits(),
        }
        for (depth, class) in display.iter().enumerate() {
            put(&mut bytes, offset_of!(ClassRecord, display) + 4 * depth, &class.to_le_bytes());
        }
        bytes
    }
}

fn put(bytes: &mut [u8], at: usize, value: &[u8]) {
    bytes[at..at + value.len()].copy_from_slice(value);
}

/// Finds a seed and a mask under which no two of the (distinct) classes collide.
fn perfect_hash(classes: &[u32]) -> (u64, u32) {
    const SEEDS_PER_SIZE: usize = 64;
    let mut slots = classes.len().next_power_of_two();
    let mut seed: u64 = 0x9e37_79b9_7f4a_7c15;
    loop {
        let mask = ((slots - 1) * size_of::<Secondary>()) as u32;
        let mut taken = vec![false; slots];
        for _ in 0..SEEDS_PER_SIZE {
            taken.fill(false);
            let slot = |class| secondary_offset(class, seed, mask) as usize / size_of::<Secondary>();
            if classes.iter().all(|&class| !std::mem::replace(&mut taken[slot(class)], true)) {
                return (seed, mask);
            }
            seed = seed.wrapping_mul(0xd134_2543_de82_ef95).wrapping_add(2);
        }
        slots *= 2;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn secondaries_never_collide() {
        for count in [0, 1, 2, 7, 40, 500] {
            let classes: Vec<u32> = (0..count).map(|n| 0x2000_0000 + n * 256 + n * n % 7 * 8).collect();
            let (seed, mask) = perfect_hash(&classes);
            let offsets: HashSet<_> = classes.iter().map(|&class| secondary_offset(class, seed, mask)).collect();
            assert_eq!(offsets.len(), classes.len());
        }
    }
}
