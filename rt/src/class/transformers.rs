//! The agents of `java.lang.instrument`, whose transformers see each class that Java code defines.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, RwLock};

use jaot_classfile::package_of;

use super::{Class, Definition, Loader, adoption};
use crate::heap::Owner;
use crate::object::{Object, RootSlot};
use crate::{Env, Result, method};

pub const INSTRUMENTATION: &str = "sun/instrument/InstrumentationImpl";

#[derive(Default)]
pub struct Agent {
    pub jar: String,
    pub can_retransform: bool,
    instrumentation: OnceLock<RootSlot>,
    /// Whether it has plain transformers, and ones that can retransform.
    has_transformers: [AtomicBool; 2],
}

static AGENTS: RwLock<Vec<&Agent>> = RwLock::new(Vec::new());
static COUNT: AtomicUsize = AtomicUsize::new(0);
/// The classes that have been defined since the first agent came.
static DEFINED: Mutex<Vec<Class>> = Mutex::new(Vec::new());

thread_local! {
    /// The agents whose transformers this thread is running. None of them sees the classes that it needs meanwhile.
    static BUSY: Cell<Vec<usize>> = const { Cell::new(Vec::new()) };
}

impl Agent {
    /// Gives the new agent's `Instrumentation`, which knows it by its number.
    pub fn add(env: &Env, jar: String, can_retransform: bool) -> Result<Object<'_>> {
        let agent = &*Box::leak(Box::new(Self { jar, can_retransform, ..Self::default() }));
        let mut agents = AGENTS.write().unwrap();
        agents.push(agent);
        let number = COUNT.fetch_add(1, Ordering::Relaxed) as i64;
        drop(agents);
        let (can_redefine, can_prefix_natives, warns) = (false, false, false);
        let arguments = (number, can_redefine, can_prefix_natives, warns);
        let instrumentation = method!(INSTRUMENTATION, "<init>", "(JZZZ)V").construct(env, arguments)?;
        agent.instrumentation.get_or_init(|| Owner::PERMANENT.root(Some(instrumentation)));
        Ok(instrumentation)
    }

    pub fn numbered(number: i64) -> &'static Self {
        AGENTS.read().unwrap()[number as usize]
    }

    pub fn set_has_transformers(&self, can_retransform: bool, has_any: bool) {
        self.has_transformers[usize::from(can_retransform)].store(has_any, Ordering::Release);
    }
}

pub(super) fn has_agents() -> bool {
    COUNT.load(Ordering::Relaxed) != 0
}

/// Passes the bytes through all plain transformers, and then through those that can retransform.
pub(super) fn apply<'a>(env: &Env, loader: Loader, mut definition: Definition<'a>) -> Result<Definition<'a>> {
    const TRANSFORM: &str = "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;\
                             Ljava/security/ProtectionDomain;[BZ)[B";
    if definition.hidden.is_some() {
        return Ok(definition);
    }
    let module = definition.name.and_then(|name| loader.0.packages.read().unwrap().get(package_of(name))?.get(env));
    let (agents, mut is_changed) = (AGENTS.read().unwrap().clone(), false);
    for can_retransform in [false, true] {
        for (number, agent) in agents.iter().enumerate() {
            if !agent.has_transformers[usize::from(can_retransform)].load(Ordering::Acquire) {
                continue;
            }
            let this = agent.instrumentation.get().and_then(|slot| slot.get(env));
            let Definition { name, protection_domain, ref bytes, .. } = definition;
            let (loader, redefined) = (loader.object(env), None::<Class>);
            let arguments = (this, module, loader, name, redefined, protection_domain, &bytes[..], can_retransform);
            let transform = || method!(INSTRUMENTATION, "transform", TRANSFORM).call::<Option<Vec<u8>>>(env, arguments);
            if let Some(bytes) = unless_busy(number, transform).transpose()?.flatten() {
                (definition.bytes, is_changed) = (bytes, true);
            }
        }
    }
    // The new code is likely to call the agent's.
    if is_changed && module.is_some() {
        method!("jdk/internal/module/Modules", "transformedByAgent", "(Ljava/lang/Module;)V")
            .call::<()>(env, (module,))?;
    }
    Ok(definition)
}

fn unless_busy<T>(agent: usize, transform: impl FnOnce() -> T) -> Option<T> {
    let busy = BUSY.take();
    BUSY.set([&busy[..], &[agent]].concat());
    let outcome = (!busy.contains(&agent)).then(|| adoption::without_loading_ahead(transform));
    BUSY.set(busy);
    outcome
}

pub(super) fn note_definition(class: Class) {
    DEFINED.lock().unwrap().push(class);
}

/// Every class that is not the JDK's. They last as long as the caller's handles.
pub fn defined_classes(env: &Env) -> Vec<Class> {
    DEFINED.lock().unwrap().iter().copied().inspect(|class| _ = class.keep_alive(env)).collect()
}

pub fn forget_dead() {
    DEFINED.lock().unwrap().retain(|class| !class.owner().is_dead());
}
