//! What the entries of the constant pool may refer to (JVMS 4.4).

use super::Names;
use super::version::{JAVA_1_4, JAVA_7, JAVA_8, JAVA_11};
use crate::error::require;
use crate::{ClassFile, Constant, FormatError, HandleKind, Result, modified_utf8};

pub fn check(class: &ClassFile) -> Result<()> {
    class.pool.entries().try_for_each(|(index, constant)| check_constant(class, index, constant))?;
    for bootstrap in &class.bootstrap_methods {
        class.pool.method_handle(bootstrap.handle)?;
        if let Some(&index) = bootstrap.arguments.iter().find(|&&index| !is_loadable(class.pool.get(index))) {
            return Err(FormatError::BadConstant { index, expected: "loadable" });
        }
    }
    Ok(())
}

fn check_constant(class: &ClassFile, index: u16, constant: Constant) -> Result<()> {
    use Constant::*;
    let (pool, version, names) = (&class.pool, class.major_version, Names::of(class));
    let first_version = match constant {
        MethodHandle { .. } | MethodType { .. } | InvokeDynamic { .. } => JAVA_7,
        Dynamic { .. } => JAVA_11,
        _ => 0,
    };
    require(version >= first_version, format_args!("constant #{index} is too new for class file version {version}"))?;
    let is = |holds, expected| if holds { Ok(()) } else { Err(FormatError::BadConstant { index, expected }) };
    match constant {
        Utf8(bytes) if version >= JAVA_1_4 && !bytes.is_ascii() => {
            is(modified_utf8::encode(modified_utf8::decode(bytes)) == bytes, "text in its shortest form")
        }
        Unusable | Utf8(_) | Integer(_) | Float(_) | Long(_) | Double(_) => Ok(()),
        Class { name } => names.check_class(pool.utf8(name)?),
        String { text } => pool.utf8_bytes(text).map(drop),
        NameAndType { .. } => match pool.name_and_type(index)? {
            (name, descriptor) if descriptor.starts_with('(') => names.check_method(name, descriptor),
            (name, descriptor) => names.check_field(name, descriptor),
        },
        Field { .. } => is(!pool.member(index)?.descriptor.starts_with('('), "a well-formed field"),
        Method { .. } | InterfaceMethod { .. } => {
            let method = pool.member(index)?;
            is(
                method.descriptor.starts_with('(') && (method.is_interface || method.name != "<clinit>"),
                "a well-formed method",
            )
        }
        MethodType { descriptor } => names.check_method_type(pool.utf8(descriptor)?).map(drop),
        MethodHandle { kind, member } => {
            use HandleKind::*;
            let suits = match (kind, pool.get(member)) {
                (GetField | GetStatic | PutField | PutStatic, member) => matches!(member, Field { .. }),
                (InvokeStatic | InvokeSpecial, InterfaceMethod { .. }) => version >= JAVA_8,
                (InvokeInterface, member) => matches!(member, InterfaceMethod { .. }),
                (_, member) => matches!(member, Method { .. }),
            };
            let name = pool.member(member)?.name;
            let is_field = matches!(pool.get(member), Field { .. });
            is(suits && (is_field || (name == "<init>") == (kind == NewInvokeSpecial)), "a well-formed method handle")
        }
        Dynamic { bootstrap, .. } | InvokeDynamic { bootstrap, .. } => {
            let is_call = pool.dynamic(index)?.descriptor.starts_with('(');
            is(is_call == matches!(constant, InvokeDynamic { .. }), "of a suitable type")?;
            is(usize::from(bootstrap) < class.bootstrap_methods.len(), "backed by a bootstrap method")
        }
        Module { .. } | Package { .. } => is(false, "allowed in a class"),
    }
}

fn is_loadable(constant: Constant) -> bool {
    use Constant::*;
    matches!(
        constant,
        Integer(_)
            | Float(_)
            | Long(_)
            | Double(_)
            | Class { .. }
            | String { .. }
            | MethodHandle { .. }
            | MethodType { .. }
            | Dynamic { .. }
    )
}
