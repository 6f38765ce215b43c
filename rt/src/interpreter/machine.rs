//! The interpreter's registers, and the instructions that take more than a line.
//!
//! Everything here is inlined into one loop, so that the machine stays in the processor's registers. Anything that
//! may collect or throw first [saves](Machine::slowly) the position in the frame, and reloads references afterwards.
//! The bytecode is trusted to keep to its frame and its types.

use std::sync::atomic::{Ordering, fence};

use jaot_classfile::{InvokeKind, Kind, StackOp, Storage};

use super::body::{Body, Implementation, Signature};
use super::frame::{self, Frame, Slot};
use super::link::{self, CallLink, FieldLink, Origin, Prerequisite, Target};
use super::op::{Jump, Op, Site};
use super::routine::{self, Activation, Step};
use super::{Next, call, request};
use crate::class::{Class, MethodExt};
use crate::object::{Object, Raw};
use crate::platform::{Places, SLACK};
use crate::{Env, Result, Thrown, image};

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

enum Callee {
    Body(&'static Body),
    Code(usize),
}

impl Callee {
    #[inline(always)]
    fn of_body(body: &'static Body) -> Self {
        if let Implementation::Compiled(address) = body.implementation { Self::Code(address) } else { Self::Body(body) }
    }

    #[inline(always)]
    fn of_entry(entry: jaot_abi::calls::Entry) -> Self {
        Body::of_entry(entry).map_or_else(|| Self::Code(image::entry_address(entry)), Self::Body)
    }
}

#[derive(Clone)]
pub struct Machine<'a> {
    pub env: &'a Env,
    pub frame: Frame,
    pub op: *const Op,
    locals: *mut Slot,
    /// The first free slot.
    top: *mut Slot,
    /// Where the interpreter's own Rust frame begins.
    floor: usize,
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
    fn save(&self) {
        self.frame.save_position(self.op, (self.top.addr() - self.locals.addr()) / size_of::<Slot>());
    }

    /// Runs something that may collect, throw or call Java code.
    #[inline(always)]
    pub fn slowly<R>(&self, action: impl FnOnce(&Env) -> R) -> R {
        #[inline(never)]
        fn outlined<R>(env: &Env, frame: Frame, action: impl FnOnce(&Env) -> R) -> R {
            env.set_top(frame.as_link());
            env.handles.scoped(|| action(env))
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
                self.frame.body().back_edges.increment();
                if self.env.is_poll_requested() {
                    self.slowly(Env::poll);
                }
            }
            self.op = self.op.wrapping_offset(jump as isize - 1);
        }
    }

    #[inline(always)]
    pub fn linked<T>(
        &self,
        site: &'static Site<T>,
        link: impl FnOnce(&Env, Origin) -> Result<T>,
    ) -> Result<&'static T> {
        if let Some(linked) = site.link.get() {
            return Ok(linked);
        }
        std::hint::cold_path();
        let frame = self.frame;
        self.slowly(move |env| {
            let linked = link(env, Origin { method: frame.body().method, bci: frame.bci(), index: site.index })?;
            Ok(site.link.get_or_init(|| linked))
        })
    }

    #[inline(always)]
    pub fn require(&self, prerequisite: Prerequisite) -> Result<()> {
        if prerequisite.is_met() { Ok(()) } else { self.slowly(move |env| prerequisite.class.initialize(env)) }
    }

    /// Pops an index and an array, and gives the array and its element.
    #[inline(always)]
    pub fn element<T>(&mut self) -> Result<(Raw, *mut T)> {
        let (index, array): (i32, Raw) = (self.pop(), self.pop());
        let length = self.non_null(array)?.length();
        if index as u32 as usize >= length {
            std::hint::cold_path();
            return Err(self.slowly(move |env| env.throw_index_out_of_bounds(index, length as i32)));
        }
        Ok((array, array.element(index as usize)))
    }

    #[inline(always)]
    pub fn load_element<T, R: Operand>(&mut self, widen: impl FnOnce(T) -> R) -> Result<()> {
        let (_, element) = self.element::<T>()?;
        // SAFETY: the index is within the array, which holds `T`s.
        self.push(widen(unsafe { element.read_volatile() }));
        Ok(())
    }

    #[inline(always)]
    pub fn store_element<V: Operand, T>(&mut self, narrow: impl FnOnce(V, Raw) -> T) -> Result<()> {
        let value = self.pop();
        let (array, element) = self.element::<T>()?;
        // SAFETY: the index is within the array, which holds `T`s.
        unsafe { element.write_volatile(narrow(value, array)) };
        Ok(())
    }

    #[inline(always)]
    pub fn store_reference(&mut self) -> Result<()> {
        let value: Raw = self.pop();
        let (array, element) = self.element()?;
        if !value.is_null() && !array.record().can_hold(value.record()) {
            return Err(self.slowly(move |env| env.throw_array_store(value.class())));
        }
        // SAFETY: the index is within the array.
        unsafe { value.store_in(element) };
        Ok(())
    }

    /// Pushes a field of `object`, which is null for a static one.
    #[inline(always)]
    pub fn load_field(&mut self, object: Raw, field: &FieldLink) {
        let place = (object.address() + field.place) as *const u8;
        // SAFETY: the field was resolved in the object's class.
        unsafe {
            match field.storage {
                Storage::Boolean | Storage::Byte => self.push(i32::from(place.cast::<i8>().read_volatile())),
                Storage::Char => self.push(i32::from(place.cast::<u16>().read_volatile())),
                Storage::Short => self.push(i32::from(place.cast::<i16>().read_volatile())),
                Storage::Int | Storage::Float => self.push(place.cast::<i32>().read_volatile()),
                Storage::Long | Storage::Double => self.push(place.cast::<i64>().read_volatile()),
                Storage::Reference => self.push(place.cast::<Raw>().read_volatile()),
            }
        }
        fence(Ordering::Acquire);
    }

    #[inline(always)]
    pub fn store_field(&mut self, object: Raw, field: &FieldLink, bits: u64) {
        let place = (object.address() + field.place) as *mut u8;
        fence(Ordering::Release);
        // SAFETY: the field was resolved in the object's class.
        unsafe {
            match field.storage {
                Storage::Boolean => place.write_volatile(bits as u8 & 1),
                Storage::Byte => place.write_volatile(bits as u8),
                Storage::Char | Storage::Short => place.cast::<u16>().write_volatile(bits as u16),
                Storage::Int | Storage::Float => place.cast::<u32>().write_volatile(bits as u32),
                Storage::Long | Storage::Double => place.cast::<u64>().write_volatile(bits),
                Storage::Reference => Raw(bits as u32).store_in(place.cast()),
            }
        }
        if field.is_volatile {
            fence(Ordering::SeqCst);
        }
    }

    #[inline(always)]
    pub fn new_object(&mut self, class: Class) -> Result<()> {
        let record = class.record();
        let object = match record.is_initialized().then(|| self.env.allocate_quickly(record)).flatten() {
            Some(object) => object,
            None => self.slowly(move |env| env.new_object(class).map(Object::raw))?,
        };
        self.push(object);
        Ok(())
    }

    #[inline(always)]
    pub fn new_array(&mut self, class: Class) -> Result<()> {
        let length = self.pop();
        let array = self.slowly(move |env| env.new_array_checked(class.record(), length))?;
        self.push(array);
        Ok(())
    }

    #[inline(always)]
    pub fn new_multi_array(&mut self, class: Class, dimensions: u8) -> Result<()> {
        self.top = self.top.wrapping_sub(dimensions.into());
        // SAFETY: the slots were just popped, and nothing has been pushed over them.
        let slots = unsafe { std::slice::from_raw_parts(self.top, dimensions.into()) };
        let array = self.slowly(move |env| {
            let lengths: Vec<_> = slots.iter().map(|slot| slot.word() as i32).collect();
            env.new_multi_array(class, &lengths).map(Object::raw)
        })?;
        self.push(array);
        Ok(())
    }

    /// Finds what a call goes to. Nothing collects after that, unless it throws.
    #[inline(always)]
    fn callee(&mut self, link: &CallLink) -> Result<Callee> {
        let slots = link.signature.slots as usize;
        let receiver = |machine: &Self, slots| -> Result<Raw> {
            let receiver = machine.non_null(machine.peek(slots).reference())?;
            match link.interface {
                Some(interface) if !receiver.record().is_assignable_to(interface) => {
                    Err(machine.slowly(move |env| env.throw_not_implemented(receiver.class(), interface.class())))
                }
                _ => Ok(receiver),
            }
        };
        Ok(match link.target {
            Target::Static(body, owner) => {
                self.require(owner)?;
                Callee::of_body(body)
            }
            Target::Direct(body) => {
                receiver(self, slots)?;
                Callee::of_body(body)
            }
            Target::Virtual(slot) => Callee::of_entry(receiver(self, slots)?.record().virtual_entry(slot)),
            Target::Interface(interface, slot) => {
                let record = receiver(self, slots)?.record();
                match record.interface_entry(interface, slot) {
                    Some(entry) => Callee::of_entry(entry),
                    None => {
                        return Err(
                            self.slowly(move |env| env.throw_not_implemented(record.class(), interface.class()))
                        );
                    }
                }
            }
            Target::Appended(body, appendix) => {
                if link.interface.is_some() {
                    receiver(self, slots - 1)?;
                }
                self.push(appendix.raw());
                Callee::of_body(body)
            }
            Target::Form => Callee::of_body(link::member_method(link::form_entry(receiver(self, slots)?)).body()),
            Target::Member(kind) => {
                let member = self.pop();
                let receiver = if kind == InvokeKind::Static { Raw::NULL } else { receiver(self, slots)? };
                match kind {
                    InvokeKind::Static | InvokeKind::Special => Callee::of_body(link::member_method(member).body()),
                    _ => Callee::of_entry(self.slowly(move |env| link::select_member(env, member, receiver))?),
                }
            }
        })
    }

    /// Makes a call, and goes on at the callee's first instruction or after the call, unless the loop must help.
    #[inline(always)]
    pub fn invoke(&mut self, link: &CallLink) -> Result<Option<Next>> {
        let operands_end = self.top;
        let callee = self.callee(link)?;
        let arguments = self.top.wrapping_sub(link.signature.slots as usize);
        let body = match callee {
            Callee::Body(body) => body,
            Callee::Code(address) => {
                self.top = arguments;
                self.save();
                return Ok(Some(call_code(self.env, self.frame, &link.signature, arguments, address)));
            }
        };
        let frame = self.frame.next();
        let bottom = frame.pointer() - body.frame_size as usize;
        if bottom < self.floor || self.env.is_beyond_stack(bottom) {
            std::hint::cold_path();
            self.top = operands_end;
            return self.slowly(move |env| grow_stack(env, bottom)).map(Some);
        }
        self.top = arguments;
        self.save();
        frame.link_to(self.frame);
        frame.initialize(body);
        for index in 0..link.signature.slots as usize {
            // SAFETY: both frames have these slots. Volatile, because there are too few for `memcpy` to pay.
            unsafe { frame.locals().add(index).write_volatile(*arguments.add(index)) };
        }
        *self = match call::begin(self.env, frame)? {
            Some(result) => Self::after_return(self.env, frame, self.floor, result),
            None => Self::at(self.env, frame, self.floor),
        };
        Ok(None)
    }

    /// Returns, and goes on in the caller if that is interpreted.
    #[inline(always)]
    pub fn finish(&mut self, result: u64) -> Result<Option<Next>> {
        let frame = self.frame;
        if frame.body().is_synchronized {
            self.slowly(move |env| call::unlock(env, frame))?;
        }
        if frame.nearby_caller(self.floor).is_none() {
            if let Some(caller) = frame.caller() {
                caller.await_result(frame.body().signature.result);
            }
            return Ok(Some(call::leave(self.env, frame, result)));
        }
        *self = Self::after_return(self.env, frame, self.floor, result);
        Ok(None)
    }

    #[inline(always)]
    pub fn step(&mut self, step: Step) -> Result<Option<Next>> {
        let activation = Activation { frame: self.frame, floor: self.floor };
        let next = self.slowly(move |env| routine::run(env, step, activation))?;
        if next.is_none() {
            *self = Self::at(self.env, self.frame, self.floor);
        }
        Ok(next)
    }

    #[inline(always)]
    pub fn throw(&mut self) -> Thrown {
        let exception = self.pop();
        self.slowly(move |env| {
            Object::from_raw(exception).map_or_else(|| env.throw_null_pointer(), |it| env.throw_object(it))
        })
    }
}

fn grow_stack(env: &Env, bottom: usize) -> Result<Next> {
    if env.is_beyond_stack(bottom) {
        return Err(env.throw_stack_overflow());
    }
    Ok(request(env, Next::Retry, Frame::at(env.top().frame_pointer), bottom - SLACK))
}

fn call_code(env: &Env, frame: Frame, signature: &Signature, mut argument: *const Slot, address: usize) -> Next {
    let mut places = Places::outgoing(env.registers());
    // SAFETY: the operands fit the signature.
    unsafe {
        for &kind in &signature.parameters {
            *places.next(kind) = frame::to_register(kind, Slot::read(argument, kind));
            argument = argument.add(kind.slots());
        }
        places.finish(address);
    }
    frame.await_result(signature.result);
    request(env, Next::Call, frame, frame.locals().addr())
}
