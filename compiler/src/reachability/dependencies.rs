//! What a compiled function makes reachable: for certain, or by a guess at what it reflects upon.

use indexmap::IndexSet;
use jaot_abi::jdk::CALL_SITE_INFIX;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::areas;
use crate::classes::{Catalog, Class, Linked, Method, MethodName, Type};
use jaot_ir::{Block, Callee, Const, Function, Op, Order, Symbol, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dependency {
    Call(MethodName),
    /// A virtual or interface call that resolved to this method.
    Select(MethodName),
    /// A method that leads into an [area](super::areas) has been inlined.
    Inline(MethodName),
    Instantiate(&'static str),
    Initialize(&'static str),
    /// The class is named by a string or is a service's provider, so it is probably instantiated by reflection.
    Reflect(&'static str),
    /// A class literal. It may be reflected upon, or be a service to load.
    Mention(&'static str),
}

impl Dependency {
    pub fn class(self) -> &'static str {
        match self {
            Self::Call(method) | Self::Select(method) | Self::Inline(method) => method.class.key(),
            Self::Instantiate(class) | Self::Initialize(class) | Self::Reflect(class) | Self::Mention(class) => class,
        }
    }
}

/// Those of the blocks that usually run, and then those of the blocks that only errors lead to.
pub fn of(catalog: &Catalog, method: Method, function: &Function) -> [Vec<Dependency>; 2] {
    let order = Order::new(function);
    let failing = order.failing_blocks(function);
    let (rare, usual): (Vec<_>, Vec<_>) = order.blocks.iter().partition(|block| failing.contains(block.index()));
    let [mut usual, rare] = [usual, rare].map(|blocks: Vec<Block>| in_blocks(catalog, method, function, &blocks));
    usual.insert(Dependency::Initialize(method.class.name()));
    let inlined = function.frames.iter().filter(|frame| frame.caller.is_some()).map(|frame| frame.method);
    usual.extend(inlined.filter(|it| areas::behind(it.class.key(), it.name).is_some()).map(Dependency::Inline));
    // If the function ends up interpreted, its call sites still use these.
    let stand_ins =
        function.frames.iter().map(|frame| frame.method.class.key()).filter(|it| it.contains(CALL_SITE_INFIX));
    usual.extend(stand_ins.filter(|_| method.info().name == "<clinit>").map(Dependency::Initialize));
    let rare = rare.difference(&usual).copied().collect();
    [usual.into_iter().collect(), rare]
}

fn in_blocks(
    catalog: &Catalog,
    method: Method,
    function: &Function,
    blocks: &[Block],
) -> IndexSet<Dependency, FxBuildHasher> {
    let instructions = || blocks.iter().flat_map(|&block| &function[block].instructions).map(|&value| &function[value]);
    let mut found = IndexSet::default();
    let symbol = |value: Value| match function.constant(value) {
        Some(Const::Symbol(symbol)) => Some(symbol),
        _ => None,
    };
    let mut mentioned = Vec::new();
    for instruction in instructions() {
        found.extend(match (instruction.op, instruction.arguments.first().and_then(|&first| symbol(first))) {
            (Op::Call(Callee::Direct(Symbol::Method(callee))), _) => Some(Dependency::Call(callee)),
            (Op::Call(Callee::Selected(method, _)), _) => Some(Dependency::Select(method)),
            (Op::VtableEntry { method, .. } | Op::InterfaceEntry { method, .. }, _) => Some(Dependency::Select(method)),
            (Op::New { class, .. }, _) => Some(Dependency::Instantiate(class.key())),
            (Op::Initialize(class), _) => Some(Dependency::Initialize(class.key())),
            (Op::Mirror, Some(Symbol::Class(class))) => {
                mentioned.extend(catalog.class(class.key()));
                Some(Dependency::Mention(class.key()))
            }
            _ => None,
        });
    }
    let in_exits = blocks.iter().flat_map(|&block| function[block].exit.operands());
    for &operand in instructions().flat_map(|instruction| &instruction.arguments).chain(in_exits) {
        match symbol(operand) {
            Some(Symbol::Singleton(class)) => drop(found.insert(Dependency::Instantiate(class.key()))),
            // These list every provider of every service, wanted or not.
            Some(Symbol::Literal(_)) if method.class.name().starts_with("jdk/internal/module/SystemModules") => {}
            Some(Symbol::Literal(text)) => found.extend(named_by(catalog, method.class, &mentioned, text)),
            _ => {}
        }
    }
    found
}

/// What a string may name: a class, or a method of a class whose literal is beside it.
fn named_by(catalog: &Catalog, viewer: Class, mentioned: &[Class], text: &[u8]) -> Vec<Dependency> {
    let is_part_of_name = |&byte: &u8| byte.is_ascii_alphanumeric() || b"._$/".contains(&byte);
    let Some(text) = str::from_utf8(text).ok().filter(|_| text.iter().all(is_part_of_name)) else { return Vec::new() };
    let may_be_class = text.contains('.') && !text.contains('/') || !viewer.is_library();
    let class =
        may_be_class.then(|| catalog.type_seen_by(viewer, &text.replace('.', "/"))).flatten().and_then(Type::class);
    let methods =
        mentioned.iter().flat_map(|class| class.declared_methods()).filter(|method| method.info().name == text);
    let calls =
        methods.map(|it| if it.is_virtual() { Dependency::Select(it.into()) } else { Dependency::Call(it.into()) });
    calls.chain(class.map(|class| Dependency::Reflect(class.name()))).collect()
}
