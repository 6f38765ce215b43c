//! How programs typically use the JDK, which is what a build goes by where it has no profile.
//!
//! `make typical` measures that, and writes it to `typical.txt`. A line there is one of:
//!
//! ```text
//! busy CLASS                   programs spend time in this class, or in those nested in it
//! receiver TYPE CLASS SHARE    this share of the calls on TYPE have a receiver of CLASS; the commonest come first
//! ```
//!
//! For a method of `Object`, the type is followed by a dot and the method's name.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
struct Typical {
    busy: FxHashSet<&'static str>,
    /// By type and method. The latter is empty except for `Object`.
    receivers: FxHashMap<(&'static str, &'static str), Vec<(&'static str, f64)>>,
}

static TYPICAL: LazyLock<Typical> = LazyLock::new(|| {
    let mut typical = Typical::default();
    for line in include_str!("typical.txt").lines().filter(|line| !line.starts_with('#')) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["busy", class] => drop(typical.busy.insert(class)),
            ["receiver", called, class, share] if let Ok(share) = share.parse() => {
                typical
                    .receivers
                    .entry(called.split_once('.').unwrap_or((called, "")))
                    .or_default()
                    .push((class, share));
            }
            _ => panic!("typical.txt has a malformed line: {line}"),
        }
    }
    typical
});

pub fn is_busy(class: &str) -> bool {
    TYPICAL.busy.contains(class.split_once('$').map_or(class, |(outer, _)| outer))
}

pub fn receivers<'a>(of: &'a str, method: &'a str) -> &'a [(&'static str, f64)] {
    let receivers: &FxHashMap<(&str, &str), _> = &TYPICAL.receivers;
    receivers.get(&(of, "")).or_else(|| receivers.get(&(of, method))).map_or(&[], Vec::as_slice)
}

/// Every class that the file names.
pub fn classes() -> impl Iterator<Item = &'static str> {
    let receivers = TYPICAL.receivers.iter().flat_map(|(&(of, _), seen)| seen.iter().map(|it| it.0).chain([of]));
    TYPICAL.busy.iter().copied().chain(receivers)
}
