//! Making and copying arrays, and the [kernels](jaot_abi::kernels) that work on them.

use jaot_abi::calls::leaf;
use jaot_abi::jdk::CLASS_RECORD;
use jaot_abi::kernels::{self, DECLINED};
use jaot_abi::object::{ELEMENTS_OFFSET, size_shift};
use jaot_classfile::{FieldType, Kind, Operator, Storage};

use super::Intrinsic;
use crate::classes::{ArrayType, Method, Type};
use crate::translate::emit::values;
use crate::translate::heat::Heat;
use crate::translate::state::Operand;
use crate::translate::{Flow, Translator};
use jaot_ir::{Block, Const, Op, Predicate, Symbol, Value};

impl Translator<'_> {
    pub(super) fn kernel(&mut self, method: Method, arguments: &[Operand]) -> Intrinsic {
        let kernel = kernels::find(method.class.name(), &method.info().name, &method.info().descriptor)?;
        let fast = |this: &mut Self, failures: &mut Vec<Block>| {
            let mut passed = values(arguments);
            if let Some(field) = kernel.field {
                passed[0] = this.load_named(passed[0], kernel.class, field)?;
            }
            let (result, declined) = (this.compute(Op::Leaf(kernel.symbol), &passed, Kind::Int), this.int(DECLINED));
            let has_declined = this.test(Predicate::Equal, result, declined);
            this.require(has_declined, false, failures)?;
            Ok(match method.info().method_type().result.map(FieldType::kind) {
                Some(Kind::Reference) => arguments.last().copied(),
                kind => kind.map(|_| Operand::plain(result)),
            })
        };
        let slow = |this: &mut Self| Ok(this.call_symbol(Symbol::Method(method.into()), method, arguments));
        Some(self.with_fallback(fast, slow))
    }

    /// `Array.newInstance`, where `Arrays` makes an array of a class whose component it has just asked for.
    pub(super) fn new_array_like(&mut self, method: Method, arguments: &[Operand]) -> Intrinsic {
        let origin = self.function[arguments[0].value].clone();
        let is_for_copy = self.scope.method.class.name() == "java/util/Arrays";
        let asks_component = self.named_access("java/lang/Class", "componentType").map(Op::Load) == Ok(origin.op);
        (is_for_copy && asks_component).then(|| {
            let objects = self.catalog.type_named("[Ljava/lang/Object;").expect("the JDK has Object");
            let (record, expected) = (self.load_injected(origin.arguments[0], CLASS_RECORD), self.record(objects));
            self.with_fallback(
                |this, failures| {
                    let holds_references = this.compute(Op::Pure(leaf::IS_SUBTYPE), &[record, expected], Kind::Int);
                    this.require(holds_references, true, failures)?;
                    let array =
                        this.compute(Op::NewArray(Storage::Reference), &[record, arguments[1].value], Kind::Reference);
                    this.perform(Op::KeepAlive, &[origin.arguments[0]]);
                    Ok(Some(Operand::plain(array).of_type(objects).non_null()))
                },
                |this| Ok(this.call_symbol(Symbol::Method(method.into()), method, arguments)),
            )
        })
    }

    pub(super) fn array_copy(&mut self, method: Method, arguments: &[Operand]) -> Flow<Option<Operand>> {
        let primitives = |operand: Operand| match operand.bound {
            Some(Type::Array(array)) if array.component.is_none() => Some(array.element),
            _ => None,
        };
        let element = primitives(arguments[0]).filter(|&element| primitives(arguments[2]) == Some(element));
        let is_worth_inlining = self.local_heat() >= Heat::Warm;
        self.with_fallback(
            |this, failures| match element.filter(|_| is_worth_inlining) {
                Some(element) => this.copy_primitives(element, arguments, failures).map(|()| None),
                None => {
                    let copied = this.compute(Op::Leaf(leaf::ARRAY_COPY), &values(arguments), Kind::Int);
                    this.require(copied, true, failures).map(|()| None)
                }
            },
            |this| this.call_native(method, arguments),
        )
    }

    fn copy_primitives(&mut self, element: Storage, arguments: &[Operand], failures: &mut Vec<Block>) -> Flow {
        let (count, zero) = (arguments[4].value, self.int(0));
        let starts = self.arithmetic(Operator::Or, arguments[1].value, arguments[3].value);
        let all = self.arithmetic(Operator::Or, starts, count);
        let is_negative = self.test(Predicate::Less, all, zero);
        self.require(is_negative, false, failures)?;
        let mut addresses = Vec::new();
        for (array, start) in [(arguments[2], arguments[3].value), (arguments[0], arguments[1].value)] {
            let is_null = self.is_null(array);
            self.require(is_null, false, failures)?;
            let (length, end) = (self.length(array.value), self.arithmetic(Operator::Add, start, count));
            let is_beyond = self.test(Predicate::Below, length, end);
            self.require(is_beyond, false, failures)?;
            let (offset, header) = (self.in_bytes(start, element), self.constant(Const::Long(ELEMENTS_OFFSET.into())));
            addresses.extend([array.value, self.arithmetic(Operator::Add, offset, header)]);
        }
        addresses.push(self.in_bytes(count, element));
        self.perform(Op::Move, &addresses);
        Ok(())
    }

    fn in_bytes(&mut self, count: Value, element: Storage) -> Value {
        let (wide, shift) =
            (self.compute(Op::Convert(Storage::Long), &[count], Kind::Long), self.int(size_shift(element) as i32));
        self.arithmetic(Operator::Shl, wide, shift)
    }

    pub(in crate::translate) fn clone_array(&mut self, original: Operand, class: &'static ArrayType) -> Operand {
        let original = original.of_type(Type::Array(class));
        let (record, length, zero) = (self.class_of(original), self.length(original.value), self.int(0));
        let copy = self.compute(Op::NewArray(class.element), &[record, length], Kind::Reference);
        self.compute(Op::Leaf(leaf::ARRAY_COPY), &[original.value, zero, copy, zero, length], Kind::Int);
        Operand { value: copy, ..original }
    }

    /// `Unsafe.allocateUninitializedArray`, which `java.lang` calls only for bytes and with a checked length.
    pub(super) fn new_string_bytes(&mut self, arguments: &[Operand]) -> Intrinsic {
        let type_field = self.named_access("java/lang/Byte", "TYPE").map(Op::Load);
        let is_for_string = self.scope.method.class.name() == "java/lang/StringConcatHelper";
        (is_for_string && type_field == Ok(self.function[arguments[1].value].op))
            .then(|| Ok(Some(self.new_array(self.primitive_array(Storage::Byte), arguments[2].value))))
    }
}
