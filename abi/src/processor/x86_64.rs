//! The [conventions](crate::calls) on x86-64.
//!
//! | What | Where |
//! | --- | --- |
//! | The [thread](crate::thread::ThreadState) | The `gs` segment |
//! | The frame pointer | `rbp`. A frame starts with `push rbp; mov rbp, rsp`. |
//! | A method's integers | `r12 r13 r14 r15 rdi rsi rdx rcx r8 r9 r11 rax`, and its result in `rax` |
//! | Its floats | `xmm0`-`xmm7`, and its result in `xmm0` |
//! | A stub's method | `r10` |
//! | A helper's arguments | `rdi rsi rdx` |
//! | Its number, then its result | `r11`. It keeps every other register, `xmm0`-`xmm15` included. |
//! | A routine's arguments | `r10 r11`, and its result in `r11` |
//!
//! The entry check is this. Its first instruction is long enough for a jump to take its place.
//!
//! ```text
//! fail:   call jaot_entry_check_failed     ; returns to `entry`
//! entry:  cmp rsp, gs:[stack_limit]
//!         jbe fail
//! ```

/// The size of a jump, which the runtime may put at any entry.
pub const JUMP_SIZE: usize = 5;
