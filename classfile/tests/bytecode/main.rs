//! Classes made with the assembler, fed to everything that reads them.

mod assembler;
mod dataflow;
mod flow;
mod format;
mod null_pointer;
mod verify;

use jaot_classfile::writer::{Assembler, ClassWriter, Label};
use jaot_classfile::{Access, ClassFile, Condition, Instruction, Kind};

const OBJECT: &str = "java/lang/Object";

fn parse(class: ClassWriter) -> &'static ClassFile<'static> {
    Box::leak(Box::new(ClassFile::parse(class.finish().unwrap().leak()).unwrap()))
}

/// A class with one static method.
fn with_method(descriptor: &str, body: impl FnOnce(&mut Assembler)) -> ClassWriter {
    let mut class = ClassWriter::new(Access::SUPER, "Sample", OBJECT);
    class.method(Access::STATIC, "run", descriptor, body);
    class
}

fn labels<const N: usize>(code: &mut Assembler) -> [Label; N] {
    [(); N].map(|()| code.new_label())
}

fn if_zero(target: u16) -> Instruction<'static> {
    Instruction::IfZero(Kind::Int, Condition::Eq, target)
}

fn aload(local: u16) -> Instruction<'static> {
    Instruction::Load(Kind::Reference, local)
}

fn astore(local: u16) -> Instruction<'static> {
    Instruction::Store(Kind::Reference, local)
}
