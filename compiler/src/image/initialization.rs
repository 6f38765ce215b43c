//! Writes down the steps of initialising a class.

use jaot_abi::calls::Entry;
use jaot_abi::image::{ConstantValue, Initialization};
use jaot_abi::linking::{constant_values, initialized_before, initializer};
use jaot_abi::memory::compress;
use jaot_abi::object::size_shift;
use jaot_classfile::Storage;
use jaot_frontend::literal;
use jaot_ir::{Const, Identified, Symbol};

use super::{Builder, Target};
use crate::classes::{Class, Field, Linked};
use crate::desugar::INSTANCE_FIELD;

const NOT_COMPILED: Entry = -1;

impl Builder {
    /// The class and its supertypes have their records.
    pub(super) fn initialization(&mut self, class: Class) -> Initialization {
        if class.starts_initialized() {
            return Initialization::default();
        }
        let supertypes: Vec<u32> = initialized_before(class).into_iter().map(|it| self.record_of(it)).collect();
        if let Some(instance) = self.singleton_field(class) {
            let (constants, supertypes) = (self.image.add(&[instance]), self.image.add(&supertypes));
            return Initialization { constants, supertypes, initializer: 0 };
        }
        let constants: Vec<_> =
            constant_values(class).filter_map(|(field, index)| self.constant_value(field, index)).collect();
        let entry = |method| self.entries.get(&method).copied().filter(|&entry| entry < self.first_stub);
        let initializer = initializer(class).map_or(0, |it| entry(it).unwrap_or(NOT_COMPILED));
        Initialization { constants: self.image.add(&constants), supertypes: self.image.add(&supertypes), initializer }
    }

    /// A lambda whose one instance lies in the image must give that same one where its call site is interpreted.
    fn singleton_field(&self, class: Class) -> Option<ConstantValue> {
        let index =
            class.file().fields.iter().position(|field| class.is_generated() && field.name == INSTANCE_FIELD)?;
        let &Target::Number(address) = self.resolved.get(&Symbol::Singleton(class.id()))? else { return None };
        let offset = Field { class, index: index as u16 }.offset();
        Some(ConstantValue { offset, size: 0, bits: [compress(address as usize), 0] })
    }

    fn constant_value(&mut self, field: Field, index: u16) -> Option<ConstantValue> {
        let storage = field.info().field_type().storage();
        let bits = match literal(field.class, index).filter(|constant| constant.kind() == storage.kind())? {
            Const::Int(int) => int as u64,
            Const::Long(long) => long as u64,
            Const::Float(bits) => bits.into(),
            Const::Double(bits) => bits,
            Const::Symbol(Symbol::Literal(text)) => compress(self.literal(text) as usize).into(),
            Const::Null | Const::Symbol(_) => return None,
        };
        let size = if storage == Storage::Reference { 0 } else { 1 << size_shift(storage) };
        Some(ConstantValue { offset: field.offset(), size, bits: [bits as u32, (bits >> 32) as u32] })
    }
}
