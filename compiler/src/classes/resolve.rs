//! Resolving a class's symbolic references, with access checks (JVMS 5.4.3).

use jaot_abi::linking::{Visibility, is_member_accessible, is_nest_host_of, resolve_field, resolve_method, visibility};
use jaot_classfile::{Access, InvokeKind};

use super::{Catalog, Class, Field, Linked, Loader, Method, Type, assumptions};
use crate::inputs::Module;

impl Catalog {
    /// The type that `name` means to the loader of `from`.
    pub fn type_seen_by(&self, from: Class, name: &str) -> Option<Type> {
        let is_hidden =
            |class: Class| class.loader() > from.loader() || !from.is_library() && self.jdk.lacks(class.name());
        let found = self.type_named(name).filter(|found| !found.element_class().is_some_and(is_hidden))?;
        assumptions::note(from, found.element_class());
        Some(found)
    }

    pub fn resolve_type(&self, from: Class, index: u16) -> Option<Type> {
        let found = self.type_seen_by(from, from.file().pool.class_name(index).ok()?)?;
        found.element_class().is_none_or(|class| self.is_visible(from, class)).then_some(found)
    }

    pub fn resolve_field(&self, from: Class, index: u16, is_static: bool) -> Option<Field> {
        let reference = from.file().pool.member(index).ok()?;
        let named = self.resolve_type(from, reference.class_index)?.class()?;
        let field = resolve_field(named, reference.name, reference.descriptor)?;
        let is_usable = field.info().is_static() == is_static;
        (is_usable && self.is_accessible(from, named, field.class, field.info().access)).then_some(field)
    }

    /// The type that the reference names, and the method that it resolves to.
    pub fn resolve_method(&self, from: Class, index: u16, kind: InvokeKind) -> Option<(Type, Method)> {
        let reference = from.file().pool.member(index).ok()?;
        let named = self.resolve_type(from, reference.class_index)?;
        let class = named.class().unwrap_or_else(|| self.core_class("java/lang/Object"));
        let method = resolve_method(class, reference.name, reference.descriptor)?;
        let is_array_clone = named.class().is_none() && reference.name == "clone";
        let is_usable = class.is_interface() == reference.is_interface
            && method.info().is_static() == (kind == InvokeKind::Static)
            && (is_array_clone || self.is_accessible(from, class, method.class, method.info().access));
        is_usable.then_some((named, method))
    }

    /// Packages that are exported only when told to at run time count as invisible, so the runtime decides.
    pub(super) fn is_visible(&self, from: Class, class: Class) -> bool {
        match visibility(from, class) {
            _ if from.is_trusted() => true,
            Visibility::IfExported => {
                let (graph, user, package) = (&self.class_path.modules, self.module_of(from), class.file().package());
                match class.loader() {
                    Loader::Library => graph.may_use_library(user, package, self.jdk),
                    Loader::Application => graph.may_use(user, package),
                    Loader::Adopter => true,
                }
            }
            visibility => visibility == Visibility::Always,
        }
    }

    /// If it is one of the application's named modules.
    pub(super) fn module_of(&self, class: Class) -> Option<&'static Module> {
        self.class_path
            .modules
            .module_of_package(class.file().package())
            .filter(|_| class.loader() == Loader::Application)
    }

    fn is_accessible(&self, from: Class, named: Class, owner: Class, access: Access) -> bool {
        let are_nestmates = || self.nest_host(from) == self.nest_host(owner);
        from.is_trusted() || is_member_accessible(from, named, owner, access, are_nestmates)
    }

    fn nest_host(&self, class: Class) -> Class {
        let claimed = class.file().nest_host().and_then(|name| self.load(name, None));
        claimed.filter(|&host| is_nest_host_of(host, class)).unwrap_or(class)
    }
}
