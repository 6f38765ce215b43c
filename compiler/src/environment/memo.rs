//! A cache that threads share.

use std::hash::Hash;
use std::sync::RwLock;

use rustc_hash::FxHashMap;

/// Two threads may compute one entry, so the computation must be deterministic.
pub struct Memo<K, V>(RwLock<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let known = self.0.read().unwrap().get(&key).cloned();
        known.unwrap_or_else(|| {
            let value = compute();
            self.0.write().unwrap().entry(key).or_insert(value).clone()
        })
    }
}
