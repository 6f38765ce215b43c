//! A precise, generational, moving garbage collector. `docs/collector.md` describes how it works.
//!
//! It knows objects through [`jaot_abi`] and nothing of threads or class files. The VM keeps the [`Heap`] behind a
//! lock, and does this when a thread's allocation buffer has no room for `size` bytes:
//!
//! 1. Call [`Heap::allocate_buffer`], or [`Heap::allocate_object`] if `size` exceeds [`MAX_BUFFERED_SIZE`].
//! 2. If that gives nothing, stop the world, drop every thread's buffer, [`Heap::collect`] with
//!    [`Cause::Allocation`], and go back to step 1.
//! 3. Release the lock, take the memory with [`Block::zeroed`], and write the header before the next safepoint.
//!    A buffer may be taken piece by piece.
//!
//! Every store of a reference into an object is followed by [`write_barrier`] or [`write_barrier_range`].

mod collect;
mod figures;
mod heap;
pub mod machine;
mod mapping;
mod object;
mod sizing;
mod space;
mod vm;

pub use figures::{Pauses, Report, Statistics, Usage};
pub use heap::{Cause, Heap, MAX_BUFFERED_SIZE, Options, OutOfMemory};
pub use mapping::ReserveError;
pub use object::{for_each_reference, object_size};
pub use space::Block;
pub use space::cards::{write_barrier, write_barrier_range};
pub use vm::{Extent, MORTAL_RECORDS, Marking, ReferenceFields, RootVisitor, Vm, YOUNG_COLLECTIONS};
