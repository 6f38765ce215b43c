//! Turns bytecode into [`Op`]s.

use jaot_classfile::{Code, Condition, Instruction, Kind, Operator, StackOp, Storage};

use super::observation::Probes;
use super::op::{Jump, Op, Site, SwitchTable, pair};
use crate::heap::Owner;

enum Step {
    Own(Instruction<'static>),
    Probe(Op),
}

/// A method's instructions with any probes among them, and the bci of each; `None` if the bytecode is malformed.
pub fn decode_method(
    owner: Owner,
    code: &Code<'static>,
    result: Option<Storage>,
    probes: Option<&Probes>,
) -> Option<(Vec<Op>, Vec<u16>)> {
    let mut steps = Vec::new();
    for instruction in code.instructions() {
        let (bci, instruction) = instruction.ok()?;
        steps.extend(probes.into_iter().flat_map(|it| it.before(bci)).map(|op| (bci, Step::Probe(op))));
        steps.push((bci, Step::Own(instruction)));
        steps.extend(probes.and_then(|it| it.after(bci)).map(|op| (bci, Step::Probe(op))));
    }
    let bcis: Vec<_> = steps.iter().map(|&(bci, _)| bci).collect();
    let position = |bci| Some(bcis.partition_point(|&other| other < bci)).filter(|&at| bcis.get(at) == Some(&bci));
    code.handlers.iter().try_for_each(|handler| position(handler.target).map(drop))?;
    let mut ops = Vec::with_capacity(steps.len());
    for (from, (_, step)) in steps.into_iter().enumerate() {
        ops.push(match (step, result) {
            (Step::Probe(op), _) => op,
            (Step::Own(Instruction::Return(_)), Some(narrow))
                if narrow.kind() == Kind::Int && narrow != Storage::Int =>
            {
                Op::ReturnNarrow(narrow)
            }
            (Step::Own(own), _) => decode(owner, own, |target| Some(position(target)? as Jump - from as Jump))?,
        });
    }
    (1..ops.len()).for_each(|second| ops[second - 1] = pair(ops[second - 1], ops[second]));
    Some((ops, bcis))
}

pub fn decode(owner: Owner, instruction: Instruction, jump: impl Fn(u16) -> Option<Jump>) -> Option<Op> {
    use {Instruction as I, Op::*, Storage as S};
    Some(match instruction {
        I::Nop => Nop,
        I::Null => Push(0),
        I::Int(value) => Push(value as u32),
        I::Long(value) => Push2(value as u64),
        I::Float(value) => Push(value.to_bits()),
        I::Double(value) => Push2(value.to_bits()),
        I::Constant { index, .. } => Constant(Site::new(owner, index)),
        I::Load(kind, local) => [Load, Load2][kind.slots() - 1](local),
        I::Store(kind, local) => [Store, Store2][kind.slots() - 1](local),
        I::Increment { local, by } => Increment(local, by),
        I::ArrayLoad(S::Boolean | S::Byte) => LoadByte,
        I::ArrayLoad(S::Char) => LoadChar,
        I::ArrayLoad(S::Short) => LoadShort,
        I::ArrayLoad(S::Int | S::Float) => LoadWord,
        I::ArrayLoad(S::Long | S::Double) => LoadWide,
        I::ArrayLoad(S::Reference) => LoadReference,
        I::ArrayStore(S::Boolean | S::Byte) => StoreByte,
        I::ArrayStore(S::Char | S::Short) => StoreShort,
        I::ArrayStore(S::Int | S::Float) => StoreWord,
        I::ArrayStore(S::Long | S::Double) => StoreWide,
        I::ArrayStore(S::Reference) => StoreReference,
        I::Stack(StackOp::Pop) => Pop,
        I::Stack(StackOp::Dup) => Dup,
        I::Stack(shuffle) => Shuffle(shuffle),
        I::Arithmetic(kind, operator) => arithmetic(kind, operator)?,
        I::Negate(kind) => *[INeg, LNeg, FNeg, DNeg].get(kind as usize)?,
        I::Convert(from, to) => conversion(from, to)?,
        I::Compare { kind: Kind::Float, unordered } => FCmp(unordered),
        I::Compare { kind: Kind::Double, unordered } => DCmp(unordered),
        I::Compare { .. } => LCmp,
        I::IfZero(Kind::Reference, Condition::Eq, target) => IfNull(jump(target)?),
        I::IfZero(Kind::Reference, _, target) => IfNonNull(jump(target)?),
        I::IfZero(_, condition, target) => [IfEq, IfNe, IfLt, IfGe, IfGt, IfLe][condition as usize](jump(target)?),
        I::If(Kind::Reference, Condition::Eq, target) => IfACmpEq(jump(target)?),
        I::If(Kind::Reference, _, target) => IfACmpNe(jump(target)?),
        I::If(_, condition, target) => {
            [IfICmpEq, IfICmpNe, IfICmpLt, IfICmpGe, IfICmpGt, IfICmpLe][condition as usize](jump(target)?)
        }
        I::Goto(target) => Goto(jump(target)?),
        I::Jsr(target) => Jsr(jump(target)?),
        I::Ret(local) => Ret(local),
        I::Switch(switch) => Switch(owner.keep(SwitchTable::new(switch, jump)?)),
        I::Return(kind) => Return(kind),
        I::GetStatic(index) => GetStatic(Site::new(owner, index)),
        I::PutStatic(index) => PutStatic(Site::new(owner, index)),
        I::GetField(index) => GetField(Site::new(owner, index)),
        I::PutField(index) => PutField(Site::new(owner, index)),
        I::Invoke(kind, index) => Invoke(Some(kind), Site::new(owner, index)),
        I::InvokeDynamic(index) => Invoke(None, Site::new(owner, index)),
        I::New(index) => New(Site::new(owner, index)),
        I::NewPrimitiveArray(element) => NewPrimitiveArray(element),
        I::NewReferenceArray(index) => NewReferenceArray(Site::new(owner, index)),
        I::NewMultiArray { class, dimensions } => NewMultiArray(dimensions, Site::new(owner, class)),
        I::ArrayLength => ArrayLength,
        I::Throw => Throw,
        I::CheckCast(index) => CheckCast(Site::new(owner, index)),
        I::InstanceOf(index) => InstanceOf(Site::new(owner, index)),
        I::MonitorEnter => MonitorEnter,
        I::MonitorExit => MonitorExit,
    })
}

fn arithmetic(kind: Kind, operator: Operator) -> Option<Op> {
    use Op::*;
    let in_order_of_operator: &[Op] = match kind {
        Kind::Int => &[IAdd, ISub, IMul, IDiv, IRem, IShl, IShr, IUshr, IAnd, IOr, IXor],
        Kind::Long => &[LAdd, LSub, LMul, LDiv, LRem, LShl, LShr, LUshr, LAnd, LOr, LXor],
        Kind::Float => &[FAdd, FSub, FMul, FDiv, FRem],
        Kind::Double => &[DAdd, DSub, DMul, DDiv, DRem],
        Kind::Reference => &[],
    };
    in_order_of_operator.get(operator as usize).copied()
}

fn conversion(from: Kind, to: Storage) -> Option<Op> {
    use {Kind as K, Op::*, Storage as S};
    Some(match (from, to) {
        (K::Int, S::Long) => I2L,
        (K::Int, S::Float) => I2F,
        (K::Int, S::Double) => I2D,
        (K::Int, S::Byte) => I2B,
        (K::Int, S::Char) => I2C,
        (K::Int, S::Short) => I2S,
        (K::Long, S::Int) => L2I,
        (K::Long, S::Float) => L2F,
        (K::Long, S::Double) => L2D,
        (K::Float, S::Int) => F2I,
        (K::Float, S::Long) => F2L,
        (K::Float, S::Double) => F2D,
        (K::Double, S::Int) => D2I,
        (K::Double, S::Long) => D2L,
        (K::Double, S::Float) => D2F,
        _ => return None,
    })
}
