//! The dump of every thread's stack that SIGQUIT asks for. It runs no Java code, so it works when the heap is full.

use std::fmt::Write as _;
use std::io::Write as _;

use crate::class::{JavaString, LogicalFrame};
use crate::heap::safepoint;
use crate::interpreter::stack;
use crate::object::Object;
use crate::thread::{lifecycle, status};
use crate::{Env, field};

/// A thread's name and id.
pub fn title(thread: Object) -> String {
    let name = thread.get::<Option<JavaString>>(field!("java/lang/Thread", "name"));
    let id: i64 = thread.get(field!("java/lang/Thread", "tid"));
    format!("\"{}\" #{id}", name.map(|name| name.to_string()).unwrap_or_default())
}

fn write_frames(text: &mut String, frames: Vec<LogicalFrame>) {
    frames.iter().for_each(|frame| _ = writeln!(text, "\tat {frame}"));
}

/// Prints on standard output, as HotSpot does.
pub fn print_all(env: &Env) {
    let mut text = String::from("Full thread dump:\n\n");
    safepoint::stop_the_world(env, |world| {
        for thread in lifecycle::platform_threads_in(world) {
            let Some(frames) = stack::of_thread(world, thread) else { continue };
            let daemon = if status::is_daemon(thread) { " daemon" } else { "" };
            let state = status::Status::of(thread).describe();
            _ = writeln!(text, "{}{daemon}\n   java.lang.Thread.State: {state}", title(thread));
            write_frames(&mut text, frames);
            let carried = lifecycle::peer_of(thread).map(|peer| world.thread(peer).thread()).filter(|&it| it != thread);
            if let Some((carried, frames)) = carried.and_then(|it| Some((it, stack::of_thread(world, it)?))) {
                _ = writeln!(text, "   Mounted virtual thread {}", title(carried));
                write_frames(&mut text, frames);
            }
            text.push('\n');
        }
    });
    // There is nowhere to report that the output is closed.
    _ = env.blocking(|| std::io::stdout().write_all(text.as_bytes()));
}
