//! HotSpot's flags that mean something in an executable, with the values that hold for it. Libraries size their buffers
//! and estimate their memory by them.

use std::fmt;
use std::sync::Mutex;

use jaot_abi::object::ALIGNMENT;
use jaot_abi::options::{TEXTS, Text};

use super::{Outcome, gc_log, idleness};
use crate::program::options;
use crate::{Env, heap};

const DUMPS_HEAP: &str = "HeapDumpOnOutOfMemoryError";
const DUMP_PATH: &str = "HeapDumpPath";

/// The collectors that an executable does not have, whatever its options say.
const OTHER_COLLECTORS: [&str; 5] = ["UseG1GC", "UseParallelGC", "UseSerialGC", "UseShenandoahGC", "UseZGC"];
/// The flags that an older option sets too.
const OLDER_OPTIONS: [(&str, &str); 3] =
    [("InitialHeapSize", "-Xms"), ("MaxHeapSize", "-Xmx"), ("ThreadStackSize", "-Xss")];

/// What has been set while the program runs.
static CHANGED: Mutex<Vec<(&str, Setting)>> = Mutex::new(Vec::new());

#[derive(Clone, PartialEq)]
pub enum Setting {
    Switch(bool),
    Number(i64),
    Fraction(f64),
    Text(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Default,
    Given,
    Changed,
}

pub struct Flag {
    pub name: &'static str,
    pub value: Setting,
    pub origin: Origin,
}

impl Flag {
    pub fn is_writable(&self) -> bool {
        [DUMPS_HEAP, DUMP_PATH].contains(&self.name)
    }
}

/// As the option that would set it.
impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.value {
            Setting::Switch(is_on) => write!(f, "-XX:{}{}", if *is_on { '+' } else { '-' }, self.name),
            Setting::Number(number) => write!(f, "-XX:{}={number}", self.name),
            Setting::Fraction(number) => write!(f, "-XX:{}={number:.6}", self.name),
            Setting::Text(text) => write!(f, "-XX:{}={text}", self.name),
        }
    }
}

/// In order of name.
pub fn all(env: &Env) -> Vec<Flag> {
    use Setting::{Fraction, Switch};
    let (options, monitoring) = (options::get(), &options::get().monitoring);
    let number = |number: usize| Setting::Number(number as i64);
    let direct_memory = options.properties.iter().rfind(|(key, _)| key == "sun.nio.MaxDirectMemorySize");
    let values = [
        ("ActiveProcessorCount", options.heap.processors.map_or(Setting::Number(-1), |count| number(count.get()))),
        ("CompactStrings", Switch(true)),
        ("CrashOnOutOfMemoryError", Switch(monitoring.crashes_on_out_of_memory)),
        ("DisableAttachMechanism", Switch(monitoring.disables_attach)),
        ("DisableExplicitGC", Switch(options.disable_explicit_gc)),
        ("ExitOnOutOfMemoryError", Switch(monitoring.exits_on_out_of_memory)),
        ("G1PeriodicGCInterval", number(idleness::delay(env).as_millis() as usize)),
        (DUMPS_HEAP, Switch(monitoring.dumps_heap_on_out_of_memory)),
        ("InitialHeapSize", number(options.initial_heap_size)),
        ("MaxDirectMemorySize", number(direct_memory.and_then(|(_, size)| size.parse().ok()).unwrap_or(0))),
        ("MaxHeapSize", number(heap::statistics(env).max)),
        ("MaxRAMPercentage", Fraction(options.heap_share.usual)),
        ("MinRAMPercentage", Fraction(options.heap_share.when_small)),
        ("ObjectAlignmentInBytes", number(ALIGNMENT as usize)),
        ("PrintGC", Switch(gc_log::is_verbose())),
        ("ReservedCodeCacheSize", number(options.compiler.code_size)),
        ("ShowCodeDetailsInExceptionMessages", Switch(!options.plain_null_messages)),
        ("ThreadStackSize", number(options.stack_size >> 10)),
        ("UseCompressedClassPointers", Switch(true)),
        ("UseCompressedOops", Switch(true)),
        ("UseContainerSupport", Switch(!options.ignore_container)),
    ];
    let texts = TEXTS.map(|(name, text)| (name, Setting::Text(monitoring.last(text).unwrap_or_default().into())));
    let flag = |(name, value)| match changed(name) {
        Some(value) => Flag { name, value, origin: Origin::Changed },
        None => Flag { name, value, origin: if is_given(name) { Origin::Given } else { Origin::Default } },
    };
    let absent = OTHER_COLLECTORS.map(|name| Flag { name, value: Switch(false), origin: Origin::Default });
    let mut flags: Vec<_> = values.into_iter().chain(texts).map(flag).chain(absent).collect();
    flags.sort_unstable_by_key(|flag| flag.name);
    flags
}

fn is_given(name: &str) -> bool {
    options::get().arguments.iter().any(|argument| match argument.strip_prefix("-XX:") {
        Some(setting) => setting.trim_start_matches(['+', '-']).split(['=', ':']).next() == Some(name),
        None => OLDER_OPTIONS.iter().any(|&(flag, start)| flag == name && argument.starts_with(start)),
    })
}

fn changed(name: &str) -> Option<Setting> {
    CHANGED.lock().unwrap().iter().find(|it| it.0 == name).map(|it| it.1.clone())
}

pub fn find(env: &Env, name: &str) -> Outcome<Flag> {
    all(env).into_iter().find(|flag| flag.name == name).ok_or_else(|| format!("no such flag '{name}'"))
}

pub fn set(env: &Env, name: &str, text: &str) -> Outcome<()> {
    let flag = find(env, name)?;
    let value = match (&flag.value, text) {
        _ if !flag.is_writable() => return Err(format!("{name} cannot be changed while the program runs")),
        (Setting::Text(_), _) => Setting::Text(text.into()),
        (_, "true" | "1") => Setting::Switch(true),
        (_, "false" | "0") => Setting::Switch(false),
        _ => return Err(format!("{name} is true or false")),
    };
    let mut changed = CHANGED.lock().unwrap();
    changed.retain(|it| it.0 != name);
    changed.push((flag.name, value));
    Ok(())
}

pub fn dumps_heap_on_out_of_memory() -> bool {
    changed(DUMPS_HEAP).map_or(options::get().monitoring.dumps_heap_on_out_of_memory, |it| it == Setting::Switch(true))
}

/// It may be empty.
pub fn heap_dump_path() -> String {
    match changed(DUMP_PATH) {
        Some(Setting::Text(path)) => path,
        _ => options::get().monitoring.last(Text::HeapDumpPath).unwrap_or_default().into(),
    }
}
