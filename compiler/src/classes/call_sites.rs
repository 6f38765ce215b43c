//! The classes that [stand in](crate::desugar) for `invokedynamic` instructions.

use jaot_abi::jdk::call_site_class;
use jaot_classfile::{Constant, FieldType, HandleKind, InvokeKind, MethodType};

use super::{Catalog, Class, Linked, Method, Type};
use crate::desugar;

impl Catalog {
    /// The class for the instruction at `bci`, whose constant is `index`. A site that might fail to link has none, so
    /// that the runtime links it, and throws what the JVM does where the JVM does.
    pub fn stand_in(&self, method: Method, bci: u16, index: u16) -> Option<Class> {
        let host = method.class;
        if !host.is_trusted() {
            self.resolve_call_site(host, index)?;
        }
        self.type_seen_by(host, &call_site_class(host.file(), method.index, bci, index)).and_then(Type::class)
    }

    pub(super) fn write_stand_in(&self, host: Class, index: u16, name: &str) -> Option<Vec<u8>> {
        let is_serializable = |interface: &str| {
            self.load(interface, None).is_some_and(|it| it.supertypes().any(|it| it.name() == desugar::SERIALIZABLE))
        };
        desugar::call_site_class(host.file(), index, name, &is_serializable)
    }

    /// Resolves the site's type, and the method types and methods among its bootstrap arguments.
    fn resolve_call_site(&self, host: Class, index: u16) -> Option<()> {
        let (file, pool) = (host.file(), &host.file().pool);
        let site = pool.dynamic(index).ok()?;
        self.load_types(site.descriptor)?;
        for &argument in &file.bootstrap_methods.get(usize::from(site.bootstrap))?.arguments {
            match pool.get(argument) {
                Constant::MethodType { descriptor } => self.load_types(pool.utf8(descriptor).ok()?)?,
                Constant::MethodHandle { kind, member } => {
                    let kind = match kind {
                        HandleKind::InvokeStatic => InvokeKind::Static,
                        HandleKind::InvokeVirtual => InvokeKind::Virtual,
                        HandleKind::InvokeInterface => InvokeKind::Interface,
                        HandleKind::InvokeSpecial | HandleKind::NewInvokeSpecial => InvokeKind::Special,
                        // Those of a record's own fields.
                        _ => continue,
                    };
                    self.resolve_method(host, member, kind)?;
                    self.load_types(pool.member(member).ok()?.descriptor)?;
                }
                _ => {}
            }
        }
        Some(())
    }

    fn load_types(&self, descriptor: &str) -> Option<()> {
        let method = MethodType::parse(descriptor).ok()?;
        let element = |ty| std::iter::successors(Some(ty), |&it: &FieldType| it.component()).last()?.class_name();
        method.parameters().chain(method.result).filter_map(element).try_for_each(|it| self.load(it, None).map(drop))
    }
}
