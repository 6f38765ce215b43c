//! Addresses that Java code keeps in a `long`. The JDK vouches for them, as it does to HotSpot, so they become safe
//! types where a native's arguments are unpacked.

use jaot_classfile::Kind;

use crate::class::loader::LoaderData;
use crate::class::{FromJava, Loader};
use crate::object::{ByteArray, Object, Offset, Value};
use crate::os::lent::{Kept, Lent};
use crate::{Env, Result, field, heap};

impl<'s> FromJava<'s> for Lent {
    const KIND: Option<Kind> = i64::KIND;

    fn from_java(env: &'s Env, value: Value<'s>) -> Result<Self> {
        // SAFETY: the class library keeps the memory that it passes to a native valid until the native returns.
        i64::from_java(env, value).map(|address| unsafe { Self::new(address) })
    }
}

impl<'s, T> FromJava<'s> for Kept<T> {
    const KIND: Option<Kind> = i64::KIND;

    fn from_java(env: &'s Env, value: Value<'s>) -> Result<Self> {
        // SAFETY: the class library passes back what it was given, under a lock, and not once it has closed it.
        i64::from_java(env, value).map(|address| unsafe { Self::new(address) })
    }
}

/// Part of an array that is an argument of the running native, for use in a blocking region. `None` calls for a copy:
/// the array may move, or the part is too short to be worth asking about.
pub fn lend_in_place(env: &Env, array: ByteArray, offset: i32, length: i32) -> Option<Lent> {
    const SHORTEST: i32 = 64 << 10;
    let is_fixed = length >= SHORTEST && heap::lock(env).is_immovable(array.address());
    // SAFETY: the array neither moves nor dies during the call.
    is_fixed.then(|| unsafe { Lent::new(array.raw().element::<u8>(offset as usize).expose_provenance() as i64) })
}

impl<'s> FromJava<'s> for Offset<'s> {
    const KIND: Option<Kind> = i64::KIND;

    #[inline(always)]
    fn from_java(env: &'s Env, value: Value<'s>) -> Result<Self> {
        // SAFETY: as the name of `Unsafe` says, its callers answer for the places that they give.
        i64::from_java(env, value).map(|offset| unsafe { Self::new(env, offset) })
    }
}

impl Loader {
    /// The loader that has been [stored](Self::store_in) in a `ClassLoader`, if any has.
    pub(in crate::class) fn stored_in(object: Object) -> Option<Self> {
        let data = object.get::<i64>(field!("java/lang/ClassLoader", "loaderData"));
        // SAFETY: only `store_in` sets the field, to data that lasts as long as the object.
        unsafe { (data as *const LoaderData).as_ref() }.map(Self)
    }

    pub(in crate::class) fn store_in(self, object: Object) {
        object
            .set(field!("java/lang/ClassLoader", "loaderData"), std::ptr::from_ref(self.0).expose_provenance() as i64);
    }
}
