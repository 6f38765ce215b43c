//! An hour of traffic against Spring Boot, whose metrics are scraped meanwhile.

use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use crate::client::{get, send_traffic};
use crate::server::Server;
use crate::support::jaot::Executable;
use crate::support::process::{BUILD_LIMIT, run};
use crate::support::{jdk, repository, scratch, write};

const SCRAPES_PER_MINUTE: usize = 12;

fn build() -> Executable {
    let project = scratch();
    let files =
        [("soak", "pom.xml", "."), ("soak", "SpringServer.java", "sources"), ("load", "Server.java", "sources")];
    for (from, name, to) in files {
        write(&project.path().join(to).join(name), fs::read(repository().join("tests").join(from).join(name)).unwrap());
    }
    let mut maven = Command::new("mvn");
    maven.args(["--batch-mode", "--quiet", "package"]).env("JAVA_HOME", jdk::home()).current_dir(&project);
    run(&mut maven, BUILD_LIMIT).expect_success();
    Executable::compiled([project.path().join("target/app.jar")])
}

/// What the process holds at one moment, and what it says of itself. Sizes are in MiB.
#[derive(Clone, Copy, Debug, Default)]
struct Sample {
    resident: f64,
    heap: f64,
    code_and_classes: f64,
    allocated: f64,
    threads: f64,
    descriptors: f64,
}

impl Sample {
    fn of(server: &Server) -> Self {
        let status = fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
        let field = |name| -> f64 {
            status.split_whitespace().skip_while(|&word| word != name).nth(1).unwrap().parse().unwrap()
        };
        let page = get(server.port, "/actuator/prometheus").unwrap();
        let megabytes = |start: &str| {
            let lines = page.lines().filter(|line| line.starts_with(start));
            lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum::<f64>() / f64::from(1 << 20)
        };
        Self {
            // The executable's own pages come and go as the kernel likes, and could hide a leak.
            resident: (field("RssAnon:") + field("RssShmem:") + field("VmSwap:")) / 1024.0,
            heap: megabytes("jvm_memory_committed_bytes{area=\"heap\""),
            code_and_classes: megabytes("jvm_memory_used_bytes{area=\"nonheap\""),
            allocated: megabytes("jvm_gc_memory_allocated_bytes_total"),
            threads: field("Threads:"),
            descriptors: fs::read_dir(format!("/proc/{}/fd", server.id())).unwrap().count() as f64,
        }
    }

    fn peak(samples: &[Self]) -> Self {
        samples.iter().fold(Self::default(), |peak, sample| Self {
            resident: peak.resident.max(sample.resident),
            heap: peak.heap.max(sample.heap),
            code_and_classes: peak.code_and_classes.max(sample.code_and_classes),
            allocated: peak.allocated.max(sample.allocated),
            threads: peak.threads.max(sample.threads),
            descriptors: peak.descriptors.max(sample.descriptors),
        })
    }
}

#[test]
#[ignore = "`make load` runs it"]
fn an_hour_of_traffic_leaves_memory_flat() {
    let minutes: usize = env::var("JAOT_LOAD_MINUTES").map_or(60, |minutes| minutes.parse().unwrap());
    let executable = build();
    let server = Server::start(executable.command());
    let (mut samples, port) = (Vec::new(), server.port);
    let traffic = thread::spawn(move || send_traffic(port, Duration::from_mins(minutes as u64)));
    for minute in 1..=minutes {
        for _ in 0..SCRAPES_PER_MINUTE {
            thread::sleep(Duration::from_mins(1) / SCRAPES_PER_MINUTE as u32);
            samples.push(Sample::of(&server));
        }
        println!("minute {minute}: at most {:.1?}", Sample::peak(&samples[samples.len() - SCRAPES_PER_MINUTE..]));
    }
    let mut latencies = traffic.join().unwrap();
    server.stop(latencies.len());
    latencies.sort();
    let [median, tail] = [50, 99].map(|percent| latencies[latencies.len() * percent / 100]);
    println!("{} requests, none failed; median {median:.1?}, 99th percentile {tail:.1?}", latencies.len());

    // The first third includes filling the sessions, compiling, and finding the heap's size.
    let [middle, last] = [1, 2].map(|third| Sample::peak(&samples[third * samples.len() / 3..][..samples.len() / 3]));
    assert!(last.allocated > middle.allocated && middle.heap > 0.0, "the metrics stand still: {middle:?} {last:?}");
    assert!(last.resident <= middle.resident * 1.03, "memory grew from {middle:?} to {last:?}");
    assert!(
        last.threads <= middle.threads + 8.0 && last.descriptors <= middle.descriptors + 16.0,
        "{middle:?} {last:?}"
    );
}
