//! The heap.
pub fn intern(_: crate::object::JavaString) -> crate::object::JavaString { unimplemented!() }
