//! What a build tells the [front end](jaot_frontend) of its classes, their constants and their counts.

mod heat;
mod memo;
mod static_finals;
pub mod typical;

use std::sync::Arc;

use jaot_abi::jdk::CALL_SITE_METHOD;
use jaot_abi::profile::Probe;
use jaot_classfile::InvokeKind;
use jaot_frontend::{Body, Environment, Heat, StaticFinal};
use jaot_ir::ClassId;
use memo::Memo;
use static_finals::StaticFinals;

use crate::classes::{Catalog, Class, Field, Linked, Loader, Method, Type};
use crate::profile::Profile;
use crate::snapshot::Snapshot;

/// All threads share one.
pub struct BuildEnvironment {
    catalog: &'static Catalog,
    snapshot: &'static Snapshot,
    pub profile: Option<&'static Profile>,
    /// Whether the code is to gather a profile.
    pub instruments: bool,
    /// Whether the application's methods are to get no more effort than the JDK's that are not busy.
    pub is_sparing: bool,
    bodies: Memo<Method, Option<Arc<Body>>>,
    static_finals: Memo<Class, Arc<StaticFinals>>,
    few_subtypes: Memo<(Class, Loader), Option<Arc<[Class]>>>,
}

impl BuildEnvironment {
    pub fn new(catalog: &'static Catalog, snapshot: &'static Snapshot) -> Self {
        let (bodies, static_finals, few_subtypes) = Default::default();
        Self {
            catalog,
            snapshot,
            profile: None,
            instruments: false,
            is_sparing: false,
            bodies,
            static_finals,
            few_subtypes,
        }
    }
}

impl Environment<Class> for BuildEnvironment {
    fn library_type(&self, name: &str) -> Option<Type> {
        self.catalog.type_named(name)
    }

    fn type_with_id(&self, id: ClassId) -> Option<Type> {
        self.catalog.type_named(id.key())
    }

    fn type_seen_by(&self, from: Class, name: &str) -> Option<Type> {
        self.catalog.type_seen_by(from, name)
    }

    fn array_of(&self, component: Type) -> Option<Type> {
        self.catalog.array_of(component)
    }

    fn resolve_type(&self, from: Class, index: u16) -> Option<Type> {
        self.catalog.resolve_type(from, index)
    }

    fn resolve_field(&self, from: Class, index: u16, is_static: bool) -> Option<Field> {
        self.catalog.resolve_field(from, index, is_static)
    }

    fn resolve_method(&self, from: Class, index: u16, kind: InvokeKind) -> Option<(Type, Method)> {
        self.catalog.resolve_method(from, index, kind)
    }

    fn call_site_target(&self, method: Method, bci: u16, index: u16) -> Option<Method> {
        let descriptor = method.class.file().pool.dynamic(index).ok()?.descriptor;
        self.catalog.stand_in(method, bci, index)?.declared_method(CALL_SITE_METHOD, descriptor)
    }

    fn body(&self, method: Method) -> Option<Arc<Body>> {
        self.bodies.get(method, || Body::new(self, method).map(Arc::new))
    }

    fn static_final(&self, field: Field) -> Option<StaticFinal<Class>> {
        self.contents_of(field)
    }

    fn few_subtypes(&self, class: Class, viewer: Class) -> Option<Arc<[Class]>> {
        self.few_subtypes.get((class, viewer.loader()), || self.catalog.few_subtypes(class, viewer).map(Into::into))
    }

    fn usual_receivers(&self, known: Class, method: &str) -> Vec<(Class, f64)> {
        let usual = typical::receivers(known.name(), method).iter();
        usual.filter_map(|&(name, share)| Some((self.catalog.class_in_passing(name)?, share))).collect()
    }

    fn rare_blocks(&self, method: Method) -> &[u16] {
        if method.class.is_library() { typical::rare_blocks(method) } else { &[] }
    }

    fn note_guess(&self, class: Class) {
        class.note_use();
    }

    fn heat(&self, method: Method) -> Heat {
        self.heat_of(method)
    }

    fn instruments(&self) -> bool {
        self.instruments
    }

    fn peak(&self, method: Method) -> Option<u64> {
        Some(self.profile?.of(method)?.peak)
    }

    fn count(&self, method: Method, probe: Probe, bci: u16) -> u64 {
        self.profile.and_then(|profile| profile.of(method)).map_or(0, |counts| counts.get(probe, bci))
    }

    fn receivers(&self, method: Method, bci: u16) -> Vec<(Class, f64)> {
        // What a nested class's loader makes of a name is only a guess itself.
        let is_usable = |class: &Class| class.loader() != Loader::Adopter && class.is_instantiable();
        let seen = self.profile.and_then(|profile| profile.of(method)).into_iter().flat_map(|it| it.receivers(bci));
        seen.filter_map(|(name, share)| Some((self.catalog.class(name).filter(is_usable)?, share))).collect()
    }
}
