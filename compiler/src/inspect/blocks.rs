//! A method's basic blocks as text, with the frame before each instruction.

use std::fmt;

use anyhow::{Context, Result};
use jaot_classfile::flow::{Block, ControlFlow, Edge};
use jaot_classfile::frames::{self, Frame, Reference, Type};
use jaot_classfile::{ClassFile, Code, Member, disassemble};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use super::printable;

/// A longer instruction pushes the stack to the right on its own line only.
const MAX_INSTRUCTION_WIDTH: usize = 56;

pub struct Listing {
    pub title: String,
    /// The lines of each block, and the meaning of each edge. A method without code has no blocks.
    pub graph: DiGraph<Vec<String>, Transition>,
}

pub struct Transition {
    /// Empty for a plain jump.
    pub label: String,
    pub is_exceptional: bool,
}

impl Listing {
    pub fn new(class: &ClassFile, method: &Member) -> Result<Self> {
        let name = printable(&format!("{}.{}{}", class.name.replace('/', "."), method.name, method.descriptor));
        let Some(code) = &method.code else {
            return Ok(Self { title: format!("{name}: no bytecode"), graph: DiGraph::default() });
        };
        let graph = annotate(class, method, code).with_context(|| format!("the bytecode of {name} is invalid"))?;
        Ok(Self { title: format!("{name}: max_stack {}, max_locals {}", code.max_stack, code.max_locals), graph })
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.title)?;
        for block in self.graph.node_indices() {
            writeln!(f, "\n{}", self.graph[block].join("\n"))?;
            let mut edges: Vec<_> = self.graph.edges(block).collect();
            edges.sort_by_key(EdgeRef::id);
            for edge in edges {
                let label = &edge.weight().label;
                writeln!(
                    f,
                    "       {label}{}-> block {}",
                    if label.is_empty() { "" } else { " " },
                    edge.target().index()
                )?;
            }
        }
        Ok(())
    }
}

fn annotate(class: &ClassFile, method: &Member, code: &Code) -> Result<DiGraph<Vec<String>, Transition>> {
    let flow = ControlFlow::new(code)?;
    let frames = frames::analyze(class, method, code, &flow)?;
    let disassemble = |block: &Block| {
        let instructions = block.instructions.iter();
        instructions.map(|&(bci, _)| Ok((bci, printable(&disassemble(class, code, bci)?)))).collect::<Result<Vec<_>>>()
    };
    let blocks = flow.blocks.iter().map(disassemble).collect::<Result<Vec<_>>>()?;
    let widths = blocks.iter().flatten().map(|(_, text)| text.chars().count());
    let width = widths.max().unwrap_or(0).min(MAX_INSTRUCTION_WIDTH);

    let lines = |block: NodeIndex| {
        let mut lines = vec![format!("block {}", block.index())];
        let mut shown_locals = None;
        for ((bci, text), frame) in blocks[block.index()].iter().zip(&frames[block.index()]) {
            let locals = locals(frame);
            if shown_locals.as_ref() != Some(&locals) {
                lines.push(format!("       locals {locals}"));
            }
            shown_locals = Some(locals);
            lines.push(format!("{bci:>5}  {text:width$}  depth {} {}", frame.stack.len(), stack(frame)));
        }
        lines
    };
    Ok(flow.graph().map(|block, _| lines(block), |_, &edge| transition(class, edge)))
}

fn locals(frame: &Frame) -> String {
    let usable = frame.locals.iter().enumerate().filter(|(_, ty)| **ty != Type::Top);
    printable(&format!("{{{}}}", usable.map(|(slot, ty)| format!("{slot}: {ty:#}")).collect::<Vec<_>>().join(", ")))
}

fn stack(frame: &Frame) -> String {
    let values = frame.stack.iter().filter(|ty| **ty != Type::Upper);
    printable(&format!("[{}]", values.map(|ty| format!("{ty:#}")).collect::<Vec<_>>().join(", ")))
}

fn transition(class: &ClassFile, edge: Edge) -> Transition {
    let label = match edge {
        Edge::Jump => String::new(),
        Edge::Taken => "true".to_owned(),
        Edge::NotTaken => "false".to_owned(),
        Edge::Case(key) => format!("case {key}"),
        Edge::Default => "default".to_owned(),
        Edge::Exception(catch_type) => match catch_type.and_then(|index| class.pool.class_name(index).ok()) {
            Some(caught) => printable(&format!("catch {:#}", Reference::class(caught))),
            None => "catch any".to_owned(),
        },
    };
    Transition { label, is_exceptional: matches!(edge, Edge::Exception(_)) }
}
