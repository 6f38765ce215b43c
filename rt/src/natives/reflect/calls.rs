//! `Method.invoke` and `Constructor.newInstance`.
//!
//! The JDK's accessors call through a method handle, which takes milliseconds to make and then is interpreted. So the
//! factories are [replaced](jaot_abi::jdk::REPLACED_METHODS) by ones that leave the handle out, and the hidden method
//! that would call it by one that calls the member. The accessors' checks, exceptions and frames remain the JDK's.
//!
//! Compiled code has its own version of that method, which follows a [plan](super::plans). The one here takes the calls
//! that have no plan, and those whose arguments do not fit.

use jaot_abi::jdk::{CONSTRUCTOR_ACCESSOR, METHOD_ACCESSOR};
use jaot_abi::linking::{self, Class as _};
use jaot_classfile::{Access, Storage};

use super::plans;
use crate::class::reflection::reflected_method;
use crate::class::{Class, IntoJava, MethodExt};
use crate::interpreter::{Activation, Script, Then};
use crate::object::{Object, ObjectArray, Value};
use crate::{Env, Result, class, field, method, natives};

const METHOD: &str = "java/lang/reflect/Method";

natives! {
    "jdk/internal/reflect/ReflectionFactory" {
        "newMethodAccessor" => new_method_accessor,
    }
    "jdk/internal/reflect/MethodHandleAccessorFactory" {
        "newConstructorAccessor" => |env: &'s Env, constructor: Object<'s>| {
            new_constructor_accessor(env, reflected_method(constructor).class, constructor)
        },
        "newSerializableConstructorAccessor" => new_constructor_accessor,
    }
    "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" {
        "invoke0" => check_and_invoke,
    }
}

/// The accessors' `invokeImpl`, for which the receiver's class and the number of arguments have been checked.
pub static INVOKE: Script = Script { steps: &[invoke, box_result], is_invisible: false };
pub static CONSTRUCT: Script = Script { steps: &[construct, return_instance], is_invisible: false };

fn new_method_accessor<'s>(
    env: &'s Env,
    _: Object<'s>,
    method: Object<'s>,
    is_caller_sensitive: bool,
) -> Result<Object<'s>> {
    // The root remembers no caller, so it keeps none alive.
    let method = method.get::<Option<Object>>(field!(METHOD, "root")).unwrap_or(method);
    let target = reflected_method(method);
    if is_caller_sensitive || linking::is_signature_polymorphic(target) {
        const DESCRIPTOR: &str = "(Ljava/lang/reflect/Method;Z)Ljdk/internal/reflect/MethodAccessorImpl;";
        let original = method!("jdk/internal/reflect/MethodHandleAccessorFactory", "newMethodAccessor", DESCRIPTOR);
        return original.call(env, (method, is_caller_sensitive));
    }
    target.class.initialize(env)?;
    let new = method!(METHOD_ACCESSOR, "<init>", "(Ljava/lang/reflect/Method;Ljava/lang/invoke/MethodHandle;Z)V");
    let accessor = new.construct(env, (method, None::<Object>, false))?;
    accessor.set(field!(METHOD_ACCESSOR, "method"), Some(method));
    plans::plan_invocation(env, accessor)?;
    Ok(accessor)
}

/// Serialization makes an instance of `class` with a constructor of one of its superclasses.
fn new_constructor_accessor<'s>(env: &'s Env, class: Class, constructor: Object<'s>) -> Result<Object<'s>> {
    if !class.is_subclass_of(reflected_method(constructor).class) {
        let constructor: String =
            method!("java/lang/Object", "toString", "()Ljava/lang/String;").call(env, (constructor,))?;
        let message = format!("{constructor} not a superclass of {class}");
        return Err(env.throw("java/lang/UnsupportedOperationException", message));
    }
    class.initialize(env)?;
    let new =
        method!(CONSTRUCTOR_ACCESSOR, "<init>", "(Ljava/lang/reflect/Constructor;Ljava/lang/invoke/MethodHandle;)V");
    let accessor = new.construct(env, (constructor, None::<Object>))?;
    accessor.set(field!(CONSTRUCTOR_ACCESSOR, "constructor"), Some(constructor));
    accessor.set(field!(CONSTRUCTOR_ACCESSOR, "instantiated"), Some(class.mirror(env)?));
    plans::plan_construction(env, accessor)?;
    Ok(accessor)
}

fn accessed_method(env: &Env, activation: Activation) -> Result<Object<'_>> {
    Ok(activation.parameter::<Object>(env, 0)?.get_present(field!(METHOD_ACCESSOR, "method")))
}

fn invoke(env: &Env, activation: Activation) -> Result<Then<'_>> {
    plans::plan_invocation(env, activation.parameter(env, 0)?)?;
    let (method, receiver) = (accessed_method(env, activation)?, activation.parameter(env, 1)?);
    let target = reflected_method(method);
    let values = method_arguments(env, method, receiver, activation.parameter(env, 2)?)?;
    if target.is(Access::STATIC) {
        target.class.initialize(env)?;
        return Ok(activation.call(env, target, &values));
    }
    activation.call_virtual(env, target, receiver.ok_or_else(|| env.throw_null_pointer())?, &values)
}

fn box_result(env: &Env, activation: Activation) -> Result<Then<'_>> {
    boxed(env, accessed_method(env, activation)?, activation.result(env)).map(Then::Return)
}

fn method_arguments<'s>(
    env: &'s Env,
    method: Object<'s>,
    receiver: Option<Object<'s>>,
    arguments: Option<ObjectArray<'s>>,
) -> Result<Vec<Value<'s>>> {
    let receiver = (!reflected_method(method).is(Access::STATIC)).then_some(Value::Reference(receiver));
    convert_all(env, receiver, method.get_present(field!(METHOD, "parameterTypes")), arguments)
}

fn boxed<'s>(env: &'s Env, method: Object<'s>, result: Value<'s>) -> Result<Value<'s>> {
    result.boxed(env, method.get_class(field!(METHOD, "returnType")).storage())
}

fn construct(env: &Env, activation: Activation) -> Result<Then<'_>> {
    let accessor: Object = activation.parameter(env, 0)?;
    plans::plan_construction(env, accessor)?;
    let constructor: Object = accessor.get_present(field!(CONSTRUCTOR_ACCESSOR, "constructor"));
    let class = accessor.get_class(field!(CONSTRUCTOR_ACCESSOR, "instantiated"));
    let parameters = constructor.get_present(field!("java/lang/reflect/Constructor", "parameterTypes"));
    let mut values = convert_all(env, Some(Value::Reference(None)), parameters, activation.parameter(env, 1)?)?;
    if class.is_abstract() {
        return Err(env.throw("java/lang/InstantiationException", class.java_name()));
    }
    values[0] = env.new_object(class).into_java(env)?;
    activation.set_variable(env, 0, values[0])?;
    Ok(activation.call(env, reflected_method(constructor), &values))
}

fn return_instance(env: &Env, activation: Activation) -> Result<Then<'_>> {
    Ok(Then::Return(Value::Reference(activation.variable(env, 0)?)))
}

/// Serves the methods that no method handle can call, for which the JDK checks nothing itself.
fn check_and_invoke<'s>(
    env: &'s Env,
    method: Object<'s>,
    receiver: Option<Object<'s>>,
    arguments: Option<ObjectArray<'s>>,
) -> Result<Value<'s>> {
    const ILLEGAL: &str = "java/lang/IllegalArgumentException";
    let target = reflected_method(method);
    target.class.initialize(env)?;
    if !target.is(Access::STATIC) {
        let class = receiver.ok_or_else(|| env.throw_null_pointer())?.class();
        if !class.is_assignable_to(target.class) {
            return Err(env.throw(ILLEGAL, format!("object of type {class} is not an instance of {}", target.class)));
        }
    }
    let parameters: ObjectArray = method.get_present(field!(METHOD, "parameterTypes"));
    let (count, expected) = (arguments.map_or(0, ObjectArray::len), parameters.len());
    if count != expected {
        return Err(env.throw(ILLEGAL, format!("wrong number of arguments: {count} expected: {expected}")));
    }
    let values = method_arguments(env, method, receiver, arguments);
    let values = values.map_err(|_| env.throw(ILLEGAL, "argument type mismatch"))?;
    target.invoke_virtual(env, &values).and_then(|result| boxed(env, method, result)).map_err(|thrown| {
        let wrap = method!("java/lang/reflect/InvocationTargetException", "<init>", "(Ljava/lang/Throwable;)V");
        env.throw_made(wrap.construct(env, (env.catch(thrown),)))
    })
}

fn convert_all<'s>(
    env: &'s Env,
    receiver: Option<Value<'s>>,
    parameters: ObjectArray<'s>,
    arguments: Option<ObjectArray<'s>>,
) -> Result<Vec<Value<'s>>> {
    let mut values = Vec::with_capacity(parameters.len() + 1);
    values.extend(receiver);
    for (parameter, argument) in parameters.iter().flatten().zip(arguments.into_iter().flat_map(ObjectArray::iter)) {
        values.push(convert(env, Class::of_mirror(parameter), argument)?);
    }
    Ok(values)
}

/// An argument that does not fit goes to the conversion that a method handle would use, which throws.
fn convert<'s>(env: &'s Env, parameter: Class, argument: Option<Object<'s>>) -> Result<Value<'s>> {
    let storage = parameter.storage().expect("no parameter is void");
    if storage != Storage::Reference {
        return argument.and_then(|it| it.unboxed(storage)).map_or_else(|| unbox_in_java(env, storage, argument), Ok);
    }
    if argument.is_some_and(|it| !it.is_instance_of(parameter)) {
        let cast = method!("java/lang/Class", "cast", "(Ljava/lang/Object;)Ljava/lang/Object;");
        cast.call::<()>(env, (parameter, argument))?;
    }
    Ok(Value::Reference(argument))
}

#[cold]
fn unbox_in_java<'s>(env: &'s Env, storage: Storage, argument: Option<Object<'s>>) -> Result<Value<'s>> {
    let descriptor = format!("(Ljava/lang/Object;Z){}", storage.letter());
    let mut conversions = class!("sun/invoke/util/ValueConversions").declared_methods();
    let unbox = conversions.find(|it| it.info().name.starts_with("unbox") && it.info().descriptor == descriptor);
    unbox.expect("the JDK unboxes every primitive type").invoke(env, &[Value::Reference(argument), Value::Int(0)])
}
