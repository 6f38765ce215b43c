//! The [plans](CallPlan) by which compiled code makes reflective calls.
//!
//! Compiled code does not initialise the class. So an accessor that is made while its class is being initialised has no
//! plan, and gets one from its first call after that.

use jaot_abi::jdk::{CONSTRUCTOR_ACCESSOR, METHOD_ACCESSOR};
use jaot_abi::linking::Slot;
use jaot_abi::reflection::{CallPlan, Parameter, Selection, TypeCode, Words};
use jaot_classfile::{Access, FieldType, Kind};

use crate::class::reflection::reflected_method;
use crate::class::{Class, Method, MethodExt};
use crate::object::{Array, Object, ObjectArray};
use crate::{Env, Result, field};

pub fn plan_invocation(env: &Env, accessor: Object) -> Result<()> {
    let (plan, reflected) = (field!(METHOD_ACCESSOR, "plan"), accessor.get_present(field!(METHOD_ACCESSOR, "method")));
    let method = reflected_method(reflected);
    let is_ready = !method.is(Access::STATIC) || method.class.is_initialized();
    if is_ready && accessor.get::<Option<Object>>(plan).is_none() {
        let types = reflected.get_present(field!("java/lang/reflect/Method", "parameterTypes"));
        accessor.set(plan, new_plan(env, method, method.class, types)?);
    }
    Ok(())
}

pub fn plan_construction(env: &Env, accessor: Object) -> Result<()> {
    let plan = field!(CONSTRUCTOR_ACCESSOR, "plan");
    let class = accessor.get_class(field!(CONSTRUCTOR_ACCESSOR, "instantiated"));
    if class.is_initialized() && !class.is_abstract() && accessor.get::<Option<Object>>(plan).is_none() {
        let reflected: Object = accessor.get_present(field!(CONSTRUCTOR_ACCESSOR, "constructor"));
        let types = reflected.get_present(field!("java/lang/reflect/Constructor", "parameterTypes"));
        accessor.set(plan, new_plan(env, reflected_method(reflected), class, types)?);
    }
    Ok(())
}

/// `None` if the method takes too many arguments.
fn new_plan<'s>(env: &'s Env, method: Method, class: Class, types: ObjectArray<'s>) -> Result<Option<Array<'s, i32>>> {
    let mut words = Words::default();
    if !method.is(Access::STATIC) {
        words.next(Kind::Reference);
    }
    let parameter = |class: Class| {
        let word = words.next(class.storage()?.kind())?;
        Some(Parameter { code: TypeCode::of(class.storage()), class: class.record().address(), word })
    };
    let parameters: Option<Vec<_>> = types.iter().flatten().map(Class::of_mirror).map(parameter).collect();
    let Some(parameters) = parameters else { return Ok(None) };
    let (selection, target) = match method.slot() {
        Slot::Direct => (Selection::Direct, method.entry()),
        Slot::Vtable(slot) => (Selection::Vtable, slot as i32),
        Slot::Interface(slot) => (Selection::Interface, slot as i32),
    };
    let plan = CallPlan {
        selection,
        target,
        class: class.record().address(),
        result: TypeCode::of(method.info().method_type().result.map(FieldType::storage)),
        parameter_count: parameters.len() as u32,
        uses_stack: words.uses_stack().into(),
    };
    Array::from_slice(env, &[bytemuck::cast_slice(&[plan]), bytemuck::cast_slice(&parameters)].concat()).map(Some)
}
