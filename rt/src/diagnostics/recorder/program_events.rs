//! The events that are Java classes, the program's or the JDK's.
//!
//! HotSpot rewrites each such class, to register itself and to have methods that write its fields. Here the
//! [methods](jaot_abi::jdk::is_for_recorder) are the runtime's, the same for all, and a class is registered when the
//! recorder first asks about it.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicUsize};
use std::sync::{Arc, RwLock};

use jaot_abi::jdk::{BASE_EVENT, EVENT_DURATION, EVENT_START, PUBLIC_EVENT, SETTING_DEFINITION};
use jaot_abi::linking::Class as _;
use jaot_classfile::{Access, FieldType, Storage};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::constants::Trace;
use super::{Datum, is_recording, ticks, types};
use crate::class::{Class, Field, JavaString, Method, MethodExt, NamedField, field_place};
use crate::object::{Object, ObjectArray, Record, RootSlot, Value};
use crate::{Env, Result, class, field, method};

const CONFIGURATION: &str = "jdk/jfr/internal/event/EventConfiguration";
const EVENT_TYPE: &str = "jdk/jfr/internal/PlatformEventType";
/// An event's duration has the throttle's verdict in its two highest bits.
const IS_LET_THROUGH: i64 = 1 << 62;
const DURATION_BITS: i64 = IS_LET_THROUGH - 1;

static CLASSES: RwLock<FxHashMap<Class, Known>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));
static UNLOADED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static BEING_REGISTERED: RefCell<Vec<Class>> = const { RefCell::new(Vec::new()) };
}

/// Annotations and settings are among these classes, and have only an id.
struct Known {
    id: i64,
    /// Whether it has been registered, or found not to want that.
    is_considered: bool,
    configuration: Option<RootSlot>,
    plan: Option<Arc<Plan>>,
}

struct Plan {
    /// For each field that a recording has.
    sources: Vec<Source>,
    /// The methods that have a say in whether an event is kept, each with the index of its setting.
    settings: Vec<(Method, usize)>,
}

#[derive(Clone, Copy)]
enum Source {
    Start,
    Duration,
    Thread,
    Stack,
    Field(Field),
}

fn update<R>(class: Class, change: impl FnOnce(&mut Known) -> R) -> R {
    static NEXT_ID: AtomicI64 = AtomicI64::new(types::FIRST_FREE_ID);
    let new = || Known { id: NEXT_ID.fetch_add(1, Relaxed), is_considered: false, configuration: None, plan: None };
    change(CLASSES.write().unwrap().entry(class).or_insert_with(new))
}

fn look_up<R>(class: Class, read: impl FnOnce(&Known) -> Option<R>) -> Option<R> {
    CLASSES.read().unwrap().get(&class).and_then(read)
}

pub fn type_id(class: Class) -> i64 {
    update(class, |known| known.id)
}

pub(super) fn forget_dead() {
    let mut classes = CLASSES.write().unwrap();
    let dead = classes.extract_if(|class, _| class.owner().is_dead());
    UNLOADED.fetch_add(dead.filter(|(_, known)| known.configuration.is_some()).count(), Relaxed);
}

pub fn unloaded_count() -> usize {
    UNLOADED.load(Relaxed)
}

/// Those that have been registered, and the compiled ones that are in use. They last as long as the caller's handles.
pub fn all(env: &Env) -> Vec<Class> {
    let event = class!(PUBLIC_EVENT).record();
    let compiled =
        Record::templates().filter(|it| it.is_assignable_to(event) && it.is_initialized()).map(Record::class);
    let mut all: Vec<_> = compiled.filter(|it| !it.is_abstract() && (!it.is_adopted() || it.is_linked())).collect();
    all.extend(
        CLASSES.read().unwrap().iter().filter(|(_, known)| known.configuration.is_some()).map(|(&class, _)| class),
    );
    all.sort_unstable_by_key(|class| class.record().address());
    all.dedup();
    all.iter().for_each(|class| _ = class.keep_alive(env));
    all
}

pub fn set_configuration(class: Class, configuration: Object) {
    let slot = class.owner().root(Some(configuration));
    update(class, |known| (known.configuration, known.is_considered, known.plan) = (Some(slot), true, None));
}

pub fn configuration(env: &Env, class: Class) -> Result<Option<Object<'_>>> {
    let considered = || look_up(class, |known| known.is_considered.then_some(known.configuration));
    if considered().is_none() && !BEING_REGISTERED.with_borrow(|classes| classes.contains(&class)) {
        BEING_REGISTERED.with_borrow_mut(|classes| classes.push(class));
        let outcome = register_if_wanted(env, class);
        BEING_REGISTERED.with_borrow_mut(Vec::pop);
        update(class, |known| known.is_considered = true);
        outcome?;
    }
    Ok(considered().flatten().and_then(|slot| slot.get(env)))
}

/// The JDK registers its own events.
fn register_if_wanted(env: &Env, class: Class) -> Result<()> {
    const REGISTERED: &str = "jdk/jfr/Registered";
    if class.is_library() || class.is_abstract() || !class.is_assignable_to(class!(PUBLIC_EVENT)) {
        return Ok(());
    }
    let find = method!("java/lang/Class", "getAnnotation", "(Ljava/lang/Class;)Ljava/lang/annotation/Annotation;");
    let annotation: Option<Object> = find.call(env, (class, class!(REGISTERED)))?;
    if annotation.map_or(Ok(true), |it| method!(REGISTERED, "value", "()Z").call(env, (it,)))? {
        method!("jdk/jfr/FlightRecorder", "register", "(Ljava/lang/Class;)V").call::<()>(env, (class,))?;
    }
    Ok(())
}

/// A class of events that some recording wants.
#[derive(Clone, Copy)]
pub struct Enabled<'s> {
    env: &'s Env,
    class: Class,
    configuration: Object<'s>,
    event_type: Object<'s>,
}

impl<'s> Enabled<'s> {
    pub fn of(env: &'s Env, class: Class) -> Result<Option<Self>> {
        let Some(configuration) = is_recording().then(|| configuration(env, class)).transpose()?.flatten() else {
            return Ok(None);
        };
        let event_type: Object = configuration.get_present(field!(CONFIGURATION, "platformEventType"));
        Ok(event_type.get::<bool>(field!(EVENT_TYPE, "committable")).then_some(Self {
            env,
            class,
            configuration,
            event_type,
        }))
    }

    pub fn is_long_enough(self, duration: i64) -> bool {
        duration >= self.event_type.get(field!(EVENT_TYPE, "thresholdTicks"))
    }

    /// Whether the throttle lets an event through that ends now.
    pub fn may_pass(self, now: i64) -> Result<bool> {
        method!(CONFIGURATION, "shouldThrottleCommit", "(J)Z").call(self.env, (self.configuration, now))
    }

    pub fn should_commit(self, event: Object) -> Result<bool> {
        let duration: i64 = event.get(duration_field());
        if !self.is_long_enough(duration & DURATION_BITS) {
            return Ok(false);
        }
        let controls: ObjectArray = self.configuration.get_present(field!(CONFIGURATION, "settings"));
        for &(method, index) in &self.plan()?.settings {
            let arguments = [Value::Reference(Some(event)), Value::Reference(controls.get(index))];
            if method.invoke_virtual(self.env, &arguments)?.to_bits() == 0 {
                return Ok(false);
            }
        }
        if !self.event_type.get::<bool>(field!(EVENT_TYPE, "hasThrottle")) {
            return Ok(true);
        }
        let arguments = (self.configuration, event.get::<i64>(start_field()), duration);
        let judged: i64 = method!(CONFIGURATION, "throttle", "(JJ)J").call(self.env, arguments)?;
        event.set(duration_field(), judged);
        Ok(judged & IS_LET_THROUGH != 0)
    }

    pub fn commit(self, event: Object<'s>) -> Result<()> {
        let (begun, now) = (event.get::<i64>(start_field()), ticks());
        if begun != 0 && event.get::<i64>(duration_field()) == 0 {
            event.set(duration_field(), now - begun);
        }
        // The throttle goes by when it ends. An event that is used again must not seem to have been begun.
        let start = if begun == 0 { now } else { begun };
        event.set(start_field(), start);
        let is_kept = self.should_commit(event);
        event.set(start_field(), begun);
        if !is_kept? {
            return Ok(());
        }
        let duration = event.get::<i64>(duration_field()) & DURATION_BITS;
        self.write(|source| match source {
            Source::Field(field) => field_place(self.env, Some(event), field).get(),
            Source::Start => Value::Long(start),
            _ => Value::Long(duration),
        })
    }

    /// `value_of` is asked in order for the times and the fields.
    fn write(self, mut value_of: impl FnMut(Source) -> Value<'s>) -> Result<()> {
        /// The JDK counts two frames of its own that write an event on HotSpot.
        const FRAMES_OF_WRITER: usize = 2;
        let (env, plan) = (self.env, self.plan()?);
        let skipped = self.event_type.get::<i32>(field!(EVENT_TYPE, "stackTraceOffset")) as usize - FRAMES_OF_WRITER;
        let has_stack = self.event_type.get(field!(EVENT_TYPE, "stackTraceEnabled"));
        let has_stack = has_stack && plan.sources.iter().any(|source| matches!(source, Source::Stack));
        let trace = has_stack.then(|| Trace::take(env, skipped)).flatten();
        let datum = |&source: &Source| match source {
            Source::Thread => Datum::Thread(Some(env.thread())),
            Source::Stack => Datum::Stack(trace.as_ref()),
            Source::Start | Source::Duration => Datum::Number(value_of(source).to_bits() as i64),
            Source::Field(field) => to_datum(value_of(source), field.info().field_type()),
        };
        let data: Vec<_> = plan.sources.iter().map(datum).collect();
        super::write(env, self.configuration.get(field!(CONFIGURATION, "id")), &data);
        super::spill_if_due(env);
        Ok(())
    }

    /// The static `commit` of one of the JDK's events, whose arguments stand for the times and the fields.
    pub fn commit_values(self, mut arguments: impl Iterator<Item = Value<'s>>) -> Result<()> {
        self.write(|_| arguments.next().expect("the JDK's events pass each field"))
    }

    fn plan(self) -> Result<Arc<Plan>> {
        if let Some(plan) = look_up(self.class, |known| known.plan.clone()) {
            return Ok(plan);
        }
        let plan = Arc::new(Plan { sources: self.sources()?, settings: self.settings() });
        Ok(update(self.class, |known| known.plan.insert(plan).clone()))
    }

    fn sources(self) -> Result<Vec<Source>> {
        let list: Object = self.event_type.get_present(field!("jdk/jfr/internal/Type", "fields"));
        let fields: ObjectArray =
            method!("java/util/List", "toArray", "()[Ljava/lang/Object;").call(self.env, (list,))?;
        let find = |class: Class, name: &str| {
            let index = class.file().fields.iter().position(|field| field.name == name && !field.is_static())?;
            Some(Source::Field(Field { class, index: index as u16 }))
        };
        let source = |descriptor: Object| match descriptor
            .get_present::<JavaString>(field!("jdk/jfr/ValueDescriptor", "name"))
            .to_string()
            .as_str()
        {
            "startTime" => Source::Start,
            "duration" => Source::Duration,
            "eventThread" => Source::Thread,
            "stackTrace" => Source::Stack,
            name => self.class.ancestry().find_map(|class| find(class, name)).expect("the JDK has found it there"),
        };
        Ok(fields.iter().flatten().map(source).collect())
    }

    /// The JDK has made a control for each such method, in the order in which they are declared.
    fn settings(self) -> Vec<(Method, usize)> {
        let controls: ObjectArray = self.configuration.get_present(field!(CONFIGURATION, "settings"));
        let mut unused: Vec<_> = controls.iter().flatten().map(|control| control.class().name()).enumerate().collect();
        let pair = |method: Method| {
            let (info, pool) = (method.info(), &method.class.file().pool);
            let is_visible = method.class == self.class || !method.is(Access::PRIVATE);
            let takes = |class: &str| is_visible && info.descriptor == format!("(L{class};)Z");
            let place =
                unused.iter().position(|it| takes(it.1) && info.attributes.has_annotation(pool, SETTING_DEFINITION))?;
            Some((method, unused.remove(place).0))
        };
        self.class.ancestry().flat_map(Class::declared_methods).filter_map(pair).collect()
    }
}

fn to_datum<'s>(value: Value<'s>, declared: FieldType) -> Datum<'s> {
    match (value, declared.class_name()) {
        (Value::Reference(thread), Some("java/lang/Thread")) => Datum::Thread(thread),
        (Value::Reference(mirror), Some("java/lang/Class")) => Datum::Class(mirror.map(Class::of_mirror)),
        (Value::Reference(string), _) => Datum::String(string),
        (Value::Float(number), _) => Datum::Float(number),
        (Value::Double(number), _) => Datum::Double(number),
        _ if matches!(declared.storage(), Storage::Boolean | Storage::Byte) => Datum::Byte(value.to_bits() as u8),
        _ => Datum::Number(value.to_bits() as i64),
    }
}

fn start_field() -> &'static NamedField {
    field!(BASE_EVENT, EVENT_START.name)
}

fn duration_field() -> &'static NamedField {
    field!(BASE_EVENT, EVENT_DURATION.name)
}

pub fn begin(event: Object) {
    event.set(start_field(), ticks());
}

pub fn end(event: Object) {
    let (start, verdict) = (event.get::<i64>(start_field()), event.get::<i64>(duration_field()) & !DURATION_BITS);
    event.set(duration_field(), verdict | if start == 0 { 0 } else { ticks() - start });
}
