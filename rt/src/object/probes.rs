//! The data of an instrumented executable's [probes](jaot_abi::profile), which lies among the static values.

use jaot_abi::profile::{Probe, ProbeSite, Receivers};

use super::{Record, statics};

/// Threads that race here lose counts, or give them to the wrong class.
#[unsafe(no_mangle)]
extern "C" fn jaot_note_receiver(offset: u32, class: u32) -> u32 {
    // SAFETY: the offset is that of a receiver probe's data, which is all integers.
    let Receivers { classes, counts, others } = unsafe { &mut *statics::value_at(offset).cast::<Receivers>() };
    if Record::at(class).is_mortal() {
        // It may be gone when the profile is written, and no build could use it.
        *others += 1;
        return 0;
    }
    let rarest = || (0..counts.len()).min_by_key(|&row| counts[row]).unwrap_or(0);
    let row = classes.iter().position(|&known| known == class).unwrap_or_else(rarest);
    if classes[row] == class || counts[row] == 0 {
        (classes[row], counts[row]) = (class, counts[row] + 1);
    } else {
        // Strangers wear the rarest class down, so those that come first cannot keep out a common one.
        (counts[row], *others) = (counts[row] - 1, *others + 2);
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
