//! Where fields go.

use std::cmp::Reverse;

use jaot_classfile::{Access, Storage};

use super::Class;
use crate::calls::INITIALIZED_FLAG;
use crate::jdk::{INJECTED_FIELDS, InjectedField};
use crate::object::{ALIGNMENT, HEADER_SIZE, size_shift};
use crate::record::{RecordFlags, ReferenceRun, Shape};

#[derive(Clone, Debug)]
pub struct Layout {
    /// For each field of the class file, and then each injected field.
    pub field_offsets: Vec<u32>,
    /// Where a subclass's fields may start.
    fields_end: u32,
    /// Inherited fields included.
    pub reference_runs: Vec<ReferenceRun>,
    pub shape: Shape,
    pub flags: RecordFlags,
    /// The bytes of root slots that the static fields need.
    pub static_references_size: u32,
    /// The bytes of static values, a multiple of 8, the initialised flag included.
    pub static_values_size: u32,
}

impl Layout {
    pub fn new<C: Class>(class: C) -> Self {
        let file = class.file();
        let inherited = class.superclass().map(Class::layout);
        let boot_name = if class.is_boot() { &file.name } else { "" };
        let declared = file.fields.iter().map(|field| (field.is_static(), field.field_type().storage()));
        let fields: Vec<_> = declared.chain(injected(boot_name).map(|field| (false, field.storage))).collect();
        let referent = file.find_field("referent", "Ljava/lang/Object;").filter(|_| boot_name == REFERENCE);

        let mut field_offsets = vec![0; fields.len()];
        let mut place = |start: u32, belongs: fn(bool, Storage) -> bool| {
            let chosen = fields.iter().enumerate().filter(|&(_, &(is_static, storage))| belongs(is_static, storage));
            pack(start, chosen.map(|(index, &(_, storage))| (index, storage)).collect(), &mut field_offsets)
        };
        let fields_end = place(inherited.map_or(HEADER_SIZE, |layout| layout.fields_end), |is_static, _| !is_static);
        let static_references_size = place(0, |is_static, storage| is_static && storage == Storage::Reference);
        let values_end = place(INITIALIZED_FLAG.end, |is_static, storage| is_static && storage != Storage::Reference);

        let mut reference_runs = inherited.map_or(Vec::new(), |layout| layout.reference_runs.clone());
        for (index, &offset) in field_offsets.iter().enumerate() {
            if fields[index] == (false, Storage::Reference) && referent != Some(index as u16) {
                match reference_runs.last_mut() {
                    Some(run) if run.offset + 4 * run.count == offset => run.count += 1,
                    _ => reference_runs.push(ReferenceRun { offset, count: 1 }),
                }
            }
        }
        let shape = match boot_name {
            "java/lang/ref/SoftReference" => Shape::SoftReference,
            "java/lang/ref/WeakReference" => Shape::WeakReference,
            "java/lang/ref/FinalReference" => Shape::FinalReference,
            "java/lang/ref/PhantomReference" => Shape::PhantomReference,
            _ => inherited.map_or(Shape::Instance, |layout| layout.shape),
        };
        Self {
            field_offsets,
            fields_end,
            reference_runs,
            shape,
            flags: flags(class, boot_name),
            static_references_size,
            static_values_size: values_end.next_multiple_of(8),
        }
    }

    pub fn instance_size(&self) -> u32 {
        self.fields_end.next_multiple_of(ALIGNMENT)
    }

    /// The offset of `field`, given the layout of the class that it is injected into.
    pub fn injected_offset(&self, field: InjectedField) -> u32 {
        let from_end = injected(field.class).skip_while(|&other| *other != field).count();
        self.field_offsets[self.field_offsets.len() - from_end]
    }
}

const REFERENCE: &str = "java/lang/ref/Reference";

fn injected(class: &str) -> impl Iterator<Item = &'static InjectedField> {
    INJECTED_FIELDS.iter().filter(move |field| field.class == class)
}

/// Places fields from `start` on and returns their end. Each time it takes the widest field that needs no padding,
/// and references before other fields of their size so that they stay together.
fn pack(start: u32, mut fields: Vec<(usize, Storage)>, offsets: &mut [u32]) -> u32 {
    fields.sort_by_key(|&(index, storage)| (size_shift(storage), storage == Storage::Reference, Reverse(index)));
    let size = |storage| 1u32 << size_shift(storage);
    let mut end = start;
    while !fields.is_empty() {
        match fields.partition_point(|&(_, storage)| end.is_multiple_of(size(storage))) {
            0 => end += 1,
            aligned => {
                let (index, storage) = fields.remove(aligned - 1);
                offsets[index] = end;
                end += size(storage);
            }
        }
    }
    end
}

fn flags<C: Class>(class: C, boot_name: &str) -> RecordFlags {
    let mut flags = class.superclass().map_or(RecordFlags::empty(), |superclass| superclass.layout().flags);
    flags.set(RecordFlags::INTERFACE, class.file().is_interface());
    let inherits_cloneable = class.interfaces().iter().any(|it| it.layout().flags.contains(RecordFlags::CLONEABLE));
    if inherits_cloneable || boot_name == "java/lang/Cloneable" {
        flags.insert(RecordFlags::CLONEABLE);
    }
    if let Some(finalize) = class.declared_method("finalize", "()V").filter(|method| !method.is(Access::STATIC)) {
        let only_returns = finalize.info().code.as_ref().is_some_and(|code| code.bytecode.len() == 1);
        flags.set(RecordFlags::FINALIZABLE, !only_returns);
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_fields_fill_the_gap_before_a_long() {
        let fields = [Storage::Long, Storage::Byte, Storage::Int, Storage::Reference, Storage::Short];
        let mut offsets = [0; 5];
        let end = pack(9, fields.into_iter().enumerate().collect(), &mut offsets);
        assert_eq!((offsets, end), ([16, 9, 24, 12, 10], 28));
    }
}
