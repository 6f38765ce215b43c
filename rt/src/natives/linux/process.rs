//! `java.lang.ProcessImpl`, `ProcessHandleImpl` and `ProcessEnvironment`.

use std::ffi::{CStr, CString};

use jaot_abi::package::TOOL_FOLDER;
use jaot_classfile::Storage;
use libc::pid_t;

use super::errors::{IO_EXCEPTION, OrThrow};
use super::marshal::PlatformString;
use super::{no_setup, stand_in};
use crate::class::Class;
use crate::object::{Array, Object, ObjectArray};
use crate::os::descriptor::{self, Owned};
use crate::os::spawn::{self, Command, Exit};
use crate::os::{self, Errno, RawFd, library, machine, procfs, users};
use crate::program::embedded::files;
use crate::{Env, Result, class, field, natives};

natives! {
    "java/lang/ProcessEnvironment" {
        "environ" => environment,
    }
    "java/lang/ProcessImpl" {
        "init" => no_setup,
        "forkAndExec" => start,
    }
    "java/lang/ProcessHandleImpl" {
        "getCurrentPid0" => |_: &Env| i64::from(std::process::id()),
        "isAlive0" => |env: &Env, id: i64| env.blocking(|| start_time(id)).unwrap_or(-1),
        "parent0" => |env: &Env, id: i64, started: i64| env.blocking(|| parent(id, started)).unwrap_or(-1),
        "getProcessPids0" => list,
        "destroy0" => destroy,
        "waitForProcessExit0" => wait,
    }
    "java/lang/ProcessHandleImpl$Info" {
        "info0" => describe,
    }
}

/// The start time of a process that exists, where the system does not tell when it started.
const ANY_TIME: i64 = 0;

/// Names and values by turns.
fn environment(env: &Env) -> Result<ObjectArray<'_>> {
    let variables = machine::environment();
    let pairs = variables.iter().map(|variable| variable.to_bytes()).filter_map(|variable| {
        let equals = variable.iter().position(|&byte| byte == b'=')?;
        Some([&variable[..equals], &variable[equals + 1..]])
    });
    ObjectArray::collect(env, Class::primitive_array(Storage::Byte), pairs.flatten())
}

/// The C strings that lie end to end in a block.
fn strings(block: &[u8]) -> impl Iterator<Item = &CStr> {
    block.split_inclusive(|&byte| byte == 0).filter_map(|string| CStr::from_bytes_with_nul(string).ok())
}

/// Each of `streams` is the descriptor that the child gets, or -1 for a pipe. It becomes this end of the pipe, or -1.
#[expect(clippy::too_many_arguments, reason = "the JDK's signature")]
fn start(
    env: &Env,
    _this: Object,
    _mechanism: i32,
    _helper: Object,
    program: Vec<u8>,
    arguments: Vec<u8>,
    _argument_count: i32,
    environment: Option<Vec<u8>>,
    _variable_count: i32,
    directory: Option<Vec<u8>>,
    streams: Array<RawFd>,
    merge_errors: bool,
) -> Result<pid_t> {
    let (program, directory) = (PlatformString::new(program), directory.map(PlatformString::new));
    let tool = files::find(program.to_bytes()).and_then(|node| node.ok().filter(|node| node.tool().is_some()));
    let failure = |what: &str, errno: Errno| env.throw(IO_EXCEPTION, format!("{what}, error: {} ({errno}) ", errno.0));
    // The executable stands in for the JDK's commands, and knows them by their paths.
    let substitute = tool.as_ref().map(|_| library::executable_file()).transpose();
    let substitute = substitute.map_err(|errno| failure("Exec failed", errno))?;
    let program = tool.map_or(program, |tool| PlatformString::new(tool.path()));
    let inherited = if environment.is_none() { machine::environment() } else { Vec::new() };
    let given = environment.as_deref().into_iter().flat_map(strings);
    let mut command = Command {
        program: &program,
        substitute: substitute.as_deref(),
        arguments: strings(&arguments).collect(),
        environment: given.chain(inherited.iter().map(CString::as_c_str)).collect(),
        directory: directory.as_deref(),
        streams: std::array::from_fn(|index| streams.get(index)),
    };

    let input = env.blocking(|| stand_in::copy_for_child(command.streams[0])).or_throw(env, IO_EXCEPTION)?;
    if let Some(copy) = &input {
        command.streams[0] = copy.0;
    }
    let pipes = open_pipes(&mut command.streams).map_err(|errno| failure("Bad file descriptor", errno))?;
    if merge_errors {
        command.streams[2] = command.streams[1];
    }
    spawn::keep_exit_codes();
    let child = env.blocking(|| command.spawn()).map_err(|errno| {
        let got_no_process = matches!(errno.0, libc::EAGAIN | libc::ENOMEM);
        failure(if got_no_process { "posix_spawn failed" } else { "Exec failed" }, errno)
    })?;
    streams.write_region(env, 0, &pipes.map(|pipe| pipe.map_or(-1, |pipe| pipe.parent.release())))?;
    Ok(child)
}

struct Pipe {
    parent: Owned,
    child: Owned,
}

/// Replaces each -1 by the child's end of a new pipe.
fn open_pipes(streams: &mut [RawFd; 3]) -> os::Result<[Option<Pipe>; 3]> {
    let mut pipes = [None, None, None];
    for (index, stream) in streams.iter_mut().enumerate().filter(|(_, stream)| **stream == -1) {
        let [reader, writer] = descriptor::pipe(libc::O_CLOEXEC)?;
        let pipe =
            if index == 0 { Pipe { parent: writer, child: reader } } else { Pipe { parent: reader, child: writer } };
        *stream = pipe.child.0;
        pipes[index] = Some(pipe);
    }
    Ok(pipes)
}

/// Excludes the numbers by which `kill` means a whole group.
fn process_id(id: i64) -> Option<pid_t> {
    pid_t::try_from(id).ok().filter(|&id| id > 0)
}

fn start_time(id: i64) -> Option<i64> {
    let id = process_id(id)?;
    let start = procfs::process(id).map(|process| process.start_milliseconds);
    start.or_else(|| spawn::kill(id, 0).ok().map(|()| ANY_TIME))
}

/// Whether a process that started at `actual` is the one meant, and not a later one with its number.
fn is_same(actual: i64, meant: i64) -> bool {
    actual == meant || actual == ANY_TIME || meant == ANY_TIME
}

fn parent(id: i64, started: i64) -> Option<i64> {
    if id == i64::from(std::process::id()) {
        return Some(std::os::unix::process::parent_id().into());
    }
    let process = procfs::process(process_id(id)?)?;
    is_same(process.start_milliseconds, started).then_some(process.parent.into())
}

/// Lists the children of `parent`, or all processes for 0, as far as there is room, and returns how many there are.
fn list(
    env: &Env,
    parent: i64,
    ids: Array<i64>,
    parents: Option<Array<i64>>,
    starts: Option<Array<i64>>,
) -> Result<i32> {
    let rows = env.blocking(|| {
        let processes = procfs::process_ids()?.into_iter().filter_map(|id| Some((id, procfs::process(id)?)));
        let rows = processes.map(|(id, process)| [id.into(), process.parent.into(), process.start_milliseconds]);
        Ok(rows.filter(|row| parent == 0 || row[1] == parent).collect::<Vec<_>>())
    });
    let rows = rows.or_throw_detailed(env, "java/lang/RuntimeException", "Unable to open /proc")?;
    for (column, array) in [Some(ids), parents, starts].into_iter().enumerate() {
        let Some(array) = array else { continue };
        rows.iter().take(array.len()).enumerate().for_each(|(index, row)| array.set(index, row[column]));
    }
    Ok(rows.len() as i32)
}

fn destroy(env: &Env, id: i64, started: i64, forcibly: bool) -> bool {
    let signal = if forcibly { libc::SIGKILL } else { libc::SIGTERM };
    env.blocking(|| {
        start_time(id).is_some_and(|actual| is_same(actual, started)) && spawn::kill(id as pid_t, signal).is_ok()
    })
}

fn wait(env: &Env, id: i64, reap: bool) -> i32 {
    const NOT_A_CHILD: i32 = -2;
    match env.blocking(|| spawn::wait(id as pid_t, reap)) {
        Ok(Exit::Code(code)) => code,
        Ok(Exit::Signal(signal)) => 128 + signal,
        Err(Errno(libc::ECHILD)) => NOT_A_CHILD,
        Err(_) => -1,
    }
}

/// Fills in what can be found out, and leaves the rest.
fn describe(env: &Env, info: Object, id: i64) -> Result<()> {
    const CLASS: &str = "java/lang/ProcessHandleImpl$Info";
    let Some(id) = process_id(id) else { return Ok(()) };
    let (process, user, executable, line) = env.blocking(|| {
        let user = procfs::owner(id).and_then(|owner| users::user(owner).ok()?);
        (procfs::process(id), user, procfs::executable(id), procfs::command_line(id).unwrap_or_default())
    });
    let decode = |text: Option<Vec<u8>>| text.map(|text| PlatformString::new(text).decode(env)).transpose();
    if let Some(process) = process {
        info.set(field!(CLASS, "startTime"), process.start_milliseconds);
        info.set(field!(CLASS, "totalTime"), process.cpu_nanoseconds);
    }
    info.set(field!(CLASS, "user"), decode(user.map(|user| user.name))?);

    let words: Vec<&[u8]> = strings(&line).map(CStr::to_bytes).collect();
    // Started again by its file's path, such a process would run another program.
    let executable = executable.filter(|_| !words.first().is_some_and(|name| name.starts_with(TOOL_FOLDER.as_bytes())));
    if executable.is_none() && !words.is_empty() {
        info.set(field!(CLASS, "commandLine"), decode(Some(words.join(&b' ')))?);
    }
    info.set(field!(CLASS, "command"), decode(executable.or_else(|| Some(words.first()?.to_vec())))?);
    if let [_, arguments @ ..] = &words[..] {
        let arguments = arguments.iter().map(|&word| PlatformString::new(word));
        info.set(field!(CLASS, "arguments"), Some(ObjectArray::collect(env, class!("java/lang/String"), arguments)?));
    }
    Ok(())
}
