//! The natives of `java.lang` that hot code calls.

use std::mem::offset_of;

use jaot_abi::calls::leaf;
use jaot_abi::jdk::CLASS_RECORD;
use jaot_abi::object::{STATUS_OFFSET, STATUS_TAG_BITS};
use jaot_abi::thread::ThreadState;
use jaot_classfile::{Kind, Operator, Storage};

use super::Intrinsic;
use crate::classes::Method;
use crate::translate::emit::values;
use crate::translate::state::Operand;
use crate::translate::{Flow, Translator};
use jaot_ir::{Access, Const, Location, Op, Predicate, Symbol, Value};

impl Translator<'_> {
    pub(super) fn lang_intrinsic(&mut self, class: &str, method: Method, arguments: &[Operand]) -> Intrinsic {
        let utf16 = Access::plain(Location::Element(Storage::Byte), Storage::Char);
        let value = match (class, &*method.info().name) {
            ("Object", "<init>") => {
                self.register_finalizer(arguments[0]);
                None
            }
            ("Object", "getClass") => {
                let record = self.class_of(arguments[0]);
                let mirror = self.mirror_of_record(record);
                self.keep_class_of(arguments[0]);
                return Some(Ok(Some(mirror)));
            }
            ("Object", "hashCode") | ("System", "identityHashCode") => {
                return Some(self.identity_hash(method, arguments));
            }
            ("System", "arraycopy") => return Some(self.array_copy(method, arguments)),
            ("System", "nanoTime") => Some(self.compute(Op::Leaf(leaf::NANO_TIME), &[], Kind::Long)),
            ("reflect/Array", "newInstance") => return self.new_array_like(method, arguments),
            ("Class", "isAssignableFrom") => {
                let other = self.null_check(arguments[1]).value;
                let records = [other, arguments[0].value].map(|mirror| self.load_injected(mirror, CLASS_RECORD));
                let answer = self.compute(Op::Pure(leaf::IS_SUBTYPE), &records, Kind::Int);
                self.perform(Op::KeepAlive, &[other]);
                self.perform(Op::KeepAlive, &[arguments[0].value]);
                Some(answer)
            }
            ("Class", "isInstance") => return Some(self.is_instance(arguments[0], arguments[1])),
            ("Thread", "currentThread") => return self.thread_field(offset_of!(ThreadState, current_thread), true),
            ("Thread", "currentCarrierThread") => {
                return self.thread_field(offset_of!(ThreadState, carrier_thread), true);
            }
            ("Thread", "scopedValueCache") => {
                return self.thread_field(offset_of!(ThreadState, scoped_value_cache), false);
            }
            ("ref/Reference", "reachabilityFence") => {
                self.perform(Op::KeepAlive, &values(arguments));
                None
            }
            // The collector stops the world, so looking at a referent needs no barrier.
            ("ref/Reference" | "ref/PhantomReference", "refersTo0") => {
                let referent = self.load_named(arguments[0].value, "java/lang/ref/Reference", "referent").ok()?;
                Some(self.test(Predicate::Equal, referent, arguments[1].value))
            }
            // Their callers have checked the index.
            ("StringUTF16", "getChar") => Some(self.load(utf16, &values(arguments))),
            ("StringUTF16", "putChar") => {
                self.store(utf16, &values(&arguments[..2]), arguments[2].value);
                None
            }
            _ => return None,
        };
        Some(Ok(value.map(Operand::plain)))
    }

    fn thread_field(&mut self, offset: usize, is_non_null: bool) -> Intrinsic {
        let value = self.load(Access::plain(Location::Thread(offset as u32), Storage::Reference), &[]);
        Some(Ok(Some(Operand { is_non_null, ..Operand::plain(value) })))
    }

    pub(super) fn call_native(&mut self, method: Method, arguments: &[Operand]) -> Flow<Option<Operand>> {
        Ok(self.call_symbol(Symbol::Stub(method.into()), method, arguments))
    }

    fn identity_hash(&mut self, method: Method, arguments: &[Operand]) -> Flow<Option<Operand>> {
        self.with_fallback(
            |this, failures| {
                let is_null = this.is_null(arguments[0]);
                this.require(is_null, false, failures)?;
                let offset = this.constant(Const::Long(STATUS_OFFSET.into()));
                let status = this.load(Access::plain(Location::Raw, Storage::Int), &[arguments[0].value, offset]);
                let (tag_mask, tag_bits) = (this.int((1 << STATUS_TAG_BITS) - 1), this.int(STATUS_TAG_BITS as i32));
                let tag = this.arithmetic(Operator::And, status, tag_mask);
                this.require(tag, false, failures)?;
                this.require(status, true, failures)?;
                Ok(Some(Operand::plain(this.arithmetic(Operator::Ushr, status, tag_bits))))
            },
            |this| this.call_native(method, arguments),
        )
    }

    fn is_instance(&mut self, mirror: Operand, object: Operand) -> Flow<Option<Operand>> {
        let origin = &self.function[mirror.value];
        if origin.op == Op::Mirror
            && let Some(Const::Symbol(Symbol::Class(name))) = self.function.constant(origin.arguments[0])
            && let Some(class) = self.catalog.type_named(name.key())
        {
            return Ok(Some(Operand::plain(self.instance_of(object, class, false))));
        }
        self.with_fallback(
            |this, failures| {
                let is_null = this.is_null(object);
                this.require(is_null, false, failures)?;
                let records: [Value; 2] = [this.class_of(object), this.load_injected(mirror.value, CLASS_RECORD)];
                let answer = this.compute(Op::Pure(leaf::IS_SUBTYPE), &records, Kind::Int);
                this.keep_class_of(object);
                this.perform(Op::KeepAlive, &[mirror.value]);
                Ok(Some(Operand::plain(answer)))
            },
            |this| Ok(Some(Operand::plain(this.int(0)))),
        )
    }
}
