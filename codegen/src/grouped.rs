//! Many short lists in one allocation.

/// A list for each of the keys from zero up.
pub struct Grouped<T> {
    /// Where each list starts, and where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Grouped<T> {
    /// Items with the same key stay in order.
    pub fn new(key_count: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0; key_count + 1];
        pairs.iter().for_each(|&(key, _)| starts[key as usize] += 1);
        (1..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item;
        }
        Self { starts, items }
    }

    pub fn get(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
