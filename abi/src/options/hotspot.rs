//! HotSpot's options that have no counterpart in an executable: those that only tune it, and those that ask for more.

use super::{JavaOption, parse_number};

/// Every `-XX` flag that JDK 25 accepts: a switch as `Name`, a number as `Name=#` and a text as `Name=*`.
/// `java -XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions -XX:+PrintFlagsFinal` lists all but the
/// obsolete ones.
const FLAGS: &str = include_str!("flags.txt");

// In the lists below, a final `*` stands for any text.

/// Options that are not `-XX` flags, and that change nothing which a program may rely on.
#[rustfmt::skip]
const TUNING: &[&str] = &[
    "--finalization=enabled", "--illegal-access=*", "-Xcomp", "-Xdebug", "-Xdiag",
    "-Xlog:async*", "-Xmaxf*", "-Xmaxjitcodesize*", "-Xminf*", "-Xnoclassgc", "-Xprof",
    "-Xshare:auto", "-Xshare:off", "-Xshare:on", "-Xverify", "-Xverify:all", "-Xverify:none", "-Xverify:remote",
    "-client", "-noverify", "-server", "-verify", "-verifyremote",
];

/// Options that add code to the program, by what they need.
const ADDING_CODE: &[(&str, &[&str])] = &[("native agents", &["-agentlib:*", "-agentpath:*", "-Xrun*"])];

/// Options that ask for something else that an executable lacks. The properties among them are still set.
#[rustfmt::skip]
const WANTING: &[(&str, &[&str])] = &[
    ("heap dumps at each full collection", &["-XX:+HeapDumpAfterFullGC", "-XX:+HeapDumpBeforeFullGC"]),
    ("compressing heap dumps", &["-XX:HeapDumpGzipLevel=*"]),
    ("waiting for a debugger on errors", &["-XX:+ShowMessageBoxOnError"]),
    ("HotSpot's other logs and reports", &[
        "-verbose", "-verbose:class", "-verbose:jni", "-verbose:module", "-Xlog", "-Xlog:*",
        "-XX:+CITime", "-XX:+LogCompilation", "-XX:+LogVMOutput", "-XX:+PerfDataSaveToFile",
        "-XX:+Print*", "-XX:+Trace*", "-XX:NativeMemoryTracking=detail",
        "-XX:NativeMemoryTracking=summary",
    ]),
    ("HotSpot's checks", &[
        "-Xcheck:jni", "-XX:+AbortVMOn*", "-XX:+CheckJNICalls", "-XX:+SafepointTimeout", "-XX:+Verify*",
        "-XX:AbortVMOnException=*", "-XX:DiagnoseSyncOnValueBasedClasses=*", "-XX:SelfDestructTimer=*",
    ]),
    ("writing class archives", &[
        "-Xshare:dump", "-XX:AOTCacheOutput=*", "-XX:AOTMode=create", "-XX:AOTMode=record",
        "-XX:ArchiveClassesAtExit=*", "-XX:DumpLoadedClassList=*",
    ]),
    ("other forms of stack trace", &[
        "-XX:+ShowCarrierFrames", "-XX:+ShowHiddenFrames", "-XX:-StackTraceInThrowable",
        "-XX:MaxJavaStackTraceDepth=*",
    ]),
    ("a larger cache of Integers", &["-Djava.lang.Integer.IntegerCache.high=*", "-XX:AutoBoxCacheMax=*"]),
    ("leaving signals alone", &["-Xrs", "-XX:+ReduceSignalUsage"]),
    ("turning finalization off", &["--finalization=disabled"]),
    ("a heap in a file", &["-XX:AllocateHeapAt=*"]),
    ("files of flags", &["-XX:Flags=*"]),
    ("splash screens", &["-splash:*"]),
];

/// What an option asks for that an executable lacks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lack {
    feature: &'static str,
    /// Whether the program would be another one with it.
    pub adds_code: bool,
}

impl Lack {
    pub(super) fn of(argument: &str) -> Option<Self> {
        let find = |table: &[(&'static str, &[&str])], adds_code| {
            let &(feature, _) = table.iter().find(|(_, patterns)| fits(argument, patterns))?;
            Some(Self { feature, adds_code })
        };
        find(ADDING_CODE, true).or_else(|| find(WANTING, false))
    }

    /// An option's value is left out, as it may hold a password.
    pub fn describe(self, argument: &str) -> String {
        let name = argument.split('=').next().unwrap_or_default();
        format!("{name} has no effect: an executable does not support {}", self.feature)
    }
}

fn fits(argument: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|&it| it.strip_suffix('*').map_or(argument == it, |start| argument.starts_with(start)))
}

/// `None` if HotSpot does not know the option either.
pub(super) fn parse(argument: &str) -> Result<Option<JavaOption<'static>>, String> {
    let is_tuning = match argument.strip_prefix("-XX:") {
        Some(setting) => is_flag(setting).map_err(|form| format!("{argument} is malformed: write -XX:{form}"))?,
        None => fits(argument, TUNING),
    };
    let lack = Lack::of(argument).filter(|_| match argument.strip_prefix("-XX:") {
        // The patterns of switches would also fit misspelt ones.
        Some(setting) => is_tuning || !setting.starts_with(['+', '-']),
        None => !is_tuning,
    });
    Ok(lack.map(JavaOption::Unsupported).or(is_tuning.then_some(JavaOption::Tuning)))
}

/// The error is the right way to set the flag.
fn is_flag(setting: &str) -> Result<bool, String> {
    let (switch, assignment) = (setting.strip_prefix(['+', '-']), setting.split_once('='));
    let name = switch.unwrap_or(setting).split(['=', ':']).next().unwrap_or_default();
    let mut flags = FLAGS.split_ascii_whitespace().map(|flag| flag.split_once('=').unwrap_or((flag, "")));
    let Some((_, kind)) = flags.find(|flag| flag.0 == name) else { return Ok(false) };
    let is_number = |text: &str| parse_number(text).is_some() || text.parse::<f64>().is_ok();
    match kind {
        "" if switch == Some(name) => Ok(true),
        "" => Err(format!("+{name} or -XX:-{name}")),
        "#" if switch.is_none() && assignment.is_some_and(|(_, value)| is_number(value)) => Ok(true),
        "#" => Err(format!("{name}=<number>")),
        _ if switch.is_none() && assignment.is_some() => Ok(true),
        _ => Err(format!("{name}=<text>")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_flag_that_is_singled_out_exists() {
        let patterns = WANTING.iter().flat_map(|it| it.1).filter_map(|it| it.strip_prefix("-XX:"));
        for pattern in patterns.filter(|&it| it != "Flags=*") {
            let start = pattern.trim_start_matches(['+', '-']).split(['=', '*']).next().unwrap();
            assert!(FLAGS.split_ascii_whitespace().any(|flag| flag.starts_with(start)), "{pattern}");
        }
    }
}
