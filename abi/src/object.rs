//! The layout of objects.
//!
//! ```text
//! instance   0 class   4 status   8 fields...
//! array      0 class   4 status   8 length   12 unused   16 elements...
//! ```

use jaot_classfile::Storage;

pub const ALIGNMENT: u32 = 8;
/// The address of the object's [class record](crate::record::ClassRecord).
pub const CLASS_OFFSET: u32 = 0;
pub const STATUS_OFFSET: u32 = 4;
pub const HEADER_SIZE: u32 = 8;
pub const LENGTH_OFFSET: u32 = 8;
pub const ELEMENTS_OFFSET: u32 = 16;

/// The runtime refuses longer arrays, as HotSpot does, and the optimiser relies on that.
pub const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

/// The collector puts objects up to this size in the nursery, so that a store into a new one needs no barrier.
pub const MAX_YOUNG_SIZE: u32 = 512;

/// The status word holds the identity hash or the lock. This is as much as compiled code knows of it:
///
/// - With a zero tag the object is unlocked, and the remaining bits are its hash, or zero if it has none yet.
/// - Locking swaps a zero word for the thread's [lock word](crate::thread::ThreadState::lock_word), and unlocking swaps
///   it back. If either compare-and-swap fails, the runtime takes over.
pub const STATUS_TAG_BITS: u32 = 2;

/// The log2 of the bytes that a field or element takes.
#[inline]
pub const fn size_shift(storage: Storage) -> u32 {
    match storage {
        Storage::Boolean | Storage::Byte => 0,
        Storage::Char | Storage::Short => 1,
        Storage::Int | Storage::Float | Storage::Reference => 2,
        Storage::Long | Storage::Double => 3,
    }
}

#[inline]
pub const fn array_size(element: Storage, length: u32) -> usize {
    (ELEMENTS_OFFSET as usize + ((length as usize) << size_shift(element))).next_multiple_of(ALIGNMENT as usize)
}
