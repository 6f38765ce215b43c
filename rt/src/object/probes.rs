//! The data of an instrumented executable's [probes](jaot_abi::profile), which lies among the static values.

use jaot_abi::profile::{Probe, ProbeSite, Receivers};

use super::{Record, statics};

/// Threads that race here lose counts, or give them to the wrong class.
#[unsafe(no_mangle)]
extern "C" fn jaot_note_receiver(offset: u32, class: u32) -> u32 {
    // SAFETY: the offset is that of a receiver probe's data, which is all integers.
    let receivers = unsafe { &mut *statics::value_at(offset).cast::<Receivers>() };
    if Record::at(class).is_mortal() {
        // It may be gone when the profile is written, and no build could use it.
        receivers.others += 1;
    } else {
        receivers.note(class);
    }
    0
}

/// What a probe has counted so far.
pub enum Reading {
    Count(u64),
    Receivers(Receivers),
}

pub fn read(site: &'static ProbeSite) -> Reading {
    let data = statics::value_at(site.offset);
    // SAFETY: the compiler set aside data of the probe's sort there.
    unsafe {
        match site.probe {
            Probe::Receiver => Reading::Receivers(data.cast::<Receivers>().read_volatile()),
            _ => Reading::Count(data.cast::<u64>().read_volatile()),
        }
    }
}
