//! `jaot why`: the chain of methods that led analysis to a class or a method.

use anyhow::Result;

use super::target::Target;
use super::{methods, printable};
use crate::classes::{Method, MethodName};
use crate::inputs::{InputOptions, Inputs};
use crate::runtime::Runtime;
use crate::{compile, snapshot};

#[derive(clap::Args)]
pub struct WhyOptions {
    #[command(flatten)]
    pub inputs: InputOptions,

    /// A class or a method: pkg.Class, pkg.Class.method or 'pkg.Class.method(I)V'
    pub name: String,
}

/// The text to print: of the methods that the name stands for, the chain of the one that is reached first.
pub fn why(options: &WhyOptions, java_options: &[String], host: &Runtime) -> Result<String> {
    let inputs: &Inputs = Box::leak(Box::new(Inputs::load(&options.inputs, java_options, Default::default())?));
    let target = Target::find(&options.name, &inputs.jdk, &inputs.class_path)?;
    let chain = compile::chain_to(inputs, snapshot::usual(&inputs.jdk, host)?, |catalog| methods(catalog, &target))?;
    let Some(&root) = chain.last() else {
        let name = printable(&options.name);
        return Ok(format!(
            "{name} has no code of its own: it is inlined into its callers, or interpreted if it runs\n"
        ));
    };
    let reason = if root.info().name == "main" && root.class.name() == inputs.main_class {
        "which starts the program"
    } else if root.class.is_library() {
        "which the runtime may call"
    } else {
        "which reflection may call"
    };
    let links: Vec<_> = chain.into_iter().map(describe).collect();
    Ok(format!("{}\n  {reason}\n", links.join("\n  is needed by ")))
}

fn describe(method: Method) -> String {
    printable(&format!("{}{}", MethodName::from(method), method.info().descriptor))
}
