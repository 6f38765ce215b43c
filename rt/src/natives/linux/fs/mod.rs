//! `sun.nio.fs`, whose natives are system calls that fail with a `UnixException`.

pub mod dispatcher;
pub mod linux;

use crate::{Env, Result, method, os};

/// Makes a call in a blocking region, for as long as signals interrupt it.
fn call<T>(env: &Env, body: impl FnMut() -> os::Result<T> + Send) -> Result<T> {
    env.blocking(|| os::restart(body)).map_err(|errno| {
        match method!("sun/nio/fs/UnixException", "<init>", "(I)V").construct(env, (errno.0,)) {
            Ok(exception) => env.throw_object(exception),
            Err(thrown) => thrown,
        }
    })
}
