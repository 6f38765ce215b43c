//! Small jars that stand for far more than memory holds. Each build has a cap on its own.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::Command;

use jaot_classfile::Access;
use jaot_classfile::writer::ClassWriter;

use crate::project::{CLASSES, MANIFEST, Project, jar_of, zip};
use crate::support::process::{BUILD_LIMIT, RUN_LIMIT, isolated, run};

const MEBIBYTE: usize = 1 << 20;

fn capped(mut command: Command) -> Command {
    const CAP: libc::rlimit = libc::rlimit { rlim_cur: 1 << 30, rlim_max: 1 << 30 };
    // SAFETY: the closure makes one system call, which reads one limit.
    unsafe {
        command.pre_exec(|| {
            (libc::setrlimit(libc::RLIMIT_DATA, &CAP) == 0).then_some(()).ok_or_else(std::io::Error::last_os_error)
        })
    };
    // Each thread's stack counts.
    command.env("RAYON_NUM_THREADS", "2");
    command
}

#[track_caller]
fn refuses(project: &Project, arguments: &str, cause: &str, cure: &str) {
    project.refuses_command(&mut capped(project.command(arguments)), cause, cure);
}

/// A jar with a main class, and with any number of entries that all point at one copy of `contents`.
fn overlapping(contents: &[u8], names: impl IntoIterator<Item = String>) -> Vec<u8> {
    const RECORD: usize = 46;
    const END: usize = 22;
    let mut jar = zip(&[(MANIFEST, b"Main-Class: Plain\n"), ("Plain.class", &CLASSES["Plain"]), ("x", contents)]);
    let mut end = jar.split_off(jar.len() - END);
    let mut record = jar[jar.len() - RECORD - "x".len()..][..RECORD].to_vec();
    for name in names {
        record[28..30].copy_from_slice(&(name.len() as u16).to_le_bytes());
        jar.extend(record.iter().chain(name.as_bytes()));
    }
    let start = u32::from_le_bytes(end[16..20].try_into().unwrap());
    end[12..16].copy_from_slice(&(jar.len() as u32 - start).to_le_bytes());
    [jar, end].concat()
}

fn numbered(count: usize, pattern: &str) -> impl Iterator<Item = String> {
    (0..count).map(|number| pattern.replace('#', &number.to_string()))
}

#[test]
fn the_size_of_a_class_and_of_a_manifest() {
    let project = Project::new().with("class.jar", jar_of(&vec![0; 65 * MEBIBYTE]));
    refuses(&project, "class.jar -o app", "\"Plain.class\", over the limit of 64 MiB", "remove it");
    let project = project.with("manifest.jar", zip(&[(MANIFEST, &b"A: b\n".repeat(3_200_001))]));
    refuses(&project, "manifest.jar -o app", "a manifest over the limit of 16000000 bytes", "shorten it");
}

#[test]
fn the_size_of_all_classes_also_where_a_manifest_adds_them() {
    let half = overlapping(&vec![0; 8 * MEBIBYTE], numbered(130, "C#.class"));
    let top = zip(&[(MANIFEST, b"Main-Class: Plain\nClass-Path: a.jar b.jar\n")]);
    let project = Project::new().with("a.jar", &half).with("b.jar", &half).with("top.jar", top);
    refuses(&project, "top.jar -o app", "b.jar takes the class path over its limit of 2 GiB of classes", "trim it");
}

#[test]
fn the_number_of_entries() {
    let project = Project::new().with("many.jar", overlapping(b"", numbered(1_000_000, "#")));
    refuses(&project, "many.jar -o app", "many.jar takes the class path over its limit of 1000000 entries", "trim it");
}

#[test]
fn the_size_of_jars_and_folders() {
    let project = Project::new().with_classes();
    for sparse in ["huge.jar", "classes/huge"] {
        File::create(project.path(sparse)).unwrap().set_len(5 << 30).unwrap();
    }
    refuses(&project, "huge.jar -o app", "huge.jar takes the class path over its limit of 1 GiB", "trim it");
    refuses(&project, "-cp classes --main-class Plain -o app", "classes takes the class path over", "trim it");
}

/// Each class extends the one before it, and the first extends `top`.
fn lineage(length: usize, top: &str) -> Vec<u8> {
    let class = |number: usize| {
        let superclass = number.checked_sub(1).map_or(top.to_owned(), |parent| format!("C{parent}"));
        let class = ClassWriter::new(Access::SUPER, &format!("C{number}"), &superclass);
        (format!("C{number}.class"), class.finish().unwrap())
    };
    let classes: Vec<_> = (0..length).map(class).collect();
    zip(&classes.iter().map(|(name, bytes)| (&**name, &**bytes)).collect::<Vec<_>>())
}

#[test]
fn the_depth_of_inheritance() {
    let arguments = "-cp app.jar:deep.jar --main-class Plain -o app";
    let nested = zip(&[("lib/deep.jar", &lineage(256, "Plain"))]);
    for deep in [lineage(256, "Plain"), lineage(300, "C299"), nested] {
        refuses(&Project::new().with("deep.jar", deep), arguments, "over the limit of 256 levels", "remove it");
    }
    let project = Project::new().with("deep.jar", lineage(255, "Plain")).with("cycle.jar", lineage(3, "C2"));
    project.builds("-cp app.jar:cycle.jar --main-class Plain");
    run(&mut project.jaot("build -cp app.jar:deep.jar --main-class C254 -o app"), BUILD_LIMIT).expect_success();
    run(&mut isolated(project.path("app")), RUN_LIMIT).expect_success();
}

#[test]
fn nested_jars_and_resources_past_their_limits_are_not_looked_into() {
    let project = Project::new();
    // With a cold cache the JDK's share needs more than the cap.
    run(&mut project.jaot("build app.jar"), BUILD_LIMIT).expect_success();

    let zeros = vec![0; 8 * MEBIBYTE];
    let bombs = [
        ("archives.jar", overlapping(&zeros, numbered(10_000, "lib/#.jar"))),
        ("classes.jar", overlapping(&overlapping(&zeros, numbered(300, "C#.class")), numbered(100, "lib/#.jar"))),
        ("metadata.jar", overlapping(&zeros, numbered(10_000, "META-INF/native-image/#/reflect-config.json"))),
        ("lists.jar", overlapping(&vec![b'a'; 200 << 10], numbered(100_000, "META-INF/services/#"))),
    ];
    bombs.iter().for_each(|(name, jar)| fs::write(project.path(name), jar).unwrap());
    let build = project.jaot("build -cp classes.jar:archives.jar:metadata.jar:lists.jar --main-class Plain -o app");
    run(&mut capped(build), RUN_LIMIT).expect_success();
    run(&mut isolated(project.path("app")), RUN_LIMIT).expect_success();
}
