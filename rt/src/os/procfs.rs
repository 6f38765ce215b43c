//! What `/proc` says about processes. Everything here is absent where it is not mounted.

use std::fmt::Display;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::sync::OnceLock;

use libc::{pid_t, uid_t};

use super::machine;

pub struct Process {
    pub parent: pid_t,
    /// Since 1970.
    pub start_milliseconds: i64,
    pub cpu_nanoseconds: i64,
}

/// Gives the fields of a process's status by their numbers in proc_pid_stat(5).
fn status(process: impl Display) -> Option<impl Fn(usize) -> Option<i64>> {
    let line = fs::read(format!("/proc/{process}/stat")).ok()?;
    // The second field is the command's name in parentheses, and may hold anything.
    let after_name = str::from_utf8(line.rsplit(|&byte| byte == b')').next()?).ok()?;
    let fields: Vec<Option<i64>> = after_name.split_whitespace().map(|field| field.parse().ok()).collect();
    Some(move |number: usize| *fields.get(number - 3)?)
}

pub fn process(id: pid_t) -> Option<Process> {
    let field = status(id)?;
    let ticks_per_second = machine::sysconf(libc::_SC_CLK_TCK).ok()?;
    Some(Process {
        parent: field(4)? as pid_t,
        start_milliseconds: boot_seconds()? * 1000 + field(22)? * 1000 / ticks_per_second,
        cpu_nanoseconds: (field(14)? + field(15)?) * (1_000_000_000 / ticks_per_second),
    })
}

/// Read once: it moves with the clock, and start times identify processes.
fn boot_seconds() -> Option<i64> {
    static SECONDS: OnceLock<Option<i64>> = OnceLock::new();
    *SECONDS.get_or_init(|| {
        fs::read_to_string("/proc/stat").ok()?.lines().find_map(|line| line.strip_prefix("btime ")?.parse().ok())
    })
}

pub fn process_ids() -> super::Result<Vec<pid_t>> {
    Ok(fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect())
}

pub fn owner(id: pid_t) -> Option<uid_t> {
    Some(fs::metadata(format!("/proc/{id}")).ok()?.uid())
}

pub fn executable(id: pid_t) -> Option<Vec<u8>> {
    Some(fs::read_link(format!("/proc/{id}/exe")).ok()?.into_os_string().into_vec())
}

/// The program's name and its arguments, each ended by a zero.
pub fn command_line(id: pid_t) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{id}/cmdline")).ok()
}

pub fn own_virtual_size() -> Option<i64> {
    status("self")?(23)
}

/// Not counting the one that lists them.
pub fn own_descriptor_count() -> super::Result<u64> {
    Ok(fs::read_dir("/proc/self/fd")?.count() as u64 - 1)
}

/// Processor time since the machine started.
#[derive(Clone, Copy)]
pub struct Ticks {
    pub used: i64,
    pub elapsed: i64,
}

/// Those of one processor, or of all together.
pub fn processor_ticks(processor: Option<i32>) -> Option<Ticks> {
    let label = processor.map_or("cpu ".to_owned(), |number| format!("cpu{number} "));
    let text = fs::read_to_string("/proc/stat").ok()?;
    let columns = text.lines().find_map(|line| line.strip_prefix(&label))?.split_whitespace();
    let columns: Vec<i64> = columns.map_while(|column| column.parse().ok()).collect();
    let &[user, nice, system, idle, waiting, interrupts, soft_interrupts, stolen] = columns.first_chunk()?;
    let used = user + nice + system + interrupts + soft_interrupts;
    Some(Ticks { used, elapsed: used + idle + waiting + stolen })
}

/// This process's part of all the processors' time.
pub fn own_ticks() -> Option<Ticks> {
    Some(Ticks { used: own_user_and_system_ticks()?.iter().sum(), ..processor_ticks(None)? })
}

pub fn own_user_and_system_ticks() -> Option<[i64; 2]> {
    let field = status("self")?;
    Some([field(14)?, field(15)?])
}
