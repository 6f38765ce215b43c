//! `-Xlog:selections:output:decorators:rotation`, as far as it is about collections.

use bitflags::bitflags;

use super::{JavaOption, parse_number};

bitflags! {
    /// What a line starts with, in this order whatever the option's.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Decorators: u16 {
        const TIME = 1;
        const UTC_TIME = 1 << 1;
        const UPTIME = 1 << 2;
        const TIME_MILLIS = 1 << 3;
        const UPTIME_MILLIS = 1 << 4;
        const TIME_NANOS = 1 << 5;
        const UPTIME_NANOS = 1 << 6;
        const HOST_NAME = 1 << 7;
        const PROCESS = 1 << 8;
        const THREAD = 1 << 9;
        const LEVEL = 1 << 10;
        const TAGS = 1 << 11;
    }
}

/// The long and the short name of each, in the order of their bits.
#[rustfmt::skip]
const DECORATORS: [[&str; 2]; 12] = [
    ["time", "t"], ["utctime", "utc"], ["uptime", "u"], ["timemillis", "tm"], ["uptimemillis", "um"],
    ["timenanos", "tn"], ["uptimenanos", "un"], ["hostname", "hn"], ["pid", "p"], ["tid", "ti"], ["level", "l"],
    ["tags", "tg"],
];

pub const STANDARD_OUTPUT: &str = "stdout";
pub const STANDARD_ERROR: &str = "stderr";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogForm {
    /// Whether it has the lines with the tag `gc` alone, and those with `gc` and `heap`.
    pub has_pauses: bool,
    pub has_spaces: bool,
    pub decorators: Decorators,
    /// How many earlier files are kept, and at what size the next is begun. Either may be zero, for no rotation.
    pub file_count: usize,
    pub file_size: usize,
}

impl LogForm {
    pub const PLAIN: Self = Self {
        has_pauses: true,
        has_spaces: false,
        decorators: Decorators::UPTIME.union(Decorators::LEVEL).union(Decorators::TAGS),
        file_count: 5,
        file_size: 20 << 20,
    };
}

/// `None` if it asks only for logs that an executable lacks. The error says what is malformed.
pub(super) fn parse(value: &str) -> Result<Option<JavaOption<'_>>, String> {
    let (selections, rest) = value.split_once(':').unwrap_or((value, ""));
    let (has_pauses, has_spaces) = (selects(selections, &["gc"]), selects(selections, &["gc", "heap"]));
    if !has_pauses && !has_spaces {
        return Ok(selections.split(',').all(|it| !is_chatty(it)).then_some(JavaOption::Tuning));
    }
    let rest = rest.strip_prefix("file=").unwrap_or(rest);
    let (output, rest) = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').map(|(name, rest)| (name, rest.strip_prefix(':').unwrap_or(rest))),
        None => rest.split_once(':').or(Some((rest, ""))),
    }
    .ok_or("a quote is not closed")?;
    let (decorators, rotation) = rest.split_once(':').unwrap_or((rest, ""));
    let mut form = LogForm { has_pauses, has_spaces, ..LogForm::PLAIN };
    if !decorators.is_empty() {
        form.decorators =
            decorators.split(',').filter(|&name| name != "none").map(decorator).collect::<Result<_, _>>()?;
    }
    for setting in rotation.split(',').filter(|it| !it.is_empty() && !it.starts_with("foldmultilines=")) {
        match setting.split_once('=').and_then(|(name, number)| Some((name, parse_number(number)?))) {
            Some(("filecount", count @ ..=1000)) => form.file_count = count,
            Some(("filesize", size)) => form.file_size = size,
            _ => return Err(format!("{setting} is neither filecount=<number up to 1000> nor filesize=<size>")),
        }
    }
    Ok(Some(JavaOption::GcLog { output: if output.is_empty() { STANDARD_OUTPUT } else { output }, form }))
}

fn decorator(name: &str) -> Result<Decorators, String> {
    let bit = DECORATORS.iter().position(|names| names.contains(&name));
    bit.map(|bit| Decorators::from_bits_retain(1 << bit)).ok_or_else(|| format!("there is no decorator {name}"))
}

/// Whether a selection asks for more than warnings.
fn is_chatty(selection: &str) -> bool {
    !matches!(selection.split_once('='), Some((_, "off" | "error" | "warning")))
}

/// Whether lines with these tags are wanted. The last selection that fits them decides.
fn selects(selections: &str, tags: &[&str]) -> bool {
    let fits = |selection: &&str| {
        let named = selection.split('=').next().unwrap_or_default();
        let (named, allows_more) = named.strip_suffix('*').map_or((named, false), |named| (named, true));
        let is_among = named.split('+').all(|tag| tags.contains(&tag));
        matches!(named, "" | "all") || is_among && (allows_more || named.split('+').count() == tags.len())
    };
    selections.rsplit(',').find(fits).is_some_and(is_chatty)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_part() {
        let log = |output, form| Ok(Some(JavaOption::GcLog { output, form }));
        assert_eq!(parse("gc"), log("stdout", LogForm::PLAIN));
        assert_eq!(parse("gc*,gc+heap=off:stderr"), log("stderr", LogForm::PLAIN));
        let (decorators, file_size) = (Decorators::TIME | Decorators::PROCESS, 10 << 20);
        let form = LogForm { has_pauses: true, has_spaces: true, decorators, file_count: 3, file_size };
        assert_eq!(parse("gc*=debug,safepoint:file=\"a:b\":pid,t:filecount=3,filesize=10M"), log("a:b", form));
        assert_eq!(parse("gc:x::filecount=0"), log("x", LogForm { file_count: 0, ..LogForm::PLAIN }));
        assert_eq!(parse("gc=off,jfr*=warning"), Ok(Some(JavaOption::Tuning)));
        assert_eq!(parse("gc+ergo"), Ok(None));
        assert!(["gc:x:clock", "gc:x::filesize=big", "gc:\"x"].into_iter().all(|it| parse(it).is_err()));
    }
}
