//! `jdk.internal.reflect.ConstantPool`, through which the JDK reads the constants that annotations refer to.

use jaot_abi::linking::Class as _;
use jaot_classfile::{Constant, modified_utf8};

use super::members::{reflect_field, reflect_method};
use crate::class::{Class, JavaString};
use crate::object::{Object, ObjectArray, Value};
use crate::{Env, Result, class, field, natives};

const POOL: &str = "jdk/internal/reflect/ConstantPool";

natives! {
    "java/lang/Class" {
        "getConstantPool" => |env: &'s Env, this: Class| this.has_file().then(|| new_pool(env, this)),
    }
    "jdk/internal/reflect/ConstantPool" {
        "getSize0" => |_: &Env, _: Object, class: Class| class.file().pool.count() as i32,
        "getIntAt0" => number::<3>,
        "getFloatAt0" => number::<4>,
        "getLongAt0" => number::<5>,
        "getDoubleAt0" => number::<6>,
        "getUTF8At0" => utf8,
        "getStringAt0" => string,
        "getTagAt0" => |env: &Env, _: Object, class: Class, index: i32| read(env, class, index, |it| Some(tag(it))),
        "getClassAt0" => class_at,
        "getFieldAt0" => field_at,
        "getMethodAt0" => method_at,
        "getMemberRefInfoAt0" => member_parts,
    }
}

fn new_pool(env: &Env, class: Class) -> Result<Object<'_>> {
    let pool = env.new_object(class!(POOL))?;
    pool.set(field!(POOL, "constantPoolOop"), Some(class.mirror(env)?));
    Ok(pool)
}

/// Takes from a constant what `pick` does, which is nothing if the constant is of the wrong sort.
fn read<T>(env: &Env, class: Class, index: i32, pick: impl FnOnce(Constant<'static>) -> Option<T>) -> Result<T> {
    let illegal = |message| env.throw("java/lang/IllegalArgumentException", message);
    let pool = &class.file().pool;
    let index = u16::try_from(index).ok().filter(|&it| (1..pool.count()).contains(&it.into()));
    let index = index.ok_or_else(|| illegal("Constant pool index out of bounds"))?;
    pick(pool.get(index)).ok_or_else(|| illegal("Wrong type at constant pool index"))
}

/// JVMS 4.4.
fn tag(constant: Constant) -> u8 {
    match constant {
        Constant::Unusable => 0,
        Constant::Utf8(_) => 1,
        Constant::Integer(_) => 3,
        Constant::Float(_) => 4,
        Constant::Long(_) => 5,
        Constant::Double(_) => 6,
        Constant::Class { .. } => 7,
        Constant::String { .. } => 8,
        Constant::Field { .. } => 9,
        Constant::Method { .. } => 10,
        Constant::InterfaceMethod { .. } => 11,
        Constant::NameAndType { .. } => 12,
        Constant::MethodHandle { .. } => 15,
        Constant::MethodType { .. } => 16,
        Constant::Dynamic { .. } => 17,
        Constant::InvokeDynamic { .. } => 18,
        Constant::Module { .. } => 19,
        Constant::Package { .. } => 20,
    }
}

fn number<'s, const TAG: u8>(env: &'s Env, _: Object<'s>, class: Class, index: i32) -> Result<Value<'s>> {
    read(env, class, index, |constant| Value::of_number(constant).filter(|_| tag(constant) == TAG))
}

fn utf8<'s>(env: &'s Env, _: Object<'s>, class: Class, index: i32) -> Result<JavaString<'s>> {
    let bytes = read(env, class, index, |_| class.file().pool.utf8_bytes(index as u16).ok())?;
    JavaString::from_utf16(env, &modified_utf8::decode(bytes).collect::<Vec<_>>())
}

fn string<'s>(env: &'s Env, _: Object<'s>, class: Class, index: i32) -> Result<JavaString<'s>> {
    let bytes = read(env, class, index, |_| class.file().pool.string(index as u16).ok())?;
    JavaString::interned(env, modified_utf8::decode(bytes).collect())
}

fn class_at(env: &Env, _: Object, class: Class, index: i32) -> Result<Class> {
    read(env, class, index, |it| matches!(it, Constant::Class { .. }).then(|| class.resolve_class(env, index as u16)))?
}

fn field_at<'s>(env: &'s Env, _: Object<'s>, class: Class, index: i32) -> Result<Object<'s>> {
    read(env, class, index, |constant| matches!(constant, Constant::Field { .. }).then_some(()))?;
    reflect_field(env, class.resolve_field(env, index as u16)?)
}

fn method_at<'s>(env: &'s Env, _: Object<'s>, class: Class, index: i32) -> Result<Object<'s>> {
    let is_method = |constant| matches!(constant, Constant::Method { .. } | Constant::InterfaceMethod { .. });
    read(env, class, index, |constant| is_method(constant).then_some(()))?;
    reflect_method(env, class.resolve_method(env, index as u16)?)
}

fn member_parts<'s>(env: &'s Env, _: Object<'s>, class: Class, index: i32) -> Result<ObjectArray<'s>> {
    let member = read(env, class, index, |_| class.file().pool.member(index as u16).ok())?;
    ObjectArray::collect(env, class!("java/lang/String"), [member.class, member.name, member.descriptor])
}
