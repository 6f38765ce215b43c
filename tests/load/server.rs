use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use crate::client::send_traffic;
use crate::support::process::Conversation;
use crate::support::scratch;
use crate::{Platform, send_signal};

struct Server {
    process: Conversation,
    port: u16,
    folder: TempDir,
}

/// What a process holds at one moment.
#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    kilobytes: usize,
    threads: usize,
    descriptors: usize,
}

impl Server {
    fn start(platform: Platform) -> Self {
        let (folder, (reader, writer)) = (scratch(), std::io::pipe().unwrap());
        let mut command = platform.command("server");
        command.current_dir(&folder).stdout(writer).stderr(File::create(folder.path().join("errors")).unwrap());
        // SAFETY: the closure makes only system calls.
        unsafe { command.pre_exec(block_all_signals) };
        let mut process = Conversation::start(&mut command, reader);
        let port = process.read_until("\n").trim().parse().unwrap();
        Self { process, port, folder }
    }

    /// SIGTERM must run the shutdown hook, which tells how many requests there were.
    fn stop(mut self, requests: usize) {
        send_signal(&self.process.child, libc::SIGTERM);
        assert_eq!(self.process.read_until("\n"), format!("served {requests}\n"));
        assert_eq!(self.process.child.wait().unwrap().code(), Some(128 + libc::SIGTERM));
        assert_eq!(fs::read_to_string(self.folder.path().join("errors")).unwrap(), "");
    }
}

/// Some parents pass such a mask on.
fn block_all_signals() -> std::io::Result<()> {
    // SAFETY: the set is a local, which the first call fills.
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, std::ptr::null_mut());
    }
    Ok(())
}

impl Usage {
    fn of(process: u32) -> Self {
        let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
        let field = |name| -> usize {
            status.split_whitespace().skip_while(|&word| word != name).nth(1).unwrap().parse().unwrap()
        };
        let descriptors = fs::read_dir(format!("/proc/{process}/fd")).unwrap().count();
        // The executable's own pages come and go as the kernel likes, and could hide a leak.
        let kilobytes = field("RssAnon:") + field("RssShmem:") + field("VmSwap:");
        Self { kilobytes, threads: field("Threads:"), descriptors }
    }

    fn peak(samples: &[Self]) -> Self {
        samples.iter().fold(Self::default(), |peak, sample| Self {
            kilobytes: peak.kilobytes.max(sample.kilobytes),
            threads: peak.threads.max(sample.threads),
            descriptors: peak.descriptors.max(sample.descriptors),
        })
    }
}

#[test]
fn it_answers_and_sigterm_runs_its_shutdown_hook() {
    for platform in [Platform::Java, Platform::Jaot] {
        let server = Server::start(platform);
        let requests = send_traffic(server.port, Duration::from_secs(1)).len();
        server.stop(requests);
    }
}

#[test]
#[ignore = "`make load` runs it"]
fn ten_minutes_of_traffic_leave_memory_flat() {
    const MINUTES: usize = 10;
    let server = Server::start(Platform::Jaot);
    let process = server.process.child.id();
    let sampler = thread::spawn(move || {
        let sample = |_| {
            thread::sleep(Duration::from_secs(1));
            Usage::of(process)
        };
        (0..MINUTES * 60).map(sample).collect::<Vec<_>>()
    });
    let mut latencies = send_traffic(server.port, Duration::from_mins(MINUTES as u64));
    let samples = sampler.join().unwrap();
    server.stop(latencies.len());

    for (minute, samples) in (1..).zip(samples.chunks(60)) {
        println!("minute {minute}: at most {:?}", Usage::peak(samples));
    }
    latencies.sort();
    let [median, tail] = [50, 99].map(|percent| latencies[latencies.len() * percent / 100]);
    println!("{} requests, none failed; median {median:.1?}, 99th percentile {tail:.1?}", latencies.len());

    // The first half includes filling the sessions and finding the heap's size.
    let (first, second) = samples.split_at(samples.len() / 2);
    let (first, second) = (Usage::peak(first), Usage::peak(second));
    assert!(second.kilobytes <= first.kilobytes + first.kilobytes / 20, "memory grew from {first:?} to {second:?}");
    assert!(
        second.threads <= first.threads + 8 && second.descriptors <= first.descriptors + 16,
        "{first:?} {second:?}"
    );
}
