//! Walking a thread's stack: a chain of frame pointers through compiled frames, interpreted frames, and calls from
//! Rust, which lead past the Rust frames to the Java frames beyond. A frame's kind shows in the address that returns to it.

use jaot_abi::calls::MethodId;
use jaot_abi::image::Site;
use jaot_gc::RootVisitor;

use super::Env;
use crate::class::{Method, MethodExt};
use crate::interpreter::Frame;
use crate::{image, platform};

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
        // SAFETY: every frame starts by pushing its caller's frame pointer below the return address.
        unsafe { *(frame_pointer as *const Link) }
    }
}

enum PhysicalFrame {
    Interpreted(Frame),
    Compiled { frame_pointer: usize, site: &'static Site },
}

/// One activation of a method, compiled, inlined, interpreted or native.
#[derive(Clone, Copy, Debug)]
pub struct LogicalFrame {
    pub method: Method,
    pub bci: u16,
}

impl From<&jaot_abi::image::Frame> for LogicalFrame {
    #[inline]
    fn from(frame: &jaot_abi::image::Frame) -> Self {
        Self { method: Method::from_id(MethodId::new(frame.class, frame.method)), bci: frame.bci }
    }
}

impl Env {
    #[inline]
    fn physical_frames(&self) -> impl Iterator<Item = PhysicalFrame> + use<> {
        let mut next = self.top();
        std::iter::from_fn(move || {
            while let Some(beyond) = platform::beyond_upcall(next) {
                next = beyond;
            }
            let link @ Link { frame_pointer, return_address } = next;
            if frame_pointer == 0 {
                return None;
            }
            next = Link::of_frame(frame_pointer);
            Some(link.interpreted().map_or_else(
                || PhysicalFrame::Compiled {
                    frame_pointer,
                    site: image::site_at(return_address).expect("a Java frame"),
                },
                PhysicalFrame::Interpreted,
            ))
        })
    }

    /// The thread's frames, innermost (the running native) first, hidden ones included.
    pub fn frames(&self) -> impl Iterator<Item = LogicalFrame> + use<> {
        let mut physical = self.physical_frames();
        let mut inlined_into = 0;
        std::iter::from_fn(move || {
            loop {
                if let Some(frame) = image::frame_at(inlined_into) {
                    inlined_into = frame.caller;
                    return Some(frame.into());
                }
                match physical.next()? {
                    PhysicalFrame::Compiled { site, .. } => inlined_into = site.frame,
                    PhysicalFrame::Interpreted(frame) if frame.body().is_fragment => {}
                    PhysicalFrame::Interpreted(frame) => {
                        return Some(LogicalFrame { method: frame.body().method, bci: frame.bci() });
                    }
                }
            }
        })
    }

    pub(super) fn visit_stack(&self, visitor: &mut impl RootVisitor) {
        for frame in self.physical_frames() {
            // SAFETY: the thread is not using its frames, which say where their references are.
            unsafe {
                match frame {
                    PhysicalFrame::Interpreted(frame) => {
                        frame.roots().filter(|&root| !(*root).is_null()).for_each(|root| visitor.visit(&mut (*root).0));
                    }
                    PhysicalFrame::Compiled { frame_pointer, site } => {
                        for &offset in image::root_offsets(site) {
                            visitor.visit_address(&mut *((frame_pointer - offset as usize) as *mut usize));
                        }
                    }
                }
            }
        }
    }
}
