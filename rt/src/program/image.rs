//! Reading the [image](jaot_abi::image) that the compiler made.

use jaot_abi::calls::Entry;
use jaot_abi::image::{self, Boot, FunctionRow, Header, Slice, Template};
use jaot_abi::memory::CLASS_SPACE;
use jaot_abi::profile::ProbeSite;

use crate::object::{Raw, Record, Space};
use crate::{fatal, os};

unsafe extern "C" {
    static jaot_code: u8;
    static jaot_image: u8;
    static jaot_image_end: u8;
}

/// Moves the image to the start of the class space. Nothing else here works before this.
pub fn map() {
    let (start, end) = ((&raw const jaot_image).addr(), (&raw const jaot_image_end).addr());
    let size = (end - start).next_multiple_of(os::PAGE_SIZE);
    // SAFETY: the image's pages hold nothing else, and from here on it is only used at its new address.
    let mapped = os::reserve(CLASS_SPACE).and_then(|()| unsafe { os::move_pages(start, size, CLASS_SPACE.start) });
    mapped.unwrap_or_else(|error| fatal(format!("cannot map the class space: {error}")));
    Space::Records.allocate_permanent(|_| size as u32);
    // Slot zero is always null.
    Space::RootSlots.allocate_permanent(|_| header().root_slots_used.max(size_of::<Raw>() as u32));
    Space::StaticValues.allocate_permanent(|_| header().static_values_used.next_multiple_of(8));
}

#[inline(always)]
fn item<T>(address: u32) -> &'static T {
    // SAFETY: addresses come from the image, which says what they point to.
    unsafe { &*(address as usize as *const T) }
}

#[inline(always)]
pub fn items<T>(slice: Slice) -> &'static [T] {
    match slice.length {
        0 => &[],
        // SAFETY: as in `item`.
        length => unsafe { std::slice::from_raw_parts(slice.address as usize as *const T, length as usize) },
    }
}

#[inline(always)]
fn header() -> &'static Header {
    item(CLASS_SPACE.start as u32)
}

#[inline(always)]
pub fn code_base() -> usize {
    (&raw const jaot_code).addr()
}

#[inline(always)]
pub fn entry_address(entry: Entry) -> usize {
    code_base().wrapping_add_signed(entry as isize)
}

pub fn first_stub() -> Entry {
    header().first_stub
}

pub fn gate_cells() -> Slice {
    header().gate_cells
}

pub fn template_of(record: Record) -> Option<&'static Template> {
    (record.template != 0).then(|| item(record.template))
}

pub fn text(slice: Slice) -> &'static str {
    // SAFETY: the compiler wrote a `str` there.
    unsafe { str::from_utf8_unchecked(items(slice)) }
}

pub fn boot() -> &'static Boot {
    &header().boot
}

pub fn probes() -> &'static [ProbeSite] {
    items(header().probes)
}

fn candidates(table: Slice, hash: u32) -> impl Iterator<Item = u32> {
    image::probe(hash, table.length).map(move |slot| items::<u32>(table)[slot]).take_while(|&found| found != 0)
}

pub fn templates() -> impl Iterator<Item = Record> {
    items::<u32>(header().templates).iter().filter(|&&address| address != 0).map(|&address| Record::at(address))
}

pub fn find_template(name: &str) -> Option<Record> {
    let mut records = candidates(header().templates, image::name_hash(name)).map(Record::at);
    records.find(|record| text(item::<Template>(record.template).name) == name)
}

/// The string literals that may have this [hash](image::literal_hash).
pub fn literals(hash: u32) -> impl Iterator<Item = Raw> {
    candidates(header().literals, hash).map(Raw)
}

/// A call at the very end returns to an address that counts.
#[inline]
pub fn is_code(address: usize) -> bool {
    address.wrapping_sub(code_base()) <= header().code_size as usize
}

pub fn functions() -> &'static [FunctionRow] {
    items(header().functions)
}

pub fn class_files() -> &'static [u8] {
    items(header().class_files)
}
