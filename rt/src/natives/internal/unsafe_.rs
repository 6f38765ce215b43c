//! `jdk.internal.misc.Unsafe`.
//!
//! A place is an object and an offset, or null and an address. A static field is [either](Offset).
//! As the class's name says, its callers answer for the places that they give.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;
use std::time::Duration;

use jaot_abi::linking::Class as _;
use jaot_abi::object::{ELEMENTS_OFFSET, size_shift};

use crate::class::reflection::reflected_field;
use crate::class::{Class, Field, unsafe_offset};
use crate::natives::lang::define_class;
use crate::object::{Array, ByteArray, Exchangeable, Object, Offset, Stored};
use crate::os::lent::Lent;
use crate::os::{self, machine};
use crate::thread::lifecycle;
use crate::{Env, Result, natives};

type Base<'s> = Option<Object<'s>>;

natives! {
    "jdk/internal/misc/Unsafe" {
        "getBoolean" => get_boolean, "getBooleanVolatile" => get_boolean_volatile,
        "getByte" => get::<i8>, "getByteVolatile" => get_volatile::<i8>,
        "getShort" => get::<i16>, "getShortVolatile" => get_volatile::<i16>,
        "getChar" => get::<u16>, "getCharVolatile" => get_volatile::<u16>,
        "getInt" => get::<i32>, "getIntVolatile" => get_volatile::<i32>,
        "getLong" => get::<i64>, "getLongVolatile" => get_volatile::<i64>,
        "getFloat" => get::<f32>, "getFloatVolatile" => get_volatile::<f32>,
        "getDouble" => get::<f64>, "getDoubleVolatile" => get_volatile::<f64>,
        "getReference" => get::<Base>, "getReferenceVolatile" => get_volatile::<Base>,
        "putBoolean" => put::<bool>, "putBooleanVolatile" => put_volatile::<bool>,
        "putByte" => put::<i8>, "putByteVolatile" => put_volatile::<i8>,
        "putShort" => put::<i16>, "putShortVolatile" => put_volatile::<i16>,
        "putChar" => put::<u16>, "putCharVolatile" => put_volatile::<u16>,
        "putInt" => put::<i32>, "putIntVolatile" => put_volatile::<i32>,
        "putLong" => put::<i64>, "putLongVolatile" => put_volatile::<i64>,
        "putFloat" => put::<f32>, "putFloatVolatile" => put_volatile::<f32>,
        "putDouble" => put::<f64>, "putDoubleVolatile" => put_volatile::<f64>,
        "putReference" => put::<Base>, "putReferenceVolatile" => put_volatile::<Base>,
        "compareAndSetInt" => compare_and_set::<i32>, "compareAndExchangeInt" => compare_and_exchange::<i32>,
        "compareAndSetLong" => compare_and_set::<i64>, "compareAndExchangeLong" => compare_and_exchange::<i64>,
        "compareAndSetReference" => compare_and_set::<Base>, "compareAndExchangeReference" => compare_and_exchange::<Base>,
        "fullFence" => |_: &Env| fence(SeqCst),

        "pageSize" => |_: &Env, _: Object| machine::page_size() as i32,
        "allocateMemory0" => |_: &Env, _: Object, size: i64| os::allocate(size as usize) as i64,
        "reallocateMemory0" => |_: &Env, _: Object, block: Lent, size: i64| os::reallocate(block, size as usize) as i64,
        "freeMemory0" => |_: &Env, _: Object, block: Lent| os::free(block),
        "setMemory0" => fill,
        "copyMemory0" => copy,
        "copySwapMemory0" => copy_swapping,

        "objectFieldOffset0" => |_: &Env, _: Object, field: Object| i64::from(reflected_field(field).offset()),
        "objectFieldOffset1" => field_offset,
        "staticFieldBase0" => |_: &Env, _: Object, field: Object| reflected_field(field).class,
        "staticFieldOffset0" => |_: &Env, _: Object, field: Object| unsafe_offset(reflected_field(field)),
        "arrayBaseOffset0" => |env: &Env, _: Object, class: Class| index_scale(env, class).map(|_| ELEMENTS_OFFSET as i32),
        "arrayIndexScale0" => |env: &Env, _: Object, class: Class| index_scale(env, class),

        "shouldBeInitialized0" => |_: &Env, _: Object, class: Class| !class.is_initialized(),
        "ensureClassInitialized0" => |env: &Env, _: Object, class: Class| class.initialize(env),
        "allocateInstance" => |env: &'s Env, _: Object<'s>, class: Class| env.instantiate(class),
        "defineClass0" => define,
        "throwException" => |env: &Env, _: Object, exception: Object| Err::<(), _>(env.throw_object(exception)),
        "park" => park,
        "unpark" => unpark,
        "getLoadAverage0" => load_average,
    }
}

fn get<'s, T: Stored<'s>>(_: &Env, _: Object, base: Base<'s>, offset: Offset<'s>) -> T {
    offset.of(base).get_plainly()
}

fn get_volatile<'s, T: Stored<'s>>(_: &Env, _: Object, base: Base<'s>, offset: Offset<'s>) -> T {
    offset.of(base).get()
}

fn get_boolean(env: &Env, this: Object, base: Base, offset: Offset) -> bool {
    get::<u8>(env, this, base, offset) != 0
}

fn get_boolean_volatile(env: &Env, this: Object, base: Base, offset: Offset) -> bool {
    get_volatile::<u8>(env, this, base, offset) != 0
}

fn put<'s, T: Stored<'s>>(_: &Env, _: Object, base: Base, offset: Offset, value: T) {
    offset.of(base).set_plainly(value);
}

fn put_volatile<'s, T: Stored<'s>>(_: &Env, _: Object, base: Base, offset: Offset, value: T) {
    offset.of(base).set(value);
    fence(SeqCst);
}

fn compare_and_exchange<'s, T>(_: &Env, _: Object, base: Base<'s>, offset: Offset<'s>, expected: T, new: T) -> T
where
    T: Exchangeable + Stored<'s>,
{
    offset.of(base).exchange(expected, new)
}

fn compare_and_set<'s, T>(_: &Env, _: Object, base: Base<'s>, offset: Offset<'s>, expected: T, new: T) -> bool
where
    T: Exchangeable + Stored<'s>,
{
    offset.of(base).exchange(expected, new) == expected
}

fn fill(env: &Env, _: Object, base: Base, offset: Offset, size: i64, value: u8) -> Result<()> {
    offset.of(base).fill(size as usize, value).ok_or_else(|| env.throw_memory_fault())
}

fn copy(env: &Env, _: Object, source: Base, from: Offset, destination: Base, to: Offset, size: i64) -> Result<()> {
    to.of(destination).copy_from(from.of(source), size as usize).ok_or_else(|| env.throw_memory_fault())
}

#[expect(clippy::too_many_arguments, reason = "the JDK chose them")]
fn copy_swapping(
    env: &Env,
    this: Object,
    source: Base,
    from: Offset,
    destination: Base,
    to: Offset,
    size: i64,
    element: i64,
) -> Result<()> {
    copy(env, this, source, from, destination, to, size)?;
    to.of(destination).swap_bytes(size as usize, element as usize);
    Ok(())
}

fn field_offset(env: &Env, _: Object, class: Class, name: String) -> Result<i64> {
    let index = class.has_file().then(|| class.file().fields.iter().position(|field| field.name == name)).flatten();
    let index = index.ok_or_else(|| env.throw("java/lang/InternalError", &name))?;
    Ok(Field { class, index: index as u16 }.offset().into())
}

fn index_scale(env: &Env, class: Class) -> Result<i32> {
    let element = class.component().and_then(Class::storage);
    element
        .map(|element| 1 << size_shift(element))
        .ok_or_else(|| env.throw("java/lang/IllegalArgumentException", "not an array class"))
}

#[expect(clippy::too_many_arguments, reason = "the JDK chose them")]
fn define(
    env: &Env,
    _: Object,
    name: Option<String>,
    bytes: ByteArray,
    offset: i32,
    length: i32,
    loader: Base,
    domain: Base,
) -> Result<Class> {
    define_class(env, loader, name, bytes, offset, length, domain)
}

/// The time is milliseconds since the epoch, or nanoseconds from now with zero for ever.
fn park(env: &Env, _: Object, is_absolute: bool, time: i64) {
    let nanos = if is_absolute { i128::from(time) * 1_000_000 - os::wall_clock_nanos() } else { time.into() };
    env.park((is_absolute || time != 0).then(|| Duration::from_nanos(nanos.clamp(0, u64::MAX.into()) as u64)));
}

fn unpark(_: &Env, _: Object, thread: Base) {
    if let Some(peer) = thread.and_then(lifecycle::peer_of) {
        peer.unpark();
    }
}

fn load_average(_: &Env, _: Object, averages: Array<f64>, count: i32) -> i32 {
    averages.with_slice(|averages| machine::load_averages(&mut averages[..count as usize]))
}
