//! A class as the machine sees it: where its fields are, and what each slot of its tables calls.

use jaot_abi::jdk::INJECTED_FIELDS;
use jaot_abi::linking::{SelectionError, interface_methods, select};
use jaot_abi::object::{CLASS_OFFSET, STATUS_OFFSET, size_shift};
use jaot_classfile::{Access, Storage};

use super::printable;
use crate::classes::{Class, Field, Linked, Method, MethodName};

pub fn describe(class: Class) -> String {
    let mut lines = vec![format!("{} {}", if class.is_interface() { "interface" } else { "class" }, dotted(class))];
    let mut section = |title: String, rows: Vec<String>| {
        if !rows.is_empty() {
            lines.extend([String::new(), title]);
            lines.extend(rows);
        }
    };
    let statics = |of_references: bool| {
        let is_wanted = |field: &Field| (field.info().field_type().storage() == Storage::Reference) == of_references;
        field_rows(fields(class).filter(|field| field.info().is_static()).filter(is_wanted).map(place).collect())
    };
    if class.is_interface() {
        section("methods in its tables".into(), slot_rows(interface_methods(class).map(signature)));
    } else {
        let size = class.layout().instance_size();
        section(format!("instance, {size} bytes (offset, size, field)"), field_rows(instance_fields(class)));
        section("vtable".into(), slot_rows(class.dispatch().vtable.iter().copied().map(signature)));
        for &interface in &class.dispatch().interfaces {
            let selected = interface_methods(interface).map(|method| selection(class, method));
            section(format!("table for {}", dotted(interface)), slot_rows(selected));
        }
    }
    section("static references".into(), statics(true));
    section("static values".into(), statics(false));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// An offset, what is stored there, and its name.
type Place = (u32, Storage, String);

fn instance_fields(class: Class) -> Vec<Place> {
    let mut places =
        vec![(CLASS_OFFSET, Storage::Int, "(class)".into()), (STATUS_OFFSET, Storage::Int, "(lock or hash)".into())];
    for owner in class.ancestry() {
        places.extend(fields(owner).filter(|field| !field.info().is_static()).map(place));
        let injected = INJECTED_FIELDS.iter().filter(|field| field.class == owner.name());
        places.extend(injected.map(|&it| (owner.layout().injected_offset(it), it.storage, format!("({})", it.name))));
    }
    places
}

fn fields(class: Class) -> impl Iterator<Item = Field> {
    (0..class.file().fields.len()).map(move |index| Field { class, index: index as u16 })
}

fn place(field: Field) -> Place {
    let info = field.info();
    (field.offset(), info.field_type().storage(), format!("{}.{}: {}", dotted(field.class), info.name, info.descriptor))
}

fn field_rows(mut places: Vec<Place>) -> Vec<String> {
    places.sort_by_key(|&(offset, ..)| offset);
    places.iter().map(|(offset, storage, name)| format!("{offset:6} {:2}  {name}", 1 << size_shift(*storage))).collect()
}

fn slot_rows(targets: impl Iterator<Item = String>) -> Vec<String> {
    targets.enumerate().map(|(slot, target)| format!("{slot:6}  {target}")).collect()
}

fn selection(class: Class, method: Method) -> String {
    let fault = match select(class, method) {
        Ok(selected) => return signature(selected),
        Err(SelectionError::Unimplemented) => "not implemented",
        Err(SelectionError::Conflict(..)) => "default methods conflict",
        Err(SelectionError::NotPublic(_)) => "not public",
    };
    format!("{}{}: {fault}", method.info().name, method.info().descriptor)
}

fn signature(method: Method) -> String {
    let remark = if method.is(Access::ABSTRACT) { " (abstract)" } else { "" };
    format!("{}{}{remark}", MethodName::from(method), method.info().descriptor)
}

fn dotted(class: Class) -> String {
    class.name().replace('/', ".")
}
