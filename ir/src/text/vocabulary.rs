//! How each operation, symbol and type is written.

use std::fmt::{self, Formatter};

use jaot_abi::calls::Helper;
use jaot_abi::profile::Probe;
use jaot_classfile::{Kind, Operator, Storage};

use super::notation::{Notation, longest, names, notation, take};
use crate::*;

notation! { Op:
    (Op::Parameter) => ["Parameter"],
    (Op::Const(constant)) => ["Const[" constant "]"],

    (Op::Arithmetic(operator)) => [operator],
    (Op::Negate) => ["Negate"],
    (Op::Convert(storage)) => ["Convert[" storage "]"],
    (Op::Compare { unordered }) => ["Compare[NaN: " unordered "]"],
    (Op::Test(predicate)) => [predicate],
    (Op::Builtin(builtin)) => [builtin],
    (Op::Select) => ["Select"],

    (Op::Length) => ["Length"],
    (Op::ClassOf) => ["ClassOf"],
    (Op::InstanceOf { test, if_null: Some(false) }) => ["InstanceOf[" test "]"],
    (Op::InstanceOf { test, if_null: Some(true) }) => ["NullOrInstanceOf[" test "]"],
    (Op::InstanceOf { test, if_null: None }) => ["ObjectIsInstanceOf[" test "]"],
    (Op::Storable) => ["Storable"],
    (Op::VtableEntry { slot, method }) => ["VtableEntry[" method ", slot " slot "]"],
    (Op::InterfaceEntry { slot, method }) => ["InterfaceEntry[" method ", slot " slot "]"],

    (Op::Load(access)) => ["Load[" access "]"],
    (Op::Store(access)) => ["Store[" access "]"],
    (Op::CompareExchange(access)) => ["CompareExchange[" access "]"],
    (Op::Exchange(access)) => ["Exchange[" access "]"],
    (Op::FetchAdd(access)) => ["FetchAdd[" access "]"],
    (Op::Address(access)) => ["Address[" access "]"],
    (Op::Prefetch(distance)) => ["Prefetch[" distance "]"],
    (Op::Fence(order)) => ["Fence[" order "]"],
    (Op::Publish) => ["Publish"],
    (Op::KeepAlive) => ["KeepAlive"],

    (Op::Check { expected: true, failure }) => [failure "Unless"],
    (Op::Check { expected: false, failure }) => [failure "If"],
    (Op::New { class, size }) => ["New[" class ", size " size "]"],
    (Op::NewArray(storage)) => ["NewArray[" storage "]"],
    (Op::Initialize(class)) => ["Initialize[" class "]"],
    (Op::RegisterFinalizer) => ["RegisterFinalizer"],
    (Op::Mirror) => ["Mirror"],
    (Op::MonitorEnter) => ["MonitorEnter"],
    (Op::MonitorExit) => ["MonitorExit"],
    (Op::Poll) => ["Poll"],
    (Op::Link(cell)) => ["Link[" cell "]"],
    (Op::Appendix(cell)) => ["Appendix[" cell "]"],
    (Op::Call(Callee::Direct(symbol))) => ["Call[" symbol "]"],
    (Op::Call(Callee::Selected(method, lookup))) => ["CallVirtual[" method ", " lookup "]"],
    (Op::Call(Callee::Indirect)) => ["CallIndirect"],
    (Op::Helper(helper)) => ["Helper[" helper "]"],
    (Op::Leaf(name)) => ["Leaf[" name "]"],
    (Op::Pure(name)) => ["Pure[" name "]"],
    (Op::Move) => ["Move"],

    (Op::Lanes(lanes, lane)) => ["Lanes[" lane " " lanes "]"],
    (Op::LoadPart(size)) => ["LoadPart[" size "]"],
    (Op::StorePart(size)) => ["StorePart[" size "]"],
    (Op::Box(Boxing { class, size, holder, offset, element })) =>
        ["Box[" class ", size " size ", " element " array in " holder " + " offset "]"],
}

notation! { Lanes:
    (Lanes::Constant) => ["Constant"],
    (Lanes::Splat) => ["Splat"],
    (Lanes::TopBits) => ["TopBits"],
    (Lanes::Add) => ["Add"],
    (Lanes::Sub) => ["Sub"],
    (Lanes::Mul) => ["Mul"],
    (Lanes::Div) => ["Div"],
    (Lanes::Lesser) => ["Lesser"],
    (Lanes::Greater) => ["Greater"],
    (Lanes::SquareRoot) => ["SquareRoot"],
    (Lanes::MultiplyAdd) => ["MultiplyAdd"],
    (Lanes::And) => ["And"],
    (Lanes::Or) => ["Or"],
    (Lanes::Xor) => ["Xor"],
    (Lanes::Shl) => ["Shl"],
    (Lanes::Shr) => ["Shr"],
    (Lanes::Ushr) => ["Ushr"],
    (Lanes::IsEqual) => ["IsEqual"],
    (Lanes::IsLess) => ["IsLess"],
    (Lanes::IsLessOrEqual) => ["IsLessOrEqual"],
    (Lanes::Blend) => ["Blend"],
    (Lanes::Pick) => ["Pick"],
    (Lanes::ToFloat) => ["ToFloat"],
    (Lanes::Extract(lane)) => ["Extract " lane],
    (Lanes::Insert(lane)) => ["Insert " lane],
    (Lanes::Widen(from)) => ["Widen " from],
}

names!(Kind: Int Long Float Double Reference);
names!(Operator: Add Sub Mul Div Rem Shl Shr Ushr And Or Xor);
names!(Predicate: Equal Less LessOrEqual Below);
names!(MemoryOrder: Plain Opaque Acquire Release Volatile);
names! { Builtin:
    Reinterpret SquareRoot Floor Ceiling RoundToEven Absolute Minimum Maximum BitCount LeadingZeros TrailingZeros
    ReverseBytes MultiplyHigh UnsignedMultiplyHigh
}

notation! { TypeTest:
    (TypeTest { class, look: Where::Identity }) => [class ", final"],
    (TypeTest { class, look: Where::Display(depth) }) => [class ", depth " depth],
    (TypeTest { class, look: Where::Secondaries }) => [class ", secondary"],
    (TypeTest { class, look: Where::Components }) => [class ", array"],
}

notation! { Access:
    (Access { location, storage, order: MemoryOrder::Plain }) => [storage " " location],
    (Access { location, storage, order }) => [order " " storage " " location],
}

notation! { Location:
    (Location::Field { class, offset, fresh: false }) => ["field " class " + " offset],
    (Location::Field { class, offset, fresh: true }) => ["fresh field " class " + " offset],
    (Location::Static { block, offset }) => ["in " block " + " offset],
    (Location::Element(storage)) => ["element of " storage " array"],
    (Location::Raw) => ["raw"],
    (Location::Thread(offset)) => ["thread + " offset],
    (Location::Header(offset)) => ["header + " offset],
    (Location::Record(offset)) => ["record + " offset],
    (Location::Card) => ["card"],
}

notation! { Symbol:
    (Symbol::Method(method)) => [method],
    (Symbol::Stub(method)) => ["stub of " method],
    (Symbol::Dispatcher(lookup)) => ["dispatcher for " lookup],
    (Symbol::Initializer(class)) => ["initialiser of " class],
    (Symbol::Entry(method)) => ["entry of " method],
    (Symbol::Class(class)) => ["class " class],
    (Symbol::Literal(text)) => [text],
    (Symbol::LiteralBytes(text)) => ["bytes of " text],
    (Symbol::Singleton(class)) => ["the " class],
    (Symbol::Object(class, number)) => ["object " number " of " class],
    (Symbol::StaticReferences(class)) => ["static references of " class],
    (Symbol::StaticValues(class)) => ["static values of " class],
    (Symbol::MirrorSlot(class)) => ["mirror of " class],
    (Symbol::Cell(cell)) => ["cell " cell],
    (Symbol::Surprises) => ["surprises"],
    (Symbol::Probe(method, bci, probe)) => [probe " probe of " method " @" bci],
    (Symbol::Helper(number)) => ["helper " number],
    (Symbol::Runtime(name)) => ["runtime " name],
}

notation! { Lookup:
    (Lookup::Vtable(slot)) => ["slot " slot],
    (Lookup::Interface { named, declaring, slot }) => ["slot " slot " of " declaring " in " named],
}

notation! { MethodName:
    (MethodName { class, index, name }) => [class "." name "#" index],
}

notation! { Type:
    (Type::Any) => ["any"],
    (Type::Integer(Range { min, max })) => [min ".." max],
    (Type::Instance(Instance { class, is_exact: false, may_be_null: false })) => ["some " class],
    (Type::Instance(Instance { class, is_exact: true, may_be_null: false })) => ["exactly " class],
    (Type::Instance(Instance { class, is_exact: false, may_be_null: true })) => ["null or some " class],
    (Type::Instance(Instance { class, is_exact: true, may_be_null: true })) => ["null or exactly " class],
    (Type::Null) => ["null"],
    (Type::Never) => ["never"],
}

notation!(Value: (Value(number)) => ["v" number],);
notation!(Block: (Block(number)) => ["b" number],);
notation!(FrameId: (FrameId(number)) => ["f" number],);
notation!(Chance: (Chance(share)) => [share "/1024"],);
const _: () = assert!(Chance::CERTAIN == 1024);

impl Notation for Const {
    fn write(self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Int(int) => int.write(f),
            Self::Long(long) => write!(f, "{long}L"),
            Self::Float(bits) => f32::from_bits(bits).write(f),
            Self::Double(bits) => f64::from_bits(bits).write(f),
            Self::Null => f.write_str("null"),
            Self::Symbol(symbol) => symbol.write(f),
        }
    }

    fn read(text: &mut &str) -> Option<Self> {
        let forms: [fn(&mut &str) -> Option<Self>; 6] = [
            |text| i32::read(text).map(Self::Int),
            |text| i64::read(text).filter(|_| take(text, "L").is_some()).map(Self::Long),
            |text| f32::read(text).map(|float| Self::Float(float.to_bits())),
            |text| f64::read(text).map(|double| Self::Double(double.to_bits())),
            |text| take(text, "null").map(|()| Self::Null),
            |text| Symbol::read(text).map(Self::Symbol),
        ];
        longest(text, &forms, |form, text| form(text))
    }
}

impl Notation for ClassId {
    fn write(self, f: &mut Formatter) -> fmt::Result {
        self.key().write(f)
    }

    fn read(text: &mut &str) -> Option<Self> {
        Notation::read(text).map(Self::new)
    }
}

/// For enums of other crates that list their variants and have words for them.
macro_rules! listed {
    ($($type:ty: $all:expr, $word:expr;)+) => {$(
        impl Notation for $type {
            fn write(self, f: &mut Formatter) -> fmt::Result {
                f.write_str(&$word(self))
            }

            fn read(text: &mut &str) -> Option<Self> {
                longest(text, $all, |&variant, text| take(text, &$word(variant)).map(|()| variant))
            }
        }
    )+};
}

listed! {
    Helper: Helper::ALL, |helper| format!("{helper:?}");
    Probe: &Probe::ALL, Probe::keyword;
    Storage: &[&Storage::PRIMITIVES[..], &[Storage::Reference]].concat(), Storage::keyword;
}
