//! The monitors that a frame enters, and the rules of structured locking (JVMS 2.11.10) as HotSpot enforces them.
//!
//! A method that is known to [keep the rules](has_balanced_monitors) is not checked. Any other is always interpreted,
//! and has a [`Ledger`] of what it holds.

use jaot_abi::linking::Class as _;
use jaot_classfile::flow::has_balanced_monitors;
use jaot_classfile::{Access, Code, Kind};

use super::frame::Frame;
use super::{request, unmounting};
use crate::arch::Next;
use crate::class::Method;
use crate::object::{Object, ObjectArray, Value};
use crate::thread::monitor;
use crate::{Env, Result, Thrown, class};

/// What must be done about monitors when a frame ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Locking {
    None,
    Synchronized,
    /// It has a ledger, and may be synchronized too.
    Checked,
}

impl Locking {
    /// `code` is what will be interpreted, if anything.
    pub fn of(method: Method, code: Option<&Code>) -> Self {
        // The JDK is trusted here as it is by the verifier.
        let code = code.filter(|_| !method.class.is_library());
        match code {
            Some(code) if !has_balanced_monitors(code, &method.class.file().pool) => Self::Checked,
            _ if method.is(Access::SYNCHRONIZED) => Self::Synchronized,
            _ => Self::None,
        }
    }
}

/// Takes the lock of a synchronized method that has not started.
#[inline(never)]
pub fn begin(env: &Env, frame: Frame) -> Result<()> {
    let method = frame.body().method;
    if !method.is(Access::SYNCHRONIZED) {
        return Ok(());
    }
    env.scope(|env| {
        let lock = if method.is(Access::STATIC) { method.class.mirror(env)? } else { frame.receiver(env) };
        if !monitor::try_enter(env, lock) {
            match frame.body().locking_prologue().filter(|_| unmounting::may_unmount(env)) {
                Some(prologue) => frame.enter_handler(prologue, lock),
                None => monitor::enter(env, lock),
            }
        }
        frame.set_lock(lock);
        Ok(())
    })
}

/// `monitorenter`, which may need a call made to finish it.
#[inline]
pub fn enter(env: &Env, frame: Frame, object: Option<Object>) -> Result<Option<Next>> {
    let object = object.ok_or_else(|| env.throw_null_pointer())?;
    if let Some(ledger) = Ledger::of(frame).filter(|_| frame.body().locking_prologue() != Some(frame.position().0)) {
        ledger.add(env, object)?;
    }
    Ok((!unmounting::enter_or_send(env, object)).then(|| {
        frame.await_result(None);
        request(env, Next::Call, frame, frame.locals().addr())
    }))
}

/// `monitorexit`.
#[inline]
pub fn exit(env: &Env, frame: Frame, object: Option<Object>) -> Result<()> {
    let object = object.ok_or_else(|| env.throw_null_pointer())?;
    if Ledger::of(frame).is_some_and(|ledger| !ledger.remove(env, object)) {
        return Err(throw_unstructured(env));
    }
    monitor::exit(env, object)
}

/// What comes before a return. It collects only if it throws, which the method's own handlers may catch.
#[inline(always)]
pub fn finish(env: &Env, frame: Frame) -> Result<()> {
    if frame.body().locking == Locking::None { Ok(()) } else { unlock(env, frame) }
}

#[inline(never)]
fn unlock(env: &Env, frame: Frame) -> Result<()> {
    env.scope(|env| Ledger::of(frame).map_or_else(|| release_own_lock(env, frame), |ledger| ledger.settle(env)))
}

#[inline(always)]
fn release_own_lock(env: &Env, frame: Frame) -> Result<()> {
    frame.take_lock(env).map_or(Ok(()), |lock| monitor::exit(env, lock))
}

/// Lets go of all that a frame holds as an exception ends it, and gives the exception that goes on.
pub fn abandon(env: &Env, frame: Frame, thrown: Thrown) -> Thrown {
    env.scope(|env| match finish(env, frame) {
        Ok(()) => thrown,
        Err(unstructured) => {
            for object in Ledger::of(frame).into_iter().flat_map(|ledger| ledger.entries(env)) {
                // If JNI has exited it already, the exception that replaces this one is of the same class.
                _ = monitor::exit(env, object);
            }
            unstructured
        }
    })
}

#[cold]
fn throw_unstructured(env: &Env) -> Thrown {
    env.scope(|env| env.throw_plain("java/lang/IllegalMonitorStateException"))
}

/// The monitors that a frame holds: its method's own lock, and any others in an `Object[]` in an extra local.
#[derive(Clone, Copy)]
struct Ledger(Frame);

/// Where in a ledger's locals, from the end, its array is and how many of that's elements are in use.
const OBJECTS: usize = 1;
const COUNT: usize = 2;
pub const LEDGER_SLOTS: u32 = 2;

impl Ledger {
    #[inline]
    fn of(frame: Frame) -> Option<Self> {
        (frame.body().locking == Locking::Checked).then_some(Self(frame))
    }

    fn index(self, from_end: usize) -> usize {
        self.0.body().entry_depth as usize - from_end
    }

    fn objects(self, env: &Env) -> Option<ObjectArray<'_>> {
        let Value::Reference(objects) = self.0.local(env, self.index(OBJECTS), Kind::Reference) else { return None };
        objects.map(Object::cast)
    }

    fn count(self, env: &Env) -> usize {
        self.0.local(env, self.index(COUNT), Kind::Int).to_bits() as usize
    }

    fn set_count(self, count: usize) {
        self.0.set_local(self.index(COUNT), Value::Int(count as i32));
    }

    fn entries(self, env: &Env) -> impl Iterator<Item = Object<'_>> {
        self.objects(env).into_iter().flat_map(ObjectArray::iter).take(self.count(env)).flatten()
    }

    /// Whether the method is synchronized, and has exited its own lock.
    fn lacks_own_lock(self, env: &Env) -> bool {
        self.0.body().method.is(Access::SYNCHRONIZED) && self.0.lock(env).is_none()
    }

    fn add(self, env: &Env, object: Object) -> Result<()> {
        // As on HotSpot, the next monitor takes the place of the method's own, and is released by the return.
        if self.lacks_own_lock(env) {
            self.0.set_lock(object);
            return Ok(());
        }
        let count = self.count(env);
        let objects = match self.objects(env).filter(|objects| count < objects.len()) {
            Some(objects) => objects,
            None => {
                let longer = ObjectArray::with_length(env, class!("java/lang/Object"), 2 * count + 2)?;
                self.entries(env).enumerate().for_each(|(index, held)| longer.set(index, Some(held)));
                self.0.set_local(self.index(OBJECTS), Value::Reference(Some(*longer)));
                longer
            }
        };
        objects.set(count, Some(object));
        self.set_count(count + 1);
        Ok(())
    }

    /// Returns whether the frame held it.
    fn remove(self, env: &Env, object: Object) -> bool {
        let find = |objects: ObjectArray| (0..self.count(env)).rfind(|&index| objects.get(index) == Some(object));
        let objects = self.objects(env);
        let Some((objects, index)) = objects.zip(objects.and_then(find)) else {
            return self.0.lock(env) == Some(object) && self.0.take_lock(env).is_some();
        };
        let last = self.count(env) - 1;
        objects.set(index, objects.get(last));
        objects.set(last, None);
        self.set_count(last);
        true
    }

    /// Releases the method's own lock, and throws unless that was all that it held.
    #[cold]
    fn settle(self, env: &Env) -> Result<()> {
        let is_structured = !self.lacks_own_lock(env) && self.count(env) == 0;
        release_own_lock(env, self.0)?;
        if is_structured { Ok(()) } else { Err(throw_unstructured(env)) }
    }
}
