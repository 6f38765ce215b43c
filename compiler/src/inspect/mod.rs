//! `jaot inspect` and `jaot why`: what the compiler sees in a class or a method, and what an executable is made from.

mod blocks;
mod executable;
mod graphviz;
mod layout;
pub mod notices;
mod passes;
mod target;
mod why;

use std::path::Path;

use anyhow::{Context, Result};

use crate::classes::{Catalog, Class, Linked, Method, MethodName};
use crate::environment::BuildEnvironment;
use crate::inputs::InputOptions;
use crate::runtime::{Runtime, Runtimes};
use crate::{compile, llvm, snapshot};
use blocks::Listing;
use jaot_optimize::Observer;
use passes::Dump;
use target::Target;
pub use why::{WhyOptions, why};

#[derive(clap::Args)]
pub struct InspectOptions {
    #[command(flatten)]
    pub inputs: InputOptions,

    /// An executable that jaot made, or a class or a method: pkg.Class, pkg.Class.method or 'pkg.Class.method(I)V'
    pub name: String,

    /// What to show [default: the layout of a class, the blocks of a method]
    #[arg(long, value_enum)]
    pub show: Option<View>,

    /// Compile as `jaot build --quick` does
    #[arg(long)]
    pub quick: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum View {
    /// Basic blocks, with the stack's depth and types before each instruction
    Blocks,
    /// The same as a control-flow graph, for Graphviz
    Graph,
    /// The SSA form, after inlining and optimisation
    Ssa,
    /// The SSA form after translation, and after each pass that changes it
    Passes,
    /// The LLVM IR, after LLVM's optimisations
    Llvm,
    /// The class's field layout, vtable and interface tables
    Layout,
    /// The licences of what jaot and the JDK have put into an executable
    Notices,
}

/// The text to print.
pub fn inspect(options: &InspectOptions, java_options: &[String], runtimes: Runtimes) -> Result<String> {
    if options.show == Some(View::Notices) {
        let InputOptions { jdk, target_jdk, .. } = &options.inputs;
        return notices::of_executable(options.name.as_ref(), target_jdk.as_deref().or(jdk.as_deref()), runtimes);
    }
    if !options.inputs.names_code() && options.show.is_none() && Path::new(&options.name).is_file() {
        return executable::describe(options.name.as_ref());
    }
    let (jdk, class_path, _) = &*Box::leak(Box::new(options.inputs.open(java_options, Default::default())?));
    let target = Target::find(&options.name, jdk, class_path)?;
    let listings = || target.methods().map(|method| Listing::new(&target.class, method)).collect::<Result<Vec<_>>>();
    let catalog = Catalog::new(jdk, class_path);
    Ok(match options.show.unwrap_or(if target.method.is_some() { View::Blocks } else { View::Layout }) {
        View::Blocks => listings()?.iter().map(Listing::to_string).collect::<Vec<_>>().join("\n"),
        View::Graph => graphviz::Digraph(&listings()?).to_string(),
        view @ (View::Ssa | View::Passes | View::Llvm) => {
            describe_compiled(catalog, runtimes.host(), &target, view, options.quick)?
        }
        View::Layout => layout::describe(load(catalog, &target)?),
        View::Notices => unreachable!("those are an executable's"),
    })
}

fn load(catalog: &Catalog, target: &Target) -> Result<Class> {
    let name = printable(&target.class.name);
    catalog.class(&target.class.name).with_context(|| {
        format!("{name} cannot be loaded: it is invalid, or one of its supertypes is missing from the class path")
    })
}

fn methods(catalog: &Catalog, target: &Target) -> Result<Vec<Method>> {
    let class = load(catalog, target)?;
    Ok(target.methods().filter_map(|method| class.declared_method(&method.name, &method.descriptor)).collect())
}

fn describe_compiled(
    catalog: &'static Catalog,
    host: &Runtime,
    target: &Target,
    view: View,
    is_quick: bool,
) -> Result<String> {
    let (methods, snapshot) = (methods(catalog, target)?, Box::leak(Box::new(snapshot::usual(catalog.jdk, host)?)));
    let environment = BuildEnvironment::new(catalog, snapshot);
    let descriptions = methods.into_iter().map(|method| {
        let mut dump = Dump::default();
        let observer: &mut dyn Observer = if view == View::Passes { &mut dump } else { &mut () };
        let text = match compile::optimized(&environment, method, is_quick, observer) {
            Some((function, _)) if view == View::Llvm => llvm::to_text(function, catalog.jdk.target)?,
            Some(_) if view == View::Passes => dump.text,
            Some((function, _)) => function.to_string(),
            None => format!("; {} is left to the runtime", MethodName::from(method)),
        };
        Ok(text.lines().map(|line| printable(line) + "\n").collect::<String>())
    });
    Ok(descriptions.collect::<Result<Vec<_>>>()?.join("\n"))
}

/// Text from a class file, made harmless to a terminal and to line-based formats.
fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() { printable.extend(character.escape_debug()) } else { printable.push(character) }
    }
    printable
}
