//! Which classes extend which, for guessing the receivers of calls.
//!
//! These are only ever guesses, since more classes can be defined at run time. The JDK's share sees only the JDK's
//! classes, so that its code is the same in every program.

use std::sync::OnceLock;

use jaot_classfile::ClassFile;
use rustc_hash::FxHashMap;

use super::{Catalog, Class, Linked, Loader};

/// More subtypes than this say nothing useful about a receiver.
const MAX_SUBTYPES: usize = 24;

pub(super) struct Index {
    class_path: Group,
    nested: Group,
    /// Subtypes of a JDK class are sought in its own module only.
    modules: FxHashMap<&'static str, Group>,
}

#[derive(Default)]
struct Group {
    names: Vec<&'static str>,
    direct_subtypes: OnceLock<FxHashMap<String, Vec<&'static str>>>,
}

impl Group {
    fn direct_subtypes(&self, of: &str, read: impl Fn(&str) -> Option<&'static [u8]>) -> &[&'static str] {
        let index = self.direct_subtypes.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for &name in &self.names {
                let Some(Ok(file)) = read(name).map(ClassFile::parse) else { continue };
                for supertype in file.superclass.into_iter().chain(file.interfaces) {
                    index.entry(supertype.into_owned()).or_default().push(name);
                }
            }
            index
        });
        index.get(of).map_or(&[], Vec::as_slice)
    }
}

impl Catalog {
    /// The instantiable subtypes of `class`, itself included, as the code of `viewer` knows them; `None` if many.
    pub fn few_subtypes(&self, class: Class, viewer: Class) -> Option<Vec<Class>> {
        let mut found = vec![class];
        let mut visited = 0;
        while let Some(&next) = found.get(visited) {
            visited += 1;
            for name in self.direct_subtypes(next, viewer) {
                if found.len() > MAX_SUBTYPES {
                    return None;
                }
                found.extend(self.class_in_passing(name).filter(|subtype| !found.contains(subtype)));
            }
        }
        found.retain(|class| class.is_instantiable());
        Some(found)
    }

    fn direct_subtypes(&self, class: Class, viewer: Class) -> impl Iterator<Item = &'static str> {
        let (jdk, class_path) = (self.jdk, self.class_path);
        let index = self.subtypes.get_or_init(|| Index::new(self));
        let module = jdk.module_of_package(class.file().package()).map(|module| &index.modules[module]);
        let in_library = module.map(|group| group.direct_subtypes(class.name(), |name| jdk.class_file(name)));
        let in_application = (!viewer.is_library())
            .then(|| index.class_path.direct_subtypes(class.name(), |it| class_path.class_file(it)));
        let in_nested = (viewer.loader() == Loader::Adopter)
            .then(|| index.nested.direct_subtypes(class.name(), |it| class_path.nested().class_file(it)));
        in_library.into_iter().chain(in_application).chain(in_nested).flatten().copied()
    }
}

impl Index {
    fn new(catalog: &Catalog) -> Self {
        let jdk = catalog.jdk;
        let mut modules = FxHashMap::<_, Group>::default();
        for name in jdk.class_names() {
            if let Some(module) = name.rsplit_once('/').and_then(|(package, _)| jdk.module_of_package(package)) {
                modules.entry(module).or_default().names.push(name.leak());
            }
        }
        let mut class_path = Group { names: catalog.class_path.class_names().collect(), ..Group::default() };
        // The order of guesses must not depend on the order of any hash table.
        modules.values_mut().chain([&mut class_path]).for_each(|group| group.names.sort_unstable());
        let nested = Group { names: catalog.class_path.nested().class_names().collect(), ..Group::default() };
        Self { class_path, nested, modules }
    }
}
