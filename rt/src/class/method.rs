//! Methods.

use std::sync::OnceLock;

use jaot_abi::calls::{Entry, MethodId};
use jaot_abi::linking::{self, Class as _};
use jaot_classfile::{Access, FieldType, MethodType};

use super::{Class, Execution, Loader, adoption, doubt};
use crate::object::{Record, Value};
use crate::program::{embedded, image};
use crate::{Env, Result, Runtime};

pub type Method = linking::Method<Class>;

/// What has been worked out about a method so far.
#[derive(Default)]
pub(super) struct MethodState {
    execution: <Runtime as Execution>::MethodState,
    stub: OnceLock<Entry>,
    is_hidden: OnceLock<bool>,
}

impl Class {
    #[inline]
    fn method_state(self, index: u16) -> &'static MethodState {
        let new = || self.file().methods.iter().map(|_| MethodState::default()).collect();
        &self.0.methods.get_or_init(new)[usize::from(index)]
    }

    #[inline]
    pub fn execution_state(self, index: u16) -> &'static <Runtime as Execution>::MethodState {
        &self.method_state(index).execution
    }

    pub fn existing_execution_state(self, index: u16) -> Option<&'static <Runtime as Execution>::MethodState> {
        Some(&self.0.methods.get()?[usize::from(index)].execution)
    }

    fn image_entry(self, index: u16) -> Option<Entry> {
        image::items(self.template()?.entries).get(usize::from(index)).copied().filter(|&entry| entry != 0)
    }

    /// The entry of one of its methods. It need not have its record yet.
    pub(super) fn entry_of(self, id: MethodId) -> Entry {
        self.image_entry(id.index).unwrap_or_else(|| self.stub_of(id))
    }

    fn stub_of(self, id: MethodId) -> Entry {
        *self.method_state(id.index).stub.get_or_init(|| self.owner().stub(id.to_bits()))
    }
}

/// What the runtime adds to [`linking::Method`].
pub trait MethodExt: Sized {
    fn from_id(id: MethodId) -> Self;
    fn id(self) -> MethodId;
    /// Where compiled code calls it.
    fn entry(self) -> Entry;
    /// Its entry, if that is neither a stub nor closed.
    fn compiled_entry(self) -> Option<Entry>;
    /// An entry that leads to the runtime, even if an intrinsic has been compiled for it.
    fn stub(self) -> Entry;
    /// Whether the run-time compiler may make code from its bytecode. It cannot match LLVM's loops, and a closed world
    /// may lack classes that only built code does without.
    fn is_replaceable(&self) -> bool;
    /// Whether stack traces omit it.
    fn is_hidden(&self) -> bool;
    /// The method that a virtual or interface call of this one runs on an instance of `receiver`.
    fn select(self, env: &Env, receiver: Class) -> Result<Self>;
    /// Calls exactly this method, receiver first, having initialised the class of a static one.
    fn invoke<'s>(self, env: &'s Env, arguments: &[Value]) -> Result<Value<'s>>;
    /// Like `invoke`, but selects by the receiver, if there is one.
    fn invoke_virtual<'s>(self, env: &'s Env, arguments: &[Value]) -> Result<Value<'s>>;
    /// As HotSpot's messages have it: `void java.lang.Object.wait(long, int)`.
    fn describe(self) -> String;
}

impl MethodExt for Method {
    #[inline]
    fn from_id(id: MethodId) -> Self {
        Self { class: Record::at(id.class).class(), index: id.index }
    }

    fn id(self) -> MethodId {
        MethodId::new(self.class.record().address(), self.index)
    }

    fn entry(self) -> Entry {
        self.class.entry_of(self.id())
    }

    fn compiled_entry(self) -> Option<Entry> {
        self.class.image_entry(self.index).filter(|&entry| entry < image::first_stub() && !doubt::is_closed(entry))
    }

    fn stub(self) -> Entry {
        self.class.stub_of(self.id())
    }

    fn is_replaceable(&self) -> bool {
        let built = self.compiled_entry().or_else(|| adoption::code_behind_gate(*self));
        built.is_none_or(|entry| !image::is_from_llvm(entry) && !embedded::library::is_closed_world())
    }

    #[inline]
    fn is_hidden(&self) -> bool {
        let class = self.class;
        let is_annotated =
            || self.info().attributes.has_annotation(&class.file().pool, "Ljdk/internal/vm/annotation/Hidden;");
        let is_privileged = class.is_library() || class.loader() == Loader::BOOT;
        class.is_hidden() || is_privileged && *class.method_state(self.index).is_hidden.get_or_init(is_annotated)
    }

    fn select(self, env: &Env, receiver: Class) -> Result<Self> {
        linking::select(receiver.method_holder(), self)
            .map_err(|error| env.throw_selection_error(error, self, receiver))
    }

    fn invoke<'s>(self, env: &'s Env, arguments: &[Value]) -> Result<Value<'s>> {
        if self.is(Access::STATIC) {
            self.class.initialize(env)?;
        }
        Runtime::call(env, self, arguments)
    }

    fn invoke_virtual<'s>(self, env: &'s Env, arguments: &[Value]) -> Result<Value<'s>> {
        match arguments.first().filter(|_| !self.is(Access::STATIC)) {
            Some(&Value::Reference(Some(receiver))) => Runtime::call_virtual(env, self, receiver, arguments),
            Some(_) => Err(env.throw_null_pointer()),
            None => self.invoke(env, arguments),
        }
    }

    fn describe(self) -> String {
        describe_method(&format!("{}.{}", self.class, self.info().name), &self.info().descriptor)
    }
}

/// A declaration as Java would write it, without parameter names.
pub fn describe_method(name: &str, descriptor: &str) -> String {
    let Ok(method_type) = MethodType::parse(descriptor) else { return format!("{name}{descriptor}") };
    let parameters: Vec<_> = method_type.parameters().map(describe_type).collect();
    format!("{} {name}({})", method_type.result.map_or("void".to_owned(), describe_type), parameters.join(", "))
}

pub fn describe_type(field_type: FieldType) -> String {
    match (field_type.component(), field_type.class_name()) {
        (Some(component), _) => describe_type(component) + "[]",
        (None, Some(name)) => name.replace('/', "."),
        (None, None) => field_type.storage().keyword().to_owned(),
    }
}
