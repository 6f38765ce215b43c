//! The limit on inheritance. Loading, verifying and initialising a class all recurse through its supertypes.

use std::borrow::Cow;

use anyhow::{Result, bail};
use jaot_classfile::ClassFile;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ClassPath;

/// How many of the application's classes and interfaces may lie on one path to `Object`.
const MAX_DEPTH: usize = 256;

impl ClassPath {
    /// Peels the hierarchy from the top, a level at a time. What stays is too deep, or inherits from a cycle. A few of
    /// the latter do no harm, and are for the runtime to refuse.
    pub fn check_depth(&self) -> Result<()> {
        let supertypes = |name| {
            let class = ClassFile::parse(self.class_file(name).or_else(|| self.nested().class_file(name))?).ok()?;
            Some((name, class.superclass.into_iter().chain(class.interfaces).collect()))
        };
        let names: Vec<_> = self.class_names().chain(self.nested().class_names()).collect();
        let mut left: FxHashMap<&str, Vec<Cow<str>>> = names.into_par_iter().filter_map(supertypes).collect();
        for depth in 0.. {
            let top = left.iter().filter(|(_, supertypes)| supertypes.iter().all(|it| !left.contains_key(&**it)));
            let top: FxHashSet<_> = top.map(|(&name, _)| name).collect();
            match left.keys().min() {
                _ if top.is_empty() && left.len() <= MAX_DEPTH => break,
                Some(name) if top.is_empty() || depth == MAX_DEPTH => {
                    bail!(
                        "{} is over the limit of {MAX_DEPTH} levels of inheritance: remove it",
                        name.replace('/', ".")
                    )
                }
                _ => left.retain(|name, _| !top.contains(name)),
            }
        }
        Ok(())
    }
}
