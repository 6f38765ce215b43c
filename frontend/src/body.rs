//! What translation needs to know about a method's bytecode before it starts: loops, cold blocks and size.

use fixedbitset::FixedBitSet;
use jaot_abi::linking::Method;
use jaot_classfile::flow::{Block, ControlFlow, has_balanced_monitors};
use jaot_classfile::{Condition, Instruction, Kind};

use crate::intrinsics::vectors::{handles_vectors, uses_vectors};
use crate::{Class, Environment};

/// The field that javac guards `assert` statements with.
pub const ASSERTIONS_DISABLED: &str = "$assertionsDisabled";

#[derive(Default)]
pub struct Body {
    pub(crate) blocks: Vec<Block<'static>>,
    pub(crate) traits: Vec<Traits>,
    /// The instructions outside cold blocks that are likely to cost machine code.
    pub(crate) size: usize,
    pub(crate) has_loops: bool,
    pub(crate) is_recursive: bool,
    /// Whether it has a `throw` statement.
    pub(crate) throws: bool,
    /// The JDK's own annotations for its compilers.
    pub(crate) force_inline: bool,
    pub(crate) dont_inline: bool,
    pub(crate) is_caller_sensitive: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Traits {
    /// It can only end in a throw, or only be reached through one.
    pub is_cold: bool,
    /// Programs [seldom](Environment::rare_blocks) come here.
    pub is_rare: bool,
    /// How many loops it is in.
    pub depth: u8,
    /// The chance that a call of the method, or a round of its loop, comes here, if each way on is as likely as another.
    pub reach: f32,
    /// For the header of a loop, the locals that may change on the way round.
    pub changing_locals: Option<FixedBitSet>,
    /// For the header of a loop that has no other way in, its blocks.
    pub members: Option<FixedBitSet>,
}

impl Traits {
    /// The greater it is, the less likely the block.
    pub fn rarity(&self) -> (bool, bool) {
        (self.is_cold, self.is_rare)
    }
}

impl Body {
    /// `None` leaves the method to the interpreter, which alone checks that locking is structured.
    pub fn new<C: Class>(environment: &dyn Environment<C>, method: Method<C>) -> Option<Self> {
        let code = method.info().code.as_ref().filter(|code| has_balanced_monitors(code, &method.class.file().pool))?;
        let blocks = ControlFlow::new(code).ok()?.blocks;
        let is_marked = |annotation| {
            method.class.is_library() && method.info().attributes.has_annotation(&method.class.file().pool, annotation)
        };
        let mut body = Self {
            traits: vec![Traits::default(); blocks.len()],
            force_inline: is_marked("Ljdk/internal/vm/annotation/ForceInline;") || is_field_updater(method.class),
            dont_inline: is_marked("Ljdk/internal/vm/annotation/DontInline;"),
            is_caller_sensitive: is_marked("Ljdk/internal/reflect/CallerSensitive;"),
            blocks,
            ..Self::default()
        };
        body.find_loops(code.max_locals.into());
        body.find_cold_blocks(method);
        body.find_rare_blocks(environment.rare_blocks(method));
        body.estimate_reach();
        body.throws = body.blocks.iter().any(|block| block.last() == Instruction::Throw);
        body.is_recursive = body.calls_itself(method);
        match environment.run() {
            _ if method.class.is_library() => {}
            // A vector would be boxed for a call.
            Some(_) => body.force_inline = !body.is_recursive && handles_vectors(method),
            None => body.dont_inline = uses_vectors(method),
        }
        let warm = body.blocks.iter().zip(&body.traits).filter(|(_, traits)| !traits.is_cold);
        body.size = warm.map(|(block, _)| size(block)).sum();
        Some(body)
    }

    fn find_loops(&mut self, locals: usize) {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            block.edges().for_each(|(_, target)| predecessors[target].push(index));
        }
        let mut is_irreducible = false;
        for header in 0..self.blocks.len() {
            let mut pending: Vec<usize> = predecessors[header].iter().copied().filter(|&it| it >= header).collect();
            if pending.is_empty() {
                continue;
            }
            let mut members = FixedBitSet::with_capacity(self.blocks.len());
            members.insert(header);
            while let Some(member) = pending.pop() {
                if !members.put(member) {
                    is_irreducible |= member < header;
                    pending.extend(&predecessors[member]);
                }
            }
            let mut changing = FixedBitSet::with_capacity(locals);
            // javac's handler for a synchronized block covers itself, but that is no loop to optimise.
            let is_real = members.count_ones(..) > 1 || self.blocks[header].successors.contains(&header);
            for member in members.ones() {
                self.traits[member].depth = self.traits[member].depth.saturating_add(is_real.into());
                changing.extend(instructions(&self.blocks[member]).flat_map(written_locals).filter(|&it| it < locals));
            }
            self.traits[header].changing_locals = Some(changing);
            self.traits[header].members = Some(members);
            self.has_loops |= is_real;
        }
        if is_irreducible {
            self.traits.iter_mut().for_each(|traits| traits.members = None);
            // Such a loop can be entered in the middle, with any values.
            self.traits.iter_mut().flat_map(|traits| &mut traits.changing_locals).for_each(|it| it.insert_range(..));
        }
    }

    fn find_cold_blocks<C: Class>(&mut self, method: Method<C>) {
        let mut is_reached = vec![false; self.blocks.len()];
        is_reached[0] = true;
        for (index, block) in self.blocks.iter().enumerate() {
            let successors = if skips_assertion(method, block) { &block.successors[..1] } else { &block.successors };
            for &successor in successors {
                is_reached[successor] |= is_reached[index];
            }
        }
        let mut only_throws = vec![false; self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate().rev() {
            let passes_on = !block.successors.is_empty() && block.successors.iter().all(|&it| only_throws[it]);
            only_throws[index] = block.last() == Instruction::Throw || passes_on;
            self.traits[index].is_cold = only_throws[index] || !is_reached[index];
        }
    }

    /// Those that begin at one of the `listed` places, and those that only they lead to.
    fn find_rare_blocks(&mut self, listed: &[u16]) {
        let mut is_usual = vec![false; self.blocks.len()];
        is_usual[0] = true;
        for (index, block) in self.blocks.iter().enumerate().filter(|_| !listed.is_empty()) {
            self.traits[index].is_rare = !is_usual[index] || listed.contains(&block.start());
            block.successors.iter().for_each(|&next| is_usual[next] |= !self.traits[index].is_rare);
        }
    }

    fn estimate_reach(&mut self) {
        self.traits[0].reach = 1.0;
        for (index, block) in self.blocks.iter().enumerate() {
            let Traits { depth, reach, .. } = self.traits[index];
            let is_likely = |&it: &usize| self.traits[it].rarity() <= (false, self.traits[index].is_rare);
            let mut onward: Vec<_> = block.successors.iter().copied().filter(is_likely).collect();
            onward.sort_unstable();
            onward.dedup();
            // A loop both goes round and ends, so its ways out take nothing from its other ways.
            let ways = onward.iter().filter(|&&it| self.traits[it].depth >= depth).count().max(1);
            for next in onward.into_iter().filter(|&next| next > index) {
                let next = &mut self.traits[next];
                next.reach = (next.reach + if next.depth < depth { reach } else { reach / ways as f32 }).min(1.0);
            }
        }
    }

    fn calls_itself<C: Class>(&self, method: Method<C>) -> bool {
        let (pool, info) = (&method.class.file().pool, method.info());
        self.blocks.iter().flat_map(instructions).any(|instruction| match instruction {
            Instruction::Invoke(_, index) => pool.member(index).is_ok_and(|callee| {
                (callee.class, callee.name, callee.descriptor) == (method.class.name(), &info.name, &info.descriptor)
            }),
            _ => false,
        })
    }
}

/// Whether it implements one of the atomic field updaters. Their methods stand for a single access, as a `VarHandle`'s
/// do, and lack only the annotation that gets those inlined.
pub fn is_field_updater<C: Class>(class: C) -> bool {
    let is_base = |name: &str| name.starts_with("java/util/concurrent/atomic/") && name.ends_with("FieldUpdater");
    class.is_library() && class.superclass().is_some_and(|it| is_base(it.name()))
}

fn instructions<'a>(block: &'a Block<'static>) -> impl Iterator<Item = Instruction<'static>> + 'a {
    block.instructions.iter().map(|&(_, instruction)| instruction)
}

fn written_locals(instruction: Instruction) -> std::ops::Range<usize> {
    match instruction {
        Instruction::Store(kind, local) => local.into()..usize::from(local) + kind.slots(),
        Instruction::Increment { local, .. } => local.into()..usize::from(local) + 1,
        _ => 0..0,
    }
}

/// Whether the block ends with the jump over an `assert` statement.
fn skips_assertion<C: Class>(method: Method<C>, block: &Block) -> bool {
    let [.., (_, Instruction::GetStatic(flag)), (_, Instruction::IfZero(Kind::Int, Condition::Ne, _))] =
        block.instructions[..]
    else {
        return false;
    };
    method.class.file().pool.member(flag).is_ok_and(|field| field.name == ASSERTIONS_DISABLED)
}

pub fn size(block: &Block<'static>) -> usize {
    instructions(block).map(cost).sum()
}

/// Roughly the machine instructions that one bytecode turns into.
pub fn cost(instruction: Instruction) -> usize {
    use Instruction::*;
    match instruction {
        Nop | Null | Int(_) | Long(_) | Float(_) | Double(_) | Constant { .. } => 0,
        Load(..) | Store(..) | Stack(_) | Goto(_) | Return(_) | Compare { .. } => 0,
        ArrayLoad(_) | ArrayStore(_) | CheckCast(_) | InstanceOf(_) => 2,
        Invoke(..) | InvokeDynamic(_) => 3,
        New(_) | NewPrimitiveArray(_) | NewReferenceArray(_) | MonitorEnter | MonitorExit => 4,
        Switch(switch) => 2 + switch.cases().count() / 2,
        _ => 1,
    }
}
