//! Loading constraints (JVMS 5.3.4): two loaders whose classes share a descriptor must agree on the names in it.

use std::sync::Mutex;

use jaot_abi::linking::{self, Class as _};
use jaot_classfile::{FieldType, MethodType};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Class, Loader, Method, MethodExt, modules};
use crate::{Env, Result, Thrown};

/// Loaders that must mean one class by a name.
#[derive(Default)]
struct Group {
    loaders: FxHashSet<Loader>,
    /// Once any of them has it.
    class: Option<Class>,
}

/// The groups for each name. No loader is in two of them.
static GROUPS: Mutex<FxHashMap<String, Vec<Group>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

pub(super) fn forget_dead() {
    GROUPS.lock().unwrap().retain(|_, groups| {
        groups.retain_mut(|group| {
            group.loaders.retain(|loader| !loader.owner().is_dead());
            group.class.take_if(|class| class.owner().is_dead());
            group.loaders.len() > 1
        });
        !groups.is_empty()
    });
}

fn violation(env: &Env, detail: String) -> Thrown {
    env.throw("java/lang/LinkageError", format!("loader constraint violation: {detail}"))
}

/// The classes that a field's or a method's descriptor names, less those that only the JDK can define.
fn contestable_names(descriptor: &str) -> impl Iterator<Item = &str> {
    let in_method = MethodType::parse(descriptor).into_iter().flat_map(|it| it.parameters().chain(it.result));
    let element = |named| std::iter::successors(Some(named), |it: &FieldType| it.component()).last()?.class_name();
    in_method.chain(FieldType::parse(descriptor)).filter_map(element).filter(|name| !name.starts_with("java/"))
}

/// Joins the groups of two loaders, unless they already have different classes of this name.
fn constrain(name: &str, loaders: [Loader; 2]) -> bool {
    let mut table = GROUPS.lock().unwrap();
    let groups = table.entry(name.to_owned()).or_default();
    let is_affected = |group: &Group| loaders.iter().any(|loader| group.loaders.contains(loader));
    let agreed = groups.iter().filter(|group| is_affected(group)).filter_map(|group| group.class);
    let classes: Vec<_> = agreed.chain(loaders.iter().filter_map(|loader| loader.find_loaded(name))).collect();
    if classes.iter().any(|&class| class != classes[0]) {
        return false;
    }
    let mut parts: Vec<_> = groups.extract_if(.., |group| is_affected(group)).collect();
    parts.sort_by_key(|group| group.loaders.len());
    let mut joined = parts.pop().unwrap_or_default();
    joined.loaders.extend(parts.into_iter().flat_map(|group| group.loaders).chain(loaders));
    groups.push(Group { class: classes.first().copied(), ..joined });
    true
}

impl Loader {
    /// Like [`Loader::record`], but throws if a loader that must agree with this one has another class of the name.
    pub(super) fn record_consistently(self, env: &Env, class: Class) -> Result<Class> {
        let mut table = GROUPS.lock().unwrap();
        let group = table.get_mut(class.name()).into_iter().flatten().find(|group| group.loaders.contains(&self));
        let agreed = group.filter(|_| self.recorded(class.name()).is_none()).map(|it| *it.class.get_or_insert(class));
        let Some(rival) = agreed.filter(|&agreed| agreed != class) else { return Ok(self.record(class)) };
        drop(table);
        let (loader, place) = (self.describe(), modules::locate(rival));
        Err(violation(env, format!("loader {loader} cannot have a second class named {class} ({place})")))
    }
}

impl Class {
    /// Makes the loaders of this class and of `owner` agree on the descriptor of a member that both use.
    pub(super) fn share_descriptor(
        self,
        env: &Env,
        owner: Class,
        descriptor: &str,
        describe: impl FnOnce() -> String,
    ) -> Result<()> {
        let loaders = [self.loader(), owner.loader()];
        // The built-in loaders delegate by package, so they cannot disagree.
        if loaders[0] == loaders[1] || loaders.iter().all(|loader| loader.is_built_in()) {
            return Ok(());
        }
        let Some(name) = contestable_names(descriptor).find(|name| !constrain(name, loaders)) else { return Ok(()) };
        let (name, member, place) = (name.replace('/', "."), describe(), modules::locate_both(self, owner));
        Err(violation(env, format!("{self} and {owner} mean different classes by {name} in {member} ({place})")))
    }

    /// Imposes the constraints between each method that this class selects and those that it overrides (JVMS 5.4.2).
    pub(super) fn constrain_overriding(self, env: &Env) -> Result<()> {
        let inherited =
            self.superclass().into_iter().flat_map(|superclass| superclass.dispatch().vtable.iter().copied());
        let promised = self.dispatch().interfaces.iter().flat_map(|&interface| linking::interface_methods(interface));
        let is_contestable = |method: &Method| contestable_names(&method.info().descriptor).next().is_some();
        for overridden in inherited.chain(promised).filter(|_| !self.file().is_interface()).filter(is_contestable) {
            if let Ok(selected) = linking::select(self, overridden) {
                let describe = || format!("the overriding method '{}'", selected.describe());
                selected.class.share_descriptor(env, overridden.class, &overridden.info().descriptor, describe)?;
            }
        }
        Ok(())
    }
}
