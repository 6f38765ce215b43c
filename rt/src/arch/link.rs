//! The chain of frame pointers, which runs through the frames of all Java code.

/// A frame and the place in its code where it will go on. Every frame pointer points to its caller's link.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Link {
    pub frame_pointer: usize,
    pub return_address: usize,
}

impl Link {
    /// Beyond the outermost frame.
    pub const END: Self = Self { frame_pointer: 0, return_address: 0 };

    /// Where the live frame at `frame_pointer` returns to.
    #[inline(always)]
    pub fn of_frame(frame_pointer: usize) -> Self {
        // SAFETY: every frame starts by putting its caller's frame pointer below the return address. Volatile, because one
        // wide load would have to wait for those two stores.
        let word = |index| unsafe { (frame_pointer as *const usize).add(index).read_volatile() };
        Self { frame_pointer: word(0), return_address: word(1) }
    }

    /// Makes the live frame at `frame_pointer` return to another place in the same caller.
    #[inline(always)]
    pub fn redirect(frame_pointer: usize, return_address: usize) {
        // SAFETY: as in `of_frame`.
        unsafe { (*(frame_pointer as *mut Link)).return_address = return_address };
    }
}
