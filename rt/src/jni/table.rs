//! The function table, by the indices that the JNI specification gives.
//!
//! A method, a field or an array knows its own type, so the members of a family such as `Get<Type>Field` are mostly
//! one function.

use std::sync::LazyLock;

use jaot_classfile::Storage::{self, Boolean, Byte, Char, Double, Float, Int, Long, Short};

use super::marshal::{self, JniFunction, Pointer, Rest, Status};
use super::members::{self, Array, List, Variadic};
use super::{VERSION, arrays, binding, classes, exceptions, invocation, references, strings};
use crate::arch::{self, CFrame, CHandler};
use crate::class::Class;
use crate::natives::reflect;
use crate::object::Object;
use crate::thread::identity;
use crate::{Env, fatal};

const RESERVED: usize = 4;
const LENGTH: usize = 236;

fn address_of(handler: CHandler) -> usize {
    arch::callback(handler, 0).unwrap_or_else(|error| fatal(format!("cannot make JNI's functions: {error}")))
}

/// The thread's `JNIEnv*`. Libraries tell threads apart by it.
pub fn interface(env: &Env) -> Pointer {
    static FUNCTIONS: LazyLock<Vec<usize>> = LazyLock::new(functions);
    env.jni.functions.set(FUNCTIONS.as_ptr().expose_provenance());
    Pointer(env.jni.functions.as_ptr().expose_provenance())
}

/// The indices of the ten result types of a `Call...Method` family, for one way of passing arguments.
fn every_result(first: usize) -> impl Iterator<Item = usize> {
    (first..).step_by(3).take(10)
}

fn new_array(element: Storage) -> impl Fn(&Env, i32) -> crate::Result<Object<'_>> {
    move |env, length| arrays::new(env, Class::primitive_array(element), length)
}

fn functions() -> Vec<usize> {
    let mut table = vec![0; LENGTH];
    macro_rules! fill {
        ($($indices:expr => $function:expr,)*) => {$({
            #[inline(always)]
            #[allow(clippy::needless_lifetimes)]
            fn function<'s>(env: &'s Env, arguments: Rest) -> u64 {
                JniFunction::call_with(&$function, env, arguments)
            }
            extern "C" fn handler(frame: &mut CFrame, _: usize) {
                marshal::serve(frame, function);
            }
            let address = address_of(handler);
            $indices.into_iter().for_each(|index| table[index] = address);
        })*};
    }
    fill! {
        [4] => |_: &Env| VERSION,
        [5] => classes::define,
        [6] => classes::find,
        [7] => members::reflected_method,
        [8] => members::reflected_field,
        [9] => |env: &'s Env, _: Class, method| reflect::reflect_method(env, method),
        [10] => classes::superclass,
        [11] => |_: &Env, class: Class, target: Class| class.is_assignable_to(target),
        [12] => |env: &'s Env, _: Class, field| reflect::reflect_field(env, field),
        [27] => Env::instantiate,
        [31] => |_: &Env, object: Object| object.class(),
        [32] => |_: &Env, object: Option<Object>, class: Class| object.is_none_or(|it| it.is_instance_of(class)),
        [233] => |env: &'s Env, class: Class| class.module(env),
        [234] => |_: &Env, object: Option<Object>| object.is_some_and(identity::is_virtual),

        [13] => exceptions::throw,
        [14] => exceptions::throw_new,
        [15] => exceptions::pending,
        [16] => exceptions::describe,
        [17] => |env: &Env| _ = exceptions::take(env),
        [18] => exceptions::fatal_error,
        [228] => |env: &Env| exceptions::pending(env).is_some(),

        [19] => references::push_frame,
        [20] => references::pop_frame,
        [21] => references::new_global,
        [22, 23, 227] => references::delete,
        [24] => |_: &Env, one: Option<Object>, other: Option<Object>| one == other,
        [25] => references::new_local,
        [26] => references::ensure_capacity,
        [226] => references::new_weak,
        [232] => references::sort,
        [217] => references::enter_monitor,
        [218] => references::exit_monitor,

        [33] => members::find_method::<false>,
        [113] => members::find_method::<true>,
        [28] => members::construct::<Variadic>,
        [29] => members::construct::<List>,
        [30] => members::construct::<Array>,
        every_result(34) => members::call_virtual::<Variadic>,
        every_result(35) => members::call_virtual::<List>,
        every_result(36) => members::call_virtual::<Array>,
        every_result(64) => members::call_exactly::<Variadic>,
        every_result(65) => members::call_exactly::<List>,
        every_result(66) => members::call_exactly::<Array>,
        every_result(114) => members::call_static::<Variadic>,
        every_result(115) => members::call_static::<List>,
        every_result(116) => members::call_static::<Array>,

        [94] => members::find_field::<false>,
        [144] => members::find_field::<true>,
        (95..104).chain(145..154) => members::get_field,
        (104..113).chain(154..163) => members::set_field,

        [163] => strings::new,
        [164] => strings::length,
        [165, 224] => strings::copy_units,
        [166, 170, 225] => |_: &Env, _: Pointer, copy: Pointer| copy.free(),
        [167] => strings::new_from_utf8,
        [168] => |env: &Env, string| strings::utf8_length(env, string).min(i32::MAX.into()) as i32,
        [235] => strings::utf8_length,
        [169] => strings::copy_utf8,
        [220] => strings::read_units,
        [221] => strings::read_utf8,

        [171] => |_: &Env, array: Object| array.array_length() as i32,
        [172] => arrays::new_of_objects,
        [173] => arrays::get_object,
        [174] => arrays::set_object,
        [175] => new_array(Boolean),
        [176] => new_array(Byte),
        [177] => new_array(Char),
        [178] => new_array(Short),
        [179] => new_array(Int),
        [180] => new_array(Long),
        [181] => new_array(Float),
        [182] => new_array(Double),
        (183..191) => arrays::copy_elements,
        (191..199) => arrays::release_elements,
        (199..207) => arrays::read_region,
        (207..215) => arrays::write_region,
        [222] => arrays::lend_elements,
        [223] => Env::end_critical_region,
        [229] => arrays::new_direct_buffer,
        [230] => arrays::direct_buffer_address,
        [231] => arrays::direct_buffer_capacity,

        [215] => binding::register,
        [216] => binding::unregister,
        [219] => |_: &Env, result: Pointer| {
            result.write(&[invocation::interface()]);
            Status::OK
        },
    }
    assert!(!table[RESERVED..].contains(&0));
    table
}
