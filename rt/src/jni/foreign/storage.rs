//! The JDK sorts a function's arguments and results into registers and stack words, and names each by a `VMStorage`.

use crate::arch::CPlace;
use crate::object::{Object, ObjectArray};
use crate::{Env, Result, field};

const STORAGE: &str = "jdk/internal/foreign/abi/VMStorage";

#[derive(Clone, Copy)]
pub enum Location {
    Place(CPlace),
    /// The address of the function to call.
    Function,
    /// The address of the memory that holds a result which takes two registers.
    ResultBuffer,
    /// The address at which to save `errno`.
    CapturedState,
}

impl Location {
    fn of(storage: Object) -> Option<Self> {
        let index: i32 = storage.get(field!(STORAGE, "indexOrOffset"));
        match storage.get(field!(STORAGE, "type")) {
            CPlace::PLACEHOLDER => {
                [Self::Function, Self::ResultBuffer, Self::CapturedState].get(index as usize).copied()
            }
            sort => CPlace::of_storage(sort, index).map(Self::Place),
        }
    }

    /// Leaves out the nulls, each of which stands for an offset into the heap object before it.
    pub fn of_all(env: &Env, storages: ObjectArray) -> Result<Vec<Self>> {
        let locations: Option<_> = storages.iter().flatten().map(Self::of).collect();
        locations.ok_or_else(|| env.throw("java/lang/InternalError", "the linker chose a register that C does not use"))
    }
}

/// The registers of a result, each with the index of its word in the result buffer.
pub fn buffered(results: &[Location]) -> impl Iterator<Item = (CPlace, usize)> {
    results.iter().scan(0, |next, &location| {
        let Location::Place(place) = location else { return None };

        Some((place, std::mem::replace(next, *next + place.buffered_words())))
    })
}
