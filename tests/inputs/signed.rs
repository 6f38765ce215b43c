//! Signed jars, sound and altered.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::Inputs;
use crate::support::process::{BUILD_LIMIT, RUN_LIMIT, isolated, run};
use crate::support::{self, jaot, jdk};

const MANIFEST: &str = "META-INF/MANIFEST.MF";
const USED: &str = "signed/Main$Used.class";
const SPARE: &str = "signed/Spare.class";
const NEWER_USED: &str = "META-INF/versions/21/signed/Main$Used.class";

type Files = BTreeMap<String, Vec<u8>>;

/// Has `plain.jar`, of the fixture `signed`, and a key.
fn with_key(prepare: impl FnOnce(&Inputs)) -> Inputs {
    let inputs = Inputs::new();
    inputs.classes("signed", "classes");
    prepare(&inputs);
    inputs.jar(
        "classes",
        &["Main-Class: signed.Main", "Multi-Release: true", "Class-Path: /absent/a.jar"],
        "plain.jar",
    );
    inputs.use_key("keytool", "-genkeypair -keyalg RSA -keysize 2048 -alias key -dname CN=Signer");
    inputs
}

impl Inputs {
    pub fn use_key(&self, tool: &str, arguments: &str) {
        let mut command = jdk::tool(tool);
        command.current_dir(&self.0).args(["-keystore", "keys", "-storepass", "for-tests"]);
        run(command.args(arguments.split_whitespace()), BUILD_LIMIT).expect_success();
    }

    fn signed(&self, jar: &str, options: &str) -> Files {
        self.use_key("jarsigner", &format!("{options} -signedjar signed.jar {jar} key"));
        let mut archive = ZipArchive::new(fs::File::open(self.path("signed.jar")).unwrap()).unwrap();
        let count = archive.len();
        let read = |index| {
            let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
            entry.read_to_end(&mut bytes).unwrap();
            (String::from_utf8(entry.name_raw().into()).unwrap(), bytes)
        };
        (0..count).map(read).collect()
    }

    /// Writes `app.jar`.
    fn pack(&self, files: &Files, change: impl FnOnce(&mut Files)) {
        let (mut files, mut writer) = (files.clone(), ZipWriter::new(Cursor::new(Vec::new())));
        change(&mut files);
        for (name, bytes) in files.iter().filter(|(name, _)| !name.ends_with('/')) {
            writer.start_file(name, SimpleFileOptions::DEFAULT).unwrap();
            writer.write_all(bytes).unwrap();
        }
        support::write(&self.path("app.jar"), writer.finish().unwrap().into_inner());
    }

    /// `java` must refuse to run `app.jar`, and the build must give its reason.
    #[track_caller]
    fn both_refuse(&self, reason: &str) {
        let java = run(jdk::tool("java").arg("-jar").arg(self.path("app.jar")), RUN_LIMIT);
        assert!(!java.status.success() && java.stderr.contains(reason), "{java:?}");
        let build = run(jaot::command().current_dir(&self.0).args(["build", "app.jar", "-o", "refused"]), BUILD_LIMIT);
        assert!(
            build.stderr.starts_with("error: the signature of app.jar") && build.stderr.contains(reason),
            "{build:?}"
        );
        assert!(!build.status.success() && !self.path("refused").exists());
    }

    /// The executable must do what `java` does, which is to print `outcome`. Gives the build's warnings.
    #[track_caller]
    fn both_run(&self, classes: &[&str], outcome: &str) -> String {
        let java = run(jdk::tool("java").arg("-jar").arg(self.path("app.jar")).args(classes), RUN_LIMIT);
        assert!(java.stdout.contains(outcome), "{java:?}");
        let warnings = self.build_in("", &["app.jar"]);
        assert_eq!(run(isolated(self.path("app")).args(classes), RUN_LIMIT), java);
        warnings
    }
}

fn replace(files: &mut Files, name: &str, old: &str, new: &str) {
    let bytes = files.get_mut(name).unwrap();
    let start = memchr::memmem::find(bytes, old.as_bytes()).unwrap();
    bytes.splice(start..start + old.len(), new.bytes());
}

fn alter(files: &mut Files, class: &str) {
    replace(files, class, "genuine", "altered");
}

#[test]
fn an_altered_jar_that_java_refuses_is_not_built() {
    let inputs = with_key(|_| ());
    let files = inputs.signed("plain.jar", "");
    inputs.pack(&files, |files| alter(files, USED));
    inputs.both_refuse("digest error for signed/Main$Used.class");
    inputs.pack(&files, |files| replace(files, MANIFEST, "Multi-Release: true", "Multi-Release: TRUE"));
    inputs.both_refuse("Invalid signature file digest for Manifest main attributes");
    inputs.pack(&files, |files| replace(files, "META-INF/KEY.SF", "Created-By", "Altered-By"));
    inputs.both_refuse("cannot verify signature block file META-INF/KEY");
    inputs.pack(&files, |files| *files.get_mut("META-INF/KEY.RSA").unwrap().last_mut().unwrap() ^= 1);
    inputs.both_refuse("cannot verify signature block file META-INF/KEY");
    inputs.pack(&files, |files| files.get_mut(MANIFEST).unwrap().extend(b"Name: signed/\r\nSealed: false\r\n\r\n"));
    inputs.both_refuse("Untrusted manifest entry: signed/");

    // Each digest is right for the altered class, as far as the signature file, and then as far as its block.
    inputs.pack(&files, |files| alter(files, USED));
    let forged = inputs.signed("app.jar", "-sigfile OTHER");
    inputs.pack(&forged, |files| files.retain(|name, _| !name.contains("OTHER")));
    inputs.both_refuse("signature file digest for signed/Main$Used.class");
    inputs.pack(&forged, |files| {
        files.insert("META-INF/KEY.SF".into(), files["META-INF/OTHER.SF"].clone());
        files.retain(|name, _| !name.contains("OTHER"));
    });
    inputs.both_refuse("cannot verify signature block file META-INF/KEY");
}

#[test]
fn a_class_that_only_reflection_reaches_is_refused_when_it_is_used() {
    let inputs = with_key(|_| ());
    let files = inputs.signed("plain.jar", "");
    inputs.pack(&files, |_| ());
    assert_eq!(inputs.both_run(&["signed.Spare"], "used: genuine true\nspare: genuine"), "");
    inputs.pack(&files, |files| alter(files, SPARE));
    assert!(inputs.both_run(&["signed.Spare"], "digest error for signed/Spare.class").contains("does not hold"));
}

#[test]
fn an_unsigned_addition_may_not_join_a_signed_package() {
    let inputs = with_key(|inputs| fs::rename(inputs.path("classes").join(SPARE), inputs.path("spare")).unwrap());
    let (files, spare) = (inputs.signed("plain.jar", ""), fs::read(inputs.path("spare")).unwrap());
    inputs.pack(&files, |files| _ = files.insert(SPARE.into(), spare.clone()));
    assert!(inputs.both_run(&["signed.Spare"], "signer information does not match").contains("different signers"));
    inputs.pack(&files, |files| {
        files.insert("adding/Spare.class".into(), spare);
        replace(files, "adding/Spare.class", "signed/Spare", "adding/Spare");
    });
    assert_eq!(inputs.both_run(&["adding.Spare"], "spare: genuine"), "");
}

#[test]
fn in_a_multi_release_jar_the_version_that_is_used_counts() {
    let inputs = with_key(|inputs| {
        support::write(&inputs.path("classes").join(NEWER_USED), fs::read(inputs.path("classes").join(USED)).unwrap());
    });
    let files = inputs.signed("plain.jar", "");
    inputs.pack(&files, |files| alter(files, NEWER_USED));
    inputs.both_refuse("digest error for META-INF/versions/21/signed/Main$Used.class");
    inputs.pack(&files, |files| alter(files, USED));
    assert_eq!(inputs.both_run(&[], "used: genuine true"), "");
}

#[test]
fn a_signature_that_java_ignores_binds_nothing() {
    let inputs = with_key(|_| ());
    inputs.pack(&inputs.signed("plain.jar", "-digestalg SHA-1 -sigalg SHA1withRSA"), |files| alter(files, USED));
    assert_eq!(inputs.both_run(&[], "used: altered false"), "");
    inputs.pack(&inputs.signed("plain.jar", ""), |files| {
        alter(files, USED);
        files.insert("META-INF/KEY.RSA".into(), b"no signature block".into());
    });
    assert_eq!(inputs.both_run(&[], "used: altered false"), "");
}
