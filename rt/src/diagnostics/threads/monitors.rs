//! Which frame has entered each of a thread's monitors.
//!
//! Locking records nothing, so that it costs nothing. But the bytecode says how many monitors a frame holds, and something
//! about each, and the frame has to keep each object in order to unlock it. An interpreted frame has it in a known place.
//! Among the objects of a compiled one, those that the thread owns are matched with what the bytecode says.

use jaot_abi::linking::Class as _;
use jaot_classfile::flow::monitors_held_at;
use jaot_classfile::{Access, Instruction, Kind, StackOp};

use crate::Env;
use crate::class::{Class, LogicalFrame, field_place};
use crate::interpreter::stack::{Contents, Tier};
use crate::object::{Object, Value};
use crate::thread::monitor;

#[derive(Clone, Copy)]
pub struct HeldMonitor<'s> {
    pub object: Object<'s>,
    /// `None` if C code has entered it.
    pub depth: Option<usize>,
}

/// What is known of the object in one `synchronized`.
#[derive(Clone, Copy)]
enum Clue<'s> {
    Is(Object<'s>),
    /// It was read from a static field, which may have changed since.
    Probably(Object<'s>),
    InstanceOf(Class),
    Nothing,
}

/// One `synchronized` that a frame is in, and the objects that it may be for.
struct Hold<'s> {
    depth: usize,
    candidates: Vec<Object<'s>>,
}

/// `awaited` is the monitor that the thread waits for or on. `constants` gives the ones that it owns among the objects
/// that code can find again without keeping them.
pub(super) fn held<'s>(
    env: &'s Env,
    owner: u32,
    frames: &[Contents<'s>],
    awaited: Option<Object<'s>>,
    constants: impl Fn() -> Vec<Object<'s>>,
) -> Vec<HeldMonitor<'s>> {
    let let_go = awaited.filter(|_| frames.first().is_some_and(|top| top.frame.method.info().name == "wait0"));
    let is_own = |object: &Object| monitor::owner_of(*object) == Some(owner) || Some(*object) == let_go;
    let mut holds = Vec::new();
    for (depth, contents) in frames.iter().enumerate() {
        // A synchronized method may be waiting for its own lock.
        let is_at_door = depth == 0 && contents.frame.bci == 0 && awaited.is_some() && let_go.is_none();
        for clue in clues(env, contents).into_iter().rev().filter(|_| !is_at_door) {
            let fitting = |objects: Vec<Object<'s>>| -> Vec<_> {
                let fits = |object: &Object| !matches!(clue, Clue::InstanceOf(class) if !object.is_instance_of(class));
                distinct(objects.into_iter().filter(is_own).filter(fits))
            };
            let candidates = match clue {
                Clue::Is(object) => fitting(vec![object]),
                Clue::Probably(object) if is_own(&object) => vec![object],
                _ => Some(fitting(contents.references.iter().flatten().copied().collect()))
                    .filter(|in_frame| !in_frame.is_empty())
                    .unwrap_or_else(|| fitting([constants(), Vec::from_iter(let_go)].concat())),
            };
            holds.push(Hold { depth, candidates });
        }
    }
    let mut monitors = settle(holds);
    if frames.iter().any(|it| it.frame.method.is(Access::NATIVE) && !it.frame.method.class.is_library()) {
        let unplaced = distinct(constants().into_iter().filter(|&it| monitors.iter().all(|held| held.object != it)));
        monitors.extend(unplaced.into_iter().map(|object| HeldMonitor { object, depth: None }));
    }
    monitors
}

fn distinct<'s>(objects: impl Iterator<Item = Object<'s>>) -> Vec<Object<'s>> {
    let mut objects: Vec<_> = objects.collect();
    objects.sort_unstable_by_key(|object| object.address());
    objects.dedup();
    objects
}

/// Each object has been entered somewhere, so a hold with a choice takes one that no other hold is sure of. Objects that
/// several methods inlined in one another could each have entered are put down to the outermost of those.
fn settle(mut holds: Vec<Hold<'_>>) -> Vec<HeldMonitor<'_>> {
    let is_sure = |hold: &Hold| hold.candidates.len() == 1;
    loop {
        let sure: Vec<_> = holds.iter().filter(|hold| is_sure(hold)).map(|hold| hold.candidates[0]).collect();
        let can_narrow = |hold: &&mut Hold| {
            (1..hold.candidates.len()).contains(&hold.candidates.iter().filter(|it| sure.contains(it)).count())
        };
        let Some(hold) = holds.iter_mut().find(can_narrow) else { break };
        hold.candidates.retain(|object| !sure.contains(object));
    }
    let (sure, unsure): (Vec<_>, Vec<_>) = holds.into_iter().partition(is_sure);
    let mut monitors: Vec<_> =
        sure.iter().map(|it| HeldMonitor { object: it.candidates[0], depth: Some(it.depth) }).collect();
    for Hold { depth, mut candidates } in unsure.into_iter().rev() {
        candidates.retain(|&object| monitors.iter().all(|held| held.object != object));
        monitors.extend(candidates.into_iter().map(|object| HeldMonitor { object, depth: Some(depth) }));
    }
    monitors.sort_by_key(|held| held.depth);
    monitors
}

/// One for each monitor that the frame holds, outermost first.
fn clues<'s>(env: &'s Env, contents: &Contents<'s>) -> Vec<Clue<'s>> {
    let LogicalFrame { method, bci } = contents.frame;
    let own = match contents.tier {
        Tier::Interpreted => contents.own_lock.map(Clue::Is),
        _ if !method.is(Access::SYNCHRONIZED) => None,
        _ if method.is(Access::STATIC) => method.class.mirror_slot().get(env).map(Clue::Is),
        _ => Some(Clue::InstanceOf(method.class)),
    };
    let Some(code) = &method.info().code else { return Vec::from_iter(own) };
    let of_block = |entry: u16| {
        let before = code.instructions().map_while(Result::ok).take_while(|&(at, _)| at < entry).map(|(_, it)| it);
        match before.collect::<Vec<_>>()[..] {
            // This is how javac writes one.
            [.., source, Instruction::Stack(StackOp::Dup), Instruction::Store(Kind::Reference, local)] => {
                let kept = contents.references.get(usize::from(local)).filter(|_| contents.tier == Tier::Interpreted);
                kept.copied().flatten().map(Clue::Is).or_else(|| clue_from(env, contents.frame, source))
            }
            _ => None,
        }
    };
    let blocks = monitors_held_at(code, bci).into_iter().map(|entry| of_block(entry).unwrap_or(Clue::Nothing));
    own.into_iter().chain(blocks).collect()
}

/// What follows from the instruction that has given the object.
fn clue_from<'s>(env: &'s Env, LogicalFrame { method, .. }: LogicalFrame, source: Instruction) -> Option<Clue<'s>> {
    let (class, pool) = (method.class, &method.class.file().pool);
    let object_in = |value| if let Value::Reference(object) = value { object } else { None };
    match source {
        Instruction::Load(_, 0) if !method.is(Access::STATIC) => Some(Clue::InstanceOf(class)),
        Instruction::Constant { index, .. } if pool.class_name(index).is_ok() => {
            class.peek_class(env, index)?.mirror_slot().get(env).map(Clue::Probably)
        }
        Instruction::Constant { index, .. } => object_in(class.peek_constant(env, index)?).map(Clue::Probably),
        Instruction::GetStatic(index) => {
            object_in(field_place(env, None, class.peek_field(env, index)?).get()).map(Clue::Probably)
        }
        Instruction::GetField(index) => {
            let declared = class.peek_field(env, index)?.info().field_type().class_name()?;
            class.loader().peek(declared).filter(|declared| !declared.is_interface()).map(Clue::InstanceOf)
        }
        _ => None,
    }
}
