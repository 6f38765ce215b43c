//! Reading [class records](jaot_abi::record).

use std::mem::offset_of;
use std::ops::Deref;
use std::sync::atomic::{AtomicPtr, Ordering};

use jaot_abi::calls::Entry;
use jaot_abi::image::{ConstantValue, Template};
use jaot_abi::record::{self, ClassRecord, DISPLAY_LENGTH, RecordFlags, Secondary, Shape, VTABLE_OFFSET};
use jaot_classfile::Storage;

use super::{Raw, RootSlot, Space, statics};
use crate::Runtime;
use crate::program::image;

/// What a later layer attaches to a record.
pub trait Described {
    type Description: Sync;
}

type Description = <Runtime as Described>::Description;

/// The address of a class record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Record(u32);

impl Deref for Record {
    type Target = ClassRecord;

    #[inline(always)]
    fn deref(&self) -> &ClassRecord {
        // SAFETY: records lie in the class space, which is never unmapped.
        unsafe { &*(self.0 as usize as *const ClassRecord) }
    }
}

impl Record {
    #[inline(always)]
    pub fn at(address: u32) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub fn address(self) -> u32 {
        self.0
    }

    /// Copies a new record to bytes that have just been allocated for it.
    pub fn install(address: u32, bytes: &[u8]) -> Self {
        let end = address as usize + bytes.len();
        assert!(Space::Records.used().iter().any(|used| used.contains(&address) && end <= used.end as usize));
        // SAFETY: that part of the class space is writable.
        unsafe { Space::Records.pointer(address).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Self(address)
    }

    /// The records in the image.
    pub fn templates() -> impl Iterator<Item = Self> {
        image::templates().map(Self)
    }

    pub fn find_template(name: &str) -> Option<Self> {
        image::find_template(name).map(Self)
    }

    pub fn as_template(self) -> Option<&'static Template> {
        (self.template != 0).then(|| image::template(self.template))
    }

    #[inline(always)]
    fn attachment(self) -> &'static AtomicPtr<Description> {
        // SAFETY: the field is a pointer's size and alignment, and is only ever used atomically.
        unsafe { AtomicPtr::from_ptr((self.0 as usize + offset_of!(ClassRecord, runtime)) as *mut _) }
    }

    #[inline(always)]
    pub fn description(self) -> Option<&'static Description> {
        // SAFETY: a description lasts as long as its record.
        unsafe { self.attachment().load(Ordering::Acquire).as_ref() }
    }

    /// Does nothing if it has a description already.
    pub fn describe_as(self, description: &'static Description) {
        let new = std::ptr::from_ref(description).cast_mut();
        _ = self.attachment().compare_exchange(std::ptr::null_mut(), new, Ordering::AcqRel, Ordering::Acquire);
    }

    /// Whether the runtime has had any need of its class.
    pub fn is_described(self) -> bool {
        self.description().is_some()
    }

    /// Gives a template's static fields the values of their `ConstantValue` attributes.
    pub fn set_constant_values(self) {
        let constants = self.as_template().map_or(&[][..], |template| image::items(template.initialization.constants));
        for &ConstantValue { offset, size, bits } in constants {
            let (storage, size) =
                if size == 0 { (Storage::Reference, size_of::<Raw>()) } else { (Storage::Long, size as usize) };
            // SAFETY: the field has this size. The compiler's literals never move.
            unsafe { self.static_address(storage, offset).copy_from(bits.as_ptr().cast(), size) }
        }
    }

    /// Where the static field with this storage and [offset](jaot_abi::linking::Field::offset) is.
    pub fn static_address(self, storage: Storage, offset: u32) -> *mut u8 {
        match storage {
            Storage::Reference => statics::reference_at(self.static_references + offset).cast(),
            _ => statics::value_at(self.static_values + offset),
        }
    }

    /// Whether it is a subclass of `java.lang.ref.Reference`.
    pub fn is_reference(self) -> bool {
        !matches!(self.shape, Shape::Instance | Shape::Array)
    }

    #[inline(always)]
    pub fn is_adoptable(self) -> bool {
        self.flags.contains(RecordFlags::ADOPTABLE)
    }

    /// The root slots that the compiler gave a template.
    pub fn root_slots(self) -> impl Iterator<Item = RootSlot> {
        let size = self.as_template().map_or(0, |template| template.static_references_size);
        let fields = (self.static_references..self.static_references + size).step_by(size_of::<Raw>());
        fields.chain([self.mirror]).map(RootSlot)
    }

    #[inline(always)]
    pub fn is_mortal(self) -> bool {
        self.0 as usize >= jaot_gc::MORTAL_RECORDS.start || self.is_adoptable()
    }

    #[inline(always)]
    pub fn is_initialized(self) -> bool {
        statics::is_flag_set(self.static_values)
    }

    /// Whether an array of this class can hold an instance of `element`.
    #[inline(always)]
    pub fn can_hold(self, element: Record) -> bool {
        element.is_assignable_to(Self(self.component))
    }

    #[inline(always)]
    fn secondary(self, target: Record) -> Option<Secondary> {
        let address = self.secondaries + record::secondary_offset(target.0, self.secondary_seed, self.secondary_mask);
        // SAFETY: the mask keeps the offset within the table.
        Some(unsafe { *(address as usize as *const Secondary) }).filter(|secondary| secondary.class == target.0)
    }

    #[inline]
    pub fn is_assignable_to(self, target: Record) -> bool {
        if self == target {
            true
        } else if target.shape == Shape::Array {
            self.component != 0
                && target.component != 0
                && Self(self.component).is_assignable_to(Self(target.component))
        } else if usize::from(target.depth) < DISPLAY_LENGTH && !target.flags.contains(RecordFlags::INTERFACE) {
            self.display[usize::from(target.depth)] == target.0
        } else {
            self.secondary(target).is_some()
        }
    }

    /// The entry in a vtable slot, which the class must have.
    #[inline(always)]
    pub fn virtual_entry(self, slot: u32) -> Entry {
        // SAFETY: the slot came from a superclass's dispatch, and a vtable extends its superclass's.
        unsafe { *((self.0 + VTABLE_OFFSET + 4 * slot) as usize as *const Entry) }
    }

    /// The entry for a method of `interface`, if this class, which has instances, implements it.
    #[inline(always)]
    pub fn interface_entry(self, interface: Record, slot: u32) -> Option<Entry> {
        // SAFETY: the slot came from the interface's dispatch, which gives the table its length.
        self.secondary(interface).map(|secondary| unsafe { *((secondary.methods + 4 * slot) as usize as *const Entry) })
    }
}

#[unsafe(no_mangle)]
extern "C" fn jaot_is_subtype(class: u32, target: u32) -> u32 {
    Record::at(class).is_assignable_to(Record::at(target)).into()
}
