//! Where reachability starts: the main class, the first [guesses](crate::reflection), and the *seeds*.
//!
//! A seed is a method of the JDK that runs although no bytecode calls it, or a class whose instances no bytecode makes.
//! The runtime does that, or the JDK by name. `make seeds` measures which they are. One that the JDK lacks is
//! passed over. One that the list lacks is interpreted, and a closed world may lack the classes that it needs. So each
//! method that the runtime calls needs a test program that gets it called.

use jaot_abi::reflection::PROXY_CALLS;
use jaot_abi::snapshot::{MODULE_ADJUSTMENTS, MODULE_BOOTSTRAP, Object, Snapshot};
use rustc_hash::FxHashSet;

use super::{Reachability, areas, is_var_handle};
use crate::classes::{Catalog, Class, Linked, Method};
use crate::inputs::Jdk;
use crate::profile::Profile;

/// In place of a method's name, it stands for all static methods of the class.
pub const ALL_STATIC: &str = "*";

/// Each seed's class, and its method if it is one. The list has them as `java/lang/Thread.exit`.
pub fn recorded() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    let lines = include_str!("seeds.txt").lines();
    lines.map(|line| line.split_once('.').map_or((line, None), |(class, method)| (class, Some(method))))
}

/// Seeds get code in every executable, so they are only for the core of the JDK, and not for what analysis finds there.
pub fn may_be_seed(jdk: &Jdk, class: Class) -> bool {
    !areas::is_client(jdk, class) && !is_var_handle(class)
}

pub fn plant(catalog: &'static Catalog, snapshot: &Snapshot, main_class: &str, reachability: &mut Reachability) {
    for object in &snapshot.objects {
        if let Object::Plain { class, .. } = object {
            catalog.class(class).into_iter().for_each(|class| reachability.instantiate(class));
        }
    }
    // That class is jaot's own, and only an executable with compiled code has it.
    let seeds = recorded().chain([(PROXY_CALLS, Some(ALL_STATIC))]);
    // Nor does the runtime call these without a snapshot.
    let seeds = seeds.chain(MODULE_ADJUSTMENTS.map(|name| (MODULE_BOOTSTRAP, Some(name))));
    for (class, name) in seeds.filter_map(|(class, name)| Some((catalog.class(class)?, name))) {
        if matches!(name, None | Some("<init>")) {
            reachability.instantiate(class);
        }
        let is_named = |method: &Method| match name {
            Some(ALL_STATIC) => method.info().is_static(),
            name => name == Some(&method.info().name),
        };
        for method in class.declared_methods().filter(is_named) {
            reachability.call(method);
            if method.is_virtual() {
                reachability.call_virtually(method);
            }
        }
    }
    catalog.class(main_class).into_iter().flat_map(Linked::ancestry).for_each(|class| reachability.reflect(class));
    reachability.guess_at_start(main_class);
}

/// What the user asks for, through a profile or by naming classes to keep.
pub fn plant_requested(catalog: &Catalog, profile: Option<&Profile>, kept: &[String], reachability: &mut Reachability) {
    let interpreted = profile.into_iter().flat_map(|profile| &profile.interpreted);
    interpreted.filter(|it| areas::may_compile(catalog.jdk, it.class)).for_each(|&method| reachability.call(method));
    let kept = kept.iter().filter_map(|name| catalog.class(name));
    kept.filter(|&class| areas::may_compile(catalog.jdk, class)).for_each(|class| reachability.keep(class));
}

/// The methods that every run starts with.
pub fn start_up_methods(catalog: &Catalog, snapshot: &Snapshot) -> FxHashSet<Method> {
    let find = |(class, index): &(String, u16)| Some(Method { class: catalog.class(class)?, index: *index });
    snapshot.start_up.iter().filter_map(find).collect()
}
