//! Lays out the static fields and the arrays of [preset](crate::classes::Preset) classes.

use jaot_abi::calls::INITIALIZED_FLAG;
use jaot_abi::linking::Places;
use jaot_abi::memory::{HEAP, compress};
use jaot_abi::object::{CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, array_size, size_shift};
use jaot_classfile::Storage;

use super::Builder;
use super::boot::put;
use crate::classes::{Class, Field, Linked, Preset, PresetValue, Type};

impl Builder {
    pub(super) fn lay_out_preset(&mut self, class: Class, places: Places, preset: &Preset) {
        let mut arrays = Vec::new();
        for array in &preset.arrays {
            let Some(of @ Type::Array(array_type)) = self.catalog.type_named(&array.class) else {
                unreachable!("it always resolves")
            };
            let (record, length) = (self.class(of).record, array.elements.len() as u32);
            let start = self.heap.len() as u32;
            self.heap.resize(self.heap.len() + array_size(array_type.element, length), 0);
            put(&mut self.heap, start + CLASS_OFFSET, &record.to_le_bytes());
            put(&mut self.heap, start + LENGTH_OFFSET, &length.to_le_bytes());
            arrays.push((start, array_type.element));
        }
        for (array, &(start, element)) in preset.arrays.iter().zip(&arrays) {
            let bytes: Vec<u8> = array.elements.iter().flat_map(|&it| self.encode(it, element, &arrays)).collect();
            put(&mut self.heap, start + ELEMENTS_OFFSET, &bytes);
        }
        let layout = class.layout();
        let (mut references, mut values) =
            (vec![0; layout.static_references_size as usize], vec![0; layout.static_values_size as usize]);
        values[INITIALIZED_FLAG.start as usize] = 1;
        for field in (0..class.file().fields.len() as u16).map(|index| Field { class, index }) {
            let Some(&value) = preset.fields.get(&field.index) else { continue };
            let storage = field.info().field_type().storage();
            let area = if storage == Storage::Reference { &mut references } else { &mut values };
            put(area, field.offset(), &self.encode(value, storage, &arrays));
        }
        self.first_root_slots.push((places.static_references, references));
        self.first_values.push((places.static_values, values));
    }

    fn encode(&mut self, value: PresetValue, storage: Storage, arrays: &[(u32, Storage)]) -> Vec<u8> {
        let bits = match value {
            PresetValue::Bits(bits) => bits,
            PresetValue::Literal(text) => compress(self.literal(text) as usize).into(),
            PresetValue::Array(index) => compress(HEAP.start + arrays[index].0 as usize).into(),
        };
        bits.to_le_bytes()[..1 << size_shift(storage)].to_vec()
    }
}
