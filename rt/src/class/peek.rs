//! What a symbolic reference means, if that is certain without running Java code or loading what a loader has not been
//! asked for. The run-time compiler resolves this way, since a program must not be able to tell that it has been at work.

use jaot_abi::linking::{self, Class as _, Visibility};
use jaot_classfile::{Access, Constant, FieldType, modified_utf8};

use super::resolve::{Key, Resolutions, Table};
use super::{Class, Field, JavaString, Linked, Loadable, Loader, Method, modules};
use crate::Env;
use crate::object::Value;

impl Loader {
    /// Like [`Self::find_loaded`], for array classes too.
    pub fn peek(self, name: &str) -> Option<Class> {
        if !name.starts_with('[') {
            return self.find_loaded(name);
        }
        let component = FieldType::parse(name).ok()?.component()?;
        match component.class_name() {
            Some(name) => self.peek(name).map(Class::array_class),
            None => Some(Class::primitive_array(component.storage())),
        }
    }
}

impl Class {
    /// The outcome of an earlier attempt, or else what `find` is sure that one would give.
    fn peek<T: Copy>(
        self,
        table: fn(&mut Resolutions) -> &mut Table<T>,
        key: Key,
        find: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        let known = table(&mut self.0.resolved.lock().unwrap()).get(&key).copied();
        known.map_or_else(find, Result::ok)
    }

    pub fn peek_class(self, env: &Env, index: u16) -> Option<Class> {
        let find = || {
            let name = self.file().pool.class_name(index).ok()?;
            self.own_class_named(name).or_else(|| self.loader().peek(name).filter(|&it| self.surely_sees(env, it)))
        };
        self.peek(|it| &mut it.classes, Key::Constant(index), find)
    }

    pub fn peek_field(self, env: &Env, index: u16) -> Option<Field> {
        let find = || {
            let reference = self.file().pool.member(index).ok()?;
            let named = self.peek_class(env, reference.class_index)?.method_holder();
            let field = linking::resolve_field(named, reference.name, reference.descriptor)?;
            self.may_surely_use(named, field.class, field.info().access, reference.descriptor).then_some(field)
        };
        self.peek(|it| &mut it.fields, Key::Constant(index), find)
    }

    pub fn peek_method(self, env: &Env, index: u16) -> Option<Method> {
        let find = || {
            let reference = self.file().pool.member(index).ok()?;
            let named =
                self.peek_class(env, reference.class_index).filter(|it| it.is_interface() == reference.is_interface)?;
            let method = linking::resolve_method(named.method_holder(), reference.name, reference.descriptor)?;
            let (access, descriptor) = (method.info().access, &method.info().descriptor);
            let is_usable = named.is_array() && reference.name == "clone"
                || self.may_surely_use(named.method_holder(), method.class, access, descriptor);
            is_usable.then_some(method)
        };
        self.peek(|it| &mut it.methods, Key::Constant(index), find)
    }

    /// What an `ldc` of anything but a class pushes.
    pub fn peek_constant(self, env: &Env, index: u16) -> Option<Value<'_>> {
        let pool = &self.file().pool;
        let resolved: Option<Loadable> = self.peek(|it| &mut it.constants, Key::Constant(index), || None);
        resolved.map(|constant| constant.value(env)).or_else(|| match pool.get(index) {
            Constant::String { .. } => {
                let units: Vec<_> = modified_utf8::decode(pool.string(index).ok()?).collect();
                Some(Value::Reference(Some(*JavaString::find_interned(env, &units)?)))
            }
            constant => Value::of_number(constant),
        })
    }

    /// What the `invokedynamic` or the signature-polymorphic call at `bci` of one of its methods is linked to.
    pub fn peek_linkage(self, method: Method, bci: u16, index: u16) -> Option<Linked> {
        if self.file().pool.dynamic(index).is_err() {
            return self.peek(|it| &mut it.sites, Key::Constant(index), || None);
        }
        let stand_in = || self.stand_in(method, bci, index).filter(|_| !self.is_adopted());
        self.peek(|it| &mut it.sites, Key::CallSite { method: method.index, bci }, stand_in)
    }

    /// Only Java code knows what a module reads and exports, but every module reads all of `java.*` in `java.base`.
    fn surely_sees(self, env: &Env, other: Class) -> bool {
        let other = other.element();
        if self.is_trusted() || other.is_primitive() {
            return true;
        }
        let is_unnamed = |class: Class| class.module(env).is_some_and(|module| modules::name_of(module).is_none());
        match linking::visibility(self, other) {
            Visibility::Always => true,
            Visibility::Never => false,
            Visibility::IfExported => {
                self.loader() == Loader::BOOT
                    || other.is_library() && other.name().starts_with("java/") && modules::is_in_base(other.package())
                    || self.module(env) == other.module(env)
                    || is_unnamed(self) && is_unnamed(other)
            }
        }
    }

    fn may_surely_use(self, named: Class, owner: Class, access: Access, descriptor: &str) -> bool {
        let are_nestmates = || self.peek_nest_host().is_some_and(|host| Some(host) == owner.peek_nest_host());
        (self.is_trusted() || linking::is_member_accessible(self, named, owner, access, are_nestmates))
            && !self.needs_constraints(owner, descriptor)
    }

    fn peek_nest_host(self) -> Option<Class> {
        self.0.nest_host.get().copied().or_else(|| match self.file().nest_host() {
            Some(name) => self.loader().find_loaded(name).filter(|&host| linking::is_nest_host_of(host, self)),
            None => Some(self),
        })
    }
}
