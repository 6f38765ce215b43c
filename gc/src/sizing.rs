//! How big the spaces should be: as small as they can while collecting stays cheap.

use std::time::Duration;

use crate::collect::Survival;

const MIB: usize = 1 << 20;
const INITIAL_EDEN: usize = MIB;
/// Eden may always grow to the first size, and to the second when collections are costly. Beyond that it grows only in
/// proportion to the live data.
const MODEST_EDEN: usize = 16 * MIB;
const AMPLE_EDEN: usize = 64 * MIB;
const COSTLY_OVERHEAD: f64 = 0.12;
const LARGEST_EDEN: usize = 256 * MIB;
/// The least growth of the heap from one full collection to the next.
const LEAST_HEADROOM: usize = 8 * MIB;

/// Eden doubles when young collections take more than this share of the time, and halves below the other.
const HIGH_OVERHEAD: f64 = 0.03;
const LOW_OVERHEAD: f64 = 0.002;
/// What stopping and restarting threads is taken to add to a pause.
const SAFEPOINT_COST: Duration = Duration::from_micros(30);

pub struct Sizing {
    max_size: usize,
    eden: usize,
    /// The sum of eden's sizes at the young collections so far.
    allocated: usize,
    /// The share of time in young collections, as a moving average.
    overhead: f64,
    /// Whether a spell in the survivor space has lately let a worthwhile share of objects die.
    ageing_pays: bool,
    /// What the last full collection left.
    live: usize,
    full_threshold: usize,
}

impl Sizing {
    pub fn new(max_size: usize) -> Self {
        let eden = INITIAL_EDEN.min(Self::max_eden(max_size));
        let full_threshold = LEAST_HEADROOM.min(max_size / 4 * 3);
        Self { max_size, eden, allocated: 0, overhead: LOW_OVERHEAD, ageing_pays: true, live: 0, full_threshold }
    }

    pub fn max_eden(max_size: usize) -> usize {
        LARGEST_EDEN.min(max_size / 4)
    }

    pub fn eden(&self) -> usize {
        self.eden
    }

    /// When ageing does not pay, the small space that remains shows when it starts to again.
    pub fn survivor_capacity(&self) -> usize {
        if self.ageing_pays { self.eden / 2 } else { self.eden / 16 }
    }

    /// A full collection is due when young collections leave more than this in use.
    pub fn full_threshold(&self) -> usize {
        self.full_threshold
    }

    /// The program ran for `running` before the collection took `pause`.
    pub fn after_young(&mut self, running: Duration, pause: Duration, survival: &Survival) {
        self.ageing_pays = survival.aged_and_live <= survival.aged / 8 * 7;
        let pause = pause + SAFEPOINT_COST;
        self.overhead += (pause.div_duration_f64(running + pause) - self.overhead) / 4.0;
        let wanted = match self.overhead {
            HIGH_OVERHEAD.. => self.eden * 2,
            ..LOW_OVERHEAD => self.eden / 2,
            _ => self.eden,
        };
        let allowed =
            if self.overhead >= COSTLY_OVERHEAD { AMPLE_EDEN } else { self.eden.clamp(MODEST_EDEN, AMPLE_EDEN) };
        let limit = allowed.max(self.live / 3).min(Self::max_eden(self.max_size));
        // A program that has allocated little may be about to end, and would only leave a larger eden half used.
        self.allocated = self.allocated.saturating_add(self.eden);
        let earned = self.eden.max(self.allocated / 4).max(4 * INITIAL_EDEN);
        let eden = wanted.min(earned).max(INITIAL_EDEN).min(limit);
        // Expect the cost of a collection to stay the same, so that one slow collection does not double eden twice.
        self.overhead *= self.eden as f64 / eden as f64;
        self.eden = eden;
    }

    /// The program has been idle, so what it needed before says little.
    pub fn forget_work(&mut self) {
        (self.eden, self.overhead) = (self.eden.min(4 * INITIAL_EDEN), LOW_OVERHEAD);
    }

    /// The collection found `live` bytes, counting the allocation that it was for, among `before`. Live classes
    /// take `class_memory` more outside the heap.
    pub fn after_full(&mut self, before: usize, live: usize, class_memory: usize) {
        // While the program builds up its data, collections find little and had better be rare.
        let is_growing = live.saturating_sub(self.live) > before.saturating_sub(self.live) / 2;
        let headroom = if is_growing { live } else { live / 3 * 2 } + class_memory;
        let free = self.max_size.saturating_sub(live);
        self.full_threshold = live + headroom.max(LEAST_HEADROOM).max(self.eden).min(free / 4 * 3);
        self.live = live;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn eden_after(sizing: &mut Sizing, running_micros: u64, pause_micros: u64) -> usize {
        let [running, pause] = [running_micros, pause_micros].map(Duration::from_micros);
        (0..100).for_each(|_| sizing.after_young(running, pause, &Survival { aged: 0, aged_and_live: 0 }));
        sizing.eden()
    }

    #[test]
    fn eden_follows_the_cost_of_collecting_and_the_live_data() {
        let mut sizing = Sizing::new(4096 * MIB);
        assert_eq!(eden_after(&mut sizing, 10_000, 50), INITIAL_EDEN);
        assert_eq!(eden_after(&mut sizing, 10_000, 500), MODEST_EDEN);
        assert_eq!(eden_after(&mut sizing, 10_000, 5_000), AMPLE_EDEN);
        sizing.after_full(400 * MIB, 300 * MIB, 0);
        assert_eq!(eden_after(&mut sizing, 10_000, 5_000), 100 * MIB);
        assert_eq!(eden_after(&mut sizing, 1_000_000, 50), INITIAL_EDEN);
    }
}
