//! Uses of handles, for `../misuse.rs` to compile. It has stand-ins for the two types that `scope.rs` needs.

#[path = "../../src/object/scope.rs"]
mod scope;

use std::cell::Cell;

use scope::{Handles, Object};

#[derive(Clone, Copy, Debug)]
pub struct Raw(u32);

impl Raw {
    const NULL: Self = Self(0);

    fn is_null(self) -> bool {
        self.0 == 0
    }
}

pub struct Env {
    handles: scope::HandleStack,
}

impl Env {
    unsafe fn current<'s>() -> &'s Env {
        unreachable!()
    }

    /// Like all that may collect, it takes an `Env`.
    fn allocate(&self) -> Object<'_> {
        unreachable!()
    }
}

fn proper_uses(env: &Env) -> Object<'_> {
    let outer = env.allocate();
    env.scope(|env| drop(env.allocate()));
    env.scope_with((outer, Some(outer)), |env, (outer, _)| drop([outer, env.allocate()]));
    outer.scope(|outer| drop(outer));
    outer
}

fn returned_from_its_scope(env: &Env) {
    env.scope(|env| env.allocate()); // refused: may not live long enough
}

fn returned_from_a_scope_without_env(object: Object) {
    object.scope(|object| object); // refused: may not live long enough
}

fn stored_outside_its_scope(env: &Env) {
    let mut kept = None;
    env.scope(|env| kept = Some(env.allocate())); // refused: E0277
}

fn stored_in_a_thread_local(env: &Env) {
    thread_local!(static KEPT: Cell<Option<Object<'static>>> = Cell::new(None));
    KEPT.set(Some(env.allocate())); // refused: E0521
}

fn made_with_the_lifetime_of_an_outer_env(outer: &Env) {
    outer.scope(|_| outer.allocate()); // refused: E0277
}

fn made_with_the_lifetime_of_an_outer_handle(env: &Env, outer: Object) {
    env.scope(|_| outer); // refused: E0277
}

fn collecting_where_there_is_no_env(env: &Env, object: Object) {
    object.scope(|_| drop(env.allocate())); // refused: E0277
}

fn bare_reference_held_across_a_collection(env: &Env, object: Object) -> Raw {
    let raw = object.raw(); // refused: E0133
    env.allocate();
    raw
}

fn env_from_nowhere() {
    Env::current(); // refused: E0133
}
