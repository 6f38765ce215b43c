//! Class records, with their vtables and interface tables, and the templates that describe them.

use anyhow::Result;
use jaot_abi::calls::Entry;
use jaot_abi::image::{Origin, Slice, Template, name_hash};
use jaot_abi::linking::{interface_methods, select};
use jaot_abi::record::{self, RecordContents, RecordFlags, Shape};
use jaot_classfile::Storage;

use super::stubs::Stub;
use super::{Builder, take};
use crate::classes::{ArrayType, Class, Linked, Loader, Method, Source, Type};
use crate::executable::CarriedJars;

#[derive(Clone, Copy)]
pub struct Placed {
    pub record: u32,
    pub static_references: u32,
    pub static_values: u32,
    pub mirror: u32,
    template: u32,
}

impl Builder {
    pub(super) fn class_named(&mut self, name: &str) -> Placed {
        self.class(self.catalog.type_named(name).expect("code names only classes that exist"))
    }

    fn record_of(&mut self, class: Class) -> u32 {
        self.class(Type::Class(class)).record
    }

    pub(super) fn class(&mut self, of: Type) -> Placed {
        if let Some(&placed) = self.classes.get(&of) {
            return placed;
        }
        let (catalog, class) = (self.catalog, of.class());
        if let Some(Source::Generated(host)) = class.map(Class::source) {
            self.record_of(host);
        }
        // An array has the methods of Object.
        let behaviour = class.unwrap_or_else(|| catalog.core_class("java/lang/Object"));
        let mut superclasses: Vec<u32> =
            behaviour.ancestry().filter(|&it| Some(it) != class).map(|it| self.record_of(it)).collect();
        superclasses.reverse();
        let has_instances = behaviour.is_instantiable();
        let interfaces = match class {
            Some(class) => class.dispatch().interfaces.clone(),
            None => ArrayType::INTERFACES.map(|name| catalog.core_class(name)).into(),
        };
        let table = |this: &mut Self, interface| {
            let methods = interface_methods(interface).filter(|_| has_instances);
            (this.record_of(interface), methods.map(|method| this.selected_entry(behaviour, method)).collect())
        };
        let interfaces: Vec<_> = interfaces.into_iter().map(|interface| table(self, interface)).collect();
        let vtable: Vec<Entry> =
            behaviour.dispatch().vtable.iter().filter(|_| has_instances).map(|&it| self.entry(it)).collect();
        let component = of.component().map_or(0, |component| self.class(component).record);

        let layout = behaviour.layout();
        let placed = Placed {
            mirror: take(&mut self.root_slots, 4),
            static_references: take(&mut self.root_slots, layout.static_references_size),
            static_values: take(&mut self.static_values, layout.static_values_size),
            template: self.image.add_zeros(size_of::<Template>(), 4),
            record: self.image.align(record::ALIGNMENT),
        };
        let (instance_size, shape, element, flags) = match of {
            Type::Class(_) => (layout.instance_size(), layout.shape, Storage::Reference, layout.flags),
            Type::Array(array) => (0, Shape::Array, array.element, RecordFlags::CLONEABLE),
        };
        let is_adoptable = of.element_class().is_some_and(|class| class.loader() == Loader::Adopter);
        let contents = RecordContents {
            instance_size,
            shape,
            element,
            flags: if is_adoptable { flags | RecordFlags::ADOPTABLE } else { flags },
            superclasses: &superclasses,
            interfaces: &interfaces,
            vtable: &vtable,
            component,
            reference_runs: &layout.reference_runs,
            static_references: placed.static_references,
            static_values: placed.static_values,
            mirror: placed.mirror,
            template: placed.template,
        };
        self.image.add_bytes(&contents.encode(placed.record), record::ALIGNMENT);
        self.classes.insert(of, placed);
        if let Some((class, preset)) = class.and_then(|class| Some((class, class.preset()?))) {
            self.lay_out_preset(class, placed, preset);
        }
        placed
    }

    fn selected_entry(&mut self, receiver: Class, method: Method) -> Entry {
        match select(receiver, method) {
            Ok(selected) => self.entry(selected),
            Err(_) => self.stub(Stub::FailedSelection(method)),
        }
    }

    /// Fills in every template, now that all entries are known, and gives the table that finds them by name and the
    /// archive of their class files.
    pub(super) fn write_templates(&mut self, jars: &CarriedJars) -> Result<[Slice; 2]> {
        let classes: Vec<(Type, Placed)> = self.classes.iter().map(|(&of, &placed)| (of, placed)).collect();
        let table = self.image.add_hash_table(classes.iter().map(|(of, placed)| (name_hash(of.name()), placed.record)));
        let (sources, archive) =
            self.locate_class_files(&classes.iter().map(|(of, _)| of.class()).collect::<Vec<_>>(), jars)?;
        for ((of, placed), class_file) in classes.into_iter().zip(sources) {
            let (origin, host) = match of.class().map(Class::source) {
                None => (Origin::Array, 0),
                Some(Source::Library) => (Origin::Library, 0),
                Some(Source::ClassPath) => (Origin::ClassPath, 0),
                Some(Source::Nested) => (Origin::Nested, 0),
                Some(Source::Generated(host)) => (Origin::Generated, self.record_of(host)),
            };
            let methods = of.class().into_iter().flat_map(Linked::declared_methods);
            let existing =
                |method| self.entries.get(&method).copied().or_else(|| self.existing_stub(Stub::Enter(method)));
            let mut entries: Vec<u32> = methods.map(|method| existing(method).unwrap_or(0) as u32).collect();
            while entries.pop_if(|entry| *entry == 0).is_some() {}
            let (name, entries) = (self.image.add_text(of.name()), self.image.add(&entries));
            let assumed = of.class().map_or(Vec::new(), |class| self.verification_assumptions(class));
            let methods = of.class().into_iter().flat_map(Linked::declared_methods);
            let gates: Vec<_> = methods.filter_map(|method| self.gates.get(&method).copied()).collect();
            let initialization = of.class().map(|class| self.initialization(class)).unwrap_or_default();
            let template = Template {
                modifiers: of.class().map_or(0, |class| class.file().modifiers().bits().into()),
                static_references_size: of.class().map_or(0, |class| class.layout().static_references_size),
                initialization,
                name,
                origin,
                host,
                class_file,
                entries,
                assumed: self.image.add(&assumed),
                gates: self.image.add(&gates),
            };
            self.image.set(placed.template, &template);
        }
        Ok([table, archive])
    }
}
