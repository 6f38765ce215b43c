use std::sync::LazyLock;

use jaot_classfile::flow::ControlFlow;
use jaot_classfile::writer::ClassWriter;
use jaot_classfile::{Access, ClassFile, Hierarchy, check_format, disassemble, frames, null_pointer_message, verify};

pub const OBJECT: &str = "java/lang/Object";

/// Parses a class, and asks of it all that may be asked of one that has not been checked.
pub fn parser(bytes: &[u8]) -> bool {
    let Ok(class) = ClassFile::parse(bytes) else { return false };
    _ = (class.modifiers(), class.source_file(), class.nest_host(), class.nest_members(), class.permitted_subclasses());
    _ = class.attributes.annotation_values(&class.pool);
    for field in &class.fields {
        _ = (field.field_type().class_name(), field.attributes.annotations(&class.pool));
    }
    for method in &class.methods {
        _ = (method.method_type().parameter_slots(), method.attributes.annotations(&class.pool));
        let Some(code) = &method.code else { continue };
        // Each takes time in proportion to the method's length.
        for (bci, _) in code.instructions().flatten().step_by(1 + code.bytecode.len() / 16) {
            _ = (code.line_at(&class.pool, bci), disassemble(&class, code, bci));
            _ = null_pointer_message(&class, method, bci);
        }
    }
    check_format(&class).is_ok()
}

/// What the verifier accepts has a control-flow graph, and what it accepts by inference has frames too.
pub fn verifier(bytes: &[u8]) -> bool {
    let Ok(class) = ClassFile::parse(bytes) else { return false };
    let is_valid = check_format(&class).is_ok() && verify(&mut Surroundings(&class), Class::Subject).is_ok();
    for method in &class.methods {
        let Some(code) = &method.code else { continue };
        let flow = ControlFlow::new(code);
        assert!(!is_valid || flow.is_ok(), "{flow:?}");
        let frames = flow.and_then(|flow| frames::analyze(&class, method, code, &flow));
        assert!(!is_valid || class.major_version >= 50 || frames.is_ok(), "{frames:?}");
    }
    is_valid
}

/// A world in which nearly every name stands for some class, so that verification goes on.
struct Surroundings<'c>(&'c ClassFile<'c>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Object,
    Base,
    Interface,
    Subject,
}

impl<'c> Hierarchy<'c> for Surroundings<'c> {
    type Class = Class;
    type Error = ();

    fn load(&mut self, name: &str) -> Result<Class, ()> {
        match name {
            OBJECT => Ok(Class::Object),
            "Missing" => Err(()),
            "Interface" => Ok(Class::Interface),
            _ => Ok(Class::Base),
        }
    }

    fn file(&self, class: Class) -> &'c ClassFile<'c> {
        static OTHERS: LazyLock<[ClassFile; 3]> = LazyLock::new(|| {
            [(OBJECT, Access::PUBLIC), ("other/Base", Access::PUBLIC), ("Interface", Access::INTERFACE)].map(|it| {
                let mut class = ClassWriter::new(it.1, it.0, OBJECT);
                class.field(Access::PROTECTED, "guarded", "I");
                ClassFile::parse(class.finish().unwrap().leak()).unwrap()
            })
        });
        OTHERS.get(class as usize).unwrap_or(self.0)
    }

    fn superclass(&self, class: Class) -> Option<Class> {
        match class {
            Class::Object => None,
            Class::Base | Class::Interface => Some(Class::Object),
            Class::Subject => Some(Class::Base),
        }
    }

    fn is_same_runtime_package(&self, one: Class, other: Class) -> bool {
        one == other
    }
}
