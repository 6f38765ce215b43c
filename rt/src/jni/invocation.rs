//! The invocation interface, by which C code attaches its own threads.

use std::sync::LazyLock;

use super::marshal::{Pointer, Status};
use super::references::{self, Reference};
use super::{is_supported_version, table};
use crate::Env;
use crate::thread::{foreign, lifecycle};

const DETACHED: Status = Status(-2);
const BAD_VERSION: Status = Status(-3);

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
        table::publish([0; 3].into_iter().chain(functions.map(<*const ()>::expose_provenance)).collect())
    });
    *INTERFACE
}

/// The VM is the process, and ends with it.
extern "C" fn destroy(_: Pointer) -> Status {
    Status::ERROR
}

extern "C" fn attach<const IS_DAEMON: bool>(_: Pointer, result: Pointer, attachment: Pointer) -> Status {
    let attachment = (attachment.0 != 0).then(|| attachment.get::<Attachment>());
    let attachment = attachment.filter(|attachment| is_supported_version(attachment.version));
    let attach = |env: &Env| {
        let group = attachment.and_then(|it| it.group.resolve(env)).unwrap_or_else(lifecycle::main_group);
        env.attach(group, attachment.and_then(|it| it.name.text()).as_deref(), IS_DAEMON)
    };
    if Env::try_current().or_else(|| foreign::adopt(attach)).is_none() {
        return Status::ERROR;
    }
    result.write(&[table::interface()]);
    Status::OK
}

extern "C" fn detach(_: Pointer) -> Status {
    match Env::try_current() {
        Some(env) if env.has_java_frames() => return Status::ERROR,
        Some(env) => foreign::abandon(env, || references::release_all(env)),
        None => {}
    }
    Status::OK
}

extern "C" fn get_env(_: Pointer, result: Pointer, version: i32) -> Status {
    let (status, interface) = match Env::try_current() {
        None => (DETACHED, Pointer(0)),
        Some(_) if !is_supported_version(version) => (BAD_VERSION, Pointer(0)),
        Some(_) => (Status::OK, table::interface()),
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
