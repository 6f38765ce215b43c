//! Signed jars. No class loader sees a compiled class, so the build makes the checks that one would.
//!
//! What counts as a signature, and as a broken one, is a long story of algorithms, dates and security properties. So
//! the JDK itself is asked, by running `Signatures.java`. A class that its loader might refuse is *withheld* from the
//! compiler: the executable's own class loader reads it, and throws where `java` does.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Result, anyhow, bail, ensure};
use jaot_classfile::{ClassFile, package_of};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ClassPath, class_name};
use crate::cache::{self, Key};
use crate::inputs::{Jar, Jdk};
use crate::scratch::Scratch;

const VERIFIER: &str = include_str!("Signatures.java");
const VERIFIER_OPTION: &str = "--add-exports=java.base/jdk.internal.access=ALL-UNNAMED";

impl ClassPath {
    /// Refuses the build if a class that `java` would refuse is the main class, or one that it leads to by name.
    pub fn check_signatures(&mut self, jdk: &Jdk, main_class: &str) -> Result<()> {
        let signed: Vec<_> = self.jars.iter().enumerate().filter(|(_, jar)| jar.has_signature_files()).collect();
        if signed.is_empty() {
            return Ok(());
        }
        let (mut signers, mut faults) = (FxHashMap::default(), BTreeMap::new());
        let report: Vec<_> = str::from_utf8(report(jdk, &signed)?)?.split('\0').collect();
        for &[jar, file, signed_by, fault] in report.as_chunks().0 {
            let (position, _) = signed[jar.parse::<usize>()?];
            // A class that an earlier jar hides is never loaded.
            let is_used = self.files.get(file).is_some_and(|it| it.jar == position);
            match class_name(file).filter(|_| is_used) {
                Some(class) if fault.is_empty() => _ = signers.insert(class, signed_by),
                Some(class) => _ = faults.insert(class, (position, fault)),
                None => {}
            }
        }

        let describe = |&(jar, fault): &(usize, &str)| {
            format!("the signature of {} does not hold ({})", self.jars[jar].name(), fault.escape_debug())
        };
        if let Some(class) = self.first_reached(main_class, &faults) {
            let cure = "get an unaltered jar, sign it again, or remove the signature files from its META-INF";
            bail!("{}, so Java refuses the class {}: {cure}", describe(&faults[class]), class.replace('/', "."));
        }
        let mut warned = FxHashSet::default();
        let warnings = faults.values().filter(|(jar, _)| warned.insert(*jar)).map(describe);
        let mut warnings: Vec<_> =
            warnings.map(|fault| fault + ", so using a class that it fails for throws SecurityException").collect();

        let sound = || self.files.keys().filter_map(|file| class_name(file)).filter(|it| !faults.contains_key(it));
        let mixed = packages_of_mixed_signers(sound().filter(|class| jdk.module_of_class(class).is_none()), &signers);
        warnings.extend(mixed.iter().map(|package| {
            let (package, outcome) = (package.replace('/', "."), "and using two that differ throws SecurityException");
            format!("the classes of the package {package:?} have different signers, so they are interpreted, {outcome}")
        }));
        self.withheld =
            sound().filter(|class| mixed.contains(package_of(class))).chain(faults.keys().copied()).collect();
        self.warnings.extend(warnings);
        Ok(())
    }

    /// The first of some classes that constant pools lead to, from `start`.
    fn first_reached<T>(&self, start: &str, targets: &BTreeMap<&'static str, T>) -> Option<&'static str> {
        let (mut seen, mut pending) = (FxHashSet::from_iter([start.to_owned()]), vec![start.to_owned()]);
        while let Some(name) = pending.pop().filter(|_| !targets.is_empty()) {
            if let Some((&target, _)) = targets.get_key_value(&*name) {
                return Some(target);
            }
            let Some(file) = self.class_file(&name).and_then(|bytes| ClassFile::parse(bytes).ok()) else { continue };
            let named = file.pool.entries().filter_map(|(index, _)| file.pool.class_name(index).ok());
            pending.extend(named.map(String::from).filter(|name| seen.insert(name.clone())));
        }
        None
    }
}

/// A loader holds every class of a package to the signers of the first that it defines.
fn packages_of_mixed_signers<'a>(
    classes: impl Iterator<Item = &'a str>,
    signers: &FxHashMap<&str, &str>,
) -> BTreeSet<&'a str> {
    let mut first = FxHashMap::default();
    let differs = |class: &&'a str| {
        let own = signers.get(class).copied().unwrap_or_default();
        *first.entry(package_of(class)).or_insert(own) != own
    };
    classes.filter(differs).map(package_of).collect()
}

/// What the verifier prints. Each jar's name is its index among these.
fn report(jdk: &Jdk, jars: &[(usize, &Jar)]) -> Result<&'static [u8]> {
    let hashes: Vec<_> = jars.iter().map(|(_, jar)| blake3::hash(jar.bytes())).collect();
    let home = jdk.host_home()?;
    let policy = ["release", "conf/security/java.security"].map(|name| fs::read(home.join(name)).unwrap_or_default());
    let key = Key::of(&(VERIFIER, jdk.fingerprint(), policy, hashes));
    cache::get_or_make(&format!("signatures/{key}"), || verify(jdk, jars))
}

/// The jars are only data to the JVM that this starts.
fn verify(jdk: &Jdk, jars: &[(usize, &Jar)]) -> Result<Vec<u8>> {
    let names: Vec<_> = (0..jars.len()).map(|index| index.to_string()).collect();
    let files = names.iter().map(String::as_str).zip(jars.iter().map(|(_, jar)| jar.bytes()));
    let scratch = Scratch::with_files(files.chain([("Signatures.java", VERIFIER.as_bytes())]))?;
    let mut command = jdk.java()?;
    let java = command.get_program().to_owned();
    let failure = |cause: &dyn std::fmt::Display| {
        anyhow!("cannot check the signed jars with {} ({cause}): name a whole JDK with --jdk", java.display())
    };
    let output = command.current_dir(scratch.path()).args([VERIFIER_OPTION, "Signatures.java"]).args(&names).output();
    let output = output.map_err(|error| failure(&error))?;
    ensure!(output.status.success(), failure(&String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("")));
    Ok(output.stdout)
}
