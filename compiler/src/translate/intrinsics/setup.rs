//! What the JDK's class initialisers ask of the VM. Answered here, it spares each run the reading of their class files.

use super::Intrinsic;
use crate::classes::{Class, Field, Linked, Method};
use crate::translate::Translator;
use crate::translate::state::Operand;
use jaot_ir::{Const, Op, Symbol, Value};

impl Translator<'_> {
    pub(super) fn setup_intrinsic(&mut self, method: Method, arguments: &[Operand]) -> Intrinsic {
        let constant = match (method.class.name(), &*method.info().name) {
            // These serve only HotSpot's archive and its tools, or bind natives that this runtime finds by name.
            ("jdk/internal/misc/CDS", "initializeFromArchive") => None,
            ("java/lang/VirtualThread", name) if name.starts_with("notifyJvmti") => None,
            (_, "registerNatives" | "initIDs") if method.info().code.is_none() && arguments.is_empty() => None,
            ("java/lang/Class", "desiredAssertionStatus") if self.known_class(arguments[0].value)?.is_library() => {
                Some(Const::Int(0))
            }
            ("jdk/internal/misc/Unsafe", "objectFieldOffset") if arguments.len() == 3 => {
                let class = self.known_class(arguments[1].value)?;
                let Const::Symbol(Symbol::Literal(name)) = self.function.constant(arguments[2].value)? else {
                    return None;
                };
                let index = class.file().fields.iter().position(|it| it.name.as_bytes() == name && !it.is_static())?;
                Some(Const::Long(Field { class, index: index as u16 }.offset().into()))
            }
            _ => return None,
        };
        Some(Ok(constant.map(|constant| Operand::plain(self.constant(constant)))))
    }

    /// The class whose literal this is.
    fn known_class(&self, mirror: Value) -> Option<Class> {
        let origin = Some(&self.function[mirror]).filter(|origin| origin.op == Op::Mirror)?;
        match self.function.constant(origin.arguments[0])? {
            Const::Symbol(Symbol::Class(name)) => self.catalog.class(name.key()),
            _ => None,
        }
    }
}
