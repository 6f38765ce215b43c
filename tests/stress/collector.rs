//! Many threads, huge arrays, huge heaps, full heaps, large tables, and classes that come and go.

use crate::support::heat::{Heat, eager_options, is_long};
use crate::support::process::{Outcome, isolated};
use crate::{finish, program, sized, stress, stress_with};

const VERIFYING: &str = "-XX:+VerifyHeap -XX:CollectEvery=4m";

fn verify_at_every_heat(workload: &[&str], size: usize) {
    Heat::ALL.into_iter().for_each(|heat| drop(stress_with(program(heat), VERIFYING, workload, size)));
}

/// The number on each line that starts with `label`.
fn figures(outcome: &Outcome, label: &str) -> Vec<usize> {
    let lines = outcome.stdout.lines().filter_map(|line| line.strip_prefix(label));
    lines.map(|rest| rest.split_whitespace().next().unwrap().parse().unwrap()).collect()
}

/// In milliseconds and in order, from what `-verbose:gc` has told.
fn pauses(log: &str, sort: &str) -> Vec<f64> {
    let lines = log.lines().filter(|line| line.contains(&format!("Pause {sort}")));
    let mut pauses: Vec<f64> =
        lines.map(|line| line.rsplit(' ').next().unwrap().trim_end_matches("ms").parse().unwrap()).collect();
    assert!(!pauses.is_empty(), "there was no {sort} collection");
    pauses.sort_by(f64::total_cmp);
    pauses
}

/// Prints what `-verbose:gc` has told of the pauses.
fn report_pauses(workload: &str, outcome: &Outcome) {
    for sort in ["Young", "Full"] {
        let pauses = pauses(&outcome.stdout, sort);
        let (count, [median, high, longest]) =
            (pauses.len(), [50, 99, 100].map(|it| pauses[(pauses.len() - 1) * it / 100]));
        println!("{workload}: {count} {sort} pauses, median {median:.1} ms, 99% {high:.1} ms, longest {longest:.1} ms");
    }
}

#[test]
fn many_threads_allocate_and_share() {
    verify_at_every_heat(&["threads"], sized(20_000, 400_000));
    report_pauses("threads", &stress("-verbose:gc -Xmx64m", &["threads"], sized(200_000, 10_000_000)));
}

#[test]
fn arrays_may_be_larger_than_the_nursery() {
    verify_at_every_heat(&["arrays"], sized(8, 32));
    // Eden is never more than a quarter of the maximum, nor more than 256 MiB.
    report_pauses("arrays", &stress("-verbose:gc -Xmx3g", &["arrays"], sized(16, 300)));
}

#[test]
fn live_data_survives() {
    let megabytes = sized(100, 8400);
    let outcome = stress(&format!("-verbose:gc -Xmx{}m", megabytes / 4 * 5), &["live"], megabytes);
    let live = figures(&outcome, "live:")[0];
    assert!(live >= sized(95, 8 << 10), "only {live} MiB were live");
    report_pauses(&format!("{live} MiB live"), &outcome);
}

#[test]
fn threads_that_fill_the_heap_catch_the_error_and_go_on() {
    assert_eq!(figures(&stress("-Xmx32m", &["fill"], sized(4, 16)), "maximum:"), [32]);
}

#[test]
#[ignore = "needs user namespaces"]
fn the_limit_of_a_container_bounds_the_heap() {
    // In a mount namespace of its own, the program sees these files in place of the control groups, of either version.
    const SCRIPT: &str = "mount -t tmpfs mock /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir memory &&
                          echo $0 | tee memory.max > memory/memory.limit_in_bytes && exec $1 fill 4";
    for (limit, options, maximum) in [(1024, "", 256), (128, "", 64), (200, "-XX:MaxRAMPercentage=75", 150)] {
        let mut command = isolated("unshare");
        command
            .args(["--map-root-user", "--mount", "sh", "-c", SCRIPT, &(limit << 20).to_string()])
            .arg(program(Heat::Usual));
        assert_eq!(figures(&finish(command.env("JAOT_OPTIONS", options)), "maximum:"), [maximum]);
    }
}

#[test]
fn dropped_classes_leave_nothing_behind() {
    let workloads = [
        ("loaders", sized(20_000, 500_000)),
        ("hidden", sized(30_000, 500_000)),
        ("refused", sized(100_000, 500_000)),
        ("lambdas", sized(5_000, 100_000)),
        ("proxies", sized(5_000, 100_000)),
        ("forms", sized(5_000, 100_000)),
        ("compiled", sized(10_000, 300_000)),
    ];
    for (sort, count) in workloads {
        // The compiler takes memory once, when it starts. Only a long run is sure to see that in its first half.
        let compiling = match sort {
            "compiled" => eager_options().join(" "),
            _ if is_long() => String::new(),
            _ => "-XX:-UseCompiler".into(),
        };
        stress(&format!("{VERIFYING} {compiling}"), &["churn", sort], sized(200, 2000));
        let outcome = stress(&format!("-Xmx32m {compiling}"), &["churn", sort], count);
        let (resident, peak) = (figures(&outcome, "VmRSS:"), figures(&outcome, "VmHWM:")[1]);
        let [halfway, last, peak] = [resident[0], resident[1], peak].map(|kibibytes| kibibytes >> 10);
        println!("{count} {sort}: {halfway} MiB resident halfway, {last} MiB at the end, peak {peak} MiB");
        assert!(last <= halfway + 8 && peak <= 80);
    }
}

#[test]
fn tables_burden_no_young_collection_and_shrink_with_their_objects() {
    for sort in ["strings", "monitors", "waiters"] {
        stress("-XX:+VerifyHeap -XX:CollectEvery=256k", &["table", sort], 2000);
    }
    for sort in ["strings", "monitors"] {
        let count = sized(1_000_000, 5_000_000);
        let outcome = stress("-verbose:gc -Xmx1g", &["table", sort], count);
        // A busy machine makes some pauses longer, but a table that is swept makes all of them so.
        let phases: Vec<_> = outcome.stdout.split("measuring").collect();
        let [empty, full] = [1, 3].map(|phase| pauses(phases[phase], "Young")[0]);
        let [before, after] = [0, 1].map(|moment| figures(&outcome, "VmRSS:")[moment] >> 10);
        println!(
            "{count} {sort}: shortest young pause {empty:.2} ms, then {full:.2} ms; {before} MiB, then {after} MiB"
        );
        assert!(full < 4.0 * empty + 0.5 && after <= before + 16 + ((count * 8) >> 20));
    }
}

#[test]
fn chains_of_loaders_and_of_threads_take_linear_time() {
    for (sort, length) in [("loaders", sized(16_000, 100_000)), ("constraints", sized(8000, 50_000)), ("threads", 1000)]
    {
        stress(VERIFYING, &["chain", sort], 20);
        let outcome = stress("", &["chain", sort], length);
        let [short, long] = [1, 2].map(|run| figures(&outcome, "microseconds:")[run]);
        println!("{sort}: {short} µs for a chain of {}, {long} µs for one of {length}", length / 16);
        // Quadratic work would take 256 times as long.
        assert!(long < 80 * short + 20_000);
    }
}
