//! What one pass over every class file of the application shows, reachable or not.

use indexmap::IndexSet;
use jaot_classfile::{ClassFile, Constant};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::inputs::ClassPath;

pub struct Survey {
    /// The classes whose constructors no other class calls, in order of name.
    pub unconstructed: Vec<&'static str>,
    /// For each annotation, the classes that have it on themselves or on a method.
    annotated: FxHashMap<String, Vec<&'static str>>,
}

struct Facts {
    constructs: Vec<String>,
    annotations: FxHashSet<String>,
}

impl Survey {
    pub fn take(class_paths: [&'static ClassPath; 2]) -> Self {
        let classes: Vec<_> = class_paths.iter().flat_map(|it| it.class_names().map(move |name| (it, name))).collect();
        let read = |&(class_path, name): &(&&ClassPath, &'static str)| {
            Some((name, Facts::of(&ClassFile::parse(class_path.class_file(name)?).ok()?)))
        };
        let (mut unconstructed, mut constructed) = (Vec::new(), FxHashSet::default());
        let mut annotated = FxHashMap::<_, Vec<_>>::default();
        for (name, facts) in classes.par_iter().filter_map(read).collect::<Vec<_>>() {
            unconstructed.push(name);
            constructed.extend(facts.constructs);
            facts.annotations.into_iter().for_each(|annotation| annotated.entry(annotation).or_default().push(name));
        }
        unconstructed.retain(|&name| !constructed.contains(name));
        unconstructed.sort_unstable();
        Self { unconstructed, annotated }
    }

    /// The classes that carry an annotation, be it through other annotations.
    pub fn carriers(&self, annotation: &str) -> IndexSet<&'static str, FxBuildHasher> {
        let direct = |annotation: &str| self.annotated.get(annotation).into_iter().flatten().copied();
        let mut found: IndexSet<_, _> = direct(annotation).collect();
        let mut visited = 0;
        while let Some(&next) = found.get_index(visited) {
            visited += 1;
            found.extend(direct(next));
        }
        found
    }
}

impl Facts {
    fn of(file: &ClassFile) -> Self {
        let pool = &file.pool;
        let methods = pool.entries().filter(|(_, constant)| matches!(constant, Constant::Method { .. }));
        let called = methods.filter_map(|(index, _)| pool.member(index).ok());
        let constructs = called.filter(|it| it.name == "<init>" && it.class != file.name).map(|it| it.class.into());
        let annotated = file.methods.iter().map(|method| method.attributes).chain([file.attributes]);
        let annotations = annotated.flat_map(|attributes| attributes.annotations(pool)).map(String::from);
        Self { constructs: constructs.collect(), annotations: annotations.collect() }
    }
}
