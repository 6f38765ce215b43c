//! What a running program tells the [front end](jaot_frontend) of its classes and its counts.

use std::cell::RefCell;
use std::sync::Arc;

use jaot_abi::jdk::VECTOR_PACKAGE;
use jaot_abi::linking::Class as _;
use jaot_abi::profile::Probe;
use jaot_classfile::{Instruction, InvokeKind};
use jaot_frontend::{Body, Environment, Heat, Run, StaticFinal};
use jaot_ir::ClassId;
use rustc_hash::FxHashMap;

use super::constants::Constants;
use super::types::{self, Type};
use crate::Env;
use crate::class::{Class, Field, Loader, Method, MethodExt};
use crate::interpreter::{Job, Observation, Runnable};
use crate::object::Record;

type Memo<K, V> = RefCell<FxHashMap<K, Option<V>>>;

/// For one compilation. Each class that it gives out is kept loaded by a handle, or by another such class.
pub struct RunEnvironment<'s> {
    env: &'s Env,
    root: Method,
    pub constants: Constants<'s>,
    bodies: Memo<Method, Arc<Body>>,
    /// Whether a method has counts must not change halfway.
    counts: Memo<Method, &'static Observation>,
    methods: Memo<(Class, u16), (Type, Method)>,
}

impl<'s> RunEnvironment<'s> {
    pub fn new(env: &'s Env, job: Job, is_provisional: bool) -> Self {
        // Each function of a loop leaves a little in its class's memory, so those must not go on dying.
        let constants = Constants::new(env, is_provisional, is_provisional || job.lone_loop.is_none());
        let (bodies, counts, methods) = Default::default();
        Self { env, root: job.method, constants, bodies, counts, methods }
    }

    /// The methods whose counts have been looked at.
    pub fn sources(&self) -> Vec<Method> {
        self.counts.borrow().iter().filter(|(_, counts)| counts.is_some()).map(|(&method, _)| method).collect()
    }

    fn counts(&self, method: Method) -> Option<&'static Observation> {
        // Counts that began in the middle of a call say nothing of the rest of the method.
        let find = || method.counts().filter(|it| it.calls() > 0 || method == self.root);
        *self.counts.borrow_mut().entry(method).or_insert_with(find)
    }

    /// Whether a copy of the method would be at least as good as a call. It would not be, if it had to leave to the
    /// interpreter instructions that may well run.
    fn is_worth_translating(&self, method: Method) -> bool {
        let (class, Some(code)) = (method.class, &method.info().code) else { return false };
        let resolves = |instruction| match instruction {
            Instruction::Constant { index, .. } if class.file().pool.class_name(index).is_err() => {
                class.peek_constant(self.env, index).is_some()
            }
            Instruction::GetStatic(index)
            | Instruction::PutStatic(index)
            | Instruction::GetField(index)
            | Instruction::PutField(index) => class.peek_field(self.env, index).is_some(),
            Instruction::Invoke(_, index) => class.peek_method(self.env, index).is_some(),
            Instruction::Constant { index, .. }
            | Instruction::New(index)
            | Instruction::NewReferenceArray(index)
            | Instruction::CheckCast(index)
            | Instruction::InstanceOf(index) => class.peek_class(self.env, index).is_some(),
            _ => true,
        };
        let is_known = || class.is_library() || class.is_boot() || self.counts(method).is_some();
        class.is_linked()
            && method.is_replaceable()
            && code.handlers.iter().filter_map(|it| it.catch_type).all(|it| class.peek_class(self.env, it).is_some())
            && (is_known() || code.instructions().flatten().all(|(_, instruction)| resolves(instruction)))
    }
}

impl Environment<Class> for RunEnvironment<'_> {
    fn library_type(&self, name: &str) -> Option<Type> {
        types::of(Loader::BOOT.peek(name)?)
    }

    fn type_with_id(&self, id: ClassId) -> Option<Type> {
        types::with_id(id)
    }

    fn type_seen_by(&self, from: Class, name: &str) -> Option<Type> {
        // The verifier lets a hidden class pass for the class that has its name.
        if from.is_hidden() && name.trim_end_matches(';').rsplit("[L").next() == Some(&from.file().name) {
            return None;
        }
        // No other loader can have a class of such a name.
        let in_jdk = || name.trim_start_matches(['[', 'L']).starts_with("java/").then(|| Loader::BOOT.peek(name))?;
        types::of(from.loader().peek(name).or_else(in_jdk)?)
    }

    fn array_of(&self, component: Type) -> Option<Type> {
        const MAX_DIMENSIONS: usize = 255;
        let dimensions = component.name().bytes().take_while(|&it| it == b'[').count();
        (dimensions < MAX_DIMENSIONS).then(|| types::of(types::class_of(component).array_class()))?
    }

    fn resolve_type(&self, from: Class, index: u16) -> Option<Type> {
        types::of(from.peek_class(self.env, index)?)
    }

    fn resolve_field(&self, from: Class, index: u16, is_static: bool) -> Option<Field> {
        from.peek_field(self.env, index).filter(|field| field.info().is_static() == is_static)
    }

    fn resolve_method(&self, from: Class, index: u16, kind: InvokeKind) -> Option<(Type, Method)> {
        if self.env.is_poll_requested() {
            self.env.poll();
        }
        let resolve = || {
            let named = self.resolve_type(from, from.file().pool.member(index).ok()?.class_index)?;
            Some((named, from.peek_method(self.env, index)?))
        };
        let resolved = *self.methods.borrow_mut().entry((from, index)).or_insert_with(resolve);
        resolved.filter(|(_, method)| method.info().is_static() == (kind == InvokeKind::Static))
    }

    /// The [run](Run::linkage) has the answer.
    fn call_site_target(&self, _: Method, _: u16, _: u16) -> Option<Method> {
        None
    }

    fn body(&self, method: Method) -> Option<Arc<Body>> {
        let analyse = || self.is_worth_translating(method).then(|| Body::new(self, method).map(Arc::new))?;
        self.bodies.borrow_mut().entry(method).or_insert_with(analyse).clone()
    }

    /// So it has [here](Run::field).
    fn static_final(&self, _: Field) -> Option<StaticFinal<Class>> {
        None
    }

    fn few_subtypes(&self, _: Class, _: Class) -> Option<Arc<[Class]>> {
        None
    }

    fn usual_receivers(&self, _: Class, _: &str) -> Vec<(Class, f64)> {
        Vec::new()
    }

    fn rare_blocks(&self, _: Method) -> &[u16] {
        &[]
    }

    fn note_guess(&self, _: Class) {}

    fn heat(&self, _: Method) -> Heat {
        Heat::Hot
    }

    fn instruments(&self) -> bool {
        false
    }

    fn peak(&self, method: Method) -> Option<u64> {
        // What lies beneath method handles, or vectors, serves all of them, so its counts tell nothing of any one.
        let is_shared = matches!(method.class.package(), "java/lang/invoke" | VECTOR_PACKAGE);
        self.counts(method).filter(|_| !is_shared).map(|counts| counts.calls().max(counts.rounds()))
    }

    fn count(&self, method: Method, probe: Probe, bci: u16) -> u64 {
        self.counts(method).map_or(0, |counts| counts.count(probe, bci))
    }

    fn receivers(&self, method: Method, bci: u16) -> Vec<(Class, f64)> {
        let Some(seen) = self.counts(method).and_then(|counts| counts.receivers(bci)) else { return Vec::new() };
        let total = (seen.counts.iter().sum::<u64>() + seen.others) as f64;
        let shares = seen.rows().map(|(record, count)| (Record::at(record).class(), count as f64 / total));
        let lasts = |class: Class| !class.record().is_mortal() || class.loader() == self.root.class.loader();
        let may_name = |class: Class| class.has_file() && (self.constants.may_die_young || lasts(class));
        let mut shares: Vec<_> = shares.filter(|&(class, _)| may_name(class)).collect();
        shares.iter().for_each(|(class, _)| _ = class.keep_alive(self.env));
        shares.sort_by(|one, other| other.1.total_cmp(&one.1));
        shares
    }

    fn run(&self) -> Option<&dyn Run<Class>> {
        Some(&self.constants)
    }
}
