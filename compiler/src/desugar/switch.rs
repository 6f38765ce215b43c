//! `SwitchBootstraps`: finds the first label, from a restart index on, that matches the selector of a pattern switch.

use jaot_classfile::Instruction::*;
use jaot_classfile::InvokeKind::{Static, Virtual};
use jaot_classfile::writer::{Assembler, ClassWriter, Label};
use jaot_classfile::{Condition, Constant, HandleKind, Instruction, Kind, StackOp, modified_utf8};

use super::STRING;
use super::site::{Site, bootstrap_call};

const SELECTOR: Instruction = Load(Kind::Reference, 0);
const RESTART: Instruction = Load(Kind::Int, 1);

enum Case<'a> {
    Class(&'a str),
    /// In modified UTF-8.
    String(&'a [u8]),
    Integer(i32),
    /// Matched by name, since the constant may have been removed since the switch was compiled.
    Enum {
        class: String,
        name: &'a str,
    },
}

pub fn type_switch(site: &Site) -> Option<ClassWriter> {
    let pool = &site.host.pool;
    class(site, |label| match pool.get(label) {
        Constant::Class { .. } => pool.class_name(label).ok().map(Case::Class),
        Constant::String { .. } => pool.string(label).ok().map(Case::String),
        Constant::Integer(value) => Some(Case::Integer(value)),
        _ => {
            let &[class, name] = factory_arguments(site, label, "java/lang/Enum$EnumDesc")? else { return None };
            let &[class] = factory_arguments(site, class, "java/lang/constant/ClassDesc")? else { return None };
            Some(Case::Enum { class: site.text(class)?.replace('.', "/"), name: site.text(name)? })
        }
    })
}

pub fn enum_switch(site: &Site) -> Option<ClassWriter> {
    let selector = site.method_type.parameters().next()?.class_name()?;
    class(site, |label| match site.text(label) {
        Some(name) => Some(Case::Enum { class: selector.to_owned(), name }),
        None => (site.host.pool.class_name(label) == Ok(selector)).then_some(Case::Class(selector)),
    })
}

/// The arguments of a dynamic constant that `javac` wrote to mean `class.of(arguments)`.
fn factory_arguments<'a>(site: &Site<'a>, constant: u16, class: &str) -> Option<&'a [u16]> {
    let pool = &site.host.pool;
    let Constant::Dynamic { bootstrap, .. } = pool.get(constant) else { return None };
    let (bootstrap, arguments) = bootstrap_call(site.host, bootstrap)?;
    let (&factory, arguments) = arguments.split_first()?;
    let (kind, factory) = pool.method_handle(factory).ok()?;
    let is_invocation = (bootstrap.class, bootstrap.name) == ("java/lang/invoke/ConstantBootstraps", "invoke");
    (is_invocation && (kind, factory.class, factory.name) == (HandleKind::InvokeStatic, class, "of"))
        .then_some(arguments)
}

fn class<'a>(site: &Site, case: impl Fn(u16) -> Option<Case<'a>>) -> Option<ClassWriter> {
    let selector = site.method_type.parameters().next().filter(|selector| selector.kind() == Kind::Reference)?;
    let cases = site.arguments.iter().map(|&label| case(label)).collect::<Option<Vec<_>>>()?;
    (site.descriptor == format!("({}I)I", selector.descriptor())).then(|| site.class(|code| search(code, &cases)))
}

/// Returns the position of the case, their number if none matches, or -1 for null.
fn search(code: &mut Assembler, cases: &[Case]) {
    let count = cases.len() as i32;
    code.emit(RESTART).emit(Int(count + 1));
    code.invoke(Static, "java/util/Objects", "checkIndex", "(II)I").emit(Stack(StackOp::Pop));
    let not_null = code.new_label();
    code.emit(SELECTOR).jump(|to| IfZero(Kind::Reference, Condition::Ne, to), not_null);
    code.emit(Int(-1)).emit(Return(Some(Kind::Int)));

    let entries: Vec<_> = (0..=count).map(|position| (position, code.new_label())).collect();
    let no_match = entries[cases.len()].1;
    code.bind(not_null).emit(RESTART).switch(&entries[..cases.len()], no_match);
    for (case, &[(position, entry), (_, next)]) in cases.iter().zip(entries.array_windows()) {
        test(code.bind(entry), case, next);
        code.emit(Int(position)).emit(Return(Some(Kind::Int)));
    }
    code.bind(no_match).emit(Int(count)).emit(Return(Some(Kind::Int)));
}

/// Goes on if the selector matches, and else to `next`.
fn test(code: &mut Assembler, case: &Case, next: Label) {
    let if_false = |to| IfZero(Kind::Int, Condition::Eq, to);
    let narrow = |code: &mut Assembler, class: &str, otherwise: Label| {
        code.emit(SELECTOR).with_class(InstanceOf, class).jump(if_false, otherwise);
        code.emit(SELECTOR).with_class(CheckCast, class);
    };
    match case {
        Case::Class(class) => code.emit(SELECTOR).with_class(InstanceOf, class).jump(if_false, next),
        Case::String(text) => {
            code.utf16(modified_utf8::decode(text)).emit(SELECTOR);
            code.invoke(Virtual, STRING, "equals", "(Ljava/lang/Object;)Z").jump(if_false, next)
        }
        Case::Integer(value) => {
            let (not_number, compare) = (code.new_label(), code.new_label());
            narrow(code, "java/lang/Number", not_number);
            code.invoke(Virtual, "java/lang/Number", "intValue", "()I").jump(Goto, compare);
            narrow(code.bind(not_number), "java/lang/Character", next);
            code.invoke(Virtual, "java/lang/Character", "charValue", "()C");
            code.bind(compare).emit(Int(*value)).jump(|to| If(Kind::Int, Condition::Ne, to), next)
        }
        Case::Enum { class, name } => {
            narrow(code, class, next);
            code.invoke(Virtual, "java/lang/Enum", "name", "()Ljava/lang/String;").string(name);
            code.invoke(Virtual, STRING, "equals", "(Ljava/lang/Object;)Z").jump(if_false, next)
        }
    };
}
