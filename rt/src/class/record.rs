//! Reading [class records](jaot_abi::record).

use std::ops::Deref;

use jaot_abi::calls::Entry;
use jaot_abi::record::{self, ClassRecord, DISPLAY_LENGTH, RecordFlags, Secondary, Shape, VTABLE_OFFSET};

use super::Class;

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

    pub fn class(self) -> Class {
        unimplemented!()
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
            self.component != 0 && target.component != 0 && Self(self.component).is_assignable_to(Self(target.component))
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
