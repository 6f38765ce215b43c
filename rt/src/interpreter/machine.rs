//! The interpreter's registers, its operand stack, and what many instructions share.
//!
//! Everything here is inlined into one loop, so that the machine stays in the processor's registers. Anything that
//! may collect or throw first [saves](Machine::slowly) the position in the frame, and reloads references afterwards.
//! The bytecode is trusted to keep to its frame and its types.

use jaot_classfile::{Kind, StackOp};

use super::frame::{Frame, Slot};
use super::link::{Origin, Prerequisite};
use super::op::{Jump, Op, Site};
use super::{Body, warming};
use crate::object::{Object, Raw, RootSlot};
use crate::{Env, Result, Thrown};

/// A type that the operand stack holds.
pub trait Operand: Copy {
    const KIND: Kind;
    fn from_bits(bits: u64) -> Self;
    fn to_bits(self) -> u64;
}

macro_rules! operands {
    ($($type:ty: $kind:ident, |$bits:ident| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl Operand for $type {
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn from_bits($bits: u64) -> Self {
                $from
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                let $value = self;
                $to
            }
        }
    )*};
}

operands! {
    i32: Int, |bits| bits as i32, |value| value as u64;
    i64: Long, |bits| bits as i64, |value| value as u64;
    f32: Float, |bits| f32::from_bits(bits as u32), |value| f32::to_bits(value).into();
    f64: Double, |bits| f64::from_bits(bits), |value| f64::to_bits(value);
    Raw: Reference, |bits| Raw(bits as u32), |value| value.0.into();
}

#[derive(Clone)]
pub struct Machine<'a> {
    pub env: &'a Env,
    pub frame: Frame,
    pub op: *const Op,
    locals: *mut Slot,
    /// The first free slot.
    pub top: *mut Slot,
    /// Where the interpreter's own Rust frame begins.
    pub floor: usize,
}

impl<'a> Machine<'a> {
    #[inline(always)]
    pub fn at(env: &'a Env, frame: Frame, floor: usize) -> Self {
        let (op, top) = frame.position();
        Self { env, frame, op, locals: frame.locals(), top, floor }
    }

    /// In the interpreted caller of a frame that has returned `result`.
    #[inline(always)]
    pub fn after_return(env: &'a Env, callee: Frame, floor: usize, result: u64) -> Self {
        let mut machine = Self::at(env, Frame::at(callee.link().frame_pointer), floor);
        if let Some(kind) = callee.body().signature.result {
            machine.push_bits(kind, result);
        }
        machine.advance();
        machine
    }

    #[inline(always)]
    pub fn instruction(&self) -> &'static Op {
        // SAFETY: branches were checked when they were decoded, and the bytecode does not run off its end.
        unsafe { &*self.op }
    }

    #[inline(always)]
    pub fn push_root(&mut self, slot: RootSlot) {
        // SAFETY: an operand is a root.
        self.push(unsafe { slot.raw() });
    }

    /// Copies the operands that have just been popped to the first locals of a new frame.
    #[inline(always)]
    pub fn pass_arguments(&self, callee: Frame, slots: u32) {
        for index in 0..slots as usize {
            // SAFETY: both frames have these slots. Volatile, because there are too few for `memcpy` to pay.
            unsafe { callee.locals().add(index).write_volatile(*self.top.add(index)) };
        }
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        self.op = self.op.wrapping_add(1);
    }

    #[inline(always)]
    pub fn push_bits(&mut self, kind: Kind, bits: u64) {
        // SAFETY: the bytecode keeps to its frame.
        unsafe { Slot::write(self.top, kind, bits) };
        self.top = self.top.wrapping_add(kind.slots());
    }

    #[inline(always)]
    pub fn pop_bits(&mut self, kind: Kind) -> u64 {
        self.top = self.top.wrapping_sub(kind.slots());
        // SAFETY: the bytecode keeps to its frame.
        unsafe { Slot::read(self.top, kind) }
    }

    #[inline(always)]
    pub fn push<T: Operand>(&mut self, value: T) {
        self.push_bits(T::KIND, value.to_bits());
    }

    #[inline(always)]
    pub fn pop<T: Operand>(&mut self) -> T {
        T::from_bits(self.pop_bits(T::KIND))
    }

    /// The slot that is `depth` from the top, which is 1.
    #[inline(always)]
    pub fn peek(&self, depth: usize) -> Slot {
        // SAFETY: the bytecode keeps to its frame.
        unsafe { *self.top.sub(depth) }
    }

    #[inline(always)]
    pub fn push_slot(&mut self, slot: Slot) {
        // SAFETY: the bytecode keeps to its frame.
        unsafe { *self.top = slot };
        self.top = self.top.wrapping_add(1);
    }

    #[inline(always)]
    pub fn pop_slot(&mut self) -> Slot {
        let slot = self.peek(1);
        self.top = self.top.wrapping_sub(1);
        slot
    }

    #[inline(always)]
    pub fn local(&mut self, index: u16) -> &mut Slot {
        // SAFETY: the bytecode keeps to its frame.
        unsafe { &mut *self.locals.add(index.into()) }
    }

    #[inline(always)]
    pub fn load(&mut self, index: u16) {
        let slot = *self.local(index);
        self.push_slot(slot);
    }

    #[inline(always)]
    pub fn increment(&mut self, index: u16, by: i16) {
        let local = self.local(index);
        *local = Slot::of_word(local.word().wrapping_add_signed(by.into()));
    }

    #[inline(always)]
    pub fn shuffle(&mut self, shuffle: StackOp) {
        let (count, pushed) = shuffle.effect();
        let mut popped = [Slot::default(); 4];
        for slot in popped[..count].iter_mut().rev() {
            *slot = self.pop_slot();
        }
        for &index in pushed {
            self.push_slot(popped[index]);
        }
    }

    #[inline(always)]
    pub fn unary<A: Operand, R: Operand>(&mut self, operation: impl FnOnce(A) -> R) {
        let operand = self.pop();
        self.push(operation(operand));
    }

    #[inline(always)]
    pub fn binary<A: Operand, B: Operand, R: Operand>(&mut self, operation: impl FnOnce(A, B) -> R) {
        let (right, left) = (self.pop(), self.pop());
        self.push(operation(left, right));
    }

    #[inline(always)]
    pub fn divide<T: Operand + Default + PartialEq>(&mut self, operation: impl FnOnce(T, T) -> T) -> Result<()> {
        let (right, left) = (self.pop(), self.pop());
        if right == T::default() {
            return Err(self.slowly(Env::throw_division_by_zero));
        }
        self.push(operation(left, right));
        Ok(())
    }

    #[inline(always)]
    pub fn save(&self) {
        self.frame.save_position(self.op, (self.top.addr() - self.locals.addr()) / size_of::<Slot>());
    }

    /// Runs something that may collect, throw or call Java code.
    #[inline(always)]
    pub fn slowly<R>(&self, action: impl FnOnce(&Env) -> R + Send) -> R {
        #[inline(never)]
        fn outlined<R>(env: &Env, frame: Frame, action: impl FnOnce(&Env) -> R + Send) -> R {
            env.set_top(frame.as_link());
            env.scope(action)
        }
        self.save();
        outlined(self.env, self.frame, action)
    }

    #[inline(always)]
    pub fn non_null(&self, reference: Raw) -> Result<Raw> {
        if reference.is_null() {
            std::hint::cold_path();
            return Err(self.slowly(Env::throw_null_pointer));
        }
        Ok(reference)
    }

    /// Branches, as if the instruction were followed by another at its target.
    #[inline(always)]
    pub fn branch_if(&mut self, condition: bool, jump: Jump) {
        if condition {
            if jump <= 0 {
                if self.env.is_poll_requested() {
                    self.slowly(Env::poll);
                }
                if self.frame.body().back_edges.tick() {
                    std::hint::cold_path();
                    let frame = self.frame;
                    self.op = self.op.wrapping_offset(jump as isize);
                    self.slowly(move |env| warming::at_back_edge(env, frame));
                    self.op = frame.position().0.wrapping_sub(1);
                    return;
                }
            }
            self.op = self.op.wrapping_offset(jump as isize - 1);
        }
    }

    #[inline(always)]
    pub fn linked<T: Send + Sync>(
        &self,
        site: &'static Site<T>,
        link: impl FnOnce(&Env, Origin) -> Result<T> + Send,
    ) -> Result<&'static T> {
        if let Some(linked) = site.link.get() {
            return Ok(linked);
        }
        std::hint::cold_path();
        let frame = self.frame;
        self.slowly(move |env| {
            let Body { method, is_observed, .. } = *frame.body();
            let linked = link(env, Origin { method, bci: frame.bci(), index: site.index, is_observed })?;
            Ok(site.link.get_or_init(|| linked))
        })
    }

    #[inline(always)]
    pub fn require(&self, prerequisite: Prerequisite) -> Result<()> {
        if prerequisite.is_met() { Ok(()) } else { self.slowly(move |env| prerequisite.class.initialize(env)) }
    }

    #[inline(always)]
    pub fn throw(&mut self) -> Thrown {
        let exception = self.pop();
        self.slowly(move |env| {
            Object::from_raw(env, exception).map_or_else(|| env.throw_null_pointer(), |it| env.throw_object(it))
        })
    }
}
