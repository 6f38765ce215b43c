//! How programs typically use the JDK, which is what a build goes by where it has no profile.
//!
//! `make typical` measures that, and writes it to `typical.txt`. A line there is one of:
//!
//! ```text
//! busy CLASS                   programs spend time in this class, or in those nested in it
//! receiver TYPE CLASS SHARE    this share of the calls on TYPE have a receiver of CLASS; the commonest come first
//! rare CLASS NAME DESCRIPTOR LENGTH BCI...
//!                              programs that call this method seldom come to the blocks that begin at these places
//! ```
//!
//! For a method of `Object`, the type is followed by a dot and the method's name. The length is that of the bytecode, which
//! an update of the JDK may change.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::classes::Method;

#[derive(Default)]
struct Typical {
    busy: FxHashSet<&'static str>,
    /// By type and method. The latter is empty except for `Object`.
    receivers: FxHashMap<(&'static str, &'static str), Vec<(&'static str, f64)>>,
    /// By class, name, descriptor and length.
    rare_blocks: FxHashMap<(&'static str, &'static str, &'static str, usize), Vec<u16>>,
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
            ["rare", class, name, descriptor, length, ref starts @ ..] if let Ok(length) = length.parse() => {
                let starts = starts.iter().map(|start| start.parse().expect("it is a bytecode index"));
                typical.rare_blocks.insert((class, name, descriptor, length), starts.collect());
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

pub fn rare_blocks(method: Method) -> &'static [u16] {
    let info = method.info();
    let length = info.code.as_ref().map_or(0, |code| code.bytecode.len());
    TYPICAL.rare_blocks.get(&(method.class.name(), &info.name, &info.descriptor, length)).map_or(&[], Vec::as_slice)
}

/// Every class that the file names.
pub fn classes() -> impl Iterator<Item = &'static str> {
    let receivers = TYPICAL.receivers.iter().flat_map(|(&(of, _), seen)| seen.iter().map(|it| it.0).chain([of]));
    TYPICAL.busy.iter().copied().chain(receivers).chain(TYPICAL.rare_blocks.keys().map(|key| key.0))
}
