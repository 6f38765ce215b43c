//! `StackWalker`. The JDK consumes a walk from within the native that starts it, so the frames beyond stay as they
//! are, and it asks for more of them by an *anchor*: the address of the iterator.

use jaot_abi::linking::Class as _;

use crate::class::invoke::member_name::{method_flags, name_method, named_method};
use crate::class::throw::backtrace;
use crate::class::{JavaString, LogicalFrame, MethodExt};
use crate::interpreter::continuation;
use crate::object::{Object, ObjectArray};
use crate::os::lent::Kept;
use crate::{Env, Result, class, field, method, natives};

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
const CLASS_FRAME: &str = "java/lang/ClassFrameInfo";
const FRAME: &str = "java/lang/StackFrameInfo";

/// Bits of a walk's mode.
const CLASS_INFO_ONLY: i32 = 0x2;
const SHOW_HIDDEN_FRAMES: i32 = 0x20;
const FILL_LIVE_STACK_FRAMES: i32 = 0x100;

type Frames<'a> = &'a mut dyn Iterator<Item = LogicalFrame>;

natives! {
    "java/lang/StackStreamFactory" {
        "checkStackWalkModes" => check_modes,
    }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk" => walk,
        "fetchStackFrames" => fetch,
    }
    "java/lang/StackFrameInfo" {
        "expandStackFrameInfo" => expand,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElement" => |env: &Env, element: Object, info: Object| backtrace::describe(env, element, frame(info)),
    }
}

fn check_modes(env: &Env) -> Result<bool> {
    const FACTORY: &str = "java/lang/StackStreamFactory";
    Ok(field!(FACTORY, "CLASS_INFO_ONLY").get_static::<i32>(env)? == CLASS_INFO_ONLY
        && field!(FACTORY, "SHOW_HIDDEN_FRAMES").get_static::<i32>(env)? == SHOW_HIDDEN_FRAMES
        && field!(FACTORY, "FILL_LIVE_STACK_FRAMES").get_static::<i32>(env)? == FILL_LIVE_STACK_FRAMES)
}

#[expect(clippy::too_many_arguments, reason = "the JDK chose them")]
fn walk<'s>(
    env: &'s Env,
    walker: Object<'s>,
    mode: i32,
    skipped: i32,
    _scope: Option<Object<'s>>,
    continuation: Option<Object<'s>>,
    end: i32,
    start: i32,
    buffer: ObjectArray<'s>,
) -> Result<Option<Object<'s>>> {
    if mode & FILL_LIVE_STACK_FRAMES != 0 {
        return Err(env.throw("java/lang/UnsupportedOperationException", "jaot does not keep locals and operands"));
    }
    let is_walker = |frame: &LogicalFrame| {
        frame.method.class == class!("java/lang/StackWalker") || frame.method.class.is_subclass_of(class!(WALKER))
    };
    let is_shown = |frame: &LogicalFrame| mode & SHOW_HIDDEN_FRAMES != 0 || !frame.method.is_hidden();
    let source: Frames = match continuation {
        Some(continuation) => &mut continuation::suspended_frames(continuation).into_iter(),
        None => &mut env.frames().skip_while(is_walker),
    };
    let mut frames: Frames = &mut source.skip(skipped as usize).filter(is_shown);
    let count = fill(env, frames, mode, buffer, start..end)?;
    let anchor = (&raw mut frames).expose_provenance() as i64;
    method!(WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;")
        .call(env, (walker, anchor, skipped, count, start, start + count))
}

#[expect(clippy::too_many_arguments, reason = "the JDK chose them")]
fn fetch(
    env: &Env,
    _: Object,
    mode: i32,
    mut anchor: Kept<Frames>,
    _: i32,
    end: i32,
    start: i32,
    buffer: ObjectArray,
) -> Result<i32> {
    // The JDK passes the anchor only on the walk's own thread, and only until `doStackWalk` returns.
    fill(env, anchor.get(), mode, buffer, start..end)
}

/// Describes the next frames in part of the buffer, and says how many there were.
fn fill(env: &Env, frames: Frames, mode: i32, buffer: ObjectArray, part: std::ops::Range<i32>) -> Result<i32> {
    let mut count = 0;
    for (index, LogicalFrame { method, bci }) in part.zip(frames) {
        let info = buffer.get(index as usize).ok_or_else(|| env.throw_null_pointer())?;
        let subject = if mode & CLASS_INFO_ONLY != 0 {
            method.class.mirror(env)?
        } else {
            info.set(field!(FRAME, "bci"), i32::from(bci));
            name_method(env, method)?
        };
        info.set(field!(CLASS_FRAME, "classOrMemberName"), Some(subject));
        info.set(field!(CLASS_FRAME, "flags"), info.get::<i32>(field!(CLASS_FRAME, "flags")) | method_flags(method));
        count += 1;
    }
    Ok(count)
}

fn frame(info: Object) -> LogicalFrame {
    let method = named_method(info.get_present(field!(CLASS_FRAME, "classOrMemberName")));
    LogicalFrame { method, bci: info.get::<i32>(field!(FRAME, "bci")) as u16 }
}

fn expand(env: &Env, info: Object) -> Result<()> {
    let method = frame(info).method.info();
    info.set(field!(FRAME, "name"), Some(JavaString::interned(env, method.name.encode_utf16().collect())?));
    if info.get::<Option<Object>>(field!(FRAME, "type")).is_none() {
        info.set(field!(FRAME, "type"), Some(JavaString::new(env, &method.descriptor)?));
    }
    Ok(())
}
