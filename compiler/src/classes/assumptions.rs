//! What the application's code takes for granted.
//!
//! The loader of nested classes is the application's own, so what it makes of a name is only a guess. Every such guess that
//! goes into a function is noted, for the runtime to check at the function's [gate](jaot_abi::image::Gate). So are the
//! names of the class path's own classes, for the [few runs](jaot_abi::image::ClassPathGate) that may change those.

use std::cell::RefCell;

use super::{Class, Linked, Loader, Method};

thread_local! {
    static ASSUMED: RefCell<Vec<Class>> = const { RefCell::new(Vec::new()) };
}

/// Notes that a name in `from` was taken to mean `class`.
pub(super) fn note(from: Class, class: Option<Class>) {
    if !from.is_library() {
        let class = class.filter(|class| from.loader() == Loader::Adopter || !class.is_library());
        ASSUMED.with_borrow_mut(|assumed| assumed.extend([from].into_iter().chain(class)));
    }
}

/// Runs `translate`, which must stay on this thread, and also gives what it assumed for `method`.
pub fn with_assumptions<T>(method: Method, translate: impl FnOnce() -> T) -> (T, Vec<&'static str>) {
    ASSUMED.take();
    let translated = translate();
    let assumed = ASSUMED.take().into_iter().filter(|&class| !is_certain(method.class, class));
    let mut names: Vec<_> = assumed.map(Class::name).collect();
    names.sort_unstable();
    names.dedup();
    (translated, names)
}

/// Whether any loader that has adopted `from` means `class` by its name. Only the JDK can define `java.*`.
pub fn is_certain(from: Class, class: Class) -> bool {
    class.name().starts_with("java/") || class.loader() == from.loader() && from.is_subtype_of(class)
}
