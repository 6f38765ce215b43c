//! Listings in the DOT language: one graph, with a cluster for each method.

use std::fmt;

use petgraph::visit::EdgeRef;

use super::blocks::Listing;

/// Graphviz limits the length of a quoted string, but not that of several joined by `+`.
const MAX_STRING_CHARACTERS: usize = 2000;

pub struct Digraph<'a>(pub &'a [Listing]);

impl fmt::Display for Digraph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "digraph {{\n  node [shape=box, fontname=monospace];")?;
        for (method, Listing { title, graph }) in self.0.iter().enumerate() {
            writeln!(f, "  subgraph cluster_{method} {{\n    label={};", quoted(title, ""))?;
            for (block, lines) in graph.node_weights().enumerate() {
                let lines: Vec<_> = lines.iter().map(|line| quoted(line, "\\l")).collect();
                writeln!(f, "    m{method}b{block} [label={}];", lines.join("\n      + "))?;
            }
            for edge in graph.edge_references() {
                let (from, to, transition) = (edge.source().index(), edge.target().index(), edge.weight());
                let style = if transition.is_exceptional { ", style=dashed" } else { "" };
                writeln!(
                    f,
                    "    m{method}b{from} -> m{method}b{to} [label={}{style}];",
                    quoted(&transition.label, "")
                )?;
            }
            writeln!(f, "  }}")?;
        }
        writeln!(f, "}}")
    }
}

/// A label that shows `text` as it is, though Graphviz expands backslash escapes and HTML entities in labels.
fn quoted(text: &str, terminator: &str) -> String {
    let mut quoted = String::from('"');
    for (count, character) in (1..).zip(text.chars()) {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '&' => quoted += "&amp;",
            _ => quoted.push(character),
        }
        if count % MAX_STRING_CHARACTERS == 0 {
            quoted += "\" + \"";
        }
    }
    quoted + terminator + "\""
}
