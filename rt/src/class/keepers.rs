//! What keeps a class loaded, by the rules of its [`Owner`].

use super::{Class, Loader};
use crate::Env;
use crate::heap::Owner;
use crate::object::{Object, RootSlot};

impl Class {
    #[inline]
    pub fn owner(self) -> Owner {
        self.adopter().map_or(self.0.owner, Loader::owner)
    }

    #[inline]
    fn adopter(self) -> Option<Loader> {
        self.0.record.get()?.adopter()
    }

    /// The root that holds what keeps this class loaded. That of a permanent class is always null.
    pub fn keeper(self) -> RootSlot {
        match self.element().adopter() {
            // A generated class may run without ever having a mirror.
            Some(loader) => loader.keeper(),
            None if self.owner().is_mortal() => self.element().mirror_slot(),
            None => RootSlot::default(),
        }
    }

    /// Keeps a mortal class loaded for as long as the handle that this makes.
    pub fn keep_alive(self, env: &Env) -> Option<Object<'_>> {
        self.keeper().get(env)
    }

    /// Keeps the class loaded for as long as `owner` lasts.
    pub fn keep_for(self, owner: Owner) {
        owner.depend_on(self.owner(), self.keeper());
    }
}
