//! Making records and descriptions: for templates, class files, array classes and primitive types.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use jaot_abi::calls::MethodId;
use jaot_abi::image::{Origin, Template};
use jaot_abi::linking::{ARRAY_INTERFACES, Class as _, Places, RecordPlan};
use jaot_abi::record::Shape;
use jaot_classfile::{ClassFile, Storage};

use super::{Class, Description, Form, Loader, MADE, Method, Source, required};
use crate::heap::Owner;
use crate::object::{Record, Space};
use crate::program::{embedded, image};
use crate::{class, fatal};

impl Record {
    /// Attaches a description to a record in the image.
    #[cold]
    pub(super) fn describe_template(self) -> Class {
        let template = self.as_template().expect("only a template lacks a description");
        let form = match (self.shape, self.component) {
            (Shape::Array, 0) => Form::Array(Class::primitive(Some(self.element))),
            (Shape::Array, component) => Form::Array(Record::at(component).class()),
            _ => Form::File,
        };
        let superclass = (self.superclass != 0).then(|| Record::at(self.superclass).class());
        let name = image::text(template.name);
        let class = Description::new(name, form, Source::Carried(template.origin), superclass).into_class();
        class.attach(self)
    }
}

impl Class {
    /// Returns the class that the record ends up with, which is another thread's if that was first.
    fn attach(self, record: Record) -> Class {
        self.0.record.get_or_init(|| record);
        record.describe_as(self.0);
        record.class()
    }

    pub fn template(self) -> Option<&'static Template> {
        self.0.record.get()?.as_template()
    }

    pub(super) fn parse_template(self) -> ClassFile<'static> {
        let template = self.template().filter(|_| self.has_file());
        let template = template.unwrap_or_else(|| panic!("{self:?} has no class file"));
        let bytes = match template.origin {
            Origin::Library => embedded::library::class_file(self.name()),
            _ => embedded::class_file(template.class_file),
        };
        let file = bytes.and_then(|bytes| ClassFile::parse_trusted(bytes).ok());
        file.unwrap_or_else(|| fatal(format!("the executable's copy of {self} is damaged")))
    }

    /// The direct superinterfaces of any class but one made from a file at run time.
    pub(super) fn template_interfaces(self) -> Vec<Class> {
        match self.form() {
            Form::File => {
                let find = |name| Record::find_template(name).expect("a template's supertypes are templates").class();
                self.file().interfaces.iter().map(|name| find(name)).collect()
            }
            Form::Array(_) => ARRAY_INTERFACES.map(required).into(),
            Form::Primitive(_) => Vec::new(),
        }
    }

    /// A class that has no record yet, but can be checked against its supertypes. A hidden one comes with a name and an
    /// owner of its own.
    pub(super) fn describe_file(
        loader: Loader,
        source: Source,
        file: ClassFile<'static>,
        hidden: Option<(String, Owner)>,
        superclass: Option<Class>,
        interfaces: Vec<Class>,
    ) -> Class {
        let is_hidden = hidden.is_some();
        let (name, owner) = hidden.unwrap_or_else(|| (file.name.to_string(), loader.owner()));
        let description = Description::new(owner.keep(name), Form::File, source, superclass);
        Description {
            is_hidden,
            owner,
            loader: loader.into(),
            file: Box::new(file).into(),
            interfaces: interfaces.into(),
            ..description
        }
        .into_class()
    }

    /// Gives a class from [`Class::describe_file`] its record.
    pub(super) fn complete(self) -> Class {
        MADE.fetch_add(1, Ordering::Relaxed);
        self.complete_with(&RecordPlan::of_class(self, record_of))
    }

    fn complete_with(self, plan: &RecordPlan<Class>) -> Class {
        let owner = self.owner();
        let places = Places {
            static_references: owner.allocate(Space::RootSlots, |_| plan.static_references_size),
            static_values: owner.allocate(Space::StaticValues, |_| plan.static_values_size),
            mirror: owner.root(None).0,
            template: 0,
        };
        // The entries of its own methods depend on where the record lies, but its size does not depend on them.
        let address = owner.allocate(Space::Records, |address| plan.encode(address, places, |_| 0).len() as u32);
        let record = plan.encode(address, places, |selection| match selection {
            Ok(Method { class, index }) => {
                class.entry_of(MethodId::new(if class == self { address } else { record_of(class) }, index))
            }
            Err(Method { class, index }) => {
                owner.stub(MethodId { class: record_of(class), index, selection_failed: 1 }.to_bits())
            }
        });
        self.attach(Record::install(address, &record))
    }

    /// `None` is `void`.
    pub fn primitive(storage: Option<Storage>) -> Class {
        static CLASSES: [OnceLock<Class>; Storage::PRIMITIVES.len() + 1] = [const { OnceLock::new() }; _];
        *CLASSES[storage.map_or(Storage::PRIMITIVES.len(), |storage| storage as usize)].get_or_init(|| {
            let name = storage.map_or("void", Storage::keyword);
            let description = Description::new(name, Form::Primitive(storage), Source::Carried(Origin::Library), None);
            description.into_class().complete_with(&RecordPlan::of_primitive())
        })
    }

    #[inline]
    pub fn primitive_array(element: Storage) -> Class {
        Self::primitive(Some(element)).array_class()
    }

    /// The class of arrays of this type, which is not `void`.
    #[inline]
    pub fn array_class(self) -> Class {
        *self.0.array_class.get_or_init(|| self.make_array_class())
    }

    fn make_array_class(self) -> Class {
        let name = format!("[{}", self.descriptor());
        let is_own = |array: &Record| self.is_primitive() || array.component == self.record().address();
        if let Some(template) = Record::find_template(&name).filter(is_own) {
            return template.class();
        }
        let (object, owner) = (class!("java/lang/Object"), self.owner());
        let description =
            Description::new(owner.keep(name), Form::Array(self), Source::Carried(Origin::Array), Some(object));
        let class = Description { owner, ..description }.into_class();
        let element = self.storage().expect("there are no arrays of void");
        let component = (!self.is_primitive()).then(|| record_of(self));
        class.complete_with(&RecordPlan::of_array(element, component, required, record_of))
    }
}

fn record_of(class: Class) -> u32 {
    class.record().address()
}
