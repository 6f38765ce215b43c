//! The [kernels](jaot_abi::kernels), and the other small functions that compiled code calls directly.

mod big_integer;
pub mod clocks;
mod crypto;
mod hash;
pub mod math;
mod text;

use std::marker::PhantomData;

use jaot_abi::memory::Address;
use jaot_abi::object::size_shift;

use super::Raw;

/// Exports functions that return `None` to decline.
macro_rules! kernels {
    ($($(#[$doc:meta])* fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) -> i32 {
            #[inline(always)]
            fn run($($parameter: $type),*) -> Option<i32> $body
            run($($parameter),*).unwrap_or(jaot_abi::kernels::DECLINED)
        }
    )*};
}
use kernels;

/// Null or an array of primitives, seen as `T`s, which are plain numbers. Nothing moves while a kernel runs.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Elements<T>(Address, PhantomData<T>);

impl<T: Copy> Elements<T> {
    #[inline(always)]
    fn cast<U>(self) -> Elements<U> {
        Elements(self.0, PhantomData)
    }

    #[inline(always)]
    fn array(self) -> Option<Raw> {
        (self.0 != 0).then(|| Raw::at(self.0))
    }

    #[inline(always)]
    fn len(self) -> Option<usize> {
        self.array().map(|array| (array.length() << size_shift(array.record().element)) / size_of::<T>())
    }

    #[inline(always)]
    fn place(self, start: i32, count: i32) -> Option<*mut [T]> {
        let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
        let first = self.array()?.element(start);
        (start + count <= self.len()?).then(|| std::ptr::slice_from_raw_parts_mut(first, count))
    }

    #[inline(always)]
    fn get<'a>(self, start: i32, count: i32) -> Option<&'a [T]> {
        // SAFETY: the elements are within the array, and any bits are a `T`.
        self.place(start, count).map(|elements| unsafe { &*elements })
    }

    #[inline(always)]
    fn all<'a>(self) -> Option<&'a [T]> {
        self.get(0, self.len()? as i32)
    }

    /// A kernel reads all that it needs of other arrays first, or makes sure that this is none of them.
    #[inline(always)]
    fn get_mut<'a>(self, start: i32, count: i32) -> Option<&'a mut [T]> {
        // SAFETY: as in `get`.
        self.place(start, count).map(|elements| unsafe { &mut *elements })
    }
}

impl Elements<u8> {
    /// The length of a `byte[]`, and its bytes as words. What pads an array is zero.
    #[inline(always)]
    fn words<'a>(self) -> Option<(usize, &'a [u64])> {
        let array = self.array()?;
        // SAFETY: an array's elements start at a whole word, and its size is rounded up to one.
        Some((array.length(), unsafe { std::slice::from_raw_parts(array.element(0), array.length().div_ceil(8)) }))
    }
}
