//! The frames of interpreted and native methods.
//!
//! ```text
//!   lower addresses   locals... | operand stack ->   | Header | caller's frame pointer, return address
//!                                                             ^ frame pointer
//! ```
//!
//! Apart from the chain of frame pointers, nothing points into a frame.

use std::mem::offset_of;

use jaot_abi::memory;
use jaot_classfile::Kind;

use super::body::{Body, Signature};
use super::op::Op;
use crate::Env;
use crate::arch::{self, Link, Places};
use crate::object::{Object, Raw, Value};

/// A local variable or an operand: 32 bits of a primitive in the low half, or a reference in the high half.
/// So the collector needs no map of a frame, and moving a slot needs no type. A long or a double takes two.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Slot(u64);

impl Slot {
    #[inline(always)]
    pub fn of_word(word: u32) -> Self {
        Self(word.into())
    }

    #[inline(always)]
    pub fn of_reference(reference: Raw) -> Self {
        Self(u64::from(reference.0) << 32)
    }

    #[inline(always)]
    pub fn word(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub fn reference(self) -> Raw {
        Raw((self.0 >> 32) as u32)
    }

    #[inline(always)]
    pub fn root(slot: *mut Slot) -> *mut Raw {
        slot.cast::<Raw>().wrapping_add(1)
    }

    /// Reads the [bits](Value::to_bits) of the value that starts at `slot`.
    ///
    /// # Safety
    /// The value's slots are in a frame.
    #[inline(always)]
    pub unsafe fn read(slot: *const Slot, kind: Kind) -> u64 {
        // SAFETY: the caller's promise.
        unsafe {
            match kind {
                Kind::Int | Kind::Float => (*slot).word().into(),
                Kind::Long | Kind::Double => (*slot).0 | (*slot.add(1)).0 << 32,
                Kind::Reference => (*slot).reference().0.into(),
            }
        }
    }

    /// # Safety
    /// As for `read`.
    #[inline(always)]
    pub unsafe fn write(slot: *mut Slot, kind: Kind, bits: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            match kind {
                Kind::Int | Kind::Float => *slot = Self::of_word(bits as u32),
                Kind::Long | Kind::Double => (*slot, *slot.add(1)) = (Self::of_word(bits as u32), Self(bits >> 32)),
                Kind::Reference => *slot = Self::of_reference(Raw(bits as u32)),
            }
        }
    }
}

/// A value's bits, from those that the calling convention has for it.
#[inline(always)]
pub fn from_register(kind: Kind, bits: u64) -> u64 {
    if kind == Kind::Reference { memory::compress(bits as usize).into() } else { bits }
}

#[inline(always)]
pub fn to_register(kind: Kind, bits: u64) -> u64 {
    if kind == Kind::Reference { memory::decompress(bits as u32) as u64 } else { bits }
}

/// # Safety
/// The places hold the arguments, and `slot` has room for them.
#[inline(always)]
pub unsafe fn receive_arguments(signature: &Signature, mut places: Places, mut slot: *mut Slot) {
    for &kind in &signature.parameters {
        // SAFETY: the caller's promise.
        unsafe { Slot::write(slot, kind, from_register(kind, *places.next(kind))) };
        slot = slot.wrapping_add(kind.slots());
    }
}

#[repr(C)]
struct Header {
    body: &'static Body,
    /// The current instruction, and how many slots are in use, as of the last time that anything could look.
    op: *const Op,
    depth: u32,
    size: u32,
    /// What a synchronized method has locked.
    lock: Raw,
    /// What keeps the method's class loaded.
    keeper: Raw,
    /// The result of the call to compiled code that is under way.
    awaited: Option<Kind>,
}

/// How far below the frame pointer the frame's size is.
pub const FRAME_SIZE_OFFSET: usize = size_of::<Header>() - offset_of!(Header, size);

pub fn frame_size(slots: usize) -> u32 {
    (size_of::<Header>() + slots * size_of::<Slot>()).next_multiple_of(16) as u32
}

/// A live frame of the current thread, or of a stopped one.
#[derive(Clone, Copy)]
pub struct Frame(usize);

impl Frame {
    #[inline(always)]
    pub fn at(frame_pointer: usize) -> Self {
        Self(frame_pointer)
    }

    #[inline(always)]
    pub fn pointer(self) -> usize {
        self.0
    }

    #[inline(always)]
    fn header<R>(self, access: impl FnOnce(&mut Header) -> R) -> R {
        // SAFETY: the frame is live, and only one thread looks at it at a time.
        access(unsafe { &mut *((self.0 - size_of::<Header>()) as *mut Header) })
    }

    /// Where a frame called from this one goes.
    #[inline(always)]
    pub fn next(self) -> Frame {
        Frame(self.locals().addr() - size_of::<Link>())
    }

    /// Makes this the frame of a call from `caller`, which must have the stack for it.
    #[inline(always)]
    pub fn link_to(self, caller: Frame) {
        // SAFETY: the caller's promise.
        unsafe { (self.0 as *mut Link).write(caller.as_link()) };
    }

    /// Fills in all but the arguments.
    #[inline(always)]
    pub fn initialize(self, body: &'static Body) {
        let (op, depth, size) = (body.ops.as_ptr(), body.entry_depth, body.frame_size);
        // SAFETY: the field is a root.
        let keeper = unsafe { body.keeper.raw() };
        let header = Header { body, op, depth, size, lock: Raw::NULL, keeper, awaited: None };
        // SAFETY: the stack has room for a frame of this size.
        unsafe {
            ((self.0 - size_of::<Header>()) as *mut Header).write(header);
            for index in body.signature.slots..depth {
                // Volatile, because there are too few for a call of `memset` to pay.
                self.locals().add(index as usize).write_volatile(Slot::default());
            }
        }
    }

    #[inline(always)]
    pub fn body(self) -> &'static Body {
        self.header(|header| header.body)
    }

    #[inline(always)]
    pub fn locals(self) -> *mut Slot {
        (self.0 - self.header(|header| header.size) as usize) as *mut Slot
    }

    /// The current instruction, and the first free slot.
    #[inline(always)]
    pub fn position(self) -> (*const Op, *mut Slot) {
        let (op, depth) = self.header(|header| (header.op, header.depth));
        (op, self.locals().wrapping_add(depth as usize))
    }

    #[inline(always)]
    pub fn save_position(self, op: *const Op, depth: usize) {
        self.header(|header| (header.op, header.depth) = (op, depth as u32));
    }

    /// Goes on at `op` of another body for the same method, whose frames are laid out alike.
    pub fn switch_to(self, body: &'static Body, op: *const Op) {
        self.header(|header| (header.body, header.op) = (body, op));
    }

    /// Leaves it with so many slots in use, and nothing in them.
    pub fn clear(self, depth: usize) {
        (0..depth).for_each(|index| self.set_local(index, Value::Int(0)));
        self.header(|header| header.depth = depth as u32);
    }

    pub fn bci(self) -> u16 {
        self.body().bci_of(self.position().0)
    }

    /// Goes on at `op`, with one operand.
    pub fn enter_handler(self, op: *const Op, operand: Object) {
        let depth = self.body().entry_depth as usize;
        // SAFETY: every frame has room for an operand.
        unsafe { self.locals().add(depth).write(Slot::of_reference(operand.raw())) };
        self.save_position(op, depth + 1);
    }

    #[inline(always)]
    pub fn awaited(self) -> Option<Kind> {
        self.header(|header| header.awaited)
    }

    #[inline(always)]
    pub fn await_result(self, kind: Option<Kind>) {
        self.header(|header| header.awaited = kind);
    }

    /// The receiver of a method that has not started.
    #[inline]
    pub fn receiver(self, env: &Env) -> Object<'_> {
        // SAFETY: the slot is a root, and the method has not started changing it.
        unsafe { Object::from_root(env, Slot::root(self.locals())) }.expect("the caller checked the receiver")
    }

    pub fn lock(self, env: &Env) -> Option<Object<'_>> {
        Object::from_raw(env, self.header(|header| header.lock))
    }

    #[inline]
    pub fn set_lock(self, lock: Object) {
        // SAFETY: the field is a root.
        self.header(|header| header.lock = unsafe { lock.raw() });
    }

    #[inline(always)]
    pub fn take_lock(self, env: &Env) -> Option<Object<'_>> {
        Object::from_raw(env, self.header(|header| std::mem::take(&mut header.lock)))
    }

    /// Where a value of this kind starts at `index` among the locals and operands. Panics if the frame has no room.
    fn slots(self, index: usize, kind: Kind) -> *mut Slot {
        assert!(frame_size(index + kind.slots()) <= self.header(|header| header.size));
        self.locals().wrapping_add(index)
    }

    /// The [bits](Value::to_bits) of a local or an operand.
    pub fn slot_bits(self, index: usize, kind: Kind) -> u64 {
        // SAFETY: the slots are in the frame.
        unsafe { Slot::read(self.slots(index, kind), kind) }
    }

    /// # Safety
    /// A reference is null, or [fresh](Raw).
    pub unsafe fn set_slot_bits(self, index: usize, kind: Kind, bits: u64) {
        // SAFETY: the slots are in the frame.
        unsafe { Slot::write(self.slots(index, kind), kind, bits) };
    }

    pub fn local(self, env: &Env, index: usize, kind: Kind) -> Value<'_> {
        match (kind, self.slot_bits(index, kind)) {
            // The reference in any slot is null or a root.
            (Kind::Reference, bits) => Value::Reference(Object::from_raw(env, Raw(bits as u32))),
            (_, bits) => Value::from_bits(Some(kind), bits),
        }
    }

    /// Does nothing with `void`.
    pub fn set_local(self, index: usize, value: Value) {
        if let Some(kind) = value.kind() {
            // SAFETY: a reference comes straight from its handle.
            unsafe { self.set_slot_bits(index, kind, value.to_bits()) };
        }
    }

    /// Where this frame returns to.
    #[inline(always)]
    pub fn link(self) -> Link {
        Link::of_frame(self.0)
    }

    /// A link that returns to this frame.
    #[inline(always)]
    pub fn as_link(self) -> Link {
        Link { frame_pointer: self.0, return_address: arch::resume_address() }
    }

    /// The caller, if it is interpreted too.
    #[inline(always)]
    pub fn caller(self) -> Option<Frame> {
        self.link().interpreted()
    }

    /// The interpreted caller, unless it is so far above `floor` that returning should give back the stack between.
    #[inline(always)]
    pub fn nearby_caller(self, floor: usize) -> Option<Frame> {
        const MAX_SURPLUS: usize = 8 * arch::SLACK;
        self.caller().filter(|_| self.0 - floor <= MAX_SURPLUS)
    }

    /// What a native method was called with, the receiver first.
    pub fn arguments(self, env: &Env) -> impl Iterator<Item = Value<'_>> {
        let mut arguments = Arguments::of(self);
        self.body().signature.parameters.iter().map(move |&kind| arguments.take(env, Some(kind)))
    }

    /// Nulls the references that the method will never use again, which leaves primitives as they are.
    pub fn clear_dead_locals(self) {
        for local in self.body().dead_locals(self.position().0) {
            // SAFETY: the frame has all of its method's locals.
            unsafe { Slot::root(self.locals().add(local)).write(Raw::NULL) };
        }
    }

    pub fn roots(self) -> impl Iterator<Item = *mut Raw> {
        let slots = (0..self.header(|header| header.depth) as usize).map(move |it| self.locals().wrapping_add(it));
        slots.map(Slot::root).chain(self.header(|header| [&raw mut header.lock, &raw mut header.keeper]))
    }
}

/// The arguments in a native method's frame that have not been taken yet.
pub struct Arguments(*mut Slot);

impl Arguments {
    pub fn of(frame: Frame) -> Self {
        Self::at(frame, 0)
    }

    pub(super) fn at(frame: Frame, slot: usize) -> Self {
        Self(frame.locals().wrapping_add(slot))
    }

    #[inline(always)]
    pub fn take<'s>(&mut self, env: &'s Env, kind: Option<Kind>) -> Value<'s> {
        let Some(kind) = kind else { return Value::Void };
        let slot = self.0;
        self.0 = slot.wrapping_add(kind.slots());
        // SAFETY: the native's parameters were checked against its descriptor, and its frame outlives the call.
        unsafe {
            match kind {
                Kind::Reference => Value::Reference(Object::from_root(env, Slot::root(slot))),
                _ => Value::from_bits(Some(kind), Slot::read(slot, kind)),
            }
        }
    }
}
