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
#[macro_export]
macro_rules! natives {
    ($($class:literal { $($method:literal => $function:expr),* $(,)? })*) => {
        pub fn find(class: &str, name: &str, descriptor: &str) -> Option<$crate::natives::Native> {
            use $crate::natives::{Native, NativeFunction, is_named};
            match class {
                $($class => {
                    $(if is_named($method, name, descriptor) {
                        return Some(Native {
                            function: |env, arguments| NativeFunction::call_with(&$function, env, arguments),
                            parameters: NativeFunction::parameters(&$function),
                        });
                    })*
                    None
                })*
                _ => None,
            }
        }
    };
}

#[derive(Clone, Copy)]
pub struct Native {
    /// Returns the [bits](crate::object::Value::to_bits) of the result.
    pub function: fn(&Env, Arguments) -> Result<u64>,
    pub parameters: &'static [Option<Kind>],
}

/// Whether an entry of a [`natives!`] table is for this method.
pub fn is_named(entry: &str, name: &str, descriptor: &str) -> bool {
    entry.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest == descriptor)
}

pub trait NativeFunction<Parameters> {
    fn parameters(&self) -> &'static [Option<Kind>];
    fn call_with(&self, env: &Env, arguments: Arguments) -> Result<u64>;
}

macro_rules! arities {
    ($($parameter:ident)*) => {
        #[allow(non_snake_case, unused_mut, unused_variables)]
        impl<Function, R: IntoJava, $($parameter: FromJava),*> NativeFunction<($($parameter,)*)> for Function
        where
            Function: Fn(&Env, $($parameter),*) -> R,
        {
            fn parameters(&self) -> &'static [Option<Kind>] {
                const { &[$($parameter::KIND),*] }
            }

            #[inline(always)]
            fn call_with(&self, env: &Env, mut arguments: Arguments) -> Result<u64> {
                $(let $parameter = $parameter::from_java(env, arguments.take($parameter::KIND))?;)*
                Ok(self(env, $($parameter),*).into_java(env)?.to_bits())
            }
        }
        arities!(@shorter $($parameter)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { arities!($($rest)*); };
}

arities!(A B C D E F G H I J K L);
