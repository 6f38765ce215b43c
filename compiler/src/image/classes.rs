//! Class records, with their vtables and interface tables, and the templates that describe them.

use anyhow::Result;
use jaot_abi::image::{Origin, Slice, Template, name_hash};
use jaot_abi::linking::{Places, RecordPlan};
use jaot_abi::record::{self, RecordFlags};

use super::stubs::Stub;
use super::{Builder, take};
use crate::classes::{Class, Linked, Loader, Source, Type};
use crate::executable::CarriedJars;

#[derive(Clone, Copy)]
pub struct Placed {
    pub record: u32,
    pub places: Places,
}

impl Builder {
    pub(super) fn class_named(&mut self, name: &str) -> Placed {
        self.class(self.catalog.type_named(name).expect("code names only classes that exist"))
    }

    pub(super) fn record_of(&mut self, class: Class) -> u32 {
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
        let mut plan = match of {
            Type::Class(class) => RecordPlan::of_class(class, |it| self.record_of(it)),
            Type::Array(array) => {
                let component = array.component.map(|component| self.class(component).record);
                RecordPlan::of_array(array.element, component, |name| catalog.core_class(name), |it| self.record_of(it))
            }
        };
        let is_adoptable = of.element_class().is_some_and(|class| class.loader() == Loader::Adopter);
        plan.flags.set(RecordFlags::ADOPTABLE, is_adoptable);
        let places = Places {
            mirror: take(&mut self.root_slots, 4),
            static_references: take(&mut self.root_slots, plan.static_references_size),
            static_values: take(&mut self.static_values, plan.static_values_size),
            template: self.image.add_zeros(size_of::<Template>(), 4),
        };
        let placed = Placed { record: self.image.align(record::ALIGNMENT), places };
        let bytes = plan.encode(placed.record, places, |selection| match selection {
            Ok(selected) => self.entry(selected),
            Err(unimplemented) => self.stub(Stub::FailedSelection(unimplemented)),
        });
        self.image.add_bytes(&bytes, record::ALIGNMENT);
        self.classes.insert(of, placed);
        if let Some((class, preset)) = class.and_then(|class| Some((class, class.preset()?))) {
            self.lay_out_preset(class, places, preset);
        }
        placed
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
            self.image.set(placed.places.template, &template);
        }
        Ok([table, archive])
    }
}
