//! Reading the [image](jaot_abi::image) that the compiler made, and allocating in the class space behind it.

use std::sync::Mutex;

use jaot_abi::calls::Entry;
use jaot_abi::image::{self, Boot, FunctionRow, Header, Slice, Template};
use jaot_abi::memory::CLASS_SPACE;
use jaot_abi::profile::ProbeSite;

use crate::class::{Record, statics};
use crate::object::Raw;
use crate::{fatal, platform};

unsafe extern "C" {
    static jaot_code: u8;
    static jaot_image: u8;
    static jaot_image_end: u8;
}

/// Where the next record goes.
static CLASS_SPACE_TOP: Mutex<usize> = Mutex::new(0);

/// Moves the image to the start of the class space. Nothing else here works before this.
pub fn map() {
    let (start, end) = ((&raw const jaot_image).addr(), (&raw const jaot_image_end).addr());
    let size = (end - start).next_multiple_of(platform::PAGE_SIZE);
    // SAFETY: the image's pages hold nothing else, and from here on it is only used at its new address.
    let mapped =
        platform::reserve(CLASS_SPACE).and_then(|()| unsafe { platform::move_pages(start, size, CLASS_SPACE.start) });
    mapped.unwrap_or_else(|error| fatal(format!("cannot map the class space: {error}")));
    *CLASS_SPACE_TOP.lock().unwrap() = CLASS_SPACE.start + size;
    statics::reserve(header().root_slots_used, header().static_values_used);
}

pub fn class_space_used() -> usize {
    *CLASS_SPACE_TOP.lock().unwrap() - CLASS_SPACE.start
}

/// Adds the record that `encode` makes for a given address.
pub fn add_record(encode: impl FnOnce(u32) -> Vec<u8>) -> Record {
    let mut top = CLASS_SPACE_TOP.lock().unwrap();
    let address = *top;
    let bytes = encode(address as u32);
    *top += bytes.len();
    if *top > CLASS_SPACE.end {
        fatal("there is no room for more classes");
    }
    // SAFETY: the bytes are mapped, and were unused.
    unsafe { (address as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    Record::at(address as u32)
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
