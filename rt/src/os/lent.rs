//! Memory outside the heap that the class library names by a `long`.
//!
//! The class library vouches for these addresses, as it does to HotSpot. So a value is made only where a native's
//! arguments are unpacked, and using it is safe.

use std::ffi::CStr;
use std::ptr::NonNull;

use super::Plain;

/// The address of a buffer or a C string that stays valid during one native call.
#[derive(Clone, Copy)]
pub struct Lent(*mut u8);

// SAFETY: the memory belongs to no thread.
unsafe impl Send for Lent {}
// SAFETY: as above.
unsafe impl Sync for Lent {}

impl Lent {
    /// # Safety
    /// While the result lives, `address` must be valid for whatever its user asks of it.
    pub unsafe fn new(address: i64) -> Self {
        Self(address as *mut u8)
    }

    pub fn offset(self, bytes: i32) -> Self {
        Self(self.0.wrapping_offset(bytes as isize))
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub(super) fn pointer<T>(self) -> *mut T {
        self.0.cast()
    }

    pub fn c_str(&self) -> &CStr {
        // SAFETY: promised to `new`.
        unsafe { CStr::from_ptr(self.pointer()) }
    }

    pub fn bytes(&self, count: i32) -> &[u8] {
        // SAFETY: promised to `new`.
        unsafe { &*self.slice(count) }
    }

    pub fn slice_mut<T: Plain>(&mut self, count: i32) -> &mut [T] {
        // SAFETY: promised to `new`.
        unsafe { &mut *self.slice(count) }
    }

    /// The address and the size of each buffer in an array of `iovec`s.
    pub fn vectors(&self, count: i32) -> impl Iterator<Item = (Self, i32)> {
        // SAFETY: promised to `new`, for the array and for its buffers.
        let vectors: &[libc::iovec] = unsafe { &*self.slice(count) };
        vectors.iter().map(|vector| (Self(vector.iov_base.cast()), vector.iov_len as i32))
    }

    /// An `int` that another thread may be writing.
    pub fn volatile_int(self) -> i32 {
        // SAFETY: promised to `new`.
        unsafe { self.pointer::<i32>().read_volatile() }
    }

    fn slice<T>(self, count: i32) -> *mut [T] {
        // An empty direct buffer may have the address 0, which no slice may.
        let start = if count > 0 { self.pointer() } else { NonNull::dangling().as_ptr() };
        std::ptr::slice_from_raw_parts_mut(start, count.max(0) as usize)
    }
}

/// A Rust value that a Java object keeps as a `long`, and hands to one native call at a time.
pub struct Kept<T>(NonNull<T>);

// SAFETY: it is used as a box would be.
unsafe impl<T: Send> Send for Kept<T> {}

impl<T> Kept<T> {
    /// Moves `value` to the C heap, and returns the `long` to keep.
    pub fn give(value: T) -> i64 {
        Box::into_raw(Box::new(value)) as i64
    }

    /// # Safety
    /// `address` must come from [`Self::give`], not have been taken, and not be in use elsewhere.
    pub unsafe fn new(address: i64) -> Self {
        // SAFETY: a box is never null.
        Self(unsafe { NonNull::new_unchecked(address as *mut T) })
    }

    pub fn get(&mut self) -> &mut T {
        // SAFETY: promised to `new`.
        unsafe { self.0.as_mut() }
    }

    /// Takes the value back; the Java side forgets the `long`.
    pub fn take(self) -> T {
        // SAFETY: promised to `new`.
        *unsafe { Box::from_raw(self.0.as_ptr()) }
    }
}
