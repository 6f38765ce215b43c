use std::fs::{self, Permissions};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::PermissionsExt;

use crate::support::process::{RUN_LIMIT, run};
use crate::support::{jdk, scratch};
use crate::{CLASSES, Service, assert_has, ours, reference, run_through};

/// A free port, and the options that open it on loopback with these further settings.
fn port_with(settings: &[&str]) -> (String, String) {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port().to_string();
    let at_port = format!("port={port}");
    let all = [&["host=127.0.0.1", &at_port], settings].concat();
    let options: String = all.iter().map(|setting| format!(" -Dcom.sun.management.jmxremote.{setting}")).collect();
    (port, format!("-Djava.rmi.server.hostname=127.0.0.1{options}"))
}

fn ask_for_process(arguments: &[&str]) -> String {
    let mut console = jdk::tool("java");
    console.arg("-cp").arg(&*CLASSES).arg("Console").args(arguments);
    run(&mut console, RUN_LIMIT).expect_success().stdout.trim().into()
}

#[test]
fn a_port_needs_a_password_file_by_default() {
    for platform in [reference, ours] {
        let outcome = run_through(platform(&port_with(&[]).1), &scratch(), &[]);
        assert!(!outcome.status.success() && !outcome.stdout.contains("ready"), "{outcome:?}");
        assert_has(&outcome.stderr, &["Password file not found"]);
    }
}

#[test]
fn only_the_right_password_gets_in() {
    let (folder, (port, options)) = (scratch(), port_with(&["ssl=false", "password.file=passwords"]));
    fs::write(folder.path().join("passwords"), "monitorRole sesame\n").unwrap();
    fs::set_permissions(folder.path().join("passwords"), Permissions::from_mode(0o644)).unwrap();
    assert_has(&run_through(ours(&options), &folder, &[]).stderr, &["read access must be restricted"]);

    fs::set_permissions(folder.path().join("passwords"), Permissions::from_mode(0o600)).unwrap();
    assert_eq!(run_through(ours(&options), &folder, &[]).expect_success().stderr, "");
    let service = Service::start_in(folder, ours(&options));
    assert_eq!(ask_for_process(&[&port, "monitorRole", "sesame"]), service.id());
    assert_eq!(ask_for_process(&[&port, "monitorRole", "barley"]), "refused: java.lang.SecurityException");
    assert_eq!(ask_for_process(&[&port]), "refused: java.lang.SecurityException");
}

#[test]
fn a_port_needs_tls_by_default() {
    let answers = [reference, ours].map(|platform| {
        let (port, options) = port_with(&["authenticate=false"]);
        let _service = Service::start(platform(&options));
        ask_for_process(&[&port])
    });
    assert!(answers[0].starts_with("refused") && answers[0] == answers[1], "{answers:?}");
}

#[test]
fn no_socket_is_open_unless_asked_for() {
    let sockets = |service: &Service| {
        let descriptors = fs::read_dir(format!("/proc/{}/fd", service.id())).unwrap().flatten();
        let own = descriptors.filter(|it| it.file_name().to_string_lossy().parse::<u32>().unwrap() > 2);
        own.flat_map(|it| fs::read_link(it.path())).filter(|it| it.to_string_lossy().starts_with("socket:")).count()
    };
    assert_eq!(sockets(&Service::start(ours(""))), 0);
    assert_ne!(sockets(&Service::start(ours(&port_with(&["authenticate=false"]).1))), 0);
}
