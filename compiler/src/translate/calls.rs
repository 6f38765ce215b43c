//! The five invoke instructions.

use jaot_abi::jdk::CALL_SITE_METHOD;
use jaot_abi::linking::{is_signature_polymorphic, select_special};
use jaot_classfile::{Access, FieldType, InvokeKind, Kind, MethodType};

use super::emit::values;
use super::state::Operand;
use super::{Flow, Translator};
use crate::classes::{Linked, Method, Type};
use jaot_ir::{Callee, Op, Symbol};

impl Translator<'_> {
    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) -> Flow {
        let class = self.scope.method.class;
        let site = MethodType::parse(class.file().pool.member(index)?.descriptor)?;
        let receiver = (kind != InvokeKind::Static).then_some(Kind::Reference);
        let mut arguments = self.pop_all(receiver.into_iter().chain(site.parameters().map(FieldType::kind)))?;
        let resolved = self.catalog.resolve_method(class, index, kind).and_then(|(named, method)| match kind {
            InvokeKind::Special => Some((named, select_special(class, named.class()?, method).ok()?)),
            _ => Some((named, method)),
        });
        let result = match resolved {
            None => self.call_linked(&arguments, site.result.map(FieldType::kind)),
            Some((_, method)) if is_signature_polymorphic(method) => {
                self.invoke_polymorphic(method, site, &arguments)?
            }
            Some((_, method)) if kind == InvokeKind::Static => self.call_static(method, &arguments)?,
            Some((named, method)) => {
                arguments[0] = self.null_check(arguments[0]);
                match named {
                    Type::Array(array) if method.info().name == "clone" => Some(self.clone_array(arguments[0], array)),
                    _ if kind == InvokeKind::Special => self.call(method, &arguments)?,
                    _ => self.dispatch(named, method, &arguments)?,
                }
            }
        };
        self.push_result(result, site);
        Ok(())
    }

    pub(super) fn invoke_dynamic(&mut self, index: u16) -> Flow {
        let host = self.scope.method.class;
        let descriptor = host.file().pool.dynamic(index)?.descriptor;
        let site = MethodType::parse(descriptor)?;
        let arguments = self.pop_all(site.parameters().map(FieldType::kind))?;
        let stand_in = self.catalog.stand_in(self.scope.method, self.scope.bci, index);
        let result = match stand_in.and_then(|class| class.declared_method(CALL_SITE_METHOD, descriptor)) {
            Some(method) => self.call_static(method, &arguments)?,
            None => self.call_linked(&arguments, site.result.map(FieldType::kind)),
        };
        self.push_result(result, site);
        Ok(())
    }

    fn push_result(&mut self, result: Option<Operand>, site: MethodType) {
        if let (Some(result), Some(declared)) = (result, site.result) {
            let bound = self.declared(result.value, declared, self.scope.method.class).bound;
            self.push(bound.map_or(result, |bound| result.of_type(bound)));
        }
    }

    fn call_static(&mut self, method: Method, arguments: &[Operand]) -> Flow<Option<Operand>> {
        if let Some(result) = self.intrinsic(method, arguments) {
            return result;
        }
        self.initialize_if_eager(method.class);
        self.inline_or_call(method, arguments)
    }

    /// Calls a known instance method on a receiver that is not null.
    pub(super) fn call(&mut self, method: Method, arguments: &[Operand]) -> Flow<Option<Operand>> {
        self.intrinsic(method, arguments).unwrap_or_else(|| self.inline_or_call(method, arguments))
    }

    fn inline_or_call(&mut self, method: Method, arguments: &[Operand]) -> Flow<Option<Operand>> {
        let Some(body) = self.body_to_inline(method, arguments) else {
            return Ok(self.call_symbol(Symbol::Method(method.into()), method, arguments));
        };
        let receiver = (!method.is(Access::STATIC)).then_some(Some(Type::Class(method.class)));
        let declared = method.info().method_type().parameters();
        let bounds = declared.map(|parameter| self.declared(arguments[0].value, parameter, method.class).bound);
        let typed = arguments.iter().zip(receiver.into_iter().chain(bounds));
        let arguments: Vec<_> = typed.map(|(&it, bound)| bound.map_or(it, |bound| it.of_type(bound))).collect();
        self.translate_method(method, body, &arguments)
    }

    pub(super) fn call_symbol(&mut self, symbol: Symbol, method: Method, arguments: &[Operand]) -> Option<Operand> {
        let result = method.info().method_type().result.map(FieldType::kind);
        let call = self.emit(Op::Call(Callee::Direct(symbol)), &values(arguments), result);
        result.map(|_| Operand::plain(call))
    }
}
