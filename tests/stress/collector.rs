//! Many threads, huge arrays, huge heaps, full heaps, and classes that come and go.

use crate::support::process::{Outcome, isolated};
use crate::{PROGRAM, finish, sized, stress};

const VERIFYING: &str = "-XX:+VerifyHeap -XX:CollectEvery=4m";

/// The number on each line that starts with `label`.
fn figures(outcome: &Outcome, label: &str) -> Vec<usize> {
    let lines = outcome.stdout.lines().filter_map(|line| line.strip_prefix(label));
    lines.map(|rest| rest.split_whitespace().next().unwrap().parse().unwrap()).collect()
}

/// Prints what `-verbose:gc` has told of the pauses.
fn report_pauses(workload: &str, outcome: &Outcome) {
    for sort in ["Young", "Full"] {
        let lines = outcome.stdout.lines().filter(|line| line.contains(&format!("Pause {sort}")));
        let mut pauses: Vec<f64> =
            lines.map(|line| line.rsplit(' ').next().unwrap().trim_end_matches("ms").parse().unwrap()).collect();
        assert!(!pauses.is_empty(), "{workload} had no {sort} collection");
        pauses.sort_by(f64::total_cmp);
        let (count, [median, high, longest]) =
            (pauses.len(), [50, 99, 100].map(|it| pauses[(pauses.len() - 1) * it / 100]));
        println!("{workload}: {count} {sort} pauses, median {median:.1} ms, 99% {high:.1} ms, longest {longest:.1} ms");
    }
}

#[test]
fn many_threads_allocate_and_share() {
    stress(VERIFYING, &["threads"], sized(20_000, 400_000));
    report_pauses("threads", &stress("-verbose:gc -Xmx64m", &["threads"], sized(200_000, 10_000_000)));
}

#[test]
fn arrays_may_be_larger_than_the_nursery() {
    stress(VERIFYING, &["arrays"], sized(8, 32));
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
        command.args(["--map-root-user", "--mount", "sh", "-c", SCRIPT, &(limit << 20).to_string()]).arg(&*PROGRAM);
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
    ];
    for (sort, count) in workloads {
        stress(VERIFYING, &["churn", sort], sized(200, 2000));
        let outcome = stress("-Xmx32m", &["churn", sort], count);
        let (resident, peak) = (figures(&outcome, "VmRSS:"), figures(&outcome, "VmHWM:")[1]);
        let [halfway, last, peak] = [resident[0], resident[1], peak].map(|kibibytes| kibibytes >> 10);
        println!("{count} {sort}: {halfway} MiB resident halfway, {last} MiB at the end, peak {peak} MiB");
        assert!(last <= halfway + 8 && peak <= 80);
    }
}
