//! The low 32 GiB of the address space, which a position-independent executable leaves free.
//!
//! Everything that Java data points to lives there at a fixed address. So a reference is its address divided by 8,
//! a class is a 32-bit address, and nothing needs relocating at start-up.

use std::ops::Range;

/// An address in the low 32 GiB. Zero is null.
pub type Address = usize;

/// One byte for each card of the low 32 GiB.
pub const CARD_TABLE: Range<Address> = 0x1000_0000..0x1000_0000 + (HEAP.end >> CARD_SHIFT);
pub const CARD_SHIFT: u32 = 9;
/// After storing a reference into an object, code writes this to the card of the *slot's* address.
/// Stores into root slots (static fields) need no mark.
pub const CARD_DIRTY: u8 = 1;

/// Starts with the [image](crate::image); records of classes defined at run time follow it.
/// Objects here never move or die, and refer only to each other.
pub const CLASS_SPACE: Range<Address> = 0x2000_0000..0x7000_0000;

pub const HEAP: Range<Address> = 0x8000_0000..1 << 35;

/// `Unsafe`'s offset for a static field is the field's address, which is at least this and so more than any offset in an
/// object. Its base is the field's `Class`, or null, and does not count.
pub const MIN_STATIC_OFFSET: Address = HEAP.end;

pub const REFERENCE_SHIFT: u32 = 3;

#[inline]
pub const fn compress(address: Address) -> u32 {
    (address >> REFERENCE_SHIFT) as u32
}

#[inline]
pub const fn decompress(reference: u32) -> Address {
    (reference as Address) << REFERENCE_SHIFT
}
