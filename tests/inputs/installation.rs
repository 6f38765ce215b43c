//! What is carried of a folder, and how the executable stands where the jar stood.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::Inputs;
use crate::support::process::{BUILD_LIMIT, RUN_LIMIT, isolated, run};
use crate::support::{self, jaot, jdk};

/// The name of a file that must not be shipped. Names are not compressed, so an executable that carries it shows this.
const PRIVATE: &str = "private-key-of-the-builder";

impl Inputs {
    /// Runs `jaot build` in a folder, and gives its warnings.
    #[track_caller]
    pub fn build_in(&self, folder: &str, arguments: &[&str]) -> String {
        let mut build = jaot::command();
        run(build.current_dir(self.path(folder)).arg("build").args(arguments), BUILD_LIMIT).expect_success().stderr
    }

    fn write(&self, name: &str, text: &str) {
        support::write(&self.path(name), text);
    }

    fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to).with_file_name("")).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    fn java_in(&self, folder: &str, arguments: &[&str]) -> Command {
        let mut java = jdk::tool("java");
        java.current_dir(self.path(folder)).args(arguments);
        java
    }

    /// What the fixture `installed/main` says, when it should be in the folder `home`.
    #[track_caller]
    fn answers(&self, mut command: Command, home: &str, questions: &[&str]) -> String {
        run(command.arg(self.path(home)).args(questions), RUN_LIMIT).expect_success().stdout
    }

    fn holds(&self, executable: &str, text: &str) -> bool {
        memchr::memmem::find(&fs::read(self.path(executable)).unwrap(), text.as_bytes()).is_some()
    }

    /// Puts a class and a resource in a folder, with what else people keep in one.
    fn workplace(&self, folder: &str) {
        self.classes("installed/library", folder);
        self.write(&format!("{folder}/note.txt"), "the builder's");
        for name in ["#", ".env/#", "library/#", "#.class"] {
            self.write(&format!("{folder}/{}", name.replace('#', PRIVATE)), "secret");
        }
        let class = fs::read(self.path(&format!("{folder}/library/Part.class"))).unwrap();
        support::write(&self.path(&format!("{folder}/target/{PRIVATE}/library/Part.class")), class);
    }
}

#[track_caller]
fn assert_tells(warnings: &str, reason: &str, place: &str) {
    for part in [reason, "only its classes are carried", &format!("at run time in {place}"), "To carry them"] {
        assert!(warnings.contains(part), "no {part:?} in {warnings:?}");
    }
}

#[test]
fn of_a_folder_that_a_manifest_names_only_classes_are_carried() {
    let inputs = Inputs::new();
    inputs.classes("installed/main", "classes");
    inputs.workplace("project");
    inputs.jar("classes", &["Main-Class: Main", "Class-Path: ."], "project/app.jar");
    let warnings = inputs.build_in("", &["project/app.jar", "--quiet", "-o", "project/app"]);
    assert_tells(&warnings, "is named by a manifest", "the executable's folder");
    assert!(!inputs.holds("project/app", PRIVATE));

    let questions = ["class:library.Part", "note.txt", PRIVATE];
    let reference = inputs.answers(inputs.java_in("", &["-jar", "project/app.jar"]), "project", &questions);
    assert_eq!(inputs.answers(isolated(inputs.path("project/app")), "project", &questions), reference);
    inputs.rename("project/app", "site/app");
    let alone = inputs.answers(isolated(inputs.path("site/app")), "site", &questions);
    assert_eq!(alone, format!("a part true\nnote.txt:\n{PRIVATE}:\n"));
}

#[test]
fn of_a_workplace_on_the_class_path_only_classes_are_carried() {
    let inputs = Inputs::new();
    inputs.classes("installed/main", "classes");
    inputs.jar("classes", &[], "main.jar");
    inputs.workplace("work");
    inputs.write("work/inner/.keep", "");
    let (main, absolute) = (inputs.path("main.jar"), inputs.path("work").display().to_string());
    let check = |current: &str, entry: &str, reason: &str, place: &str| {
        let class_path = format!("{}:{entry}", main.display());
        let output = inputs.path("app").display().to_string();
        let warnings =
            inputs.build_in(current, &["--interpret", "-cp", &class_path, "--main-class", "Main", "-o", &output]);
        assert_tells(&warnings, reason, if place == "." { "the executable's folder" } else { place });
        assert!(!inputs.holds("app", PRIVATE) && !inputs.holds("app", inputs.0.path().to_str().unwrap()));

        let site = Inputs::new();
        site.write("bin/.keep", "");
        fs::rename(inputs.path("app"), site.path("bin/app")).unwrap();
        site.write(&format!("bin/{place}/note.txt"), "the user's");
        let java = site.java_in("bin", &["-cp", &format!("{}:{place}", main.display()), "Main"]);
        let reference = site.answers(java, "bin", &["note.txt", PRIVATE]);
        assert!(reference.contains("the user's"));
        let answers = site.answers(isolated(site.path("bin/app")), "bin", &["note.txt", PRIVATE, "class:library.Part"]);
        assert_eq!(answers, reference + "a part true\n");
    };
    check("work", ".", "is the current folder", ".");
    check("work", &absolute, "is the current folder", ".");
    check("work/inner", "..", "holds the current folder", "../");
    // In a linked working tree of Git this is a file.
    inputs.write("work/.git", "");
    check("", "work", "has version control in it", "work/");
    inputs.rename("work/.git", "work/inner/.hg/store");
    check("classes", &absolute, "has version control in it", "work/");
    fs::remove_dir_all(inputs.path("work/inner/.hg")).unwrap();
    symlink("../classes", inputs.path("work/root")).unwrap();
    check("classes", "../work", "has a link to the current folder", "../work/");
}

#[test]
fn a_folder_that_the_command_line_names_is_carried_whole_and_its_links_are_told_of() {
    let inputs = Inputs::new();
    inputs.classes("installed/main", "classes");
    inputs.jar("classes", &["Class-Path: conf/"], "app.jar");
    inputs.write(".git/HEAD", "");
    inputs.write("conf/note.txt", "meant");
    let arguments = ["--interpret", "-cp", "app.jar:conf", "--main-class", "Main", "-o", "app"];
    assert_eq!(inputs.build_in("", &arguments), "");
    inputs.write("shared/linked.txt", "linked");
    symlink("../shared/linked.txt", inputs.path("conf/linked.txt")).unwrap();
    assert!(inputs.build_in("", &arguments).contains("outside the folder"));
    inputs.rename("app", "site/app");
    let answers = inputs.answers(isolated(inputs.path("site/app")), "site", &["note.txt", "linked.txt"]);
    assert_eq!(answers, "note.txt:\n  meant, in a jar\nlinked.txt:\n  linked, in a jar\n");
}

#[test]
fn the_executable_stands_where_the_jar_stood() {
    let inputs = Inputs::new();
    for (fixture, folder) in [("main", "main"), ("library", "library"), ("late", "late")] {
        inputs.classes(&format!("installed/{fixture}"), folder);
        inputs.write(&format!("{folder}/note.txt"), fixture);
    }
    let absolute = format!("{}/", inputs.path("etc").display());
    let names = format!("Class-Path: conf/ lib/library.jar absent/ ../up%20there/ late.jar {absolute}");
    inputs.jar("main", &["Main-Class: Main", &names], "build/app.jar");
    inputs.jar("library", &["Class-Path: extra/ ../app.jar"], "build/lib/library.jar");
    inputs.write("build/conf/note.txt", "the builder's");
    assert_tells(&inputs.build_in("build", &["app.jar"]), "is named by a manifest", "conf/ beside the executable");

    // The builder's folder stays, and must not be read.
    let mut home = "first".to_owned();
    for name in ["app", "app.jar", "lib"] {
        inputs.rename(&format!("build/{name}"), &format!("{home}/{name}"));
    }
    for folder in ["first/conf", "first/absent", "first/lib/extra", "first/extra", "up there", "etc"] {
        inputs.write(&format!("{folder}/note.txt"), folder);
    }
    inputs.jar("late", &[], "first/late.jar");
    let questions = ["home:", "note.txt", "isolated:note.txt", "class:library.Part", "class:Late"];
    let reference = inputs.answers(inputs.java_in(&home, &["-jar", "app.jar"]), &home, &questions);
    assert!(reference.starts_with("true true true\ntrue\nvolume=7\n") && reference.matches(", in ").count() == 16);

    // Jars that lie where the carried ones did are neither used nor hidden.
    inputs.jar("late", &[], "first/lib/library.jar");
    inputs.write("first/app.jar", "a real file");
    let app = |home: &str| isolated(inputs.path(home).join("app"));
    assert_eq!(inputs.answers(app(&home), &home, &questions), reference);
    assert_eq!(inputs.answers(app(&home), &home, &["file:app.jar"]), "a real file\n");
    fs::remove_file(inputs.path("first/app.jar")).unwrap();

    for next in ["my programs #1 100% ä", "12:30"] {
        inputs.rename(&home, next);
        home = next.to_owned();
        assert_eq!(inputs.answers(app(&home), &home, &questions), reference, "{home}");
    }
    inputs.write("bin/conf/note.txt", "beside the link");
    symlink(format!("../{home}/app"), inputs.path("bin/app")).unwrap();
    let mut on_the_path = isolated("env");
    on_the_path.args(["PATH=bin:/usr/bin:/bin", "app"]).current_dir(inputs.path(""));
    for command in [app("bin"), on_the_path] {
        assert_eq!(inputs.answers(command, &home, &questions), reference);
    }

    // In such a folder `java` cannot read a jar's resources.
    for next in ["wow!", "\u{1f680}"] {
        inputs.rename(&home, next);
        home = next.to_owned();
        assert!(
            inputs.answers(app(&home), &home, &["note.txt"]).starts_with("note.txt:\n  main, in a jar\n"),
            "{home}"
        );
    }
}

#[test]
fn a_carried_file_is_read_in_every_way_without_a_copy() {
    let inputs = Inputs::new();
    inputs.classes("opener", "classes");
    let mut noise = vec![0; 300_000];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    support::write(&inputs.path("classes/noise"), noise);
    inputs.jar("classes", &["Main-Class: Opener"], "app.jar");
    inputs.build_in("", &["app.jar"]);
    let java = |arguments: &[&str]| run(inputs.java_in("", &["-jar", "app.jar"]).args(arguments), RUN_LIMIT);
    let [reading, copying] = [&[][..], &["."]].map(|arguments| java(arguments).expect_success());
    fs::remove_file(inputs.path("app.jar")).unwrap();

    let app = |script: &str| run(isolated("sh").args(["-c", script]).current_dir(inputs.path("")), RUN_LIMIT);
    // The limit leaves room for the output, and for a copy of no carried file.
    assert_eq!(app("ulimit -f 16 && exec ./app"), reading);
    assert_eq!(app("exec ./app ."), copying);
}
