//! Source lines for a function's code, from its call sites.
//!
//! The code up to each site counts as that site's line, so stack traces are exact and other places are close.

use jaot_abi::sites::{self, Position};

use crate::classes::{Linked, Method};
use crate::executable::Source;
use jaot_codegen::MachineCode;

/// Nothing if the class was compiled without line numbers.
pub fn source_of(method: Method, code: &MachineCode) -> Option<Source> {
    let (class, bytecode) = (method.class.file(), method.info().code.as_ref()?);
    let file = [class.package(), class.source_file()?].join("/").trim_start_matches('/').to_owned();
    // Inlined code counts as the line of the call.
    let line_at = |position: Position| {
        let outermost = std::iter::successors(Some(position), |it| code.scopes[it.scope as usize].caller).last()?;
        bytecode.line_at(&class.pool, outermost.bci)
    };
    let mut lines = vec![(0, bytecode.line_at(&class.pool, 0)?)];
    let mut start = 0;
    for site in sites::unpack(&code.sites, |_| false).filter(|site| site.return_offset > code.entry) {
        lines.extend(line_at(site.position).map(|line| (start, line)));
        start = site.return_offset - code.entry;
    }
    lines.dedup_by_key(|&mut (_, line)| line);
    Some(Source { file, lines })
}
