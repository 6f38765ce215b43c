//! How a typed Rust function becomes a native method.

use jaot_classfile::Kind;

use crate::class::{FromJava, IntoJava};
use crate::interpreter::Arguments;
use crate::{Env, Result};

/// Lists the natives of a module, by defining its `find` function.
///
/// ```text
/// natives! {
///     "java/lang/Object" {
///         "hashCode" => hash_code,
///         "wait0(J)V" => wait,        // a descriptor tells overloads apart
///         "isQuick" => |_: &Env| true,
///     }
/// }
/// ```
///
/// A native takes `&Env`, then the receiver unless it is static, then its parameters as [`FromJava`] types; it may
/// leave out the last ones. It returns an [`IntoJava`] type, which may be a [`Result`].
///
/// Each call is a scope. A closure that returns a handle names its lifetime as `'s`: `|env: &'s Env| env.thread()`.
#[macro_export]
macro_rules! natives {
    ($($class:literal { $($method:literal => $function:expr),* $(,)? })*) => {
        pub fn find(class: &str, name: &str, descriptor: &str) -> Option<$crate::natives::Native> {
            use $crate::interpreter::Arguments;
            use $crate::natives::{Native, NativeFunction, is_named};
            match class {
                $($class => {
                    $(if is_named($method, name, descriptor) {
                        #[allow(clippy::needless_lifetimes)]
                        fn call_in_scope<'s>(env: &'s $crate::Env, arguments: Arguments) -> $crate::Result<u64> {
                            NativeFunction::call_with(&$function, env, arguments)
                        }
                        #[allow(clippy::extra_unused_lifetimes)]
                        fn parameter_kinds<'s>() -> &'static [Option<jaot_classfile::Kind>] {
                            NativeFunction::<'s, _>::parameters(&$function)
                        }
                        return Some(Native { function: call_in_scope, parameters: parameter_kinds() });
                    })*
                    None
                })*
                _ => None,
            }
        }
    };
}

/// Whether an entry of a [`natives!`] table is for this method.
pub fn is_named(entry: &str, name: &str, descriptor: &str) -> bool {
    entry.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest == descriptor)
}

pub trait NativeFunction<'s, Parameters> {
    fn parameters(&self) -> &'static [Option<Kind>];
    fn call_with(&self, env: &'s Env, arguments: Arguments) -> Result<u64>;
}

macro_rules! arities {
    ($($parameter:ident)*) => {
        #[allow(non_snake_case, unused_mut, unused_variables)]
        impl<'s, Function, R: IntoJava, $($parameter: FromJava<'s>),*> NativeFunction<'s, ($($parameter,)*)>
            for Function
        where
            Function: Fn(&'s Env, $($parameter),*) -> R,
        {
            fn parameters(&self) -> &'static [Option<Kind>] {
                const { &[$($parameter::KIND),*] }
            }

            #[inline(always)]
            fn call_with(&self, env: &'s Env, mut arguments: Arguments) -> Result<u64> {
                $(let $parameter = $parameter::from_java(env, arguments.take(env, $parameter::KIND))?;)*
                Ok(self(env, $($parameter),*).into_java(env)?.to_bits())
            }
        }
        arities!(@shorter $($parameter)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { arities!($($rest)*); };
}

arities!(A B C D E F G H I J K L);
