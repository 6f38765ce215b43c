//! The card table, which remembers where references to young objects may be.
//!
//! The invariant: a slot outside the nursery that refers to a young object lies on a dirty card.
//! The nursery's own cards are written and never read.

use std::ops::Range;
use std::slice;
use std::sync::atomic::{AtomicU8, Ordering};

use jaot_abi::memory::{Address, CARD_DIRTY, CARD_SHIFT, CARD_TABLE};

use crate::object::Slot;

pub const CARD_SIZE: usize = 1 << CARD_SHIFT;
const CLEAN: u8 = 0;

/// Follows the store of a reference at the address `slot`, with no safepoint in between.
///
/// # Safety
///
/// The heap exists, and `slot` is in an object.
#[inline]
pub unsafe fn write_barrier(slot: Address) {
    // SAFETY: the table covers every object, and whenever threads share it they only store to it atomically.
    unsafe { AtomicU8::from_ptr(card(slot)) }.store(CARD_DIRTY, Ordering::Relaxed);
}

/// Follows stores of references anywhere between the given addresses: an array copy or a clone.
///
/// # Safety
///
/// The heap exists, and `slots` is in an object.
#[inline]
pub unsafe fn write_barrier_range(slots: Range<Address>) {
    if !slots.is_empty() {
        // SAFETY: each card overlaps the object.
        (slots.start >> CARD_SHIFT..slots.end.div_ceil(CARD_SIZE))
            .for_each(|n| unsafe { write_barrier(n << CARD_SHIFT) });
    }
}

#[inline]
fn card(address: Address) -> *mut u8 {
    (CARD_TABLE.start + (address >> CARD_SHIFT)) as *mut u8
}

/// Lends out the cards that overlap a part of the heap, during a collection.
fn with_cards<T>(range: &Range<Address>, action: impl FnOnce(&mut [u8]) -> T) -> T {
    let count = range.end.div_ceil(CARD_SIZE) - range.start / CARD_SIZE;
    // SAFETY: the table covers the heap, the world is stopped, and no action here reaches the table another way.
    action(unsafe { slice::from_raw_parts_mut(card(range.start), count) })
}

#[inline]
pub fn dirty(slot: Slot) {
    // SAFETY: a `Slot` is in an object.
    unsafe { write_barrier(slot.0) }
}

pub fn is_dirty(slot: Slot) -> bool {
    with_cards(&(slot.0..slot.0 + 1), |cards| cards[0] != CLEAN)
}

/// Cleans every card that overlaps `range`, without touching pages of the table that are clean already.
pub fn clean(range: Range<Address>) {
    let mut rest = range.start / CARD_SIZE * CARD_SIZE..range.end.next_multiple_of(CARD_SIZE);
    while take_dirty(&mut rest).is_some() {}
}

/// Removes everything up to the end of the next few dirty cards from `rest`, which starts at a card's boundary.
/// Returns what those cards cover of it, and cleans the ones that it includes whole.
pub fn take_dirty(rest: &mut Range<Address>) -> Option<Range<Address>> {
    /// Keeps the slots in the cache between finding and updating them.
    const LONGEST_RUN: usize = 8;
    if rest.start >= rest.end {
        return None;
    }
    let run = with_cards(rest, |cards| {
        let first = first_dirty(cards)?;
        let end = first + cards[first..].iter().take(LONGEST_RUN).take_while(|&&card| card != CLEAN).count();
        cards[first..end.min(rest.len() / CARD_SIZE)].fill(CLEAN);
        Some(rest.start + first * CARD_SIZE..rest.end.min(rest.start + end * CARD_SIZE))
    })?;
    rest.start = run.end;
    Some(run)
}

fn first_dirty(cards: &[u8]) -> Option<usize> {
    const STRIDE: usize = 32;
    let clean = STRIDE * cards.as_chunks().0.iter().take_while(|&&chunk| chunk == [CLEAN; STRIDE]).count();
    cards[clean..].iter().position(|&card| card != CLEAN).map(|index| clean + index)
}
