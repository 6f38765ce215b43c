//! The functions that every run starts with, as `make start-up` recorded them. The runtime's come last in its code and
//! the library's first in theirs, so a short run touches one stretch of the file. A stale list costs only page faults.

use super::elf::CODE_SECTION;

/// Patterns for symbols.
const RUNTIME: &str = include_str!("runtime.txt");
const LIBRARY: &str = include_str!("library.txt");

/// Each as its class's internal name and its own. The list has them as `java.lang.Thread.exit`.
pub fn methods() -> impl Iterator<Item = (&'static str, &'static str)> {
    let names = LIBRARY.lines().filter_map(|line| line.rsplit_once('.'));
    names.map(|(class, method)| (&*class.replace('.', "/").leak(), method))
}

/// Each of the runtime's functions has a section to itself, whose name may end in a suffix from LLVM.
pub fn linker_script() -> String {
    let sections = |symbol| format!(".text.{symbol} .text.{symbol}.llvm.* .text.unlikely.{symbol}*\n");
    let sections: String = RUNTIME.lines().map(sections).collect();
    let runtime = format!(".text.start_up : {{ *crt*.o(.text) *({sections}) }}");
    format!("SECTIONS {{ {runtime} {CODE_SECTION} : {{ *({CODE_SECTION}) }} }} INSERT AFTER .text;")
}
