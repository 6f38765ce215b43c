//! Calls from Java to C. Where HotSpot generates a stub, this keeps the list of moves. The interpreter follows that for each
//! call, and the run-time compiler makes a [direct call](jaot_abi::calls::downcall) of it where it can.

use jaot_abi::calls::downcall::Role;

use super::storage::{self, Location};
use crate::arch::{CCall, CPlace, Downcalls, Link};
use crate::interpreter::Frame;
use crate::object::{Object, ObjectArray, Value};
use crate::{Env, Result, Runtime, class, field, natives, os};

const ENTRY_POINT: &str = "jdk/internal/foreign/abi/NativeEntryPoint";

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

impl Downcall {
    fn of(entry_point: Object<'_>) -> &Self {
        let downcall: i64 = entry_point.get(field!(ENTRY_POINT, "downcallStubAddress"));
        // SAFETY: `make` gave the address, and the handle keeps the entry point reachable.
        unsafe { &*(downcall as *const Self) }
    }
}

/// `None` unless all arguments and the result are in registers.
pub fn roles(entry_point: Object) -> Option<Vec<Role>> {
    let role = |location: &Location| match *location {
        Location::Place(place) => place.role(),
        Location::Function => Some(Role::Function),
        Location::CapturedState => Some(Role::Errno),
        Location::ResultBuffer => None,
    };
    let entry_point = Some(entry_point).filter(|it| it.class() == class!(ENTRY_POINT))?;
    Downcall::of(entry_point).arguments.iter().map(role).collect()
}

impl Downcalls for Runtime {
    #[inline(always)]
    fn around_c<R>(caller: Link, errno: usize, call: impl FnOnce() -> R + Send) -> R {
        // SAFETY: Java code has called, so no scope is within reach.
        let env = unsafe { Env::current() };
        env.set_top(caller);
        env.calling_c(|| {
            let result = call();
            // SAFETY: the JDK allocated the buffer.
            unsafe { save_errno(errno as u64) };
            result
        })
    }
}

/// # Safety
/// The address is zero, or has room for an `int`.
#[inline(always)]
unsafe fn save_errno(address: u64) {
    if address != 0 {
        // SAFETY: the caller's promise.
        unsafe { (address as *mut i32).write_unaligned(os::Errno::last().0) };
    }
}

/// `MethodHandle.linkToNative`, whose last argument is the entry point.
pub fn downcall(env: &Env, frame: Frame) -> Value<'_> {
    let Some(Value::Reference(Some(entry_point))) = frame.arguments(env).last() else {
        panic!("there is no entry point")
    };
    let downcall = Downcall::of(entry_point);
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
        save_errno(captured_state);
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
