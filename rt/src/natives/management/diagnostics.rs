//! The beans for flags, heap dumps and the commands of `jcmd`, and what the JMX agent needs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use jaot_classfile::Storage;

use crate::class::IntoJava;
use crate::diagnostics::commands::{self, Command};
use crate::diagnostics::flags::{self, Flag, Origin, Setting};
use crate::diagnostics::hprof;
use crate::object::{Object, ObjectArray, Value};
use crate::program::{options, run};
use crate::{Env, Result, class, field, method, natives};

const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";
const COMMAND_INFO: &str = "com/sun/management/internal/DiagnosticCommandInfo";
const ARGUMENT_INFO: &str = "com/sun/management/internal/DiagnosticCommandArgumentInfo";

natives! {
    "com/sun/management/internal/Flag" {
        "initialize" => |_: &Env| (),
        "getInternalFlagCount" => |env: &Env| flags::all(env).len() as i32,
        "getAllFlagNames" => |env: &'s Env| {
            ObjectArray::collect(env, class!("java/lang/String"), flags::all(env).into_iter().map(|flag| flag.name))
        },
        "getFlags" => fill_flags,
        "setBooleanValue" => |env: &Env, name: String, is_on: bool| set_flag(env, &name, &is_on.to_string()),
        "setStringValue" => |env: &Env, name: String, text: String| set_flag(env, &name, &text),
    }
    "com/sun/management/internal/HotSpotDiagnostic" {
        "dumpHeap0" => |env: &Env, _: Object, path: String, only_live: bool| {
            hprof::dump(env, &path, only_live).map(drop).map_err(|fault| env.throw("java/io/IOException", fault))
        },
    }
    "com/sun/management/internal/DiagnosticCommandImpl" {
        // The commands never change.
        "setNotificationEnabled" => |_: &Env| (),
        "getDiagnosticCommands" => |env: &'s Env| {
            ObjectArray::collect(env, class!("java/lang/String"), offered().map(|command| command.name))
        },
        "getDiagnosticCommandInfo" => |env: &'s Env| {
            ObjectArray::collect(env, class!(COMMAND_INFO), offered().map(|command| describe_command(env, command)))
        },
        "executeDiagnosticCommand" => |env: &Env, _: Object, line: String| {
            commands::run(env, &line, true).map_err(|fault| env.throw(ILLEGAL_ARGUMENT, fault))
        },
    }
    "jdk/internal/vm/VMSupport" {
        "initAgentProperties" => add_agent_properties,
    }
    "jdk/internal/agent/FileSystemImpl" {
        "isAccessUserOnly0" => |env: &Env, path: String| match env.blocking(|| fs::metadata(&path)) {
            Ok(file) => Ok(file.permissions().mode() & 0o066 == 0),
            Err(error) => Err(env.throw("java/io/IOException", format!("{path}: {error}"))),
        },
    }
}

/// Those that are named, or all. It gives how many there are.
fn fill_flags(env: &Env, names: Option<ObjectArray>, results: ObjectArray) -> Result<i32> {
    let names: Option<Vec<_>> =
        names.map(|names| names.iter().flatten().map(|it| it.cast::<class::JavaString>().to_string()).collect());
    let mut flags = flags::all(env);
    flags.retain(|flag| names.as_ref().is_none_or(|names| names.iter().any(|name| name == flag.name)));
    for (index, flag) in flags.iter().enumerate().take(results.len()) {
        results.set(index, Some(describe_flag(env, flag)?));
    }
    Ok(flags.len() as i32)
}

fn describe_flag<'s>(env: &'s Env, flag: &Flag) -> Result<Object<'s>> {
    const ORIGIN: &str = "com/sun/management/VMOption$Origin";
    let value = match &flag.value {
        Setting::Switch(is_on) => Value::Int((*is_on).into()).boxed(env, Some(Storage::Boolean)),
        Setting::Number(number) => Value::Long(*number).boxed(env, Some(Storage::Long)),
        Setting::Fraction(number) => Value::Double(*number).boxed(env, Some(Storage::Double)),
        Setting::Text(text) => text.as_str().into_java(env),
    }?;
    let origin = match flag.origin {
        Origin::Default => field!(ORIGIN, "DEFAULT"),
        Origin::Given => field!(ORIGIN, "VM_CREATION"),
        Origin::Changed => field!(ORIGIN, "MANAGEMENT"),
    };
    const DESCRIPTOR: &str = "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
    let arguments = (flag.name, value, flag.is_writable(), true, origin.get_static::<Option<Object>>(env)?);
    method!("com/sun/management/internal/Flag", "<init>", DESCRIPTOR).construct(env, arguments)
}

fn set_flag(env: &Env, name: &str, text: &str) -> Result<()> {
    flags::set(env, name, text).map_err(|fault| env.throw(ILLEGAL_ARGUMENT, fault))
}

fn offered() -> impl Iterator<Item = &'static Command> {
    commands::ALL.iter().filter(|command| command.is_for_bean())
}

fn describe_command<'s>(env: &'s Env, command: &Command) -> Result<Object<'s>> {
    const OF_ARGUMENT: &str = "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V";
    const OF_COMMAND: &str = "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V";
    let describe = |(position, name): (i32, &str)| {
        let (is_option, default) = (name.starts_with('-'), None::<&str>);
        let arguments = (name, "", "STRING", default, false, is_option, false, if is_option { -1 } else { position });
        method!(ARGUMENT_INFO, "<init>", OF_ARGUMENT).construct(env, arguments)
    };
    let arguments = (0..).zip(command.usage.split_whitespace().filter(|&word| word != "...")).map(describe);
    let arguments = ObjectArray::collect(env, class!(ARGUMENT_INFO), arguments)?;
    let arguments: Object =
        method!("java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;").call(env, (arguments,))?;
    method!(COMMAND_INFO, "<init>", OF_COMMAND).construct(env, (command.name, command.description, "", true, arguments))
}

fn add_agent_properties<'s>(env: &'s Env, properties: Object<'s>) -> Result<Object<'s>> {
    let set =
        method!("java/util/Properties", "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;");
    let all = [
        ("sun.java.command", run::command()),
        ("sun.jvm.args", options::get().arguments.join(" ")),
        ("sun.jvm.flags", String::new()),
    ];
    all.into_iter().try_for_each(|(key, value)| set.call::<()>(env, (properties, key, value))).map(|()| properties)
}
