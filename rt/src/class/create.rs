//! Making records and descriptions: for templates, class files, array classes and primitive types.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use jaot_abi::calls::{Entry, MethodId};
use jaot_abi::image::{Origin, Template};
use jaot_abi::linking::{self, Class as _};
use jaot_abi::record::{RecordContents, RecordFlags, Shape};
use jaot_classfile::{ClassFile, Storage};

use super::{Class, Description, Form, Loader, Method, Owner, Source};
use crate::object::{Record, Space};
use crate::program::{embedded, image};
use crate::{class, fatal};

/// The method that a class selects for a call, or the one for which it selects none.
type Selection = Result<Method, Method>;

impl Record {
    /// Attaches a description to a record in the image.
    #[cold]
    pub fn describe_template(self) -> Class {
        let template = image::template_of(self).expect("only a template lacks a description");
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
        let description = std::ptr::from_ref(self.0).cast_mut();
        _ = record.description().compare_exchange(
            std::ptr::null_mut(),
            description,
            Ordering::AcqRel,
            Ordering::Acquire,
        );
        record.class()
    }

    pub(super) fn template(self) -> Option<&'static Template> {
        image::template_of(*self.0.record.get()?)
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
                let find = |name| image::find_template(name).expect("a template's supertypes are templates").class();
                self.file().interfaces.iter().map(|name| find(name)).collect()
            }
            Form::Array(_) => vec![class!("java/lang/Cloneable"), class!("java/io/Serializable")],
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
        let (layout, dispatch) = (self.layout(), self.dispatch());
        let mut superclasses: Vec<_> = self.ancestry().skip(1).map(|class| class.record().address()).collect();
        superclasses.reverse();
        let has_instances = !self.is_abstract();
        let table = |interface| {
            let methods = linking::interface_methods(interface).take(if has_instances { usize::MAX } else { 0 });
            methods.map(|method| linking::select(self, method).map_err(|_| method)).collect::<Vec<_>>()
        };
        let tables: Vec<_> = dispatch.interfaces.iter().map(|&interface| (interface, table(interface))).collect();
        let owner = self.owner();
        let fixed = RecordContents {
            instance_size: layout.instance_size(),
            shape: layout.shape,
            flags: layout.flags,
            superclasses: &superclasses,
            reference_runs: &layout.reference_runs,
            static_references: owner.allocate(Space::RootSlots, |_| layout.static_references_size),
            ..bare_record(owner, layout.static_values_size)
        };
        let encode = |address, entry: &dyn Fn(Selection) -> Entry| {
            let entries = |table: &[Selection]| table.iter().copied().map(entry).collect();
            let interfaces: Vec<_> = tables.iter().map(|(it, table)| (it.record().address(), entries(table))).collect();
            let vtable: Vec<_> = dispatch.vtable.iter().copied().map(Ok).map(entry).collect();
            RecordContents { interfaces: &interfaces, vtable: &vtable, ..fixed }.encode(address)
        };
        // The entries of its own methods depend on where the record lies, but its size does not depend on them.
        let address = owner.allocate(Space::Records, |address| encode(address, &|_| 0).len() as u32);
        let entry = |selection| match selection {
            Ok(Method { class, index }) => {
                class.entry_of(MethodId::new(if class == self { address } else { class.record().address() }, index))
            }
            Err(Method { class, index }) => {
                owner.stub(MethodId { class: class.record().address(), index, selection_failed: 1 }.to_bits())
            }
        };
        self.install(address, &encode(address, &entry))
    }

    /// Gives a class that has no methods of its own its record.
    fn complete_with(self, contents: &RecordContents) -> Class {
        let address = self.owner().allocate(Space::Records, |address| contents.encode(address).len() as u32);
        self.install(address, &contents.encode(address))
    }

    fn install(self, address: u32, record: &[u8]) -> Class {
        // SAFETY: the caller has just allocated this many bytes there.
        unsafe { Space::Records.pointer(address).copy_from_nonoverlapping(record.as_ptr(), record.len()) };
        self.attach(Record::at(address))
    }

    /// `None` is `void`.
    pub fn primitive(storage: Option<Storage>) -> Class {
        static CLASSES: [OnceLock<Class>; Storage::PRIMITIVES.len() + 1] = [const { OnceLock::new() }; _];
        *CLASSES[storage.map_or(Storage::PRIMITIVES.len(), |storage| storage as usize)].get_or_init(|| {
            let name = storage.map_or("void", Storage::keyword);
            let description = Description::new(name, Form::Primitive(storage), Source::Carried(Origin::Library), None);
            description.into_class().complete_with(&bare_record(Owner::PERMANENT, FLAG_ONLY))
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
        if let Some(template) = image::find_template(&name).filter(is_own) {
            return template.class();
        }
        let (object, owner) = (class!("java/lang/Object"), self.owner());
        let description =
            Description::new(owner.keep(name), Form::Array(self), Source::Carried(Origin::Array), Some(object));
        let class = Description { owner, ..description }.into_class();
        let contents = RecordContents {
            shape: Shape::Array,
            element: self.storage().expect("there are no arrays of void"),
            flags: RecordFlags::CLONEABLE,
            superclasses: &[object.record().address()],
            interfaces: &class.interfaces().iter().map(|it| (it.record().address(), Vec::new())).collect::<Vec<_>>(),
            vtable: &(0..object.dispatch().vtable.len() as u32)
                .map(|it| object.record().virtual_entry(it))
                .collect::<Vec<_>>(),
            component: if self.is_primitive() { 0 } else { self.record().address() },
            ..bare_record(owner, FLAG_ONLY)
        };
        class.complete_with(&contents)
    }
}

/// The size of the static values of a class that has no static fields.
const FLAG_ONLY: u32 = 8;

/// A record with nothing but a mirror and static values.
fn bare_record(owner: Owner, static_values_size: u32) -> RecordContents<'static> {
    RecordContents {
        instance_size: 0,
        shape: Shape::Instance,
        element: Storage::Reference,
        flags: RecordFlags::empty(),
        superclasses: &[],
        interfaces: &[],
        vtable: &[],
        component: 0,
        reference_runs: &[],
        static_references: 0,
        static_values: owner.allocate(Space::StaticValues, |_| static_values_size),
        mirror: owner.root(None).0,
        template: 0,
    }
}
