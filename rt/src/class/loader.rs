//! Class loaders (JVMS 5.3).
//!
//! What the executable carries belongs to the three built-in loaders from the start: they find templates and the
//! JDK's classes here, without running Java code, unless the class path is [in doubt](doubt). For anything else a loader's `loadClass` is called.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, OnceLock, RwLock};

use jaot_abi::image::Origin;
use jaot_classfile::{ClassFile, FieldType, package_of};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Class, Form, JavaString, Source, boot_class_path, doubt, modules};
use crate::heap::Owner;
use crate::object::{Object, Record, RootSlot};
use crate::program::embedded;
use crate::{Env, Result, class, fatal, field, method};

#[derive(Clone, Copy)]
pub struct Loader(pub(super) &'static LoaderData);

pub(super) struct LoaderData {
    owner: Owner,
    object: OnceLock<RootSlot>,
    /// The classes that it has defined, or has been asked for.
    classes: RwLock<FxHashMap<&'static str, Class>>,
    /// The module of each package of its named modules, other than the JDK's.
    pub packages: RwLock<FxHashMap<String, RootSlot>>,
}

impl LoaderData {
    const fn new(owner: Owner) -> Self {
        Self {
            owner,
            object: OnceLock::new(),
            classes: RwLock::new(FxHashMap::with_hasher(FxBuildHasher)),
            packages: RwLock::new(FxHashMap::with_hasher(FxBuildHasher)),
        }
    }
}

static BUILT_IN: [LoaderData; 3] = [const { LoaderData::new(Owner::PERMANENT) }; _];

impl Loader {
    pub const BOOT: Self = Self(&BUILT_IN[0]);
    pub const PLATFORM: Self = Self(&BUILT_IN[1]);
    pub const APPLICATION: Self = Self(&BUILT_IN[2]);

    /// The loader that a `ClassLoader`, or null, stands for.
    pub fn of(object: Option<Object>) -> Self {
        static ASSIGNING: Mutex<()> = Mutex::new(());
        let Some(object) = object else { return Self::BOOT };
        Self::stored_in(object).unwrap_or_else(|| {
            let _guard = ASSIGNING.lock().unwrap();
            Self::stored_in(object).unwrap_or_else(|| Self::assign(object))
        })
    }

    fn assign(object: Object) -> Self {
        let loader = match object.class().name() {
            "jdk/internal/loader/ClassLoaders$PlatformClassLoader" => Self::PLATFORM,
            "jdk/internal/loader/ClassLoaders$AppClassLoader" => Self::APPLICATION,
            _ => {
                let owner = Owner::mortal();
                owner.set_key(Some(object));
                Self(owner.keep(LoaderData::new(owner)))
            }
        };
        loader.0.object.get_or_init(|| loader.owner().root(Some(object)));
        loader.store_in(object);
        loader
    }

    /// Makes the JDK's platform and application loaders known, once it has created them.
    pub fn adopt_built_in(env: &Env) -> Result<()> {
        Self::of(field!("jdk/internal/loader/ClassLoaders", "PLATFORM_LOADER").get_static(env)?);
        Self::of(field!("jdk/internal/loader/ClassLoaders", "APP_LOADER").get_static(env)?);
        Ok(())
    }

    pub fn owner(self) -> Owner {
        self.0.owner
    }

    /// The root that holds its `ClassLoader`.
    pub fn keeper(self) -> RootSlot {
        self.0.object.get().copied().unwrap_or_default()
    }

    pub fn object(self, env: &Env) -> Option<Object<'_>> {
        self.keeper().get(env)
    }

    /// The built-in loader at a [position](Self::position).
    pub fn at(position: u32) -> Self {
        Self(&BUILT_IN[position as usize])
    }

    /// Which of the built-in loaders it is.
    pub fn position(self) -> u32 {
        BUILT_IN.iter().position(|data| std::ptr::eq(data, self.0)).expect("the loader is built in") as u32
    }

    pub fn is_built_in(self) -> bool {
        BUILT_IN.as_ptr_range().contains(&std::ptr::from_ref(self.0))
    }

    /// As HotSpot's messages have it.
    pub fn describe(self, env: &Env) -> String {
        let name =
            self.object(env).and_then(|it| it.get::<Option<JavaString>>(field!("java/lang/ClassLoader", "nameAndId")));
        name.map_or("'bootstrap'".to_owned(), |name| name.to_string())
    }

    /// The classes of the JDK that this loader has defined and that are in use.
    pub fn library_classes(self) -> impl Iterator<Item = Class> {
        let used = Record::templates().filter(|record| record.is_described()).map(Record::class);
        used.chain(self.recorded_classes()).filter(move |it| it.is_library() && it.loader() == self)
    }

    /// Those that it has defined at run time, or has been asked for.
    pub fn recorded_classes(self) -> Vec<Class> {
        self.0.classes.read().unwrap().values().copied().collect()
    }

    pub(super) fn recorded(self, name: &str) -> Option<Class> {
        self.0.classes.read().unwrap().get(name).copied()
    }

    /// Records a class under its name, and returns the one that was there first.
    pub(super) fn record(self, class: Class) -> Class {
        *self.0.classes.write().unwrap().entry(class.name()).or_insert_with(|| {
            class.keep_for(self.owner());
            class
        })
    }

    /// The class, which is not an array, that this loader has for a name without being asked.
    pub fn find_loaded(self, name: &str) -> Option<Class> {
        if let Some(class) = self.recorded(name) {
            return Some(class);
        }
        if !self.is_built_in() {
            return None;
        }
        if let Some(record) = Record::find_template(name)
            && record.as_template()?.origin == Origin::ClassPath
            && !doubt::has_begun()
        {
            return (self == Self::APPLICATION).then(|| record.class());
        }
        // The platform loader, too, delegates to whichever loader has a package's module.
        let owner = modules::library_loader(package_of(name))?;
        (self != Self::BOOT || owner == Self::BOOT).then(|| library_class(name))?
    }

    /// Like [`Self::find_loaded`], but a class that the build has left out is an error, lest it be taken for absent.
    pub fn find_carried(self, env: &Env, name: &str) -> Result<Option<Class>> {
        let found = self.find_loaded(name);
        let complaint = (found.is_none() && self.is_built_in()).then(|| embedded::library::left_out(name)).flatten();
        complaint.map_or(Ok(found), |complaint| Err(env.throw("java/lang/NoClassDefFoundError", complaint)))
    }

    /// Finds a class or an array class by its internal name. What a loader's `loadClass` throws is passed on.
    pub fn find(self, env: &Env, name: &str) -> Result<Option<Class>> {
        if name.starts_with('[') {
            let Some(component) = FieldType::parse(name).ok().and_then(FieldType::component) else { return Ok(None) };
            return Ok(match component.class_name() {
                Some(name) => self.find(env, name)?.map(Class::array_class),
                None => Some(Class::primitive_array(component.storage())),
            });
        }
        if let Some(class) = self.find_carried(env, name)? {
            return Ok(Some(class));
        }
        env.scope(|env| {
            let Some(object) = self.object(env) else { return boot_class_path::load(env, name) };
            let load = method!("java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");
            let class: Option<Class> = load.call(env, (object, name.replace('/', ".")))?;
            let class = class.filter(|class| class.name() == name && !class.is_hidden());
            class.map(|class| self.record_consistently(env, class)).transpose()
        })
    }

    /// Loads a class or an array class by its internal name, or throws `NoClassDefFoundError`.
    pub fn load(self, env: &Env, name: &str) -> Result<Class> {
        let cause = match self.find(env, name) {
            Ok(Some(class)) => return Ok(class),
            Ok(None) => None,
            Err(thrown) => Some(env.catch(thrown)),
        };
        Err(match cause {
            Some(other) if !other.is_instance_of(class!("java/lang/ClassNotFoundException")) => env.throw_object(other),
            _ => {
                let message = embedded::library::in_absent_module(name).unwrap_or(name.into());
                env.throw_caused("java/lang/NoClassDefFoundError", message, cause)
            }
        })
    }

    /// The class that a descriptor names; `None` is `void`.
    pub fn load_type(self, env: &Env, field_type: Option<FieldType>) -> Result<Class> {
        match field_type.and_then(FieldType::class_name) {
            Some(name) => self.load(env, name),
            None => Ok(Class::primitive(field_type.map(FieldType::storage))),
        }
    }
}

impl PartialEq for Loader {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Loader {}

impl Hash for Loader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "loader {:p}", self.0)
    }
}

impl Class {
    pub fn loader(self) -> Loader {
        *self.0.loader.get_or_init(|| match (self.form(), self.template()) {
            (Form::Array(component), _) => component.loader(),
            (_, Some(template)) if template.origin == Origin::ClassPath => Loader::APPLICATION,
            (_, Some(template)) if template.origin == Origin::Generated => Record::at(template.host).class().loader(),
            _ => modules::library_loader(self.package()).unwrap_or(Loader::BOOT),
        })
    }
}

/// A class of the JDK, whichever built-in loader it belongs to. This runs no Java code.
pub fn library_class(name: &str) -> Option<Class> {
    if let Some(record) = Record::find_template(name) {
        return (record.as_template()?.origin == Origin::Library).then(|| record.class());
    }
    let loader = modules::library_loader(package_of(name))?;
    if let Some(class) = loader.recorded(name) {
        return Some(class);
    }
    let file = ClassFile::parse_trusted(embedded::library::class_file(name)?).ok()?;
    let superclass = match &file.superclass {
        Some(name) => Some(library_class(name)?),
        None => None,
    };
    let interfaces = file.interfaces.iter().map(|name| library_class(name)).collect::<Option<_>>()?;
    let class = Class::describe_file(loader, Source::Carried(Origin::Library), file, None, superclass, interfaces);
    Some(loader.record(class.complete()))
}

/// A class or an array class of the JDK that the runtime cannot do without.
pub fn required(name: &str) -> Class {
    match FieldType::parse(name).ok().and_then(FieldType::component) {
        Some(component) => {
            component.class_name().map_or_else(|| Class::primitive(Some(component.storage())), required).array_class()
        }
        None => library_class(name).unwrap_or_else(|| {
            fatal(embedded::library::left_out(name).unwrap_or(format!("the JDK has no class {name}")))
        }),
    }
}
