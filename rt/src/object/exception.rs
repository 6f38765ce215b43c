//! Exceptions on their way, in Rust and into Java frames.
//!
//! In Rust an exception is *pending*: the thread holds it, and a [`Thrown`] travels in its place. To cross into Java
//! frames it is *delivered*, as [the calling convention](jaot_abi::calls) describes.

use super::{Object, Raw};
use crate::Env;
use crate::arch::Link;
use crate::program::sites;

/// Proof that the thread has a pending exception. Dropping it drops the exception.
#[derive(Debug)]
pub struct Thrown(());

pub type Result<T> = std::result::Result<T, Thrown>;

impl Env {
    /// Throws an exception that has just been made, or whatever making it threw.
    pub fn throw_made(&self, exception: Result<Object>) -> Thrown {
        exception.map_or_else(|thrown| thrown, |exception| self.throw_object(exception))
    }

    pub fn throw_object(&self, exception: Object) -> Thrown {
        self.throw_raw(exception.now())
    }

    #[inline]
    pub fn throw_raw(&self, exception: Raw) -> Thrown {
        self.pending.set(exception);
        Thrown(())
    }

    /// Takes the pending exception. Do so before running more Java code, which may replace it.
    pub fn catch(&self, _: Thrown) -> Object<'_> {
        Object::from_raw(self, self.pending.take()).expect("an exception is pending")
    }

    /// Drops any pending exception, when the thread ends.
    pub fn forget_exception(&self) {
        self.pending.take();
    }

    /// Delivers the exception to the callers of the frame at `frame_pointer`, and gives the frame to return from.
    /// Interpreted frames and calls from Rust always look for an exception.
    #[inline]
    pub fn deliver(&self, _: Thrown, mut frame_pointer: usize) -> usize {
        let exception = self.pending.take().address();
        debug_assert_ne!(exception, 0);
        self.with_state(|state| (state.exception, state.reference_arguments) = (exception, 0));
        loop {
            let link = Link::of_frame(frame_pointer);
            let Some(site) = sites::at(link.return_address) else { return frame_pointer };
            if let Some(handler) = site.handler {
                Link::redirect(frame_pointer, handler);
                return frame_pointer;
            }
            frame_pointer = link.frame_pointer;
        }
    }

    /// Makes pending the exception that a call has just delivered, if any.
    #[inline(always)]
    pub fn check_delivered(&self) -> Result<()> {
        match self.with_state(|state| std::mem::take(&mut state.exception)) {
            0 => Ok(()),
            exception => Err(self.throw_raw(Raw::at(exception))),
        }
    }
}
