//! Tables of roots that may grow large, of which a young collection visits only the recent entries.

use jaot_gc::{Extent, YOUNG_COLLECTIONS};

use super::Raw;

/// The entries of a table that were made so lately that their objects may be young.
pub struct Recent<T>(Vec<(T, u8)>);

impl<T> Recent<T> {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    pub fn push(&mut self, entry: T) {
        self.0.push((entry, YOUNG_COLLECTIONS));
    }

    /// For a young collection: shows `survives` each entry, and forgets those that are dead or now old.
    pub fn age(&mut self, mut survives: impl FnMut(&mut T) -> bool) {
        self.0.retain_mut(|(entry, collections_left)| {
            *collections_left -= 1;
            survives(entry) && *collections_left > 0
        });
    }

    /// For a full collection, after which nothing is young.
    pub fn clear(&mut self) {
        self.0 = Vec::new();
    }
}

/// References by index. Freed places are used again, and may be so many times between two collections.
pub struct RootTable {
    objects: Vec<Raw>,
    /// For each place, how many young collections must yet visit it. `recent` has those that are above zero.
    collections_left: Vec<u8>,
    recent: Vec<u32>,
    free: Vec<u32>,
}

impl RootTable {
    pub const fn new() -> Self {
        Self { objects: Vec::new(), collections_left: Vec::new(), recent: Vec::new(), free: Vec::new() }
    }

    pub fn add(&mut self, object: Raw) -> usize {
        let index = self.free.pop().unwrap_or_else(|| {
            self.objects.push(Raw::NULL);
            self.collections_left.push(0);
            self.objects.len() as u32 - 1
        });
        self.objects[index as usize] = object;
        if std::mem::replace(&mut self.collections_left[index as usize], YOUNG_COLLECTIONS) == 0 {
            self.recent.push(index);
        }
        index as usize
    }

    /// Null if there is no such place.
    pub fn get(&self, index: usize) -> Raw {
        self.objects.get(index).copied().unwrap_or_default()
    }

    pub fn remove(&mut self, index: usize) {
        if let Some(object) = self.objects.get_mut(index) {
            *object = Raw::NULL;
            self.free.push(index as u32);
        }
    }

    /// Shows `visit` the references, other than nulls, that a collection of this extent must see.
    pub fn visit(&mut self, extent: Extent, mut visit: impl FnMut(&mut Raw)) {
        let mut visit = |object: &mut Raw| {
            if !object.is_null() {
                visit(object);
            }
        };
        match extent {
            Extent::All => self.objects.iter_mut().for_each(visit),
            Extent::Young => self.recent.retain(|&index| {
                visit(&mut self.objects[index as usize]);
                self.collections_left[index as usize] -= 1;
                self.collections_left[index as usize] > 0
            }),
        }
    }

    /// For a full collection, after which nothing is young.
    pub fn forget_recent(&mut self) {
        std::mem::take(&mut self.recent).into_iter().for_each(|index| self.collections_left[index as usize] = 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn visited(table: &mut RootTable, extent: Extent) -> Vec<u32> {
        let mut objects = Vec::new();
        table.visit(extent, |object| objects.push(object.0));
        objects
    }

    #[test]
    fn young_collections_visit_an_entry_once_each_until_its_object_is_old() {
        let mut table = RootTable::new();
        let [_, reused] = [1, 2].map(|object| table.add(Raw(object)));
        assert_eq!(visited(&mut table, Extent::Young), [1, 2]);
        table.remove(reused);
        assert_eq!(table.add(Raw(3)), reused);
        assert_eq!([(); 3].map(|()| visited(&mut table, Extent::Young)), [&[1, 3][..], &[3], &[]]);
        table.add(Raw(4));
        table.forget_recent();
        assert_eq!([Extent::Young, Extent::All].map(|extent| visited(&mut table, extent)), [&[][..], &[1, 3, 4]]);
    }
}
