//! What the JDK's class initialisers ask of the VM. Answered here, it spares each run the reading of their class files.

use jaot_abi::linking::Method;
use jaot_ir::{Const, Symbol};

use super::Intrinsic;
use crate::Class;
use crate::builder::Builder;
use crate::operand::Operand;
use jaot_abi::linking::Field;

pub fn expand<C: Class>(code: &mut Builder<C>, method: Method<C>, arguments: &[Operand<C>]) -> Intrinsic<C> {
    let constant = match (method.class.name(), &*method.info().name) {
        // These serve only HotSpot's archive and its tools, or bind natives that this runtime finds by name.
        ("jdk/internal/misc/CDS", "initializeFromArchive") => None,
        ("java/lang/VirtualThread", name) if name.starts_with("notifyJvmti") => None,
        (class, "registerNatives" | "initIDs")
            if is_in_core(class) && method.info().code.is_none() && arguments.is_empty() =>
        {
            None
        }
        ("java/lang/Class", "desiredAssertionStatus")
            if code.mirrored_type(arguments[0].value)?.class()?.is_library() =>
        {
            Some(Const::Int(0))
        }
        ("jdk/internal/misc/Unsafe", "objectFieldOffset") if arguments.len() == 3 => {
            let class = code.mirrored_type(arguments[1].value)?.class()?;
            let Const::Symbol(Symbol::Literal(name)) = code.function.constant(arguments[2].value)? else {
                return None;
            };
            let index = class.file().fields.iter().position(|it| it.name.as_bytes() == name && !it.is_static())?;
            Some(Const::Long(Field { class, index: index as u16 }.offset().into()))
        }
        _ => return None,
    };
    Some(Ok(constant.map(|constant| Operand::plain(code.constant(constant)))))
}

/// Other natives may be in the JDK's own libraries, which do need to be prepared.
fn is_in_core(class: &str) -> bool {
    ["java/io/", "java/lang/", "java/net/", "java/util/", "jdk/internal/", "sun/nio/"]
        .iter()
        .any(|it| class.starts_with(it))
}
