//! The threads, classes, methods and stacks that events refer to by number. A chunk has each once.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use jaot_classfile::Access;
use rustc_hash::FxHashMap;

use super::encoding::Encode;
use super::{Datum, STACK_DEPTH};
use crate::class::throw::backtrace;
use crate::class::{Class, JavaString, Loader, LogicalFrame, Method, MethodExt};
use crate::interpreter::stack::{self, Tier};
use crate::object::Object;
use crate::thread::identity::{self, thread_id};
use crate::thread::{lifecycle, status};
use crate::{Env, field};

/// By the name of their type, how many constants there are and their bytes.
pub type Pools = BTreeMap<&'static str, (i64, Vec<u8>)>;

/// The innermost frames of the current thread.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trace {
    frames: Vec<(Method, u16, Tier)>,
    is_truncated: bool,
}

impl Trace {
    pub fn take(env: &Env, skipped: usize) -> Option<Self> {
        let mut all = stack::with_tiers(env).skip(skipped).map(|(frame, tier)| (frame.method, frame.bci, tier));
        let frames: Vec<_> = all.by_ref().take(STACK_DEPTH.load(Relaxed)).collect();
        (!frames.is_empty()).then(|| Self { frames, is_truncated: all.next().is_some() })
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Thread(i64),
    /// With the number of its parent.
    Group(i64, Option<String>),
    Loader(Loader),
    Class(Class),
    Method(Method),
    Stack(Trace),
    /// With the name of its type.
    Text(&'static str, String),
}

#[derive(Default)]
pub struct Constants {
    numbers: FxHashMap<Key, i64>,
    /// Readers take a number that they have seen in the chunk before to mean the same, so none is used twice.
    last_number: i64,
    pools: Pools,
}

impl Constants {
    pub fn size(&self) -> usize {
        self.pools.values().map(|(_, bytes)| bytes.len()).sum()
    }

    pub fn take_pools(&mut self) -> Pools {
        std::mem::take(&mut self.pools)
    }

    /// Whatever is referred to from now on is written again.
    pub fn forget(&mut self) {
        self.numbers = FxHashMap::default();
    }

    pub fn encode(&mut self, env: &Env, datum: Datum, bytes: &mut Vec<u8>) {
        match datum {
            Datum::Number(number) => _ = bytes.number(number),
            Datum::Byte(byte) => bytes.push(byte),
            Datum::Float(number) => bytes.extend(number.to_be_bytes()),
            Datum::Double(number) => bytes.extend(number.to_be_bytes()),
            Datum::Text(text) => _ = bytes.text(Some(text)),
            Datum::String(None) => _ = bytes.text(None),
            Datum::String(Some(string)) => _ = bytes.units(&string.cast::<JavaString>().to_utf16()),
            Datum::Thread(thread) => _ = bytes.number(thread.map_or(0, |thread| self.thread(thread))),
            Datum::Class(class) => _ = bytes.number(class.map_or(0, |class| self.class(env, class))),
            Datum::Stack(trace) => _ = bytes.number(trace.map_or(0, |trace| self.stack(env, trace))),
            Datum::Named(pool, text) => _ = bytes.number(self.text(pool, text)),
        }
    }

    fn intern(&mut self, pool: &'static str, key: Key, describe: impl FnOnce(&mut Self, &mut Vec<u8>)) -> i64 {
        if let Some(&number) = self.numbers.get(&key) {
            return number;
        }
        self.last_number += 1;
        // Tools tell threads apart by this, across chunks too.
        let number = if let Key::Thread(id) = key { id } else { self.last_number };
        self.numbers.insert(key, number);
        let mut bytes = Vec::new();
        describe(self, bytes.number(number));
        let (count, entries) = self.pools.entry(pool).or_default();
        *count += 1;
        entries.extend(bytes);
        number
    }

    fn text(&mut self, pool: &'static str, text: &str) -> i64 {
        self.intern(pool, Key::Text(pool, text.into()), |_, bytes| _ = bytes.text(Some(text)))
    }

    fn symbol(&mut self, text: &str) -> i64 {
        self.text("jdk.types.Symbol", text)
    }

    fn thread(&mut self, thread: Object) -> i64 {
        self.intern("java.lang.Thread", Key::Thread(thread_id(thread)), |this, bytes| {
            let (name, is_virtual) = (identity::name_of(thread), identity::is_virtual(thread));
            let system_id =
                lifecycle::peer_of(thread).filter(|_| !is_virtual).and_then(|peer| peer.usage().system_id());
            bytes.text((!is_virtual).then_some(&*name)).number(system_id.unwrap_or(0).into());
            bytes
                .text(Some(&name))
                .number(thread_id(thread))
                .number(this.group(status::group_of(thread)))
                .byte(is_virtual);
        })
    }

    fn group(&mut self, group: Option<Object>) -> i64 {
        const GROUP: &str = "java/lang/ThreadGroup";
        let Some(group) = group else { return 0 };
        let parent = self.group(group.get(field!(GROUP, "parent")));
        let name = group.get::<Option<JavaString>>(field!(GROUP, "name")).map(|name| name.to_string());
        let key = Key::Group(parent, name.clone());
        self.intern("jdk.types.ThreadGroup", key, |_, bytes| _ = bytes.number(parent).text(name.as_deref()))
    }

    fn loader(&mut self, env: &Env, loader: Loader) -> i64 {
        self.intern("jdk.types.ClassLoader", Key::Loader(loader), |this, bytes| match loader.object(env) {
            Some(object) => {
                let name = object.get::<Option<JavaString>>(field!("java/lang/ClassLoader", "name"));
                bytes.number(this.class(env, object.class())).number(name.map_or(0, |it| this.symbol(&it.to_string())));
            }
            None => _ = bytes.number(0).number(this.symbol("bootstrap")),
        })
    }

    /// It has no package, which tools take from its name.
    fn class(&mut self, env: &Env, class: Class) -> i64 {
        self.intern("java.lang.Class", Key::Class(class), |this, bytes| {
            bytes.number(this.loader(env, class.loader())).number(this.symbol(class.name())).number(0);
            bytes.number(class.modifiers().into()).byte(class.is_hidden());
        })
    }

    fn method(&mut self, env: &Env, method: Method) -> i64 {
        self.intern("jdk.types.Method", Key::Method(method), |this, bytes| {
            let info = method.info();
            bytes
                .number(this.class(env, method.class))
                .number(this.symbol(&info.name))
                .number(this.symbol(&info.descriptor));
            bytes.number(info.access.bits().into()).byte(method.is_hidden());
        })
    }

    fn stack(&mut self, env: &Env, trace: &Trace) -> i64 {
        self.intern("jdk.types.StackTrace", Key::Stack(trace.clone()), |this, bytes| {
            bytes.byte(trace.is_truncated).number(trace.frames.len() as i64);
            for &(method, bci, tier) in &trace.frames {
                // Tools know these four names.
                let sort = match tier {
                    _ if method.is(Access::NATIVE) => "Native",
                    Tier::Interpreted => "Interpreted",
                    Tier::Compiled => "JIT compiled",
                    Tier::Inlined => "Inlined",
                };
                let line = backtrace::line_of(LogicalFrame { method, bci }).max(-1);
                bytes.number(this.method(env, method)).number(line.into()).number(bci.into());
                bytes.number(this.text("jdk.types.FrameType", sort));
            }
        })
    }
}
