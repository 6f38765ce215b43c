//! Methods of the JDK that the compiler implements itself, because they are native or because the machine has
//! something better than their bytecode.

mod arrays;
mod atomics;
mod events;
mod handles;
mod lang;
mod math;
mod reflection;
mod setup;
pub mod vectors;

pub use arrays::clone_array;
pub use handles::{has_plan, invoke_polymorphic};
use jaot_abi::calls::leaf;
use jaot_abi::jdk::is_for_recorder;
use jaot_abi::linking::Method;
use jaot_classfile::Kind;
use jaot_ir::Op;

use crate::builder::Builder;
use crate::operand::{Operand, Returned, giving};
use crate::{Class, Heat, Translated};

/// `None` if the method is no intrinsic.
type Intrinsic<C> = Option<Translated<Returned<C>>>;

/// `heat` is that of the call.
pub fn expand<C: Class>(
    code: &mut Builder<C>,
    heat: Heat,
    method: Method<C>,
    arguments: &[Operand<C>],
) -> Intrinsic<C> {
    if !method.class.is_library() {
        return None;
    }
    let special = arrays::kernel(code, method, arguments).or_else(|| setup::expand(code, method, arguments));
    let special = special.or_else(|| vectors::expand(code, method, arguments));
    if let Some(result) = special.or_else(|| reflection::expand(code, method, arguments)) {
        return Some(result);
    }
    match method.class.name() {
        "jdk/internal/misc/Unsafe" => atomics::expand_unsafe(code, method, arguments),
        "java/lang/invoke/Invokers" | "java/lang/invoke/MethodHandleImpl" => handles::expand(code, method, arguments),
        "jdk/internal/misc/VM" if method.info().name == "getNanoTimeAdjustment" => {
            Some(giving(code.compute(Op::Leaf(leaf::NANO_ADJUSTMENT), &[arguments[0].value], Kind::Long)))
        }
        class if is_for_recorder(class, &method.info().name) => Some(events::expand(code, method, arguments)),
        class => match class.strip_prefix("java/lang/")? {
            class @ ("Math" | "StrictMath" | "Integer" | "Long" | "Float" | "Double") => {
                Some(Ok(Some(Operand::plain(math::expand(code, class, method, arguments)?))))
            }
            class => lang::expand(code, heat, class, method, arguments),
        },
    }
}
