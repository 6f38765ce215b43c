//! Signature-polymorphic methods: the linkers beneath method handles, and `VarHandle`s whose target is known.

use jaot_abi::calls::Helper;
use jaot_abi::jdk::METHOD_ENTRY;
use jaot_abi::object::{ELEMENTS_OFFSET, size_shift};
use jaot_classfile::{FieldType, Kind, MethodType, Operator, Storage};

use super::atomics::Action;
use crate::classes::{Method, Type};
use crate::translate::emit::values;
use crate::translate::fields::field_access;
use crate::translate::state::Operand;
use crate::translate::static_finals::Handle;
use crate::translate::{Flow, Translator};
use jaot_ir::{Access, Block, Builtin, Const, Location, MemoryOrder, Op, Predicate, Value};

/// A call on a known `VarHandle` that needs no conversions but casts.
struct Plan {
    handle: Handle,
    /// Whether the field that it was read from cannot have been given another.
    is_certain: bool,
    action: Action,
    access: Access,
    /// The type of the object or array that holds the variable.
    holder: Type,
    /// The variable's type, and the type that the call site casts the result to, if they are references.
    variable: Option<Type>,
    cast: Option<Type>,
}

impl Translator<'_> {
    pub(in crate::translate) fn invoke_polymorphic(
        &mut self,
        method: Method,
        site: MethodType,
        arguments: &[Operand],
    ) -> Flow<Option<Operand>> {
        let result = site.result.map(FieldType::kind);
        let name = &*method.info().name;
        let (passed, last) = (&arguments[..arguments.len().saturating_sub(1)], arguments.last());
        let (entry, passed) = match (name, last) {
            ("invokeBasic", _) => {
                let handle = self.null_check(arguments[0]).value;
                let form = self.load_named(handle, "java/lang/invoke/MethodHandle", "form")?;
                let member = self.load_named(form, "java/lang/invoke/LambdaForm", "vmentry")?;
                (self.member_entry(member)?, arguments)
            }
            ("linkToStatic", Some(member)) => (self.member_entry(member.value)?, passed),
            ("linkToSpecial", Some(member)) => {
                self.null_check(arguments[0]);
                (self.member_entry(member.value)?, passed)
            }
            ("linkToVirtual" | "linkToInterface", Some(member)) => {
                let receiver = self.null_check(arguments[0]).value;
                (self.compute(Op::Helper(Helper::SelectMember), &[member.value, receiver], Kind::Int), passed)
            }
            _ => {
                let linked = |this: &mut Self| Ok(this.call_linked(arguments, result));
                return match arguments
                    .first()
                    .and_then(|handle| self.plan(*self.handles.get(&handle.value)?, name, site))
                {
                    Some(plan) => {
                        self.with_fallback(|this, failures| this.follow(&plan, site, arguments, failures), linked)
                    }
                    None => {
                        if !method.info().is_static() {
                            self.null_check(arguments[0]);
                        }
                        linked(self)
                    }
                };
            }
        };
        Ok(self.call_entry(entry, &values(passed), result))
    }

    fn member_entry(&mut self, member: Value) -> Flow<Value> {
        let resolved = self.load_named(member, "java/lang/invoke/MemberName", "method")?;
        Ok(self.load_injected(resolved, METHOD_ENTRY))
    }

    fn plan(&self, (handle, is_certain): (Handle, bool), name: &str, site: MethodType) -> Option<Plan> {
        let (action, suffix) = Action::strip(name)?;
        let (holder, location, storage, variable) = match handle {
            Handle::Field { receiver, field } => {
                let declared = field.info().field_type();
                let variable = match declared.class_name() {
                    Some(name) => Some(self.catalog.type_seen_by(field.class, name)?),
                    None => None,
                };
                (Type::Class(receiver), field_access(field).location, declared.storage(), variable)
            }
            Handle::Elements(array) => {
                let elements = if array.element == Storage::Boolean { return None } else { array.element };
                (Type::Array(array), Location::Element(elements), elements, array.component)
            }
            Handle::View { storage, .. } => (self.primitive_array(Storage::Byte), Location::Raw, storage, None),
        };
        let access = action.access(location, storage, suffix)?;
        let is_supported_view = access.order == MemoryOrder::Plain && matches!(storage.kind(), Kind::Int | Kind::Long);
        let index = (!matches!(handle, Handle::Field { .. })).then_some(Storage::Int);
        let expected = [Storage::Reference].into_iter().chain(index).chain(vec![storage; action.value_count()]);
        let returned = match action {
            Action::Set => None,
            Action::CompareAndSet => Some(Storage::Boolean),
            _ => Some(storage),
        };
        let fits = site.parameters().map(FieldType::storage).eq(expected)
            && site.result.is_none_or(|result| Some(result.storage()) == returned)
            && (location != Location::Raw || is_supported_view);
        let cast = match site.result.and_then(FieldType::class_name) {
            Some(name) => Some(self.catalog.type_seen_by(self.scope.method.class, name)?),
            None => None,
        };
        fits.then_some(Plan { handle, is_certain, action, access, holder, variable, cast })
    }

    /// Whatever would throw is left to the real `VarHandle`, so that it throws as it always does.
    fn follow(
        &mut self,
        plan: &Plan,
        site: MethodType,
        arguments: &[Operand],
        failures: &mut Vec<Block>,
    ) -> Flow<Option<Operand>> {
        let (handle_is_null, holder) = (self.is_null(arguments[0]), arguments[1]);
        self.require(handle_is_null, false, failures)?;
        if !plan.is_certain {
            self.require_handle(plan, arguments[0], failures)?;
        }
        let is_holder = self.instance_of(holder, plan.holder, false);
        self.require(is_holder, true, failures)?;
        let mut operands = values(&arguments[1..]);
        for &value in
            arguments[arguments.len() - plan.action.value_count()..].iter().filter(|_| plan.variable.is_some())
        {
            let fits = match (plan.handle, plan.variable) {
                (Handle::Field { .. }, Some(variable)) => self.instance_of(value, variable, true),
                _ => self.is_storable(holder, value),
            };
            self.require(fits, true, failures)?;
        }
        if !matches!(plan.handle, Handle::Field { .. }) {
            let length = self.length(holder.value);
            let is_inside = self.test(Predicate::Below, operands[1], length);
            self.require(is_inside, true, failures)?;
        }
        let result = match plan.handle {
            Handle::View { is_big_endian, .. } => self.access_view(plan, is_big_endian, &mut operands, failures)?,
            _ => self.act(plan.action, plan.access, &operands),
        };
        let result = result.filter(|_| site.result.is_some()).map(Operand::plain);
        Ok(result.map(|result| {
            let result = plan
                .variable
                .filter(|_| plan.action != Action::CompareAndSet)
                .map_or(result, |it| self.trusted(result, it));
            plan.cast.map_or(result, |to| self.cast(result, to))
        }))
    }

    /// Tests that a `VarHandle` is of the class that the JDK makes for the plan's, and that it has the same target.
    fn require_handle(&mut self, plan: &Plan, handle: Operand, failures: &mut Vec<Block>) -> Flow {
        let sort = format!("{:?}s", plan.access.storage);
        let (family, own, detail) = match plan.handle {
            Handle::Field { field, .. } => {
                let offset = ("FieldInstanceReadOnly", "fieldOffset", Const::Long(field.offset().into()));
                (sort, "FieldInstanceReadWrite", Some(offset))
            }
            Handle::Elements(_) => (sort, "Array", None),
            Handle::View { is_big_endian, .. } => {
                let order = ("ByteArrayViewVarHandle", "be", Const::Int(is_big_endian.into()));
                (format!("ByteArrayAs{sort}"), "ArrayHandle", Some(order))
            }
        };
        let class_named = |inner: &str| format!("java/lang/invoke/VarHandle{family}${inner}");
        let (actual, expected) = (self.class_of(handle), Type::Class(self.catalog.core_class(&class_named(own))));
        let expected = self.record(expected);
        let is_of_class = self.test(Predicate::Equal, actual, expected);
        self.require(is_of_class, true, failures)?;
        let Some((declaring, field, expected)) = detail else { return Ok(()) };
        let (actual, expected) =
            (self.load_named(handle.value, &class_named(declaring), field)?, self.constant(expected));
        let has_target = self.test(Predicate::Equal, actual, expected);
        self.require(has_target, true, failures)
    }

    fn trusted(&self, operand: Operand, declared: Type) -> Operand {
        if declared.element_class().is_some_and(|class| class.is_interface()) {
            operand
        } else {
            operand.of_type(declared)
        }
    }

    fn access_view(
        &mut self,
        plan: &Plan,
        is_big_endian: bool,
        operands: &mut [Value],
        failures: &mut Vec<Block>,
    ) -> Flow<Option<Value>> {
        let storage = plan.access.storage;
        let (length, last_byte) = (self.length(operands[0]), self.int((1 << size_shift(storage)) - 1));
        let last = self.arithmetic(Operator::Add, operands[1], last_byte);
        let is_inside = self.test(Predicate::Below, last, length);
        self.require(is_inside, true, failures)?;
        let index = self.compute(Op::Convert(Storage::Long), &[operands[1]], Kind::Long);
        let start = self.constant(Const::Long(ELEMENTS_OFFSET.into()));
        operands[1] = self.arithmetic(Operator::Add, index, start);
        let reorder = |this: &mut Self, value| if is_big_endian { this.reverse_bytes(value, storage) } else { value };
        if let Some(stored) = operands.get_mut(2) {
            *stored = reorder(self, *stored);
        }
        Ok(self.act(plan.action, plan.access, operands).map(|loaded| reorder(self, loaded)))
    }

    fn reverse_bytes(&mut self, value: Value, storage: Storage) -> Value {
        let reversed = self.compute(Op::Builtin(Builtin::ReverseBytes), &[value], storage.kind());
        let half = self.int(16);
        match storage {
            Storage::Short => self.arithmetic(Operator::Shr, reversed, half),
            Storage::Char => self.arithmetic(Operator::Ushr, reversed, half),
            _ => reversed,
        }
    }
}
