//! The process's first thread. It passes signals on to `jdk.internal.misc.Signal`, and notices when the program is idle.

use super::profile;
use crate::diagnostics::attach;
use crate::diagnostics::idleness::Watch;
use crate::diagnostics::threads::dump;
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

/// Becomes the dispatching thread when the first signal comes or the heap has grown, which in most runs is never. By then
/// there may be no other thread to be had.
pub fn serve() -> ! {
    const STACK_SIZE: usize = 256 << 10;
    attach::remove_stale_socket();
    while dispatch::await_more(0, None) == 0 {}
    lifecycle::run_bare(STACK_SIZE, dispatch_all);
    unreachable!("dispatching ends with the process")
}

fn dispatch_all(env: &Env) {
    let (mut seen, mut watch, mut timeout) = (0, Watch::default(), None);
    loop {
        seen = env.blocking(|| dispatch::await_more(seen, timeout));
        dispatch::take_pending().for_each(|signal| env.scope(|env| dispatch_one(env, signal)));
        timeout = watch.tick(env);
    }
}

fn dispatch_one(env: &Env, signal: i32) {
    if dispatch::asks_to_stop(signal) {
        profile::write_early();
    }
    let pass_on = |()| method!("jdk/internal/misc/Signal", "dispatch", "(I)V").call::<()>(env, (signal,));
    if !dispatch::asks_for_thread_dump(signal) {
        if env.attach_as_service("Signal Dispatcher").and_then(pass_on).is_err() {
            eprintln!("jaot: an exception was thrown while dispatching signal {signal}");
        }
    } else if !attach::answer_signal() {
        dump::print(env);
    }
}
