//! Loading constraints (JVMS 5.3.4): two loaders whose classes share a descriptor must agree on the names in it.

use std::sync::Mutex;

use jaot_abi::linking::{self, Class as _};
use jaot_classfile::{FieldType, MethodType};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Class, Loader, Method, MethodExt, modules};
use crate::{Env, Result, Thrown};

/// Loaders that must mean one class by a name.
#[derive(Default)]
struct Group {
    loaders: Vec<Loader>,
    /// Once any of them has it.
    class: Option<Class>,
}

/// The groups for one name. No loader is in two of them.
#[derive(Default)]
struct Partition {
    /// One that has been joined to another is left empty.
    groups: Vec<Group>,
    positions: FxHashMap<Loader, usize>,
}

impl Partition {
    fn group_of(&mut self, loader: Loader) -> Option<&mut Group> {
        Some(&mut self.groups[*self.positions.get(&loader)?])
    }

    fn add(&mut self, group: Group) -> usize {
        self.positions.extend(group.loaders.iter().map(|&loader| (loader, self.groups.len())));
        self.groups.push(group);
        self.groups.len() - 1
    }

    /// Puts two loaders in one group, by moving the members of the smaller.
    fn join(&mut self, loaders: [Loader; 2]) -> &mut Group {
        let mut positions = loaders.map(|loader| {
            let position = self.positions.get(&loader).copied();
            position.unwrap_or_else(|| self.add(Group { loaders: vec![loader], class: None }))
        });
        positions.sort_by_key(|&position| self.groups[position].loaders.len());
        let [smaller, larger] = positions;
        if smaller != larger {
            let moved = std::mem::take(&mut self.groups[smaller]).loaders;
            self.positions.extend(moved.iter().map(|&loader| (loader, larger)));
            self.groups[larger].loaders.extend(moved);
        }
        &mut self.groups[larger]
    }
}

static PARTITIONS: Mutex<FxHashMap<String, Partition>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

pub fn forget_dead() {
    PARTITIONS.lock().unwrap().retain(|_, partition| {
        for mut group in std::mem::take(partition).groups {
            group.loaders.retain(|loader| !loader.owner().is_dead());
            group.class.take_if(|class| class.owner().is_dead());
            if group.loaders.len() > 1 {
                partition.add(group);
            }
        }
        !partition.groups.is_empty()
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
    let mut table = PARTITIONS.lock().unwrap();
    let partition = table.entry(name.to_owned()).or_default();
    let agreed = loaders.iter().filter_map(|&loader| partition.group_of(loader)?.class);
    let classes: Vec<_> = agreed.chain(loaders.iter().filter_map(|loader| loader.find_loaded(name))).collect();
    if classes.iter().any(|&class| class != classes[0]) {
        return false;
    }
    partition.join(loaders).class = classes.first().copied();
    true
}

impl Loader {
    /// Like [`Loader::record`], but throws if a loader that must agree with this one has another class of the name.
    pub(super) fn record_consistently(self, env: &Env, class: Class) -> Result<Class> {
        let mut table = PARTITIONS.lock().unwrap();
        let group = table.get_mut(class.name()).and_then(|partition| partition.group_of(self));
        let agreed = group.filter(|_| self.recorded(class.name()).is_none()).map(|it| *it.class.get_or_insert(class));
        let Some(rival) = agreed.filter(|&agreed| agreed != class) else { return Ok(self.record(class)) };
        drop(table);
        let (loader, place) = (self.describe(env), modules::locate(env, rival));
        Err(violation(env, format!("loader {loader} cannot have a second class named {class} ({place})")))
    }
}

impl Class {
    /// Whether the loaders of this class and of `owner` could disagree on a descriptor. The built-in ones delegate by
    /// package, so they cannot.
    pub(super) fn needs_constraints(self, owner: Class, descriptor: &str) -> bool {
        let (one, other) = (self.loader(), owner.loader());
        one != other && !(one.is_built_in() && other.is_built_in()) && contestable_names(descriptor).next().is_some()
    }

    /// Makes the loaders of this class and of `owner` agree on the descriptor of a member that both use.
    pub(super) fn share_descriptor(
        self,
        env: &Env,
        owner: Class,
        descriptor: &str,
        describe: impl FnOnce() -> String,
    ) -> Result<()> {
        if !self.needs_constraints(owner, descriptor) {
            return Ok(());
        }
        let loaders = [self.loader(), owner.loader()];
        let Some(name) = contestable_names(descriptor).find(|name| !constrain(name, loaders)) else { return Ok(()) };
        let (name, member, place) = (name.replace('/', "."), describe(), modules::locate_both(env, self, owner));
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
