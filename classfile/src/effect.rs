//! How many slots of the operand stack each instruction takes and gives.

use crate::{ConstantPool, FieldType, Instruction, InvokeKind, Kind, MethodType, Operator, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackEffect {
    pub pops: usize,
    pub pushes: usize,
}

impl Operator {
    /// The kind of the right operand, where the left one and the result have `kind`.
    pub fn right_operand(self, kind: Kind) -> Kind {
        if matches!(self, Self::Shl | Self::Shr | Self::Ushr) { Kind::Int } else { kind }
    }
}

impl Instruction<'_> {
    pub fn stack_effect(self, pool: &ConstantPool) -> Result<StackEffect> {
        use Instruction::*;
        self.stack_effect_with(match self {
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) | Invoke(_, index) => {
                pool.member(index)?.descriptor
            }
            InvokeDynamic(index) => pool.dynamic(index)?.descriptor,
            _ => "",
        })
    }

    /// `descriptor` is that of the field, method or call site that the instruction names, if it names one.
    pub(crate) fn stack_effect_with(self, descriptor: &str) -> Result<StackEffect> {
        use Instruction::*;
        let field = || FieldType::parse(descriptor).map(|field| field.kind().slots());
        let (pops, pushes) = match self {
            Nop | Increment { .. } | Goto(_) | Ret(_) | Return(None) => (0, 0),
            Null | Int(_) | Float(_) | Jsr(_) | New(_) => (0, 1),
            Long(_) | Double(_) => (0, 2),
            Constant { wide, .. } => (0, 1 + usize::from(wide)),
            Load(kind, _) => (0, kind.slots()),
            Store(kind, _) | Return(Some(kind)) => (kind.slots(), 0),
            ArrayLoad(element) => (2, element.kind().slots()),
            ArrayStore(element) => (2 + element.kind().slots(), 0),
            Stack(operation) => (operation.effect().0, operation.effect().1.len()),
            Arithmetic(kind, operator) => (kind.slots() + operator.right_operand(kind).slots(), kind.slots()),
            Negate(kind) => (kind.slots(), kind.slots()),
            Convert(from, to) => (from.slots(), to.kind().slots()),
            Compare { kind, .. } => (2 * kind.slots(), 1),
            IfZero(..) | Switch(_) | Throw | MonitorEnter | MonitorExit => (1, 0),
            If(..) => (2, 0),
            GetStatic(_) => (0, field()?),
            PutStatic(_) => (field()?, 0),
            GetField(_) => (1, field()?),
            PutField(_) => (1 + field()?, 0),
            Invoke(..) | InvokeDynamic(_) => {
                let method = MethodType::parse(descriptor)?;
                let receiver = usize::from(matches!(self, Invoke(kind, _) if kind != InvokeKind::Static));
                (receiver + method.parameter_slots(), method.result.map_or(0, |result| result.kind().slots()))
            }
            NewPrimitiveArray(_) | NewReferenceArray(_) | ArrayLength | CheckCast(_) | InstanceOf(_) => (1, 1),
            NewMultiArray { dimensions, .. } => (dimensions.into(), 1),
        };
        Ok(StackEffect { pops, pushes })
    }
}
