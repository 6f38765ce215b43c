//! The part of [`Transfer`] for the instructions that name fields and methods.

use super::transfer::expect;
use super::{Frame, Reference, Transfer, Type};
use crate::error::require;
use crate::{FieldType, FormatError, Instruction, InvokeKind, MemberRef, MethodType, Result};

impl<'a> Transfer<'a, '_> {
    /// Whether an instruction initialises an object, which changes the locals even if it goes on to throw.
    pub fn calls_constructor(&self, instruction: Instruction) -> bool {
        matches!(instruction, Instruction::Invoke(InvokeKind::Special, index)
            if self.class.pool.member(index).is_ok_and(|method| method.name == "<init>"))
    }

    pub(super) fn access_field(&mut self, frame: &mut Frame<'a>, instruction: Instruction) -> Result<()> {
        use Instruction::*;
        let (GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index)) = instruction else {
            return Ok(());
        };
        let field = self.class.pool.member(index)?;
        let value = Type::of(FieldType::parse(field.descriptor)?);
        let is_write = matches!(instruction, PutStatic(_) | PutField(_));
        if is_write {
            self.pop(frame, &value)?;
        }
        if matches!(instruction, GetField(_) | PutField(_)) {
            // A constructor may set the fields of its own class before it calls another constructor.
            let is_early_write = is_write
                && frame.stack.last() == Some(&Type::UninitializedThis)
                && field.class == self.class.name
                && self.class.find_field(field.name, field.descriptor).is_some();
            if is_early_write {
                frame.pop()?;
            } else {
                let receiver = self.pop(frame, &Type::Reference(Reference::named(field.class)?))?;
                self.check_protected(field, &receiver)?;
            }
        }
        if !is_write {
            frame.push(value);
        }
        Ok(())
    }

    pub(super) fn invoke(&mut self, frame: &mut Frame<'a>, kind: InvokeKind, method: MemberRef<'a>) -> Result<()> {
        let result = self.pop_arguments(frame, method.descriptor)?;
        let owner = Reference::named(method.class)?;
        match kind {
            InvokeKind::Static => {}
            InvokeKind::Special if method.name == "<init>" => self.initialize(frame, method, owner)?,
            InvokeKind::Special => {
                self.check_special_owner(method, owner)?;
                self.pop(frame, &Type::Reference(self.this()))?;
            }
            InvokeKind::Virtual => {
                let receiver = self.pop(frame, &Type::Reference(owner))?;
                self.check_protected(method, &receiver)?;
            }
            InvokeKind::Interface => _ = self.pop(frame, &Type::Reference(owner))?,
        }
        result.into_iter().for_each(|result| frame.push(result));
        Ok(())
    }

    pub(super) fn invoke_dynamic(&mut self, frame: &mut Frame<'a>, descriptor: &'a str) -> Result<()> {
        self.pop_arguments(frame, descriptor)?.into_iter().for_each(|result| frame.push(result));
        Ok(())
    }

    /// Gives the type of the result.
    fn pop_arguments(&mut self, frame: &mut Frame<'a>, descriptor: &'a str) -> Result<Option<Type<'a>>> {
        let method = MethodType::parse(descriptor)?;
        for parameter in method.parameters().collect::<Vec<_>>().into_iter().rev() {
            self.pop(frame, &Type::of(parameter))?;
        }
        Ok(method.result.map(Type::of))
    }

    fn initialize(&mut self, frame: &mut Frame<'a>, constructor: MemberRef, owner: Reference<'a>) -> Result<()> {
        let object = frame.pop()?;
        let class = match object {
            Type::UninitializedThis => {
                require(
                    self.is_this_or_superclass(constructor.class),
                    "the constructor is neither this() nor super()",
                )?;
                frame.is_this_uninitialized = false;
                self.this()
            }
            Type::Uninitialized(bci) => {
                let (Instruction::New(class), _) = Instruction::decode(self.code.bytecode, bci)? else {
                    return Err(FormatError::malformed(format!("there is no new instruction at {bci}")));
                };
                require(self.class_at(class)? == owner, "the constructor belongs to another class than the object")?;
                self.check_protected(constructor, &Type::Reference(owner))?;
                owner
            }
            _ => return expect(false, "an uninitialized object", &object),
        };
        frame.replace(&object, &Type::Reference(class));
        Ok(())
    }

    fn is_this_or_superclass(&self, class: &str) -> bool {
        class == self.class.name || Some(class) == self.class.superclass.as_deref()
    }

    /// `invokespecial` may name this class, a superclass or a direct superinterface.
    fn check_special_owner(&mut self, method: MemberRef, owner: Reference) -> Result<()> {
        let is_supertype = self.is_this_or_superclass(method.class)
            || self.class.interfaces.iter().any(|interface| interface == method.class)
            || self.subtyping.is_assignable(self.this(), owner)? && !method.is_interface;
        require(is_supertype, "invokespecial names neither a superclass nor a direct superinterface")
    }

    fn check_protected(&mut self, member: MemberRef, receiver: &Type) -> Result<()> {
        for &class in receiver.classes().into_iter().flatten() {
            if !self.subtyping.allows_receiver(member, class)? {
                return Err(FormatError::malformed(format!(
                    "bad access to the protected member {} of {class}",
                    member.name
                )));
            }
        }
        Ok(())
    }
}
