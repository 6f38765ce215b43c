//! The classes in a heap dump: those that have objects, mirrors or frames, or a static field that holds something.

use std::io;

use jaot_abi::jdk::INJECTED_FIELDS;
use jaot_abi::linking::Class as _;
use jaot_abi::memory::Address;
use jaot_abi::object::HEADER_SIZE;
use jaot_classfile::Storage;
use rustc_hash::FxHashMap;

use super::NO_TRACE;
use super::output::{Output, Part, Record as Tag, type_code, width};
use crate::class::{Class, Field, field_place};
use crate::heap::inspection::Still;
use crate::heap::safepoint::StoppedWorld;
use crate::object::{Object, Record};
use crate::{class, field};

const LOADER: &str = "java/lang/ClassLoader";
/// A loader keeps its classes alive through the runtime. In a dump it has a last field for that, which leads to an array.
const LOADED: &str = "<classes>";

pub struct Known {
    pub class: Class,
    pub id: Address,
    pub serial: u32,
    /// The offset of each field of an instance: its class's own, and then those of each superclass.
    pub fields: Vec<(u32, Storage)>,
}

/// A static field, with the bits that it holds.
struct Static {
    name: String,
    storage: Storage,
    bits: u64,
}

pub struct Classes<'w, 's> {
    world: &'w StoppedWorld<'s>,
    /// Each comes after its superclass.
    known: Vec<Known>,
    /// By record.
    places: FxHashMap<u32, usize>,
    /// The ids of the mortal classes, by their loader's.
    by_loader: FxHashMap<Address, Vec<Address>>,
}

impl<'w, 's> Classes<'w, 's> {
    pub fn new(world: &'w StoppedWorld<'s>) -> Self {
        let mut classes =
            Self { world, known: Vec::new(), places: FxHashMap::default(), by_loader: FxHashMap::default() };
        let holds_any = |record: &Record| record.root_slots().any(|slot| world.in_slot(slot).is_some());
        Record::templates().filter(holds_any).for_each(|record| classes.add(record.class()));
        // Readers take these for granted.
        ["java/lang/Class", LOADER, "[Ljava/lang/Object;"]
            .into_iter()
            .for_each(|name| classes.add(class::required(name)));
        Storage::PRIMITIVES.into_iter().for_each(|element| classes.add(Class::primitive_array(element)));
        classes
    }

    pub fn add(&mut self, class: Class) {
        if class.is_primitive() || self.places.contains_key(&class.record().address()) {
            return;
        }
        class.superclass().into_iter().for_each(|superclass| self.add(superclass));
        let id = self.world.in_slot(class.mirror_slot()).map_or(class.record().address() as Address, Still::address);
        let fields = class.ancestry().flat_map(instance_fields).map(|(_, offset, storage)| (offset, storage)).collect();
        if class.owner().is_mortal() && !class.is_hidden() {
            self.by_loader.entry(self.loader_of(class)).or_default().push(id);
        }
        self.places.insert(class.record().address(), self.known.len());
        self.known.push(Known { class, id, serial: self.known.len() as u32 + 1, fields });
    }

    fn loader_of(&self, class: Class) -> Address {
        self.world.in_slot(class.loader().keeper()).map_or(0, Still::address)
    }

    /// If the object is a loader, what it has in its [last field](LOADED).
    pub fn list_of(&self, object: Still) -> Option<Address> {
        let list = || if self.by_loader.contains_key(&object.address()) { list_id(object.address()) } else { 0 };
        object.record().is_assignable_to(class!(LOADER).record()).then(list)
    }

    pub fn list_by_loader(&self, output: &mut Output) -> io::Result<()> {
        let array = self.of(class!("[Ljava/lang/Object;").record()).id;
        for (&loader, ids) in &self.by_loader {
            output
                .part(Part::Objects, 24 + 8 * ids.len())?
                .id(list_id(loader))
                .u32(NO_TRACE)
                .u32(ids.len() as u32)
                .id(array);
            ids.iter().for_each(|&id| _ = output.id(id));
        }
        Ok(())
    }

    pub fn note(&mut self, object: Still) {
        self.add(object.record().class());
        mirrored_by(object).into_iter().for_each(|class| self.add(class));
    }

    pub fn of(&self, record: Record) -> &Known {
        &self.known[self.places[&record.address()]]
    }

    pub fn all(&self) -> &[Known] {
        &self.known
    }

    /// Whether it is a mirror that is written as its class.
    pub fn stands_for_class(&self, object: Still) -> bool {
        mirrored_by(object).is_some_and(|class| !class.is_primitive() && self.of(class.record()).id == object.address())
    }

    /// The objects that static fields hold.
    pub fn in_statics(&self) -> impl Iterator<Item = u32> {
        let statics = self.known.iter().flat_map(|known| self.statics(known.class));
        statics.filter(|it| it.storage == Storage::Reference).map(|it| it.bits as u32)
    }

    /// The format has no place for the fields of a mirror, so those that hold something count as static.
    fn statics(&self, class: Class) -> Vec<Static> {
        let is_static = |field: &Field| field.info().is_static();
        let mut statics: Vec<_> = self.world.env.scope(|env| {
            let read = |field: Field| {
                let place = field_place(env, None, field);
                Static { name: field.info().name.to_string(), storage: place.storage(), bits: place.get().to_bits() }
            };
            declared_fields(class).filter(is_static).map(read).collect()
        });
        let Some(mirror) = self.world.in_slot(class.mirror_slot()) else { return statics };
        for (name, offset, storage) in
            instance_fields(class!("java/lang/Class")).filter(|it| it.2 == Storage::Reference)
        {
            let bits = u64::from(bytemuck::pod_read_unaligned::<u32>(&mirror.bytes()[offset as usize..][..4]));
            statics.extend((bits != 0).then(|| Static { name: format!("<{name}>"), storage, bits }));
        }
        statics
    }

    /// Writes the records that name the classes and their fields.
    pub fn announce(&self, output: &mut Output) -> io::Result<()> {
        output.text(LOADED)?;
        for &Known { class, id, serial, .. } in &self.known {
            let name = output.text(class.name())?;
            output.record(Tag::LoadClass, 24)?.u32(serial).id(id).u32(NO_TRACE).id(name);
            instance_fields(class).try_for_each(|(name, ..)| output.text(name).map(drop))?;
            self.statics(class).iter().try_for_each(|it| output.text(&it.name).map(drop))?;
        }
        Ok(())
    }

    pub fn describe(&self, output: &mut Output) -> io::Result<()> {
        for &Known { class, id, .. } in &self.known {
            let statics = self.statics(class).into_iter().map(|it| Ok((output.text(&it.name)?, it)));
            let statics: Vec<_> = statics.collect::<io::Result<_>>()?;
            let fields = instance_fields(class).map(|(name, _, storage)| (name, storage));
            let fields = fields.chain((class == class!(LOADER)).then_some((LOADED, Storage::Reference)));
            let fields = fields.map(|(name, storage)| Ok((output.text(name)?, storage)));
            let fields: Vec<_> = fields.collect::<io::Result<_>>()?;
            let superclass = class.superclass().map_or(0, |superclass| self.of(superclass.record()).id);
            let loader = self.loader_of(class);
            let instance_size = class.record().instance_size.saturating_sub(HEADER_SIZE);

            let size = 70 + statics.iter().map(|(_, it)| 9 + width(it.storage)).sum::<usize>() + 9 * fields.len();
            // The signers, the protection domain, two unused ids and an empty constant pool.
            output.part(Part::Class, size)?.id(id).u32(NO_TRACE).id(superclass).id(loader).id(0).id(0).id(0).id(0);
            output.u32(instance_size).u16(0).u16(statics.len() as u16);
            for (name, Static { storage, bits, .. }) in statics {
                output.id(name).u8(type_code(storage)).value(storage, &bits.to_le_bytes());
            }
            output.u16(fields.len() as u16);
            fields.into_iter().for_each(|(name, storage)| _ = output.id(name).u8(type_code(storage)));
        }
        Ok(())
    }
}

/// No object starts within another.
fn list_id(loader: Address) -> Address {
    loader + HEADER_SIZE as usize
}

fn mirrored_by(object: Still) -> Option<Class> {
    // One that is being made has no class yet.
    let class_of = |mirror: Object| {
        (mirror.get::<i32>(field!("java/lang/Class", "record")) != 0).then(|| Class::of_mirror(mirror))
    };
    (object.record() == class!("java/lang/Class").record()).then(|| object.inspect(class_of))?
}

fn declared_fields(class: Class) -> impl Iterator<Item = Field> {
    let count = if class.has_file() { class.file().fields.len() } else { 0 };
    (0..count as u16).map(move |index| Field { class, index })
}

/// The name, the offset and the storage of those that the class adds, with the references that the runtime has injected.
fn instance_fields(class: Class) -> impl Iterator<Item = (&'static str, u32, Storage)> {
    let declared = declared_fields(class).filter(|field| !field.info().is_static());
    let injected = INJECTED_FIELDS.iter().filter(move |it| it.class == class.name() && class.is_library());
    let injected = injected.filter(|it| it.storage == Storage::Reference);
    (declared.map(|field| (&*field.info().name, field.offset(), field.info().field_type().storage())))
        .chain(injected.map(move |&it| (it.name, class.layout().injected_offset(it), it.storage)))
}
