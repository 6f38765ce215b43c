//! Passing signals on to `jdk.internal.misc.Signal`.

use super::{dump, profile};
use crate::os::{dispatch, signal};
use crate::thread::lifecycle;
use crate::{Env, method, natives};

natives! {
    "jdk/internal/misc/Signal" {
        "findSignal0" => |_: &Env, name: String| dispatch::number(&name).unwrap_or(-1),
        "handle0" => |_: &Env, signal: i32, handler: i64| dispatch::handle(signal, handler),
        "raise0" => |_: &Env, signal: i32| _ = signal::raise(signal),
    }
}

/// Becomes the dispatching thread when the first signal comes, which in most runs is never. By then there may be no
/// other thread to be had.
pub fn serve() -> ! {
    const STACK_SIZE: usize = 256 << 10;
    dispatch::await_more(0);
    lifecycle::run_bare(STACK_SIZE, dispatch_all);
    unreachable!("dispatching ends with the process")
}

fn dispatch_all(env: &Env) {
    if env.attach(lifecycle::system_group(env), Some("Signal Dispatcher"), true).is_err() {
        crate::fatal("cannot start the thread that dispatches signals");
    }
    let mut seen = 0;
    loop {
        seen = env.blocking(|| dispatch::await_more(seen));
        dispatch::take_pending().for_each(|signal| env.scope(|env| dispatch_one(env, signal)));
    }
}

fn dispatch_one(env: &Env, signal: i32) {
    if dispatch::asks_to_stop(signal) {
        profile::write_early();
    }
    if dispatch::asks_for_thread_dump(signal) {
        dump::print_all(env);
    } else if method!("jdk/internal/misc/Signal", "dispatch", "(I)V").call::<()>(env, (signal,)).is_err() {
        eprintln!("jaot: an exception was thrown while dispatching signal {signal}");
    }
}
