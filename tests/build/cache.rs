//! What a build takes from the cache, and what it leaves behind.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Once;
use std::time::UNIX_EPOCH;

use crate::project::{Project, says};
use crate::support::process::{BUILD_LIMIT, RUN_LIMIT, isolated, run};
use crate::support::{entries, files_under, jaot, jdk};

const PROGRAM: &str = r#"
class Main {
    public static void main(String[] args) {
        Shape shape = args.length == 0 ? new Square() : new Shape();
        int[] results = {Areas.of(shape), Areas.scaled(args.length), Areas.side(new Square()), Bystanders.all(1)};
        System.out.println(java.util.Arrays.toString(results));
    }
}
class Areas {
    static final int SCALE = 3;
    static int twice(int value) { return value * 2; }
    static int of(Shape shape) { return twice(shape.corners()); }
    static int scaled(int value) { return value + SCALE; }
    static int side(Square square) { return square.side; }
}
class Loops {
    static void reduce(short[] values) {
        for (int i = 0; i < 256; i++) values[i] -= (short) ((values[i] * 20159 >> 26) * 3329);
    }
    static void raise(short[] values) {
        for (int i = 0; i < 256; i++) values[i] += 1234;
    }
}
class Shape { int corners() { return 0; } }
class Polygon extends Shape { int corners() { return 4; } }
class Square extends Shape { int side = 5; }
"#;

/// Methods that no edit affects.
const BYSTANDERS: usize = 60;

/// Each edit, and what the program prints after it.
const EDITS: [(&str, &str, &str, &str); 7] = [
    ("an inlined callee", "return 0;", "return 1;", "[2, 3, 5, 1]"),
    ("a constant", "SCALE = 3", "SCALE = 7", "[2, 7, 5, 1]"),
    ("a new field", "class Shape {", "class Shape { long added = -1;", "[2, 7, 5, 1]"),
    ("a superclass", "Square extends Shape", "Square extends Polygon", "[8, 7, 5, 1]"),
    ("a new virtual method", "class Shape {", "class Shape { void added() {}", "[8, 7, 5, 1]"),
    ("a new override", "side = 5;", "side = 5; int corners() { return side; }", "[10, 7, 5, 1]"),
    ("a loop whose constants LLVM pools with another's", "3329", "3331", "[10, 7, 5, 1]"),
];

impl Project {
    fn with_program(self, program: &str) -> Self {
        let methods = (0..BYSTANDERS).map(|it| format!("static int m{it}(int x) {{ return x / {it}; }}\n"));
        let all = "static int all(int x) { return x; }";
        let source = format!("{program}\nclass Bystanders {{\n{}{all}}}", methods.collect::<String>());
        let project = self.with("sources/Main.java", source);
        jdk::javac(&project.path("sources"), &project.path("classes"));
        project
    }

    /// Makes a cache that has the JDK's share, as hard links, and nothing of [`PROGRAM`].
    fn seed_cache(&self, name: &str) {
        static FILLED: Once = Once::new();
        FILLED.call_once(|| _ = says(&mut self.jaot("build app.jar -o seed")));
        _ = fs::remove_dir_all(self.path(name));
        for part in ["code", "library", "snapshot"] {
            fs::create_dir_all(self.path(name).join(part)).unwrap();
            for entry in
                entries(&jaot::cache().join(part)).iter().filter(|it| it.extension() == Some("cached".as_ref()))
            {
                // Another test's build may have merged it away.
                _ = fs::hard_link(entry, self.path(name).join(part).join(entry.file_name().unwrap()));
            }
        }
    }

    fn build_with(&self, cache: &str, options: &str) -> Command {
        let mut command = self.jaot(format!("build -cp classes --main-class Main {options}").trim_end());
        command.env("JAOT_CACHE", cache);
        command
    }

    /// The executable, and how many methods were not in the cache.
    fn compile(&self, cache: &str, options: &str) -> (Vec<u8>, usize) {
        let summary = says(&mut self.build_with(cache, options));
        let (count, _) = summary.split_once(" of them new").expect("a summary");
        (self.read("main"), count.rsplit(' ').next().unwrap().replace(',', "").parse().unwrap())
    }
}

#[test]
fn an_edit_compiles_only_what_it_affects_and_gives_the_bytes_of_a_clean_build() {
    let (mut program, mut project) = (PROGRAM.to_owned(), Project::new().with_program(PROGRAM));
    let rebuild = |project: &Project, options| {
        project.seed_cache("clean");
        let ((clean, all), (cached, new)) = (project.compile("clean", options), project.compile("kept", options));
        assert!(all > BYSTANDERS);
        (cached == clean, new)
    };
    project.seed_cache("kept");
    project.compile("kept", "");
    assert_eq!(rebuild(&project, "-ea -Dkey=value --static"), (true, 0));

    for (edit, before, after, output) in EDITS {
        program = program.replacen(before, after, 1);
        project = project.with_program(&program);
        let (is_same, new) = rebuild(&project, "");
        assert!(is_same, "the bytes differ after {edit}");
        assert!((1..=10).contains(&new), "{new} methods were compiled after {edit}");
        assert_eq!(run(&mut isolated(project.path("main")), RUN_LIMIT).stdout.trim_end(), output, "after {edit}");
    }
}

#[test]
fn concurrent_builds_and_damaged_entries_change_no_byte() {
    let project = Project::new().with_program(PROGRAM);
    project.seed_cache("cache");
    let seeded = files_under(&project.path("cache"));
    let build = |name| _ = says(&mut project.build_with("cache", &format!("-o {name}")));
    std::thread::scope(|scope| ["first", "second"].map(|name| _ = scope.spawn(move || build(name))));
    assert!(project.read("first") == project.read("second"));

    let is_damaged = |path: &PathBuf| !seeded.contains(path) || path.parent().unwrap().ends_with("snapshot");
    for path in files_under(&project.path("cache")).into_iter().filter(is_damaged) {
        let mut bytes = fs::read(&path).unwrap();
        bytes.iter_mut().rev().take(2_000).for_each(|byte| *byte = !*byte);
        // Writing in place would reach the shared cache through the link.
        fs::remove_file(&path).and_then(|()| fs::write(&path, bytes)).unwrap();
    }
    let (repaired, new) = project.compile("cache", "");
    assert!(repaired == project.read("first") && new > 0, "{new} methods were compiled");
    assert_eq!(project.compile("cache", "").1, 0);
}

#[test]
fn the_next_build_deletes_what_a_killed_one_left() {
    let project = Project::new().with("bin/ld.lld-22", "#!/bin/sh\nkill -KILL $PPID\n").with("tmp/other", "");
    fs::set_permissions(project.path("bin/ld.lld-22"), PermissionsExt::from_mode(0o755)).unwrap();
    let listings = || [entries(&project.path("")), entries(&project.path("tmp"))];
    let (before, output) = (listings(), project.read("app"));
    let mut build = project.command("app.jar");
    build.env("TMPDIR", project.path("tmp"));

    let path = std::env::var("PATH").unwrap();
    let killed = run(build.env("PATH", format!("{}:{path}", project.path("bin").display())), BUILD_LIMIT);
    assert_eq!(killed.status.signal(), Some(libc::SIGKILL));
    // Writing the executable is too brief to be killed in, and would leave this.
    crate::support::write(&project.path(".jaot-scratch-killed/draft"), "half");
    assert!(project.read("app") == output && listings().iter().zip(&before).all(|(now, then)| now != then));
    says(build.env("PATH", path));
    assert_eq!(listings(), before);
}

#[test]
fn a_build_trims_every_part_to_the_limit_and_keeps_what_it_used() {
    let project = Project::new().with_program(PROGRAM);
    project.seed_cache("cache");
    project.compile("cache", "");
    let stale = ["code", "library", "snapshot"].map(|part| project.path(&format!("cache/{part}/stale.cached")));
    for file in stale.iter().map(|path| File::create(path).unwrap()) {
        file.set_len(1_900_000_000).and_then(|()| file.set_modified(UNIX_EPOCH)).unwrap();
    }
    says(project.build_with("cache", "").env("JAOT_CACHE_SIZE", "1900M"));
    assert!(!stale.iter().any(|path| path.exists()));
    assert_eq!(project.compile("cache", "").1, 0);
    project.refuses_command(project.command("app.jar").env("JAOT_CACHE_SIZE", "lots"), "not a size", "500M");
}

#[test]
fn the_command_shows_and_clears_only_what_builds_left() {
    let project = Project::new()
        .with("cache/code/a.cached", [0; 1500])
        .with("cache/library/b.cached", [0; 20])
        .with("cache/library/c.caching", "")
        .with("cache/.jaot-scratch-killed/draft", "")
        .with("cache/code/notes.txt", "the user's");
    let cache = |arguments| says(project.jaot(arguments).env("JAOT_CACHE", "cache").env("JAOT_CACHE_SIZE", "5G"));
    let shown = cache("cache");
    for row in [" 1.5 kB  compiled methods\n", " 20 B  packed class", " 1.5 kB  in all, of at most 5.0 GB"] {
        assert!(shown.contains(row), "{shown}");
    }
    assert!(cache("cache clear").starts_with("Deleted 1.5 kB from "));
    assert_eq!(files_under(&project.path("cache")), [project.path("cache/code/notes.txt")]);
}
