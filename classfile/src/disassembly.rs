//! Instructions as text: the specification's mnemonics, with constants spelled out.

use std::fmt::Write;

use crate::frames::Reference;
use crate::{ClassFile, Code, Constant, FieldType, FormatError, Instruction, MethodType, Result, modified_utf8};

/// In order of opcode.
const MNEMONICS: &str = "\
    nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0 lconst_1 fconst_0 \
    fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w iload lload fload dload aload iload_0 iload_1 \
    iload_2 iload_3 lload_0 lload_1 lload_2 lload_3 fload_0 fload_1 fload_2 fload_3 dload_0 dload_1 dload_2 dload_3 \
    aload_0 aload_1 aload_2 aload_3 iaload laload faload daload aaload baload caload saload istore lstore fstore \
    dstore astore istore_0 istore_1 istore_2 istore_3 lstore_0 lstore_1 lstore_2 lstore_3 fstore_0 fstore_1 fstore_2 \
    fstore_3 dstore_0 dstore_1 dstore_2 dstore_3 astore_0 astore_1 astore_2 astore_3 iastore lastore fastore dastore \
    aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap iadd ladd fadd dadd isub \
    lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem lrem frem drem ineg lneg fneg dneg ishl lshl ishr \
    lshr iushr lushr iand land ior lor ixor lxor iinc i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s \
    lcmp fcmpl fcmpg dcmpl dcmpg ifeq ifne iflt ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt \
    if_icmple if_acmpeq if_acmpne goto jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn areturn \
    return getstatic putstatic getfield putfield invokevirtual invokespecial invokestatic invokeinterface \
    invokedynamic new newarray anewarray arraylength athrow checkcast instanceof monitorenter monitorexit wide \
    multianewarray ifnull ifnonnull goto_w jsr_w";

/// The instruction at `bci`, without the cases of a switch. Classes are named without their packages.
pub fn disassemble(class: &ClassFile, code: &Code, bci: u16) -> Result<String> {
    use Instruction::*;
    let (instruction, next) = Instruction::decode(code.bytecode, bci)?;
    let encoding = &code.bytecode[usize::from(bci)..usize::from(next)];
    let mnemonic = |byte: usize| MNEMONICS.split(' ').nth(encoding[byte].into()).unwrap_or_default();
    let name = if mnemonic(0) == "wide" { format!("wide {}", mnemonic(1)) } else { mnemonic(0).to_owned() };
    let operands = match instruction {
        _ if encoding.len() == 1 => return Ok(name),
        Int(value) => value.to_string(),
        Load(_, local) | Store(_, local) | Ret(local) => local.to_string(),
        Increment { local, by } => format!("{local}, {by}"),
        If(.., target) | IfZero(.., target) | Goto(target) | Jsr(target) => target.to_string(),
        NewPrimitiveArray(element) => element.keyword().to_owned(),
        NewMultiArray { class: index, dimensions } => format!("{}, {dimensions}", constant(class, index)?),
        Constant { index, .. }
        | GetStatic(index)
        | PutStatic(index)
        | GetField(index)
        | PutField(index)
        | Invoke(_, index)
        | InvokeDynamic(index)
        | New(index)
        | NewReferenceArray(index)
        | CheckCast(index)
        | InstanceOf(index) => constant(class, index)?,
        _ => return Ok(name),
    };
    Ok(format!("{name} {operands}"))
}

fn constant(class: &ClassFile, index: u16) -> Result<String> {
    let pool = &class.pool;
    let member = |index| {
        let member = pool.member(index)?;
        Ok(format!("{:#}.{}{}", Reference::named(member.class)?, member.name, signature(member.descriptor)?))
    };
    Ok(match pool.get(index) {
        Constant::Integer(value) => value.to_string(),
        Constant::Long(value) => format!("{value}L"),
        Constant::Float(value) => format!("{value:?}f"),
        Constant::Double(value) => format!("{value:?}"),
        Constant::String { .. } => string_literal(pool.string(index)?),
        Constant::Class { .. } => format!("{:#}", Reference::named(pool.class_name(index)?)?),
        Constant::Field { .. } | Constant::Method { .. } | Constant::InterfaceMethod { .. } => member(index)?,
        Constant::MethodType { descriptor } => signature(pool.utf8(descriptor)?)?,
        Constant::MethodHandle { kind, member: target } => format!("{kind:?} {}", member(target)?),
        Constant::Dynamic { .. } | Constant::InvokeDynamic { .. } => {
            let site = pool.dynamic(index)?;
            let bootstrap = class.bootstrap_methods.get(usize::from(site.bootstrap));
            let (_, bootstrap) = pool.method_handle(bootstrap.map_or(0, |bootstrap| bootstrap.handle))?;
            format!("{}{} by {:#}", site.name, signature(site.descriptor)?, Reference::named(bootstrap.class)?)
        }
        _ => return Err(FormatError::BadConstant { index, expected: "an operand" }),
    })
}

/// `(int, String): void` for a method, and `: int` for a field.
fn signature(descriptor: &str) -> Result<String> {
    let name = |ty: FieldType| match ty.class_name() {
        Some(class) => Reference::named(class).map(|class| format!("{class:#}")),
        None => Ok(ty.storage().keyword().to_owned()),
    };
    if !descriptor.starts_with('(') {
        return Ok(format!(": {}", name(FieldType::parse(descriptor)?)?));
    }
    let method = MethodType::parse(descriptor)?;
    let parameters = method.parameters().map(name).collect::<Result<Vec<_>>>()?;
    Ok(format!("({}): {}", parameters.join(", "), method.result.map_or(Ok("void".to_owned()), name)?))
}

fn string_literal(bytes: &[u8]) -> String {
    let mut literal = String::from('"');
    for decoded in char::decode_utf16(modified_utf8::decode(bytes)) {
        _ = match decoded {
            Ok('\'') => write!(literal, "'"),
            Ok(character) => write!(literal, "{}", character.escape_debug()),
            Err(lone) => write!(literal, "\\u{{{:x}}}", lone.unpaired_surrogate()),
        };
    }
    literal + "\""
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bytecode::LAST_OPCODE;

    #[test]
    fn every_opcode_has_a_mnemonic() {
        let mnemonics: Vec<_> = MNEMONICS.split(' ').collect();
        assert_eq!(mnemonics.len(), usize::from(LAST_OPCODE) + 1);
        assert_eq!([mnemonics[0x60], mnemonics[0x94], mnemonics[0xb1]], ["iadd", "lcmp", "return"]);
    }
}
