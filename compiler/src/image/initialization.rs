//! Writes down the steps of initialising a class.

use jaot_abi::calls::Entry;
use jaot_abi::image::{ConstantValue, Initialization};
use jaot_abi::memory::compress;
use jaot_abi::object::size_shift;

use jaot_classfile::{Access, Storage};

use super::Builder;
use crate::classes::{Class, Field, Linked, Type};
use jaot_frontend::literal;
use jaot_ir::{Const, Symbol};

const NOT_COMPILED: Entry = -1;

impl Builder {
    /// The class and its supertypes have their records.
    pub(super) fn initialization(&mut self, class: Class) -> Initialization {
        if class.starts_initialized() {
            return Initialization::default();
        }
        let mut supertypes = Vec::new();
        if !class.is_interface() {
            supertypes.extend(class.superclass());
            add_interfaces_with_defaults(class, &mut supertypes);
        }
        let supertypes: Vec<u32> = supertypes.into_iter().map(|it| self.class(Type::Class(it)).record).collect();
        let fields = (0..class.file().fields.len() as u16).map(|index| Field { class, index });
        let constants: Vec<_> = fields.filter_map(|field| self.constant_value(field)).collect();
        let entry = |method| self.entries.get(&method).copied().filter(|&entry| entry < self.first_stub);
        let initializer = class.declared_method("<clinit>", "()V").map_or(0, |it| entry(it).unwrap_or(NOT_COMPILED));
        Initialization { constants: self.image.add(&constants), supertypes: self.image.add(&supertypes), initializer }
    }

    fn constant_value(&mut self, field: Field) -> Option<ConstantValue> {
        let (info, storage) = (field.info(), field.info().field_type().storage());
        let index =
            info.attributes.find_index(&field.class.file().pool, "ConstantValue").filter(|_| info.is_static())?;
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

/// Each interface comes after its own superinterfaces.
fn add_interfaces_with_defaults(class: Class, list: &mut Vec<Class>) {
    for &interface in class.interfaces() {
        if !list.contains(&interface) {
            add_interfaces_with_defaults(interface, list);
            let has_defaults = interface.declared_methods().any(|method| !method.is(Access::ABSTRACT | Access::STATIC));
            list.extend(has_defaults.then_some(interface));
        }
    }
}
