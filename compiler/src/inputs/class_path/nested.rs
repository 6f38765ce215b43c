//! Jars and class folders within the jars of the class path, which only a loader of the application's own can find.

use jaot_classfile::ClassFile;
use rustc_hash::FxHashSet;

use super::{ClassPath, Jar, MAX_TOTAL_SIZE, class_name};
use crate::inputs::jar::{MAX_ENTRIES, MAX_SIZE_OF_CLASSES};

/// A jar with more class folders than this is no launcher's.
const MAX_FOLDERS: usize = 16;

impl ClassPath {
    /// A guess at the class path of such a loader: the folders, then the jars. Any that cannot be read is left out.
    /// The jars share the limits of a single one, and those beyond them are left out too.
    pub fn nested(&self) -> &Self {
        self.nested.get_or_init(|| {
            let mut room = MAX_TOTAL_SIZE as usize;
            let archives = self.jars.iter().flat_map(archives_in).map_while(|(name, bytes)| {
                room = room.checked_sub(bytes.len())?;
                Some(Jar::new(name.into(), bytes))
            });
            let (mut entries, mut size) = (0, 0);
            let archives = archives.flatten().take_while(|jar| {
                let extent = jar.extent();
                (entries, size) = (entries + extent.0, size + extent.1);
                entries <= MAX_ENTRIES && size <= MAX_SIZE_OF_CLASSES
            });
            Box::new(Self::of(self.jars.iter().flat_map(class_folders_in).chain(archives).collect()))
        })
    }
}

fn archives_in(jar: &Jar) -> impl Iterator<Item = (&str, Vec<u8>)> {
    let archives = jar.files().into_iter().filter(|(_, name)| name.ends_with(".jar"));
    archives.filter_map(|(index, name)| Some((name, jar.read(index).ok()?)))
}

/// A class folder shows in a class whose path has more before it than its package. One class speaks for its package.
fn class_folders_in(jar: &Jar) -> Vec<Jar> {
    let (mut packages, mut roots) = (FxHashSet::default(), FxHashSet::default());
    let root_of = |(index, file)| {
        let path = class_name(file).filter(|path| path.rsplit_once('/').is_some_and(|it| packages.insert(it.0)))?;
        let bytes = jar.read(index).ok()?;
        path.strip_suffix(&*ClassFile::parse(&bytes).ok()?.name).filter(|root| root.ends_with('/'))
    };
    jar.files()
        .into_iter()
        .filter_map(root_of)
        .filter(|&root| roots.insert(root))
        .take(MAX_FOLDERS)
        .map(|it| jar.folder(it))
        .collect()
}
