//! Java's values, on the operand stack and in memory.

use jaot_classfile::{Constant, Kind, Storage};

use super::{Handle, Object, Order, Raw};
use crate::Env;

/// A value as the operand stack has it.
#[derive(Clone, Copy, Debug)]
pub enum Value<'s> {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Object<'s>>),
}

impl<'s> Value<'s> {
    /// # Safety
    /// `place` holds a value of this storage.
    pub(super) unsafe fn load(storage: Storage, place: *const u8, order: Order) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            match storage {
                Storage::Boolean | Storage::Byte => Self::Int(i8::load(place, order).into()),
                Storage::Char => Self::Int(u16::load(place, order).into()),
                Storage::Short => Self::Int(i16::load(place, order).into()),
                Storage::Int => Self::Int(i32::load(place, order)),
                Storage::Long => Self::Long(i64::load(place, order)),
                Storage::Float => Self::Float(f32::load(place, order)),
                Storage::Double => Self::Double(f64::load(place, order)),
                Storage::Reference => Self::Reference(Stored::load(place, order)),
            }
        }
    }

    /// # Safety
    /// `place` holds a value of this storage, whose kind is this value's.
    pub(super) unsafe fn store(self, storage: Storage, place: *mut u8, order: Order) {
        let bits = self.to_bits();
        // SAFETY: the caller's promise.
        unsafe {
            match (self, storage) {
                (Self::Reference(object), _) => object.store(place, order),
                (_, Storage::Boolean | Storage::Byte) => (bits as u8).store(place, order),
                (_, Storage::Char | Storage::Short) => (bits as u16).store(place, order),
                (_, Storage::Long | Storage::Double) => (bits as i64).store(place, order),
                _ => (bits as i32).store(place, order),
            }
        }
    }

    /// A primitive's bits, or a reference's compressed address.
    #[inline(always)]
    pub fn to_bits(self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Int(value) => (value as u32).into(),
            Self::Long(value) => value as u64,
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
            Self::Reference(object) => Raw::of(object).0.into(),
        }
    }

    /// A primitive from its bits, or `void`. No reference is made from a number.
    #[inline(always)]
    pub fn from_bits(kind: Option<Kind>, bits: u64) -> Self {
        match kind {
            None => Self::Void,
            Some(Kind::Int) => Self::Int(bits as i32),
            Some(Kind::Long) => Self::Long(bits as i64),
            Some(Kind::Float) => Self::Float(f32::from_bits(bits as u32)),
            Some(Kind::Double) => Self::Double(f64::from_bits(bits)),
            Some(Kind::Reference) => panic!("a reference needs a handle"),
        }
    }

    /// See [`Object::during`].
    #[inline(always)]
    pub fn during(self, env: &Env) -> Value<'_> {
        match self {
            Self::Void => Value::Void,
            Self::Int(value) => Value::Int(value),
            Self::Long(value) => Value::Long(value),
            Self::Float(value) => Value::Float(value),
            Self::Double(value) => Value::Double(value),
            Self::Reference(object) => Value::Reference(object.map(|object| object.during(env))),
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
pub trait Stored<'s>: Copy {
    const STORAGE: Storage;
    /// # Safety
    /// `place` holds a value of this storage, and `'s` is the innermost scope's.
    unsafe fn load(place: *const u8, order: Order) -> Self;
    /// # Safety
    /// As for `load`.
    unsafe fn store(self, place: *mut u8, order: Order);
}

pub trait Primitive: for<'s> Stored<'s> + Default + Send + Sync + 'static {}

impl<'s, H: Handle<'s>> Stored<'s> for Option<H> {
    const STORAGE: Storage = Storage::Reference;

    #[inline]
    unsafe fn load(place: *const u8, order: Order) -> Self {
        // SAFETY: the caller's promise.
        Object::push(unsafe { order.read(place.cast()) }).map(H::from_object)
    }

    #[inline]
    unsafe fn store(self, place: *mut u8, order: Order) {
        // SAFETY: the caller's promise.
        unsafe { Raw::of(self.map(H::object)).store_in_order(place.cast(), order) }
    }
}

macro_rules! primitives {
    ($($type:ty: $storage:ident),*) => {$(
        impl Stored<'_> for $type {
            const STORAGE: Storage = Storage::$storage;

            #[inline]
            unsafe fn load(place: *const u8, order: Order) -> Self {
                // SAFETY: the caller's promise.
                unsafe { order.read(place.cast()) }
            }

            #[inline]
            unsafe fn store(self, place: *mut u8, order: Order) {
                // SAFETY: the caller's promise.
                unsafe { order.write(place.cast(), self) }
            }
        }

        impl Primitive for $type {}
    )*};
}

primitives!(bool: Boolean, i8: Byte, u8: Byte, u16: Char, i16: Short, i32: Int, i64: Long, f32: Float, f64: Double);
