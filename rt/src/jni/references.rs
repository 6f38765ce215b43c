//! Local, global and weak references. A `jobject` is an index into one of three tables, with a tag that says which.

use std::sync::Mutex;

use jaot_gc::{Extent, RootVisitor};

use super::marshal::Status;
use crate::heap::Survivors;
use crate::object::{Global, Object, Raw, RootTable};
use crate::thread::monitor;
use crate::{Env, Result, Thrown};

const TAG_BITS: u32 = 2;

/// The tags are the values of `jobjectRefType`.
const LOCAL: usize = 1;
const GLOBAL: usize = 2;
const WEAK: usize = 3;

/// As on HotSpot.
const MAX_CAPACITY: i32 = 1 << 16;

/// A `jobject`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Reference(pub usize);

/// A table of local references whose freed places are used again.
#[derive(Default)]
struct Slots {
    objects: Vec<Raw>,
    free: Vec<usize>,
}

impl Slots {
    /// Leaves the first `reserved` free places alone.
    fn add(&mut self, object: Option<Object>, reserved: usize) -> Reference {
        let Some(object) = object else { return Reference(0) };
        let index = if self.free.len() > reserved { self.free.pop() } else { None }.unwrap_or_else(|| {
            self.objects.push(Raw::NULL);
            self.objects.len() - 1
        });
        // SAFETY: the table is among the thread's roots.
        self.objects[index] = unsafe { object.raw() };
        Reference(index << TAG_BITS | LOCAL)
    }

    fn get(&self, index: usize) -> Raw {
        self.objects.get(index).copied().unwrap_or_default()
    }

    /// Returns whether there was an object.
    fn clear(&mut self, index: usize) -> bool {
        self.objects.get_mut(index).is_some_and(|object| !std::mem::take(object).is_null())
    }
}

static GLOBALS: Mutex<(Vec<Option<Global>>, Vec<usize>)> = Mutex::new((Vec::new(), Vec::new()));
static WEAKS: Mutex<RootTable> = Mutex::new(RootTable::new());

/// Clears the weak references to objects that have died.
pub fn sweep(extent: Extent, survivor: &mut impl Survivors) {
    WEAKS.lock().unwrap().visit(extent, |object| *object = survivor(*object).unwrap_or_default());
}

pub fn forget_recent() {
    WEAKS.lock().unwrap().forget_recent();
}

/// What a thread's C code holds.
#[derive(Default)]
pub struct Locals {
    slots: Slots,
    frames: Vec<Mark>,
    /// The pending exception, which unlike the runtime's own outlasts calls of Java code.
    exception: Raw,
    /// What `MonitorEnter` has entered.
    monitors: Vec<Global>,
}

/// How much of the table was there before a frame.
#[derive(Clone, Copy, Default)]
struct Mark {
    objects: usize,
    free: usize,
}

impl Locals {
    pub(super) fn exception<'s>(&self, env: &'s Env) -> Option<Object<'s>> {
        Object::from_raw(env, self.exception)
    }

    pub(super) fn set_exception(&mut self, exception: Option<Object>) {
        // SAFETY: the field is among the thread's roots.
        self.exception = unsafe { Object::raw_or_null(exception) };
    }

    fn mark(&self) -> Mark {
        self.frames.last().copied().unwrap_or_default()
    }

    /// Returns the depth that [`Self::pop_frames`] takes to undo this.
    pub(super) fn push_frame(&mut self) -> usize {
        self.frames.push(Mark { objects: self.slots.objects.len(), free: self.slots.free.len() });
        self.frames.len() - 1
    }

    pub(super) fn pop_frames(&mut self, depth: usize) {
        if let Some(mark) = self.frames.drain(depth.min(self.frames.len())..).next() {
            self.slots.objects.truncate(mark.objects);
            self.slots.free.truncate(mark.free);
        }
    }
}

/// The thread must be stopped, or be the current one.
pub fn visit_locals(thread: &Env, visitor: &mut impl RootVisitor) {
    let Locals { slots, exception, .. } = &mut *thread.jni.locals.borrow_mut();
    slots.objects.iter_mut().chain([exception]).for_each(|root| visitor.visit(&mut root.0));
}

impl Reference {
    fn parts(self) -> (usize, usize) {
        (self.0 & ((1 << TAG_BITS) - 1), self.0 >> TAG_BITS)
    }

    pub fn resolve(self, env: &Env) -> Option<Object<'_>> {
        match self.parts() {
            (LOCAL, index) => Object::from_raw(env, env.jni.locals.borrow().slots.get(index)),
            (GLOBAL, index) => GLOBALS.lock().unwrap().0.get(index)?.as_ref().map(|global| global.get(env)),
            (WEAK, index) => Object::from_raw(env, WEAKS.lock().unwrap().get(index)),
            _ => None,
        }
    }
}

pub fn new_local(env: &Env, object: Option<Object>) -> Reference {
    let mut locals = env.jni.locals.borrow_mut();
    let reserved = locals.mark().free;
    locals.slots.add(object, reserved)
}

pub fn new_global(_: &Env, object: Option<Object>) -> Reference {
    let Some(object) = object else { return Reference(0) };
    let (globals, free) = &mut *GLOBALS.lock().unwrap();
    let index = free.pop().unwrap_or_else(|| {
        globals.push(None);
        globals.len() - 1
    });
    globals[index] = Some(Global::new(object));
    Reference(index << TAG_BITS | GLOBAL)
}

pub fn new_weak(_: &Env, object: Option<Object>) -> Reference {
    // SAFETY: every collection sweeps the table.
    Reference(object.map_or(0, |object| WEAKS.lock().unwrap().add(unsafe { object.raw() }) << TAG_BITS | WEAK))
}

pub fn delete(env: &Env, reference: Reference) {
    match reference.parts() {
        (LOCAL, index) => {
            let mut locals = env.jni.locals.borrow_mut();
            // A place in an outer frame would outlive what this frame put there.
            if locals.slots.clear(index) && index >= locals.mark().objects {
                locals.slots.free.push(index);
            }
        }
        (GLOBAL, index) => {
            let (globals, free) = &mut *GLOBALS.lock().unwrap();
            free.extend(globals.get_mut(index).and_then(Option::take).map(|_| index));
        }
        (WEAK, index) => WEAKS.lock().unwrap().remove(index),
        _ => {}
    }
}

pub fn sort(_: &Env, reference: Reference) -> i32 {
    reference.parts().0 as i32
}

pub fn ensure_capacity(_: &Env, capacity: i32) -> Status {
    if (0..=MAX_CAPACITY).contains(&capacity) { Status::OK } else { Status::ERROR }
}

pub fn push_frame(env: &Env, capacity: i32) -> Status {
    let status = ensure_capacity(env, capacity);
    if status == Status::OK {
        env.jni.locals.borrow_mut().push_frame();
    }
    status
}

pub fn pop_frame<'s>(env: &'s Env, result: Option<Object<'s>>) -> Option<Object<'s>> {
    let mut locals = env.jni.locals.borrow_mut();
    let depth = locals.frames.len().saturating_sub(1);
    locals.pop_frames(depth);
    result
}

pub fn enter_monitor(env: &Env, object: Object) -> Status {
    monitor::enter(env, object);
    env.jni.locals.borrow_mut().monitors.push(Global::new(object));
    Status::OK
}

pub fn exit_monitor(env: &Env, object: Object) -> Result<Status> {
    monitor::exit(env, object)?;
    let monitors = &mut env.jni.locals.borrow_mut().monitors;
    if let Some(index) = monitors.iter().rposition(|entered| entered.get(env) == object) {
        monitors.remove(index);
    }
    Ok(Status::OK)
}

/// Lets go of all that a detaching thread holds, and gives its uncaught exception.
pub fn release_all(env: &Env) -> Option<Thrown> {
    let locals = env.jni.locals.take();
    let exception = Object::from_raw(env, locals.exception);
    for object in locals.monitors.iter().map(|global| global.get(env)).filter(|&object| monitor::is_held(env, object)) {
        _ = monitor::exit(env, object);
    }
    exception.map(|exception| env.throw_object(exception))
}
