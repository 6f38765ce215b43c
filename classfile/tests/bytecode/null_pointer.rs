//! `tests/programs/language/NullMessages.java` compares many more messages with the JVM's.

use jaot_classfile::Instruction::*;
use jaot_classfile::writer::Assembler;
use jaot_classfile::{InvokeKind, Storage, null_pointer_message};

use super::{aload, astore, parse, with_method};

/// The message for the last instruction.
fn message(body: impl FnOnce(&mut Assembler)) -> Option<String> {
    let class = parse(with_method("(JLjava/lang/Object;)V", body));
    let (bci, _) = class.methods[0].code.as_ref()?.instructions().last()?.unwrap();
    null_pointer_message(class, &class.methods[0], bci)
}

#[test]
fn a_parameter_becomes_a_local_once_it_is_written() {
    let unchanged = message(|code| _ = code.emit(aload(2)).emit(Throw));
    assert_eq!(unchanged.unwrap(), r#"Cannot throw exception because "<parameter2>" is null"#);
    let written = message(|code| _ = code.emit(Null).emit(astore(2)).emit(aload(2)).emit(Throw));
    assert_eq!(written.unwrap(), r#"Cannot throw exception because "<local2>" is null"#);
}

#[test]
fn expressions_are_traced_back() {
    let message = message(|code| {
        code.field(GetStatic, "a/B", "table", "[La/B;").emit(Int(300)).emit(ArrayLoad(Storage::Reference));
        code.field(GetField, "a/B", "next", "La/B;").emit(Long(0)).field(PutField, "a/B", "size", "J");
    });
    assert_eq!(message.unwrap(), r#"Cannot assign field "size" because "a.B.table[300].next" is null"#);
}

#[test]
fn an_exception_made_by_the_program_has_none() {
    assert_eq!(message(|code| _ = code.with_class(New, "E").invoke(InvokeKind::Special, "E", "<init>", "()V")), None);
}
