//! Runs the analysis until it reaches a method, to show what led there.

use anyhow::Result;
use rayon::prelude::*;

use super::{CodeOptions, Compiler, Reachability};
use crate::inputs::Inputs;
use crate::progress::Progress;
use crate::snapshot::Snapshot;
use crate::world::{Linked, Method, World};

/// The first of the `wanted` methods to be reached and those that led to it, back to a root. Empty if none is reached.
pub fn chain_to(
    inputs: &'static Inputs,
    snapshot: Snapshot,
    wanted: impl FnOnce(&World) -> Result<Vec<Method>>,
) -> Result<Vec<Method>> {
    let (compiler, from_all_roots) = Compiler::start(inputs, Box::leak(Box::new(snapshot)), &CodeOptions::default())?;
    let (wanted, progress) = (wanted(compiler.world)?, Progress::new(true));
    let search = |mut reachability: Reachability| {
        while let Some(wave) = reachability.next_wave() {
            if let Some(&found) = wave.iter().find(|method| wanted.contains(method)) {
                return Some(reachability.chain_to(found).collect());
            }
            let summaries: Vec<_> = wave.par_iter().map(|&method| compiler.analyse(method, &progress).0).collect();
            for (method, summary) in wave.into_iter().zip(summaries) {
                summary.dependencies.into_iter().for_each(|dependency| reachability.follow(method, dependency));
            }
        }
        None
    };

    // Most roots are guesses, and a chain from `main` says more than one from those.
    let mut from_main = Reachability::new(compiler.world);
    let classes = compiler.world.class(&inputs.main_class).into_iter().flat_map(Linked::ancestry);
    let mains = classes.flat_map(Linked::declared_methods).filter(|method| method.info().name == "main");
    mains.for_each(|main| from_main.call(main));
    Ok(search(from_main).or_else(|| search(from_all_roots)).unwrap_or_default())
}
