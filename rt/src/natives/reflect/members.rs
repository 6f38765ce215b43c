//! `Field`, `Method`, `Constructor`, `Parameter` and `RecordComponent`. A member's `slot` is its index in the class file.

use jaot_abi::jdk::CALL_SITE_METHOD;
use jaot_abi::linking::Class as _;
use jaot_classfile::{Access, Attributes, FieldType, Reader};

use super::class::{class_array, indices};
use crate::class::reflection::{
    CONSTRUCTOR, FIELD, METHOD, is_caller_sensitive, is_trusted_final, record_attribute, reflected_field,
    reflected_method,
};
use crate::class::{Class, Field, JavaString, Method};
use crate::object::{ByteArray, Object, ObjectArray};
use crate::{Env, Result, class, field, method, natives};

const COMPONENT: &str = "java/lang/reflect/RecordComponent";
const PARAMETER: &str = "java/lang/reflect/Parameter";

const ANNOTATIONS: &str = "RuntimeVisibleAnnotations";
const TYPE_ANNOTATIONS: &str = "RuntimeVisibleTypeAnnotations";

/// The flags that JVMS 4.5 and 4.6 assign.
const FIELD_FLAGS: u16 = 0x50df;
const METHOD_FLAGS: u16 = 0x1dff;

natives! {
    "java/lang/Class" {
        "getDeclaredFields0" => declared_fields,
        "getDeclaredMethods0" => declared_methods,
        "getDeclaredConstructors0" => declared_constructors,
        "getRecordComponents0" => record_components,
    }
    "java/lang/reflect/Executable" {
        "getParameters0" => parameters,
        "getTypeAnnotationBytes0" => |_: &Env, this: Object| method_attribute(reflected_method(this), TYPE_ANNOTATIONS),
    }
    "java/lang/reflect/Field" {
        "getTypeAnnotationBytes0" => |_: &Env, this: Object| field_attribute(reflected_field(this), TYPE_ANNOTATIONS),
    }
    "jdk/internal/reflect/Reflection" {
        "isCallerSensitive" => |_: &Env, method: Object| is_caller_sensitive(reflected_method(method)),
    }
}

/// An attribute of a class or of something in it.
pub fn attribute(class: Class, attributes: Attributes<'static>, name: &str) -> Option<&'static [u8]> {
    attributes.find(&class.file().pool, name)
}

fn method_attribute(method: Method, name: &str) -> Option<&'static [u8]> {
    attribute(method.class, method.info().attributes, name)
}

fn field_attribute(field: Field, name: &str) -> Option<&'static [u8]> {
    attribute(field.class, field.info().attributes, name)
}

/// The JDK compares the names of members by identity.
pub fn symbol<'s>(env: &'s Env, text: &str) -> Result<JavaString<'s>> {
    JavaString::interned(env, text.encode_utf16().collect())
}

pub fn generic_signature<'s>(env: &'s Env, class: Class, attributes: Attributes) -> Result<Option<JavaString<'s>>> {
    let pool = &class.file().pool;
    let text = attributes.find_index(pool, "Signature").and_then(|index| pool.utf8(index).ok());
    text.map(|text| JavaString::new(env, text)).transpose()
}

/// An array with an object for each item, made without piling up handles.
fn reflect_all<'s, T: Copy + Sync>(
    env: &'s Env,
    component: Class,
    items: &[T],
    reflect: impl Fn(&Env, T) -> Result<Object<'_>> + Sync,
) -> Result<ObjectArray<'s>> {
    let array = ObjectArray::with_length(env, component, items.len())?;
    for (index, &item) in items.iter().enumerate() {
        env.scope_with(array, |env, array| reflect(env, item).map(|object| array.set(index, Some(object))))?;
    }
    Ok(array)
}

fn declared_fields(env: &Env, class: Class, public_only: bool) -> Result<ObjectArray<'_>> {
    let count = if class.has_file() { class.link(env).map(|()| class.file().fields.len())? } else { 0 };
    let fields = (0..count).map(|index| Field { class, index: index as u16 });
    // A lambda that the compiler lowered keeps its one instance in a static field, which the JDK's would not have.
    let is_own = |field: &Field| !field.is(Access::STATIC) || class.generated_for().is_none();
    let fields: Vec<_> = fields.filter(is_own).filter(|field| !public_only || field.is(Access::PUBLIC)).collect();
    reflect_all(env, class!(FIELD), &fields, reflect_field)
}

fn executables(env: &Env, class: Class, public_only: bool, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Method>> {
    if !class.has_file() {
        return Ok(Vec::new());
    }
    class.link(env)?;
    let is_listed = |method: &Method| is_wanted(&method.info().name) && (!public_only || method.is(Access::PUBLIC));
    Ok(class.declared_methods().filter(is_listed).collect())
}

fn declared_methods(env: &Env, class: Class, public_only: bool) -> Result<ObjectArray<'_>> {
    let is_call_site = |name: &str| name == CALL_SITE_METHOD && class.generated_for().is_some();
    let methods = executables(env, class, public_only, |name| !name.starts_with('<') && !is_call_site(name))?;
    reflect_all(env, class!(METHOD), &methods, reflect_method)
}

fn declared_constructors(env: &Env, class: Class, public_only: bool) -> Result<ObjectArray<'_>> {
    let constructors = executables(env, class, public_only, |name| name == "<init>")?;
    reflect_all(env, class!(CONSTRUCTOR), &constructors, reflect_method)
}

pub fn reflect_field(env: &Env, field: Field) -> Result<Object<'_>> {
    let (class, info) = (field.class, field.info());
    method!(FIELD, "<init>", "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/Class;IZILjava/lang/String;[B)V")
        .construct(
            env,
            (
                class,
                symbol(env, &info.name)?,
                class.loader().load_type(env, Some(info.field_type()))?,
                info.access.bits() & FIELD_FLAGS,
                is_trusted_final(field),
                field.index,
                generic_signature(env, class, info.attributes)?,
                field_attribute(field, ANNOTATIONS),
            ),
        )
}

/// A `Method` or a `Constructor`.
pub fn reflect_method(env: &Env, method: Method) -> Result<Object<'_>> {
    const NEW_CONSTRUCTOR: &str = "(Ljava/lang/Class;[Ljava/lang/Class;[Ljava/lang/Class;IILjava/lang/String;[B[B)V";
    const NEW_METHOD: &str = "(Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/Class;Ljava/lang/Class;\
                              [Ljava/lang/Class;IILjava/lang/String;[B[B[B)V";
    let (class, info, slot) = (method.class, method.info(), method.index);
    let load = |field_type| class.loader().load_type(env, field_type);
    let parameters = class_array(env, info.method_type().parameters().map(Some).map(load))?;
    let result = load(info.method_type().result)?;
    let throws = indices(method_attribute(method, "Exceptions"));
    let throws = class_array(env, throws.into_iter().map(|index| class.resolve_class(env, index)))?;
    let (flags, signature) = (info.access.bits() & METHOD_FLAGS, generic_signature(env, class, info.attributes)?);
    let [own, of_parameters, default] = [ANNOTATIONS, "RuntimeVisibleParameterAnnotations", "AnnotationDefault"]
        .map(|name| method_attribute(method, name));
    if info.name == "<init>" {
        let arguments = (class, parameters, throws, flags, slot, signature, own, of_parameters);
        method!(CONSTRUCTOR, "<init>", NEW_CONSTRUCTOR).construct(env, arguments)
    } else {
        let name = symbol(env, &info.name)?;
        let arguments = (class, name, parameters, result, throws, flags, slot, signature, own, of_parameters, default);
        method!(METHOD, "<init>", NEW_METHOD).construct(env, arguments)
    }
}

/// The JDK turns the `IllegalArgumentException` into a `MalformedParametersException`.
fn parameters<'s>(env: &'s Env, executable: Object<'s>) -> Result<Option<ObjectArray<'s>>> {
    const ILLEGAL: &str = "java/lang/IllegalArgumentException";
    let method = reflected_method(executable);
    let Some((_count, rows)) = method_attribute(method, "MethodParameters").and_then(<[u8]>::split_first) else {
        return Ok(None);
    };
    let parameter = |(position, &[a, b, c, d]): (usize, &[u8; 4])| {
        let (name, flags) = (u16::from_be_bytes([a, b]), u16::from_be_bytes([c, d]));
        let name = (name != 0).then(|| method.class.file().pool.utf8(name)).transpose();
        let name = name.map_err(|_| env.throw(ILLEGAL, "Wrong type at constant pool index"))?;
        method!(PARAMETER, "<init>", "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V")
            .construct(env, (name, flags, executable, position as i32))
    };
    ObjectArray::collect(env, class!(PARAMETER), rows.as_chunks().0.iter().enumerate().map(parameter)).map(Some)
}

fn record_components(env: &Env, class: Class) -> Result<Option<ObjectArray<'_>>> {
    let Some(contents) = record_attribute(class) else { return Ok(None) };
    let pool = &class.file().pool;
    let components = Reader::new(contents).list(|reader| {
        Ok((pool.utf8(reader.u16()?)?, FieldType::parse(pool.utf8(reader.u16()?)?)?, Attributes::parse(reader)?))
    });
    let components = components.map_err(|error| env.throw_format_error(class.name(), &error))?;
    reflect_all(env, class!(COMPONENT), &components, |env, (name, field_type, attributes)| {
        let bytes = |name| attribute(class, attributes, name).map(|it| ByteArray::from_slice(env, it)).transpose();
        let accessor = class.declared_method(name, &format!("(){}", field_type.descriptor()));
        let component = env.new_object(class!(COMPONENT))?;
        component.set(field!(COMPONENT, "clazz"), Some(class.mirror(env)?));
        component.set(field!(COMPONENT, "name"), Some(symbol(env, name)?));
        component.set(field!(COMPONENT, "type"), Some(class.loader().load_type(env, Some(field_type))?.mirror(env)?));
        component.set(field!(COMPONENT, "accessor"), accessor.map(|it| reflect_method(env, it)).transpose()?);
        component.set(field!(COMPONENT, "signature"), generic_signature(env, class, attributes)?);
        component.set(field!(COMPONENT, "annotations"), bytes(ANNOTATIONS)?);
        component.set(field!(COMPONENT, "typeAnnotations"), bytes(TYPE_ANNOTATIONS)?);
        Ok(component)
    })
    .map(Some)
}
