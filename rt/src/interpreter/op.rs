//! Decoded instructions.

use std::sync::OnceLock;

use jaot_classfile::{InvokeKind, Kind, StackOp, Storage, Switch};

use super::counters::Counter;
use super::link::{CallLink, FieldLink};
use super::loops::{Loop, LoopCode};
use super::script::Step;
use crate::class::{Class, Loadable};
use crate::heap::Owner;

/// An instruction's constant, and what it was linked to.
pub struct Site<T> {
    pub index: u16,
    pub link: OnceLock<T>,
}

impl<T: Send + Sync> Site<T> {
    pub fn new(owner: Owner, index: u16) -> &'static Self {
        owner.keep(Self { index, link: OnceLock::new() })
    }
}

/// A branch's distance, in instructions.
pub type Jump = i32;

/// An instruction with its operands. Those that only move bits know a value's size but not its type.
#[derive(Clone, Copy)]
#[rustfmt::skip]
pub enum Op {
    Nop,
    /// One slot of a primitive; zero is also null.
    Push(u32),
    Push2(u64),
    Constant(&'static Site<Loadable>),
    Load(u16), Load2(u16), Store(u16), Store2(u16),
    Increment(u16, i16),
    Pop, Dup,
    Shuffle(StackOp),

    LoadByte, LoadChar, LoadShort, LoadWord, LoadWide, LoadReference,
    StoreByte, StoreShort, StoreWord, StoreWide, StoreReference,
    ArrayLength,

    IAdd, ISub, IMul, IDiv, IRem, IShl, IShr, IUshr, IAnd, IOr, IXor, INeg,
    LAdd, LSub, LMul, LDiv, LRem, LShl, LShr, LUshr, LAnd, LOr, LXor, LNeg,
    FAdd, FSub, FMul, FDiv, FRem, FNeg,
    DAdd, DSub, DMul, DDiv, DRem, DNeg,
    I2L, I2F, I2D, L2I, L2F, L2D, F2I, F2L, F2D, D2I, D2L, D2F, I2B, I2C, I2S,
    /// The operand is the answer for NaN.
    LCmp, FCmp(i8), DCmp(i8),

    IfEq(Jump), IfNe(Jump), IfLt(Jump), IfGe(Jump), IfGt(Jump), IfLe(Jump),
    IfICmpEq(Jump), IfICmpNe(Jump), IfICmpLt(Jump), IfICmpGe(Jump), IfICmpGt(Jump), IfICmpLe(Jump),
    IfNull(Jump), IfNonNull(Jump), IfACmpEq(Jump), IfACmpNe(Jump),
    Goto(Jump), Jsr(Jump), Ret(u16),
    Switch(&'static SwitchTable),
    Return(Option<Kind>),
    /// Returns an int from a method whose result is narrower.
    ReturnNarrow(Storage),

    GetField(&'static Site<FieldLink>), PutField(&'static Site<FieldLink>),
    GetStatic(&'static Site<FieldLink>), PutStatic(&'static Site<FieldLink>),
    /// `None` is `invokedynamic`.
    Invoke(Option<InvokeKind>, &'static Site<CallLink>),
    New(&'static Site<Class>),
    NewPrimitiveArray(Storage),
    NewReferenceArray(&'static Site<Class>),
    NewMultiArray(u8, &'static Site<Class>),
    CheckCast(&'static Site<Class>), InstanceOf(&'static Site<Class>),
    Throw, MonitorEnter, MonitorExit,
    Step(Step),
    /// These also do what the next instruction does, and pass over it. See [`pair`].
    LoadAndLoad(u16, u16), LoadAndPush(u16, u32), StoreAndLoad(u16, u16), IncrementAndGoto(u16, i16, Jump),
    LoadAndGetField(u16, &'static Site<FieldLink>),
    /// Only an [observed](super::observation) body has these two.
    Count(&'static Counter), EnterLoop(&'static Loop),
    /// Takes the number of the exit that the code has returned.
    LeaveLoop(&'static LoopCode),
}

/// Going from one instruction to the next costs as much as most of them do, so the commonest pairs become one. The second
/// stays in its place, for jumps to it and to stand for its own bci.
pub fn pair(first: Op, second: Op) -> Op {
    match (first, second) {
        (Op::Load(one), Op::Load(other)) => Op::LoadAndLoad(one, other),
        (Op::Load(index), Op::Push(word)) => Op::LoadAndPush(index, word),
        (Op::Load(index), Op::GetField(site)) => Op::LoadAndGetField(index, site),
        (Op::Store(one), Op::Load(other)) => Op::StoreAndLoad(one, other),
        (Op::Increment(index, by), Op::Goto(jump)) => Op::IncrementAndGoto(index, by, jump),
        _ => first,
    }
}

pub struct SwitchTable {
    /// Sorted by key.
    cases: Box<[(i32, Jump)]>,
    default: Jump,
}

impl SwitchTable {
    pub fn new(switch: Switch, jump: impl Fn(u16) -> Option<Jump>) -> Option<Self> {
        let cases = switch.cases().map(|(key, target)| Some((key, jump(target)?))).collect::<Option<_>>()?;
        Some(Self { cases, default: jump(switch.default)? })
    }

    pub fn jump(&self, key: i32) -> Jump {
        // If the keys are consecutive, this is where it is.
        let guess = self.cases.first().and_then(|&(low, _)| self.cases.get(key.wrapping_sub(low) as u32 as usize));
        match guess {
            Some(&(found, jump)) if found == key => jump,
            _ => self.cases.binary_search_by_key(&key, |case| case.0).map_or(self.default, |at| self.cases[at].1),
        }
    }
}
