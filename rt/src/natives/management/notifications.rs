//! Telling listeners of collections, and of pools that cross their thresholds. Listeners are the program's code, so they
//! run on a thread of their own, which the first of them starts.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};

use jaot_gc::Usage;

use super::memory::{EXTENDED_COLLECTOR, collector_of, describe, describe_collection, pool_of};
use crate::diagnostics::memory::{self, Collection, Collector, Pool};
use crate::object::{Global, Object};
use crate::program::options;
use crate::thread::lifecycle;
use crate::{Env, Result, method, natives, os};

const THREAD_NAME: &str = "Notification Thread";
/// While a listener is stuck, the oldest notices are dropped.
const MOST_PENDING: usize = 4096;

natives! {
    "com/sun/management/internal/GarbageCollectorExtImpl" {
        "setNotificationEnabled" => |_: &Env, this: Object, _: Object, is_wanted: bool| {
            let (collector, bean) = (collector_of(this), is_wanted.then(|| Global::new(this)));
            subscribe(|state| state.collectors[collector as usize] = bean);
        },
    }
    "sun/management/MemoryPoolImpl" {
        "setPoolUsageSensor" => |_: &Env, this: Object, sensor: Object| install(this, Watched::Usage, sensor),
        "setPoolCollectionSensor" => |_: &Env, this: Object, sensor: Object| install(this, Watched::Remains, sensor),
        "setUsageThreshold0" => set_usage_threshold,
        "setCollectionThreshold0" => |_: &Env, this: Object, _old: i64, bytes: i64| {
            let pool = pool_of(this);
            subscribe(|state| state.sensor(pool, Watched::Remains).threshold = bytes as usize);
        },
    }
}

static STATE: Mutex<State> = Mutex::new(State {
    collectors: [None, None],
    sensors: [const { [const { Sensor { object: None, threshold: 0, is_on: false } }; 2] }; _],
    pending: VecDeque::new(),
    has_thread: false,
});
static HAS_PENDING: Condvar = Condvar::new();

struct State {
    /// The beans that have listeners.
    collectors: [Option<Global>; Collector::ALL.len()],
    sensors: [[Sensor; 2]; Pool::ALL.len()],
    pending: VecDeque<Notice>,
    has_thread: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Watched {
    Usage,
    /// What a collection leaves.
    Remains,
}

struct Sensor {
    object: Option<Global>,
    /// Zero is none.
    threshold: usize,
    is_on: bool,
}

enum Notice {
    Collection(Box<Collection>),
    /// With the usage, unless that has fallen below the threshold again.
    Crossing(Pool, Watched, Option<Usage>),
}

impl State {
    fn sensor(&mut self, pool: Pool, watched: Watched) -> &mut Sensor {
        &mut self.sensors[pool as usize][watched as usize]
    }

    fn post(&mut self, notice: Notice) {
        if self.pending.len() == MOST_PENDING {
            self.pending.pop_front();
        }
        self.pending.push_back(notice);
        HAS_PENDING.notify_one();
    }

    /// A pool's usage counts when it crosses the threshold, and what a collection leaves counts each time.
    fn check(&mut self, pool: Pool, watched: Watched, usage: Usage) {
        let sensor = self.sensor(pool, watched);
        let is_over = (1..=usage.used).contains(&sensor.threshold);
        if std::mem::replace(&mut sensor.is_on, is_over) != is_over || is_over && watched == Watched::Remains {
            self.post(Notice::Crossing(pool, watched, is_over.then_some(usage)));
        }
    }
}

fn subscribe(change: impl FnOnce(&mut State)) {
    let state = &mut *STATE.lock().unwrap();
    change(state);
    state.has_thread = state.has_thread || lifecycle::spawn_helper(options::get().stack_size, serve).is_ok();
}

fn install(pool: Object, watched: Watched, sensor: Object) {
    let (pool, sensor) = (pool_of(pool), Global::new(sensor));
    subscribe(|state| state.sensor(pool, watched).object = Some(sensor));
}

fn set_usage_threshold(env: &Env, pool: Object, _old: i64, bytes: i64) {
    let (pool, usages) = (pool_of(pool), memory::usages(env));
    subscribe(|state| {
        state.sensor(pool, Watched::Usage).threshold = bytes as usize;
        state.check(pool, Watched::Usage, usages[pool as usize]);
    });
}

pub fn note(collection: &Collection) {
    let state = &mut *STATE.lock().unwrap();
    if !state.has_thread {
        return;
    }
    for pool in Pool::ALL {
        let (before, after) = (collection.before[pool as usize], collection.after[pool as usize]);
        [before, after].into_iter().for_each(|usage| state.check(pool, Watched::Usage, usage));
        if collection.collector.manages(pool) {
            state.check(pool, Watched::Remains, after);
        }
    }
    if state.collectors[collection.collector as usize].is_some() {
        state.post(Notice::Collection(Box::new(*collection)));
    }
}

fn serve(env: &Env) {
    os::name_thread(THREAD_NAME);
    let next =
        || HAS_PENDING.wait_while(STATE.lock().unwrap(), |state| state.pending.is_empty()).unwrap().pending.pop_front();
    while let Some(notice) = env.blocking(next) {
        // What one listener throws must not silence the others, and there is nobody to tell.
        _ = env.scope(|env| env.attach_as_service(THREAD_NAME).and_then(|()| deliver(env, notice)));
        env.forget_exception();
    }
}

fn deliver(env: &Env, notice: Notice) -> Result<()> {
    const SENSOR: &str = "sun/management/Sensor";
    match notice {
        Notice::Collection(collection) => {
            let bean = STATE.lock().unwrap().collectors[collection.collector as usize].as_ref().map(|it| it.get(env));
            bean.map_or(Ok(()), |bean| announce(env, bean, &collection))
        }
        Notice::Crossing(pool, watched, usage) => {
            let sensor = STATE.lock().unwrap().sensor(pool, watched).object.as_ref().map(|it| it.get(env));
            let Some(usage) = usage else { return method!(SENSOR, "clear", "()V").call(env, (sensor,)) };
            let trigger = method!(SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V");
            trigger.call(env, (sensor, 1, describe(env, pool, usage)?))
        }
    }
}

fn announce<'s>(env: &'s Env, bean: Object<'s>, collection: &Collection) -> Result<()> {
    const DESCRIPTOR: &str = "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
    let builder = method!(EXTENDED_COLLECTOR, "getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;");
    let info = describe_collection(env, collection, builder.call(env, (bean,))?)?;
    let action = if collection.collector == Collector::Young { "end of minor GC" } else { "end of major GC" };
    let time = os::start_millis() + collection.end().as_millis() as i64;
    let arguments = (bean, time, collection.collector.name(), action, collection.reason, info);
    method!(EXTENDED_COLLECTOR, "createGCNotification", DESCRIPTOR).call(env, arguments)
}
