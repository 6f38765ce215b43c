use tempfile::TempDir;

use crate::support::scratch;
use crate::{Service, assert_has, ours, reference, run_through, run_tool};

/// The JDK's file and socket events are kept only if they take a while.
const SETTINGS: &str = "settings=profile jdk.FileWrite#threshold=0ms jdk.SocketRead#threshold=0ms";

/// What `Service.work` leaves in a recording: for each type, parts of one event as `jfr print` shows it.
const EXPECTED: [(&str, &[&str]); 8] = [
    ("shop.Sale", &["item = \"größe\"", "cents = 1250", "eventThread = \"main\"", "Service.work() line:"]),
    ("jdk.ExecutionSample", &["sampledThread = \"main\"", "STATE_RUNNABLE", "Service.compute() line:"]),
    ("jdk.ObjectAllocationSample", &["objectClass = long[]", "weight = ", "Service.compute() line:"]),
    ("jdk.GarbageCollection", &["cause = \"System.gc()\"", "longestPause = "]),
    ("jdk.JavaMonitorEnter", &["monitorClass = java.util.ArrayList", "previousOwner = \"main\"", "Service.enter()"]),
    ("jdk.ThreadPark", &["parkedClass = Service$Session", "timeout = 50.0 ms", "Service.work() line:"]),
    ("jdk.FileWrite", &["ledger\"", "bytesWritten = 12 bytes"]),
    ("jdk.SocketRead", &["address = \"127.0.0.1\"", "bytesRead = 7 bytes"]),
];

#[track_caller]
fn assert_has_the_work(folder: &TempDir, file: &str) {
    let summary = run_tool(folder, &format!("jfr summary {file}")).expect_success().stdout;
    let printed = run_tool(folder, &format!("jfr print {file}")).expect_success().stdout;
    for (name, parts) in EXPECTED {
        let events: Vec<_> = printed.split("\n\n").filter(|it| it.trim().starts_with(&format!("{name} {{"))).collect();
        assert!(events.iter().any(|event| parts.iter().all(|part| event.contains(part))), "{parts:?} in {events:#?}");
        let row = summary.lines().find(|row| row.starts_with(&format!(" {name} "))).unwrap();
        assert_eq!(row.split_whitespace().nth(1).unwrap(), events.len().to_string(), "{row}");
    }
}

#[test]
fn an_option_records_a_whole_run() {
    let options = format!("-XX:StartFlightRecording:filename=run.jfr,{}", SETTINGS.replace(' ', ","));
    for command in [reference(&options), ours(&options)] {
        let folder = scratch();
        assert_has(&run_through(command, &folder, &["work"]).expect_success().stdout, &["Started recording 1."]);
        assert_has_the_work(&folder, "run.jfr");
    }
}

#[test]
fn jcmd_records_a_part_of_one() {
    let mut service = Service::start(ours(""));
    service.perform("work");
    assert_has(&service.jcmd(&format!("JFR.start name=probe {SETTINGS}")), &["Started recording 1."]);
    service.perform("work");
    assert_has(&service.jcmd("JFR.check"), &["Recording 1: name=probe", "(running)"]);
    assert_has(&service.jcmd("JFR.dump name=probe filename=early.jfr"), &["Dumped recording \"probe\""]);
    assert_has_the_work(&service.folder, "early.jfr");
    service.perform("work");
    assert_has(&service.jcmd("JFR.stop name=probe filename=late.jfr"), &["Stopped recording \"probe\""]);
    service.perform("work");
    let sales = service.tool("jfr print --events shop.Sale late.jfr").expect_success().stdout;
    assert_eq!(sales.matches("shop.Sale {").count(), 2, "{sales}");
}

#[test]
fn a_wrong_setting_stops_the_start() {
    let outcome = run_through(ours("-XX:StartFlightRecording:duration=soon"), &scratch(), &[]);
    assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(1), ""));
    assert_has(&outcome.stderr, &["cannot start Flight Recorder", "syntax error"]);
}
