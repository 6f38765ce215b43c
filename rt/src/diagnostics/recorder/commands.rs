//! The `JFR` commands of `jcmd`, and the options that stand for two of them. The JDK carries them out.

use std::io::{self, Write};

use jaot_abi::linking::Class as _;
use jaot_abi::options::{Text, parse_number};
use jaot_classfile::Storage;

use crate::class::{Class, FromJava, IntoJava, JavaString, MethodExt, throw};
use crate::diagnostics::commands::words;
use crate::diagnostics::{Outcome, explain, tool_class};
use crate::object::{Object, ObjectArray, Value};
use crate::program::options;
use crate::{Env, Result, method, os};

const COMMAND: &str = "jdk/jfr/internal/dcmd/AbstractDCmd";

/// The settings of `JFR.configure` in the order in which the JDK takes them, with the types of their values.
const SETTINGS: [(&[&str], Storage); 9] = [
    (&["repositorypath", "repository"], Storage::Reference),
    (&["dumppath"], Storage::Reference),
    (&["stackdepth"], Storage::Int),
    (&["globalbuffercount", "numglobalbuffers"], Storage::Long),
    (&["globalbuffersize"], Storage::Long),
    (&["thread_buffer_size", "threadbuffersize"], Storage::Long),
    (&["memorysize"], Storage::Long),
    (&["maxchunksize"], Storage::Long),
    (&["preserve-repository"], Storage::Boolean),
];
/// Those that only tune HotSpot.
const IGNORED: [&str; 4] = ["old-object-queue-size", "retransform", "samplethreads", "sampleprotection"];

pub fn load(env: &Env) -> Outcome<Class> {
    tool_class(env, "jdk.jfr", COMMAND)
}

fn instance<'s>(env: &'s Env, name: &str) -> Outcome<Object<'s>> {
    let class = tool_class(env, "jdk.jfr", &format!("jdk/jfr/internal/dcmd/DCmd{name}"))?;
    let constructor = class.declared_method("<init>", "()V").expect("JDK 25 has it");
    let construct = |command| constructor.invoke(env, &[Value::Reference(Some(command))]).map(|_| command);
    explain(env, env.new_object(class).and_then(construct))
}

/// A `DCmdException` has a message that is meant for the user.
fn text_of(env: &Env, lines: Result<ObjectArray>) -> Outcome {
    let lines = lines.map_err(|thrown| {
        let exception = env.catch(thrown);
        let message = throw::message_of(exception).filter(|_| exception.class().name().ends_with("/DCmdException"));
        message.unwrap_or_else(|| throw::summarize(exception))
    })?;
    Ok(lines.iter().flatten().map(|line| format!("{}\n", line.cast::<JavaString>())).collect())
}

fn execute(env: &Env, name: &str, source: &str, arguments: &str, separator: char) -> Outcome {
    let command = instance(env, name)?;
    let execute = method!(COMMAND, "execute", "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;");
    text_of(env, execute.call(env, (command, source, arguments, separator as u16)))
}

pub fn command(env: &Env, name: &str, arguments: &str) -> Outcome {
    execute(env, name, "attach", arguments, ' ')
}

pub fn help(env: &Env, name: &str) -> Outcome {
    let command = instance(env, &(name[..1].to_uppercase() + &name[1..]))?;
    text_of(env, method!(COMMAND, "getHelp", "()[Ljava/lang/String;").call(env, (command,)))
}

pub fn configure(env: &Env, settings: &str, separator: char) -> Outcome {
    let command = instance(env, "Configure")?;
    let is_verbose = Value::Int(1);
    let mut arguments =
        [&[Value::Reference(Some(command)), is_verbose][..], &[Value::Reference(None); SETTINGS.len()]].concat();
    for setting in words(settings, separator) {
        let (name, text) = setting.split_once('=').unwrap_or((&setting, "true"));
        let Some(place) = SETTINGS.iter().position(|(names, _)| names.contains(&name)) else {
            IGNORED.contains(&name).then_some(()).ok_or_else(|| format!("Unknown argument '{name}'"))?;
            continue;
        };
        let number = || parse_number(text).ok_or_else(|| format!("{name} needs a number"));
        let value = match SETTINGS[place].1 {
            Storage::Reference => explain(env, text.into_java(env))?,
            Storage::Long => Value::Long(number()? as i64),
            Storage::Int => Value::Int(number()?.clamp(1, 2048) as i32),
            _ => Value::Int((text == "true").into()),
        };
        arguments[2 + place] = explain(env, value.boxed(env, Some(SETTINGS[place].1)))?;
    }
    let execute =
        command.class().declared_methods().find(|it| it.info().descriptor.starts_with("(ZLjava/lang/String;"));
    text_of(
        env,
        execute.expect("JDK 25 has it").invoke(env, &arguments).and_then(|lines| ObjectArray::from_java(env, lines)),
    )
}

/// Does what `-XX:FlightRecorderOptions` and `-XX:StartFlightRecording` ask for.
pub fn obey_options(env: &Env) -> Outcome<()> {
    let (options, monitoring) = (options::get(), &options::get().monitoring);
    monitoring.all(Text::RecorderOptions).try_for_each(|settings| configure(env, settings, ',').map(drop))?;
    let is_quiet = options.arguments.iter().any(|it| it.starts_with("-Xlog:jfr") || it == "-Xlog:disable");
    for arguments in monitoring.all(Text::StartRecording) {
        for line in execute(env, "Start", "internal", arguments, ',')?.lines().filter(|_| !is_quiet) {
            log("info", "jfr,startup", line);
        }
    }
    Ok(())
}

/// On standard output, as HotSpot does.
pub fn log(level: &str, tags: &str, line: &str) {
    _ = writeln!(io::stdout(), "[{:.3}s][{level}][{tags}] {line}", os::uptime().as_secs_f64());
}
