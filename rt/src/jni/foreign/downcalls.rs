//! Calls from Java to C. Where HotSpot generates a stub, this keeps the list of moves and follows it for each call.

use super::storage::{self, Location};
use crate::arch::{CCall, CPlace};
use crate::interpreter::Frame;
use crate::object::{Object, ObjectArray, Value};
use crate::{Env, Result, field, natives, os};

natives! {
    "jdk/internal/vm/ForeignLinkerSupport" {
        "isSupported0" => |_: &Env| true,
    }
    "jdk/internal/foreign/abi/NativeEntryPoint" {
        "makeDowncallStub" => make,
        "freeDowncallStub0" => free,
    }
}

struct Downcall {
    arguments: Vec<Location>,
    results: Vec<Location>,
    /// Whether collections go on meanwhile. Only a function for which they do not may be given an object's address.
    is_safe: bool,
}

#[expect(clippy::too_many_arguments, reason = "the JDK chose them")]
fn make(
    env: &Env,
    _type: Object,
    _abi: Object,
    arguments: ObjectArray,
    results: ObjectArray,
    _has_result_buffer: bool,
    _captured_state: i32,
    is_safe: bool,
) -> Result<i64> {
    let (arguments, results) = (Location::of_all(env, arguments)?, Location::of_all(env, results)?);
    Ok(Box::into_raw(Box::new(Downcall { arguments, results, is_safe })).expose_provenance() as i64)
}

fn free(_: &Env, downcall: i64) -> bool {
    // SAFETY: the JDK frees what `make` gave it once, when its entry point is unreachable.
    drop(unsafe { Box::from_raw(downcall as *mut Downcall) });
    true
}

/// `MethodHandle.linkToNative`, whose last argument is the entry point.
pub fn downcall(env: &Env, frame: Frame) -> Value<'_> {
    let Some(Value::Reference(Some(entry_point))) = frame.arguments(env).last() else {
        panic!("there is no entry point")
    };
    let downcall: i64 = entry_point.get(field!("jdk/internal/foreign/abi/NativeEntryPoint", "downcallStubAddress"));
    // SAFETY: `make` gave the address, and the frame keeps the entry point reachable.
    let downcall = unsafe { &*(downcall as *const Downcall) };

    let (mut call, mut values) = (CCall::new(), frame.arguments(env));
    let (mut function, mut result_buffer, mut captured_state) = (0, 0, 0);
    for &location in &downcall.arguments {
        let mut next = || values.next().expect("there is an argument for each location");
        let bits = match next() {
            Value::Reference(base) => base.map_or(0, Object::address) as u64 + next().to_bits(),
            primitive => primitive.to_bits(),
        };
        *match location {
            Location::Place(place) => call.at(place),
            Location::Function => &mut function,
            Location::ResultBuffer => &mut result_buffer,
            Location::CapturedState => &mut captured_state,
        } = bits;
    }
    // SAFETY: linking is a restricted operation, whose user answers for the function. The JDK allocated the buffers.
    let make_call = || unsafe {
        call.make(function as usize);
        if captured_state != 0 {
            (captured_state as *mut i32).write_unaligned(os::Errno::last().0);
        }
        if result_buffer != 0 {
            for (place, index) in storage::buffered(&downcall.results) {
                (result_buffer as *mut u64).add(index).write_unaligned(*call.at(place));
            }
        }
    };
    if downcall.is_safe {
        env.calling_c(make_call)
    } else {
        env.calling_critical_c(make_call)
    }
    let kind = frame.body().signature.result;
    Value::from_bits(kind, kind.map_or(0, |kind| *call.at(CPlace::of_result(kind))))
}
