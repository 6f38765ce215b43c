//! The ways in which jaot compiles an application. They inline and generate code so differently that a fault often
//! shows in only one.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::jaot::Executable;
use super::scratch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heat {
    /// The default: much inlining, and LLVM for loops.
    Usual,
    /// The same with `--quick`: jaot's own back end for all of the application.
    Quick,
    /// As most of the JDK is compiled: little inlining, and mostly the compact forms of allocation, locks and dispatch.
    Sparing,
    /// With a profile by which all that the application ran is hot.
    Profiled,
    /// The build compiles nothing, and the run compiles all that it calls a few times, the JDK's methods too.
    AtRunTime,
}

/// Options that make a run compile almost at once, wait for the code, and verify the SSA form.
pub fn eager_options() -> [&'static str; 4] {
    let scaling = if is_long() { "-XX:CompileThresholdScaling=0.001" } else { "-XX:CompileThresholdScaling=0.01" };
    ["-XX:+UseCompiler", scaling, "-Xbatch", "-XX:+VerifySSA"]
}

pub fn is_long() -> bool {
    std::env::var_os("JAOT_LONG").is_some()
}

impl Heat {
    pub const ALL: [Self; 5] = [Self::Usual, Self::Quick, Self::Sparing, Self::Profiled, Self::AtRunTime];

    /// `train` runs an instrumented executable, if a profile is needed.
    pub fn build(self, jar: &Path, options: &[String], train: impl FnOnce(&mut Command)) -> Executable {
        let build = |more: &[&OsStr]| Executable::compiled(options.iter().map(OsStr::new).chain(more.iter().copied()));
        let folder = scratch();
        match self {
            Self::Usual => build(&[jar.as_ref()]),
            Self::Quick => build(&[jar.as_ref(), "--quick".as_ref()]),
            Self::Sparing => build(&[jar.as_ref(), "--sparing".as_ref()]),
            Self::Profiled => {
                let profile = folder.path().join("profile");
                train(build(&[jar.as_ref(), "--instrument".as_ref()]).command().env("JAOT_PROFILE", &profile));
                let text = fs::read_to_string(&profile).expect("the run left a profile");
                fs::write(&profile, heat_application(&text)).expect("the scratch folder is writable");
                build(&[jar.as_ref(), "--profile".as_ref(), profile.as_ref()])
            }
            Self::AtRunTime => {
                let options = options.iter().map(String::as_str).chain(eager_options()).map(OsStr::new);
                Executable::interpreted(options.chain([jar.as_ref()]))
            }
        }
    }
}

/// Tests run too briefly to be hot, so this multiplies their counts. The JDK's own methods are left out unless
/// `JAOT_LONG` is set, since compiling those again would take most of the suite's time.
fn heat_application(profile: &str) -> String {
    let keeps_library = is_long();
    let mut is_library = false;
    let lines = profile.lines().filter_map(|line| {
        let mut fields: Vec<String> = line.split('\t').map(String::from).collect();
        match &mut fields[..] {
            [keyword, class, ..] if keyword == "method" => {
                is_library = ["java/", "javax/", "jdk/", "sun/", "com/sun/"].iter().any(|it| class.starts_with(it));
            }
            [_, _, count, ..] if !is_library => count.push_str("0000"),
            _ => {}
        }
        (keeps_library || !is_library).then(|| fields.join("\t") + "\n")
    });
    lines.collect()
}
