//! The [conventions](crate::calls) on arm64, from Armv8.0 on.
//!
//! | What | Where |
//! | --- | --- |
//! | The [thread](crate::thread::ThreadState) | `x28`, which C keeps too. No frame holds it, since frames move between threads. |
//! | The frame pointer | `x29`. It points at the top of the frame, which is the pair `x29, x30`. |
//! | A method's integers | `x20`-`x27` and `x0`-`x3`, and its result in `x0` |
//! | Its floats | `d0`-`d7`, and its result in `d0` |
//! | A stub's method | `x8` |
//! | A helper's arguments | `x0 x1 x2` |
//! | Its number, then its result | `x17`. It keeps every other register but `x16` and `x30`, `v0`-`v31` included. |
//! | A routine's arguments | `x8 x17`, and its result in `x17` |
//!
//! A branch reaches only 128 MiB. So any branch to a symbol may pass through a *veneer*, which overwrites `x16`.
//!
//! The entry check is this:
//!
//! ```text
//! fail:   mov x8, x30
//!         bl jaot_entry_check_failed       ; x30 is then where the room starts
//!         .space 12                        ; the room
//! entry:  ldr x16, [x28, stack_limit]
//!         cmp sp, x16
//!         b.ls fail
//! ```
//!
//! A thread may be stopped after any instruction, so only one can be replaced in code that runs. The runtime therefore puts
//! its long jump in the *room*, and replaces the first instruction with a branch to that. Every other entry in the image
//! has room before it too.

use std::mem::offset_of;

use crate::thread::ThreadState;

pub const THREAD_REGISTER: &str = "x28";

/// LLVM's `preserve_nonecc` has more registers for integers than a method takes, and one of them is the thread's. So before
/// the integer argument with each of these indices, LLVM is given so many that mean nothing.
pub const UNUSED_ARGUMENT_REGISTERS: &[(usize, usize)] = &[(8, 1), (12, 11)];

pub const INSTRUCTION_SIZE: usize = 4;

/// The size of a jump that reaches the whole executable.
pub const ROOM: usize = 3 * INSTRUCTION_SIZE;

/// A jump through a word in memory, which fills a room. The first two have yet to get the word's page and its place in that.
pub const ADRP_X16: u32 = 0x9000_0010;
pub const LDR_X16_X16: u32 = 0xf940_0210;
pub const BR_X16: u32 = 0xd61f_0200;

/// From `fail` up to the entry. The branch has yet to get its distance.
pub const BEFORE_ENTRY: [u32; 5] = [0xaa1e_03e8, 0x9400_0000, 0, 0, 0];

/// From the entry on.
pub const ENTRY_CHECK: [u32; 3] = {
    let (limit, to_fail) = (offset_of!(ThreadState, stack_limit) as u32 / 8, -(BEFORE_ENTRY.len() as i32 + 2));
    [0xf940_0390 | limit << 10, 0xeb30_63ff, 0x5400_0009 | (to_fail as u32 & 0x7_ffff) << 5]
};
