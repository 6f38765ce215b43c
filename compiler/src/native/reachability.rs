//! Rapid type analysis: a virtual call reaches what it selects in each class that is instantiated.
//!
//! The result only decides what is compiled. Whatever it misses is interpreted.

use indexmap::IndexSet;
use jaot_abi::linking::select;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::dependencies::Dependency;
use crate::world::{Class, Linked, Method, World};

pub struct Reachability {
    world: &'static World,
    reached: FxHashSet<Method>,
    wave: Vec<Method>,
    initialized: IndexSet<Class, FxBuildHasher>,
    instantiated: FxHashSet<Class>,
    reflected: FxHashSet<Class>,
    selectors: FxHashSet<Method>,
    hierarchy: FxHashMap<Class, Receivers>,
}

/// The two sides of the virtual calls on one class or interface.
#[derive(Default)]
struct Receivers {
    instantiated_subtypes: Vec<Class>,
    called: Vec<Method>,
}

impl Reachability {
    pub fn new(world: &'static World) -> Self {
        let (reached, wave, initialized, instantiated, reflected, selectors, hierarchy) = Default::default();
        Self { world, reached, wave, initialized, instantiated, reflected, selectors, hierarchy }
    }

    /// The methods that have been reached since the last wave.
    pub fn next_wave(&mut self) -> Option<Vec<Method>> {
        Some(std::mem::take(&mut self.wave)).filter(|wave| !wave.is_empty())
    }

    /// The classes that may be initialised.
    pub fn classes(&self) -> Vec<Class> {
        self.initialized.iter().copied().collect()
    }

    pub fn follow(&mut self, dependency: Dependency) {
        let world = self.world;
        match dependency {
            Dependency::Call(method) => world.method(method).map(|method| self.call(method)),
            Dependency::Select(method) => world.method(method).map(|method| self.call_virtually(method)),
            Dependency::Instantiate(class) => world.class(class).map(|class| self.instantiate(class)),
            Dependency::Initialize(class) => world.class(class).map(|class| self.initialize(class)),
            Dependency::Reflect(class) => world.class(class).map(|class| self.reflect(class)),
            Dependency::Mention { class, by } => {
                world.class(class).zip(world.class(by)).map(|(class, by)| self.mention(class, by))
            }
        };
    }

    pub fn call(&mut self, method: Method) {
        if self.reached.insert(method) {
            self.wave.push(method);
        }
    }

    pub fn call_virtually(&mut self, resolved: Method) {
        if !self.selectors.insert(resolved) {
            return;
        }
        let receivers = self.hierarchy.entry(resolved.class).or_default();
        receivers.called.push(resolved);
        let targets: Vec<_> =
            receivers.instantiated_subtypes.iter().flat_map(|&class| select(class, resolved)).collect();
        targets.into_iter().for_each(|target| self.call(target));
    }

    pub fn initialize(&mut self, class: Class) {
        if self.initialized.insert(class) {
            class.initialization_chain().skip(1).for_each(|supertype| self.initialize(supertype));
            class.declared_method("<clinit>", "()V").into_iter().for_each(|initializer| self.call(initializer));
        }
    }

    pub fn instantiate(&mut self, class: Class) {
        if !class.is_instantiable() || !self.instantiated.insert(class) {
            return;
        }
        self.initialize(class);
        for supertype in class.supertypes() {
            let receivers = self.hierarchy.entry(supertype).or_default();
            receivers.instantiated_subtypes.push(class);
            let targets: Vec<_> = receivers.called.iter().flat_map(|&resolved| select(class, resolved)).collect();
            targets.into_iter().for_each(|target| self.call(target));
        }
        // A VarHandle's access modes are static methods of its class, which it finds by name.
        if class.is_library() && class.ancestry().any(|it| it.name() == "java/lang/invoke/VarHandle") {
            class.declared_methods().filter(|method| method.info().is_static()).for_each(|method| self.call(method));
        }
    }

    /// The JDK uses reflection to construct its own classes; an application may do anything with one.
    pub fn reflect(&mut self, class: Class) {
        if !self.reflected.insert(class) {
            return;
        }
        self.initialize(class);
        self.instantiate(class);
        for method in class.declared_methods() {
            if !class.is_library() && method.is_virtual() {
                self.call_virtually(method);
            }
            if !class.is_library() || matches!(&*method.info().name, "<init>" | "provider") {
                self.call(method);
            }
        }
    }

    fn mention(&mut self, class: Class, by: Class) {
        if !class.is_library() {
            return self.reflect(class);
        }
        // java.base mentions services that half of the JDK provides, and that few programs use.
        let (world, jdk) = (self.world, self.world.jdk);
        let is_in_base = |class: Class| jdk.module_of_package(class.file().package()) == Some("java.base");
        for provider in jdk.providers(class.name()).iter().filter_map(|name| world.class(name)) {
            if is_in_base(provider) || !is_in_base(by) {
                self.reflect(provider);
            }
        }
    }
}
