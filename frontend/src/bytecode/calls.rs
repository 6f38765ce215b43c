//! The five invoke instructions.
//!
//! A call is direct only when the receiver's class is known or nothing can override the method. Anything else is a
//! guess, since a subclass can be defined at run time, so it is tested for, with the table lookup behind it.

use jaot_abi::linking::{Method, Slot, is_signature_polymorphic, select, select_special};
use jaot_classfile::{Access, FieldType, InvokeKind, Kind, MethodType};
use jaot_ir::{Predicate, Symbol};

use super::{Caller, Walk, probes};
use crate::builder::VectorUse;
use crate::intrinsics::vectors::handles_vectors;
use crate::operand::{Operand, Returned};
use crate::policy::{CallSite, Guard, Guess, are_exhaustive, with_chances};
use crate::{Class, Heat, Linkage, Translated, Type, intrinsics, unless_dead};

impl<'e, C: Class> Walk<'_, 'e, C> {
    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) -> Translated {
        let class = self.method.class;
        let site = MethodType::parse(class.file().pool.member(index)?.descriptor)?;
        let receiver = (kind != InvokeKind::Static).then_some(Kind::Reference);
        let kinds = receiver.into_iter().chain(site.parameters().map(FieldType::kind));
        let mut arguments = self.state.pop_all(&self.code.function, kinds)?;
        let resolved =
            self.code.environment.resolve_method(class, index, kind).and_then(|(named, method)| match kind {
                InvokeKind::Special => Some((named, select_special(class, named.class()?, method).ok()?)),
                _ => Some((named, method)),
            });
        let result = match resolved {
            None => self.code.call_linked(&arguments, site.result.map(FieldType::kind)),
            Some((_, method)) if is_signature_polymorphic(method) => {
                self.invoke_polymorphic(method, index, site, &arguments)?
            }
            Some((_, method)) if kind == InvokeKind::Static => self.call(method, &arguments)?,
            Some((named, method)) => {
                arguments[0] = self.null_check(arguments[0]);
                match named {
                    Type::Array(array) if method.info().name == "clone" => {
                        Some(intrinsics::clone_array(self.code, arguments[0], array))
                    }
                    _ if kind == InvokeKind::Special => self.call(method, &arguments)?,
                    _ => self.dispatch(named, method, &arguments)?,
                }
            }
        };
        self.push_result(result, site);
        Ok(())
    }

    pub(super) fn invoke_dynamic(&mut self, index: u16) -> Translated {
        let site = MethodType::parse(self.method.class.file().pool.dynamic(index)?.descriptor)?;
        let arguments = self.state.pop_all(&self.code.function, site.parameters().map(FieldType::kind))?;
        let stand_in = self.code.environment.call_site_target(self.method, self.code.bci(), index);
        let result = match stand_in.map(|method| Linkage { method, appendix: None }).or_else(|| self.linkage(index)) {
            Some(linkage) => self.call_linkage(linkage, &arguments)?,
            None => self.code.call_linked(&arguments, site.result.map(FieldType::kind)),
        };
        self.push_result(result, site);
        Ok(())
    }

    fn push_result(&mut self, result: Returned<C>, site: MethodType) {
        if let (Some(result), Some(declared)) = (result, site.result) {
            self.push(result.declared(self.code.type_declared(declared, self.method.class)));
        }
    }

    pub(super) fn call_site(&self) -> CallSite<'_, 'e, C> {
        let is_in_try = self.handlers().iter().any(|(caught, _)| caught.is_some());
        CallSite {
            code: self.code,
            place: self.place,
            is_in_try,
            depth: self.caller.depth,
            is_in_plumbing: self.body.force_inline,
        }
    }

    /// Calls a known method. If it has a receiver, that is not null.
    pub(super) fn call(&mut self, method: Method<C>, arguments: &[Operand<C>]) -> Translated<Returned<C>> {
        if let Some(result) = intrinsics::expand(self.code, self.place.heat, method, arguments) {
            return result;
        }
        if let Some(result) = self.invoke_reflected(method, arguments) {
            return result;
        }
        let own_place = self.place;
        // One call that is left, be it never made, would have the vectors of all other ways boxed to meet its result.
        if self.code.vectors.usage != VectorUse::None && !self.method.class.is_library() && handles_vectors(method) {
            self.place = own_place.as_hot();
        }
        let result = self.inline_or_call(method, arguments);
        self.place = own_place;
        let result = result?.map(|result| intrinsics::vectors::refine(self.code, method, arguments, result));
        Ok(result.map(|result| self.code.note_if_box(method, arguments, result)))
    }

    fn inline_or_call(&mut self, method: Method<C>, arguments: &[Operand<C>]) -> Translated<Returned<C>> {
        let is_static = method.is(Access::STATIC);
        if is_static {
            self.code.initialize_if_eager(method.class);
        }
        let Some(body) = self.call_site().body_to_inline(method, arguments) else {
            return Ok(self.code.call_method(method, arguments));
        };
        let (receiver, passed) = arguments.split_at(usize::from(!is_static));
        let receiver = receiver.iter().map(|receiver| receiver.of_type(Type::Class(method.class)));
        let declared = method.info().method_type().parameters().map(|it| self.code.type_declared(it, method.class));
        let passed = passed.iter().zip(declared).map(|(argument, declared)| argument.declared(declared));
        let arguments: Vec<_> = receiver.chain(passed).collect();

        self.route_exceptions();
        let caller = Caller {
            place: self.place,
            depth: self.caller.depth + usize::from(!self.call_site().is_plumbing(&body)),
            catches: self.catches(),
            expects_memory_fault: self.expects_memory_fault(),
        };
        let (result, escaping) = self.code.inside(method, |code| Walk::new(code, body, caller).run(&arguments));
        escaping.into_iter().for_each(|block| self.unwind_from(block));
        result
    }

    /// Calls what `resolved` selects. The receiver is not null, and `named` is the type that the instruction names.
    pub(super) fn dispatch(
        &mut self,
        named: Type<C>,
        resolved: Method<C>,
        arguments: &[Operand<C>],
    ) -> Translated<Returned<C>> {
        let receiver = arguments[0];
        let class_or_object = |of: Type<C>| of.class().unwrap_or_else(|| self.code.core_class("java/lang/Object"));
        let bound = receiver.bound.filter(|bound| bound.is_subtype_of(named));
        let known = class_or_object(bound.unwrap_or(named));
        let selected = select(known, resolved).ok();
        if let Some(target) = selected.filter(|_| bound.is_some() && receiver.is_exact) {
            return self.call(target, arguments);
        }
        // Among classes, a vtable serves as well as an interface table, and the method may even be final.
        let resolved = selected.filter(|it| !known.is_interface() && !it.class.is_interface()).unwrap_or(resolved);
        if resolved.slot() == Slot::Direct {
            self.code.check_implements(receiver, named);
            return self.call(resolved, arguments);
        }
        probes::count_receiver(self.code, receiver);
        let guesses = self.call_site().guesses(named, known, resolved, arguments);
        self.note_vector_source(resolved, receiver, &guesses);
        self.try_guesses(&guesses, named, resolved, arguments)
    }

    fn try_guesses(
        &mut self,
        guesses: &[Guess<C>],
        named: Type<C>,
        resolved: Method<C>,
        arguments: &[Operand<C>],
    ) -> Translated<Returned<C>> {
        let mut outcomes = Vec::new();
        for (Guess { guard, target, .. }, chance) in with_chances(guesses) {
            let mut guessed = arguments.to_vec();
            let is_right = match guard {
                Guard::Class(class) => {
                    self.code.environment.note_guess(class);
                    guessed[0] = arguments[0].exactly(Type::Class(class));
                    self.code.has_class(arguments[0], Type::Class(class))
                }
                Guard::Target => {
                    self.code.environment.note_guess(target.class);
                    let actual = self.code.look_up(arguments[0], named, resolved);
                    let expected = self.code.symbol(Symbol::Entry(target.into()));
                    self.code.test(Predicate::Equal, actual, expected)
                }
            };
            let [right, wrong] = self.code.branch(is_right, Some(chance));
            if let Some(block) = right {
                self.code.block = block;
                outcomes.extend(unless_dead(self.call(target, &guessed))?.map(|result| self.code.outcome(result)));
            }
            let Some(block) = wrong else { return self.code.merge_outcomes(outcomes) };
            self.code.block = block;
        }
        if self.place.runs.is_some() && are_exhaustive(guesses) {
            self.code.count_surprise();
        }
        // Code that may be hot looks the method up in place, and the rest is smaller for leaving that to shared code.
        let result = match self.place.function_heat >= Heat::Warm && self.place.heat != Heat::Cold {
            true => self.code.call_looked_up(named, resolved, arguments),
            false => self.code.call_selected(named, resolved, arguments),
        };
        outcomes.push(self.code.outcome(result));
        self.code.merge_outcomes(outcomes)
    }
}
