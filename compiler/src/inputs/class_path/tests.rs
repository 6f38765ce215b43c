use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use jaot_classfile::Access;
use jaot_classfile::writer::ClassWriter;
use jaot_jar::{Budget, JarWriter};
use tempfile::TempDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::Location::{Carried, Outside};
use super::*;

const MANIFEST: &str = "META-INF/MANIFEST.MF";

fn zip_with(options: SimpleFileOptions, entries: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in entries {
        writer.start_file(name, options).unwrap();
        writer.write_all(contents.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    zip_with(SimpleFileOptions::DEFAULT, entries)
}

fn class_path<const N: usize>(jars: [Vec<u8>; N]) -> ClassPath {
    ClassPath::of(
        jars.map(|bytes| Jar::open("test.jar".into(), bytes.leak(), &mut Budget::default()).unwrap()).into(),
        N,
    )
}

fn folder_of(files: &[(&str, Vec<u8>)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    folder
}

#[test]
fn the_first_jar_wins_but_services_come_from_all() {
    let service = "META-INF/services/p.Service";
    let path = class_path([
        zip(&[("p/A.class", "first"), (service, "p.One")]),
        zip(&[("p/A.class", "second"), ("B.class", ""), ("module-info.class", ""), (service, "p.Two")]),
    ]);
    assert_eq!(path.class_file("p/A").unwrap(), b"first");
    assert_eq!(path.class_names().collect::<Vec<_>>(), ["B", "p/A"]);
    assert_eq!(
        path.every_resource(|name| name == service, 5).map(|it| it.1).collect::<Vec<_>>(),
        [&b"p.One"[..], b"p.Two"]
    );
    assert_eq!(path.every_resource(|name| name == service, 4).count(), 0);
}

#[test]
fn versions_count_only_in_a_multi_release_jar() {
    for (manifest, expected) in [("multi-release: TRUE\n", "21"), ("Multi-Release: false\n", "base")] {
        let path = class_path([zip(&[
            ("meta-inf/manifest.mf", manifest),
            ("A.class", "base"),
            ("META-INF/versions/9/A.class", "9"),
            ("META-INF/versions/21/A.class", "21"),
            ("META-INF/versions/26/A.class", "26"),
        ])]);
        assert_eq!(path.class_file("A").unwrap(), expected.as_bytes());
        assert_eq!(path.class_names().collect::<Vec<_>>(), ["A"]);
    }
}

#[test]
fn reads_unusual_archives() {
    let entries = [("Ü.class", "bytes")];
    let with_script = [b"#!/bin/sh\nexec java -jar \"$0\"\n".to_vec(), zip(&entries)].concat();
    let zip64 = zip_with(SimpleFileOptions::DEFAULT.large_file(true), &entries);
    for bytes in [with_script, zip64] {
        assert_eq!(class_path([bytes]).class_file("Ü").unwrap(), b"bytes");
    }
}

#[test]
fn the_last_duplicate_entry_counts() {
    let mut bytes = zip(&[("A.class", "first"), ("B.class", "last")]);
    while let Some(at) = bytes.windows(7).position(|window| window == b"B.class") {
        bytes[at] = b'A';
    }
    assert_eq!(class_path([bytes]).class_file("A").unwrap(), b"last");
}

#[test]
fn manifests_add_jars_depth_first_and_once() {
    let naming = |urls: &str| zip(&[(MANIFEST, &format!("Class-Path: {urls}\n"))]);
    let folder = folder_of(&[
        ("app.jar", naming("lib/a%20b.jar missing.jar c.jar data data/")),
        ("lib/a b.jar", naming("../app.jar deep.jar more/ ../../absent/ /absent/")),
        ("lib/deep.jar", zip(&[])),
        ("c.jar", zip(&[])),
        ("data/r.txt", b"text".into()),
    ]);
    let path = ClassPath::open(&["app.jar", "c.jar"].map(|name| folder.path().join(name)), Outputs::default()).unwrap();
    let names: Vec<_> = path.jars().iter().map(Jar::name).collect();
    assert_eq!(names, ["app.jar", "a b.jar", "deep.jar", "c.jar"]);
    let outside = |place: &str| Outside(place.into());
    assert_eq!(path.manifests[0], [Carried(1), outside("missing.jar"), Carried(3), outside("data"), outside("data/")]);
    assert_eq!(
        path.manifests[1],
        [Carried(0), Carried(2), outside("lib/more/"), outside("../absent/"), outside("/absent/")]
    );
}

#[test]
fn a_wildcard_means_the_jars_of_a_folder() {
    let folder = folder_of(&[("b.jar", vec![]), ("a.JAR", vec![]), ("c.zip", vec![]), ("sub/d.jar", vec![])]);
    let paths = expand(folder.path().join("*").as_os_str()).unwrap();
    assert_eq!(paths, ["a.JAR", "b.jar"].map(|name| folder.path().join(name)));
}

#[test]
fn urls_resolve_against_the_jar() {
    let resolve = |url| places::resolve_url(Path::new("/a/b/app.jar"), url);
    assert_eq!(resolve("../lib/./x.jar").unwrap(), Path::new("/a/lib/x.jar"));
    assert_eq!(resolve("file:x.jar").unwrap(), Path::new("/a/b/x.jar"));
    assert_eq!(resolve("file:///x.jar").unwrap(), Path::new("/x.jar"));
    assert_eq!(resolve("other:x.jar"), None);
}

#[test]
fn a_written_jar_has_any_number_of_entries_and_a_copy_has_their_details() {
    for count in [1, 0xffff, 0x1_0001] {
        let mut writer = JarWriter::default();
        (1..count).for_each(|number| writer.add_folder(&format!("{number}/")).unwrap());
        writer.add_file("Ü.class", &b"bytes"[..], None).unwrap();
        let bytes = writer.finish().unwrap();
        let mut archive = zip::ZipArchive::new(Cursor::new(&bytes)).unwrap();
        assert_eq!(archive.len(), count);
        assert_eq!(std::io::read_to_string(archive.by_name("Ü.class").unwrap()).unwrap(), "bytes");
        assert!(class_path([bytes.clone()]).jars()[0].without(|_| false).unwrap() == bytes);
    }
}

#[test]
fn nested_folders_come_before_nested_jars_and_only_one_level_counts() {
    let class = |name| ClassWriter::new(Access::PUBLIC, name, "java/lang/Object").finish().unwrap();
    let archive = |entries: &[(&str, &[u8])]| {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, contents) in entries {
            writer.start_file(name, SimpleFileOptions::DEFAULT).unwrap();
            writer.write_all(contents).unwrap();
        }
        writer.finish().unwrap().into_inner()
    };
    let library = archive(&[("p/A.class", b"hidden"), ("p/B.class", b""), ("deep.jar", &zip(&[("Deep.class", "")]))]);
    let (own, outer) = (class("p/A"), class("q/Outer"));
    let entries =
        [("lib/a.jar", &library[..]), ("lib/junk.jar", b"junk"), ("own/p/A.class", &own), ("q/Outer.class", &outer)];
    let path = class_path([archive(&entries)]);
    assert_eq!(path.nested().class_names().collect::<Vec<_>>(), ["p/A", "p/B"]);
    assert_eq!(path.nested().class_file("p/A").unwrap(), own);
}
