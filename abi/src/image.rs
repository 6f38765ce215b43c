//! The image: class records, string literals and the tables that describe compiled code.
//!
//! The executable carries it page-aligned between [`IMAGE_SYMBOL`] and [`IMAGE_END_SYMBOL`], and the runtime moves
//! that mapping to the start of the [class space](crate::memory::CLASS_SPACE). It begins with a [`Header`].
//! When nothing is compiled, the image is a page of zeros.

use bytemuck::NoUninit;

use crate::calls::Entry;

pub const CODE_SYMBOL: &str = "jaot_code";
pub const IMAGE_SYMBOL: &str = "jaot_image";
pub const IMAGE_END_SYMBOL: &str = "jaot_image_end";

/// Items at an address in the image.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, NoUninit)]
pub struct Slice {
    pub address: u32,
    pub length: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, NoUninit)]
pub struct Header {
    /// How many bytes of compiled code there are, stubs included.
    pub code_size: u32,
    /// Entries from this one up are stubs, which lead back to the runtime.
    pub first_stub: Entry,
    /// How many bytes of the root slots and of the static values are taken.
    pub root_slots_used: u32,
    pub static_values_used: u32,
    /// A [hash table](probe) of class records' addresses, by the [`name_hash`] of their templates' names.
    pub templates: Slice,
    /// A hash table of compressed references to `String`s, by [`literal_hash`]. They count as interned.
    pub literals: Slice,
    /// The [`FunctionRow`]s, in order.
    pub functions: Slice,
    /// The [entries](Entry) of the methods that LLVM compiled, in order.
    pub llvm_entries: Slice,
    /// An [archive](crate::package::archive) of the class files that are not in the library or in a jar.
    pub class_files: Slice,
    /// The cells of all [`Gate`]s, with an offset in the static values for an address.
    pub gate_cells: Slice,
    /// The [`ClassPathGate`]s, in order of their owners and methods.
    pub class_path_gates: Slice,
    /// The [`ProbeSite`](crate::profile::ProbeSite)s, if the code is instrumented.
    pub probes: Slice,
    pub boot: Boot,
}

/// The [boot snapshot](crate::snapshot), laid out for this program.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, NoUninit)]
pub struct Boot {
    /// The bytes that the heap starts with, on pages of their own.
    pub heap: Slice,
    /// The [`StaticData`] of the root slots and of the static values.
    pub root_slots: Slice,
    pub static_values: Slice,
    /// The [`MirrorUse`]s.
    pub mirrors: Slice,
    /// The [`BootModule`]s.
    pub modules: Slice,
    /// The records of the classes that have instances there, but that each run initialises.
    pub instantiated: Slice,
    /// Where in the static values the [processor count](crate::snapshot::PROCESSOR_COUNT) is.
    pub processor_count: u32,
}

/// Static fields that do not start as zeros.
#[repr(C)]
#[derive(Clone, Copy, Debug, NoUninit)]
pub struct StaticData {
    pub offset: u32,
    pub bytes: Slice,
}

/// A reference in the snapshot to a `java.lang.Class`, which the runtime fills in.
#[repr(C)]
#[derive(Clone, Copy, Debug, NoUninit)]
pub struct MirrorUse {
    /// An address in the heap, or else an offset in the root slots.
    pub place: u32,
    pub name: Slice,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, NoUninit)]
pub struct BootModule {
    pub name: Slice,
    pub loader: u32,
    /// The offset of the root slot that holds it.
    pub slot: u32,
    /// One if it is the JDK's, and else zero.
    pub is_library: u32,
    /// The [list](crate::package::join_list) of its packages, unless it is the JDK's.
    pub packages: Slice,
}

/// The steps of initialising a class (JVMS 5.5), so that the runtime need not read its class file for them.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, NoUninit)]
pub struct Initialization {
    /// The [`ConstantValue`]s.
    pub constants: Slice,
    /// The records of the supertypes that go first, in order.
    pub supertypes: Slice,
    /// The code of `<clinit>`; zero if there is no such method, and negative if it is not compiled.
    pub initializer: Entry,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, NoUninit)]
pub struct ConstantValue {
    /// The field's offset among the class's static values or, if its size is given as zero, its static references.
    pub offset: u32,
    pub size: u32,
    /// The less significant half first. A reference is compressed.
    pub bits: [u32; 2],
}

/// Where a compiled class came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Origin {
    /// The JDK. Its class file is in the carried library, and its loader is its module's.
    Library,
    /// The class path or the module path, so it belongs to the application class loader.
    ClassPath,
    /// The compiler wrote it in place of an `invokedynamic` (see [`crate::jdk::call_site_class`]). It is a hidden class
    /// in its host's nest, loader and package, with its host's access and more: its references are not access-checked.
    Generated,
    /// An array class.
    Array,
    /// A jar or a folder of classes within a jar of the class path. It belongs to no loader until one *adopts* it, by
    /// defining the same bytes with the same supertypes.
    Nested,
}

/// What the image knows of a class besides its record. Its supertypes and its component are templates too.
#[repr(C)]
#[derive(Clone, Copy, Debug, NoUninit)]
pub struct Template {
    /// In internal form, as UTF-8.
    pub name: Slice,
    pub origin: Origin,
    /// The record of a generated class's host.
    pub host: u32,
    /// Unless it is the library's or an array.
    pub class_file: ClassFileSource,
    /// An [`Entry`] for each method of the class file: zero if the image has neither code nor a stub for it.
    /// Zeros at the end are left out. A vtable holds these same values, and compiled code compares them, so subclasses must copy them.
    pub entries: Slice,
    /// What `Class.getModifiers` returns for a class.
    pub modifiers: u32,
    /// How many bytes of the root slots its static fields take.
    pub static_references_size: u32,
    pub initialization: Initialization,
    /// For a nested class, the records of the classes that verifying it relied on; zero for one that has none.
    pub assumed: Slice,
    /// Its [`Gate`]s.
    pub gates: Slice,
}

/// Where a class file is: in one of the carried jars, or in [`Header::class_files`].
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, NoUninit)]
pub struct ClassFileSource {
    /// One more than the jar's position in the class path, or else zero.
    pub jar: u32,
    /// Where in the jar the entry's data is, or else a [locator](crate::package::archive::Locator).
    pub offset: u32,
    pub size: u32,
    /// Zero if the entry is stored as it is.
    pub deflated_size: u32,
}

/// Guards the code of a nested class's method, which is right only if the adopting loader resolves names as the
/// compiler did. The method's entry is a stub that jumps through a cell, at first to the runtime.
#[repr(C)]
#[derive(Clone, Copy, Debug, NoUninit)]
pub struct Gate {
    /// An index into the class file's methods.
    pub method: u32,
    pub code: Entry,
    /// Where in the static values the address to jump to is.
    pub cell: u32,
    /// The records of the classes that the code takes for granted.
    pub assumed: Slice,
}

/// What the code of a method takes for granted about other classes of the class path. In most runs all of that holds, so
/// nothing stands before the code. A run in which it may not has to put a jump there.
#[repr(C)]
#[derive(Clone, Copy, Debug, NoUninit)]
pub struct ClassPathGate {
    /// The record of the method's class, or of a generated class's host. It is zero for a method of the JDK, into which
    /// a profile has had the application's code inlined.
    pub owner: u32,
    /// That of the method's class, and an index into its methods.
    pub class: u32,
    pub method: u32,
    /// The records of the classes that the code takes for granted.
    pub assumed: Slice,
}

/// A compiled function that has call sites.
#[repr(C)]
#[derive(Clone, Copy, Debug, NoUninit)]
pub struct FunctionRow {
    /// Where its bytes are, as a distance from the start of the code.
    pub start: u32,
    /// The address of its [`FunctionSites`](crate::sites::FunctionSites).
    pub sites: u32,
}

/// The slots to try in a hash table, whose length is zero or a power of two; a slot that holds zero ends the search.
pub fn probe(hash: u32, length: u32) -> impl Iterator<Item = usize> {
    (0..length).map(move |step| (hash.wrapping_add(step) & (length - 1)) as usize)
}

pub fn name_hash(name: &str) -> u32 {
    literal_hash(name.bytes().map(u16::from))
}

/// FNV-1a over UTF-16 code units.
pub fn literal_hash(units: impl IntoIterator<Item = u16>) -> u32 {
    units.into_iter().fold(0x811c_9dc5, |hash, unit| (hash ^ u32::from(unit)).wrapping_mul(0x0100_0193))
}
