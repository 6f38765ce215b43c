//! The access modes that `Unsafe` and `VarHandle` share.

use jaot_abi::linking::Method;
use jaot_abi::memory::MIN_STATIC_OFFSET;
use jaot_classfile::{Kind, Storage};
use jaot_ir::{Access, ClassId, Const, Location, MemoryOrder, Op, Predicate, Value};

use super::{Intrinsic, arrays};
use crate::Class;
use crate::builder::Builder;
use crate::operand::{Operand, values};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Get,
    Set,
    CompareAndSet,
    CompareAndExchange,
    GetAndSet,
    GetAndAdd,
}

impl Action {
    /// Splits a method's name into its action and the rest.
    pub fn strip(name: &str) -> Option<(Self, &str)> {
        const PREFIXES: [(&str, Action); 8] = [
            ("compareAndSet", Action::CompareAndSet),
            ("weakCompareAndSet", Action::CompareAndSet),
            ("compareAndExchange", Action::CompareAndExchange),
            ("getAndSet", Action::GetAndSet),
            ("getAndAdd", Action::GetAndAdd),
            ("get", Action::Get),
            ("set", Action::Set),
            ("put", Action::Set),
        ];
        PREFIXES.iter().find_map(|&(prefix, action)| Some((action, name.strip_prefix(prefix)?)))
    }

    /// How many values it takes after the location.
    pub fn value_count(self) -> usize {
        match self {
            Self::Get => 0,
            Self::Set | Self::GetAndSet | Self::GetAndAdd => 1,
            Self::CompareAndSet | Self::CompareAndExchange => 2,
        }
    }

    /// The access for a name's last word, if the machine does this action on this type.
    pub fn access(self, location: Location, storage: Storage, suffix: &str) -> Option<Access> {
        let order = match suffix {
            "" | "Plain" => MemoryOrder::Plain,
            "Opaque" => MemoryOrder::Opaque,
            "Acquire" => MemoryOrder::Acquire,
            "Release" => MemoryOrder::Release,
            "Volatile" => MemoryOrder::Volatile,
            _ => return None,
        };
        match (self, storage) {
            (Self::Get | Self::Set, _) => Some(Access { location, storage, order }),
            (Self::GetAndAdd, Storage::Reference) => None,
            // The strongest order suits every mode, and on x86-64 no update is weaker anyway.
            (_, Storage::Int | Storage::Long | Storage::Reference) => {
                Some(Access { location, storage, order: MemoryOrder::Volatile })
            }
            _ => None,
        }
    }
}

pub fn expand_unsafe<C: Class>(code: &mut Builder<C>, method: Method<C>, arguments: &[Operand<C>]) -> Intrinsic<C> {
    let name = &*method.info().name;
    if name == "allocateUninitializedArray" {
        return arrays::new_string_bytes(code, arguments);
    }
    if name == "allocateInstance" {
        let class = code.mirrored_type(arguments[1].value)?.class()?;
        return (class.is_instantiable() && class.id() != ClassId::CLASS).then(|| Ok(Some(code.new_instance(class))));
    }
    if name == "copyMemory0" {
        return Some(arrays::copy_memory(code, method, arguments));
    }
    let fence = match name {
        "loadFence" => Some(MemoryOrder::Acquire),
        "storeFence" | "storeStoreFence" => Some(MemoryOrder::Release),
        "fullFence" => Some(MemoryOrder::Volatile),
        _ => None,
    };
    if let Some(order) = fence {
        code.perform(Op::Fence(order), &[]);
        return Some(Ok(None));
    }
    let (action, rest) = Action::strip(name)?;
    let mut types = Storage::PRIMITIVES.into_iter().chain([Storage::Reference]);
    let (storage, suffix) = types.find_map(|storage| Some((storage, rest.strip_prefix(&format!("{storage:?}"))?)))?;
    let access = action.access(Location::Raw, storage, if suffix == "Unaligned" { "" } else { suffix })?;
    let takes_base = method.info().descriptor.starts_with("(Ljava/lang/Object;J");
    if !takes_base || arguments.len() != 3 + action.value_count() {
        return None;
    }
    let act_on =
        |code: &mut Builder<C>, operands: &[Value]| Ok(act(code, action, access, operands).map(Operand::plain));
    let (base, operands) = (arguments[1], values(&arguments[1..]));
    if !may_be_static_base(code, base) {
        return Some(act_on(code, &operands));
    }
    let limit = code.constant(Const::Long(MIN_STATIC_OFFSET as i64));
    let is_in_object = code.test(Predicate::Below, operands[1], limit);
    Some(code.with_fallback(
        |code, failures| code.require(is_in_object, true, failures).and_then(|()| act_on(code, &operands)),
        |code| {
            let null = code.constant(Const::Null);
            let result = act_on(code, &[&[null], &operands[1..]].concat());
            // The base is what keeps the field's class loaded.
            code.perform(Op::KeepAlive, &[base.value]);
            result
        },
    ))
}

/// Whether a base could be a `Class` that stands for [its static fields](MIN_STATIC_OFFSET). Those of the JDK's classes
/// that use such a base ask for it themselves.
fn may_be_static_base<C: Class>(code: &Builder<C>, base: Operand<C>) -> bool {
    let mirror = code.core_type("java/lang/Class");
    let mut classes = code.running().rev().map(|method| method.class);
    // These do whatever their handle's user asks.
    let is_form = |class: C| code.environment.run().is_some() && class.name().starts_with("java/lang/invoke/");
    let user = classes.find(|class| class.name() != "jdk/internal/misc/Unsafe");
    code.function.constant(base.value) != Some(Const::Null)
        && base.bound.is_none_or(|bound| mirror.is_subtype_of(bound))
        && user.is_none_or(|class| !class.is_library() || asks_for_base(class) || is_form(class))
}

/// `arguments` are the location's and then the action's.
pub fn act<C: Class>(code: &mut Builder<C>, action: Action, access: Access, arguments: &[Value]) -> Option<Value> {
    let (address, operands) = arguments.split_at(access.location.argument_count());
    let kind = access.storage.kind();
    Some(match action {
        Action::Get if access.storage == Storage::Boolean && access.location == Location::Raw => {
            // Any nonzero byte is true.
            let (byte, zero) = (code.load(access, address), code.int(0));
            code.test(Predicate::Below, zero, byte)
        }
        Action::Get => code.load(access, address),
        Action::Set => {
            code.store(access, address, operands[0]);
            return None;
        }
        Action::CompareAndSet => {
            let witness = code.compute(Op::CompareExchange(access), arguments, kind);
            code.compute(Op::Test(Predicate::Equal), &[witness, operands[0]], Kind::Int)
        }
        Action::CompareAndExchange => code.compute(Op::CompareExchange(access), arguments, kind),
        Action::GetAndSet => code.compute(Op::Exchange(access), arguments, kind),
        Action::GetAndAdd => code.compute(Op::FetchAdd(access), arguments, kind),
    })
}

fn asks_for_base<C: Class>(class: C) -> bool {
    class.file().pool.texts().any(|text| text == "staticFieldBase")
}
