//! Runs the analysis until it reaches a method, to show what led there.

use anyhow::Result;

use super::{CodeOptions, Compiler};
use crate::classes::{Catalog, Linked, Method};
use crate::inputs::Inputs;
use crate::progress::Progress;
use crate::reachability::{Reachability, seeds};
use crate::snapshot::Snapshot;

/// The first of the `wanted` methods to be reached and those that led to it, back to a root. Empty if none is reached.
pub fn chain_to(
    inputs: &'static Inputs,
    snapshot: Snapshot,
    wanted: impl FnOnce(&Catalog) -> Result<Vec<Method>>,
) -> Result<Vec<Method>> {
    let snapshot = &*Box::leak(Box::new(snapshot));
    let compiler = Compiler::new(inputs, snapshot, &CodeOptions::default(), false)?;
    let (wanted, progress) = (wanted(compiler.catalog)?, Progress::new(true));
    let search = |mut reachability: Reachability| {
        let found = compiler.explore(&mut reachability, &wanted, &progress)?;
        Some(reachability.chain_to(found).collect())
    };

    // Most roots are guesses, and a chain from `main` says more than one from those.
    let mut from_main = Reachability::new(compiler.catalog);
    let classes = compiler.catalog.class(&inputs.main_class).into_iter().flat_map(Linked::ancestry);
    let mains = classes.flat_map(Linked::declared_methods).filter(|method| method.info().name == "main");
    mains.for_each(|main| from_main.call(main));
    let mut from_all_roots = Reachability::new(compiler.catalog);
    seeds::plant(compiler.catalog, snapshot, &inputs.main_class, &mut from_all_roots);
    Ok(search(from_main).or_else(|| search(from_all_roots)).unwrap_or_default())
}
