//! Linking instructions: what JVMS chapter 6 lists as each one's linking exceptions, beyond resolving its constant.

use jaot_abi::calls::Entry;
use jaot_abi::linking::{self, Class as _, Slot};
use jaot_classfile::{Access, Constant, FieldType, Instruction, InvokeKind, Kind, MethodType, Storage};

use super::body::{Body, Signature};
use super::observation::Watch;
use super::{Runnable, decode};
use crate::class::{Class, Linked, Loadable, Method, MethodExt, check_static, select_special};
use crate::object::{Record, RootSlot, Value, statics};
use crate::{Env, Result};

const INCOMPATIBLE: &str = "java/lang/IncompatibleClassChangeError";

/// In place of a constant, which is never zero, this makes a call lead through the gate of the calling method.
pub const GATE: u16 = 0;

/// The instruction being linked.
#[derive(Clone, Copy)]
pub struct Origin {
    pub method: Method,
    pub bci: u16,
    /// Its constant.
    pub index: u16,
    pub is_observed: bool,
}

pub fn constant(env: &Env, origin: Origin) -> Result<Loadable> {
    origin.method.class.resolve_constant(env, origin.index)
}

pub fn class(env: &Env, origin: Origin) -> Result<Class> {
    origin.method.class.resolve_class(env, origin.index)
}

pub fn array_class(env: &Env, origin: Origin) -> Result<Class> {
    class(env, origin).map(Class::array_class)
}

pub fn instantiable_class(env: &Env, origin: Origin) -> Result<Class> {
    let class = class(env, origin)?;
    if class.is_abstract() { Err(env.throw("java/lang/InstantiationError", class.java_name())) } else { Ok(class) }
}

/// A class that an instruction must initialise, with a quick way to see that it has been.
#[derive(Clone, Copy)]
pub struct Prerequisite {
    pub class: Class,
    flag: u32,
}

impl Prerequisite {
    fn new(class: Class) -> Self {
        Self { class, flag: class.record().static_values }
    }

    #[inline(always)]
    pub fn is_met(self) -> bool {
        statics::is_flag_set(self.flag)
    }
}

pub struct FieldLink {
    /// An offset in the object, or a static field's address.
    pub place: usize,
    pub storage: Storage,
    pub is_volatile: bool,
    pub owner: Prerequisite,
}

pub fn field<const IS_STATIC: bool, const IS_STORE: bool>(env: &Env, origin: Origin) -> Result<FieldLink> {
    let from = origin.method.class;
    let field = from.resolve_field(env, origin.index)?;
    let name = || format!("{}.{}", field.class, field.info().name);
    let sort = if IS_STATIC { "static" } else { "non-static" };
    if field.is(Access::STATIC) != IS_STATIC {
        return Err(env.throw(INCOMPATIBLE, format!("Expected {sort} field {}", name())));
    }
    if IS_STORE && field.is(Access::FINAL) {
        let (writer, initializer) = (&origin.method.info().name, if IS_STATIC { "<clinit>" } else { "<init>" });
        let fault = if field.class != from {
            Some(format!("class ({from}) than the field's declaring class"))
        } else {
            (from.file().has_strict_finals() && writer != initializer)
                .then(|| format!("method ({writer}) than the initializer method {initializer} "))
        };
        if let Some(fault) = fault {
            let message = format!("Update to {sort} final field {} attempted from a different {fault}", name());
            return Err(env.throw("java/lang/IllegalAccessError", message));
        }
    }
    let (storage, offset) = (field.info().field_type().storage(), field.offset());
    let place =
        if IS_STATIC { field.class.record().static_address(storage, offset).expose_provenance() } else { offset as _ };
    Ok(FieldLink { place, storage, is_volatile: field.is(Access::VOLATILE), owner: Prerequisite::new(field.class) })
}

pub struct CallLink {
    /// What the target takes, which for some differs from the instruction's operands.
    pub signature: Signature,
    pub target: Target,
    /// The interface that the receiver must implement, where finding the target does not check that.
    pub interface: Option<Record>,
    pub watch: Option<Watch>,
}

pub enum Target {
    Static(&'static Body, Prerequisite),
    Direct(&'static Body),
    Virtual(u32),
    Interface(Record, u32),
    /// Takes an appendix after the operands.
    Appended(&'static Body, RootSlot),
    /// `invokeBasic`: the entry of the receiver's form.
    Form,
    /// `linkToStatic` and the like: the `MemberName` after the arguments.
    Member(InvokeKind),
}

impl CallLink {
    fn of_linked(linked: Linked) -> Self {
        let body = linked.method.body();
        let target = match linked.appendix {
            Some(appendix) => Target::Appended(body, appendix),
            None => Target::Static(body, Prerequisite::new(linked.method.class)),
        };
        Self { signature: body.signature.clone(), target, interface: None, watch: None }
    }
}

pub fn call(env: &Env, origin: Origin, kind: Option<InvokeKind>) -> Result<CallLink> {
    let mut link = unwatched_call(env, origin, kind)?;
    if origin.is_observed {
        let selects = matches!(link.target, Target::Virtual(_) | Target::Interface(..));
        link.watch =
            Some(Watch::new(selects.then(|| origin.method.class.resolve_method(env, origin.index)).transpose()?));
    }
    Ok(link)
}

fn unwatched_call(env: &Env, origin: Origin, kind: Option<InvokeKind>) -> Result<CallLink> {
    let Origin { method: caller, bci, index, .. } = origin;
    if index == GATE {
        let target = Target::Static(caller.pass_gate(env)?, Prerequisite::new(crate::class!("java/lang/Object")));
        return Ok(CallLink { signature: Signature::of(caller), target, interface: None, watch: None });
    }
    let from = caller.class;
    let Some(kind) = kind else { return from.link_call_site(env, caller, bci, index).map(CallLink::of_linked) };
    let reference = from.member(env, index)?;
    let named = from.resolve_class(env, reference.class_index)?;
    let method = from.resolve_method(env, index)?;
    check_static(env, method, kind)?;
    if linking::is_signature_polymorphic(method) {
        return polymorphic_call(env, origin, method);
    }
    let target = match (kind, method.slot()) {
        (InvokeKind::Static, _) => Target::Static(method.body(), Prerequisite::new(method.class)),
        (InvokeKind::Special, _) => Target::Direct(select_special(env, from, named, method)?.body()),
        (_, Slot::Direct) => Target::Direct(method.body()),
        (_, Slot::Vtable(slot)) => Target::Virtual(slot),
        (_, Slot::Interface(slot)) => Target::Interface(method.class.record(), slot),
    };
    let is_checked = matches!(target, Target::Interface(..)) && method.class == named;
    let interface = (kind == InvokeKind::Interface && !is_checked).then(|| named.record());
    Ok(CallLink { signature: Signature::of(method), target, interface, watch: None })
}

fn polymorphic_call(env: &Env, origin: Origin, method: Method) -> Result<CallLink> {
    let from = origin.method.class;
    let signature = || {
        let method_type = MethodType::parse(from.member(env, origin.index)?.descriptor);
        let method_type = method_type.map_err(|error| env.throw_format_error(from.name(), &error))?;
        Ok(Signature::of_type(method_type, !method.is(Access::STATIC)))
    };
    let target = match &*method.info().name {
        "linkToNative" => {
            Target::Static(Body::of_downcall(from, method, signature()?), Prerequisite::new(method.class))
        }
        "invokeBasic" => Target::Form,
        "linkToStatic" => Target::Member(InvokeKind::Static),
        "linkToSpecial" => Target::Member(InvokeKind::Special),
        "linkToVirtual" => Target::Member(InvokeKind::Virtual),
        "linkToInterface" => Target::Member(InvokeKind::Interface),
        _ => {
            let mut link = CallLink::of_linked(from.link_polymorphic(env, origin.index)?);
            link.interface = Some(method.class.record());
            return Ok(link);
        }
    };
    let Signature { mut parameters, result, .. } = signature()?;
    if matches!(target, Target::Member(_)) {
        parameters.pop();
    }
    Ok(CallLink { signature: Signature::new(parameters, result), target, interface: None, watch: None })
}

/// Where a virtual or interface call of `method` goes. It collects only if it throws.
pub fn select_entry(env: &Env, method: Method, receiver: Record) -> Result<Entry> {
    match method.slot() {
        Slot::Direct => Ok(method.entry()),
        Slot::Vtable(slot) => Ok(receiver.virtual_entry(slot)),
        Slot::Interface(slot) => (receiver.interface_entry(method.class.record(), slot))
            .ok_or_else(|| env.throw_not_implemented(receiver.class(), method.class)),
    }
}

/// Fills a [`LinkCell`](jaot_abi::calls::LinkCell) for the instruction at `bci` of a compiled method.
pub fn link_instruction(env: &Env, method: Method, bci: u16) -> Result<(Entry, RootSlot)> {
    let class = method.class;
    let code = method.info().code.as_ref().expect("a compiled method has code");
    let (instruction, _) = Instruction::decode(code.bytecode, bci).expect("the compiler decoded it");
    let linked = match instruction {
        Instruction::InvokeDynamic(index) => Some(class.link_call_site(env, method, bci, index)?),
        Instruction::Invoke(InvokeKind::Virtual, index) => {
            let resolved = class.resolve_method(env, index)?;
            let is_linked = linking::is_signature_polymorphic(resolved) && resolved.info().name != "invokeBasic";
            is_linked.then(|| class.link_polymorphic(env, index)).transpose()?
        }
        _ => None,
    };
    if let Some(linked) = linked {
        linked.method.class.initialize(env)?;
        return Ok((linked.method.entry(), linked.appendix.unwrap_or_default()));
    }
    let signature = operands(class, instruction).map_err(|error| env.throw_format_error(class.name(), &error))?;
    let op =
        decode::decode(class.owner(), instruction, |_| None).expect("an instruction with a constant does not branch");
    Ok((class.owner().stub(Body::fragment(method, bci, op, signature).to_word()), RootSlot::default()))
}

/// What an instruction that has a constant pops and pushes.
fn operands(class: Class, instruction: Instruction) -> jaot_classfile::Result<Signature> {
    use Instruction as I;
    use Kind::{Int, Reference};
    let pool = &class.file().pool;
    let field = |index| FieldType::parse(pool.member(index)?.descriptor).map(FieldType::kind);
    let (parameters, result) = match instruction {
        I::Invoke(kind, index) => {
            return Ok(Signature::of_type(
                MethodType::parse(pool.member(index)?.descriptor)?,
                kind != InvokeKind::Static,
            ));
        }
        I::Constant { index, .. } => match pool.get(index) {
            Constant::Dynamic { .. } => (vec![], Some(FieldType::parse(pool.dynamic(index)?.descriptor)?.kind())),
            constant => (vec![], Value::of_number(constant).map_or(Some(Reference), Value::kind)),
        },
        I::GetStatic(index) => (vec![], Some(field(index)?)),
        I::PutStatic(index) => (vec![field(index)?], None),
        I::GetField(index) => (vec![Reference], Some(field(index)?)),
        I::PutField(index) => (vec![Reference, field(index)?], None),
        I::New(_) => (vec![], Some(Reference)),
        I::NewReferenceArray(_) => (vec![Int], Some(Reference)),
        I::NewMultiArray { dimensions, .. } => (vec![Int; dimensions.into()], Some(Reference)),
        I::CheckCast(_) => (vec![Reference], Some(Reference)),
        I::InstanceOf(_) => (vec![Reference], Some(Int)),
        _ => panic!("{instruction:?} needs no linking"),
    };
    Ok(Signature::new(parameters, result))
}
