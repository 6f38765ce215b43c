//! Keeps compiled methods between builds, by a hash of all that they depend on.

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use crate::cache::Key;
use crate::cache::{Cache, Store};
use crate::llvm::{self, Machine};

pub struct CodeCache(Store);

impl CodeCache {
    pub fn open(machine: Machine) -> Result<Self> {
        let backend =
            format!("{:?}", (env!("JAOT_BACKEND_HASH"), llvm::version(), machine.processor, machine.attributes()));
        let version = &blake3::hash(backend.as_bytes()).to_hex()[..16];
        Store::open(Cache::find()?, &format!("code/{version}")).map(Self)
    }

    pub fn contains(&self, key: Key) -> bool {
        self.0.get(key).is_some()
    }

    pub fn get<T: Deserialize<'static>>(&self, key: Key) -> Option<T> {
        postcard::from_bytes(self.0.get(key)?).ok()
    }

    pub fn put(&self, key: Key, value: &impl Serialize) {
        self.0.put(key, postcard::to_stdvec(value).expect("plain data serialises"));
    }

    /// Writes what this build has added since the last time.
    pub fn save(&self) {
        self.0.save();
    }
}
