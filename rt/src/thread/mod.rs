//! Java's threads and monitors. Each thread of the operating system has an [`Env`], and may carry a virtual thread.

#[expect(unsafe_code, reason = "C code and signals arrive without an `Env`")]
pub mod foreign;
pub mod identity;
#[expect(unsafe_code, reason = "it hands an `Env` from thread to thread")]
pub mod lifecycle;
pub mod monitor;
pub mod status;
pub mod usage;
pub mod waiting;

use std::cell::Cell;
use std::sync::Mutex;

use crate::object::Global;
use crate::{Env, arch, os};

/// What only the thread itself uses, or another while it is stopped.
#[derive(Default)]
pub struct Own {
    /// How many critical sections keep the running continuation from yielding.
    pins: Cell<u32>,
    /// The monitor that the thread is asleep for, or on.
    awaited: Cell<Option<&'static monitor::Monitor>>,
    /// How many arrays C code has been lent in place.
    critical_regions: Cell<u32>,
    /// The mode that C code was last in, and gets back.
    c_float_mode: Cell<arch::FloatMode>,
    signal_stack: os::SignalStack,
    detours: arch::Detours,
    /// What earlier threads have [allocated](Env::allocated) with the same `Env`.
    allocated_before: Cell<u64>,
}

/// What other threads may touch while this one runs.
#[derive(Default)]
pub struct Shared {
    signals: waiting::Signals,
    usage: usage::Usage,
    /// Its platform thread, for others to name it by.
    thread: Mutex<Option<Global>>,
}

impl Env {
    /// Keeps the running continuation from yielding, until a matching [`Env::unpin`].
    pub fn pin(&self) {
        self.own.pins.set(self.own.pins.get() + 1);
    }

    pub fn unpin(&self) {
        self.own.pins.set(self.own.pins.get().saturating_sub(1));
    }

    pub fn is_pinned(&self) -> bool {
        self.own.pins.get() != 0
    }
}
