//! Whether the executable has the compiler. The build has the linker make `jaot_compiler` another name for one of the two
//! variables here, and nothing else leads to the compiler's code.

use super::compiler::{self, Compile};

#[unsafe(export_name = "jaot_with_compiler")]
static PRESENT: Option<Compile> = Some(compiler::compile);
#[unsafe(export_name = "jaot_without_compiler")]
static ABSENT: Option<Compile> = None;

#[expect(improper_ctypes, reason = "it is one of the above")]
unsafe extern "C" {
    #[cfg_attr(test, link_name = "jaot_without_compiler")]
    safe static jaot_compiler: Option<Compile>;
}

pub fn compiler() -> Option<Compile> {
    jaot_compiler
}
