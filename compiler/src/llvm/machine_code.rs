//! One compiled function, as the cache keeps it and the linker takes it.

use serde::{Deserialize, Serialize};

use crate::ssa::{Frame, FrameId, Symbol};

/// Offsets are from the start of `bytes`, which must be placed at a multiple of `alignment`.
#[derive(Debug, Serialize, Deserialize)]
pub struct MachineCode {
    /// The instructions, then their constants and jump tables.
    #[serde(borrow)]
    pub bytes: std::borrow::Cow<'static, [u8]>,
    pub alignment: u32,
    pub entry: u32,
    pub symbols: Vec<Symbol>,
    pub relocations: Vec<Relocation>,
    /// In order of offset.
    pub sites: Vec<CallSite>,
    /// Each comes after its caller.
    pub frames: Vec<Frame>,
    pub cells: u32,
    /// A version with wider vectors, for processors that have them.
    pub wide: Option<Box<MachineCode>>,
}

/// A 32-bit field that is to hold a symbol plus `addend`: as it is if the symbol is absolute, and otherwise less the
/// field's own address.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u32,
    /// An index into the function's symbols.
    pub symbol: u32,
    pub addend: i32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallSite {
    pub return_offset: u32,
    pub frame: FrameId,
    /// For each live reference, how many bytes below `rbp` it is.
    pub roots: Vec<u32>,
    pub has_handler: bool,
}
