//! `Method.invoke` and `Constructor.newInstance` of a member that the [run](crate::Run) knows. They become ordinary calls,
//! which can be inlined.
//!
//! That is sound once the accessor has checked the receiver and the number of arguments, if each argument has just the type
//! of its parameter. Any other call goes the general way, which widens numbers and throws.

use jaot_abi::jdk::{CONSTRUCTOR_ACCESSOR, METHOD_ACCESSOR};
use jaot_abi::linking::Method;
use jaot_classfile::{FieldType, Storage};
use jaot_ir::{Access, Block, Const, Location};

use super::Walk;
use crate::operand::{Operand, Returned};
use crate::{Class, Heat, Stop, Translated, Type};

/// What an argument has to be an instance of, and the primitive type that it is then unboxed to.
type Parameter<C> = (Type<C>, Option<Storage>);

impl<C: Class> Walk<'_, '_, C> {
    /// `None` unless this is a call of `invokeImpl` on a known accessor.
    pub(super) fn invoke_reflected(
        &mut self,
        method: Method<C>,
        operands: &[Operand<C>],
    ) -> Option<Translated<Returned<C>>> {
        let (class, info) = (method.class.name(), method.info());
        let is_accessor = matches!((class, operands.len()), (METHOD_ACCESSOR, 3) | (CONSTRUCTOR_ACCESSOR, 2));
        if !is_accessor || info.name != "invokeImpl" || self.place.heat != Heat::Hot {
            return None;
        }
        let target = self.code.ask_about(operands[0].value, |run, accessor| run.reflected(accessor))?;
        let parameter = |declared: FieldType| match declared.storage().wrapper() {
            Some(wrapper) => Some((self.code.core_type(wrapper), Some(declared.storage()))),
            None => Some((self.code.type_declared(declared, target.class)?, None)),
        };
        let parameters: Vec<_> = target.info().method_type().parameters().map(parameter).collect::<Option<_>>()?;
        let mut failures = Vec::new();
        let arguments = self.unpack(operands[operands.len() - 1], &parameters, &mut failures);
        let direct = arguments.and_then(|arguments| self.call_member(target, operands[1], &arguments).map(Some));
        Some(self.code.fall_back(direct, failures, |code| Ok(code.call_method(method, operands))))
    }

    fn unpack(
        &mut self,
        array: Operand<C>,
        parameters: &[Parameter<C>],
        failures: &mut Vec<Block>,
    ) -> Translated<Vec<Operand<C>>> {
        let elements = Access::plain(Location::Element(Storage::Reference), Storage::Reference);
        let arguments = parameters.iter().zip(0..).map(|(&(of, primitive), index)| {
            let index = self.code.int(index);
            let argument = Operand::plain(self.code.load(elements, &[array.value, index]));
            let fits = self.code.instance_of(argument, of, primitive.is_none());
            self.code.require(fits, true, failures)?;
            match primitive.and_then(Storage::wrapper) {
                Some(wrapper) => self.code.load_named(argument.value, wrapper, "value").map(Operand::plain),
                None => Ok(argument.of_type(of)),
            }
        });
        arguments.collect()
    }

    /// Gives the new instance, or the result as an object. Only an instance method has a use for `receiver`.
    fn call_member(
        &mut self,
        target: Method<C>,
        receiver: Operand<C>,
        passed: &[Operand<C>],
    ) -> Translated<Operand<C>> {
        let (info, owner) = (target.info(), Type::Class(target.class));
        if info.name == "<init>" {
            let instance = self.code.new_instance(target.class);
            return self.call(target, &[&[instance], passed].concat()).map(|_| instance);
        }
        let result = if info.is_static() {
            self.call(target, passed)?
        } else {
            let receiver = self.code.null_check(receiver).of_type(owner);
            self.dispatch(owner, target, &[&[receiver], passed].concat())?
        };
        let Some((result, declared)) = result.zip(info.method_type().result) else {
            return Ok(self.code.constant_operand(Const::Null));
        };
        let Some(wrapper) = declared.storage().wrapper() else { return Ok(result) };
        let descriptor = format!("({})L{wrapper};", declared.storage().letter());
        let value_of = self.code.core_class(wrapper).declared_method("valueOf", &descriptor);
        self.call(value_of.ok_or(Stop::Untranslatable)?, &[result])?.ok_or(Stop::Untranslatable)
    }
}
