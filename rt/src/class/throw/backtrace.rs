//! Stack traces. A throwable keeps one `long` for each frame, and names and lines are found only if it is asked.
//!
//! A `backtrace` is that `long[]` or, if some frames are of mortal classes, an `Object[]` of it and what keeps those loaded.

use std::fmt;

use jaot_abi::calls::MethodId;
use jaot_abi::linking::Class as _;
use jaot_classfile::{Access, Storage};
use rustc_hash::FxHashMap;

use crate::class::{JavaString, LogicalFrame, Method, MethodExt};
use crate::object::{Array, Handle, Object, ObjectArray, RootSlot};
use crate::{Env, Result, class, field, method};

/// As on HotSpot.
pub const MAX_DEPTH: usize = 1024;
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

fn pack(frame: LogicalFrame) -> i64 {
    MethodId { selection_failed: frame.bci, ..frame.method.id() }.to_bits() as i64
}

fn unpack(bits: i64) -> LogicalFrame {
    let id = MethodId::from_bits(bits as u64);
    LogicalFrame { method: Method::from_id(id), bci: id.selection_failed }
}

pub fn shown(frames: impl Iterator<Item = LogicalFrame>) -> impl Iterator<Item = LogicalFrame> {
    frames.filter(|frame| !frame.method.is_hidden()).take(MAX_DEPTH)
}

/// Handles that keep the mortal classes of some frames loaded.
#[derive(Default)]
pub struct Keepers<'s>(FxHashMap<RootSlot, Object<'s>>);

impl<'s> Keepers<'s> {
    #[inline]
    pub fn add(&mut self, env: &'s Env, frame: &LogicalFrame) {
        let class = frame.method.class;
        if class.owner().is_mortal() {
            let keeper = class.keeper();
            self.0.entry(keeper).or_insert_with(|| keeper.get(env).expect("a class that runs has a keeper"));
        }
    }
}

/// Records the current stack in a throwable, without the frames that are making it.
pub fn fill(env: &Env, throwable: Object) -> Result<()> {
    let is_own = |frame: &LogicalFrame, name: &str| {
        throwable.is_instance_of(frame.method.class) && frame.method.info().name == name
    };
    let frames = env.frames().skip_while(|it| is_own(it, "fillInStackTrace")).skip_while(|it| is_own(it, "<init>"));
    let mut frames = frames.peekable();
    let is_top_hidden = frames.peek().is_some_and(|frame| frame.method.is_hidden());
    let (mut packed, mut keepers) = (Vec::with_capacity(64), Keepers::default());
    packed.extend(shown(frames).inspect(|frame| keepers.add(env, frame)).map(pack));
    let depth = packed.len();
    if is_top_hidden {
        packed.push(0);
    }
    let mut backtrace = Array::from_slice(env, &packed)?.object();
    if !keepers.0.is_empty() {
        let elements = std::iter::once(backtrace).chain(keepers.0.into_values());
        backtrace = ObjectArray::collect(env, class!("java/lang/Object"), elements)?.object();
    }
    throwable.set(field!("java/lang/Throwable", "backtrace"), Some(backtrace));
    throwable.set(field!("java/lang/Throwable", "depth"), depth as i32);
    Ok(())
}

fn packed_frames(backtrace: Object<'_>) -> Array<'_, i64> {
    match backtrace.record().element {
        Storage::Reference => backtrace.cast::<ObjectArray>().get(0).expect("the frames come first").cast(),
        _ => backtrace.cast(),
    }
}

/// The frames in a throwable's `backtrace`, innermost first.
pub fn frames(backtrace: Object) -> impl Iterator<Item = LogicalFrame> {
    packed_frames(backtrace).iter().take_while(|&bits| bits != 0).map(unpack)
}

/// The frame that made a throwable, unless that is hidden: then a zero follows the frames that are shown.
pub fn top_frame(throwable: Object) -> Option<LogicalFrame> {
    let backtrace = throwable.get::<Option<Object>>(field!("java/lang/Throwable", "backtrace"))?;
    frames(backtrace).next().filter(|_| packed_frames(backtrace).iter().last() != Some(0))
}

pub fn line_of(LogicalFrame { method, bci }: LogicalFrame) -> i32 {
    let line = method.info().code.as_ref().and_then(|code| code.line_at(&method.class.file().pool, bci));
    if method.is(Access::NATIVE) { NATIVE_LINE } else { line.map_or(UNKNOWN_LINE, i32::from) }
}

/// As in a stack trace, without the module.
impl fmt::Display for LogicalFrame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.method.class, self.method.info().name)?;
        match (self.method.class.file().source_file(), line_of(*self)) {
            (_, NATIVE_LINE) => write!(f, "(Native Method)"),
            (None, _) => write!(f, "(Unknown Source)"),
            (Some(file), UNKNOWN_LINE) => write!(f, "({file})"),
            (Some(file), line) => write!(f, "({file}:{line})"),
        }
    }
}

/// Fills in a `StackTraceElement`.
pub fn describe(env: &Env, element: Object, frame: LogicalFrame) -> Result<()> {
    const ELEMENT: &str = "java/lang/StackTraceElement";
    let method = frame.method;
    let (class, file) = (method.class, method.class.file());
    let text = |text: &str| JavaString::interned(env, text.encode_utf16().collect());
    element.set(field!(ELEMENT, "declaringClassObject"), Some(class.mirror(env)?));
    element.set(field!(ELEMENT, "declaringClass"), Some(text(&class.java_name())?));
    element.set(field!(ELEMENT, "methodName"), Some(text(&method.info().name)?));
    element.set(field!(ELEMENT, "fileName"), file.source_file().map(text).transpose()?);
    element.set(field!(ELEMENT, "lineNumber"), line_of(frame));
    if let Some(loader) = class.loader().object(env) {
        let name: Option<JavaString> = loader.get(field!("java/lang/ClassLoader", "name"));
        element.set(field!(ELEMENT, "classLoaderName"), name);
    }
    if let Some(module) = class.module(env) {
        element
            .set::<Option<JavaString>>(field!(ELEMENT, "moduleName"), module.get(field!("java/lang/Module", "name")));
        let descriptor: Option<Object> = module.get(field!("java/lang/Module", "descriptor"));
        let version: Option<Object> =
            descriptor.and_then(|it| it.get(field!("java/lang/module/ModuleDescriptor", "version")));
        let to_string = method!("java/lang/Object", "toString", "()Ljava/lang/String;");
        let version = version.map(|version| to_string.call::<JavaString>(env, (version,))).transpose()?;
        element.set(field!(ELEMENT, "moduleVersion"), version);
    }
    Ok(())
}

/// A `StackTraceElement[]`.
pub fn to_elements<'s>(env: &'s Env, frames: &[LogicalFrame]) -> Result<ObjectArray<'s>> {
    let class = class!("java/lang/StackTraceElement");
    let elements = ObjectArray::with_length(env, class, frames.len())?;
    for (index, &frame) in frames.iter().enumerate() {
        env.scope_with(elements, |env, elements| {
            let element = env.new_object(class)?;
            elements.set(index, Some(element));
            describe(env, element, frame)
        })?;
    }
    Ok(elements)
}
