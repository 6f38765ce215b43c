//! Java's values, on the operand stack and in memory.

use jaot_classfile::{Constant, Kind, Storage};

use super::{Handle, Object, Raw};

/// A value as the operand stack has it.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Object>),
}

impl Value {
    /// A primitive's bits, or a reference's compressed address.
    #[inline(always)]
    pub fn to_bits(self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Int(value) => (value as u32).into(),
            Self::Long(value) => value as u64,
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
            Self::Reference(object) => Object::raw_or_null(object).0.into(),
        }
    }

    #[inline(always)]
    pub fn from_bits(kind: Option<Kind>, bits: u64) -> Self {
        match kind {
            None => Self::Void,
            Some(Kind::Int) => Self::Int(bits as i32),
            Some(Kind::Long) => Self::Long(bits as i64),
            Some(Kind::Float) => Self::Float(f32::from_bits(bits as u32)),
            Some(Kind::Double) => Self::Double(f64::from_bits(bits)),
            Some(Kind::Reference) => Self::Reference(Object::from_raw(Raw(bits as u32))),
        }
    }

    pub fn of_number(constant: Constant) -> Option<Self> {
        match constant {
            Constant::Integer(value) => Some(Self::Int(value)),
            Constant::Long(value) => Some(Self::Long(value)),
            Constant::Float(value) => Some(Self::Float(value)),
            Constant::Double(value) => Some(Self::Double(value)),
            _ => None,
        }
    }

    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Void => None,
            Self::Int(_) => Some(Kind::Int),
            Self::Long(_) => Some(Kind::Long),
            Self::Float(_) => Some(Kind::Float),
            Self::Double(_) => Some(Kind::Double),
            Self::Reference(_) => Some(Kind::Reference),
        }
    }
}

/// What a field can hold: a primitive, or an `Option` of a handle.
pub trait Stored: Copy {
    const STORAGE: Storage;
    /// # Safety
    /// `place` holds a value of this storage.
    unsafe fn load(place: *const u8) -> Self;
    /// # Safety
    /// As for `load`.
    unsafe fn store(self, place: *mut u8);
}

pub trait Primitive: Stored + Default + Send + Sync {}

impl<H: Handle> Stored for Option<H> {
    const STORAGE: Storage = Storage::Reference;

    unsafe fn load(place: *const u8) -> Self {
        // SAFETY: the caller's promise.
        Object::from_raw(unsafe { place.cast::<Raw>().read_volatile() }).map(H::from_object)
    }

    unsafe fn store(self, place: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { Object::raw_or_null(self).store_in(place.cast()) }
    }
}

macro_rules! primitives {
    ($($type:ty: $storage:ident),*) => {$(
        impl Stored for $type {
            const STORAGE: Storage = Storage::$storage;

            unsafe fn load(place: *const u8) -> Self {
                // SAFETY: the caller's promise.
                unsafe { place.cast::<Self>().read_volatile() }
            }

            unsafe fn store(self, place: *mut u8) {
                // SAFETY: the caller's promise.
                unsafe { place.cast::<Self>().write_volatile(self) }
            }
        }

        impl Primitive for $type {}
    )*};
}

primitives!(bool: Boolean, i8: Byte, u8: Byte, u16: Char, i16: Short, i32: Int, i64: Long, f32: Float, f64: Double);
