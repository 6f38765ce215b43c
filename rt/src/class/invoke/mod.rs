//! The VM's side of `java.lang.invoke`. The JDK does the linking: the runtime hands it resolved constants, and gets
//! back a method to call. The callers remember each answer, and each failure.

mod intrinsics;
pub mod member_name;

use jaot_abi::linking::Class as _;
use jaot_classfile::{Constant, FieldType, HandleKind, MethodType, Storage};

use super::{Class, IntoJava, JavaString, Loadable, Method};
use crate::object::{Object, ObjectArray, Value};
use crate::{Env, Result, arch, class, method};

const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";

/// What a linked site calls: a static method that takes the site's operands, and then the appendix if there is one.
pub struct Linkage<'s> {
    pub method: Method,
    pub appendix: Option<Object<'s>>,
}

impl<'s> Linkage<'s> {
    /// `link` gives a `MemberName`, and leaves the appendix in the array.
    fn new(env: &'s Env, link: impl FnOnce(ObjectArray<'s>) -> Result<Object<'s>>) -> Result<Self> {
        let appendix = ObjectArray::with_length(env, class!("java/lang/Object"), 1)?;
        let method = member_name::resolved_method(link(appendix)?);
        method.class.initialize(env)?;
        Ok(Self { method, appendix: appendix.get(0) })
    }
}

/// Links an `invokedynamic` whose constant is `index` in `caller`'s pool.
pub fn link_call_site(env: &Env, caller: Class, index: u16) -> Result<Linkage<'_>> {
    const LINK: &str = "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;\
                        [Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
    let site = caller.well_formed(env, caller.file().pool.dynamic(index))?;
    let bootstrap = bootstrap_method(env, caller, site.bootstrap)?;
    let site_type = method_type(env, caller, site.descriptor)?;
    let arguments = bootstrap_arguments(env, caller, site.bootstrap)?;
    Linkage::new(env, |appendix| {
        method!(NATIVES, "linkCallSite", LINK).call(env, (caller, bootstrap, site.name, site_type, arguments, appendix))
    })
}

/// Links a call of `MethodHandle.invoke`, `invokeExact` or a `VarHandle` access mode, whose method reference is `index`.
pub fn link_polymorphic(env: &Env, caller: Class, index: u16) -> Result<Linkage<'_>> {
    const LINK: &str = "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)\
                        Ljava/lang/invoke/MemberName;";
    let (reference, owner) = (caller.member(env, index)?, caller.resolve_method(env, index)?.class);
    let (kind, site_type) = (HandleKind::InvokeVirtual as i32, method_type(env, caller, reference.descriptor)?);
    Linkage::new(env, |appendix| {
        method!(NATIVES, "linkMethod", LINK).call(env, (caller, kind, owner, reference.name, site_type, appendix))
    })
}

/// Resolves a method type, a method handle or a dynamic constant. A primitive comes back unboxed.
pub fn resolve_constant(env: &Env, caller: Class, index: u16) -> Result<Value<'_>> {
    let pool = &caller.file().pool;
    match pool.get(index) {
        Constant::MethodType { descriptor } => {
            method_type(env, caller, caller.well_formed(env, pool.utf8(descriptor))?).into_java(env)
        }
        Constant::MethodHandle { .. } => method_handle(env, caller, index).into_java(env),
        _ => dynamic_constant(env, caller, index),
    }
}

/// The class that `caller` means by a descriptor, which it must be allowed to name; `None` is `void`.
fn resolve_type(env: &Env, caller: Class, field_type: Option<FieldType>) -> Result<Class> {
    let class = caller.loader().load_type(env, field_type)?;
    caller.check_class_access(env, class).map(|()| class)
}

fn method_type<'s>(env: &'s Env, caller: Class, descriptor: &str) -> Result<Object<'s>> {
    const FIND: &str = "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;";
    let parsed = caller.well_formed(env, MethodType::parse(descriptor))?;
    let parameters = parsed.parameters().map(|parameter| resolve_type(env, caller, Some(parameter)));
    let parameters = ObjectArray::collect(env, class!("java/lang/Class"), parameters)?;
    method!(NATIVES, "findMethodHandleType", FIND).call(env, (resolve_type(env, caller, parsed.result)?, parameters))
}

fn method_handle(env: &Env, caller: Class, index: u16) -> Result<Object<'_>> {
    const LINK: &str =
        "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;";
    let (kind, member) = caller.well_formed(env, caller.file().pool.method_handle(index))?;
    let named = caller.resolve_class(env, member.class_index)?;
    let member_type = match FieldType::parse(member.descriptor) {
        Ok(field_type) => resolve_type(env, caller, Some(field_type))?.mirror(env)?,
        Err(_) => {
            named.check_sort(env, member.is_interface)?;
            method_type(env, caller, member.descriptor)?
        }
    };
    let name = JavaString::interned(env, member.name.encode_utf16().collect())?;
    method!(NATIVES, "linkMethodHandleConstant", LINK).call(env, (caller, kind as i32, named, name, member_type))
}

fn dynamic_constant(env: &Env, caller: Class, index: u16) -> Result<Value<'_>> {
    const LINK: &str = "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
    // A constant may be among its own arguments (JVMS 5.4.3.6).
    if env.is_beyond_stack(arch::stack_pointer()) {
        return Err(env.throw_stack_overflow());
    }
    let constant = caller.well_formed(env, caller.file().pool.dynamic(index))?;
    let field_type = caller.well_formed(env, FieldType::parse(constant.descriptor))?;
    let bootstrap = bootstrap_method(env, caller, constant.bootstrap)?;
    let class = resolve_type(env, caller, Some(field_type))?;
    let arguments = bootstrap_arguments(env, caller, constant.bootstrap)?;
    let value: Option<Object> = method!(NATIVES, "linkDynamicConstant", LINK)
        .call(env, (caller, bootstrap, constant.name, class, arguments))?;
    Ok(match field_type.storage() {
        Storage::Reference => Value::Reference(value),
        storage => value.and_then(|value| value.unboxed(storage)).expect("the JDK converts a constant to its type"),
    })
}

fn bootstrap_method(env: &Env, caller: Class, bootstrap: u16) -> Result<Value<'_>> {
    boxed_constant(env, caller, caller.file().bootstrap_methods[usize::from(bootstrap)].handle)
}

/// Always an `Object[]`, of all the forms that the JDK accepts, so that it never has to ask for more.
fn bootstrap_arguments(env: &Env, caller: Class, bootstrap: u16) -> Result<ObjectArray<'_>> {
    let indices = &caller.file().bootstrap_methods[usize::from(bootstrap)].arguments;
    ObjectArray::collect(env, class!("java/lang/Object"), indices.iter().map(|&it| boxed_constant(env, caller, it)))
}

fn boxed_constant(env: &Env, caller: Class, index: u16) -> Result<Value<'_>> {
    let (kind, bits) = match caller.resolve_constant(env, index)? {
        Loadable::Reference(slot) => return Ok(Value::Reference(slot.get(env))),
        Loadable::Primitive(kind, bits) => (kind, bits),
    };
    // Only a dynamic constant can be narrower than `int`.
    let declared = caller.file().pool.dynamic(index).and_then(|it| FieldType::parse(it.descriptor));
    let widest = || Storage::PRIMITIVES.into_iter().rfind(|storage| storage.kind() == kind);
    Value::from_bits(Some(kind), bits).boxed(env, declared.ok().map(FieldType::storage).or_else(widest))
}
