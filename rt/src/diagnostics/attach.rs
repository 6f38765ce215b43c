//! Where the JDK's tools attach. One of them makes a file and sends SIGQUIT, and then finds a socket in `/tmp`.
//!
//! A request is five texts, each ended by a zero: the protocol's version, an operation and its arguments. The answer is
//! a status on a line of its own, and then the output.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::threads::dump;
use super::{Outcome, commands, flags, histogram, hprof};
use crate::Env;
use crate::os::{self, socket, users};
use crate::program::options;
use crate::thread::lifecycle;

pub const THREAD_NAME: &str = "Attach Listener";
const VERSION: &str = "1";
const BAD_VERSION: i32 = 101;
const FAILED: i32 = -1;
const LONGEST_REQUEST: u64 = 1 << 20;
/// Others wait while a tool neither writes nor reads.
const PATIENCE: Duration = Duration::from_secs(10);
const STACK_SIZE: usize = 1 << 20;

static HAS_LISTENED: AtomicBool = AtomicBool::new(false);

fn socket_path() -> String {
    format!("/tmp/.java_pid{}", std::process::id())
}

/// A tool would take the socket of an earlier process with this id for this one's. In a container that is the rule.
pub fn remove_stale_socket() {
    _ = fs::remove_file(socket_path());
}

pub fn close() {
    if HAS_LISTENED.load(Ordering::Relaxed) {
        remove_stale_socket();
    }
}

/// Opens the socket if that is what a SIGQUIT was for, and tells whether it was.
pub fn answer_signal() -> bool {
    let is_asked_in = |folder: &str| {
        let file = fs::symlink_metadata(format!("{folder}/.attach_pid{}", std::process::id()));
        file.is_ok_and(|file| [0, users::effective_ids().0].contains(&file.uid()))
    };
    let is_asked = !options::get().monitoring.disables_attach && [".", "/tmp"].into_iter().any(is_asked_in);
    // Whatever cleans up `/tmp` may have taken the last one.
    if is_asked && !(HAS_LISTENED.load(Ordering::Relaxed) && Path::new(&socket_path()).exists()) {
        listen();
    }
    is_asked
}

pub fn listen() {
    let start = |listener| lifecycle::spawn_helper(STACK_SIZE, move |env| serve(env, &listener));
    match bind().and_then(start) {
        Ok(()) => HAS_LISTENED.store(true, Ordering::Relaxed),
        Err(error) => eprintln!("jaot: warning: no tool can attach, as {} cannot be made: {error}", socket_path()),
    }
}

/// A tool checks the socket's owner and mode, so it gets its name only once those are right.
fn bind() -> io::Result<UnixListener> {
    let (unfinished, (user, group)) = (socket_path() + ".tmp", users::effective_ids());
    _ = fs::remove_file(&unfinished);
    let listener = UnixListener::bind(&unfinished)?;
    fs::set_permissions(&unfinished, Permissions::from_mode(0o600))
        .and_then(|()| chown(&unfinished, Some(user), Some(group)))
        .and_then(|()| fs::rename(&unfinished, socket_path()))
        .inspect_err(|_| _ = fs::remove_file(&unfinished))?;
    Ok(listener)
}

fn serve(env: &Env, listener: &UnixListener) {
    os::name_thread(THREAD_NAME);
    loop {
        let Ok((mut stream, request)) = env.blocking(|| next_request(listener)) else { continue };
        let (status, output) = match request {
            [version, ..] if version != VERSION => (BAD_VERSION, String::new()),
            [_, operation, arguments @ ..] => match env.scope(|env| perform(env, &operation, &arguments)) {
                Ok(output) => (0, output),
                Err(fault) => (FAILED, fault + "\n"),
            },
        };
        // The tool may have gone.
        _ = env.blocking(move || stream.write_all(format!("{status}\n{output}").as_bytes()));
    }
}

/// Only root and the process's own user and group get in.
fn next_request(listener: &UnixListener) -> io::Result<(UnixStream, [String; 5])> {
    // That fails at once, and again, while the process has all the descriptors that it may.
    let (stream, _) = listener.accept().inspect_err(|_| std::thread::sleep(Duration::from_millis(100)))?;
    let peer @ (user, _) = socket::peer_ids(stream.as_raw_fd())?;
    if user != 0 && peer != users::effective_ids() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let (mut reader, mut request) = (BufReader::new((&stream).take(LONGEST_REQUEST)), <[String; 5]>::default());
    for text in &mut request {
        let mut bytes = Vec::new();
        reader.read_until(0, &mut bytes)?;
        *text = String::from_utf8_lossy(bytes.strip_suffix(&[0]).ok_or(io::ErrorKind::UnexpectedEof)?).into_owned();
    }
    Ok((stream, request))
}

fn perform(env: &Env, operation: &str, [first, second, third]: &[String; 3]) -> Outcome {
    match operation {
        "getversion" => Ok(VERSION.into()),
        "jcmd" => commands::run(env, first, false),
        "threaddump" => Ok(dump::of_all(env, first.contains('l'), first.contains('e'))),
        "datadump" => {
            dump::print(env);
            Ok(String::new())
        }
        "dumpheap" if !third.is_empty() => Err("this executable does not compress heap dumps".into()),
        "dumpheap" => Ok(format!("Dumping heap to {first} ...\n{}\n", hprof::dump(env, first, second != "-all")?)),
        "inspectheap" if second.is_empty() => Ok(histogram::of_heap(env, first != "-all")),
        "inspectheap" => {
            let text = histogram::of_heap(env, first != "-all");
            let written = env.blocking(|| hprof::create_private(second)?.write_all(text.as_bytes()));
            written.map_err(|error| format!("Unable to create {second}: {error}"))?;
            Ok(format!("Heap inspection file created: {second}\n"))
        }
        "properties" => commands::properties(env, false),
        "agentProperties" => commands::properties(env, true),
        "printflag" => flags::find(env, first).map(|flag| format!("{flag}\n")),
        "setflag" => flags::set(env, first, second).map(|()| String::new()),
        "load" => Err("this executable takes agents only as it starts: put -javaagent in JAOT_OPTIONS".into()),
        _ => Err(format!("Operation {operation} not recognized!")),
    }
}
