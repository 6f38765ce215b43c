//! The casts, boxing, unboxing and widening that join a functional interface to a lambda's implementation.

use jaot_classfile::Instruction::{CheckCast, Convert};
use jaot_classfile::writer::Assembler;
use jaot_classfile::{FieldType, InvokeKind, Storage};

use super::OBJECT;

const NUMBER: &str = "java/lang/Number";

/// The class whose instances box a primitive.
pub fn wrapper(primitive: Storage) -> &'static str {
    primitive.wrapper().unwrap_or(OBJECT)
}

fn wrapped(class: &str) -> Option<Storage> {
    Storage::PRIMITIVES.into_iter().find(|&primitive| wrapper(primitive) == class)
}

/// Whether `LambdaMetafactory` would convert one type to the other, supposing that any two classes are related.
/// Only a result may be unboxed from a type that is not a wrapper.
pub fn is_adaptable(from: FieldType, to: FieldType, is_result: bool) -> bool {
    match (from.class_name(), to.class_name()) {
        (None, None) => from.storage().widens_to(to.storage()),
        (None, Some(to)) => wrapped(to).is_none_or(|primitive| primitive == from.storage()),
        (Some(from), None) => wrapped(from).map_or(is_result, |primitive| primitive.widens_to(to.storage())),
        (Some(_), Some(_)) => true,
    }
}

/// Converts the top of the stack. A cast that cannot fail is left out.
pub fn convert(code: &mut Assembler, from: FieldType, to: FieldType) {
    match (from.class_name(), to.class_name()) {
        (None, None) => widen(code, from.storage(), to.storage()),
        (None, Some(class)) => {
            let primitive = wrapped(class).unwrap_or(from.storage());
            widen(code, from.storage(), primitive);
            box_primitive(code, primitive);
            cast(code, wrapper(primitive), class);
        }
        (Some(class), None) => {
            let primitive = match wrapped(class) {
                Some(exact @ (Storage::Boolean | Storage::Char)) => exact,
                _ => to.storage(),
            };
            let owner = if matches!(primitive, Storage::Boolean | Storage::Char) { wrapper(primitive) } else { NUMBER };
            if wrapped(class).is_none() {
                cast(code, class, owner);
            }
            // Naming the wrapper, which is final, lets the call be direct.
            let owner = if wrapped(class).is_some() { class } else { owner };
            let (name, descriptor) = (format!("{}Value", primitive.keyword()), format!("(){}", primitive.letter()));
            code.invoke(InvokeKind::Virtual, owner, &name, &descriptor);
            widen(code, primitive, to.storage());
        }
        (Some(from), Some(to)) => cast(code, from, to),
    }
}

/// Boxes the top of the stack, unless it is a reference.
pub fn box_primitive(code: &mut Assembler, storage: Storage) {
    if storage != Storage::Reference {
        let class = wrapper(storage);
        code.invoke(InvokeKind::Static, class, "valueOf", &format!("({})L{class};", storage.letter()));
    }
}

fn widen(code: &mut Assembler, from: Storage, to: Storage) {
    if from.kind() != to.kind() {
        code.emit(Convert(from.kind(), to));
    }
}

pub fn cast(code: &mut Assembler, from: &str, to: &str) {
    if to != from && to != OBJECT {
        code.with_class(CheckCast, to);
    }
}
