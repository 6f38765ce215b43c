//! `jaot inspect`: shows what the compiler sees in a class or a method.

mod blocks;
mod graphviz;
mod target;

use anyhow::Result;

use crate::inputs::InputOptions;
use blocks::Listing;
use target::Target;

#[derive(clap::Args)]
pub struct InspectOptions {
    #[command(flatten)]
    pub inputs: InputOptions,

    /// A class or a method: pkg.Class, pkg.Class.method or 'pkg.Class.method(I)V'
    pub name: String,

    /// What to show
    #[arg(long, value_enum, default_value_t = View::Blocks)]
    pub show: View,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum View {
    /// Basic blocks, with the stack's depth and types before each instruction
    Blocks,
    /// The same as a control-flow graph, for Graphviz
    Graph,
}

/// The text to print.
pub fn inspect(options: &InspectOptions) -> Result<String> {
    let (jdk, class_path) = (options.inputs.open_jdk()?, options.inputs.open_class_path(None)?);
    let target = Target::find(&options.name, &jdk, &class_path)?;
    let listings = target.methods().map(|method| Listing::new(&target.class, method)).collect::<Result<Vec<_>>>()?;
    Ok(match options.show {
        View::Blocks => listings.iter().map(Listing::to_string).collect::<Vec<_>>().join("\n"),
        View::Graph => graphviz::Digraph(&listings).to_string(),
    })
}

/// Text from a class file, made harmless to a terminal and to line-based formats.
fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() { printable.extend(character.escape_debug()) } else { printable.push(character) }
    }
    printable
}
