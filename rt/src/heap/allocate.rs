//! Taking memory for objects and arrays.

use jaot_abi::memory::Address;
use jaot_abi::object::{self, CLASS_OFFSET, HEADER_SIZE, LENGTH_OFFSET};
use jaot_abi::thread::ALLOCATION_STEP;
use jaot_gc::{Block, Cause, MAX_BUFFERED_SIZE};

use super::{Classes, Onlookers};
use crate::object::{Object, Raw, Record, publish};
use crate::{Env, Result, Runtime};

impl Env {
    #[inline(always)]
    fn bump(&self, size: usize) -> Option<Address> {
        self.with_state(|state| {
            let start = state.allocation_top;
            (size <= state.allocation_end - start).then(|| {
                state.allocation_top = start + size;
                start
            })
        })
    }

    fn zeroed_room(&self) -> usize {
        self.with_state(|state| state.allocation_end - state.allocation_top)
    }

    /// The bytes that all its threads have allocated. It is the current thread's, or stopped.
    pub fn allocated(&self) -> u64 {
        self.taken.get() - self.zeroed_room() as u64
    }

    fn replace_buffer(&self, buffer: Block) {
        self.taken.set(self.allocated());
        let start = buffer.range().start;
        self.with_state(|state| (state.allocation_top, state.allocation_end) = (start, start));
        self.unzeroed.set(buffer);
    }

    pub(super) fn drop_allocation_buffer(&self) {
        self.replace_buffer(Block::default());
    }

    /// Allocates from the buffer, if zeroing more of it makes room.
    fn zero_and_bump(&self, size: usize) -> Option<Address> {
        let (mut rest, lacking) = (self.unzeroed.take(), size.saturating_sub(self.zeroed_room()));
        if lacking <= rest.range().len() {
            // SAFETY: a collection drops every thread's buffer.
            let step = unsafe { rest.split_front(lacking.max(ALLOCATION_STEP as usize)).zeroed() };
            self.taken.set(self.taken.get() + step.len() as u64);
            self.with_state(|state| state.allocation_end = step.end);
        }
        self.unzeroed.set(rest);
        self.bump(size)
    }

    /// Zeroed memory, which must have its header before the next safepoint.
    #[inline(always)]
    fn reserve(&self, record: Record, size: usize) -> Result<Address> {
        self.bump(size).map_or_else(|| self.reserve_slowly(record, size), Ok)
    }

    #[inline(never)]
    fn reserve_slowly(&self, record: Record, size: usize) -> Result<Address> {
        if let Some(address) = self.zero_and_bump(size) {
            return Ok(address);
        }
        if record.is_mortal() {
            Runtime::keep_alive(self, record);
        }
        Runtime::note_allocation(self, record, size);
        let is_buffered = size <= MAX_BUFFERED_SIZE;
        let mut heap = super::lock(self);
        let block = loop {
            if let Some(block) = if is_buffered { heap.allocate_buffer(size) } else { heap.allocate_object(size) } {
                break block;
            }
            if super::collect(self, &mut heap, Cause::Allocation(size), "Allocation Failure").is_err() {
                drop(heap);
                return Err(Runtime::throw_out_of_memory(self));
            }
        };
        drop(heap);
        if is_buffered {
            self.replace_buffer(block);
            return Ok(self.zero_and_bump(size).expect("a new buffer has room"));
        }
        // SAFETY: no collection can start until this thread reaches a safepoint.
        let memory = unsafe { block.zeroed() };
        self.taken.set(self.taken.get() + memory.len() as u64);
        Ok(memory.start)
    }

    /// An instance, if that needs no collection.
    #[inline(always)]
    pub fn allocate_quickly(&self, record: Record) -> Option<Raw> {
        self.bump(record.instance_size as usize).map(|address| with_header(address, record))
    }

    pub fn allocate_record(&self, record: Record) -> Result<Object<'_>> {
        Ok(self.hold(with_header(self.reserve(record, record.instance_size as usize)?, record)))
    }

    #[inline]
    pub fn allocate_array(&self, record: Record, length: u32) -> Result<Object<'_>> {
        let address = self.reserve(record, object::array_size(record.element, length))?;
        Ok(self.hold(with_array_header(address, record, length)))
    }

    /// An array, if the length is not negative and the thread's buffer has room. Not inlining it keeps the
    /// interpreter's loop small.
    #[inline(never)]
    pub fn allocate_array_quickly(&self, record: Record, length: i32) -> Option<Raw> {
        let length = u32::try_from(length).ok()?;
        self.bump(object::array_size(record.element, length)).map(|address| with_array_header(address, record, length))
    }

    /// A shallow copy.
    pub fn allocate_copy<'s>(&'s self, original: Object<'s>) -> Result<Object<'s>> {
        // SAFETY: a handle refers to an object.
        let size = unsafe { jaot_gc::object_size(original.address()) };
        let address = self.reserve(original.record(), size)?;
        let [from, to] = [original.address(), address].map(|it| Raw::at(it).field::<u8>(HEADER_SIZE));
        // SAFETY: both objects have this size.
        unsafe {
            to.copy_from_nonoverlapping(from, size - HEADER_SIZE as usize);
            if size > MAX_BUFFERED_SIZE && original.record().element == jaot_classfile::Storage::Reference {
                jaot_gc::write_barrier_range(address..address + size);
            }
        }
        Ok(self.hold(with_header(address, original.record())))
    }

    #[inline(always)]
    fn hold(&self, new: Raw) -> Object<'_> {
        Object::from_raw(self, new).expect("a new object is not null")
    }
}

#[inline(always)]
fn with_header(address: Address, record: Record) -> Raw {
    let object = Raw::at(address);
    // SAFETY: the memory is this object's.
    unsafe { *object.field(CLASS_OFFSET) = record.address() };
    publish();
    object
}

#[inline(always)]
fn with_array_header(address: Address, record: Record, length: u32) -> Raw {
    // SAFETY: the memory is this array's.
    unsafe { *Raw::at(address).field(LENGTH_OFFSET) = length };
    with_header(address, record)
}
