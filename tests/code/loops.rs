//! What polls must not cost a loop, and what loops must not cost a build.

use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::process::{BUILD_LIMIT, isolated, run};
use crate::support::{jaot, jdk, scratch, write};
use crate::{build, compiled_form, frames, output};

fn inspect(method: &str, view: &str) -> String {
    compiled_form(&format!("Loops.{method}"), view)
}

#[test]
fn only_the_bounds_checks_go_that_the_loop_makes_needless() {
    for (method, checks) in [("sum", 0), ("fillBackwards", 0), ("differences", 0), ("tooFar", 1), ("tooEarly", 1)] {
        assert_eq!(inspect(method, "ssa").matches("ThrowIndexOutOfBounds").count(), checks, "{method}");
    }
}

#[test]
fn a_counted_loop_polls_and_is_still_vectorised() {
    for method in ["add", "differences", "sum", "fillBackwards", "scaleInclusively"] {
        let text = inspect(method, "llvm");
        assert!(text.contains("@\"Poll#") && text.contains("<4 x i32>"), "{text}");
    }
}

#[test]
fn a_method_of_very_many_loops_builds_in_a_few_seconds() {
    const MAX_SECONDS: u32 = 10;
    // The JDK's share is then in the cache.
    build("Shapes", &[]);
    for element in ["int", "float"] {
        let folder = scratch();
        let loops = (0..1500).map(|number| format!("for (int i = 0; i < a.length; i++) a[i] += i + {number};\n"));
        let main = format!("{element}[] a = new {element}[9]; {} System.out.println(a[8]);", String::from_iter(loops));
        write(&folder.path().join("Many.java"), format!("class Many {{ static void main() {{ {main} }} }}"));
        jdk::javac(&folder.path().join("Many.java"), folder.path());

        let mut command = jaot::command();
        command.current_dir(&folder).args(["build", "-cp", ".", "--main-class", "Many", "-o", "many"]);
        run(limit_processor_time(&mut command, MAX_SECONDS), BUILD_LIMIT).expect_success();
        let reference = output(jdk::tool("java").current_dir(&folder).args(["-cp", ".", "Many"]));
        assert_eq!(output(&mut isolated(folder.path().join("many"))), reference);
        if cfg!(target_arch = "x86_64") {
            frames::assert_takes_no_frame_address(&folder.path().join("many"), "Many.main");
        }
    }
}

/// Unlike a deadline, this holds on a busy machine too.
fn limit_processor_time(command: &mut Command, seconds: u32) -> &mut Command {
    let limit = libc::rlimit { rlim_cur: seconds.into(), rlim_max: seconds.into() };
    // SAFETY: `setrlimit` is safe to call between `fork` and `exec`, and only reads the limit.
    unsafe { command.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_CPU, &limit))) }
}
