//! Litmus tests for volatile and final fields, monitors and class initialisation.

use crate::support::heat::Heat;
use crate::{is_long, program, sized, stress_with};

#[test]
fn no_race_ends_in_a_forbidden_way() {
    Heat::ALL.into_iter().for_each(check_races);
}

fn check_races(heat: Heat) {
    // Otherwise it would not be the built code that races for most of the time.
    let options = if heat == Heat::AtRunTime { "-XX:+ReportInterpreted" } else { "-XX:+ReportInterpreted -Xint" };
    let outcome = stress_with(program(heat), options, &["litmus"], sized(50, 5000));
    let mut interpreted = outcome.stderr.lines().filter(|line| line.contains(" Litmus$"));
    // At run time only what is hot gets compiled, such as the two sides of each race. One that is inlined before its own
    // turn comes stays in the list, with less than a batch of calls.
    let is_busy =
        |line: &str| line.split_whitespace().next().is_some_and(|calls| calls.parse::<u64>().unwrap() >= 2000);
    let races = |line: &str| (line.contains(".first()") || line.contains(".second()")) && is_busy(line);
    let counts = |line: &&str| !line.contains("only the instruction") && (heat != Heat::AtRunTime || races(line));
    assert_eq!(interpreted.find(counts), None);
    print!("{}", outcome.stdout);
    assert!(outcome.stdout.starts_with("Control "));
    for line in outcome.stdout.lines() {
        match line.split(' ').collect::<Vec<_>>()[..] {
            // A brief run on a busy machine may never have both threads running at once.
            ["Control", _, seen] => assert!(seen != "0" || !is_long(), "the threads did not race, so nothing is shown"),
            [name, runs, forbidden] => assert_eq!(forbidden, "0", "{name}, in {runs} runs"),
            _ => panic!("unexpected line {line}"),
        }
    }
}

#[test]
fn threads_that_race_to_a_class_see_it_initialised_once() {
    let processes = sized(30, 3000);
    for process in 0..processes {
        stress_with(program(Heat::ALL[process % Heat::ALL.len()]), "", &["initialisers"], 1 << (process % 15));
    }
    println!("{processes} processes raced to initialise classes");
}
