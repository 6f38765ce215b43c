//! The least that a virtual machine needs: a few classes, roots and an allocation buffer.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use jaot_abi::memory::{Address, CLASS_SPACE, compress, decompress};
use jaot_abi::object::{CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, STATUS_OFFSET, array_size};
use jaot_abi::record::{RecordContents, RecordFlags, ReferenceRun, Shape};
use jaot_classfile::Storage;
use jaot_gc::{Cause, Extent, Heap, MAX_BUFFERED_SIZE, Options, OutOfMemory, ReferenceFields, RootVisitor, Vm};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;

/// The reference fields of a [`Kind::Pair`].
pub const LEFT: u32 = 8;
pub const RIGHT: u32 = 12;
/// The fields of a [`Kind::Reference`].
pub const REFERENT: u32 = 8;
pub const NEXT: u32 = 12;
pub const DISCOVERED: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Empty,
    Pair,
    /// References and primitives in turns.
    Mixed,
    Reference(Shape),
    Objects(u32),
    Bytes(u32),
}

impl Kind {
    const ALL: [Self; 9] = [
        Self::Empty,
        Self::Pair,
        Self::Mixed,
        Self::Reference(Shape::SoftReference),
        Self::Reference(Shape::WeakReference),
        Self::Reference(Shape::FinalReference),
        Self::Reference(Shape::PhantomReference),
        Self::Objects(0),
        Self::Bytes(0),
    ];

    pub fn size(self) -> usize {
        match self {
            Self::Empty => 8,
            Self::Pair => 16,
            Self::Mixed => 56,
            Self::Reference(_) => 24,
            Self::Objects(length) => array_size(Storage::Reference, length),
            Self::Bytes(length) => array_size(Storage::Byte, length),
        }
    }

    /// The offsets of the strong references.
    pub fn runs(self) -> Vec<ReferenceRun> {
        let run = |offset, count| ReferenceRun { offset, count };
        match self {
            Self::Empty | Self::Bytes(_) | Self::Objects(0) => vec![],
            Self::Pair => vec![run(LEFT, 2)],
            Self::Mixed => vec![run(12, 1), run(24, 3), run(52, 1)],
            Self::Reference(_) => vec![run(NEXT, 2)],
            Self::Objects(length) => vec![run(ELEMENTS_OFFSET, length)],
        }
    }

    pub fn class(self) -> u32 {
        let index = match self {
            Self::Empty => 0,
            Self::Pair => 1,
            Self::Mixed => 2,
            Self::Objects(_) => 3,
            Self::Bytes(_) => 4,
            Self::Reference(shape) => 5 + shape as usize,
        };
        (CLASS_SPACE.start + KIB * (1 + index)) as u32
    }

    fn record(self) -> Vec<u8> {
        let (shape, element) = match self {
            Self::Objects(_) => (Shape::Array, Storage::Reference),
            Self::Bytes(_) => (Shape::Array, Storage::Byte),
            Self::Reference(shape) => (shape, Storage::Reference),
            _ => (Shape::Instance, Storage::Reference),
        };
        let contents = RecordContents {
            instance_size: if shape == Shape::Array { 0 } else { self.size() as u32 },
            shape,
            element,
            flags: RecordFlags::empty(),
            superclasses: &[],
            interfaces: &[],
            vtable: &[],
            component: 0,
            reference_runs: &self.runs(),
            static_references: 0,
            static_values: 0,
            mirror: 0,
            template: 0,
        };
        contents.encode(self.class())
    }
}

/// A [`Kind::Empty`] in the class space.
pub const IMAGE_OBJECT: Address = CLASS_SPACE.start;

/// Held by the test that has the heap's addresses. Making it maps the class space.
static ADDRESS_SPACE: LazyLock<Mutex<()>> = LazyLock::new(|| {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: this replaces no mapping.
    let start = unsafe { libc::mmap(CLASS_SPACE.start as _, MIB, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    assert_eq!(start as Address, CLASS_SPACE.start);
    for kind in Kind::ALL {
        let record = kind.record();
        // SAFETY: the records lie apart in the new mapping.
        unsafe { std::ptr::copy(record.as_ptr(), kind.class() as Address as *mut u8, record.len()) };
    }
    write(IMAGE_OBJECT, CLASS_OFFSET, Kind::Empty.class());
    Mutex::new(())
});

#[derive(Default)]
pub struct Roots {
    pub compressed: Vec<u32>,
    pub stack: Vec<Address>,
    /// Each with a label.
    pub weak: Vec<(u32, Address)>,
}

// SAFETY: one thread uses the heap, and the tests keep the contract except where they expect verification to fail.
unsafe impl Vm for Roots {
    fn strong_roots(&mut self, _: Extent, visitor: &mut impl RootVisitor) {
        visitor.visit_all(&mut self.compressed);
        self.stack.iter_mut().for_each(|root| visitor.visit_address(root));
    }

    fn weak_roots(&mut self, _: Extent, survivor: &mut impl FnMut(Address) -> Option<Address>) {
        self.weak.retain_mut(|(_, root)| survivor(*root).map(|moved| *root = moved).is_some());
    }

    fn reference_fields(&self) -> ReferenceFields {
        ReferenceFields { referent: REFERENT, discovered: DISCOVERED, next: NEXT }
    }
}

pub struct Machine {
    pub heap: Heap,
    pub roots: Roots,
    buffer: Range<Address>,
    _address_space: MutexGuard<'static, ()>,
}

impl Machine {
    pub fn new(max_size: usize) -> Self {
        Self::with(Options { max_size: Some(max_size), ..Options::default() })
    }

    pub fn verifying(max_size: usize, collect_every: usize) -> Self {
        let collect_every = NonZeroUsize::new(collect_every);
        Self::with(Options { max_size: Some(max_size), collect_every, verify: true, ..Options::default() })
    }

    fn with(options: Options) -> Self {
        let guard = ADDRESS_SPACE.lock().unwrap_or_else(PoisonError::into_inner);
        Self { heap: Heap::new(options).unwrap(), roots: Roots::default(), buffer: 0..0, _address_space: guard }
    }

    pub fn collect(&mut self, cause: Cause) -> Result<(), OutOfMemory> {
        self.buffer = 0..0;
        self.heap.collect(cause, &mut self.roots)
    }

    pub fn collect_young(&mut self) {
        let full = self.heap.statistics().full.count;
        self.collect(Cause::Allocation(8)).unwrap();
        assert_eq!(self.heap.statistics().full.count, full);
    }

    pub fn collect_full(&mut self) {
        self.collect(Cause::Explicit).unwrap();
    }

    #[inline]
    pub fn allocate(&mut self, kind: Kind) -> Result<Address, OutOfMemory> {
        let size = kind.size();
        let object = if self.buffer.start + size <= self.buffer.end {
            self.buffer.start += size;
            self.buffer.start - size
        } else if let Some(object) = self.allocate_from_heap(size) {
            object
        } else {
            self.collect(Cause::Allocation(size))?;
            self.allocate_from_heap(size).expect("the collection made room")
        };
        write(object, CLASS_OFFSET, kind.class());
        if let Kind::Objects(length) | Kind::Bytes(length) = kind {
            write(object, LENGTH_OFFSET, length);
        }
        Ok(object)
    }

    fn allocate_from_heap(&mut self, size: usize) -> Option<Address> {
        let is_buffered = size <= MAX_BUFFERED_SIZE;
        let block = if is_buffered { self.heap.allocate_buffer(size) } else { self.heap.allocate_object(size) }?;
        // SAFETY: the block is new.
        let memory = unsafe { block.zeroed() };
        if is_buffered {
            self.buffer = memory.start + size..memory.end;
        }
        Some(memory.start)
    }

    /// Allocates an object with `label` for its status word, and returns its index in the stack.
    pub fn push(&mut self, kind: Kind, label: u32) -> usize {
        let object = self.allocate(kind).unwrap();
        write(object, STATUS_OFFSET, label);
        self.roots.stack.push(object);
        self.roots.stack.len() - 1
    }

    /// Does as the Reference Handler does, and returns the labels.
    pub fn notified(&mut self) -> Vec<u32> {
        let mut labels = Vec::new();
        let mut reference = self.heap.take_pending_references();
        while reference != 0 {
            labels.push(label(reference));
            let next = load(reference, DISCOVERED);
            store(reference, DISCOVERED, 0);
            reference = next;
        }
        labels.sort_unstable();
        labels
    }
}

pub fn read(object: Address, offset: u32) -> u32 {
    // SAFETY: the tests pass only offsets within objects.
    unsafe { *((object + offset as usize) as *const u32) }
}

pub fn write(object: Address, offset: u32, value: u32) {
    // SAFETY: as for `read`.
    unsafe { *((object + offset as usize) as *mut u32) = value }
}

pub fn load(object: Address, offset: u32) -> Address {
    decompress(read(object, offset))
}

pub fn store(object: Address, offset: u32, target: Address) {
    write(object, offset, compress(target));
    // SAFETY: as for `read`.
    unsafe { jaot_gc::write_barrier(object + offset as usize) }
}

/// An object's status word, or zero for null.
pub fn label(object: Address) -> u32 {
    if object == 0 { 0 } else { read(object, STATUS_OFFSET) }
}
