//! `StringConcatFactory`: measures the result, allocates it once and fills it from the end, with the helpers that the
//! JDK's own strategy calls.

use jaot_classfile::Instruction::*;
use jaot_classfile::InvokeKind::{Special, Static, Virtual};
use jaot_classfile::writer::{Assembler, ClassWriter};
use jaot_classfile::{FieldType, Kind, Operator, StackOp, Storage, modified_utf8};

use super::site::{Site, Variable};
use super::{OBJECT, STRING};

const HELPER: &str = "java/lang/StringConcatHelper";
const ARGUMENT_TAG: u16 = 1;
const CONSTANT_TAG: u16 = 2;
const MAX_ARGUMENT_SLOTS: usize = 200;

/// UTF-16 code units.
pub type Text = Vec<u16>;

pub fn make_concat(site: &Site) -> Option<ClassWriter> {
    let texts = vec![Text::new(); site.method_type.parameters().count() + 1];
    site.arguments.is_empty().then(|| class(site, &texts))?
}

pub fn with_constants(site: &Site) -> Option<ClassWriter> {
    let (&recipe, mut constants) = site.arguments.split_first()?;
    let mut texts = vec![Text::new()];
    for unit in modified_utf8::decode(site.host.pool.string(recipe).ok()?) {
        let text = texts.last_mut()?;
        match unit {
            ARGUMENT_TAG => texts.push(Text::new()),
            CONSTANT_TAG => {
                text.extend(modified_utf8::decode(site.host.pool.string(*constants.split_off_first()?).ok()?))
            }
            _ => text.push(unit),
        }
    }
    constants.is_empty().then(|| class(site, &texts))?
}

fn class(site: &Site, texts: &[Text]) -> Option<ClassWriter> {
    let values: Vec<_> = Variable::parameters(site.method_type, 0).collect();
    let is_regular = matches!(site.method_type.result?.class_name()?, STRING | OBJECT)
        && site.method_type.parameter_slots() <= MAX_ARGUMENT_SLOTS
        && texts.len() == values.len() + 1;
    is_regular.then(|| site.class(|code| return_concatenation(code, texts, &values)))
}

/// Returns a new string in which `values` stand between `texts`, of which there is one more.
pub fn return_concatenation(code: &mut Assembler, texts: &[Text], values: &[Variable]) {
    let is_reference = |value: &Variable| value.ty.kind() == Kind::Reference;
    let pieces = values.len() + texts.iter().filter(|text| !text.is_empty()).count();
    match (values, pieces) {
        ([value], 1) if !is_reference(value) => {
            code.emit(value.load()).invoke(Static, STRING, "valueOf", &format!("({})L{STRING};", parameter(*value)));
        }
        (_, 1 | 2) if values.iter().all(is_reference) => {
            for (position, text) in texts.iter().enumerate() {
                if !text.is_empty() {
                    code.utf16(text.iter().copied());
                }
                if let Some(value) = values.get(position) {
                    code.emit(value.load());
                }
            }
            let name = if pieces == 1 { "newStringOf" } else { "simpleConcat" };
            code.invoke(Static, HELPER, name, &format!("({})L{STRING};", "Ljava/lang/Object;".repeat(pieces)));
        }
        _ => measure_and_fill(code, texts, values),
    }
    code.emit(Return(Some(Kind::Reference)));
}

fn measure_and_fill(code: &mut Assembler, texts: &[Text], values: &[Variable]) {
    let values: Vec<_> = values.iter().map(|&value| stringify(code, value)).collect();
    let (suffix, prefixes) = texts.split_last().expect("there is one more text than there are values");
    let (index, coder, buffer) =
        (code.new_local(Kind::Int), code.new_local(Kind::Int), code.new_local(Kind::Reference));

    code.emit(Int(texts.iter().flatten().any(|&unit| unit > 0xff).into()));
    for value in &values {
        match value.ty.storage() {
            Storage::Char => code.emit(value.load()).invoke(Static, HELPER, "stringCoder", "(C)B"),
            Storage::Reference => code.emit(value.load()).invoke(Virtual, STRING, "coder", "()B"),
            _ => continue,
        };
        code.emit(Arithmetic(Kind::Int, Operator::Or));
    }
    code.emit(Store(Kind::Int, coder));

    code.emit(Int(texts.iter().map(Vec::len).sum::<usize>() as i32));
    for &value in &values {
        code.emit(value.load()).invoke(Static, HELPER, "stringSize", &format!("(I{})I", parameter(value)));
    }
    code.emit(Int(suffix.len() as i32)).emit(Arithmetic(Kind::Int, Operator::Sub)).emit(Store(Kind::Int, index));

    code.utf16(suffix.iter().copied()).emit(Load(Kind::Int, index)).emit(Load(Kind::Int, coder));
    code.invoke(Static, HELPER, "newArrayWithSuffix", "(Ljava/lang/String;IB)[B").emit(Store(Kind::Reference, buffer));
    code.emit(Load(Kind::Int, index));
    for (prefix, &value) in prefixes.iter().zip(&values).rev() {
        code.emit(Load(Kind::Int, coder)).emit(Load(Kind::Reference, buffer));
        code.emit(value.load()).utf16(prefix.iter().copied());
        code.invoke(Static, HELPER, "prepend", &format!("(IB[B{}L{STRING};)I", parameter(value)));
    }
    code.emit(Stack(StackOp::Pop)).with_class(New, STRING).emit(Stack(StackOp::Dup));
    code.emit(Load(Kind::Reference, buffer)).emit(Load(Kind::Int, coder)).invoke(Special, STRING, "<init>", "([BB)V");
}

/// Replaces a value whose length cannot be told beforehand by a string that is not null.
fn stringify<'a>(code: &mut Assembler, value: Variable<'a>) -> Variable<'a> {
    let descriptor = match value.ty.kind() {
        Kind::Int | Kind::Long => return value,
        Kind::Float | Kind::Double => value.ty.descriptor(),
        Kind::Reference => "Ljava/lang/Object;",
    };
    code.emit(value.load()).invoke(Static, HELPER, "stringOf", &format!("({descriptor})L{STRING};"));
    Variable::store(code, FieldType::parse("Ljava/lang/String;").expect("the descriptor is well formed"))
}

/// The descriptor of the overload that takes this value.
fn parameter(value: Variable<'_>) -> &str {
    if matches!(value.ty.storage(), Storage::Byte | Storage::Short) { "I" } else { value.ty.descriptor() }
}
