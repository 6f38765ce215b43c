//! The dump of every thread's stack, in HotSpot's form, which tools read. It runs no Java code, so it works when the heap
//! is full.

use std::fmt::{self, Display, Write as _};
use std::io::Write as _;

use super::{Survey, ThreadState, Wanted, deadlocks};
use crate::class::{Class, JavaString, LogicalFrame};
use crate::diagnostics::{VM_INFO, VM_NAME, vm_version};
use crate::heap::inspection;
use crate::heap::safepoint::StoppedWorld;
use crate::object::Object;
use crate::os::{self, CpuTime};
use crate::thread::identity::{name_of, thread_id};
use crate::thread::status::{self, Status};
use crate::thread::{lifecycle, monitor};
use crate::{Env, class, field};

/// A thread's name and id.
pub fn title(thread: Object) -> String {
    format!("\"{}\" #{}", name_of(thread), thread_id(thread))
}

/// The name of a class's module, with its version.
pub fn module_of(env: &Env, class: Class) -> Option<String> {
    let module = class.module(env)?;
    let name: JavaString = module.get::<Option<_>>(field!("java/lang/Module", "name"))?;
    let descriptor: Option<Object> = module.get(field!("java/lang/Module", "descriptor"));
    let version =
        descriptor.and_then(|it| it.get::<Option<Object>>(field!("java/lang/module/ModuleDescriptor", "version")));
    let version =
        version.map(|it| it.get_present::<JavaString>(field!("java/lang/module/ModuleDescriptor$Version", "version")));
    Some(version.map_or_else(|| name.to_string(), |version| format!("{name}@{version}")))
}

/// On standard output, as HotSpot does for SIGQUIT.
pub fn print(env: &Env) {
    let text = of_all(env, false, false);
    // There is nowhere to report that the output is closed.
    _ = env.blocking(|| std::io::stdout().write_all(text.as_bytes()));
}

pub fn of_all(env: &Env, with_synchronizers: bool, with_allocation: bool) -> String {
    let time = os::format_time(os::wall_clock_nanos(), c"%Y-%m-%d %H:%M:%S", false);
    let text = format!("{time}\nFull thread dump {VM_NAME} ({} {VM_INFO}):\n\n", vm_version(env));
    inspection::inspect(env, None, |world, heap| {
        let survey = Survey::new(world, Wanted { monitors: true, synchronizers: with_synchronizers.then_some(heap) });
        let mut dump = Dump { world, survey: &survey, text };
        for state in lifecycle::platform_threads_in(world).into_iter().filter_map(|thread| survey.of(thread)) {
            dump.thread(&state, with_allocation);
            if with_synchronizers {
                dump.synchronizers(&state);
            }
        }
        dump.deadlocks();
        dump.text
    })
}

/// An object as a lock: `<0x0000000080001230> (a java.lang.Object)`.
struct Lock<'s>(Object<'s>);

impl Display for Lock<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "<{:#018x}> (a {}", self.0.address(), self.0.class())?;
        if self.0.class() == class!("java/lang/Class") {
            write!(f, " for {}", Class::of_mirror(self.0))?;
        }
        f.write_str(")")
    }
}

struct Dump<'a, 's> {
    world: &'a StoppedWorld<'s>,
    survey: &'a Survey<'a, 's>,
    text: String,
}

impl<'s> Dump<'_, 's> {
    fn line(&mut self, line: impl Display) {
        _ = writeln!(self.text, "{line}");
    }

    fn thread(&mut self, state: &ThreadState<'s>, with_allocation: bool) {
        let ThreadState { thread, status, .. } = *state;
        let Some(peer) = lifecycle::peer_of(thread) else { return };
        let (usage, env) = (peer.usage(), self.world.thread(peer));
        let (id, daemon) = (usage.system_id().unwrap_or(0), if status::is_daemon(thread) { " daemon" } else { "" });
        let (cpu, age) = (usage.cpu_nanos(CpuTime::Total).unwrap_or(0) as f64 / 1e6, usage.age().as_secs_f64());
        let allocated = with_allocation.then(|| format!("allocated={}K ", env.allocated_by_thread() >> 10));
        let activity = match status {
            Status::Blocked => "waiting for monitor entry",
            Status::Waiting | Status::WaitingTimed => "in Object.wait()",
            Status::Parked | Status::ParkedTimed | Status::Sleeping => "waiting on condition",
            Status::Runnable | Status::Terminated => "runnable",
        };
        self.line(format_args!(
            "{} [{id}]{daemon} prio={} os_prio=0 cpu={cpu:.2}ms elapsed={age:.2}s {}tid={:#018x} nid={id} {activity}  [{:#018x}]",
            title(thread),
            status::priority(thread).unwrap_or_default(),
            allocated.unwrap_or_default(),
            peer.to_bits(),
            env.top().frame_pointer / os::machine::page_size() * os::machine::page_size(),
        ));
        match self.world.carried_by(env).and_then(|carried| self.survey.of(carried)) {
            Some(carried) => {
                self.line(format_args!("   Carrying virtual thread #{}", thread_id(carried.thread)));
                self.stack(&ThreadState { obstacle: None, ..state.clone() });
                self.line(format_args!("   Mounted virtual thread {}", title(carried.thread)));
                self.stack(&carried);
            }
            None => {
                self.line(format_args!("   java.lang.Thread.State: {}", status.describe()));
                self.stack(state);
            }
        }
        self.line("");
    }

    fn stack(&mut self, state: &ThreadState) {
        for (depth, &frame) in state.frames.iter().enumerate() {
            self.frame(frame);
            if let Some(obstacle) = state.obstacle.filter(|_| depth == 0) {
                let purpose = match state.status {
                    Status::Blocked if frame.method.info().name == "wait0" => "waiting to re-lock in wait()",
                    Status::Blocked => "waiting to lock",
                    Status::Waiting | Status::WaitingTimed => "waiting on",
                    _ => "parking to wait for ",
                };
                self.line(format_args!("\t- {purpose} {}", Lock(obstacle.object)));
            }
            for held in state.monitors.iter().filter(|held| held.depth.unwrap_or(0) == depth) {
                self.line(format_args!("\t- locked {}", Lock(held.object)));
            }
        }
    }

    fn frame(&mut self, frame: LogicalFrame) {
        let (class, mut text) = (frame.method.class, frame.to_string());
        if let Some(module) = module_of(self.world.env, class) {
            text.insert_str(format!("{class}.{}(", frame.method.info().name).len(), &(module + "/"));
        }
        self.line(format_args!("\tat {text}"));
    }

    fn synchronizers(&mut self, state: &ThreadState) {
        self.line("   Locked ownable synchronizers:");
        state.synchronizers.iter().for_each(|&object| self.line(format_args!("\t- {}", Lock(object))));
        self.line(if state.synchronizers.is_empty() { "\t- None\n" } else { "" });
    }

    fn deadlocks(&mut self) {
        let cycles = deadlocks(&self.survey.owners, true);
        for cycle in &cycles {
            let states: Vec<_> = cycle.iter().filter_map(|&thread| self.survey.of(thread)).collect();
            self.line(format_args!("\nFound one Java-level deadlock:\n{}", "=".repeat(29)));
            for (state, obstacle) in states.iter().filter_map(|state| Some((state, state.obstacle?))) {
                let (address, class) = (obstacle.object.address(), obstacle.object.class());
                let wanted = if state.status == Status::Blocked {
                    let monitor = std::ptr::from_ref(monitor::Monitor::of(obstacle.object)).addr();
                    format!("to lock monitor {monitor:#018x} (object {address:#018x}, a {class})")
                } else {
                    format!("for ownable synchronizer {address:#018x}, (a {class})")
                };
                let (name, owner) = (name_of(state.thread), obstacle.owner.map(name_of).unwrap_or_default());
                self.line(format_args!("\"{name}\":\n  waiting {wanted},\n  which is held by \"{owner}\"\n"));
            }
            self.line(format_args!("Java stack information for the threads listed above:\n{}", "=".repeat(51)));
            for state in &states {
                self.line(format_args!("\"{}\":", name_of(state.thread)));
                self.stack(state);
            }
        }
        match cycles.len() {
            0 => {}
            1 => self.line("\nFound 1 deadlock.\n"),
            count => self.line(format_args!("\nFound {count} deadlocks.\n")),
        }
    }
}
