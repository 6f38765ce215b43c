//! What a build says, and the commands around it.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use jaot_abi::processor::Processor;

use crate::project::{CLASSES, MANIFEST, Project, says, zip};
use crate::support::jdk;
use crate::support::process::{BUILD_LIMIT, Conversation, new_terminal, run};

#[test]
fn a_build_tells_its_stages_and_sums_up_unless_it_is_quiet() {
    let project = Project::new();
    let text = says(&mut project.command("app.jar"));
    let stages: Vec<_> = text.lines().filter_map(|line| Some(line.split_once(" s] ")?.1)).collect();
    assert_eq!(stages, ["Reading the inputs", "Preparing the JDK", "Linking"]);
    let size = format!("  {:.1} MB (code 0 B, ", project.read("app").len() as f64 / 1e6);
    assert!(text.contains("\nBuilt app in ") && text.contains(&size) && !text.contains(['\r', '\x1b']), "{text}");
    assert_eq!(says(&mut project.command("app.jar --quiet")), "");
}

#[test]
fn on_a_terminal_the_stages_share_a_line_that_the_summary_replaces() {
    let (project, (user, terminal)) = (Project::new(), new_terminal());
    let mut build = Conversation::start(project.command("app.jar").env("TERM", "xterm").stdout(terminal), user);
    let text = build.read_until("Built app in ");
    assert!(text.contains(" Reading the inputs ") && !text.contains('\n'), "{text:?}");
    assert!(text.ends_with("\r\x1b[2KBuilt app in "), "{text:?}");
}

#[test]
fn the_report_accounts_for_every_byte_and_keeps_names_as_data() {
    let folder = "</script><img src=x>";
    let jar =
        zip(&[(MANIFEST, b"Main-Class: Plain\n"), ("Plain.class", &CLASSES["Plain"]), (&format!("{folder}/a"), b"a")]);
    let project = Project::new().with("app.jar", &jar);
    says(&mut project.jaot("build app.jar --report"));
    let page = String::from_utf8(project.read("app.html")).unwrap();
    assert!(!page.contains("<img") && !page.contains("://"));

    let data = page.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0;
    let root = &serde_json::from_str::<serde_json::Value>(data).unwrap()[1];
    let (own, base) = (&root["parts"]["app.jar"], &root["parts"]["java.base"]);
    assert_eq!(root["size"], project.read("app").len());
    assert_eq!(own["size"].as_u64().unwrap() - own["code"].as_u64().unwrap(), jar.len() as u64);
    assert!(own["parts"][folder.replace('/', ".")].is_object(), "{own}");
    assert!(own["parts"]["(no package)"]["parts"]["Plain"]["code"].as_u64() > Some(0), "{own}");
    assert!(base["parts"]["java.lang"]["parts"]["String"]["code"].as_u64() > Some(1000));

    project.builds("app.jar --report other.html");
    assert!(project.path("other.html").exists());
    Project::new().refuses("--report app.jar", "app.jar cannot be the report", "ends in .html");
}

#[test]
fn inspect_tells_what_an_executable_was_made_from() {
    let project = Project::new();
    project.builds("app.jar -Xmx9m");
    let text = says(&mut project.jaot("inspect app"));
    let digest = says(Command::new("sha256sum").arg(project.path("app.jar")));
    let release = fs::read_to_string(jdk::home().join("release")).unwrap();
    let jdk_version = release.lines().find_map(|line| line.strip_prefix("JAVA_RUNTIME_VERSION=")).unwrap();
    let version = says(&mut project.jaot("--version"));
    for part in
        [&version["jaot".len()..], jdk_version.trim_matches('"'), " Plain\n", " -Xmx9m\n", " app.jar, ", &digest[..64]]
    {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
    let refusal = run(&mut project.jaot("inspect app.jar"), BUILD_LIMIT);
    assert!(refusal.stderr.contains("app.jar is not an executable that this jaot can read"), "{refusal:?}");
}

#[test]
fn inspect_gives_the_notices_of_what_is_in_an_executable() {
    let project = Project::new();
    let notices = |options: &str| {
        project.builds(&format!("app.jar {options}"));
        says(&mut project.jaot("inspect app --show notices"))
    };
    let (dynamic, fixed) = (notices("--modules java.base"), notices("--modules java.xml --static"));
    for part in ["JDK: legal/java.base/LICENSE\n", "zlib/LICENSE\n", "zstd/LICENSE\n", "\nRust's standard", "\nlibgcc"]
    {
        assert!(dynamic.contains(part) && fixed.contains(part), "no {part:?}");
    }
    for part in ["JDK: legal/java.xml/xerces.md\n", "=\nglibc"] {
        assert!(!dynamic.contains(part) && fixed.contains(part), "{part:?}");
    }

    // Another JDK's notices might be the wrong ones.
    let project = project.with("other/release", "JAVA_VERSION=\"25\"\n");
    symlink(jdk::home().join("lib"), project.path("other/lib")).unwrap();
    let refusal = run(&mut project.jaot("inspect app --show notices --jdk other"), BUILD_LIMIT);
    assert!(refusal.stderr.contains("app was made from another JDK"), "{refusal:?}");
}

#[test]
fn why_gives_the_chain_from_a_root() {
    let source = "class Main {
        public static void main(String[] args) { if (args.length > 0) Sums.deep(args.length); }
        static void unused() {}
    }
    class Sums {
        static int deep(int n) { return n > 0 ? deep(n - 1) + deep(n - 2) : leaf(n); }
        static int leaf(int n) { new java.util.zip.Adler32().update(new byte[n], 0, 1); return n; }
    }";
    let project = Project::new().with("sources/Main.java", source);
    jdk::javac(&project.path("sources"), &project.path("classes"));
    let why = |name| says(&mut project.jaot(&format!("why -cp classes --main-class Main {name}")));
    let from_main = "Sums.deep(I)I\n  is needed by Main.main([Ljava/lang/String;)V\n  which starts the program\n";
    assert_eq!(why("Sums.deep"), from_main);
    let chain = why("java.util.zip.Adler32");
    assert!(chain.starts_with("java.util.zip.Adler32.") && chain.ends_with("which starts the program\n"), "{chain}");
    assert_eq!(why("Main.unused"), "Main.unused()V\n  which reflection may call\n");
    assert!(why("java.sql.Timestamp").contains("has no code of its own"));
}

#[test]
fn doctor_names_every_fault() {
    let project = Project::new().with("old/release", "JAVA_VERSION=\"17.0.2\"\n");
    let findings = says(&mut project.jaot("doctor"));
    assert!(findings.ends_with("an executable links and starts\n"));
    assert!(Processor::ALL.iter().all(|processor| findings.contains(processor.target())), "{findings}");
    let outcome = run(project.jaot("doctor --jdk old").env("PATH", "").env("JAOT_CACHE", "app.jar"), BUILD_LIMIT);
    assert_eq!(outcome.status.code(), Some(1));
    let faults: Vec<_> = outcome.stdout.lines().filter(|line| line.starts_with("FAULT")).collect();
    let causes = ["which is a JDK 17", "no `ld.lld` on the path", "cannot write to the cache"];
    assert!(faults.len() == 3 && faults.iter().zip(causes).all(|(fault, cause)| fault.contains(cause)), "{outcome:?}");
}

#[test]
fn bash_completes_options() {
    let project = Project::new();
    let script = says(&mut project.jaot("completions bash"));
    let complete = "COMP_WORDS=(jaot build --sta) COMP_CWORD=2; _jaot jaot --sta build; echo ${COMPREPLY[*]}";
    assert_eq!(says(Command::new("bash").arg("-c").arg(script + complete)), "--static\n");
}
