use std::collections::BTreeSet;
use std::fs;

use crate::support::jaot::Executable;
use crate::{Service, assert_has, inputs, ours, reference, with_options};

/// The paragraphs about the jammed threads, without what differs between two runs on `java`.
fn jammed(dump: &str) -> BTreeSet<String> {
    let plain = |line: &str| match line.split_once(" #") {
        Some((name, rest)) if line.starts_with('"') => {
            let activity = rest.split_once(" nid=").unwrap().1.split_once(' ').unwrap().1;
            format!("{name} {}", activity.split("  [").next().unwrap())
        }
        _ => line.split(' ').filter(|word| !word.contains("0x")).collect::<Vec<_>>().join(" "),
    };
    let is_visible = |line: &&str| !line.is_empty() && !line.contains("$$Lambda") && !line.contains("Thread.runWith(");
    let threads = dump.split("\nFound one").next().unwrap().split("\n\"").filter(|it| it.starts_with("jam-"));
    threads.map(|it| format!("\"{it}").lines().filter(is_visible).map(plain).collect::<Vec<_>>().join("\n")).collect()
}

/// Who is said to wait for whom.
fn deadlocked(dump: &str) -> BTreeSet<[&str; 2]> {
    let lines: Vec<_> = dump.lines().collect();
    lines.windows(3).filter(|it| it[2].starts_with("  which is held by")).map(|it| [it[0], it[2]]).collect()
}

fn dump_of_jam(mut service: Service) -> String {
    service.perform("jam");
    service.tool("jstack -l PID").expect_success().stdout
}

#[test]
fn jstack_shows_the_locks_and_deadlocks_that_it_shows_for_java() {
    let expected = dump_of_jam(Service::start(reference("")));
    assert_eq!((jammed(&expected).len(), deadlocked(&expected).len()), (6, 4), "{expected}");
    let interpreted = Executable::interpreted(inputs());
    for command in [ours(""), with_options(&interpreted.path(), "")] {
        let actual = dump_of_jam(Service::start(command));
        jammed(&actual).iter().zip(jammed(&expected)).for_each(|(ours, theirs)| assert_eq!(*ours, theirs));
        assert_eq!((jammed(&actual).len(), deadlocked(&actual)), (6, deadlocked(&expected)));
        assert_has(&actual, &["\nFull thread dump ", "\n\"main\" #3 [", "\nFound 2 deadlocks.\n"]);
    }
}

#[test]
fn a_lock_has_one_address_for_its_owner_and_for_who_wants_it() {
    let mut service = Service::start(ours(""));
    service.perform("jam");
    let dump = service.jcmd("Thread.print");
    let address = |thread: &str, purpose: &str| {
        let rest = dump.split_once(thread).unwrap().1.split_once(purpose).unwrap().1;
        rest.split_once('>').unwrap().0
    };
    assert_eq!(address("\"jam-payer\"", "- locked <"), address("\"jam-payee\"", "- waiting to lock <"));
    assert_ne!(address("\"jam-payer\"", "- locked <"), address("\"jam-payee\"", "- locked <"));
}

#[test]
fn a_dump_to_a_file_has_the_monitors_and_spares_an_existing_file() {
    let mut service = Service::start(ours(""));
    service.perform("jam");
    assert_has(&service.jcmd("Thread.dump_to_file -format=json threads.json"), &["Created "]);
    let dump = fs::read_to_string(service.file("threads.json")).unwrap();
    assert_has(
        &dump,
        &["\"name\": \"jam-payer\"", "\"BLOCKED\"", "\"blockedOn\": \"Jam$Account@", "\"monitorsOwned\""],
    );
    assert_has(&service.jcmd("Thread.dump_to_file threads.json"), &["exists, use -overwrite"]);
    assert_eq!(fs::read_to_string(service.file("threads.json")).unwrap(), dump);
}
