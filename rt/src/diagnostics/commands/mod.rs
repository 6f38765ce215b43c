//! The commands of `jcmd`. The diagnostic bean has most of them too.

mod arguments;

use std::fmt::Write;

use self::arguments::Arguments;
pub(super) use self::arguments::words;
use super::memory::{self, Pool};
use super::threads::dump;
use super::{Outcome, VM_NAME, attach, explain, flags, histogram, hprof, management_agent, recorder, vm_version};
use crate::program::{options, run};
use crate::{Env, heap, method, os};

pub struct Command {
    pub name: &'static str,
    /// What may follow the name, as `help` shows it. An option starts with a dash, and anything else in angle brackets.
    pub usage: &'static str,
    pub description: &'static str,
    run: Run,
}

enum Run {
    /// It runs no Java code, so it works when the heap is full.
    Alone(fn(&Env, &Arguments) -> Outcome),
    InJava(fn(&Env, &Arguments) -> Outcome),
    /// The JDK reads the arguments itself.
    Passing(fn(&Env, &str) -> Outcome),
}

const fn command(name: &'static str, usage: &'static str, description: &'static str, run: Run) -> Command {
    Command { name, usage, description, run }
}

const SETTINGS: &str = "<key>=<value> ...";

#[rustfmt::skip]
pub const ALL: &[Command] = {
    use Run::*;
    use management_agent::command as agent;
    use recorder::commands::{command as record, configure};
    &[
        command("GC.class_histogram", "-all -parallel", "Counts the live objects of each class, or with -all the dead ones too.",
            Alone(|env, given| Ok(histogram::of_heap(env, !given.is_on("-all"))))),
        command("GC.heap_dump", "-all -parallel <file>", "Writes the heap to a new file, in the HPROF format.", Alone(dump_heap)),
        command("GC.heap_info", "", "Shows how full each space is.", Alone(|env, _| Ok(describe_heap(env)))),
        command("GC.run", "", "Makes a full collection.", Alone(collect)),
        command("GC.run_finalization", "", "Runs the finalizers that are due.", InJava(finalize)),
        command("JFR.check", SETTINGS, "Lists the recordings.", Passing(|env, given| record(env, "Check", given))),
        command("JFR.configure", SETTINGS, "Shows or changes how the recorder is set up.", Passing(|env, given| configure(env, given, ' '))),
        command("JFR.dump", SETTINGS, "Copies a recording to a file.", Passing(|env, given| record(env, "Dump", given))),
        command("JFR.start", SETTINGS, "Starts a recording.", Passing(|env, given| record(env, "Start", given))),
        command("JFR.stop", SETTINGS, "Stops a recording.", Passing(|env, given| record(env, "Stop", given))),
        command("JFR.view", SETTINGS, "Shows a summary of what is being recorded.", Passing(|env, given| record(env, "View", given))),
        command("ManagementAgent.start", SETTINGS, "Opens a JMX port.", Passing(start_agent)),
        command("ManagementAgent.start_local", "", "Opens a JMX port for this machine alone.",
            InJava(|env, _| agent(env, "startLocalManagementAgent", None))),
        command("ManagementAgent.status", "", "Shows the JMX ports.", InJava(|env, _| agent(env, "getManagementAgentStatus", None))),
        command("ManagementAgent.stop", "", "Closes the JMX port that is open to other machines.",
            InJava(|env, _| agent(env, "stopRemoteManagementAgent", None))),
        command("Thread.dump_to_file", "-format -overwrite <file>",
            "Writes every thread's stack to a file, virtual ones too. The format is plain or json.", InJava(dump_threads)),
        command("Thread.print", "-e -l", "Shows each platform thread's stack and locks; with -l those of java.util.concurrent too.",
            Alone(|env, given| Ok(dump::of_all(env, given.is_on("-l"), given.is_on("-e"))))),
        command("VM.command_line", "", "Shows the options and the arguments.", Alone(|_, _| Ok(describe_command_line()))),
        command("VM.flags", "-all", "Shows the flags that have been set, or with -all every one.", Alone(list_flags)),
        command("VM.set_flag", "<name> <value>", "Changes a flag.",
            Alone(|env, given| flags::set(env, given.word(0)?, given.word(1)?).map(|()| String::new()))),
        command("VM.system_properties", "", "Shows the system properties.", InJava(|env, _| properties(env, false))),
        command("VM.uptime", "-date", "Shows how long the program has run.", Alone(uptime)),
        command("VM.version", "", "Shows the version.", Alone(|env, _| Ok(describe_version(env)))),
        command("help", "-all <command>", "Lists the commands, or describes one.", Alone(help)),
    ]
};

impl Command {
    /// As on HotSpot, whoever reaches the bean gets no heap dump and no further port from it.
    pub fn is_for_bean(&self) -> bool {
        self.name != "GC.heap_dump" && !self.name.starts_with("ManagementAgent.")
    }
}

pub fn run(env: &Env, line: &str, is_from_bean: bool) -> Outcome {
    let (name, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    if matches!(rest.trim(), "-h" | "-help" | "--help") {
        return describe(env, find(name)?);
    }
    let command =
        Some(find(name)?).filter(|it| !is_from_bean || it.is_for_bean()).ok_or("Unknown diagnostic command")?;
    match command.run {
        Run::Alone(run) => run(env, &Arguments::parse(rest, command)?),
        Run::InJava(run) => enter_java(env).and_then(|()| run(env, &Arguments::parse(rest, command)?)),
        Run::Passing(run) => enter_java(env).and_then(|()| run(env, rest.trim())),
    }
}

fn find(name: &str) -> Outcome<&'static Command> {
    let command = ALL.iter().find(|command| command.name == name);
    command.ok_or_else(|| format!("Unknown diagnostic command {name}: `help` lists those that this executable has"))
}

fn enter_java(env: &Env) -> Outcome<()> {
    explain(env, env.attach_as_service(attach::THREAD_NAME))
}

fn help(env: &Env, given: &Arguments) -> Outcome {
    if let Ok(name) = given.word(0) {
        return describe(env, find(name)?);
    }
    let entry = |it: &Command| match given.is_on("-all") {
        true => format!("{}\n\t{}\n\n", it.name, it.description),
        false => format!("{}\n", it.name),
    };
    let list: String = ALL.iter().map(entry).collect();
    Ok(format!(
        "The following commands are available:\n{list}\nFor more information about a specific command use 'help <command>'.\n"
    ))
}

fn describe(env: &Env, command: &Command) -> Outcome {
    let Command { name, usage, description, .. } = command;
    let summary = format!("{name}\n{description}\n\n");
    match name.strip_prefix("JFR.").filter(|&name| name != "configure") {
        Some(name) => enter_java(env).and_then(|()| recorder::commands::help(env, name)).map(|rest| summary + &rest),
        None => Ok(format!("{summary}Syntax: {name} {usage}\n")),
    }
}

fn collect(env: &Env, _: &Arguments) -> Outcome {
    heap::collect_fully(env, "Diagnostic Command");
    Ok(String::new())
}

fn finalize(env: &Env, _: &Arguments) -> Outcome {
    explain(env, method!("java/lang/System", "runFinalization", "()V").call(env, ())).map(|()| String::new())
}

fn dump_heap(env: &Env, given: &Arguments) -> Outcome {
    let path = super::with_process_id(given.word(0)?);
    Ok(format!("Dumping heap to {path} ...\n{}\n", hprof::dump(env, &path, !given.is_on("-all"))?))
}

fn describe_heap(env: &Env) -> String {
    let (heap, mut text) = (heap::statistics(env), String::new());
    let [reserved, committed, used] = [heap.max, heap.committed, heap.used].map(|bytes| bytes >> 10);
    _ = writeln!(text, "heap  total reserved {reserved}K, committed {committed}K, used {used}K");
    for (pool, usage) in Pool::ALL.into_iter().zip(memory::usages(env)).rev() {
        let indent = if pool.is_heap() { " " } else { "" };
        _ = writeln!(text, "{indent}{}  committed {}K, used {}K", pool.name(), usage.committed >> 10, usage.used >> 10);
    }
    text
}

fn start_agent(env: &Env, settings: &str) -> Outcome {
    let settings: Vec<_> = words(settings, ' ').iter().map(|it| format!("com.sun.management.{it}")).collect();
    management_agent::command(env, "startRemoteManagementAgent", Some(&settings.join(",")))
}

fn dump_threads(env: &Env, given: &Arguments) -> Outcome {
    const DUMPER: &str = "jdk/internal/vm/ThreadDumper";
    let dump = match given.value("-format").unwrap_or("plain") {
        "plain" | "text" => method!(DUMPER, "dumpThreads", "(Ljava/lang/String;Z)[B"),
        "json" => method!(DUMPER, "dumpThreadsToJson", "(Ljava/lang/String;Z)[B"),
        other => return Err(format!("there is no format {other}: give plain or json")),
    };
    text_of(env, dump.call(env, (super::with_process_id(given.word(0)?), given.is_on("-overwrite"))))
}

/// The system's, or those by which agents tell tools where to find them.
pub(super) fn properties(env: &Env, of_agents: bool) -> Outcome {
    const SUPPORT: &str = "jdk/internal/vm/VMSupport";
    let serialize = match of_agents {
        true => method!(SUPPORT, "serializeAgentPropertiesToByteArray", "()[B"),
        false => method!(SUPPORT, "serializePropertiesToByteArray", "()[B"),
    };
    enter_java(env).and_then(|()| text_of(env, serialize.call(env, ())))
}

fn text_of(env: &Env, bytes: crate::Result<Vec<u8>>) -> Outcome {
    explain(env, bytes).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn describe_command_line() -> String {
    let (options, command, class_path) = (options::get().arguments.join(" "), run::command(), run::class_path());
    format!("VM Arguments:\njvm_args: {options}\njava_command: {command}\njava_class_path (initial): {class_path}\n")
}

fn list_flags(env: &Env, given: &Arguments) -> Outcome {
    let is_shown =
        |it: &flags::Flag| given.is_on("-all") || it.origin != flags::Origin::Default || it.name == "MaxHeapSize";
    let shown: Vec<_> = flags::all(env).into_iter().filter(is_shown).map(|flag| flag.to_string()).collect();
    Ok(shown.join(if given.is_on("-all") { "\n" } else { " " }) + "\n")
}

fn uptime(_: &Env, given: &Arguments) -> Outcome {
    let date = given.is_on("-date").then(|| os::format_time(os::wall_clock_nanos(), c"%Y-%m-%dT%H:%M:%S%z: ", false));
    Ok(format!("{}{:.3} s\n", date.unwrap_or_default(), os::uptime().as_secs_f64()))
}

fn describe_version(env: &Env) -> String {
    let version = vm_version(env);
    format!("{VM_NAME} version {version}\nJDK {}\n", version.split(['+', '-']).next().unwrap_or_default())
}
