//! Jars and class folders within the jars of the class path, which only a loader of the application's own can find.

use jaot_classfile::ClassFile;
use jaot_jar::{Budget, Entry};
use rustc_hash::FxHashSet;

use super::{ClassPath, Jar, class_name, leak, within};

/// A jar with more class folders than this is no launcher's.
const MAX_FOLDERS: usize = 16;

/// How many bytes of nested jars are inflated. Those that are stored, as Spring Boot's are, are read in place.
const MAX_INFLATED_SIZE: u64 = 256 << 20;

impl ClassPath {
    /// A guess at the class path of such a loader: the folders, then the jars. Any that cannot be read is left out.
    /// The jars have the limits of a class path, and those beyond them are left out too.
    pub fn nested(&self) -> &Self {
        self.nested.get_or_init(|| {
            let archives = self.jars.iter().flat_map(Jar::files).filter(|entry| entry.name.ends_with(".jar"));
            let (mut room, mut budget) = (MAX_INFLATED_SIZE, Budget::default());
            let archives = archives.filter(|entry| entry.is_stored() || within(&mut room, entry));
            let archives = archives.filter_map(|it| Jar::open(it.name.into(), leak(it.read().ok()?), &mut budget).ok());
            let jars: Vec<_> = self.jars.iter().flat_map(class_folders_in).chain(archives).collect();
            let searched = jars.len();
            Box::new(Self::of(jars, searched))
        })
    }
}

/// A class folder shows in a class whose path has more before it than its package. One class speaks for its package.
fn class_folders_in(jar: &Jar) -> Vec<Jar> {
    let (mut packages, mut roots) = (FxHashSet::default(), FxHashSet::default());
    let root_of = |entry: Entry<'static>| {
        let path =
            class_name(entry.name).filter(|path| path.rsplit_once('/').is_some_and(|it| packages.insert(it.0)))?;
        let bytes = entry.read().ok()?;
        path.strip_suffix(&*ClassFile::parse(&bytes).ok()?.name).filter(|root| root.ends_with('/'))
    };
    let roots = jar.files().filter_map(root_of).filter(|&root| roots.insert(root));
    roots.take(MAX_FOLDERS).map(|root| jar.folder(root)).collect()
}
