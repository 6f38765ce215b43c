//! What each instruction demands of a frame, and what it leaves there (JVMS 4.10.1.9).

use super::frame::underflow;
use super::{Element, Frame, Reference, Type};
use crate::error::require;
use crate::{
    ClassFile, Code, Constant, FieldType, FormatError, Instruction, Kind, Member, MemberRef, Result, StackOp, Storage,
};

/// The questions that only other classes can answer.
pub trait Subtyping {
    fn is_assignable(&mut self, from: Reference, to: Reference) -> Result<bool>;
    /// Whether the rule for protected members (JVMS 4.10.1.8) lets the current class use `member` of `receiver`.
    fn allows_receiver(&mut self, member: MemberRef, receiver: Reference) -> Result<bool>;
}

pub struct Transfer<'a, 's> {
    pub class: &'a ClassFile<'a>,
    pub method: &'a Member<'a>,
    pub code: &'a Code<'a>,
    pub subtyping: &'s mut dyn Subtyping,
}

impl<'a> Transfer<'a, '_> {
    /// The frame in which the method starts.
    pub fn entry_frame(&self) -> Result<Frame<'a>> {
        let mut frame = Frame::default();
        if !self.method.is_static() {
            frame.is_this_uninitialized = self.method.name == "<init>" && self.class.superclass.is_some();
            frame.push_local(if frame.is_this_uninitialized {
                Type::UninitializedThis
            } else {
                Type::Reference(self.this())
            });
        }
        self.method.method_type().parameters().for_each(|parameter| frame.push_local(Type::of(parameter)));
        self.check_size(&frame).map(|()| frame)
    }

    /// The only thing on the stack when a handler with this catch type starts.
    pub fn caught(&self, catch_type: Option<u16>) -> Result<Type<'a>> {
        catch_type.map_or(Ok(Reference::THROWABLE), |index| self.class_at(index)).map(Type::Reference)
    }

    pub fn execute(&mut self, frame: &mut Frame<'a>, bci: u16, instruction: Instruction) -> Result<()> {
        self.apply(frame, bci, instruction).and_then(|()| self.check_size(frame)).map_err(|error| error.at(bci))
    }

    pub fn check_size(&self, frame: &Frame) -> Result<()> {
        require(frame.stack.len() <= self.code.max_stack.into(), "operand stack overflow")?;
        require(frame.locals.len() <= self.code.max_locals.into(), "the local variables do not fit in the frame")
    }

    /// Call it before keeping so many frames: a small class file can ask for a hundred gigabytes of them.
    pub fn check_frame_count(&self, count: usize) -> Result<()> {
        const MAX_SLOTS: usize = 1 << 26;
        let slots = count * (usize::from(self.code.max_locals) + usize::from(self.code.max_stack));
        require(slots <= MAX_SLOTS, format_args!("its frames are over the limit of {MAX_SLOTS} slots"))
    }

    pub fn is_assignable(&mut self, from: &Type, to: &Type) -> Result<bool> {
        let (Some(classes), &Type::Reference(target)) = (from.classes(), to) else {
            return Ok(from == to || *to == Type::Top);
        };
        for &class in classes {
            if !self.subtyping.is_assignable(class, target)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn apply(&mut self, frame: &mut Frame<'a>, bci: u16, instruction: Instruction) -> Result<()> {
        use Instruction::*;
        match instruction {
            Nop | Goto(_) => {}
            Null => frame.push(Type::Null),
            Int(_) => frame.push(Type::Int),
            Long(_) => frame.push(Type::Long),
            Float(_) => frame.push(Type::Float),
            Double(_) => frame.push(Type::Double),
            Constant { index, wide } => frame.push(self.constant(index, wide)?),
            Load(kind, local) => frame.push(load(frame, kind, local)?),
            Store(kind, local) => {
                let value = match frame.stack.last() {
                    Some(Type::ReturnAddress(_)) if kind == Kind::Reference => frame.pop()?,
                    _ => pop_kind(frame, kind)?,
                };
                frame.set_local(local.into(), value);
            }
            Increment { local, .. } => _ = load(frame, Kind::Int, local)?,
            Stack(operation) => shuffle(frame, operation)?,
            Arithmetic(kind, operator) => compute(frame, &[kind, operator.right_operand(kind)], Some(kind))?,
            Negate(kind) => compute(frame, &[kind], Some(kind))?,
            Convert(from, to) => compute(frame, &[from], Some(to.kind()))?,
            Compare { kind, .. } => compute(frame, &[kind, kind], Some(Kind::Int))?,
            IfZero(kind, ..) => compute(frame, &[kind], None)?,
            If(kind, ..) => compute(frame, &[kind, kind], None)?,
            Switch(_) => compute(frame, &[Kind::Int], None)?,
            MonitorEnter | MonitorExit => compute(frame, &[Kind::Reference], None)?,
            Jsr(_) => frame.push(Type::ReturnAddress(Instruction::decode(self.code.bytecode, bci)?.1)),
            Ret(local) => {
                let address = frame.local(local.into());
                expect(matches!(address, Type::ReturnAddress(_)), "a return address", address)?;
            }
            Return(kind) => self.leave(frame, kind)?,
            Throw => _ = self.pop(frame, &Type::Reference(Reference::THROWABLE))?,
            GetStatic(_) | PutStatic(_) | GetField(_) | PutField(_) => self.access_field(frame, instruction)?,
            Invoke(kind, index) => self.invoke(frame, kind, self.class.pool.member(index)?)?,
            InvokeDynamic(index) => self.invoke_dynamic(frame, self.class.pool.dynamic(index)?.descriptor)?,
            New(_) => {
                // An object that an earlier round of a loop left behind must not be initialised along with this one.
                let object = Type::Uninitialized(bci);
                require(!frame.stack.contains(&object), "an earlier object from this new is still on the stack")?;
                frame.replace(&object, &Type::Top);
                frame.push(object);
            }
            CheckCast(index) => {
                self.pop(frame, &Type::Reference(Reference::OBJECT))?;
                frame.push(Type::Reference(self.class_at(index)?));
            }
            InstanceOf(_) => {
                self.pop(frame, &Type::Reference(Reference::OBJECT))?;
                frame.push(Type::Int);
            }
            NewPrimitiveArray(element) => {
                new_array(frame, Reference { element: Element::Primitive(element), dimensions: 1 }, 1)?
            }
            NewReferenceArray(component) => new_array(frame, self.class_at(component)?.array()?, 1)?,
            NewMultiArray { class, dimensions } => new_array(frame, self.class_at(class)?, dimensions)?,
            ArrayLength => {
                pop_array(frame, None)?;
                frame.push(Type::Int);
            }
            ArrayLoad(element) => {
                pop_kind(frame, Kind::Int)?;
                let array = pop_array(frame, Some(element))?;
                let components = array.classes().into_iter().flatten().filter_map(|array| array.component());
                frame.push(Type::of_kind(element.kind()).unwrap_or_else(|| Type::one_of(components)));
            }
            ArrayStore(element) => {
                self.pop(frame, &Type::of_kind(element.kind()).unwrap_or(Type::Reference(Reference::OBJECT)))?;
                pop_kind(frame, Kind::Int)?;
                pop_array(frame, Some(element))?;
            }
        }
        Ok(())
    }

    pub(super) fn this(&self) -> Reference<'a> {
        Reference::class(&self.class.name)
    }

    pub(super) fn class_at(&self, index: u16) -> Result<Reference<'a>> {
        Reference::named(self.class.pool.class_name(index)?)
    }

    /// Pops a value that is assignable to `wanted`.
    pub(super) fn pop(&mut self, frame: &mut Frame<'a>, wanted: &Type) -> Result<Type<'a>> {
        let found = frame.pop()?;
        expect(self.is_assignable(&found, wanted)?, wanted, &found).map(|()| found)
    }

    fn constant(&self, index: u16, wide: bool) -> Result<Type<'a>> {
        let instance = |class| Type::Reference(Reference::class(class));
        let ty = match self.class.pool.get(index) {
            Constant::Integer(_) => Type::Int,
            Constant::Float(_) => Type::Float,
            Constant::Long(_) => Type::Long,
            Constant::Double(_) => Type::Double,
            Constant::String { .. } => instance("java/lang/String"),
            Constant::Class { .. } => instance("java/lang/Class"),
            Constant::MethodType { .. } => instance("java/lang/invoke/MethodType"),
            Constant::MethodHandle { .. } => instance("java/lang/invoke/MethodHandle"),
            Constant::Dynamic { .. } => Type::of(FieldType::parse(self.class.pool.dynamic(index)?.descriptor)?),
            _ => return Err(FormatError::BadConstant { index, expected: "loadable" }),
        };
        expect(ty.is_wide() == wide, if wide { "a long or a double" } else { "a constant of one slot" }, &ty)
            .map(|()| ty)
    }

    fn leave(&mut self, frame: &mut Frame<'a>, kind: Option<Kind>) -> Result<()> {
        let result = self.method.method_type().result;
        require(kind == result.map(FieldType::kind), "wrong return instruction for the method's type")?;
        require(!frame.is_this_uninitialized, "a constructor must call super() or this() before it returns")?;
        result.map_or(Ok(()), |result| self.pop(frame, &Type::of(result)).map(drop))
    }
}

fn has_kind(ty: &Type, kind: Kind) -> Result<()> {
    match Type::of_kind(kind) {
        Some(wanted) => expect(*ty == wanted, wanted, ty),
        None => expect(ty.is_reference(), "a reference", ty),
    }
}

fn load<'a>(frame: &Frame<'a>, kind: Kind, local: u16) -> Result<Type<'a>> {
    let ty = frame.local(local.into());
    has_kind(ty, kind).map(|()| ty.clone())
}

fn pop_kind<'a>(frame: &mut Frame<'a>, kind: Kind) -> Result<Type<'a>> {
    let ty = frame.pop()?;
    has_kind(&ty, kind).map(|()| ty)
}

/// An instruction that cares only for its operands' kinds, and gives a primitive or nothing.
fn compute(frame: &mut Frame, operands: &[Kind], result: Option<Kind>) -> Result<()> {
    operands.iter().rev().try_for_each(|&kind| pop_kind(frame, kind).map(drop))?;
    result.and_then(Type::of_kind).into_iter().for_each(|result| frame.push(result));
    Ok(())
}

fn shuffle(frame: &mut Frame, operation: StackOp) -> Result<()> {
    let (pops, pushes) = operation.effect();
    let base = frame.stack.len().checked_sub(pops).ok_or_else(underflow)?;
    // Every form moves two runs of slots at most, which start at these positions.
    let splits = [0, pushes.first().copied().unwrap_or(0)].iter().any(|slot| frame.stack[base + slot] == Type::Upper);
    require(!splits, "a long or a double is split")?;
    pushes.iter().for_each(|slot| frame.stack.push(frame.stack[base + slot].clone()));
    frame.stack.drain(base..base + pops);
    Ok(())
}

fn new_array<'a>(frame: &mut Frame<'a>, array: Reference<'a>, lengths: u8) -> Result<()> {
    require((1..=array.dimensions).contains(&lengths), "illegal number of dimensions")?;
    (0..lengths).try_for_each(|_| pop_kind(frame, Kind::Int).map(drop))?;
    frame.push(Type::Reference(array));
    Ok(())
}

/// Pops null or an array, with components that an instruction for `element` can reach if that is given.
fn pop_array<'a>(frame: &mut Frame<'a>, element: Option<Storage>) -> Result<Type<'a>> {
    let found = frame.pop()?;
    let serves = |array: &Reference| match array.component_storage() {
        Some(Storage::Boolean) => element.is_none_or(|element| element == Storage::Byte),
        Some(storage) => element.is_none_or(|element| element == storage),
        None => false,
    };
    let wanted = format_args!("an array{}{}", element.map_or("", |_| " of "), element.map_or("", Storage::keyword));
    expect(found.classes().is_some_and(|arrays| arrays.iter().all(serves)), wanted, &found).map(|()| found)
}

pub(super) fn expect(holds: bool, wanted: impl std::fmt::Display, found: &Type) -> Result<()> {
    if holds { Ok(()) } else { Err(FormatError::malformed(format!("expected {wanted} but found {found}"))) }
}
