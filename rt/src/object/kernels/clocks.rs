//! The clocks, in the forms in which the JDK asks for them.

use crate::os;

#[unsafe(no_mangle)]
extern "C" fn jaot_nano_time() -> i64 {
    os::monotonic_nanos()
}

#[unsafe(export_name = "jaot_current_millis")]
pub extern "C" fn current_millis() -> i64 {
    (os::wall_clock_nanos() / 1_000_000) as i64
}

/// The nanoseconds since `seconds` after the epoch, or -1 if that is too far from now.
#[unsafe(export_name = "jaot_nano_adjustment")]
pub extern "C" fn nano_adjustment(seconds: i64) -> i64 {
    const NANOS: i128 = 1_000_000_000;
    let adjustment = os::wall_clock_nanos() - i128::from(seconds) * NANOS;
    if adjustment.abs() >= NANOS << 32 { -1 } else { adjustment as i64 }
}
