use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::client::send_traffic;
use crate::support::process::Conversation;
use crate::support::scratch;
use crate::{Platform, send_signal};

pub struct Server {
    process: Conversation,
    pub port: u16,
    folder: TempDir,
}

impl Server {
    /// The server prints its port.
    pub fn start(mut command: Command) -> Self {
        let (folder, (reader, writer)) = (scratch(), std::io::pipe().unwrap());
        command.current_dir(&folder).stdout(writer).stderr(File::create(folder.path().join("errors")).unwrap());
        // SAFETY: the closure makes only system calls.
        unsafe { command.pre_exec(block_all_signals) };
        let mut process = Conversation::start(&mut command, reader);
        let port = process.read_until("\n").trim().parse().unwrap();
        Self { process, port, folder }
    }

    pub fn id(&self) -> u32 {
        self.process.child.id()
    }

    /// SIGTERM must run the shutdown hook, which tells how many requests there were.
    pub fn stop(mut self, requests: usize) {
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

#[test]
fn it_answers_and_sigterm_runs_its_shutdown_hook() {
    for platform in [Platform::Java, Platform::Jaot] {
        let server = Server::start(platform.command("server"));
        let requests = send_traffic(server.port, Duration::from_secs(1)).len();
        server.stop(requests);
    }
}
