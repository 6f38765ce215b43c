use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::thread;

use crate::{Service, assert_has, ours, reference};

fn socket_of(service: &Service) -> PathBuf {
    format!("/tmp/.java_pid{}", service.id()).into()
}

#[test]
fn jcmd_tells_about_the_vm() {
    let options = "-Xmx48m -Dshop.name=pantry -XX:+DisableExplicitGC";
    let (java, service) = (Service::start(reference(options)), Service::start(ours(options)));
    let last_line = |service: &Service| service.jcmd("VM.version").lines().last().map(String::from);
    assert_eq!(last_line(&service), last_line(&java));
    for service in [java, service] {
        assert_has(&service.jcmd("VM.flags"), &["-XX:+DisableExplicitGC", "-XX:MaxHeapSize=50331648"]);
        assert_has(&service.jcmd("VM.system_properties"), &["\nshop.name=pantry\n"]);
        let uptime = service.jcmd("VM.uptime");
        let seconds: f64 = uptime.lines().last().unwrap().strip_suffix(" s").unwrap().parse().unwrap();
        assert!((0.01..600.0).contains(&seconds), "{uptime}");
    }
}

#[test]
fn a_wrong_command_gets_an_answer_and_the_program_goes_on() {
    let mut service = Service::start(ours(""));
    assert_has(&service.tool("jcmd PID VM.native_memory").stderr, &["Unknown diagnostic command VM.native_memory"]);
    assert_has(&service.tool("jcmd PID GC.heap_dump").stderr, &["Syntax: GC.heap_dump"]);
    assert_has(&service.jcmd("help"), &["GC.heap_dump\n", "JFR.start\n", "Thread.print\n"]);
    UnixStream::connect(socket_of(&service)).unwrap().write_all(b"1\0jcmd").unwrap();
    assert_has(&service.jcmd("help Thread.print"), &["Syntax: Thread.print"]);
    assert_eq!(service.perform("collect"), "done\n");
}

#[test]
fn nothing_listens_until_a_tool_asks_nor_after_the_end() {
    let service = Service::start(ours(""));
    let socket = socket_of(&service);
    assert!(!socket.exists());
    service.jcmd("VM.uptime");
    assert_eq!(fs::metadata(&socket).unwrap().mode() & 0o777, 0o600);
    drop(service);
    assert!(!socket.exists());
}

#[test]
fn an_option_closes_it() {
    let mut service = Service::start(ours("-XX:+DisableAttachMechanism -XX:+StartAttachListener"));
    let outcome = service.tool("jcmd -J-Dsun.tools.attach.attachTimeout=500 PID VM.uptime");
    assert_has(&outcome.stderr, &["AttachNotSupportedException"]);
    assert!(!socket_of(&service).exists());
    service.perform("collect");
}

#[test]
fn another_user_is_refused() {
    const NOBODY: libc::uid_t = 65534;
    let service = Service::start(ours("-XX:+StartAttachListener"));
    let socket = socket_of(&service);
    let ask_as = |user: Option<libc::uid_t>| {
        let ask = || {
            // SAFETY: unlike the C library's function, the system call changes only this thread, which soon ends.
            let has_changed = user.is_none_or(|user| unsafe { libc::syscall(libc::SYS_setresuid, -1, user, -1) } == 0);
            has_changed.then(|| {
                let (mut stream, mut answer) = (UnixStream::connect(&socket).map_err(|it| it.kind())?, String::new());
                _ = stream.write_all(b"1\0jcmd\0VM.version\0\0\0").and_then(|()| stream.read_to_string(&mut answer));
                Ok(answer)
            })
        };
        thread::scope(|scope| scope.spawn(ask).join().unwrap())
    };
    let Some(answer) = ask_as(Some(NOBODY)) else { return eprintln!("skipped: only root can act as another user") };
    assert_eq!(answer, Err(std::io::ErrorKind::PermissionDenied));
    // The listener does not rely on the file's mode.
    fs::set_permissions(&socket, Permissions::from_mode(0o666)).unwrap();
    assert_eq!(ask_as(Some(NOBODY)), Some(Ok(String::new())));
    assert_has(&ask_as(None).unwrap().unwrap(), &["0\n", "\nJDK 25"]);
}
