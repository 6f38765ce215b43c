//! Reading the [image](jaot_abi::image) that the compiler made.

use jaot_abi::calls::Entry;
use jaot_abi::image::{self, Boot, ClassPathGate, FunctionRow, Header, Slice, Template};
use jaot_abi::memory::CLASS_SPACE;
use jaot_abi::package::Table;
use jaot_abi::profile::ProbeSite;
use jaot_abi::record::ClassRecord;

use crate::{fatal, os};

unsafe extern "C" {
    static jaot_code: u8;
    static jaot_image: u8;
    static jaot_image_end: u8;
    static jaot_application: u8;
    static jaot_library: u8;
}

/// Moves the image to the start of the class space. Only the two tables can be read before this.
/// It gives the bytes that the image takes.
pub fn map() -> usize {
    let (start, end) = ((&raw const jaot_image).addr(), (&raw const jaot_image_end).addr());
    let size = (end - start).next_multiple_of(os::LARGEST_PAGE);
    // SAFETY: the image's pages hold nothing else, and from here on it is only used at its new address.
    let mapped = os::reserve(CLASS_SPACE).and_then(|()| unsafe { os::move_pages(start, size, CLASS_SPACE.start) });
    mapped.unwrap_or_else(|error| fatal(format!("cannot map the class space: {error}")));
    size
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
pub fn header() -> &'static Header {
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

pub fn class_path_gates() -> &'static [ClassPathGate] {
    items(header().class_path_gates)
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

/// A call at the very end returns to an address that counts.
#[inline]
pub fn is_code(address: usize) -> bool {
    address.wrapping_sub(code_base()) <= header().code_size as usize
}

pub fn functions() -> &'static [FunctionRow] {
    items(header().functions)
}

pub fn is_from_llvm(entry: Entry) -> bool {
    items(header().llvm_entries).binary_search(&entry).is_ok()
}

pub fn class_files() -> &'static [u8] {
    items(header().class_files)
}

pub fn template(address: u32) -> &'static Template {
    item(address)
}

/// The addresses of the templates' records.
pub fn templates() -> impl Iterator<Item = u32> {
    items::<u32>(header().templates).iter().copied().filter(|&address| address != 0)
}

/// The address of a template's record.
pub fn find_template(name: &str) -> Option<u32> {
    let mut records = candidates(header().templates, image::name_hash(name));
    records.find(|&record| text(template(item::<ClassRecord>(record).template).name) == name)
}

/// The compressed addresses of the string literals that may have this [hash](image::literal_hash).
pub fn literals(hash: u32) -> impl Iterator<Item = u32> {
    candidates(header().literals, hash)
}

pub(super) fn application() -> Option<Table<'static>> {
    // SAFETY: the compiler puts a table at this symbol.
    unsafe { table_at(&raw const jaot_application) }
}

pub(super) fn library() -> Option<Table<'static>> {
    // SAFETY: as in `application`.
    unsafe { table_at(&raw const jaot_library) }
}

/// # Safety
/// An encoded table must lie at `start`, for ever and unchanged.
unsafe fn table_at(start: *const u8) -> Option<Table<'static>> {
    // SAFETY: a table starts with its size.
    Table::new(unsafe { std::slice::from_raw_parts(start, Table::size(start.cast::<[u8; 4]>().read())) })
}

// What the compiler adds to an executable, of which unit tests use nothing.
#[cfg(test)]
std::arch::global_asm!(
    ".irp name, jaot_code, jaot_image, jaot_image_end, jaot_library, jaot_application",
    ".globl \\name",
    "\\name:",
    ".endr"
);
