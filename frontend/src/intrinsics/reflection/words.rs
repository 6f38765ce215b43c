//! Values of a type that is known only at run time, as boxes and as the [words](jaot_abi::reflection) of a call.

use std::mem::offset_of;

use jaot_abi::reflection::TypeCode;
use jaot_abi::thread::ThreadState;
use jaot_classfile::{Kind, Storage};
use jaot_ir::{Block, Builtin, Const, Op, Value};

use crate::builder::{Address, Builder, thread_access};
use crate::operand::{Operand, given, giving};
use crate::{Class, Stop, Translated};

/// The order in which a box's class is tested for.
const COMMONEST_FIRST: [Storage; 8] = {
    use Storage::*;
    [Int, Long, Boolean, Double, Float, Char, Short, Byte]
};

/// The cases of a switch on a [`TypeCode`].
pub fn cases(types: impl IntoIterator<Item = Storage>) -> impl Iterator<Item = (i32, Storage)> {
    types.into_iter().map(|storage| (TypeCode::of(Some(storage)).0, storage))
}

pub fn all_types() -> impl Iterator<Item = Storage> {
    Storage::PRIMITIVES.into_iter().chain([Storage::Reference])
}

/// The thread's [`Arguments`](jaot_abi::reflection::Arguments).
pub fn argument_words<C: Class>(code: &mut Builder<C>) -> Address {
    let address = code.load(thread_access(offset_of!(ThreadState, arguments_address), Storage::Long), &[]);
    code.address_from(address)
}

/// The word of a reference holds until the next safepoint.
pub fn word_of<C: Class>(code: &mut Builder<C>, value: Value) -> Value {
    match code.function.kind(value) {
        Kind::Long => value,
        Kind::Int => code.compute(Op::Convert(Storage::Long), &[value], Kind::Long),
        Kind::Double => reinterpret(code, value, Kind::Long),
        Kind::Reference => code.whole_address(value),
        Kind::Float => {
            let bits = reinterpret(code, value, Kind::Int);
            word_of(code, bits)
        }
    }
}

pub fn value_in<C: Class>(code: &mut Builder<C>, word: Value, kind: Kind) -> Value {
    match kind {
        Kind::Long => word,
        Kind::Int => code.compute(Op::Convert(Storage::Int), &[word], Kind::Int),
        Kind::Double => reinterpret(code, word, Kind::Double),
        Kind::Reference => code.object_at(word),
        Kind::Float => {
            let bits = value_in(code, word, Kind::Int);
            reinterpret(code, bits, Kind::Float)
        }
    }
}

fn reinterpret<C: Class>(code: &mut Builder<C>, value: Value, kind: Kind) -> Value {
    code.compute(Op::Builtin(Builtin::Reinterpret), &[value], kind)
}

/// The object for a word of the type whose [`TypeCode`] is `sort`: a box from `valueOf`, the reference itself, or null for `void`.
pub fn box_word<C: Class>(code: &mut Builder<C>, word: Value, sort: Value) -> Translated<Value> {
    let boxed = |code: &mut Builder<C>, storage: Storage| {
        let value = value_in(code, word, storage.kind());
        let Some(wrapper) = storage.wrapper() else { return giving(value) };
        let (class, descriptor) = (code.core_class(wrapper), format!("({})L{wrapper};", storage.letter()));
        let value_of = class.declared_method("valueOf", &descriptor).ok_or(Stop::Untranslatable)?;
        code.initialize_if_eager(class);
        Ok(code.call_method(value_of, &[Operand::plain(value)]))
    };
    code.choose(sort, cases(all_types()), boxed, |code| giving(code.constant(Const::Null))).map(given)
}

/// The value in a box of this primitive type, which is not null.
pub fn unbox<C: Class>(code: &mut Builder<C>, object: Value, storage: Storage) -> Translated<Value> {
    code.load_named(object, storage.wrapper().ok_or(Stop::Untranslatable)?, "value")
}

/// The word for the primitive type whose [`TypeCode`] is `sort`, if the object is a box whose value widens to that type.
pub fn unbox_widening<C: Class>(
    code: &mut Builder<C>,
    object: Operand<C>,
    sort: Value,
    failures: &mut Vec<Block>,
) -> Translated<Value> {
    let is_null = code.is_null(object);
    code.require(is_null, false, failures)?;
    let mut outcomes = Vec::new();
    for from in COMMONEST_FIRST {
        let is_box = code.has_class(object, code.core_type(from.wrapper().expect("it is primitive")));
        let [Some(yes), Some(no)] = code.branch(is_box, None) else { unreachable!("the class is not known") };
        code.block = yes;
        let value = unbox(code, object.value, from)?;
        let widen = |code: &mut Builder<C>, to: Storage| {
            let is_same = from.kind() == to.kind();
            let widened = if is_same { value } else { code.compute(Op::Convert(to), &[value], to.kind()) };
            giving(word_of(code, widened))
        };
        let refuse = |code: &mut Builder<C>| {
            failures.push(code.block);
            Err(Stop::DeadEnd)
        };
        let word = code.choose(sort, cases(all_types().filter(|&to| from.widens_to(to))), widen, refuse)?;
        outcomes.push(code.outcome(word));
        code.block = no;
    }
    failures.push(code.block);
    code.merge_outcomes(outcomes).map(given)
}
