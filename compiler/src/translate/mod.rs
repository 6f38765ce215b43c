//! Translates bytecode to [SSA form](jaot_ir) by abstract interpretation.
//!
//! The locals and the operand stack hold SSA values, together with what is known of their types. Callees are inlined
//! as they are met, so constants and exact types flow into them, and branches that those decide are never translated.

mod arithmetic;
mod arrays;
mod body;
mod calls;
mod control;
mod dispatch;
mod emit;
mod exceptions;
mod fields;
mod for_each;
mod heat;
mod inlining;
mod instruction;
mod intrinsics;
mod late_linking;
mod memory_faults;
mod objects;
mod state;
mod static_finals;

use std::hash::Hash;
use std::sync::{Arc, RwLock};

use body::Body;
use control::Scope;
use heat::Heat;
pub use instruction::literal;
use jaot_abi::jdk::is_replaced;
use jaot_classfile::{Access, FieldType, Kind};
use rustc_hash::FxHashMap;
use state::Operand;
use static_finals::{Handle, StaticFinals};

use crate::classes::{Catalog, Class, Field, Loader, Method, Type};
use crate::profile::Profile;
use crate::snapshot::Snapshot;
use jaot_ir::{Block, Const, Exit, Function, Value};

/// What translations share: the classes, and analyses that are worth keeping.
pub struct Translations {
    catalog: &'static Catalog,
    snapshot: &'static Snapshot,
    pub profile: Option<&'static Profile>,
    /// Whether the code is to gather a profile.
    pub instruments: bool,
    bodies: Memo<Method, Option<Arc<Body>>>,
    static_finals: Memo<Class, Arc<StaticFinals>>,
    static_base_users: Memo<Class, bool>,
    few_subtypes: Memo<(Class, Loader), Option<Arc<[Class]>>>,
}

impl Translations {
    pub fn new(catalog: &'static Catalog, snapshot: &'static Snapshot) -> Self {
        let (bodies, static_finals, static_base_users, few_subtypes) = Default::default();
        Self {
            catalog,
            snapshot,
            profile: None,
            instruments: false,
            bodies,
            static_finals,
            static_base_users,
            few_subtypes,
        }
    }

    /// `None` if the method is the runtime's to run: it is abstract, native, replaced, or beyond this translator.
    pub fn translate(&self, method: Method) -> Option<Function> {
        let result = method.info().method_type().result.map(FieldType::kind);
        let mut translator = Translator {
            shared: self,
            catalog: self.catalog,
            root: method,
            heat: if self.instruments { Heat::Plain } else { self.heat_of(method) },
            function: Function::new(method.into(), result),
            is_in_spare_copy: false,
            block: Function::ENTRY,
            constants: FxHashMap::default(),
            final_fields: FxHashMap::default(),
            likely_classes: FxHashMap::default(),
            handles: FxHashMap::default(),
            scope: Scope::outside(method),
            callers: Vec::new(),
        };
        match translator.translate_root() {
            Ok(()) | Err(Stop::DeadEnd) => {
                Some(Function { is_hot: translator.heat >= Heat::Warm, ..translator.function })
            }
            Err(Stop::Untranslatable) => None,
        }
    }
}

/// Whether calling the method runs its bytecode.
fn runs_bytecode(method: Method) -> bool {
    let info = method.info();
    info.code.is_some()
        && !(method.class.is_library() && is_replaced(method.class.name(), &info.name, &info.descriptor))
}

/// Why translation cannot go on from here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stop {
    /// Control never gets past this point, and the current block is finished.
    DeadEnd,
    /// The bytecode is not well formed, so the whole function is left to the runtime.
    Untranslatable,
}

type Flow<T = ()> = Result<T, Stop>;

impl From<jaot_classfile::FormatError> for Stop {
    fn from(_: jaot_classfile::FormatError) -> Self {
        Self::Untranslatable
    }
}

struct Translator<'a> {
    shared: &'a Translations,
    catalog: &'static Catalog,
    root: Method,
    heat: Heat,
    /// Whether this is the copy of a [loop](for_each) that is left when the guess fails.
    is_in_spare_copy: bool,
    function: Function,
    /// The block being filled.
    block: Block,
    constants: FxHashMap<Const, Value>,
    /// What inlined constructors stored in the final fields of objects that this function allocates.
    final_fields: FxHashMap<(Value, Field), Operand>,
    /// What [static final fields](static_finals) are expected to have given: objects of these classes, and `VarHandle`s
    /// with these targets, each with whether that is certain.
    likely_classes: FxHashMap<Value, Class>,
    handles: FxHashMap<Value, (Handle, bool)>,
    /// The method being translated, and the ones that it is inlined into.
    scope: Scope,
    callers: Vec<Scope>,
}

impl Translator<'_> {
    fn translate_root(&mut self) -> Flow {
        let method = self.root;
        let mut arguments = Vec::new();
        if !method.is(Access::STATIC) {
            let receiver = self.function.add_parameter(Function::ENTRY, Kind::Reference);
            arguments.push(Operand::plain(receiver).of_type(Type::Class(method.class)).non_null());
        }
        for parameter in method.info().method_type().parameters() {
            let value = self.function.add_parameter(Function::ENTRY, parameter.kind());
            arguments.push(self.declared(value, parameter, method.class));
        }
        let result = if runs_bytecode(method) {
            let body = Body::new(method).ok_or(Stop::Untranslatable)?;
            self.translate_method(method, Arc::new(body), &arguments)?
        } else {
            self.intrinsic(method, &arguments).ok_or(Stop::Untranslatable)??
        };
        self.finish_block(Exit::Return(result.map(|result| result.value)));
        Ok(())
    }
}

/// A cache that threads share. Two of them may compute one entry, so the computation must be deterministic.
struct Memo<K, V>(RwLock<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let known = self.0.read().unwrap().get(&key).cloned();
        known.unwrap_or_else(|| {
            let value = compute();
            self.0.write().unwrap().entry(key).or_insert(value).clone()
        })
    }
}
