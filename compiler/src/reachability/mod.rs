//! Rapid type analysis: a virtual call reaches what it selects in each class that is instantiated.
//!
//! The result only decides what is compiled. Whatever it misses is interpreted.

pub mod areas;
mod deferral;
pub mod dependencies;
pub mod seeds;

use std::collections::hash_map::Entry;

use indexmap::IndexSet;
use jaot_abi::linking::{initialized_before, initializer, select};
use jaot_classfile::Access;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::areas::Area;
use self::deferral::Deferral;
use self::dependencies::Dependency;
use crate::classes::{Catalog, Class, Linked, Method};
use crate::reflection::{Guess, Guesses};

/// Reflection spends little time in each method of a larger class, so its literal gets only its constructors compiled.
const MAX_METHODS_OF_MENTIONED: usize = 64;

pub struct Reachability {
    catalog: &'static Catalog,
    /// Each method, with the one whose code made it reachable; a seed has none.
    reached: FxHashMap<Method, Option<Method>>,
    /// The method whose dependencies are being followed.
    cause: Option<Method>,
    wave: Vec<Method>,
    initialized: IndexSet<Class, FxBuildHasher>,
    instantiated: FxHashSet<Class>,
    reflected: FxHashSet<Class>,
    selectors: FxHashSet<Method>,
    hierarchy: FxHashMap<Class, Receivers>,
    guesses: Guesses,
    /// The classes to reflect upon before the next wave, and those that wait for some class to be used.
    guessed: Vec<(Option<Method>, Class)>,
    conditional: FxHashMap<Class, Vec<Class>>,
    mentioned: FxHashSet<Class>,
    open_areas: FxHashSet<Area>,
    requests: FxHashMap<Area, FxHashSet<Dependency>>,
    /// What has been asked of each closed area, and by which method.
    waiting: FxHashMap<Area, Vec<(Method, Dependency)>>,
    deferral: Option<Deferral>,
}

/// The two sides of the virtual calls on one class or interface.
#[derive(Default)]
struct Receivers {
    instantiated_subtypes: Vec<Class>,
    called: Vec<Method>,
}

impl Reachability {
    pub fn new(catalog: &'static Catalog) -> Self {
        let (reached, wave, initialized, instantiated, reflected, selectors, hierarchy) = Default::default();
        let (guessed, conditional, mentioned, open_areas, requests, waiting) = Default::default();
        Self {
            catalog,
            reached,
            cause: None,
            wave,
            initialized,
            instantiated,
            reflected,
            selectors,
            hierarchy,
            guesses: Guesses::new(catalog),
            guessed,
            conditional,
            mentioned,
            open_areas,
            requests,
            waiting,
            deferral: None,
        }
    }

    /// The methods that have been reached since the last wave.
    pub fn next_wave(&mut self) -> Option<Vec<Method>> {
        self.follow_guesses();
        if self.wave.is_empty() {
            self.open_what_is_wanted_enough();
            self.follow_guesses();
        }
        Some(std::mem::take(&mut self.wave)).filter(|wave| !wave.is_empty())
    }

    fn follow_guesses(&mut self) {
        while let Some((cause, class)) = self.guessed.pop() {
            self.cause = cause;
            if self.guesses.is_plausible(class) {
                self.reflect(class);
            }
        }
    }

    /// The classes that may be initialised.
    pub fn classes(&self) -> Vec<Class> {
        self.initialized.iter().copied().collect()
    }

    /// The method and those that led to it, back to a root; nothing if it has not been reached.
    pub fn chain_to(&self, method: Method) -> impl Iterator<Item = Method> {
        let first = self.reached.contains_key(&method).then_some(method);
        std::iter::successors(first, |method| *self.reached.get(method)?)
    }

    /// Holds back [part of the JDK](deferral), until [`Self::follow_deferred`].
    pub fn defer_the_unlikely(&mut self, start_up: FxHashSet<Method>) {
        self.deferral = Some(Deferral::new(start_up));
    }

    /// Areas lean on each other in more ways than are worth compiling, so if one is open, this opens them all.
    pub fn follow_deferred(&mut self) {
        let (dependencies, methods) = self.deferral.take().map(Deferral::finish).unwrap_or_default();
        dependencies.into_iter().for_each(|(cause, dependency)| self.follow(cause, dependency));
        self.wave.extend(methods);
        if !self.open_areas.is_empty() {
            areas::all(self.catalog.jdk).for_each(|area| self.open(area));
        }
    }

    pub fn follow_all(&mut self, cause: Method, mut usual: Vec<Dependency>, rare: Vec<Dependency>) {
        match &mut self.deferral {
            Some(deferral) if cause.class.is_library() => deferral.hold_rare(cause, rare),
            _ => usual.extend(rare),
        }
        usual.into_iter().for_each(|dependency| self.follow(cause, dependency));
    }

    fn follow(&mut self, cause: Method, dependency: Dependency) {
        let (catalog, jdk) = (self.catalog, self.catalog.jdk);
        let Some(class) = catalog.class(dependency.class()).filter(|class| !jdk.lacks(class.name())) else { return };
        // A virtual call needs an instance, so it is whatever makes one that asks for the area.
        let area = areas::of_class(jdk, class).filter(|_| !matches!(dependency, Dependency::Select(_)));
        let is_guess = matches!(dependency, Dependency::Reflect(_) | Dependency::Mention(_));
        if !is_guess && areas::may_open(jdk, cause.class, class) {
            let gateway = match dependency {
                Dependency::Call(method) | Dependency::Select(method) | Dependency::Inline(method) => {
                    areas::behind(method.class.key(), method.name)
                }
                _ => None,
            };
            area.into_iter().chain(gateway).for_each(|area| self.request(area, dependency));
        }
        if let Some(closed) = area.filter(|area| !self.open_areas.contains(area)) {
            return self.waiting.entry(closed).or_default().push((cause, dependency));
        }
        self.cause = Some(cause);
        if let Some(deferral) = self.deferral.as_mut().filter(|_| !is_guess && areas::is_client(jdk, cause.class)) {
            self.wave.extend(deferral.release_for(dependency));
        }
        match dependency {
            Dependency::Call(method) => self.call(Method { class, index: method.index }),
            Dependency::Select(method) => self.call_virtually(Method { class, index: method.index }),
            Dependency::Inline(_) => {}
            Dependency::Instantiate(_) => self.instantiate(class),
            Dependency::Initialize(_) => self.initialize(class),
            Dependency::Reflect(_) => self.reflect(class),
            Dependency::Mention(_) => self.mention(cause, class),
        }
    }

    fn request(&mut self, area: Area, dependency: Dependency) {
        let requests = self.requests.entry(area).or_default();
        requests.insert(dependency);
        // This many are enough for any application. Whether fewer are is known only when all else has been reached.
        if requests.len() >= areas::threshold(area, usize::MAX) {
            self.open(area);
        }
    }

    fn open_what_is_wanted_enough(&mut self) {
        let methods = self.reached.keys().filter(|method| !method.class.is_library()).count();
        let wanted = self.requests.iter().filter(|&(area, requests)| requests.len() >= areas::threshold(area, methods));
        let mut wanted: Vec<_> = wanted.map(|(&area, _)| area).collect();
        wanted.sort_unstable();
        wanted.into_iter().for_each(|area| self.open(area));
    }

    fn open(&mut self, area: Area) {
        if area != areas::NEVER && self.open_areas.insert(area) {
            areas::needs(area).iter().for_each(|&needed| self.open(needed));
            for (cause, dependency) in self.waiting.remove(area).unwrap_or_default() {
                self.follow(cause, dependency);
            }
        }
    }

    pub fn guess_at_start(&mut self, main_class: &str) {
        self.guess(self.guesses.at_start(main_class));
    }

    fn guess(&mut self, guesses: Vec<Guess>) {
        // No guess opens an area.
        for Guess { class, condition } in
            guesses.into_iter().filter(|it| areas::of_class(self.catalog.jdk, it.class).is_none())
        {
            match condition.filter(|condition| !self.initialized.contains(condition)) {
                Some(condition) => self.conditional.entry(condition).or_default().push(class),
                None => self.guessed.push((self.cause, class)),
            }
        }
    }

    pub fn call(&mut self, method: Method) {
        if let Entry::Vacant(entry) = self.reached.entry(method) {
            entry.insert(self.cause);
            self.wave.extend(self.deferral.as_mut().is_none_or(|deferral| !deferral.holds(method)).then_some(method));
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
        if !self.initialized.insert(class) {
            return;
        }
        if !class.starts_initialized() {
            initialized_before(class).into_iter().for_each(|supertype| self.initialize(supertype));
            initializer(class).into_iter().for_each(|initializer| self.call(initializer));
        }
        self.guessed.extend(self.conditional.remove(&class).into_iter().flatten().map(|it| (self.cause, it)));
        if !class.is_library() {
            let guesses = self.guesses.on_use(class);
            self.guess(guesses);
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
        if is_var_handle(class) {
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
        if !class.is_library() {
            self.guess(self.guesses.on_reflection(class));
        }
        for method in class.declared_methods() {
            if !class.is_library() && method.is_virtual() {
                self.call_virtually(method);
            }
            if !class.is_library() || matches!(&*method.info().name, "<init>" | "provider") {
                self.call(method);
            }
        }
    }

    /// Reaches all of a class, whatever its area.
    pub fn keep(&mut self, class: Class) {
        areas::of_class(self.catalog.jdk, class).into_iter().for_each(|area| self.open(area));
        self.wave.extend(self.deferral.iter_mut().flat_map(|it| it.release_for(Dependency::Reflect(class.name()))));
        self.cause = None;
        self.reflect(class);
        class.declared_methods().for_each(|method| self.call(method));
    }

    fn mention(&mut self, cause: Method, class: Class) {
        let access = class.file().access;
        if !class.is_library() {
            if access.contains(Access::ANNOTATION) && self.mentioned.insert(class) {
                self.guess(self.guesses.on_mention(class));
            }
            if class.file().methods.len() <= MAX_METHODS_OF_MENTIONED {
                return self.reflect(class);
            }
            self.instantiate(class);
            return class.declared_methods().filter(|it| it.info().name == "<init>").for_each(|it| self.call(it));
        }
        // `EnumSet` and the like find the constants by reflection.
        let values = class.declared_methods().filter(|it| access.contains(Access::ENUM) && it.info().name == "values");
        values.for_each(|method| self.call(method));
        let (catalog, jdk) = (self.catalog, self.catalog.jdk);
        // Other modules keep lists of their own classes to construct.
        let module = areas::module(jdk, class).filter(|&module| module != areas::BASE);
        if module.is_some()
            && module == areas::module(jdk, cause.class)
            && class.declared_method("<init>", "()V").is_some()
        {
            self.reflect(class);
        }
        // java.base mentions services that half of the JDK provides, and that few programs use.
        let is_wanted = module.is_some() && areas::module(jdk, cause.class) != Some(areas::BASE);
        for provider in jdk.providers(class.name()).iter().filter_map(|name| catalog.class(name)) {
            let module = areas::module(jdk, provider).filter(|_| is_wanted);
            module.into_iter().for_each(|area| self.request(area, Dependency::Mention(class.name())));
            self.follow(cause, Dependency::Reflect(provider.name()));
        }
    }
}

/// The access modes of a `VarHandle` are static methods of its class, which it finds by name.
fn is_var_handle(class: Class) -> bool {
    class.is_library() && class.ancestry().any(|it| it.name() == "java/lang/invoke/VarHandle")
}
