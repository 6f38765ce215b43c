//! What the options ask for when memory runs out, and when the process crashes.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use jaot_abi::options::Text;

use super::{flags, hprof, with_process_id};
use crate::class::throw::Reporting;
use crate::program::options;
use crate::{Env, Runtime, os};

/// What HotSpot exits with for `-XX:+ExitOnOutOfMemoryError`.
const OUT_OF_MEMORY_STATUS: i32 = 3;

/// On standard output, as HotSpot has it. There is nowhere to report that that is closed.
fn say(line: &str) {
    _ = writeln!(io::stdout(), "{line}");
}

impl Reporting for Runtime {
    /// Only the first error counts, so that no other thread ends the process in the middle of a dump.
    fn report_out_of_memory(env: &Env, message: &str) {
        static IS_REPORTED: AtomicBool = AtomicBool::new(false);
        let (monitoring, error) = (&options::get().monitoring, format!("java.lang.OutOfMemoryError: {message}"));
        let has_commands = monitoring.all(Text::OnOutOfMemory).next().is_some();
        let ends_run = monitoring.crashes_on_out_of_memory || monitoring.exits_on_out_of_memory;
        let dumps_heap = flags::dumps_heap_on_out_of_memory();
        if !(dumps_heap || has_commands || ends_run) || IS_REPORTED.swap(true, Ordering::SeqCst) {
            return;
        }
        if dumps_heap {
            let path = heap_dump_path();
            say(&format!("{error}\nDumping heap to {path} ..."));
            say(&env.scope(|env| hprof::dump(env, &path, false)).map_or_else(|fault| fault, |done| done.to_string()));
        }
        if has_commands {
            say(&format!("#\n# {error}"));
            env.blocking(|| run_commands(Text::OnOutOfMemory));
        }
        if monitoring.crashes_on_out_of_memory {
            let reason = format!("Aborting due to {error}");
            if let Some((_, Ok(mut file))) = open_error_file() {
                _ = writeln!(file, "{reason}");
            }
            os::abort(reason);
        }
        if monitoring.exits_on_out_of_memory {
            say(&format!("Terminating due to {error}"));
            os::exit(OUT_OF_MEMORY_STATUS);
        }
    }
}

fn heap_dump_path() -> String {
    let (given, own) = (with_process_id(&flags::heap_dump_path()), with_process_id("java_pid%p.hprof"));
    if given.is_empty() || Path::new(&given).is_dir() {
        Path::new(&given).join(own).display().to_string()
    } else {
        given
    }
}

/// Those of `-XX:OnError` or `-XX:OnOutOfMemoryError`, each in a shell of its own.
pub fn run_commands(option: Text) {
    let commands = options::get().monitoring.all(option).flat_map(|list| list.split([';', '\n']));
    for command in commands.map(str::trim).filter(|command| !command.is_empty()).map(with_process_id) {
        say(&format!("#   Executing /bin/sh -c \"{command}\"..."));
        if let Some(error) = CString::new(command).ok().and_then(|command| os::system(&command).err()) {
            say(&format!("#   The shell cannot be started: {error}"));
        }
    }
}

/// The file of `-XX:ErrorFile`, with its name.
pub fn open_error_file() -> Option<(String, io::Result<File>)> {
    let path = with_process_id(options::get().monitoring.last(Text::ErrorFile)?);
    let file = File::options().create(true).append(true).mode(0o600).open(&path);
    Some((path, file))
}
