//! Resolving symbolic references (JVMS 5.4.3). Each is resolved once, and a failure to link is remembered too.

use jaot_abi::jdk::{CALL_SITE_METHOD, call_site_class};
use jaot_abi::linking::{self, Class as _};
use jaot_classfile::{Constant, FieldType, Kind, MemberRef, modified_utf8};
use rustc_hash::FxHashMap;

use super::invoke::{self, Linkage};
use super::{Class, Field, JavaString, Method, MethodExt, describe_method, describe_type};
use crate::object::{Record, RootSlot, Value};
use crate::{Env, Result, class};

/// A constant that `ldc` pushes.
#[derive(Clone, Copy)]
pub enum Loadable {
    /// With its [bits](Value::to_bits).
    Primitive(Kind, u64),
    Reference(RootSlot),
}

impl Loadable {
    pub fn value(self, env: &Env) -> Value<'_> {
        match self {
            Self::Primitive(kind, bits) => Value::from_bits(Some(kind), bits),
            Self::Reference(slot) => Value::Reference(slot.get(env)),
        }
    }
}

/// A [`Linkage`] that lasts.
#[derive(Clone, Copy)]
pub struct Linked {
    pub method: Method,
    pub appendix: Option<RootSlot>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Constant(u16),
    /// Each `invokedynamic` is linked for itself.
    CallSite {
        method: u16,
        bci: u16,
    },
}

pub(super) type Table<T> = FxHashMap<Key, std::result::Result<T, RootSlot>>;

#[derive(Default)]
pub(super) struct Resolutions {
    pub classes: Table<Class>,
    pub fields: Table<Field>,
    pub methods: Table<Method>,
    pub constants: Table<Loadable>,
    pub sites: Table<Linked>,
}

impl Class {
    /// Resolves unless that has been done. Of threads that race, all get the outcome of the first to finish.
    fn resolve_once<T: Copy>(
        self,
        env: &Env,
        table: fn(&mut Resolutions) -> &mut Table<T>,
        key: Key,
        resolve: impl FnOnce(&Env) -> Result<T> + Send,
    ) -> Result<T> {
        env.scope(|env| {
            let known = table(&mut self.0.resolved.lock().unwrap()).get(&key).copied();
            let outcome = match known {
                Some(outcome) => outcome,
                None => {
                    let outcome = match resolve(env).map_err(|thrown| env.catch(thrown)) {
                        Ok(resolved) => Ok(resolved),
                        Err(error) if error.is_instance_of(class!("java/lang/LinkageError")) => {
                            Err(self.owner().root(Some(error)))
                        }
                        Err(passing) => return Err(env.throw_object(passing)),
                    };
                    *table(&mut self.0.resolved.lock().unwrap()).entry(key).or_insert(outcome)
                }
            };
            outcome.map_err(|error| env.throw_object(error.get(env).expect("an error is not null")))
        })
    }

    /// Turns a fault in this class's file into a `ClassFormatError`.
    pub fn well_formed<T>(self, env: &Env, item: jaot_classfile::Result<T>) -> Result<T> {
        item.map_err(|error| env.throw_format_error(self.name(), &error))
    }

    /// A field or method reference in this class's pool.
    pub fn member(self, env: &Env, index: u16) -> Result<MemberRef<'static>> {
        self.well_formed(env, self.file().pool.member(index))
    }

    /// Resolves a `CONSTANT_Class` of this class's pool.
    pub fn resolve_class(self, env: &Env, index: u16) -> Result<Class> {
        self.resolve_once(
            env,
            |it| &mut it.classes,
            Key::Constant(index),
            |env| {
                let name = self.well_formed(env, self.file().pool.class_name(index))?;
                if let Some(class) = self.own_class_named(name) {
                    return Ok(class);
                }
                let class = self.loader().load(env, name)?;
                self.check_class_access(env, class).map(|()| class)
            },
        )
    }

    /// A class that no loader finds by this name. Only generated classes can name each other.
    pub(super) fn own_class_named(self, name: &str) -> Option<Class> {
        let template = || self.generated_for().and_then(|_| Record::find_template(name)).map(Record::class);
        if name == self.file().name { Some(self) } else { template().filter(|class| class.generated_for().is_some()) }
    }

    pub fn resolve_field(self, env: &Env, index: u16) -> Result<Field> {
        self.resolve_once(
            env,
            |it| &mut it.fields,
            Key::Constant(index),
            |env| {
                let MemberRef { class_index, name, descriptor, .. } = self.member(env, index)?;
                Self::find_field(env, Some(self), self.resolve_class(env, class_index)?, name, descriptor)
            },
        )
    }

    pub fn resolve_method(self, env: &Env, index: u16) -> Result<Method> {
        self.resolve_once(
            env,
            |it| &mut it.methods,
            Key::Constant(index),
            |env| {
                let MemberRef { class_index, name, descriptor, is_interface, .. } = self.member(env, index)?;
                let named = self.resolve_class(env, class_index)?;
                named.check_sort(env, is_interface)?;
                Self::find_method(env, Some(self), named, name, descriptor)
            },
        )
    }

    /// Checks that a method reference is right about whether this class is an interface.
    pub fn check_sort(self, env: &Env, is_interface: bool) -> Result<()> {
        if self.is_interface() == is_interface {
            return Ok(());
        }
        let (found, expected) = if is_interface { ("class", "interface") } else { ("interface", "class") };
        let message = format!("Found {found} {self}, but {expected} was expected");
        Err(env.throw("java/lang/IncompatibleClassChangeError", message))
    }

    /// Finds a field of `named` and checks that `from`, if given, may use it.
    pub fn find_field(env: &Env, from: Option<Class>, named: Class, name: &str, descriptor: &str) -> Result<Field> {
        let Some(field) = linking::resolve_field(named.method_holder(), name, descriptor) else {
            let field_type = FieldType::parse(descriptor).map_or(descriptor.to_owned(), describe_type);
            let message = format!("Class {named} does not have member field '{field_type} {name}'");
            return Err(env.throw("java/lang/NoSuchFieldError", message));
        };
        if let Some(from) = from {
            let describe = || format!("field {}.{name}", field.class);
            from.check_member_access(env, named, field.class, field.info().access, describe)?;
            from.share_descriptor(env, field.class, &field.info().descriptor, describe)?;
        }
        Ok(field)
    }

    /// Finds a method of `named` and checks that `from`, if given, may use it.
    pub fn find_method(env: &Env, from: Option<Class>, named: Class, name: &str, descriptor: &str) -> Result<Method> {
        let Some(method) = linking::resolve_method(named.method_holder(), name, descriptor) else {
            let message = format!("'{}'", describe_method(&format!("{named}.{name}"), descriptor));
            return Err(env.throw("java/lang/NoSuchMethodError", message));
        };
        // An array's `clone` is public.
        if let Some(from) = from.filter(|_| !(named.is_array() && name == "clone")) {
            let describe = || format!("method '{}'", method.describe());
            from.check_member_access(env, named, method.class, method.info().access, describe)?;
            from.share_descriptor(env, method.class, &method.info().descriptor, describe)?;
        }
        Ok(method)
    }

    /// Resolves any constant that `ldc` can push.
    pub fn resolve_constant(self, env: &Env, index: u16) -> Result<Loadable> {
        self.resolve_once(env, |it| &mut it.constants, Key::Constant(index), |env| self.load_constant(env, index))
    }

    pub(super) fn load_constant(self, env: &Env, index: u16) -> Result<Loadable> {
        let pool = &self.file().pool;
        let value = match pool.get(index) {
            Constant::String { .. } => {
                let units = modified_utf8::decode(self.well_formed(env, pool.string(index))?).collect();
                Value::Reference(Some(*JavaString::interned(env, units)?))
            }
            Constant::Class { .. } => {
                let class = self.resolve_class(env, index)?;
                return class.mirror(env).map(|_| Loadable::Reference(class.mirror_slot()));
            }
            constant => Value::of_number(constant).map_or_else(|| invoke::resolve_constant(env, self, index), Ok)?,
        };
        Ok(match value {
            Value::Reference(object) => Loadable::Reference(self.owner().root(object)),
            _ => Loadable::Primitive(value.kind().expect("a constant is not void"), value.to_bits()),
        })
    }

    /// Links the `invokedynamic` at `bci` of one of this class's methods, whose constant is `index`.
    pub fn link_call_site(self, env: &Env, method: Method, bci: u16, index: u16) -> Result<Linked> {
        self.resolve_once(
            env,
            |it| &mut it.sites,
            Key::CallSite { method: method.index, bci },
            |env| {
                let is_usable = |it: &Linked| !self.is_adopted() || self.loader().agrees_on(env, it.method.class);
                match self.stand_in(method, bci, index).filter(is_usable) {
                    Some(linked) => Ok(linked),
                    None => invoke::link_call_site(env, self, index).map(|linkage| self.retain(linkage)),
                }
            },
        )
    }

    /// What the build has written to do the work of that instruction.
    pub(super) fn stand_in(self, method: Method, bci: u16, index: u16) -> Option<Linked> {
        let name = self.template().map(|_| call_site_class(self.file(), method.index, bci, index))?;
        let mut methods = Record::find_template(&name)?.class().declared_methods();
        Some(Linked { method: methods.find(|it| it.info().name == CALL_SITE_METHOD)?, appendix: None })
    }

    pub fn link_polymorphic(self, env: &Env, index: u16) -> Result<Linked> {
        let link = |env: &Env| invoke::link_polymorphic(env, self, index).map(|linkage| self.retain(linkage));
        self.resolve_once(env, |it| &mut it.sites, Key::Constant(index), link)
    }

    fn retain(self, Linkage { method, appendix }: Linkage) -> Linked {
        method.class.keep_for(self.owner());
        Linked { method, appendix: appendix.map(|object| self.owner().root(Some(object))) }
    }
}
