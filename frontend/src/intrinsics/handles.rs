//! Signature-polymorphic methods: the linkers beneath method handles, and `VarHandle`s whose target is known.

use jaot_abi::calls::Helper;
use jaot_abi::jdk::{MEMBER_INDEX, METHOD_ENTRY, METHOD_ID};
use jaot_abi::linking::Method;
use jaot_abi::object::{ELEMENTS_OFFSET, size_shift};
use jaot_abi::record::RecordFlags;
use jaot_classfile::{FieldType, Kind, MethodType, Operator, Storage};
use jaot_ir::{Access, Block, Builtin, Const, Location, MemoryOrder, Op, Predicate, Value};

use super::Intrinsic;
use super::atomics::{Action, act};
use crate::builder::Builder;
use crate::builder::field_access;
use crate::operand::{Operand, Returned, given, giving, values};
use crate::{Class, Handle, StaticFinal, Translated, Type};

/// A call on a known `VarHandle` that needs no conversions but casts.
struct Plan<C: 'static> {
    handle: Handle<C>,
    /// Whether the field that it was read from cannot have been given another.
    is_certain: bool,
    action: Action,
    access: Access,
    /// The type of the object or array that holds the variable.
    holder: Type<C>,
    /// The variable's type, and the type that the call site casts the result to, if they are references.
    variable: Option<Type<C>>,
    cast: Option<Type<C>>,
}

pub fn invoke_polymorphic<C: Class>(
    code: &mut Builder<C>,
    method: Method<C>,
    site: MethodType,
    arguments: &[Operand<C>],
) -> Translated<Returned<C>> {
    let result = site.result.map(FieldType::kind);
    let name = &*method.info().name;
    let (passed, last) = (&arguments[..arguments.len().saturating_sub(1)], arguments.last());
    let (entry, passed) = match (name, last) {
        ("invokeBasic", _) => {
            let handle = code.null_check(arguments[0]).value;
            let form = code.load_named(handle, "java/lang/invoke/MethodHandle", "form")?;
            let member = code.load_named(form, "java/lang/invoke/LambdaForm", "vmentry")?;
            (member_entry(code, member)?, arguments)
        }
        ("linkToStatic", Some(member)) => (member_entry(code, member.value)?, passed),
        ("linkToSpecial", Some(member)) => {
            code.null_check(arguments[0]);
            (member_entry(code, member.value)?, passed)
        }
        ("linkToVirtual" | "linkToInterface", Some(member)) => {
            let receiver = code.null_check(arguments[0]);
            (selected_entry(code, member.value, receiver)?, passed)
        }
        _ => {
            let linked = |code: &mut Builder<C>| Ok(code.call_linked(arguments, result));
            return match arguments.first().and_then(|handle| plan(code, handle.value, name, site)) {
                Some(plan) => {
                    code.with_fallback(|code, failures| follow(code, &plan, site, arguments, failures), linked)
                }
                None => {
                    if !method.info().is_static() {
                        code.null_check(arguments[0]);
                    }
                    linked(code)
                }
            };
        }
    };
    Ok(code.call_entry(entry, &values(passed), result))
}

/// Whether a call of this access mode on a `VarHandle` becomes the access itself.
pub fn has_plan<C: Class>(code: &Builder<C>, handle: Operand<C>, name: &str, site: MethodType) -> bool {
    plan(code, handle.value, name, site).is_some()
}

/// What `java.lang.invoke` asks of a compiler that knows its handles.
pub fn expand<C: Class>(code: &mut Builder<C>, method: Method<C>, arguments: &[Operand<C>]) -> Intrinsic<C> {
    match &*method.info().name {
        "isCompileConstant" => code.known_object(arguments[0].value).map(|_| giving(code.int(1))),
        "checkCustomized" => code.likely_target(arguments[0].value).map(|_| Ok(None)),
        // All the targets of a call site have one type.
        "checkExactType" => {
            let likely = code.likely_target(arguments[0].value)?;
            let (likely, field) =
                (code.constant(likely), code.named_field("java/lang/invoke/MethodHandle", "type").ok()?);
            (code.get_field(field, likely).value == arguments[1].value).then_some(Ok(None))
        }
        "profileBoolean" => {
            let chance = code.ask_about(arguments[1].value, |run, counters| run.odds(counters))?;
            code.odds.insert(arguments[0].value, chance);
            Some(giving(arguments[0].value))
        }
        _ => None,
    }
}

/// What the receiver selects for a member. One that has no slot, and a receiver that lacks its interface, are left to
/// the runtime.
fn selected_entry<C: Class>(code: &mut Builder<C>, member: Value, receiver: Operand<C>) -> Translated<Value> {
    let look_up = |code: &mut Builder<C>, failures: &mut Vec<Block>| {
        let resolved = code.load_named(member, "java/lang/invoke/MemberName", "method")?;
        let [slot, declaring] = [(member, MEMBER_INDEX), (resolved, METHOD_ID)].map(|(object, field)| {
            let bits = code.load_injected(object, field);
            code.compute(Op::Convert(Storage::Int), &[bits], Kind::Int)
        });
        let zero = code.int(0);
        let has_no_slot = code.test(Predicate::Less, slot, zero);
        code.require(has_no_slot, false, failures)?;
        let (class, is_interface) = (code.class_of(receiver), code.has_flag(declaring, RecordFlags::INTERFACE));
        code.either(is_interface, |code, is_interface| {
            if !is_interface {
                return giving(code.entry_in_vtable(class, slot));
            }
            code.require_null_or_instance(receiver, declaring, failures)?;
            giving(code.entry_in_interface(class, declaring, slot))
        })
    };
    let ask = |code: &mut Builder<C>| {
        giving(code.compute(Op::Helper(Helper::SelectMember), &[member, receiver.value], Kind::Int))
    };
    code.with_fallback(look_up, ask).map(given)
}

fn member_entry<C: Class>(code: &mut Builder<C>, member: Value) -> Translated<Value> {
    let resolved = code.load_named(member, "java/lang/invoke/MemberName", "method")?;
    Ok(code.load_injected(resolved, METHOD_ENTRY))
}

fn plan<C: Class>(code: &Builder<C>, value: Value, name: &str, site: MethodType) -> Option<Plan<C>> {
    let StaticFinal::Handle { handle, is_certain } = code.expectation(value)? else { return None };
    let (action, suffix) = Action::strip(name)?;
    let (holder, location, storage, variable) = match handle {
        Handle::Field(field) => {
            let declared = field.info().field_type();
            let variable = match declared.class_name() {
                Some(name) => Some(code.environment.type_seen_by(field.class, name)?),
                None => None,
            };
            (Type::Class(field.class), field_access(field).location, declared.storage(), variable)
        }
        Handle::Elements(array) => {
            let elements = if array.element == Storage::Boolean { return None } else { array.element };
            (Type::Array(array), Location::Element(elements), elements, array.component)
        }
        Handle::View { storage, .. } => (code.primitive_array(Storage::Byte), Location::Raw, storage, None),
    };
    let access = action.access(location, storage, suffix)?;
    let is_supported_view = access.order == MemoryOrder::Plain && matches!(storage.kind(), Kind::Int | Kind::Long);
    let index = (!matches!(handle, Handle::Field(_))).then_some(Storage::Int);
    let expected = [Storage::Reference].into_iter().chain(index).chain(vec![storage; action.value_count()]);
    let returned = match action {
        Action::Set => None,
        Action::CompareAndSet => Some(Storage::Boolean),
        _ => Some(storage),
    };
    let fits = site.parameters().map(FieldType::storage).eq(expected)
        && site.result.is_none_or(|result| Some(result.storage()) == returned)
        && (location != Location::Raw || is_supported_view);
    let cast = match site.result.and_then(FieldType::class_name) {
        Some(name) => Some(code.environment.type_seen_by(code.method().class, name)?),
        None => None,
    };
    fits.then_some(Plan { handle, is_certain, action, access, holder, variable, cast })
}

/// Whatever would throw is left to the real `VarHandle`, so that it throws as it always does.
fn follow<C: Class>(
    code: &mut Builder<C>,
    plan: &Plan<C>,
    site: MethodType,
    arguments: &[Operand<C>],
    failures: &mut Vec<Block>,
) -> Translated<Returned<C>> {
    let (handle_is_null, holder) = (code.is_null(arguments[0]), arguments[1]);
    code.require(handle_is_null, false, failures)?;
    if !plan.is_certain {
        require_handle(code, plan, arguments[0], failures)?;
    }
    let is_holder = code.instance_of(holder, plan.holder, false);
    code.require(is_holder, true, failures)?;
    let mut operands = values(&arguments[1..]);
    for &value in arguments[arguments.len() - plan.action.value_count()..].iter().filter(|_| plan.variable.is_some()) {
        let fits = match (plan.handle, plan.variable) {
            (Handle::Field(_), Some(variable)) => code.instance_of(value, variable, true),
            _ => code.is_storable(holder, value),
        };
        code.require(fits, true, failures)?;
    }
    if !matches!(plan.handle, Handle::Field(_)) {
        let length = code.length(holder.value);
        let is_inside = code.test(Predicate::Below, operands[1], length);
        code.require(is_inside, true, failures)?;
    }
    let result = match plan.handle {
        Handle::View { is_big_endian, .. } => access_view(code, plan, is_big_endian, &mut operands, failures)?,
        _ => act(code, plan.action, plan.access, &operands),
    };
    let result = result.filter(|_| site.result.is_some()).map(Operand::plain);
    Ok(result.map(|result| {
        let result = result.declared(plan.variable.filter(|_| plan.action != Action::CompareAndSet));
        plan.cast.map_or(result, |to| code.cast(result, to))
    }))
}

/// Tests that a `VarHandle` is of the class that the JDK makes for the plan's, and that it has the same target.
fn require_handle<C: Class>(
    code: &mut Builder<C>,
    plan: &Plan<C>,
    handle: Operand<C>,
    failures: &mut Vec<Block>,
) -> Translated {
    let sort = format!("{:?}s", plan.access.storage);
    let (family, own, detail) = match plan.handle {
        Handle::Field(field) => {
            let offset = ("FieldInstanceReadOnly", "fieldOffset", Const::Long(field.offset().into()));
            (sort, "FieldInstanceReadWrite", Some(offset))
        }
        Handle::Elements(_) => (sort, "Array", None),
        Handle::View { is_big_endian, .. } => {
            let order = ("ByteArrayViewVarHandle", "be", Const::Int(is_big_endian.into()));
            (format!("ByteArrayAs{sort}"), "ArrayHandle", Some(order))
        }
    };
    let class_named = |inner: &str| format!("java/lang/invoke/VarHandle{family}${inner}");
    let is_of_class = code.has_class(handle, code.core_type(&class_named(own)));
    code.require(is_of_class, true, failures)?;
    let Some((declaring, field, expected)) = detail else { return Ok(()) };
    let (actual, expected) = (code.load_named(handle.value, &class_named(declaring), field)?, code.constant(expected));
    let has_target = code.test(Predicate::Equal, actual, expected);
    code.require(has_target, true, failures)
}

fn access_view<C: Class>(
    code: &mut Builder<C>,
    plan: &Plan<C>,
    is_big_endian: bool,
    operands: &mut [Value],
    failures: &mut Vec<Block>,
) -> Translated<Option<Value>> {
    let storage = plan.access.storage;
    let (length, last_byte) = (code.length(operands[0]), code.int((1 << size_shift(storage)) - 1));
    let last = code.arithmetic(Operator::Add, operands[1], last_byte);
    let is_inside = code.test(Predicate::Below, last, length);
    code.require(is_inside, true, failures)?;
    let index = code.compute(Op::Convert(Storage::Long), &[operands[1]], Kind::Long);
    let start = code.constant(Const::Long(ELEMENTS_OFFSET.into()));
    operands[1] = code.arithmetic(Operator::Add, index, start);
    let reorder =
        |code: &mut Builder<C>, value| if is_big_endian { reverse_bytes(code, value, storage) } else { value };
    if let Some(stored) = operands.get_mut(2) {
        *stored = reorder(code, *stored);
    }
    Ok(act(code, plan.action, plan.access, operands).map(|loaded| reorder(code, loaded)))
}

fn reverse_bytes<C: Class>(code: &mut Builder<C>, value: Value, storage: Storage) -> Value {
    let reversed = code.compute(Op::Builtin(Builtin::ReverseBytes), &[value], storage.kind());
    let half = code.int(16);
    match storage {
        Storage::Short => code.arithmetic(Operator::Shr, reversed, half),
        Storage::Char => code.arithmetic(Operator::Ushr, reversed, half),
        _ => reversed,
    }
}
