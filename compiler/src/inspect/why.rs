//! `jaot why`: the chain of methods that led analysis to a class or a method.

use anyhow::Result;

use super::target::Target;
use super::{load, printable};
use crate::inputs::{InputOptions, Inputs};
use crate::world::{Linked, Method, MethodName};
use crate::{native, snapshot};

#[derive(clap::Args)]
pub struct WhyOptions {
    #[command(flatten)]
    pub inputs: InputOptions,

    /// A class or a method: pkg.Class, pkg.Class.method or 'pkg.Class.method(I)V'
    pub name: String,
}

/// The text to print: of the methods that the name stands for, the chain of the one that is nearest to a root.
pub fn why(options: &WhyOptions, java_options: &[String], runtime: &[u8]) -> Result<String> {
    let mut inputs = Inputs::load(&options.inputs, java_options, None)?;
    inputs.add_exports(java_options);
    let inputs: &Inputs = Box::leak(Box::new(inputs));
    let target = Target::find(&options.name, &inputs.jdk, &inputs.class_path)?;
    let reachability = native::analyse(inputs, snapshot::get(&inputs.jdk, runtime)?)?;

    let class = load(reachability.world(), &target)?;
    let methods = target.methods().filter_map(|method| class.declared_method(&method.name, &method.descriptor));
    let chains = methods.map(|method| reachability.chain_to(method).collect::<Vec<_>>());
    let Some(chain) = chains.filter(|chain| !chain.is_empty()).min_by_key(Vec::len) else {
        let name = printable(&options.name);
        return Ok(format!(
            "{name} has no code of its own: it is inlined into its callers, or interpreted if it runs\n"
        ));
    };
    let links: Vec<_> = chain.into_iter().map(describe).collect();
    let root = "which is a root: the main class, the runtime or reflection may call it";
    Ok(format!("{}\n  {root}\n", links.join("\n  is needed by ")))
}

fn describe(method: Method) -> String {
    printable(&format!("{}{}", MethodName::from(method), method.info().descriptor))
}
