//! What the collector asks of the virtual machine.

use std::ops::Range;

use jaot_abi::memory::{Address, CLASS_SPACE, compress, decompress};

/// Where the records of the classes that can be unloaded lie, other than those that are [adoptable](jaot_abi::record::RecordFlags::ADOPTABLE).
pub const MORTAL_RECORDS: Range<Address> = CLASS_SPACE.start + (512 << 20)..CLASS_SPACE.end;

/// An object is old once it has lived through this many young collections, or through a full one.
pub const YOUNG_COLLECTIONS: u8 = 2;

/// Which roots the collector needs to see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Those that may refer to [young](YOUNG_COLLECTIONS) objects. Each young collection asks for them exactly once.
    Young,
    All,
}

/// The stopped virtual machine. One collection may call each method several times.
///
/// # Safety
///
/// - No other thread touches the heap or the roots during a collection, and no allocation buffer is used after one.
/// - Every root and every reference field is null or the start of an object with a valid class record.
/// - Every store of a reference into an object has had its write barrier.
/// - A reference that the VM does not report is not used after the collection.
pub unsafe trait Vm {
    /// Shows `visitor` every strong root, each slot exactly once. Roots may be null or point into the class space.
    fn strong_roots(&mut self, extent: Extent, visitor: &mut impl RootVisitor);

    /// Passes each weak root to `survivor` once, and replaces it with the result or drops it if there is none.
    /// An object that awaits finalization survives. The objects themselves must not be read here.
    fn weak_roots(&mut self, extent: Extent, survivor: &mut impl FnMut(Address) -> Option<Address>);

    /// Comes first in a full collection, while every object can still be read and written.
    fn begin_full_collection(&mut self) {}

    /// Like [`Self::strong_roots`], for the roots that mortal classes own. Only marking passes them over.
    fn class_roots(&mut self, _visitor: &mut impl RootVisitor) {}

    /// Has `marking` trace from the roots of the mortal classes that it has found to be in use, until it finds no more.
    fn trace_classes(&mut self, _marking: &mut impl Marking) {}

    /// Frees the mortal classes that marking did not find, and nulls their roots. Gives the bytes that the rest take.
    fn unload_classes(&mut self) -> usize {
        0
    }

    /// The default will do for as long as `java.lang.ref.Reference` has no instances.
    fn reference_fields(&self) -> ReferenceFields;
}

/// Reads roots and updates them in place.
pub trait RootVisitor {
    /// A root that holds a whole address.
    fn visit_address(&mut self, root: &mut Address);

    /// A root that holds a compressed reference.
    #[inline]
    fn visit(&mut self, root: &mut u32) {
        let mut address = decompress(*root);
        self.visit_address(&mut address);
        *root = compress(address);
    }

    fn visit_all(&mut self, roots: &mut [u32]) {
        roots.iter_mut().filter(|root| **root != 0).for_each(|root| self.visit(root));
    }
}

/// A full collection that is finding what is live.
pub trait Marking {
    /// Whether it has found the object at this address or, for the record of a mortal class, an instance of that.
    fn has_found(&self, address: Address) -> bool;

    /// Finds all that these compressed references lead to, with several threads if that pays.
    fn trace_from(&mut self, roots: impl Iterator<Item = u32>);

    /// Has [`Self::trace_watching`] report the finding of this object.
    fn watch(&mut self, object: Address);

    /// Like [`Self::trace_from`], on one thread. It adds to `found` what [`Self::has_found`] now says yes to, of the
    /// watched objects and the mortal classes; and perhaps other objects.
    fn trace_watching(&mut self, roots: impl Iterator<Item = u32>, found: &mut Vec<Address>);
}

/// The offsets of fields of `java.lang.ref.Reference`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReferenceFields {
    pub referent: u32,
    pub discovered: u32,
    pub next: u32,
}
