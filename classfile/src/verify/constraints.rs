//! The static constraints on code (JVMS 4.9.1), which hold whether or not it is reachable.

use crate::error::require;
use crate::{ClassFile, Code, Constant, FormatError, Instruction, InvokeKind, Result};

pub fn check(class: &ClassFile, code: &Code) -> Result<()> {
    let mut is_boundary = vec![false; code.bytecode.len() + 1];
    is_boundary[code.bytecode.len()] = true;
    for decoded in code.instructions() {
        let (bci, instruction) = decoded?;
        is_boundary[usize::from(bci)] = true;
        check_operands(class, code, bci, instruction).map_err(|error| error.at(bci))?;
    }
    let mut bounds = code.handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.target]);
    require(bounds.all(|bci| is_boundary[usize::from(bci)]), "the exception table points into an instruction")
}

fn check_operands(class: &ClassFile, code: &Code, bci: u16, instruction: Instruction) -> Result<()> {
    use Instruction::*;
    let pool = &class.pool;
    let encoding = &code.bytecode[usize::from(bci)..];
    let constant_is =
        |holds, index, expected| if holds { Ok(()) } else { Err(FormatError::BadConstant { index, expected }) };
    if let Some((kind, local)) = instruction.local() {
        return require(usize::from(local) + kind.slots() <= code.max_locals.into(), "illegal local variable number");
    }
    match instruction {
        Constant { index, .. } if class.major_version < 49 => {
            constant_is(!matches!(pool.get(index), self::Constant::Class { .. }), index, "loadable in this version")
        }
        Switch(switch) => {
            let padding = &encoding[1..4 - usize::from(bci) % 4];
            require(
                class.major_version >= 51 || padding.iter().all(|&byte| byte == 0),
                "a switch is not padded with zeros",
            )?;
            require(switch.cases().is_sorted_by(|a, b| a.0 < b.0), "the keys of a switch are out of order")
        }
        GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => {
            constant_is(matches!(pool.get(index), self::Constant::Field { .. }), index, "a field")?;
            constant_is(!pool.member(index)?.class.starts_with('['), index, "a field of a class")
        }
        Invoke(kind, index) => {
            let suits = match pool.get(index) {
                self::Constant::Method { .. } => kind != InvokeKind::Interface,
                self::Constant::InterfaceMethod { .. } => {
                    kind == InvokeKind::Interface || kind != InvokeKind::Virtual && class.major_version >= 52
                }
                _ => false,
            };
            constant_is(suits, index, "a method of the right kind")?;
            let name = pool.member(index)?.name;
            require(
                !name.starts_with('<') || (kind, name) == (InvokeKind::Special, "<init>"),
                "illegal call of an initializer",
            )?;
            let is_counted = kind != InvokeKind::Interface
                || usize::from(encoding[3]) == instruction.stack_effect(pool)?.pops && encoding[4] == 0;
            require(is_counted, "the operands of invokeinterface do not match its descriptor")
        }
        InvokeDynamic(index) => {
            constant_is(matches!(pool.get(index), self::Constant::InvokeDynamic { .. }), index, "a call site")?;
            require(!pool.dynamic(index)?.name.starts_with('<'), "illegal call of an initializer")?;
            require(encoding[3..5] == [0, 0], "the last operands of invokedynamic are not zero")
        }
        New(index) => constant_is(!pool.class_name(index)?.starts_with('['), index, "a class that new can make"),
        NewReferenceArray(index) | NewMultiArray { class: index, .. } | CheckCast(index) | InstanceOf(index) => {
            pool.class_name(index).map(drop)
        }
        _ => Ok(()),
    }
}
