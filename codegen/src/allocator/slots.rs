//! The slots of a frame. A value gets one when it is first saved, and values that are never live together share.

use std::ops::Range;

use jaot_ir::Value;

pub struct Slots {
    of_values: Vec<Option<u32>>,
    /// For each slot, the [extents](super::Lifetimes::extent) of its values, in order.
    tenants: Vec<Vec<Range<u32>>>,
}

impl Slots {
    pub fn new(value_count: usize) -> Self {
        Self { of_values: vec![None; value_count], tenants: Vec::new() }
    }

    pub fn count(&self) -> u32 {
        self.tenants.len() as u32
    }

    pub fn get(&self, value: Value) -> Option<u32> {
        self.of_values[value.index()]
    }

    /// Gives the value's slot, which it first chooses if there is none: that of `relative` if it can.
    pub fn assign(&mut self, value: Value, extent: Range<u32>, relative: Option<Value>) -> u32 {
        if let Some(slot) = self.get(value) {
            return slot;
        }
        let gap_in = |slot: u32| {
            let tenants = &self.tenants[slot as usize];
            let next = tenants.partition_point(|it| it.end <= extent.start);
            tenants.get(next).is_none_or(|it| extent.end <= it.start).then_some((slot, next))
        };
        let found = relative.and_then(|it| self.get(it)).into_iter().chain(0..self.count()).find_map(gap_in);
        let (slot, index) = found.unwrap_or((self.count(), 0));
        if found.is_none() {
            self.tenants.push(Vec::new());
        }
        self.tenants[slot as usize].insert(index, extent);
        *self.of_values[value.index()].insert(slot)
    }
}
