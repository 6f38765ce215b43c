//! `MemberName`: the JDK's handle on a field or a method, which the runtime resolves and fills in.

use jaot_abi::calls::MethodId;
use jaot_abi::linking::{self, Slot};
use jaot_classfile::{Access, HandleKind, InvokeKind};

use super::intrinsics;
use crate::class::reflection::{is_caller_sensitive, is_trusted_final, reflected_field, reflected_method};
use crate::class::{Class, Field, JavaString, Method, MethodExt, check_static, select_special};
use crate::object::{Object, ObjectArray};
use crate::{Env, Result, class, field};

pub const MEMBER_NAME: &str = "java/lang/invoke/MemberName";
const RESOLVED: &str = "java/lang/invoke/ResolvedMethodName";
const METHOD_TYPE: &str = "java/lang/invoke/MethodType";

/// What a member's `flags` hold above its modifiers.
const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const IS_FIELD: i32 = 0x4_0000;
const CALLER_SENSITIVE: i32 = 0x10_0000;
const TRUSTED_FINAL: i32 = 0x20_0000;
const HIDDEN: i32 = 0x40_0000;
const KIND_SHIFT: u32 = 24;

fn flags(member: Object) -> i32 {
    member.get(field!(MEMBER_NAME, "flags"))
}

pub fn is_field(member: Object) -> bool {
    flags(member) & IS_FIELD != 0
}

fn kind(member: Object) -> HandleKind {
    HandleKind::from_number((flags(member) >> KIND_SHIFT) as u8 & 0xf).expect("a field or a method has a kind")
}

/// The flags of a method, apart from its kind of reference.
pub fn method_flags(method: Method) -> i32 {
    let flag = |is_set: bool, flag: i32| if is_set { flag } else { 0 };
    i32::from(method.info().access.bits())
        | if method.info().name == "<init>" { IS_CONSTRUCTOR } else { IS_METHOD }
        | flag(is_caller_sensitive(method), CALLER_SENSITIVE)
        | flag(method.is_hidden(), HIDDEN)
}

/// A `ResolvedMethodName` that identifies a method, but has no entry to call it by.
pub fn name_method(env: &Env, method: Method) -> Result<Object<'_>> {
    let resolved = env.new_object(crate::class!(RESOLVED))?;
    resolved.set(field!(RESOLVED, "vmholder"), Some(method.class.mirror(env)?));
    resolved.set(field!(RESOLVED, "id"), method.id().to_bits() as i64);
    Ok(resolved)
}

/// The inverse of [`name_method`].
pub fn named_method(resolved: Object) -> Method {
    Method::from_id(MethodId::from_bits(resolved.get::<i64>(field!(RESOLVED, "id")) as u64))
}

/// The method of a resolved `MemberName`.
pub fn resolved_method(member: Object) -> Method {
    named_method(member.get_present(field!(MEMBER_NAME, "method")))
}

/// Fills in a member from a `Field`, a `Method` or a `Constructor`. The JDK sees to signature-polymorphic methods.
pub fn init(env: &Env, member: Object, reflected: Object) -> Result<()> {
    if reflected.class() == crate::class!("java/lang/reflect/Field") {
        return fill_field(env, member, reflected_field(reflected), false);
    }
    let method = reflected_method(reflected);
    if linking::is_signature_polymorphic(method) {
        return Ok(());
    }
    method.class.link(env)?;
    fill_method(env, member, method.class, method, true, method)
}

fn fill_field(env: &Env, member: Object, field: Field, is_setter: bool) -> Result<()> {
    let kind = match (is_setter, field.is(Access::STATIC)) {
        (false, false) => HandleKind::GetField,
        (false, true) => HandleKind::GetStatic,
        (true, false) => HandleKind::PutField,
        (true, true) => HandleKind::PutStatic,
    };
    let trust = if is_trusted_final(field) { TRUSTED_FINAL } else { 0 };
    let flags = i32::from(field.info().access.bits()) | IS_FIELD | trust | (kind as i32) << KIND_SHIFT;
    member.set(field!(MEMBER_NAME, "flags"), flags);
    member.set(field!(MEMBER_NAME, "clazz"), Some(field.class.mirror(env)?));
    member.set(field!(MEMBER_NAME, "vmindex"), class::unsafe_offset(field));
    Ok(())
}

/// The kind of reference becomes the cheapest that reaches `method` through `named`.
/// `body` is what a call runs: the method itself, unless that is an intrinsic.
fn fill_method(env: &Env, member: Object, named: Class, method: Method, is_selected: bool, body: Method) -> Result<()> {
    let (kind, owner, index) = match method.slot() {
        _ if method.is(Access::STATIC) => (HandleKind::InvokeStatic, method.class, None),
        Slot::Vtable(slot) if is_selected => (HandleKind::InvokeVirtual, method.class, Some(slot)),
        // The JDK requires a virtual call to belong to a class.
        Slot::Interface(slot) if is_selected && !named.is_interface() => (HandleKind::InvokeVirtual, named, Some(slot)),
        Slot::Interface(slot) if is_selected => (HandleKind::InvokeInterface, method.class, Some(slot)),
        _ => (HandleKind::InvokeSpecial, method.class, None),
    };
    let resolved = name_method(env, body)?;
    resolved.set(field!(RESOLVED, "entry"), body.entry());
    member.set(field!(MEMBER_NAME, "flags"), method_flags(method) | (kind as i32) << KIND_SHIFT);
    member.set(field!(MEMBER_NAME, "clazz"), Some(owner.mirror(env)?));
    member.set(field!(MEMBER_NAME, "method"), Some(resolved));
    member.set(field!(MEMBER_NAME, "vmindex"), index.map_or(-1, i64::from));
    Ok(())
}

/// The descriptor of a member's type, which is a `Class` or a `MethodType`.
fn descriptor(member_type: Object) -> String {
    if member_type.class() != crate::class!(METHOD_TYPE) {
        return Class::of_mirror(member_type).descriptor();
    }
    let parameters: ObjectArray = member_type.get_present(field!(METHOD_TYPE, "ptypes"));
    let parameters: String = parameters.iter().flatten().map(|it| Class::of_mirror(it).descriptor()).collect();
    format!("({parameters}){}", member_type.get_class(field!(METHOD_TYPE, "rtype")).descriptor())
}

/// Resolves a member as an instruction in `caller` would, if there is a caller. A speculative attempt is one that
/// the JDK expects to fail, and gives null for a member that does not exist.
pub fn resolve<'s>(
    env: &'s Env,
    member: Object<'s>,
    caller: Option<Class>,
    is_speculative: bool,
) -> Result<Option<Object<'s>>> {
    let named = member.get_class(field!(MEMBER_NAME, "clazz"));
    let name = member.get_present::<JavaString>(field!(MEMBER_NAME, "name")).to_string();
    let descriptor = descriptor(member.get_present(field!(MEMBER_NAME, "type")));
    let (holder, kind) = (named.method_holder(), kind(member));
    holder.link(env)?;

    let found = (!is_field(member)).then(|| linking::resolve_method(holder, &name, &descriptor)).flatten();
    // The JDK makes invokers for these itself, once it has failed to find them.
    let needs_invoker = found.is_some_and(|it| linking::is_signature_polymorphic(it) && it.is(Access::PUBLIC));
    if is_speculative && !is_field(member) && found.is_none() {
        return Ok(None);
    }
    if named.is_primitive() || name == "<clinit>" || needs_invoker {
        return Err(match is_field(member) {
            true => env.throw("java/lang/NoSuchFieldError", "field resolution failed"),
            false => env.throw("java/lang/NoSuchMethodError", "method resolution failed"),
        });
    }

    if is_field(member) {
        // The JDK checks access to a field, and whether it is static.
        let field = Class::find_field(env, None, named, &name, &descriptor)?;
        fill_field(env, member, field, matches!(kind, HandleKind::PutField | HandleKind::PutStatic))?;
        return Ok(Some(member));
    }
    let is_selected = matches!(kind, HandleKind::InvokeVirtual | HandleKind::InvokeInterface);
    if is_selected {
        named.check_sort(env, kind == HandleKind::InvokeInterface)?;
    }
    let mut method = Class::find_method(env, caller, named, &name, &descriptor)?;
    let instruction = match kind {
        HandleKind::InvokeStatic => InvokeKind::Static,
        HandleKind::InvokeVirtual => InvokeKind::Virtual,
        HandleKind::InvokeInterface => InvokeKind::Interface,
        _ => InvokeKind::Special,
    };
    check_static(env, method, instruction)?;
    if kind == HandleKind::InvokeSpecial {
        method = select_special(env, caller.unwrap_or(holder), named, method)?;
    }
    let body =
        if linking::is_signature_polymorphic(method) { intrinsics::body(env, method, &descriptor)? } else { method };
    fill_method(env, member, holder, method, is_selected, body)?;
    Ok(Some(member))
}
