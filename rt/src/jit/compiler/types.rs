//! The runtime's classes as the front end sees them, and the ids by which the SSA form names them.

use std::sync::Mutex;

use jaot_abi::linking::Class as _;
use jaot_frontend::ArrayType;
use jaot_ir::{ClassId, Identified};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::class::{Class, Form, Loader, Method};

pub type Type = jaot_frontend::Type<Class>;

static NAMED: Mutex<Named> =
    Mutex::new(Named { types: FxHashMap::with_hasher(FxBuildHasher), classes: FxHashMap::with_hasher(FxBuildHasher) });

/// Every class that has been given an id.
struct Named {
    types: FxHashMap<Class, (ClassId, Type)>,
    classes: FxHashMap<ClassId, (Class, Type)>,
}

/// The class is no primitive type.
fn named(class: Class) -> (ClassId, Type) {
    if let Some(&known) = NAMED.lock().unwrap().types.get(&class) {
        return known;
    }
    // Only the JDK's names are unique.
    let key = match class.element().is_library() {
        true => class.name(),
        false => class.owner().keep(format!("{}@{:x}", class.name(), class.record().address())),
    };
    let id = ClassId::new(key);
    let of = match class.form() {
        Form::Array(component) => {
            let array = ArrayType { id, name: class.name(), element: class.record().element, component: of(component) };
            Type::Array(class.owner().keep(array))
        }
        _ => Type::Class(class),
    };
    let Named { types, classes } = &mut *NAMED.lock().unwrap();
    classes.insert(id, (class, of));
    *types.entry(class).or_insert((id, of))
}

/// `None` for a primitive type.
pub fn of(class: Class) -> Option<Type> {
    match class.form() {
        Form::File => Some(Type::Class(class)),
        Form::Array(_) => Some(named(class).1),
        Form::Primitive(_) => None,
    }
}

/// The SSA form itself names a few classes of the JDK.
fn find(id: ClassId) -> Option<(Class, Type)> {
    let known = NAMED.lock().unwrap().classes.get(&id).copied();
    known.or_else(|| Loader::BOOT.peek(id.key()).map(|class| (class, named(class).1)))
}

pub fn with_id(id: ClassId) -> Option<Type> {
    find(id).map(|(_, of)| of)
}

pub fn class_with_id(id: ClassId) -> Class {
    find(id).expect("code names only classes that are loaded").0
}

pub fn class_of(of: Type) -> Class {
    of.class().unwrap_or_else(|| class_with_id(of.id()))
}

pub fn forget_dead() {
    let Named { types, classes } = &mut *NAMED.lock().unwrap();
    types.retain(|class, _| !class.owner().is_dead());
    classes.retain(|_, (class, _)| types.contains_key(class));
}

impl Identified for Class {
    fn id(self) -> ClassId {
        named(self).0
    }
}

/// A class that is not initialised yet is checked at every use, which is as simple as it is rare in hot code.
impl jaot_frontend::Class for Class {
    /// The forms that `java.lang.invoke` spins count too.
    fn is_library(self) -> bool {
        Class::is_library(self) || self.is_boot()
    }

    fn is_generated(self) -> bool {
        self.is_hidden()
    }

    fn starts_initialized(self) -> bool {
        self.is_initialized()
    }

    fn initializes_eagerly(self) -> bool {
        true
    }

    fn statics_need_initializing(self) -> bool {
        true
    }

    fn is_initialized_during(self, _: Method) -> bool {
        false
    }
}
