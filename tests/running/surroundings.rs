use std::fs;
use std::io::Write;
use std::process::Command;

use crate::support::process::{BUILD_LIMIT, Conversation, RUN_LIMIT, new_terminal, run};
use crate::support::{jdk, scratch};
use crate::{static_subject, subject};

#[test]
fn arguments_paths_and_the_environment_are_utf8_without_a_locale() {
    let folder = scratch();
    let outcome = run(subject("names").arg("é😀").env_clear().env("TEXT", "ü").current_dir(&folder), RUN_LIMIT);
    assert_eq!(outcome.expect_success().stdout, "[233, 128512] true\n");
    assert_eq!(fs::read_to_string(folder.path().join("é😀")).unwrap(), "ü");
}

#[test]
fn locale_zone_and_encoding_are_those_of_the_run() {
    let settings = |locale, zone| run(subject("settings").env("LANG", locale).env("TZ", zone), RUN_LIMIT).stdout;
    assert_eq!(settings("de_DE.ISO-8859-1", "Europe/Berlin"), "de_DE Europe/Berlin ISO-8859-1 0,5\n");
    assert_eq!(settings("ja_JP.UTF-8", "Asia/Tokyo"), "ja_JP Asia/Tokyo UTF-8 0.5\n");
}

#[test]
fn the_console_does_not_echo_a_password() {
    assert_eq!(run(&mut subject("console"), RUN_LIMIT).expect_success().stdout, "");

    let (mut user, terminal) = new_terminal();
    let mut command = subject("console");
    command.stdin(terminal.try_clone().unwrap()).stdout(terminal);
    let mut program = Conversation::start(&mut command, user.try_clone().unwrap());
    program.read_until("name: ");
    user.write_all("Zoë\n".as_bytes()).unwrap();
    assert_eq!(program.read_until("password: "), "Zoë\r\npassword: ");
    user.write_all(b"secret\n").unwrap();
    assert_eq!(program.read_until("characters"), "\r\nZoë has 6 characters");
}

#[test]
fn tls_trusts_the_certificates_of_the_run() {
    let folder = scratch();
    for arguments in ["-genkeypair -keyalg EC -dname CN=localhost", "-exportcert -rfc -file own.pem"] {
        let mut keytool = jdk::tool("keytool");
        keytool.args(arguments.split(' ')).args(["-keystore", "keys", "-storepass", "changeit"]);
        run(keytool.current_dir(&folder), BUILD_LIMIT).expect_success();
    }
    let connect_with = |mut program: Command, bundle| {
        run(program.arg("keys").env("SSL_CERT_FILE", bundle).current_dir(&folder), RUN_LIMIT).expect_success().stdout
    };
    let connect = |bundle| connect_with(subject("tls"), bundle);
    assert_eq!(connect("own.pem"), "read 42 with 1 trusted\n");
    assert_eq!(connect(""), "not trusted\n");
    assert_eq!(connect("missing.pem"), "nobody is trusted\n");
    assert_eq!(connect_with(static_subject("tls"), "own.pem"), "read 42 with 1 trusted\n");
}

#[test]
fn a_static_executable_loads_no_library() {
    let outcome = run(&mut static_subject("load"), RUN_LIMIT).expect_success();
    assert_eq!(
        outcome.stdout,
        "an executable that was built with --static cannot load libraries\nshared libraries: 0\n"
    );
}
