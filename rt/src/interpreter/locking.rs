//! The monitors that a frame enters, and the rules of structured locking (JVMS 2.11.10) as HotSpot enforces them.
//!
//! A method that is known to [keep the rules](has_balanced_monitors) is not checked. Any other is always interpreted,
//! and has a [`Ledger`] of what it holds.

use jaot_abi::linking::Class as _;
use jaot_classfile::flow::has_balanced_monitors;
use jaot_classfile::{Access, Code};

use super::frame::{Frame, Slot};
use super::{Next, request};
use crate::class::Method;
use crate::object::{Handle, Object, ObjectArray, Raw};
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
    env.handles.scoped(|| {
        let lock = if method.is(Access::STATIC) { method.class.mirror(env)? } else { frame.receiver() };
        if !monitor::try_enter(env, lock) {
            match frame.body().locking_prologue().filter(|_| monitor::may_unmount(env)) {
                Some(prologue) => frame.enter_handler(prologue, lock.raw()),
                None => monitor::enter(env, lock),
            }
        }
        frame.set_lock(lock.raw());
        Ok(())
    })
}

/// `monitorenter`, which may need a call made to finish it.
pub fn enter(env: &Env, frame: Frame, object: Raw) -> Result<Option<Next>> {
    let object = Object::from_raw(object).ok_or_else(|| env.throw_null_pointer())?;
    if let Some(ledger) = Ledger::of(frame).filter(|_| frame.body().locking_prologue() != Some(frame.position().0)) {
        ledger.add(env, object)?;
    }
    Ok((!monitor::enter_or_send(env, object)).then(|| {
        frame.await_result(None);
        request(env, Next::Call, frame, frame.locals().addr())
    }))
}

/// `monitorexit`, of an object that is not null.
pub fn exit(env: &Env, frame: Frame, object: Raw) -> Result<()> {
    if Ledger::of(frame).is_some_and(|ledger| !ledger.remove(object)) {
        return Err(throw_unstructured(env));
    }
    monitor::exit(env, object)
}

/// What comes before a return. It collects only if it throws, which the method's own handlers may catch.
#[inline(always)]
pub fn finish(env: &Env, frame: Frame) -> Result<()> {
    match frame.body().locking {
        Locking::None => Ok(()),
        Locking::Synchronized => frame.take_lock().map_or(Ok(()), |lock| monitor::exit(env, lock)),
        Locking::Checked => Ledger(frame).settle(env),
    }
}

/// Lets go of all that a frame holds as an exception ends it, and gives the exception that goes on.
pub fn abandon(env: &Env, frame: Frame, thrown: Thrown) -> Thrown {
    env.handles.scoped(|| match finish(env, frame) {
        Ok(()) => thrown,
        Err(unstructured) => {
            for object in Ledger::of(frame).into_iter().flat_map(Ledger::entries) {
                // If JNI has exited it already, the exception that replaces this one is of the same class.
                _ = env.scope(|| object.is_null() || monitor::exit(env, object).is_ok());
            }
            unstructured
        }
    })
}

#[cold]
fn throw_unstructured(env: &Env) -> Thrown {
    env.handles.scoped(|| env.throw_plain("java/lang/IllegalMonitorStateException"))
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

    fn slot<R>(self, from_end: usize, access: impl FnOnce(&mut Slot) -> R) -> R {
        // SAFETY: the frame has these locals, and nothing else uses them meanwhile.
        access(unsafe { &mut *self.0.locals().add(self.0.body().entry_depth as usize - from_end) })
    }

    fn objects(self) -> Option<ObjectArray> {
        Object::from_raw(self.slot(OBJECTS, |slot| slot.reference())).map(Object::cast)
    }

    fn count(self) -> usize {
        self.slot(COUNT, |slot| slot.word()) as usize
    }

    fn set_count(self, count: usize) {
        self.slot(COUNT, |slot| *slot = Slot::of_word(count as u32));
    }

    /// Each is fresh when it is given.
    fn entries(self) -> impl DoubleEndedIterator<Item = Raw> + ExactSizeIterator {
        let objects = self.objects();
        (0..self.count()).map(move |index| {
            Env::current().handles.scoped(|| Object::raw_or_null(objects.and_then(|it| it.get(index))))
        })
    }

    /// Whether the method is synchronized, and has exited its own lock.
    fn lacks_own_lock(self) -> bool {
        self.0.body().method.is(Access::SYNCHRONIZED) && self.0.lock().is_null()
    }

    fn add(self, env: &Env, object: Object) -> Result<()> {
        // As on HotSpot, the next monitor takes the place of the method's own, and is released by the return.
        if self.lacks_own_lock() {
            self.0.set_lock(object.raw());
            return Ok(());
        }
        let count = self.count();
        let objects = match self.objects().filter(|objects| count < objects.len()) {
            Some(objects) => objects,
            None => {
                let longer = ObjectArray::with_length(env, class!("java/lang/Object"), 2 * count + 2)?;
                for (index, held) in self.entries().enumerate() {
                    env.scope(|| longer.set(index, Object::from_raw(held)));
                }
                self.slot(OBJECTS, |slot| *slot = Slot::of_reference(longer.object().raw()));
                longer
            }
        };
        objects.set(count, Some(object));
        self.set_count(count + 1);
        Ok(())
    }

    /// Returns whether the frame held it.
    fn remove(self, object: Raw) -> bool {
        let Some((objects, index)) = self.objects().zip(self.entries().rposition(|held| held == object)) else {
            return self.0.lock() == object && self.0.take_lock().is_some();
        };
        let last = self.count() - 1;
        objects.set(index, objects.get(last));
        objects.set(last, None);
        self.set_count(last);
        true
    }

    /// Releases the method's own lock, and throws unless that was all that it held.
    #[cold]
    fn settle(self, env: &Env) -> Result<()> {
        let is_structured = !self.lacks_own_lock() && self.count() == 0;
        self.0.take_lock().map_or(Ok(()), |lock| monitor::exit(env, lock))?;
        if is_structured { Ok(()) } else { Err(throw_unstructured(env)) }
    }
}
