use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crate::support::process::RUN_LIMIT;
use crate::support::{entries, scratch};
use crate::{Service, assert_has, ours, reference, run_through};

/// The `Leak` case of `make ecosystem` reads dumps in full.
#[track_caller]
fn assert_is_private_dump(path: &Path) {
    const END: [u8; 9] = [0x2c, 0, 0, 0, 0, 0, 0, 0, 0];
    let dump = fs::read(path).unwrap();
    assert!(dump.starts_with(b"JAVA PROFILE 1.0.2\0") && dump.ends_with(&END));
    assert_eq!(fs::metadata(path).unwrap().mode() & 0o777, 0o600);
}

#[test]
fn a_histogram_counts_what_is_alive() {
    for command in [reference(""), ours("")] {
        let mut service = Service::start(command);
        service.perform("leak");
        for line in ["jmap -histo:live PID", "jcmd PID GC.class_histogram"] {
            let histogram = service.tool(line).expect_success().stdout;
            let row = histogram.lines().find(|row| row.ends_with(" Service$Session"));
            assert_eq!(row.and_then(|row| row.split_whitespace().nth(1)), Some("12345"), "{histogram}");
        }
    }
}

#[test]
fn jcmd_collects_and_shows_the_heap() {
    let mut service = Service::start(ours("-Xmx512m -XX:+DisableExplicitGC"));
    let used = |service: &Service| -> usize {
        let info = service.jcmd("GC.heap_info");
        assert_has(&info, &["total reserved 524288K", "Tenured Gen", "Eden Space"]);
        info.split_once(", used ").unwrap().1.split_once('K').unwrap().0.parse().unwrap()
    };
    service.perform("swell");
    assert!(used(&service) > 200 << 10);
    service.jcmd("GC.run");
    assert!(used(&service) < 10 << 10);
}

#[test]
fn a_heap_dump_is_private_and_overwrites_nothing() {
    let service = Service::start(ours(""));
    assert_has(&service.jcmd("GC.heap_dump first.hprof"), &["Heap dump file created"]);
    assert_is_private_dump(&service.file("first.hprof"));
    service.tool("jmap -dump:format=b,file=second.hprof PID").expect_success();
    assert_is_private_dump(&service.file("second.hprof"));

    fs::write(service.file("taken"), "mine").unwrap();
    std::os::unix::fs::symlink("absent", service.file("link")).unwrap();
    for name in ["taken", "link"] {
        assert_has(&service.tool(&format!("jcmd PID GC.heap_dump {name}")).stderr, &["File exists"]);
    }
    assert!(fs::read(service.file("taken")).unwrap() == b"mine" && !service.file("absent").exists());
}

#[test]
fn the_first_full_heap_is_dumped_and_runs_a_command() {
    let folder = scratch();
    fs::create_dir(folder.path().join("dumps")).unwrap();
    let options = "-Xmx16m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=dumps \
        '-XX:OnOutOfMemoryError=echo java_pid%p.hprof >> expected; ls dumps >> found'";
    let outcome = run_through(ours(options), &folder, &["exhaust", "exhaust"]).expect_success();
    assert_has(&outcome.stdout, &["Java heap space\nDumping heap to dumps/java_pid", "created", "caught", "caught"]);
    let [expected, found] = ["expected", "found"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    assert_eq!((found.lines().count(), &found), (1, &expected));
    assert_is_private_dump(&entries(&folder.path().join("dumps"))[0]);
}

#[test]
fn dumps_can_be_asked_for_while_it_runs() {
    let mut service = Service::start(ours("-Xmx16m -XX:HeapDumpPath=full.hprof"));
    assert_eq!(service.perform("exhaust"), "caught\ndone\n");
    service.jcmd("VM.set_flag HeapDumpOnOutOfMemoryError true");
    service.perform("exhaust");
    assert_is_private_dump(&service.file("full.hprof"));
}

#[test]
fn a_full_heap_can_crash_the_process_and_leave_a_report() {
    let folder = scratch();
    let options = "-Xmx16m -XX:+CrashOnOutOfMemoryError -XX:ErrorFile=report.log '-XX:OnError=touch noticed'";
    let outcome = run_through(ours(options), &folder, &["exhaust"]);
    assert_eq!(outcome.status.signal(), Some(libc::SIGABRT), "{outcome:?}");
    let report = fs::read_to_string(folder.path().join("report.log")).unwrap();
    assert_has(&report, &["OutOfMemoryError: Java heap space", "thread \"main\"", "Service.exhaust(Service.java:"]);
    assert!(folder.path().join("noticed").exists());
}

#[test]
fn an_idle_process_gives_its_memory_back() {
    let resident_megabytes = |service: &Service| -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", service.id())).unwrap();
        status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap().parse::<usize>().unwrap() >> 10
    };
    let [mut keeping, mut giving] = [0, 300].map(|it| Service::start(ours(&format!("-XX:G1PeriodicGCInterval={it}"))));
    keeping.perform("swell");
    giving.perform("swell");
    let start = Instant::now();
    while resident_megabytes(&giving) > 30 {
        assert!(start.elapsed() < RUN_LIMIT, "it still has {} MiB", resident_megabytes(&giving));
        thread::sleep(Duration::from_millis(50));
    }
    assert!(resident_megabytes(&keeping) > 200);
}
