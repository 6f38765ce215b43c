//! Reading [class records](jaot_abi::record).

use std::mem::offset_of;
use std::ops::Deref;
use std::sync::atomic::{AtomicPtr, Ordering};

use jaot_abi::calls::Entry;
use jaot_abi::record::{self, ClassRecord, DISPLAY_LENGTH, RecordFlags, Secondary, Shape, VTABLE_OFFSET};

use super::statics;
use crate::class::{Class, Description};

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

    #[inline(always)]
    pub fn description(self) -> &'static AtomicPtr<Description> {
        // SAFETY: the field is a pointer's size and alignment, and is only ever used atomically.
        unsafe { AtomicPtr::from_ptr((self.0 as usize + offset_of!(ClassRecord, runtime)) as *mut _) }
    }

    #[inline(always)]
    pub fn is_mortal(self) -> bool {
        self.0 as usize >= jaot_gc::MORTAL_RECORDS.start || self.is_adoptable()
    }

    /// Whether the runtime has had any need of its class.
    pub fn is_described(self) -> bool {
        !self.description().load(Ordering::Relaxed).is_null()
    }

    #[inline(always)]
    pub fn class(self) -> Class {
        // SAFETY: a description lasts as long as its record.
        unsafe { self.description().load(Ordering::Acquire).as_ref() }.map_or_else(|| self.describe_template(), Class)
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
