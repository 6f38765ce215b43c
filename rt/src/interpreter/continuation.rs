//! Continuations: the frames above `Continuation.enterSpecial`, copied to the heap to yield and back to go on.
//!
//! Nothing points into Java frames but their chain of frame pointers, so they may come back at any address. A
//! `StackChunk` holds their words in a `long[]` and the references among them in an `Object[]`, which spares the
//! collector from knowing about suspended frames. Only a [script](crate::interpreter::Script) yields, so the
//! innermost of them is always an interpreted one.

use super::{Activation, Frame, Script, Then, stack};
use crate::arch::Link;
use crate::class::LogicalFrame;
use crate::object::{Array, Object, ObjectArray, Raw, Value};
use crate::{Env, Result, class, field, method};

const CONTINUATION: &str = "jdk/internal/vm/Continuation";
const CHUNK: &str = "jdk/internal/vm/StackChunk";

/// Frames that fitted where they were suspended may reach this far beyond the limit where they are resumed.
const STACK_TOLERANCE: usize = 64 << 10;

/// `enterSpecial(continuation, isContinue, isVirtualThread)`.
pub static ENTER: Script = Script { steps: &[enter], is_invisible: true };

/// `doYield()`, which returns zero once it is resumed.
pub static YIELD: Script = Script { steps: &[yield_, |_, _| Ok(Then::Return(Value::Int(0)))], is_invisible: true };

/// Why a continuation cannot yield, by the JDK's numbers.
#[derive(Clone, Copy)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
}

/// The frame of `enterSpecial`, which is below a running continuation's.
#[derive(Clone, Copy)]
pub struct Entry(Activation);

impl Entry {
    pub(super) fn at(frame: Frame) -> Option<Self> {
        frame.body().is_script(&ENTER).then_some(Self(Activation { frame, floor: frame.locals().addr() }))
    }

    /// The entry of the innermost continuation, if that is free to yield.
    pub fn innermost(env: &Env) -> std::result::Result<Self, Pinned> {
        if env.is_pinned() {
            return Err(Pinned::CriticalSection);
        }
        env.top().java_links().find_map(|link| Self::at(link.interpreted()?)).ok_or(Pinned::Native)
    }

    pub fn is_virtual_thread(self) -> bool {
        // SAFETY: that is the third parameter of `enterSpecial`.
        unsafe { *self.0.frame.locals().add(2) }.word() != 0
    }

    /// Where the continuation's frames end, the link of the outermost included.
    fn end(self) -> usize {
        self.0.frame.locals().addr()
    }

    /// Makes room on the heap for the frames from the running script's to this one.
    pub fn prepare_suspension(self, env: &Env, innermost: Activation) -> Result<Suspension<'_>> {
        let continuation: Object = self.0.parameter(env, 0)?;
        let chunk = Chunk::of(continuation).map_or_else(|| env.allocate(class!(CHUNK)).map(Chunk), Ok)?;
        let length = HEADER + (self.end() - innermost.frame.locals().addr()) / size_of::<i64>();
        let mut roots = innermost.frame.as_link().keepers(self.end()).len();
        stack::visit_frames(innermost.frame.as_link(), self.end(), |_| roots += 1);
        chunk.reserve(env, length, roots)?;
        Ok(Suspension { entry: self, innermost, continuation, chunk })
    }
}

/// A yield that can no longer fail.
pub struct Suspension<'s> {
    entry: Entry,
    innermost: Activation,
    continuation: Object<'s>,
    chunk: Chunk<'s>,
}

impl<'s> Suspension<'s> {
    /// Moves the frames to the heap and returns from `enterSpecial`. The script will go on with `step`.
    pub fn commit(self, step: usize) -> Then<'s> {
        self.innermost.resume_at(step);
        self.chunk.store(self.innermost.frame, self.entry.end());
        self.continuation.set(field!(CONTINUATION, "tail"), Some(self.chunk.0));
        self.entry.0.resume_at(ENTER.steps.len());
        Then::Switch(self.entry.0.frame)
    }
}

fn yield_(env: &Env, activation: Activation) -> Result<Then<'_>> {
    match Entry::innermost(env) {
        Ok(entry) => Ok(entry.prepare_suspension(env, activation)?.commit(1)),
        Err(pinned) => Ok(Then::Return(Value::Int(pinned as i32))),
    }
}

fn enter(env: &Env, activation: Activation) -> Result<Then<'_>> {
    let continuation: Object = activation.parameter(env, 0)?;
    let Some(chunk) = Chunk::of(continuation) else {
        let start = method!(CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V").get();
        return Ok(activation.call(env, start, &[Value::Reference(Some(continuation)), Value::Int(0)]));
    };
    let end = Entry(activation).end();
    let start = end - chunk.size();
    if env.is_beyond_stack(start + STACK_TOLERANCE) {
        return Err(env.throw_stack_overflow());
    }
    if start < activation.floor {
        return Ok(Then::Retry(start));
    }
    activation.frame.await_result(None);
    // SAFETY: the stack is free between the floor and the entry's frame.
    let innermost = unsafe { chunk.copy_frames(end, activation.frame.as_link()) };
    chunk.hand_over_references(innermost, end);
    Ok(Then::Switch(innermost))
}

/// The frames of a continuation that is suspended, and that the caller keeps from being resumed.
pub fn suspended_frames(continuation: Object) -> Vec<LogicalFrame> {
    let Some(chunk) = Chunk::of(continuation).filter(|chunk| chunk.length() != 0) else { return Vec::new() };
    let mut memory = vec![0u8; chunk.size() + size_of::<i64>()];
    let end = memory.as_mut_ptr_range().end.expose_provenance() / size_of::<i64>() * size_of::<i64>();
    // SAFETY: the memory is there for this.
    let innermost = unsafe { chunk.copy_frames(end, Link::END) };
    // A proxy's frame is known by one of its references, and those in the copy are stale.
    // SAFETY: the element is one of an `Object[]`.
    let mut objects = chunk.elements().map(|element| unsafe { *element });
    stack::visit_frames(innermost.as_link(), end, |root| root.set(objects.next().expect("each root was stored")));
    stack::logical_frames(innermost.as_link()).collect()
}

/// Before the frames' words in a chunk come the innermost frame's address, and that of their end.
const HEADER: usize = 2;

/// A `StackChunk`. Its arrays are kept for the next yield.
#[derive(Clone, Copy)]
struct Chunk<'s>(Object<'s>);

impl<'s> Chunk<'s> {
    /// A continuation has one from its first yield on.
    fn of(continuation: Object<'s>) -> Option<Self> {
        continuation.get::<Option<Object>>(field!(CONTINUATION, "tail")).map(Self)
    }

    fn words(self) -> Array<'s, i64> {
        self.0.get_present(field!(CHUNK, "words"))
    }

    fn references(self) -> ObjectArray<'s> {
        self.0.get_present(field!(CHUNK, "references"))
    }

    /// How many words the frames take. The JDK takes the chunk for empty when this equals `sp`, which stays zero.
    fn length(self) -> usize {
        self.0.get::<i32>(field!(CHUNK, "bottom")) as usize
    }

    fn set_length(self, length: usize) {
        self.0.set(field!(CHUNK, "bottom"), length as i32);
    }

    fn size(self) -> usize {
        self.length() * size_of::<i64>()
    }

    fn reserve(self, env: &Env, words: usize, references: usize) -> Result<()> {
        // An array is given up when it has become much too large.
        let fits = |length: usize, needed: usize| (needed..=4 * needed + 64).contains(&length);
        if !self.0.get::<Option<Array<i64>>>(field!(CHUNK, "words")).is_some_and(|it| fits(it.len(), words)) {
            self.0.set(field!(CHUNK, "words"), Some(Array::<i64>::new(env, words)?));
        }
        if !self.0.get::<Option<ObjectArray>>(field!(CHUNK, "references")).is_some_and(|it| fits(it.len(), references))
        {
            let array = ObjectArray::with_length(env, class!("java/lang/Object"), references)?;
            self.0.set(field!(CHUNK, "references"), Some(array));
        }
        Ok(())
    }

    fn store(self, innermost: Frame, end: usize) {
        let start = innermost.locals().cast::<i64>();
        // SAFETY: the frames are the current thread's, and lie side by side.
        let frames = unsafe { std::slice::from_raw_parts(start, (end - start.addr()) / size_of::<i64>()) };
        let header: [i64; HEADER] = [innermost.pointer() as i64, end as i64];
        self.words().with_slice(|words| {
            words[..HEADER].copy_from_slice(&header);
            words[HEADER..][..frames.len()].copy_from_slice(frames);
        });
        self.set_length(frames.len());
        let mut elements = self.elements();
        // SAFETY: the element is one of an `Object[]`.
        let mut store = |object: Raw| unsafe { object.store_in(elements.next().expect("the roots were counted")) };
        stack::visit_frames(innermost.as_link(), end, |root| store(root.get()));
        // SAFETY: each is stored at once.
        innermost.as_link().keepers(end).into_iter().for_each(|keeper| store(unsafe { keeper.raw() }));
    }

    /// Puts the references back in the frames, where the collector may have made them stale.
    fn hand_over_references(self, innermost: Frame, end: usize) {
        // SAFETY: the element is one of an `Object[]`, and a null needs no barrier.
        let mut objects = self.elements().map(|element| unsafe { element.replace(Raw::NULL) });
        stack::visit_frames(innermost.as_link(), end, |root| root.set(objects.next().expect("each root was stored")));
        // What follows them kept the frames' classes loaded.
        objects.take_while(|keeper| !keeper.is_null()).for_each(drop);
        self.set_length(0);
    }

    /// The places for references, which are valid until the next safepoint.
    fn elements(self) -> impl Iterator<Item = *mut Raw> {
        // SAFETY: the callers reach no safepoint.
        let array = unsafe { self.references().raw() };
        (0..array.length()).map(move |index| array.element(index))
    }

    /// Lays the frames out so that they end at `end` and return to `caller`, and gives the innermost.
    ///
    /// # Safety
    /// The [`Self::size`] bytes before `end` are free, and aligned for words.
    unsafe fn copy_frames(self, end: usize, caller: Link) -> Frame {
        let length = self.length();
        // SAFETY: the caller's promise.
        let frames = unsafe { std::slice::from_raw_parts_mut((end - self.size()) as *mut i64, length) };
        let (innermost, old_end) = self.words().with_slice(|words| {
            frames.copy_from_slice(&words[HEADER..][..length]);
            (words[0] as usize, words[1] as usize)
        });
        let moved = |address: usize| end - (old_end - address);
        let mut link = moved(innermost) as *mut Link;
        // SAFETY: each link is among the copied frames, and the outermost is the last thing in them.
        unsafe {
            while link.add(1).addr() != end {
                (*link).frame_pointer = moved((*link).frame_pointer);
                link = (*link).frame_pointer as *mut Link;
            }
            link.write(caller);
        }
        Frame::at(moved(innermost))
    }
}
