//! Calls from C to a method handle.

use smallvec::{SmallVec, smallvec};

use super::storage::{self, Location};
use crate::arch::{self, CFrame, CPlace};
use crate::class::MethodExt;
use crate::class::invoke::member_name;
use crate::interpreter::Runnable;
use crate::object::{Global, Object, Value};
use crate::thread::foreign;
use crate::{Env, Result, field, natives, os};

const REGISTERS: &str = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";

natives! {
    "jdk/internal/foreign/abi/UpcallLinker" {
        "makeUpcallStub" => make,
    }
    "jdk/internal/foreign/abi/UpcallStubs" {
        "freeUpcallStub0" => free,
    }
}

struct Upcall {
    handle: Global,
    arguments: Vec<Location>,
    results: Vec<Location>,
}

/// Zero tells the JDK that there was no memory.
fn make(env: &Env, handle: Object, _abi: Object, registers: Object) -> Result<i64> {
    let arguments = Location::of_all(env, registers.get_present(field!(REGISTERS, "argRegs")))?;
    let results = Location::of_all(env, registers.get_present(field!(REGISTERS, "retRegs")))?;
    let upcall = Box::into_raw(Box::new(Upcall { handle: Global::new(handle), arguments, results }));
    Ok(arch::callback(serve, upcall.expose_provenance()).unwrap_or(0) as i64)
}

fn free(_: &Env, address: i64) -> bool {
    // SAFETY: the JDK frees what `make` gave it once, when its arena closes.
    drop(unsafe { Box::from_raw(arch::free_callback(address as usize) as *mut Upcall) });
    true
}

extern "C" fn serve(frame: &mut CFrame, upcall: usize) {
    let run = |env: &Env| {
        // The JDK ends the process if the target throws, so only an overflow of the stack on the way gets here.
        if let Err(thrown) = run_handle(env, frame, upcall as *const Upcall) {
            os::abort(format_args!("an upcall threw {}", env.catch(thrown).class()));
        }
    };
    // SAFETY: C code has just called, and the closure has no handles.
    unsafe { foreign::current_or_adopted().called_from_c(run) };
}

fn run_handle(env: &Env, frame: &mut CFrame, upcall: *const Upcall) -> Result<()> {
    // SAFETY: C code answers for the arena being open. The handle may close it, so nothing is read after its call.
    let Upcall { handle, arguments, results } = unsafe { &*upcall };
    let (handle, buffered) = (handle.get(env), (results.len() > 1).then(|| results.clone()));
    let form: Object = handle.get_present(field!("java/lang/invoke/MethodHandle", "form"));
    let entry = member_name::resolved_method(form.get_present(field!("java/lang/invoke/LambdaForm", "vmentry")));
    let mut result_buffer = [0u64; CPlace::MAX_BUFFERED_WORDS];
    let result_address = result_buffer.as_mut_ptr().expose_provenance() as u64;
    let mut values: SmallVec<[_; 8]> = smallvec![Value::Reference(Some(handle))];
    for (location, &kind) in arguments.iter().zip(&entry.body().signature.parameters[1..]) {
        let bits = match *location {
            // SAFETY: C code answers for passing the arguments that the function was described with.
            Location::Place(place) => unsafe { *frame.at(place) },
            _ => result_address,
        };
        values.push(Value::from_bits(Some(kind), bits));
    }
    frame.set_result(entry.invoke(env, &values)?.to_bits());
    if let Some(results) = buffered {
        // SAFETY: results are in registers.
        storage::buffered(&results).for_each(|(place, at)| unsafe { *frame.at(place) = result_buffer[at] });
    }
    Ok(())
}
