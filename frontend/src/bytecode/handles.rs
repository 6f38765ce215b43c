//! Signature-polymorphic calls whose targets the [run](crate::Run) knows. They become ordinary calls, which can be
//! inlined, so that a constant method handle leaves only the code that it stands for.

use jaot_abi::linking::Method;
use jaot_classfile::{FieldType, Kind, MethodType};
use jaot_ir::{Chance, Const, Predicate};

use super::Walk;
use crate::operand::{Operand, Returned};
use crate::{Class, Linkage, Translated, Type, intrinsics, unless_dead};

impl<C: Class> Walk<'_, '_, C> {
    /// `index` is the instruction's constant, and `site` its descriptor.
    pub(super) fn invoke_polymorphic(
        &mut self,
        method: Method<C>,
        index: u16,
        site: MethodType,
        arguments: &[Operand<C>],
    ) -> Translated<Returned<C>> {
        match (&*method.info().name, arguments) {
            ("invokeBasic", [handle, ..]) => {
                if let Some(target) = self.target_of(*handle, arguments, site) {
                    return self.call(target, arguments);
                }
                if let Some(likely) = self.code.likely_target(handle.value) {
                    return self.invoke_likely(likely, method, site, arguments);
                }
            }
            (
                name @ ("linkToStatic" | "linkToSpecial" | "linkToVirtual" | "linkToInterface"),
                [passed @ .., member],
            ) => {
                if let Some(target) = self.target_of(*member, passed, site) {
                    let mut passed = passed.to_vec();
                    if name != "linkToStatic" {
                        passed[0] = self.null_check(passed[0]);
                    }
                    return match name {
                        "linkToStatic" | "linkToSpecial" => self.call(target, &passed),
                        _ => self.dispatch(Type::Class(target.class), target, &passed),
                    };
                }
            }
            ("linkToNative", [passed @ .., entry_point]) => {
                let roles = self.code.ask_about(entry_point.value, |run, entry_point| run.downcall(entry_point));
                // An object and an offset have one role between them.
                if let Some(roles) = roles.filter(|roles| roles.len() == passed.len()) {
                    return Ok(self.code.call_c(&roles, passed, site.result.map(FieldType::kind)));
                }
            }
            (name, [handle, ..])
                if !method.info().is_static() && !intrinsics::has_plan(self.code, *handle, name, site) =>
            {
                if let Some(linkage) = self.linkage(index) {
                    let handle = self.null_check(*handle);
                    return self.call_linkage(linkage, &[&[handle], &arguments[1..]].concat());
                }
            }
            _ => {}
        }
        intrinsics::invoke_polymorphic(self.code, method, site, arguments)
    }

    pub(super) fn linkage(&self, index: u16) -> Option<Linkage<C>> {
        self.code.environment.run()?.linkage(self.method, self.code.bci(), index)
    }

    pub(super) fn call_linkage(&mut self, linkage: Linkage<C>, operands: &[Operand<C>]) -> Translated<Returned<C>> {
        let appendix = linkage.appendix.map(|appendix| self.code.known_operand(appendix));
        self.call(linkage.method, &[operands, appendix.as_slice()].concat())
    }

    /// What a known handle or member calls. Behind a check of its type that will fail, that may not fit the call.
    fn target_of(&self, object: Operand<C>, arguments: &[Operand<C>], site: MethodType) -> Option<Method<C>> {
        let target = self.code.ask_about(object.value, |run, object| run.target(object))?;
        let (own, receiver) = (target.info().method_type(), (!target.info().is_static()).then_some(Kind::Reference));
        let kinds = arguments.iter().map(|argument| self.code.function.kind(argument.value));
        let fits = receiver.into_iter().chain(own.parameters().map(FieldType::kind)).eq(kinds)
            && own.result.map(FieldType::kind) == site.result.map(FieldType::kind);
        fits.then_some(target)
    }

    /// `invokeBasic` on what a call site holds, which is compared with what it held when this was compiled.
    fn invoke_likely(
        &mut self,
        likely: Const,
        method: Method<C>,
        site: MethodType,
        arguments: &[Operand<C>],
    ) -> Translated<Returned<C>> {
        let guessed = [&[self.code.constant_operand(likely)], &arguments[1..]].concat();
        let mut outcomes = Vec::new();
        if let Some(target) = self.target_of(guessed[0], &guessed, site) {
            let is_same = self.code.test(Predicate::Equal, arguments[0].value, guessed[0].value);
            let [same, other] = self.code.branch(is_same, Some(Chance::of(1.0))).map(|it| it.expect("it was loaded"));
            self.code.block = same;
            outcomes.extend(unless_dead(self.call(target, &guessed))?.map(|result| self.code.outcome(result)));
            self.code.block = other;
            self.code.count_surprise();
        }
        let result = intrinsics::invoke_polymorphic(self.code, method, site, arguments)?;
        outcomes.push(self.code.outcome(result));
        self.code.merge_outcomes(outcomes)
    }
}
