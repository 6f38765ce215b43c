use jaot_jar::{Budget, Jar, Manifest};

/// Takes the bytes as a manifest, and as a jar. An entry has the size that was checked against the limits, and a copy
/// has the same classes.
pub fn jar(bytes: &[u8]) -> bool {
    if let Ok(manifest) = Manifest::parse(bytes) {
        assert!(manifest.values().all(|value| !value.contains(['\r', '\n'])));
    }
    let Ok(jar) = Jar::open(String::new(), bytes, &mut Budget::default()) else { return false };
    for entry in jar.files().chain(jar.folder("p/").files()) {
        assert!(entry.read().ok().is_none_or(|contents| contents.len() as u64 == entry.size));
    }
    if let Ok(bytes) = jar.without(|_| false) {
        let copy = Jar::open(String::new(), &bytes, &mut Budget::default()).expect("the copy is a jar");
        assert_eq!(copy.manifest().get("Main-Class"), jar.manifest().get("Main-Class"));
        assert_eq!(classes(&copy), classes(&jar));
    }
    true
}

fn classes<'a>(jar: &Jar<'a>) -> Vec<(&'a str, Option<Vec<u8>>)> {
    let classes = jar.files().filter(|entry| entry.name.ends_with(".class"));
    classes.map(|entry| (entry.name, entry.read().ok().map(Vec::from))).collect()
}
