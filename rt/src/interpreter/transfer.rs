//! The instructions that take the [machine](super::machine) to another frame: calls, returns and scripts' steps.

use jaot_abi::calls::Entry;
use jaot_classfile::InvokeKind;

use super::body::Body;
use super::frame::Frame;
use super::link::{CallLink, Target};
use super::locking::{self, Locking};
use super::machine::Machine;
use super::script::{self, Activation, Step};
use super::{Runnable, call, objects, request};
use crate::arch::{Next, SLACK};
use crate::object::Raw;
use crate::program::image;
use crate::{Env, Result};

#[derive(Clone, Copy)]
pub enum Callee {
    Body(&'static Body),
    Entry(Entry),
}

impl Callee {
    /// The body to interpret, or else the address of the code to call.
    #[inline(always)]
    fn destination(self) -> std::result::Result<&'static Body, usize> {
        let body = match self {
            Self::Body(body) => body,
            Self::Entry(entry) => Body::of_entry(entry).ok_or_else(|| image::entry_address(entry))?,
        };
        body.code().map_or(Ok(body), Err)
    }
}

impl Machine<'_> {
    /// Finds what a call goes to. Nothing collects after that, unless it throws.
    #[inline(always)]
    fn callee(&mut self, link: &CallLink) -> Result<Callee> {
        let slots = link.signature.slots as usize;
        let receiver =
            |machine: &Self, slots| -> Result<Raw> {
                let receiver = machine.non_null(machine.peek(slots).reference())?;
                match link.interface {
                    Some(interface) if !receiver.record().is_assignable_to(interface) => Err(machine
                        .slowly(move |env| env.throw_not_implemented(receiver.record().class(), interface.class()))),
                    _ => Ok(receiver),
                }
            };
        Ok(match link.target {
            Target::Static(body, owner) => {
                self.require(owner)?;
                Callee::Body(body)
            }
            Target::Direct(body) => {
                receiver(self, slots)?;
                Callee::Body(body)
            }
            Target::Virtual(slot) => Callee::Entry(receiver(self, slots)?.record().virtual_entry(slot)),
            Target::Interface(interface, slot) => {
                let record = receiver(self, slots)?.record();
                match record.interface_entry(interface, slot) {
                    Some(entry) => Callee::Entry(entry),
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
                self.push_root(appendix);
                Callee::Body(body)
            }
            Target::Form => Callee::Body(objects::member_method(objects::form_entry(receiver(self, slots)?)).body()),
            Target::Member(kind) => {
                let member = self.pop();
                let receiver = if kind == InvokeKind::Static { Raw::NULL } else { receiver(self, slots)? };
                match kind {
                    InvokeKind::Static | InvokeKind::Special => Callee::Body(objects::member_method(member).body()),
                    _ => Callee::Entry(self.slowly(move |env| objects::select_member(env, member, receiver))?),
                }
            }
        })
    }

    /// Makes a call, and goes on at the callee's first instruction or after the call, unless the loop must help.
    #[inline(always)]
    pub fn invoke(&mut self, link: &CallLink) -> Result<Option<Next>> {
        let operands_end = self.top;
        let (mut callee, slots) = (self.callee(link)?, link.signature.slots as usize);
        if let Some(watch) = &link.watch {
            let receiver = watch.needs_receiver().then(|| self.peek(slots).reference().record());
            callee = watch.see(self.frame, callee, receiver).map_or(callee, Callee::Body);
        }
        let arguments = self.top.wrapping_sub(slots);
        let body = match callee.destination() {
            Ok(body) => body,
            Err(address) => {
                self.top = arguments;
                self.save();
                return Ok(Some(call::call_code(self.env, self.frame, &link.signature, arguments, address)));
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
        self.pass_arguments(frame, link.signature.slots);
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
        if frame.body().locking != Locking::None {
            self.slowly(move |env| locking::finish(env, frame))?;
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
        let next = self.slowly(move |env| script::run(env, step, activation))?;
        if next.is_none() {
            *self = Self::at(self.env, self.frame, self.floor);
        }
        Ok(next)
    }
}

fn grow_stack(env: &Env, bottom: usize) -> Result<Next> {
    if env.is_beyond_stack(bottom) {
        return Err(env.throw_stack_overflow());
    }
    Ok(request(env, Next::Retry, Frame::at(env.top().frame_pointer), bottom - SLACK))
}
