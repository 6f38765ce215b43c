//! Gathering profiles, and building with them.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use crate::support::jaot;
use crate::support::process::{BUILD_LIMIT, Conversation, Outcome, isolated, run};
use crate::support::{entries, jdk, scratch, write};
use crate::{CLASSES, build, inputs, java, output};

/// A profile of `Shapes usual`, which every later version must read.
const STORED: &str = include_str!("format-1.profile");
const WHOLE: &str = "matches in 100% of its counts, and 3 of 3 application methods";

/// Builds `app` in a folder.
fn build_in(folder: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
    run(jaot::command().current_dir(folder).args(["build", "-o", "app"]).args(arguments), BUILD_LIMIT)
}

/// The lines of a build's summary that tell of profiles.
fn fits(outcome: &Outcome) -> Vec<&str> {
    outcome.stdout.lines().filter_map(|line| line.strip_prefix("  profile ")).collect()
}

#[test]
fn a_profile_is_never_wrong() {
    let folder = scratch();
    let profile = folder.path().join("profile");
    let [usual, other] = ["usual", "other"].map(|argument| output(java("Shapes").arg(argument)));
    let instrumented = build("Shapes", &["--instrument".as_ref()]);
    assert_eq!(output(instrumented.command().arg("usual").env("JAOT_PROFILE", &profile)), usual);

    let text = fs::read_to_string(&profile).unwrap();
    assert!(text.lines().any(|line| line.starts_with("receiver") && line.ends_with("\t20000\tShapes$Square")));
    let stale = text.replace("Shapes$Square", "java/lang/String").replace("java/util/ArrayList$Itr", "Gone");
    for text in [text, stale] {
        fs::write(&profile, text).unwrap();
        let optimized = build("Shapes", &["--profile".as_ref(), profile.as_ref()]);
        assert_eq!(output(optimized.command().arg("usual")), usual);
        assert_eq!(output(optimized.command().arg("other")), other);
    }
}

#[test]
fn profiles_of_the_first_format_are_merged_and_the_build_says_how_much_of_each_matches() {
    let folder = scratch();
    write(&folder.path().join("stored"), STORED);
    write(&folder.path().join("from Windows"), format!("\u{feff}{}", STORED.replace('\n', "\r\n")));
    write(&folder.path().join("stale"), STORED.replace(")V\t168\n", ")V\t167\n"));
    let profiles = ["--profile", "stored", "--profile", "from Windows", "--profile", "stale"].map(OsStr::new);
    let built = build_in(folder.path(), inputs("Shapes").into_iter().chain(profiles)).expect_success();
    let stale = "stale matches in 58% of its counts, and 2 of 3 application methods";
    assert_eq!(fits(&built), [&format!("stored {WHOLE}"), &format!("from Windows {WHOLE}"), stale]);
    assert_eq!(output(isolated(folder.path().join("app")).arg("other")), output(java("Shapes").arg("other")));
}

#[test]
fn a_profile_in_a_jar_counts_as_one_that_is_named() {
    let folder = scratch();
    let path = |name| folder.path().join(name);
    write(&path("inner/META-INF/jaot/usual.profile"), STORED);
    write(&path("outer/META-INF/jaot/damaged.profile"), "jaot profile 1\nblock\tmany\n");
    jdk::jar(&path("inner"), &[], &path("outer/inner.jar"));
    jdk::jar(&path("outer"), &[], &path("outer.jar"));
    let class_path = format!("{}:outer.jar", CLASSES.path().display());
    let build = |options: &[&str]| {
        let inputs = ["--class-path", &class_path, "--main-class", "Shapes"];
        let outcome = build_in(folder.path(), inputs.iter().chain(options)).expect_success();
        (outcome, fs::read(path("app")).unwrap())
    };

    let (outcome, guided) = build(&[]);
    assert_eq!(fits(&outcome), [format!("META-INF/jaot/usual.profile in inner.jar {WHOLE}")]);
    let warning = "warning: META-INF/jaot/damaged.profile in outer.jar is ignored";
    assert!(outcome.stderr.starts_with(warning) && outcome.stderr.contains("line 2"), "{}", outcome.stderr);
    assert!(guided == build(&["--no-jar-profiles", "--profile", "inner/META-INF/jaot/usual.profile"]).1);

    let (outcome, unguided) = build(&["--no-jar-profiles"]);
    assert_eq!((fits(&outcome).len(), &*outcome.stderr), (0, ""));
    assert!(guided != unguided);
}

#[test]
fn a_signal_to_stop_leaves_a_profile_whatever_the_shutdown_hooks_do() {
    let executable = build("Stopped", &["--instrument".as_ref()]);
    let cases = [(libc::SIGTERM, "hangs"), (libc::SIGINT, "hangs"), (libc::SIGHUP, "hangs"), (libc::SIGTERM, "halts")];
    for (signal, hook) in cases {
        let folder = scratch();
        let [profile, earlier] = ["profile", "earlier"].map(|name| folder.path().join(name));
        write(&earlier, STORED);
        fs::hard_link(&earlier, &profile).unwrap();
        // A shell's background job ignores SIGINT, and `nohup` SIGHUP. Children would inherit that.
        let mut command = isolated("env");
        command.arg("--default-signal").arg(executable.path()).arg(hook).env("JAOT_PROFILE", &profile);
        let (reader, writer) = std::io::pipe().unwrap();
        let mut server = Conversation::start(command.stdout(writer), reader);
        server.read_until("ready\n");
        // SAFETY: the process is this test's child, and has not been waited for.
        unsafe { libc::kill(server.child.id() as i32, signal) };
        server.read_until("stopping\n");
        if hook == "halts" {
            assert_eq!(server.child.wait().unwrap().code(), Some(7));
        }
        drop(server);

        assert!(fs::read_to_string(&profile).unwrap().contains("method\tStopped\tserve\t()V\t9\nentry\t0\t1\n"));
        assert_eq!(fs::read_to_string(&earlier).unwrap(), STORED, "the file was written in place");
        assert_eq!(entries(folder.path()), [earlier, profile]);
    }
}

#[test]
fn lambdas_keep_the_names_that_stored_profiles_have_for_them() {
    let names = output(&mut build("Listeners", &[]).command());
    let [lambda, reference, repeated] = names.lines().collect::<Vec<_>>()[..] else { panic!("{names}") };
    assert_eq!([lambda, reference], ["Listeners$$Lambda/0x0007", "Listeners$$Lambda/0x000b"]);
    assert_ne!(repeated, reference);
}

#[test]
fn a_file_that_is_no_profile_is_refused() {
    let folder = scratch();
    for (text, cause) in [("PK", "does not start with"), ("jaot profile 1\nblock\tmany\n", "line 2 is malformed")] {
        fs::write(folder.path().join("bad"), text).unwrap();
        let outcome = build_in(folder.path(), inputs("Shapes").into_iter().chain(["--profile", "bad"].map(OsStr::new)));
        assert_eq!(outcome.status.code(), Some(1));
        assert!(outcome.stderr.contains(cause) && outcome.stderr.contains("--instrument"), "{}", outcome.stderr);
    }
}
