use std::fs;

use crate::support::{entries, scratch};
use crate::{assert_has, ours, reference, run_through};

/// Each run of digits becomes a zero.
fn form_of(line: &str) -> String {
    let mut form: Vec<_> = line.chars().map(|it| if it.is_ascii_digit() { '0' } else { it }).collect();
    form.dedup_by(|next, last| (*next, *last) == ('0', '0'));
    form.into_iter().collect()
}

#[test]
fn a_line_has_the_form_that_java_gives_it() {
    let last_line = |command| {
        let folder = scratch();
        assert_eq!(run_through(command, &folder, &["collect"]).expect_success().stdout, "ready\ndone\n");
        form_of(fs::read_to_string(folder.path().join("gc.log")).unwrap().lines().last().unwrap())
    };
    for options in ["-Xlog:gc:gc.log", "-Xlog:gc:file=gc.log:pid,time,uptimemillis,tags", "-Xlog:gc=info:gc.log:none"] {
        assert_eq!(last_line(ours(options)), last_line(reference(options)));
    }
}

#[test]
fn files_rotate_as_they_do_for_java() {
    const OPTIONS: &str = "-Xlog:gc:gc.log::filecount=3,filesize=1k";
    let names_after_runs = |platform: fn(&str) -> _| {
        let folder = scratch();
        [1, 1, 100].map(|collections| {
            run_through(platform(OPTIONS), &folder, &vec!["collect"; collections]).expect_success();
            let files = entries(folder.path());
            assert!(files.iter().all(|file| fs::metadata(file).unwrap().len() < 1200));
            files.iter().map(|file| file.file_name().unwrap().to_owned()).collect::<Vec<_>>()
        })
    };
    assert_eq!(names_after_runs(ours), names_after_runs(reference));
}

#[test]
fn a_log_that_cannot_be_written_stops_the_start() {
    let outcome = run_through(ours("-Xlog:gc:absent/gc.log"), &scratch(), &[]);
    assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(1), ""));
    assert_has(&outcome.stderr, &["cannot write the log absent/gc.log", "No such file"]);
}
