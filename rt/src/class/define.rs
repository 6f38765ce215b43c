//! Deriving a class from bytes that Java code supplies (JVMS 5.3.5).

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use jaot_abi::linking::{self, Class as _, Incompatibility};
use jaot_classfile::{Access, ClassFile, check_format};

use super::{Class, Loader, Source, modules, transformers};
use crate::heap::{self, Owner, unloading};
use crate::object::Object;
use crate::program::options;
use crate::{Env, Result, field};

const INCOMPATIBLE: &str = "java/lang/IncompatibleClassChangeError";

/// A class that Java code asks to define.
pub struct Definition<'a> {
    /// The name that it must have, in internal form. A hidden class is given this name instead.
    pub name: Option<&'a str>,
    pub bytes: Vec<u8>,
    pub protection_domain: Option<Object<'a>>,
    pub hidden: Option<Hidden<'a>>,
}

pub struct Hidden<'s> {
    /// The class whose nest it joins.
    pub nestmate: Option<Class>,
    pub class_data: Option<Object<'s>>,
    /// Whether it lasts as long as its loader, and not only while it is in use.
    pub is_strong: bool,
}

thread_local! {
    /// The classes whose supertypes this thread is loading.
    static IN_PROGRESS: RefCell<Vec<(Loader, String)>> = const { RefCell::new(Vec::new()) };
}

impl Loader {
    /// The class lasts at least as long as the caller's handles.
    pub fn define(self, env: &Env, definition: Definition) -> Result<Class> {
        if !transformers::has_agents() {
            return self.define_as_given(env, definition);
        }
        let class = self.define_as_given(env, transformers::apply(env, self, definition)?)?;
        transformers::note_definition(class);
        Ok(class)
    }

    fn define_as_given(self, env: &Env, definition: Definition) -> Result<Class> {
        if definition.hidden.as_ref().is_none_or(|hidden| hidden.is_strong) {
            return self.derive(env, definition, self.owner());
        }
        let owner = Owner::mortal();
        let outcome = self.derive(env, definition, owner);
        owner.set_key(outcome.as_ref().ok().and_then(|class| class.keep_alive(env)));
        outcome
    }

    fn derive(self, env: &Env, definition: Definition, owner: Owner) -> Result<Class> {
        let Definition { name, bytes, protection_domain, hidden } = definition;
        let malformed = |error| env.throw_format_error(name.unwrap_or("<Unknown>"), &error);
        let file = ClassFile::parse(&bytes).map_err(malformed)?;
        if file.needs_preview() && !options::get().enable_preview {
            return Err(env.throw_preview_disabled(name.unwrap_or(&file.name)));
        }
        let template = self.adoptable(&file).filter(|_| hidden.is_none());
        if self != Loader::BOOT && template.is_none() {
            check_format(&file).map_err(malformed)?;
        }
        let name = name.unwrap_or(&file.name).to_owned();
        if hidden.is_none() {
            if name != file.name {
                return Err(env.throw("java/lang/NoClassDefFoundError", format!("{name} (wrong name: {})", file.name)));
            }
            if self != Loader::BOOT && self != Loader::PLATFORM && name.starts_with("java/") {
                let message = format!("Prohibited package name: {}", file.package().replace('/', "."));
                return Err(env.throw("java/lang/SecurityException", message));
            }
            if let Some(existing) = self.find_loaded(&name) {
                return self.redefine(env, existing, file.bytes);
            }
        }

        let (superclass, interfaces) = self.load_supertypes(env, &file)?;
        let class = match template.filter(|&template| self.adopt(template, superclass, &interfaces)) {
            Some(adopted) => adopted,
            None => {
                let (file, identity) =
                    (keep_file(env, owner, bytes), hidden.as_ref().map(|_| (hidden_name(&name), owner)));
                let class = Class::describe_file(self, Source::Defined, file, identity, Some(superclass), interfaces);
                class.check_supertypes(env)?;
                class.complete()
            }
        };
        let mirror = class.mirror(env)?;
        mirror.set(field!("java/lang/Class", "protectionDomain"), protection_domain);
        if let Some(Hidden { nestmate, class_data, .. }) = hidden {
            let host = nestmate.map_or(class, |nestmate| nestmate.nest_host(env));
            host.keep_for(owner);
            class.0.nest_host.get_or_init(|| host);
            mirror.set(field!("java/lang/Class", "classData"), class_data);
        } else if self.record_consistently(env, class)? != class {
            return Err(self.throw_duplicate(env, class));
        }
        Ok(class)
    }

    /// A template counts as loaded from the start, so Java code may define it once without knowing that it is.
    fn redefine(self, env: &Env, existing: Class, bytes: &[u8]) -> Result<Class> {
        let is_template = existing.template().is_some() && existing.loader() == self;
        if is_template && self.recorded(existing.name()).is_none() && existing.file().bytes == bytes {
            Ok(self.record(existing))
        } else {
            Err(self.throw_duplicate(env, existing))
        }
    }

    fn throw_duplicate(self, env: &Env, class: Class) -> crate::Thrown {
        let (loader, sort, place) = (self.describe(env), class.sort(), modules::locate(env, class));
        let message = format!("loader {loader} attempted duplicate {sort} definition for {class}. ({place})");
        env.throw("java/lang/LinkageError", message)
    }

    fn load_supertypes(self, env: &Env, file: &ClassFile) -> Result<(Class, Vec<Class>)> {
        let Some(superclass) = file.superclass.as_deref().filter(|name| !name.starts_with('[')) else {
            let message = format!("Invalid superclass index in class file {}", file.name);
            return Err(env.throw("java/lang/ClassFormatError", message));
        };
        let key = (self, file.name.to_string());
        if IN_PROGRESS.with_borrow(|classes| classes.contains(&key)) {
            return Err(env.throw("java/lang/ClassCircularityError", &file.name));
        }
        IN_PROGRESS.with_borrow_mut(|classes| classes.push(key));
        let interfaces: Result<_> = file.interfaces.iter().map(|name| self.load(env, name)).collect();
        let supertypes = interfaces.and_then(|interfaces| Ok((self.load(env, superclass)?, interfaces)));
        IN_PROGRESS.with_borrow_mut(Vec::pop);
        supertypes
    }
}

/// Hands a class file to its owner. That waits until now, so that a definition that is refused leaves nothing behind.
fn keep_file(env: &Env, owner: Owner, bytes: Vec<u8>) -> ClassFile<'static> {
    // A guess at what its description, its record and its decoded methods will take.
    let size = 2048 + 8 * bytes.len();
    if unloading::charge(owner, size) {
        heap::lock(env).charge_class(size);
    }
    ClassFile::parse(owner.keep(bytes).as_slice()).expect("it has been parsed before")
}

/// The name with a suffix that looks like HotSpot's, and is unique.
fn hidden_name(name: &str) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0x7f00_0000_0000);
    format!("{name}+{:#018x}", NEXT.fetch_add(0x400, Ordering::Relaxed))
}

impl Class {
    fn check_supertypes(self, env: &Env) -> Result<()> {
        linking::check_supertypes(
            self,
            |supertype| supertype.module(env) == self.module(env),
            |supertype| self.check_supertype_access(env, supertype),
            |fault| env.throw(INCOMPATIBLE, format!("class {self} {}", self.describe_incompatibility(env, fault))),
        )
    }

    /// The rest of HotSpot's message, after the class's name.
    fn describe_incompatibility(self, env: &Env, fault: Incompatibility<Class>) -> String {
        match fault {
            Incompatibility::InterfaceAsSuperclass(other) => format!("has interface {other} as super class"),
            Incompatibility::FinalSuperclass(other) => format!("cannot inherit from final class {other}"),
            Incompatibility::ClassAsInterface(other) => {
                format!("can not implement {other}, because it is not an interface ({})", modules::locate(env, other))
            }
            Incompatibility::Sealed(other) => match (other.is_interface(), self.file().is_interface()) {
                (false, _) => format!("cannot inherit from sealed class {other}"),
                (true, false) => format!("cannot implement sealed interface {other}"),
                (true, true) => format!("cannot extend sealed interface {other}"),
            },
            Incompatibility::OverridesFinal(method) => {
                let (name, descriptor) = (&method.info().name, &method.info().descriptor);
                let owner = self.ancestry().skip(1).find(|class| class.declared_method(name, descriptor).is_some());
                format!("overrides final method {}.{name}{descriptor}", owner.expect("the method is inherited"))
            }
        }
    }

    fn check_supertype_access(self, env: &Env, supertype: Class) -> Result<()> {
        let Some(denial) = self.class_access_denial(env, supertype)? else { return Ok(()) };
        let role = if supertype.is_interface() { "superinterface" } else { "superclass" };
        let message = match denial.modular {
            Some(reason) => format!("{role} access check failed: {reason}"),
            None => {
                let adjective = if supertype.is_abstract() && !supertype.is_interface() { "abstract " } else { "" };
                let place = modules::locate_both(env, self, supertype);
                format!("class {self} cannot access its {adjective}{role} {supertype} ({place})")
            }
        };
        Err(env.throw("java/lang/IllegalAccessError", message))
    }

    /// What HotSpot's messages call it.
    pub fn sort(self) -> &'static str {
        match self.has_file().then(|| self.file().access) {
            Some(access) if access.contains(Access::INTERFACE) => "interface",
            Some(access) if access.contains(Access::ABSTRACT) => "abstract class",
            _ => "class",
        }
    }
}
