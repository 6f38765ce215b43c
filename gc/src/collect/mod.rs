//! The collections.

mod co_marker;
mod compact;
mod copier;
mod mark;
mod mark_map;
mod references;
mod team;
mod verify;
mod young;

use jaot_abi::memory::Address;

pub use self::mark::SoftReferences;
use self::mark_map::MarkMap;
pub use self::young::Survival;
use crate::mapping::ReserveError;
use crate::space::Spaces;
use crate::vm::{Extent, RootVisitor, Vm};

/// The spaces, and what collections keep between them.
pub struct Collector {
    pub spaces: Spaces,
    /// The first of the `Reference`s that await the Reference Handler, which are chained through `discovered`.
    pub pending: Address,
    /// Clear except during a full collection or a verification.
    marks: MarkMap,
    /// Whether to overwrite freed memory.
    poison: bool,
}

/// What a full collection leaves, besides the live objects.
pub struct Remains {
    /// Whether it spared the referent of a soft reference.
    pub has_spared_soft: bool,
    /// The bytes that mortal classes take outside the heap.
    pub class_memory: usize,
}

impl Collector {
    pub fn new(spaces: Spaces, poison: bool) -> Result<Self, ReserveError> {
        Ok(Self { marks: MarkMap::new(spaces.end())?, spaces, pending: 0, poison })
    }

    /// Frees every dead object and moves all the others, unless they are large, to the start of the old space.
    pub fn collect_full(&mut self, vm: &mut impl Vm, soft: SoftReferences, threads: usize) -> Remains {
        vm.begin_full_collection();
        let has_spared_soft = self.mark(vm, soft, threads);
        let class_memory = vm.unload_classes();
        self.compact(vm, threads);
        self.marks.clear();
        Remains { has_spared_soft, class_memory }
    }
}

fn visit_roots(vm: &mut impl Vm, extent: Extent, pending: &mut Address, visitor: &mut impl RootVisitor) {
    vm.strong_roots(extent, visitor);
    vm.class_roots(visitor);
    visitor.visit_address(pending);
}
