//! Core reflection and proxies. Most of these intrinsics are whole functions, of which a program has one copy.

mod calls;
mod classes;
mod fields;
mod proxies;
mod words;

use jaot_abi::jdk::{CONSTRUCTOR_ACCESSOR, METHOD_ACCESSOR};
use jaot_abi::linking::Method;
use jaot_abi::reflection::PROXY_CALLS;

use super::Intrinsic;
use crate::builder::Builder;
use crate::operand::Operand;
use crate::{Class, Type, runs_bytecode};

/// The packages whose frames may only carry a call, and so may not count as its caller.
const CONDUITS: [&str; 3] = ["java/lang/invoke", "java/lang/reflect", "jdk/internal/reflect"];

pub fn expand<C: Class>(code: &mut Builder<C>, method: Method<C>, arguments: &[Operand<C>]) -> Intrinsic<C> {
    let is_whole_function = code.running().eq([method]);
    Some(match (method.class.name(), &*method.info().name) {
        ("jdk/internal/reflect/Reflection", "getCallerClass") => Ok(Some(caller_class(code)?)),
        (class, _)
            if class.ends_with("FieldAccessorImpl") && !runs_bytecode(method) && method.info().code.is_some() =>
        {
            fields::access(code, method, arguments)
        }
        _ if !is_whole_function || runs_bytecode(method) => return None,
        (METHOD_ACCESSOR, "invokeImpl") => calls::invoke(code, method, arguments),
        (CONSTRUCTOR_ACCESSOR, "invokeImpl") => calls::construct(code, method, arguments),
        (PROXY_CALLS, _) => proxies::call(code, method, arguments[0]),
        ("java/lang/Class", "getSuperclass") => classes::superclass(code, arguments[0]),
        ("java/lang/Object", "clone") => classes::clone(code, method, arguments[0]),
        ("java/lang/reflect/Array", "getLength") => classes::array_length(code, method, arguments[0]),
        ("java/lang/reflect/Array", "newArray") => classes::new_array(code, method, arguments),
        _ => return None,
    })
}

/// The class of the caller of the method that asks, if that method has been inlined there.
fn caller_class<C: Class>(code: &mut Builder<C>) -> Option<Operand<C>> {
    let caller = code.running().nth_back(1)?.class;
    (!CONDUITS.contains(&caller.file().package())).then(|| code.mirror(Type::Class(caller)))
}
