//! One compiled function, as either code generator makes it, the cache keeps it and the image takes it.

use std::borrow::Cow;

use indexmap::IndexSet;
use jaot_abi::sites::{self, Position, Scope, Site};
use serde::{Deserialize, Serialize};

use jaot_ir::MethodName;
use jaot_ir::{FrameId, Function, Symbol};

use crate::{Field, Relocation};

/// Offsets are from the start of `bytes`, which must be placed at a multiple of `alignment`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct MachineCode {
    /// The instructions, then their constants and jump tables.
    #[serde(borrow)]
    pub bytes: Cow<'static, [u8]>,
    pub alignment: u32,
    pub entry: u32,
    pub symbols: Vec<Symbol>,
    pub relocations: Vec<Relocation>,
    /// Empty if there are no sites.
    pub scopes: Vec<Scope<MethodName>>,
    /// [Packed](sites::pack).
    #[serde(borrow)]
    pub sites: Cow<'static, [u8]>,
    pub cells: u32,
    pub is_from_llvm: bool,
    /// A version with wider vectors, for processors that have them.
    pub wide: Option<Box<MachineCode>>,
}

/// A [`Site`] in the SSA form's terms.
#[derive(Clone, Debug, Default)]
pub struct CallSite {
    pub return_offset: u32,
    /// `None` for the check at the entry.
    pub frame: Option<FrameId>,
    pub roots: Vec<u32>,
    pub handler: Option<u32>,
}

impl MachineCode {
    pub fn new(bytes: Vec<u8>, alignment: u32, symbols: Vec<Symbol>, relocations: Vec<Relocation>) -> Self {
        Self { bytes: bytes.into(), alignment, symbols, relocations, ..Self::default() }
    }

    pub fn versions(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.wide.as_deref())
    }

    /// The symbols that it has a [branch](Field::Branch) to, some perhaps twice.
    pub fn branch_targets(&self) -> impl Iterator<Item = Symbol> {
        self.relocations.iter().filter(|it| it.field == Field::Branch).map(|it| self.symbols[it.symbol as usize])
    }

    /// Completes the code of a function.
    pub fn with_sites(self, function: &Function, mut sites: Vec<CallSite>) -> Self {
        sites.sort_unstable_by_key(|site| site.return_offset);
        let mut scopes = IndexSet::from_iter(sites.first().map(|_| Scope { method: function.method, caller: None }));
        let describe = |CallSite { return_offset, frame, mut roots, handler }| {
            roots.sort_unstable();
            let position = frame.map(|frame| position(function, frame, &mut scopes)).unwrap_or_default();
            Site { return_offset, position, roots, handler }
        };
        let sites = sites::pack(&sites.into_iter().map(describe).collect::<Vec<_>>()).into();
        Self { sites, scopes: scopes.into_iter().collect(), cells: function.cells, ..self }
    }
}

fn position(function: &Function, frame: FrameId, scopes: &mut IndexSet<Scope<MethodName>>) -> Position {
    let frame = function[frame];
    let Some(caller) = frame.caller else { return Position { scope: 0, bci: frame.bci } };
    let scope = Scope { method: frame.method, caller: Some(position(function, caller, scopes)) };
    Position { scope: scopes.insert_full(scope).0 as u32, bci: frame.bci }
}
