//! The values that a running program will never change, as HotSpot's compilers judge that.

use std::cell::RefCell;

use jaot_abi::calls::downcall::Role;
use jaot_abi::jdk::{CONSTRUCTOR_ACCESSOR, METHOD_ACCESSOR, METHOD_ENTRY, STABLE, VECTOR_PACKAGE};
use jaot_abi::linking::{self, Class as _};
use jaot_classfile::{Access, Instruction, Storage};
use jaot_frontend::{Handle, Known, Linkage, ObjectId, Run};
use jaot_ir::{Chance, Const, Symbol};
use rustc_hash::FxHashMap;

use super::types::{self, Type};
use crate::class::invoke::member_name::{MEMBER_NAME, named_method};
use crate::class::reflection::{is_trusted_final, reflected_method};
use crate::class::{Class, Field, Method, field_place};
use crate::interpreter::Natives;
use crate::object::{Array, Object, Value};
use crate::{Env, Runtime, arch, class, field};

const CALL_SITE: &str = "java/lang/invoke/CallSite";
const METHOD_HANDLE: &str = "java/lang/invoke/MethodHandle";
/// The packages whose final fields the JDK itself takes for constants, and that reflection cannot open.
const TRUSTED_PACKAGES: [&str; 10] = [
    "java/lang",
    "java/lang/foreign",
    "java/lang/invoke",
    "java/lang/reflect",
    VECTOR_PACKAGE,
    "jdk/internal/foreign",
    "jdk/internal/foreign/layout",
    "jdk/internal/reflect",
    "jdk/internal/vm/vector",
    "sun/invoke",
];
/// Finding an object's number takes a look at all the others.
const MAX_OBJECTS: usize = 4_000;

pub struct Constants<'s> {
    env: &'s Env,
    is_provisional: bool,
    /// Whether the code may rest on guesses that can die before its own class does.
    pub may_die_young: bool,
    objects: RefCell<Vec<Constant<'s>>>,
    /// For classes of older versions, the names of the fields that other methods assign.
    assigned_late: RefCell<FxHashMap<Class, Vec<&'static str>>>,
}

#[derive(Clone, Copy)]
pub struct Constant<'s> {
    pub object: Object<'s>,
    /// For so many dimensions of an array, an element that is not zero stays as it is.
    stable_dimensions: usize,
    /// Whether a call site holds it for now. It may be met as a constant too, in the code that is its own.
    pub is_guess: bool,
}

impl<'s> Constants<'s> {
    pub fn new(env: &'s Env, is_provisional: bool, may_die_young: bool) -> Self {
        Self { env, is_provisional, may_die_young, objects: RefCell::default(), assigned_late: RefCell::default() }
    }

    pub fn get(&self, id: ObjectId) -> Constant<'s> {
        self.objects.borrow()[id as usize]
    }

    fn number(&self, new: Constant<'s>) -> Option<ObjectId> {
        let mut objects = self.objects.borrow_mut();
        let position = objects.iter().position(|known| known.object == new.object).unwrap_or(objects.len());
        if position == objects.len() {
            objects.extend((position < MAX_OBJECTS).then_some(new));
        }
        let known = objects.get_mut(position)?;
        known.stable_dimensions = known.stable_dimensions.max(new.stable_dimensions);
        known.is_guess |= new.is_guess;
        Some(position as ObjectId)
    }

    fn symbol(&self, constant: Constant<'s>) -> Option<Const> {
        Some(Const::Symbol(Symbol::Object(types::of(constant.object.class())?.id(), self.number(constant)?)))
    }

    fn known(&self, value: Value<'s>, stable_dimensions: usize) -> Option<Known<Class>> {
        Some(Known::Const(match value {
            Value::Void => return None,
            Value::Int(int) => Const::Int(int),
            Value::Long(long) => Const::Long(long),
            Value::Float(float) => Const::Float(float.to_bits()),
            Value::Double(double) => Const::Double(double.to_bits()),
            Value::Reference(None) => Const::Null,
            Value::Reference(Some(object)) => match mirrored(object) {
                Some(of) => return Some(Known::Mirror(of)),
                None => self.symbol(Constant { object, stable_dimensions, is_guess: false })?,
            },
        }))
    }

    /// Whether nothing assigns a field once it can be read here.
    fn is_fixed(&self, field: Field) -> bool {
        let (class, name) = (field.class, &*field.info().name);
        let is_updater =
            || class.package() == "java/util/concurrent/atomic" && class.name().ends_with("FieldUpdaterImpl");
        let is_trusted_class = || class.is_boot() && (TRUSTED_PACKAGES.contains(&class.package()) || is_updater());
        // Natives assign these.
        let is_exempt = matches!((class.name(), name), ("java/lang/System", _) | (CALL_SITE, "target"));
        (is_trusted_final(field) || field.is(Access::FINAL) && is_trusted_class())
            && !is_exempt
            && !self.assigned_late.borrow_mut().entry(class).or_insert_with(|| assigned_late(class)).contains(&name)
    }

    /// A field of an object of one of the JDK's families of classes.
    fn read(&self, object: Object<'s>, name: &str, descriptor: &str) -> Option<Value<'s>> {
        Some(field_place(self.env, Some(object), linking::resolve_field(object.class(), name, descriptor)?).get())
    }

    fn read_class(&self, object: Object<'s>, name: &str) -> Option<Class> {
        let Value::Reference(mirror) = self.read(object, name, "Ljava/lang/Class;")? else { return None };
        mirror.map(Class::of_mirror)
    }
}

/// The type that an object is the `Class` of, unless that is primitive.
fn mirrored(object: Object) -> Option<Type> {
    (object.class() == class!("java/lang/Class")).then(|| types::of(Class::of_mirror(object)))?
}

fn assigned_late(class: Class) -> Vec<&'static str> {
    let (file, mut names) = (class.file(), Vec::new());
    for method in file.methods.iter().filter(|_| !file.has_strict_finals()) {
        for (_, instruction) in method.code.iter().flat_map(|code| code.instructions().flatten()) {
            match (instruction, &*method.name) {
                (Instruction::PutStatic(_), "<clinit>") | (Instruction::PutField(_), "<init>") => {}
                (Instruction::PutStatic(index) | Instruction::PutField(index), _) => {
                    names.extend(file.pool.member(index).map(|field| field.name));
                }
                _ => {}
            }
        }
    }
    names
}

/// `@Stable` counts only in the JDK's own classes.
fn is_stable(field: Field) -> bool {
    jaot_frontend::Class::is_library(field.class)
        && field.info().attributes.has_annotation(&field.class.file().pool, STABLE)
}

impl Run<Class> for Constants<'_> {
    fn constant(&self, class: Class, index: u16) -> Option<Known<Class>> {
        self.known(class.peek_constant(self.env, index)?, 0)
    }

    fn linkage(&self, method: Method, bci: u16, index: u16) -> Option<Linkage<Class>> {
        let linked = method.class.peek_linkage(method, bci, index)?;
        let appendix = match linked.appendix {
            Some(slot) => Some(self.known(Value::Reference(slot.get(self.env)), 0)?),
            None => None,
        };
        Some(Linkage { method: linked.method, appendix })
    }

    fn mirror(&self, of: Type) -> Option<ObjectId> {
        let object = types::class_of(of).mirror_slot().get(self.env)?;
        self.number(Constant { object, stable_dimensions: 0, is_guess: false })
    }

    fn field(&self, holder: Option<ObjectId>, field: Field) -> Option<Known<Class>> {
        let holder = holder.map(|holder| self.get(holder).object);
        let is_ready = holder.map_or_else(|| field.class.is_initialized(), |it| it.is_instance_of(field.class));
        let is_stable = is_stable(field);
        if !is_ready || !is_stable && !self.is_fixed(field) {
            return None;
        }
        let value = field_place(self.env, holder, field).get();
        // The runtime fills in some fields of a `Class` only when they are asked for.
        let may_be_unset =
            is_stable || field.class == class!("java/lang/Class") && field.info().name == "protectionDomain";
        let dimensions = field.info().descriptor.bytes().take_while(|&it| is_stable && it == b'[').count();
        (!may_be_unset || value.to_bits() != 0).then(|| self.known(value, dimensions))?
    }

    fn length(&self, array: ObjectId) -> Option<i32> {
        Some(self.get(array).object).filter(|array| array.class().is_array()).map(|array| array.array_length() as i32)
    }

    fn element(&self, array: ObjectId, index: i32) -> Option<Known<Class>> {
        let Constant { object, stable_dimensions, .. } = self.get(array);
        let inner_dimensions = stable_dimensions.checked_sub(1)?;
        let value = (0..self.length(array)?).contains(&index).then(|| object.element(index as usize))?;
        (value.to_bits() != 0).then(|| self.known(value, inner_dimensions))?
    }

    /// A handle may get another form, but all of its forms do the same.
    fn target(&self, object: ObjectId) -> Option<Method> {
        let mut member = self.get(object).object;
        if member.is_instance_of(class!(METHOD_HANDLE)) {
            let form: Object = member.get::<Option<_>>(field!(METHOD_HANDLE, "form"))?;
            member = form.get::<Option<_>>(field!("java/lang/invoke/LambdaForm", "vmentry"))?;
        }
        let member = Some(member).filter(|it| it.is_instance_of(class!(MEMBER_NAME)))?;
        let resolved: Object = member.get::<Option<_>>(field!(MEMBER_NAME, "method"))?;
        (resolved.get::<i32>(field!(METHOD_ENTRY.class, METHOD_ENTRY.name)) != 0).then(|| named_method(resolved))
    }

    fn reflected(&self, accessor: ObjectId) -> Option<Method> {
        let accessor = self.get(accessor).object;
        let read = |field| accessor.get::<Option<Object>>(field);
        // Only what is ready to be called has a plan.
        if accessor.class() == class!(METHOD_ACCESSOR) {
            return read(field!(METHOD_ACCESSOR, "plan"))
                .and(read(field!(METHOD_ACCESSOR, "method")))
                .map(reflected_method);
        }
        let member = (accessor.class() == class!(CONSTRUCTOR_ACCESSOR)).then(|| {
            read(field!(CONSTRUCTOR_ACCESSOR, "plan")).and(read(field!(CONSTRUCTOR_ACCESSOR, "constructor")))
        })??;
        // Serialization makes an instance of a subclass.
        Some(reflected_method(member))
            .filter(|it| it.class == accessor.get_class(field!(CONSTRUCTOR_ACCESSOR, "instantiated")))
    }

    fn downcall(&self, entry_point: ObjectId) -> Option<Vec<Role>> {
        Runtime::downcall_roles(self.get(entry_point).object)
    }

    fn var_handle(&self, handle: ObjectId) -> Option<Handle<Class>> {
        let handle = Some(self.get(handle).object).filter(|handle| handle.class().is_library())?;
        let (family, member) = handle.class().name().strip_prefix("java/lang/invoke/VarHandle")?.split_once('$')?;
        let storage_of = |family: &str| Storage::PRIMITIVES.into_iter().find(|it| format!("{it:?}s") == family);
        if self.read(handle, "exact", "Z")?.to_bits() != 0 {
            return None;
        }
        match member {
            "FieldInstanceReadWrite" => {
                let (class, offset) =
                    (self.read_class(handle, "receiverType")?, self.read(handle, "fieldOffset", "J")?);
                let mut fields = (0..class.file().fields.len() as u16).map(|index| Field { class, index });
                fields
                    .find(|it| !it.info().is_static() && u64::from(it.offset()) == offset.to_bits())
                    .map(Handle::Field)
            }
            "Array" => {
                let class =
                    storage_of(family).map(Class::primitive_array).or_else(|| self.read_class(handle, "arrayType"))?;
                if let Type::Array(array) = types::of(class)? { Some(Handle::Elements(array)) } else { None }
            }
            "ArrayHandle" => {
                let storage = storage_of(family.strip_prefix("ByteArrayAs")?)?;
                Some(Handle::View { storage, is_big_endian: self.read(handle, "be", "Z")?.to_bits() != 0 })
            }
            _ => None,
        }
    }

    fn likely_target(&self, site: ObjectId) -> Option<Const> {
        let site =
            Some(self.get(site).object).filter(|it| self.may_die_young && it.is_instance_of(class!(CALL_SITE)))?;
        let object = site.get::<Option<_>>(field!(CALL_SITE, "target"))?;
        self.symbol(Constant { object, stable_dimensions: 0, is_guess: true })
    }

    fn odds(&self, counters: ObjectId) -> Option<Chance> {
        let counters =
            Some(self.get(counters).object).filter(|it| it.class() == Class::primitive_array(Storage::Int))?;
        let [no, yes] = counters.cast::<Array<i32>>().to_vec()[..] else { return None };
        Some(Chance::of(f64::from(yes) / (f64::from(yes) + f64::from(no)).max(1.0)))
    }

    fn has_vectors(&self) -> bool {
        arch::has_wide_vectors()
    }

    fn is_provisional(&self) -> bool {
        self.is_provisional
    }
}
