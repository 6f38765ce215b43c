//! Making objects and arrays.

use std::sync::atomic::{Ordering, fence};

use jaot_abi::memory::Address;
use jaot_abi::object::{self, CLASS_OFFSET, HEADER_SIZE, LENGTH_OFFSET};
use jaot_abi::record::RecordFlags;
use jaot_gc::{Cause, MAX_BUFFERED_SIZE};

use crate::class::Class;
use crate::object::{Object, ObjectArray, Raw, Record};
use crate::{Env, Result, method};

/// HotSpot's limit.
const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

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

    pub(super) fn drop_allocation_buffer(&self) {
        self.with_state(|state| (state.allocation_top, state.allocation_end) = (0, 0));
    }

    /// Zeroed memory, which must have its header before the next safepoint.
    #[inline(always)]
    fn reserve(&self, record: Record, size: usize) -> Result<Address> {
        self.bump(size).map_or_else(|| self.reserve_slowly(record, size), Ok)
    }

    #[inline(never)]
    fn reserve_slowly(&self, record: Record, size: usize) -> Result<Address> {
        if record.is_mortal() {
            record.class().keep_alive();
        }
        let is_buffered = size <= MAX_BUFFERED_SIZE;
        let mut heap = super::lock(self);
        let block = loop {
            if let Some(block) = if is_buffered { heap.allocate_buffer(size) } else { heap.allocate_object(size) } {
                break block;
            }
            if super::collect(self, &mut heap, Cause::Allocation(size)).is_err() {
                drop(heap);
                return Err(self.throw_out_of_memory());
            }
        };
        drop(heap);
        // SAFETY: no collection can start until this thread reaches a safepoint.
        let memory = unsafe { block.zeroed() };
        if is_buffered {
            self.with_state(|state| (state.allocation_top, state.allocation_end) = (memory.start + size, memory.end));
        }
        Ok(memory.start)
    }

    /// An instance, if that needs no collection.
    #[inline(always)]
    pub fn allocate_quickly(&self, record: Record) -> Option<Raw> {
        self.bump(record.instance_size as usize).map(|address| with_header(address, record))
    }

    /// A zeroed instance, whatever the state of its class.
    pub fn allocate(&self, class: Class) -> Result<Object> {
        self.allocate_record(class.record())
    }

    pub fn allocate_record(&self, record: Record) -> Result<Object> {
        Ok(handle(with_header(self.reserve(record, record.instance_size as usize)?, record)))
    }

    /// Makes the object's finalizer due, if it has one.
    #[inline]
    pub fn register_finalizer(&self, object: Object) -> Result<()> {
        if !object.raw().record().flags.contains(RecordFlags::FINALIZABLE) {
            return Ok(());
        }
        method!("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V").call(self, (object,))
    }

    /// A zeroed instance of a class that is initialised first.
    pub fn new_object(&self, class: Class) -> Result<Object> {
        class.initialize(self)?;
        self.allocate(class)
    }

    /// Like [`Env::new_object`], for a class that need not be fit to have instances.
    pub fn instantiate(&self, class: Class) -> Result<Object> {
        if class.is_abstract() {
            return Err(self.throw("java/lang/InstantiationException", class.java_name()));
        }
        if class == crate::class!("java/lang/Class") {
            return Err(self.throw("java/lang/IllegalAccessException", class.java_name()));
        }
        self.new_object(class)
    }

    #[inline]
    fn allocate_array(&self, record: Record, length: usize) -> Result<Raw> {
        if length > MAX_ARRAY_LENGTH {
            return Err(self.throw("java/lang/OutOfMemoryError", "Requested array size exceeds VM limit"));
        }
        let address = self.reserve(record, object::array_size(record.element, length as u32))?;
        // SAFETY: the memory is this array's.
        unsafe { *Raw::at(address).field(LENGTH_OFFSET) = length as u32 };
        Ok(with_header(address, record))
    }

    pub fn new_array(&self, array_class: Class, length: usize) -> Result<Object> {
        self.allocate_array(array_class.record(), length).map(handle)
    }

    fn check_length(&self, length: i32) -> Result<usize> {
        usize::try_from(length).map_err(|_| self.throw("java/lang/NegativeArraySizeException", length.to_string()))
    }

    /// As `newarray` and `anewarray` do it.
    #[inline]
    pub fn new_array_checked(&self, record: Record, length: i32) -> Result<Raw> {
        self.allocate_array(record, self.check_length(length)?)
    }

    /// As `multianewarray` does it.
    pub fn new_multi_array(&self, array_class: Class, lengths: &[i32]) -> Result<Object> {
        lengths.iter().try_for_each(|&length| self.check_length(length).map(drop))?;
        let array = self.new_array(array_class, lengths[0] as usize)?;
        if let (Some(component), [_, inner @ ..]) = (array_class.component(), lengths)
            && !inner.is_empty()
        {
            let array: ObjectArray = array.cast();
            for index in 0..array.len() {
                self.scope(|| self.new_multi_array(component, inner).map(|row| array.set(index, Some(row))))?;
            }
        }
        Ok(array)
    }

    /// A shallow copy.
    pub fn clone_object(&self, original: Object) -> Result<Object> {
        // SAFETY: a handle refers to an object.
        let size = unsafe { jaot_gc::object_size(original.raw().address()) };
        let address = self.reserve(original.raw().record(), size)?;
        let (from, to) = (original.raw().field::<u8>(HEADER_SIZE), Raw::at(address).field::<u8>(HEADER_SIZE));
        // SAFETY: both objects have this size.
        unsafe {
            to.copy_from_nonoverlapping(from, size - HEADER_SIZE as usize);
            if size > MAX_BUFFERED_SIZE && original.raw().record().element == jaot_classfile::Storage::Reference {
                jaot_gc::write_barrier_range(address..address + size);
            }
        }
        let copy = handle(with_header(address, original.raw().record()));
        self.register_finalizer(copy).map(|()| copy)
    }
}

#[inline(always)]
fn with_header(address: Address, record: Record) -> Raw {
    let object = Raw::at(address);
    // SAFETY: the memory is this object's.
    unsafe { *object.field(CLASS_OFFSET) = record.address() };
    fence(Ordering::Release);
    object
}

fn handle(object: Raw) -> Object {
    Object::from_raw(object).expect("a new object is not null")
}
