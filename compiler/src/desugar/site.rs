//! An `invokedynamic` constant, and what the classes for all kinds of site have in common.

use jaot_abi::jdk;
use jaot_classfile::writer::{Assembler, ClassWriter};
use jaot_classfile::{Access, ClassFile, Constant, FieldType, HandleKind, Instruction, MemberRef, MethodType};

use super::OBJECT;

pub struct Site<'a> {
    pub host: &'a ClassFile<'a>,
    /// The name of the class that stands in for the site.
    pub class_name: String,
    pub name: &'a str,
    pub descriptor: &'a str,
    pub method_type: MethodType<'a>,
    /// The bootstrap method's static arguments, as indices into the host's constant pool.
    pub arguments: &'a [u16],
}

impl<'a> Site<'a> {
    /// The site and its bootstrap method.
    pub fn new(host: &'a ClassFile<'a>, index: u16, class_name: &str) -> Option<(Self, MemberRef<'a>)> {
        let Constant::InvokeDynamic { .. } = host.pool.get(index) else { return None };
        let dynamic = host.pool.dynamic(index).ok()?;
        let (bootstrap, arguments) = bootstrap_call(host, dynamic.bootstrap)?;
        let site = Self {
            host,
            class_name: class_name.to_owned(),
            name: dynamic.name,
            descriptor: dynamic.descriptor,
            method_type: MethodType::parse(dynamic.descriptor).ok()?,
            arguments,
        };
        Some((site, bootstrap))
    }

    /// Starts the site's class with the method that does what the linked site would.
    pub fn class(&self, body: impl FnOnce(&mut Assembler)) -> ClassWriter {
        let mut class = ClassWriter::new(Access::FINAL | Access::SUPER | Access::SYNTHETIC, &self.class_name, OBJECT);
        class.method(Access::STATIC | Access::SYNTHETIC, jdk::CALL_SITE_METHOD, self.descriptor, body);
        class
    }

    pub fn integer(&self, index: u16) -> Option<i32> {
        let Constant::Integer(value) = self.host.pool.get(index) else { return None };
        Some(value)
    }

    /// A string constant that is used as a name, and so has no lone surrogates to lose.
    pub fn text(&self, index: u16) -> Option<&'a str> {
        let Constant::String { text } = self.host.pool.get(index) else { return None };
        self.host.pool.utf8(text).ok()
    }

    /// The descriptor of a method type constant.
    pub fn method_descriptor(&self, index: u16) -> Option<&'a str> {
        let Constant::MethodType { descriptor } = self.host.pool.get(index) else { return None };
        self.host.pool.utf8(descriptor).ok()
    }
}

/// The static method and the arguments of an entry of `BootstrapMethods`.
pub fn bootstrap_call<'a>(host: &'a ClassFile, bootstrap: u16) -> Option<(MemberRef<'a>, &'a [u16])> {
    let entry = host.bootstrap_methods.get(usize::from(bootstrap))?;
    let (kind, method) = host.pool.method_handle(entry.handle).ok()?;
    (kind == HandleKind::InvokeStatic).then_some((method, &entry.arguments))
}

/// A local variable of a generated method.
#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub ty: FieldType<'a>,
    pub slot: u16,
}

impl<'a> Variable<'a> {
    /// The parameters of a method, of which the first is in `first_slot`.
    pub fn parameters(method: MethodType<'a>, first_slot: u16) -> impl Iterator<Item = Self> {
        method.parameters().scan(first_slot, |next, ty| {
            let slot = *next;
            *next = slot.wrapping_add(ty.kind().slots() as u16);
            Some(Self { ty, slot })
        })
    }

    /// Pops the top of the stack into a new variable.
    pub fn store(code: &mut Assembler, ty: FieldType<'a>) -> Self {
        let slot = code.new_local(ty.kind());
        code.emit(Instruction::Store(ty.kind(), slot));
        Self { ty, slot }
    }

    pub fn load(self) -> Instruction<'static> {
        Instruction::Load(self.ty.kind(), self.slot)
    }
}
