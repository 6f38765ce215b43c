//! Merges profiles so that each has an equal say, however long its run was.
//!
//! Each profile stands for a kind of work that matters, and how long it was trained is an accident. In a plain sum an
//! hour's run would drown a minute's, whose branches and receivers would look rare. Scaling whole profiles to one length
//! is no better: it makes all that a short run did once look hot. So scaling goes by method, and by call: where several
//! runs have exercised the same code, the counts of the lesser are raised to those of the greatest.

use std::cmp::Reverse;

use jaot_abi::profile::Probe;
use rustc_hash::FxHashMap;

use super::{Counts, Profile};

/// A run has a full say in code that it came to this often. With fewer visits it has that much less.
const FULL_SAY: u64 = 1_000;

pub fn profiles(profiles: Vec<Profile>) -> Profile {
    let (mut merged, mut runs) = (Profile::default(), FxHashMap::<_, Vec<Counts>>::default());
    for Profile { methods, interpreted, fits } in profiles {
        methods.into_iter().for_each(|(method, counts)| runs.entry(method).or_default().push(counts));
        merged.interpreted.extend(interpreted);
        merged.fits.extend(fits);
    }
    Profile { methods: runs.into_iter().map(|(method, runs)| (method, counts(&runs))).collect(), ..merged }
}

/// Merges what several runs say of one method.
fn counts(runs: &[Counts]) -> Counts {
    let most_visits = |probe, bci| runs.iter().map(|run| run.get(probe, bci)).max().unwrap_or(0);
    let (mut merged, mut receivers) = (Counts::default(), FxHashMap::<_, u64>::default());
    for run in runs {
        // A call's receivers are weighed by the visits to that call, and all else by the calls of the method.
        let weigh = |count: u64, probe, bci| {
            let (probe, bci) = if probe == Probe::Receiver { (probe, bci) } else { (Probe::Entry, 0) };
            let (own, most) = (run.get(probe, bci).max(FULL_SAY), most_visits(probe, bci).max(FULL_SAY));
            u64::try_from(u128::from(count) * u128::from(most) / u128::from(own)).unwrap_or(u64::MAX)
        };
        for (&(probe, bci), &count) in &run.counts {
            merged.add(probe, bci, weigh(count, probe, bci));
        }
        for (&bci, classes) in &run.receivers {
            for &(class, count) in classes {
                let total = receivers.entry((bci, class)).or_default();
                *total = total.saturating_add(weigh(count, Probe::Receiver, bci));
            }
        }
    }
    for ((bci, class), count) in receivers {
        merged.receivers.entry(bci).or_default().push((class, count));
    }
    for classes in merged.receivers.values_mut() {
        classes.sort_unstable_by_key(|&(class, count)| (Reverse(count), class));
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: u16 = 7;

    /// A method that was called so often, and whose block at `block` ran `rounds` times with one class of receiver.
    fn run(calls: u64, block: u16, rounds: u64, receiver: &'static str) -> Counts {
        let mut counts = Counts::default();
        counts.add(Probe::Entry, 0, calls);
        counts.add(Probe::Block, block, rounds);
        counts.add(Probe::Receiver, CALL, rounds);
        counts.receivers.insert(CALL, vec![(receiver, rounds)]);
        counts
    }

    fn summary(runs: &[Counts]) -> ([u64; 3], Vec<(&'static str, f64)>) {
        let merged = counts(runs);
        let probes = [(Probe::Entry, 0), (Probe::Block, 1), (Probe::Block, 2)];
        (probes.map(|(probe, bci)| merged.get(probe, bci)), merged.receivers(CALL).collect())
    }

    #[test]
    fn one_run_is_left_as_it_is() {
        assert_eq!(summary(&[run(3, 1, 5_000, "A")]), ([3, 5_000, 0], vec![("A", 1.0)]));
    }

    #[test]
    fn a_long_run_does_not_drown_a_short_one() {
        let runs = [run(5_000_000, 1, 5_000_000, "B"), run(5_000, 2, 5_000, "A")];
        assert_eq!(summary(&runs), ([10_000_000, 5_000_000, 5_000_000], vec![("A", 0.5), ("B", 0.5)]));
    }

    #[test]
    fn a_longer_loop_does_not_make_the_code_around_it_hot() {
        let runs = [run(1, 1, 5_000_000, "A"), run(1, 1, 5_000, "B")];
        assert_eq!(summary(&runs), ([2, 5_005_000, 0], vec![("A", 0.5), ("B", 0.5)]));
    }

    #[test]
    fn a_few_visits_have_little_say() {
        let (counts, receivers) = summary(&[run(1_000_000, 1, 1_000_000, "A"), run(2, 2, 2, "B")]);
        assert_eq!(counts, [1_002_000, 1_000_000, 2_000]);
        assert!(receivers[0].0 == "A" && receivers[0].1 > 0.99, "{receivers:?}");
    }

    #[test]
    fn huge_counts_saturate() {
        let runs = [run(u64::MAX, 1, u64::MAX, "A"), run(1, 1, u64::MAX, "A")];
        assert_eq!(summary(&runs), ([u64::MAX, u64::MAX, 0], vec![("A", 1.0)]));
    }
}
