//! The invocation interface, by which C code attaches its own threads.

use std::sync::LazyLock;

use super::marshal::{Pointer, Status};
use super::references::{self, Reference};
use super::{FIRST_VERSION, is_supported_version, table};
use crate::Env;
use crate::heap::safepoint;
use crate::thread::{foreign, lifecycle};

const DETACHED: Status = Status(-2);
const BAD_VERSION: Status = Status(-3);
const EXISTS: Status = Status(-5);

/// `JavaVMAttachArgs`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Attachment {
    version: i32,
    name: Pointer,
    group: Reference,
}

/// The `JavaVM*`.
pub fn interface() -> Pointer {
    static INTERFACE: LazyLock<Pointer> = LazyLock::new(|| {
        let functions = [destroy as *const (), attach::<false> as _, detach as _, get_env as _, attach::<true> as _];
        let table: Vec<_> = [0; 3].into_iter().chain(functions.map(<*const ()>::expose_provenance)).collect();
        Pointer(std::ptr::from_ref(Box::leak(Box::new(table.leak().as_ptr()))).expose_provenance())
    });
    *INTERFACE
}

/// Libraries' exit handlers learn that the VM is gone by finding their thread detached.
pub(super) fn attached() -> Option<&'static Env> {
    // SAFETY: only functions that C code calls use this.
    unsafe { Env::try_current() }.filter(|env| !env.is_exiting())
}

/// The VM is the process, and ends with it.
extern "C" fn destroy(_: Pointer) -> Status {
    Status::ERROR
}

extern "C" fn attach<const IS_DAEMON: bool>(_: Pointer, result: Pointer, attachment: Pointer) -> Status {
    let attachment = (attachment.0 != 0).then(|| attachment.get::<Attachment>());
    let attachment = attachment.filter(|attachment| is_supported_version(attachment.version));
    let attach = |env: &Env| {
        let group = attachment.and_then(|it| it.group.resolve(env)).unwrap_or_else(|| lifecycle::main_group(env));
        env.attach(group, attachment.and_then(|it| it.name.text()).as_deref(), IS_DAEMON)
    };
    // SAFETY: C code has just called.
    let adopt = || if safepoint::is_stopped_for_good() { None } else { unsafe { foreign::adopt(attach) } };
    let Some(env) = attached().or_else(adopt) else { return Status::ERROR };
    result.write(&[table::interface(env)]);
    Status::OK
}

extern "C" fn detach(_: Pointer) -> Status {
    match attached() {
        Some(env) if env.has_java_frames() => return Status::ERROR,
        Some(env) => foreign::abandon(env, references::release_all),
        None => {}
    }
    Status::OK
}

extern "C" fn get_env(_: Pointer, result: Pointer, version: i32) -> Status {
    let (status, interface) = match attached() {
        None => (DETACHED, Pointer(0)),
        Some(_) if !is_supported_version(version) => (BAD_VERSION, Pointer(0)),
        Some(env) => (Status::OK, table::interface(env)),
    };
    result.write(&[interface]);
    status
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(buffer: Pointer, capacity: i32, count: Pointer) -> Status {
    if capacity > 0 {
        buffer.write(&[interface()]);
    }
    count.write(&[1i32]);
    Status::OK
}

/// A library that can also start a VM of its own imports this and the next.
#[unsafe(no_mangle)]
extern "C" fn JNI_CreateJavaVM() -> Status {
    EXISTS
}

/// The arguments start with the version that is asked for. The first version had other ones.
#[unsafe(no_mangle)]
extern "C" fn JNI_GetDefaultJavaVMInitArgs(arguments: Pointer) -> Status {
    let version = arguments.get();
    if version != FIRST_VERSION && is_supported_version(version) { Status::OK } else { Status::ERROR }
}
