use jaot_classfile::Instruction::{self, *};
use jaot_classfile::{InvokeKind, Kind, Storage};

use super::{labels, parse, with_method};

#[test]
fn instructions_survive_encoding() {
    let opcodes: Vec<_> = (0..=u8::MAX).collect();
    let without_operands = opcodes.chunks(1).filter_map(|opcode| Some(Instruction::decode(opcode, 0).ok()?.0));
    let mut instructions: Vec<_> = without_operands.collect();
    instructions.extend([-32768, -129, -128, -2, 6, 127, 128, 32767].map(Int));
    instructions.extend(
        [4, 255, 256].into_iter().flat_map(|local| [Load(Kind::Long, local), Store(Kind::Float, local), Ret(local)]),
    );
    instructions.extend([(255, -128), (256, 0), (0, 128)].map(|(local, by)| Increment { local, by }));
    instructions.extend([(255, false), (256, false), (1, true)].map(|(index, wide)| Constant { index, wide }));
    instructions.extend(Storage::PRIMITIVES.map(NewPrimitiveArray));

    let class =
        parse(with_method("()V", |code| instructions.iter().for_each(|&instruction| _ = code.emit(instruction))));
    let decoded = class.methods[0].code.as_ref().unwrap().instructions().map(|decoded| decoded.unwrap().1);
    assert_eq!(decoded.collect::<Vec<_>>(), instructions);
}

#[test]
fn frames_are_measured() {
    let class = parse(with_method("(JI)V", |code| {
        code.emit(Long(7)).emit(Int(1)).invoke(InvokeKind::Static, "Other", "mix", "(JI)D");
        let local = code.new_local(Kind::Double);
        code.emit(Store(Kind::Double, local)).emit(Return(None));
    }));
    let code = class.methods[0].code.as_ref().unwrap();
    assert_eq!((code.max_stack, code.max_locals), (3, 5));
}

#[test]
fn what_does_not_fit_is_an_error() {
    let far = with_method("()V", |code| {
        let [end] = labels(code);
        code.jump(Goto, end);
        (0..40_000).for_each(|_| _ = code.emit(Nop));
        code.bind(end).emit(Return(None));
    });
    assert_eq!(far.finish().unwrap_err().to_string(), "a branch is too long");
    assert!(with_method("()V", |code| _ = code.string(&"é".repeat(40_000))).finish().is_err());
}
