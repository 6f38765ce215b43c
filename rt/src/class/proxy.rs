//! The classes that `java.lang.reflect.Proxy` generates.
//!
//! Their methods all do the same: they pass their arguments to the handler, cast its result, and wrap an exception that
//! they do not declare. So each gets a [plan](ProxyPlan), which compiled code follows in place of the bytecode.

use std::sync::atomic::{AtomicU32, Ordering};

use jaot_abi::linking::{self, Class as _};
use jaot_abi::reflection::{PROXY_CALLS, PROXY_RESULTS, Parameter, ProxyPlan, TypeCode, Words};
use jaot_classfile::{Access, FieldType, Instruction, InvokeKind, Kind, Storage};

use super::{Class, Field, Method, MethodExt, field_place};
use crate::arch::stubs;
use crate::object::{Object, Record, Value, statics};
use crate::program::image;
use crate::{Env, Result, class, method};

/// Makes the methods of a new proxy class run compiled. One whose arguments do not all fit in registers is left as it is.
pub fn plan_methods(env: &Env, class: Class) -> Result<()> {
    let Some(calls) = Record::find_template(PROXY_CALLS) else { return Ok(()) };
    for method in class.declared_methods().filter(|method| method.is_virtual()) {
        let (Some(plan), Some(stub)) = (plan(method, calls), stubs::word_at(method.entry())) else { continue };
        let (owner, badge) = (class.owner(), env.allocate_record(calls)?);
        let slot = statics::reference_at(owner.root(Some(badge)).0).expose_provenance();
        let plan = std::ptr::from_ref(owner.keep(ProxyPlan { badge: slot, ..plan })).expose_provenance();
        field_place(env, Some(badge), Field { class: calls.class(), index: 0 }).set(Value::Long(plan as i64));
        stub.store(plan as u64 | ProxyPlan::TAG, Ordering::Release);
    }
    Ok(())
}

/// All of a plan but its badge.
fn plan(method: Method, calls: Record) -> Option<ProxyPlan> {
    let (class, signature) = (method.class, method.info().method_type());
    let (mut words, mut references, mut parameters) = (Words::default(), 0, Vec::new());
    words.next(Kind::Reference);
    for storage in signature.parameters().map(FieldType::storage) {
        let word = words.next(storage.kind()).filter(|_| !words.uses_stack())?;
        references |= u32::from(storage == Storage::Reference) << (word as usize / size_of::<u64>());
        parameters.push(Parameter { code: TypeCode::of(Some(storage)), class: 0, word });
    }

    let result = signature.result.map(FieldType::storage);
    let is_float = |storage| matches!(storage, Storage::Float | Storage::Double);
    let index = PROXY_RESULTS.iter().position(|&it| is_float(it) == result.is_some_and(is_float))?;
    let code = Method { class: calls.class(), index: index as u16 }.compiled_entry()?;

    let field = find(method, |_, it| if let Instruction::GetStatic(field) = it { Some(field) } else { None })?;
    let field = class.file().pool.member(field).ok()?;
    let field = linking::resolve_field(class, field.name, field.descriptor).filter(|it| it.is(Access::STATIC))?;
    let call_of =
        |wanted| find(method, |bci, it| matches!(it, Instruction::Invoke(kind, _) if kind == wanted).then_some(bci));
    let result_class = if result.is_some() { Class::primitive(None) } else { class!("java/lang/Object") };
    Some(ProxyPlan {
        code: image::entry_address(code),
        reflected: class.record().static_address(Storage::Reference, field.offset()).expose_provenance(),
        badge: 0,
        method: method.id(),
        steps: [call_of(InvokeKind::Interface)?, call_of(InvokeKind::Virtual).unwrap_or(0)],
        references,
        result: TypeCode::of(result),
        result_class: AtomicU32::new(result_class.record().address()),
        parameter_count: parameters.len() as u32,
        parameters: class.owner().keep(parameters).as_ptr().expose_provenance(),
    })
}

/// What `select` makes of the first instruction that it wants.
fn find<T>(method: Method, select: impl Fn(u16, Instruction) -> Option<T>) -> Option<T> {
    method.info().code.as_ref()?.instructions().flatten().find_map(|(bci, instruction)| select(bci, instruction))
}

/// The method's own `checkcast`, on a result that is not null. From now on compiled code knows the class.
pub fn cast_result(env: &Env, plan: &ProxyPlan, result: Object) -> Result<()> {
    let method = Method::from_id(plan.method);
    let cast = find(method, |_, it| if let Instruction::CheckCast(class) = it { Some(class) } else { None });
    let class = method.class.resolve_class(env, cast.expect("a proxy casts every result"))?;
    plan.result_class.store(class.record().address(), Ordering::Release);
    if result.is_instance_of(class) { Ok(()) } else { Err(env.throw_class_cast(result.class(), class)) }
}

/// What the method's own handlers make of an exception. Those that name a class throw it on, and any other wraps it.
pub fn escaping_exception<'s>(env: &'s Env, plan: &ProxyPlan, exception: Object<'s>) -> Result<Object<'s>> {
    let method = Method::from_id(plan.method);
    for handler in method.info().code.iter().flat_map(|code| code.handlers.iter()) {
        let Some(index) = handler.catch_type else {
            let wrap = method!("java/lang/reflect/UndeclaredThrowableException", "<init>", "(Ljava/lang/Throwable;)V");
            return wrap.construct(env, (exception,));
        };
        if exception.is_instance_of(method.class.resolve_class(env, index)?) {
            break;
        }
    }
    Ok(exception)
}
