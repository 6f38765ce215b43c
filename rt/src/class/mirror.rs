//! Mirrors: the instances of `java.lang.Class`.

use std::sync::Mutex;

use jaot_abi::image::Origin;
use jaot_abi::linking::Class as _;
use jaot_classfile::Access;

use super::{Class, Form, Source};
use crate::object::{Object, Record, RootSlot};
use crate::{Env, Result, class, field};

/// The classes whose mirrors were made before their module, `java.base`.
static EARLY: Mutex<Vec<Class>> = Mutex::new(Vec::new());

pub(super) fn adopt_early_mirrors(env: &Env, base: Object) {
    for mirror in
        std::mem::take(&mut *EARLY.lock().unwrap()).into_iter().filter_map(|class| class.mirror_slot().get(env))
    {
        mirror.set(field!("java/lang/Class", "module"), Some(base));
    }
}

impl Class {
    #[inline]
    pub fn of_mirror(mirror: Object) -> Class {
        Record::at(mirror.get::<i32>(field!("java/lang/Class", "record")) as u32).class()
    }

    /// The root that holds the mirror, once there is one.
    pub fn mirror_slot(self) -> RootSlot {
        RootSlot(self.record().mirror)
    }

    #[inline]
    pub fn mirror(self, env: &Env) -> Result<Object<'_>> {
        self.mirror_slot().get(env).map_or_else(|| self.make_mirror(env), Ok)
    }

    fn make_mirror(self, env: &Env) -> Result<Object<'_>> {
        let component = self.component().map(|component| component.mirror(env)).transpose()?;
        let mirror = env.allocate(class!("java/lang/Class"))?;
        let module = self.module(env);
        if module.is_none() {
            EARLY.lock().unwrap().push(self);
        }
        mirror.set(field!("java/lang/Class", "record"), self.record().address() as i32);
        mirror.set(field!("java/lang/Class", "module"), module);
        mirror.set(field!("java/lang/Class", "classLoader"), self.loader().object(env));
        mirror.set(field!("java/lang/Class", "componentType"), component);
        mirror.set(field!("java/lang/Class", "modifiers"), self.modifiers());
        mirror.set(field!("java/lang/Class", "primitive"), self.is_primitive());
        Ok(self.mirror_slot().get_or_set(mirror))
    }

    /// What `Class.getModifiers` returns.
    pub fn modifiers(self) -> u16 {
        let no_instances = (Access::ABSTRACT | Access::FINAL).bits();
        match self.form() {
            Form::Primitive(_) => Access::PUBLIC.bits() | no_instances,
            Form::Array(component) => {
                component.modifiers() & (Access::PUBLIC | Access::PRIVATE | Access::PROTECTED).bits() | no_instances
            }
            Form::File => self.template().map_or_else(|| self.file().modifiers().bits(), |it| it.modifiers as u16),
        }
    }

    /// For a class that the compiler generated, the class that it was generated for.
    pub fn generated_for(self) -> Option<Class> {
        (self.source() == Source::Carried(Origin::Generated))
            .then(|| Some(Record::at(self.template()?.host).class()))?
    }
}
