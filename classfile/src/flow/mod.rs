//! A method's control-flow graph: its basic blocks, with normal and exception edges; and what is inferred over it.

mod live_values;
mod liveness;
mod monitors;
mod subroutines;

use petgraph::graph::{DiGraph, NodeIndex};

pub use self::live_values::LiveValues;
pub use self::liveness::Liveness;
pub use self::monitors::{has_balanced_monitors, monitors_held_at};
use crate::error::require;
use crate::{Code, FormatError, Handler, Instruction, Result};

/// Every handler may cover every block, so a small class file could ask for billions.
const MAX_EXCEPTION_EDGES: usize = 1 << 22;

/// The reachable blocks of a method, with subroutines inlined: `jsr` is a push and a jump, and `ret` is a jump.
#[derive(Debug)]
pub struct ControlFlow<'a> {
    /// In reverse postorder over both kinds of edge. The first is the entry, which may also be a loop header.
    pub blocks: Vec<Block<'a>>,
}

#[derive(Clone, Debug, Default)]
pub struct Block<'a> {
    /// Each with its bci; never empty. Every copy of a subroutine has the same bcis.
    pub instructions: Vec<(u16, Instruction<'a>)>,
    /// After a conditional branch: taken, then not taken. After a switch: the default, then one for each case.
    /// After a return or a throw: none. Otherwise, the one block that comes next.
    pub successors: Vec<usize>,
    /// The catch type and block of each handler that covers the whole block, in order, up to the first catch-all.
    pub handlers: Vec<(Option<u16>, usize)>,
}

/// Why control passes from one block to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Jump,
    Taken,
    NotTaken,
    Case(i32),
    Default,
    /// With the constant that names the class caught; `None` catches everything.
    Exception(Option<u16>),
}

impl<'a> ControlFlow<'a> {
    pub fn new(code: &Code<'a>) -> Result<Self> {
        let mut blocks = split(code)?;
        connect(&mut blocks, code)?;
        if blocks.iter().any(|block| matches!(block.last(), Instruction::Jsr(_) | Instruction::Ret(_))) {
            blocks = subroutines::inline(&blocks)?;
        }
        Ok(Self { blocks: in_reverse_postorder(blocks)? })
    }

    /// The graph in which node `i` is block `i`, weighted with its first bci.
    pub fn graph(&self) -> DiGraph<u16, Edge> {
        let mut graph = DiGraph::with_capacity(self.blocks.len(), 2 * self.blocks.len());
        for block in &self.blocks {
            graph.add_node(block.start());
        }
        for (from, block) in self.blocks.iter().enumerate() {
            for (edge, to) in block.edges() {
                graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), edge);
            }
        }
        graph
    }
}

impl<'a> Block<'a> {
    /// The bci of the first instruction.
    pub fn start(&self) -> u16 {
        self.instructions[0].0
    }

    pub fn last(&self) -> Instruction<'a> {
        self.instructions[self.instructions.len() - 1].1
    }

    /// The successors and then the handlers, each with the reason for going there.
    pub fn edges(&self) -> impl Iterator<Item = (Edge, usize)> {
        let normal = match self.last() {
            Instruction::If(..) | Instruction::IfZero(..) => vec![Edge::Taken, Edge::NotTaken],
            Instruction::Switch(switch) => {
                [Edge::Default].into_iter().chain(switch.cases().map(|(key, _)| Edge::Case(key))).collect()
            }
            _ => vec![Edge::Jump],
        };
        let exceptional = self.handlers.iter().map(|&(catch_type, block)| (Edge::Exception(catch_type), block));
        normal.into_iter().zip(self.successors.iter().copied()).chain(exceptional)
    }

    fn targets_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        self.successors.iter_mut().chain(self.handlers.iter_mut().map(|(_, block)| block))
    }
}

/// Cuts the code, reachable or not, at every branch, branch target, handler and boundary of a `try` range.
fn split<'a>(code: &Code<'a>) -> Result<Vec<Block<'a>>> {
    let instructions = code.instructions().collect::<Result<Vec<_>>>()?;
    let length = code.bytecode.len();
    let mut is_leader = vec![false; length];
    let mut lead =
        |bci: u16| is_leader.get_mut(usize::from(bci)).map(|leader| *leader = true).ok_or_else(|| bad_target(bci));
    lead(0)?;
    for (_, instruction) in &instructions {
        instruction.branch_targets().try_for_each(&mut lead)?;
    }
    for handler in &code.handlers {
        lead(handler.start)?;
        lead(handler.target)?;
        if usize::from(handler.end) < length {
            lead(handler.end)?;
        }
    }
    let blocks: Vec<_> = instructions
        .chunk_by(|(_, before), &(bci, _)| !before.transfers_control() && !is_leader[usize::from(bci)])
        .map(|run| Block { instructions: run.to_vec(), ..Block::default() })
        .collect();
    for block in &blocks {
        is_leader[usize::from(block.start())] = false;
    }
    match is_leader.iter().position(|&is_inside_an_instruction| is_inside_an_instruction) {
        Some(bci) => Err(bad_target(bci as u16)),
        None => Ok(blocks),
    }
}

fn bad_target(bci: u16) -> FormatError {
    FormatError::malformed(format!("a branch or the exception table names {bci}, where no instruction starts"))
}

/// Adds the edges to blocks that are in bytecode order. The last block may fall through to one that does not exist.
fn connect(blocks: &mut [Block], code: &Code) -> Result<()> {
    let mut block_at = vec![0; code.bytecode.len() + 1];
    for (index, block) in blocks.iter().enumerate() {
        block_at[usize::from(block.start())] = index as u16;
    }
    block_at[code.bytecode.len()] = blocks.len() as u16;
    let block_at = |bci: u16| usize::from(block_at[usize::from(bci)]);

    for (index, block) in blocks.iter_mut().enumerate() {
        let last = block.last();
        block.successors =
            last.branch_targets().map(block_at).chain(last.falls_through().then_some(index + 1)).collect();
    }
    let covered = |handler: &Handler| block_at(handler.start)..block_at(handler.end);
    let edges: usize = code.handlers.iter().map(|handler| covered(handler).len()).sum();
    require(edges <= MAX_EXCEPTION_EDGES, format_args!("its handlers cover over {MAX_EXCEPTION_EDGES} blocks"))?;
    for handler in &code.handlers {
        for block in &mut blocks[covered(handler)] {
            if !matches!(block.handlers.last(), Some((None, _))) {
                block.handlers.push((handler.catch_type, block_at(handler.target)));
            }
        }
    }
    Ok(())
}

fn falls_off_the_end() -> FormatError {
    FormatError::malformed("control falls off the end of the code")
}

/// Drops what the first block does not reach, and renumbers the rest.
fn in_reverse_postorder(mut blocks: Vec<Block>) -> Result<Vec<Block>> {
    let mut postorder = Vec::with_capacity(blocks.len());
    let mut seen = vec![false; blocks.len()];
    seen[0] = true;
    let mut path = vec![(0, 0)];
    while let Some((index, edges_followed)) = path.last_mut() {
        // What is followed first is placed last, so handlers end up behind the code that they cover.
        let Block { successors, handlers, .. } = &blocks[*index];
        let next = match handlers.get(*edges_followed) {
            Some((_, handler)) => Some(handler),
            None => successors.get(*edges_followed - handlers.len()),
        };
        *edges_followed += 1;
        if let Some(&next) = next {
            if !std::mem::replace(seen.get_mut(next).ok_or_else(falls_off_the_end)?, true) {
                path.push((next, 0));
            }
        } else {
            postorder.push(*index);
            path.pop();
        }
    }

    let mut position = vec![0; blocks.len()];
    for (new, &old) in postorder.iter().rev().enumerate() {
        position[old] = new;
    }
    let renumbered = postorder.iter().rev().map(|&old| {
        let mut block = std::mem::take(&mut blocks[old]);
        block.targets_mut().for_each(|target| *target = position[*target]);
        block
    });
    Ok(renumbered.collect())
}
