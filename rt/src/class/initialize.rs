//! Linking (JVMS 5.4) and initialisation (5.5).

use jaot_abi::image::{Initialization, Slice};
use jaot_abi::linking::{self, Class as _, same_runtime_package};
use jaot_classfile::{ClassFile, Hierarchy, VerifyError, verify};

use super::{Class, Execution, MethodExt, Source, field_place};
use crate::heap::safepoint;
use crate::object::{Object, Record, RootSlot, statics};
use crate::program::image;
use crate::{Env, Result, Runtime, Thrown, class, field, method};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum State {
    #[default]
    Loaded,
    Linked,
    /// By the thread with this id.
    Initializing(u32),
    Initialized,
    /// With what later attempts give as their cause.
    Failed(RootSlot),
}

/// What the verifier may ask while it checks `class`.
struct Supertypes<'a> {
    env: &'a Env,
    class: Class,
}

impl Hierarchy<'static> for Supertypes<'_> {
    type Class = Class;
    type Error = Thrown;

    fn load(&mut self, name: &str) -> Result<Class> {
        if name == self.class.file().name { Ok(self.class) } else { self.class.loader().load(self.env, name) }
    }

    fn file(&self, class: Class) -> &'static ClassFile<'static> {
        class.file()
    }

    fn superclass(&self, class: Class) -> Option<Class> {
        class.superclass()
    }

    fn is_same_runtime_package(&self, one: Class, other: Class) -> bool {
        same_runtime_package(one, other)
    }
}

impl Class {
    fn state(self) -> State {
        *self.0.state.lock().unwrap()
    }

    pub fn is_linked(self) -> bool {
        // As on HotSpot, the boot loader's classes are trusted. The compiler has verified those that it compiled.
        let is_foreign = self.source() == Source::Defined && !self.is_boot() || self.is_nested() || self.is_in_doubt();
        !is_foreign || self.state() != State::Loaded
    }

    /// Makes sure that the class and its supertypes are fit to run.
    pub fn link(self, env: &Env) -> Result<()> {
        if self.is_linked() {
            return Ok(());
        }
        self.superclass().iter().chain(self.interfaces()).try_for_each(|supertype| supertype.link(env))?;
        let verified = self.template().filter(|_| self.is_nested());
        if !verified.is_some_and(|template| self.loader().confirms(env, template.assumed)) {
            verify(&mut Supertypes { env, class: self }, self).map_err(|error| match error {
                VerifyError::Rejected(message) => env.throw("java/lang/VerifyError", message),
                VerifyError::Unloadable(thrown) => thrown,
            })?;
        }
        self.constrain_overriding(env)?;
        let mut state = self.0.state.lock().unwrap();
        if *state == State::Loaded {
            *state = State::Linked;
        }
        Ok(())
    }

    #[inline]
    pub fn is_initialized(self) -> bool {
        !self.has_file() || self.record().is_initialized()
    }

    /// Returns when the class is initialised, or at once if this thread is initialising it.
    #[inline]
    pub fn initialize(self, env: &Env) -> Result<()> {
        if self.is_initialized() { Ok(()) } else { env.scope(|env| self.initialize_slowly(env)) }
    }

    fn initialize_slowly(self, env: &Env) -> Result<()> {
        self.keep_alive(env);
        self.link(env)?;
        // An interface's initialiser may evaluate this very lambda, which must not then be half made.
        if let Some(template) = self.generated_for().and(self.template()) {
            initialize_all(env, template.initialization.supertypes)?;
        }
        // These two need each other, and fail if this one starts. The JVM's first lambda or concatenation starts the other.
        if self.is_library() && self.name() == "jdk/internal/constant/PrimitiveClassDescImpl" {
            class!("java/lang/constant/ConstantDescs").initialize(env)?;
        }
        loop {
            let mut state = self.0.state.lock().unwrap();
            let seen = *state;
            if let State::Loaded | State::Linked = seen {
                *state = State::Initializing(env.id());
                break;
            }
            drop(state);
            match seen {
                State::Initializing(thread) if thread != env.id() => env.blocking(|| self.await_initializer()),
                State::Failed(cause) => return Err(self.throw_erroneous(env, cause.get(env))),
                _ => return Ok(()),
            }
        }
        self.run_initializers(env).map_err(|thrown| self.fail(env, thrown))?;
        // Code that has an instance or a method handle may read the static fields without a look at the flag.
        safepoint::show_stores_to_others(env);
        statics::set_flag(self.record().static_values);
        self.settle(State::Initialized);
        Ok(())
    }

    fn await_initializer(self) {
        let state = self.0.state.lock().unwrap();
        drop(
            self.0
                .settled
                .get_or_init(Default::default)
                .wait_while(state, |state| matches!(state, State::Initializing(_))),
        );
    }

    fn settle(self, state: State) {
        *self.0.state.lock().unwrap() = state;
        self.0.settled.get().inspect(|settled| settled.notify_all());
    }

    fn run_initializers(self, env: &Env) -> Result<()> {
        if let Some(template) = self.template() {
            return self.follow(env, &template.initialization);
        }
        self.set_constant_values(env)?;
        linking::initialized_before(self).into_iter().try_for_each(|supertype| supertype.initialize(env))?;
        self.run_initializer(env)
    }

    fn run_initializer(self, env: &Env) -> Result<()> {
        linking::initializer(self).map_or(Ok(()), |method| method.invoke(env, &[]).map(drop))
    }

    /// Does the same for a template, without reading its class file.
    fn follow(self, env: &Env, steps: &Initialization) -> Result<()> {
        self.record().set_constant_values();
        initialize_all(env, steps.supertypes)?;
        match steps.initializer {
            0 => Ok(()),
            ..0 => self.run_initializer(env),
            entry => Runtime::call_entry(env, entry),
        }
    }

    fn set_constant_values(self, env: &Env) -> Result<()> {
        for (field, constant) in linking::constant_values(self) {
            let storage = field.info().field_type().storage();
            let place = field_place(env, None, field);
            let value = self.load_constant(env, constant)?.value(env);
            if value.kind() != Some(storage.kind()) {
                let message = format!("Inconsistent constant value type in class file {}", self.name());
                return Err(env.throw("java/lang/ClassFormatError", message));
            }
            place.set(value);
        }
        Ok(())
    }

    fn fail(self, env: &Env, thrown: Thrown) -> Thrown {
        let exception = env.catch(thrown);
        self.settle(State::Failed(self.owner().root(summarize_failure(env, exception).ok())));
        if exception.is_instance_of(class!("java/lang/Error")) {
            return env.throw_object(exception);
        }
        env.throw_made(method!(INITIALIZER_ERROR, "<init>", "(Ljava/lang/Throwable;)V").construct(env, (exception,)))
    }

    fn throw_erroneous(self, env: &Env, cause: Option<Object>) -> Thrown {
        env.throw_caused("java/lang/NoClassDefFoundError", format!("Could not initialize class {self}"), cause)
    }
}

const INITIALIZER_ERROR: &str = "java/lang/ExceptionInInitializerError";

/// An error that tells of the exception and has its stack trace, but keeps nothing else alive.
fn summarize_failure<'s>(env: &'s Env, exception: Object<'s>) -> Result<Object<'s>> {
    let detail = exception.get::<Option<Object>>(field!("java/lang/Throwable", "detailMessage"));
    let detail = detail.map_or(String::new(), |text| format!(": {}", text.cast::<crate::class::JavaString>()));
    let thread: String = method!("java/lang/Thread", "getName", "()Ljava/lang/String;").call(env, (env.thread(),))?;
    let message = format!("Exception {}{detail} [in thread \"{thread}\"]", exception.class());
    let error = method!(INITIALIZER_ERROR, "<init>", "(Ljava/lang/String;)V").construct(env, (message,))?;
    error.set::<Option<Object>>(
        field!("java/lang/Throwable", "backtrace"),
        exception.get(field!("java/lang/Throwable", "backtrace")),
    );
    error.set::<i32>(field!("java/lang/Throwable", "depth"), exception.get(field!("java/lang/Throwable", "depth")));
    Ok(error)
}

fn initialize_all(env: &Env, records: Slice) -> Result<()> {
    image::items(records).iter().try_for_each(|&record| Record::at(record).class().initialize(env))
}
