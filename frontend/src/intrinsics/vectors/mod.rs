//! The vector API. All its classes come down to the methods of `VectorSupport`, which take the class, the number of lanes
//! and the operation as arguments. A running program knows those, so there each call becomes instructions on
//! [parts](jaot_ir::Lanes). What is not known or not done here runs the JDK's Java code, which gives the same.

mod operations;
mod parts;
mod shape;

use jaot_abi::jdk::VECTOR_PACKAGE;
use jaot_abi::linking::{Method, resolve_field};
use jaot_classfile::{Instruction, Kind, Operator, Storage};
use jaot_ir::{Builtin, Const, Lanes, Op, PART_SIZE, Predicate, Value};
use operations::Operation;
use parts::{bits_of, is_float, size_of_lane};
use shape::Shape;
pub use shape::is_vector_class;

use super::Intrinsic;
use crate::builder::{Address, Builder, VectorUse};
use crate::operand::{Operand, Returned, given, giving};
use crate::{Class, Known, Translated, Type};

const SUPPORT: &str = "jdk/internal/vm/vector/VectorSupport";

pub fn expand<C: Class>(code: &mut Builder<C>, method: Method<C>, arguments: &[Operand<C>]) -> Intrinsic<C> {
    if code.vectors.usage == VectorUse::None {
        return None;
    }
    let mut call = Call { code, arguments };
    match (method.class.name(), &*method.info().name) {
        (SUPPORT, "maybeRebox") => Some(Ok(Some(arguments[0]))),
        (SUPPORT, name @ ("load" | "loadMasked" | "store" | "storeMasked")) => call.access(name),
        (SUPPORT, name) => call.vector(name).or_else(|| call.number(name).map(Operand::plain)).map(|it| Ok(Some(it))),
        (_, "sliceTemplate") if is_vector_class(method.class) => call.slice().map(|it| Ok(Some(it))),
        _ => None,
    }
}

/// Whether a method is the API's, or takes or gives something of it.
pub fn handles_vectors<C: Class>(method: Method<C>) -> bool {
    method.class.name().starts_with(VECTOR_PACKAGE) || method.info().descriptor.contains(VECTOR_PACKAGE)
}

/// Whether it does so, or calls the API. Such a method is slow until the run-time compiler replaces it, so a build must
/// leave it replaceable: a function of its own, and not LLVM's.
pub fn uses_vectors<C: Class>(method: Method<C>) -> bool {
    let calls_api = |(_, instruction)| {
        let Instruction::Invoke(_, index) = instruction else { return false };
        method.class.file().pool.member(index).is_ok_and(|callee| callee.class.starts_with(VECTOR_PACKAGE))
    };
    handles_vectors(method) || method.info().code.iter().flat_map(|code| code.instructions().flatten()).any(calls_api)
}

/// Adds what is known of the result of a method of `VectorSupport`'s that runs as Java code.
pub fn refine<C: Class>(
    code: &Builder<C>,
    method: Method<C>,
    arguments: &[Operand<C>],
    result: Operand<C>,
) -> Operand<C> {
    let position = match (method.class.name(), &*method.info().name) {
        (SUPPORT, "loadWithMap" | "selectFromTwoVectorOp" | "selectFromOp" | "insert" | "indexVector") => 0,
        (SUPPORT, "unaryOp" | "binaryOp" | "libraryUnaryOp" | "libraryBinaryOp") => 1,
        _ => return result,
    };
    let class = code.mirrored_type(arguments[position].value).filter(|it| method.class.is_library() && it.is_final());
    class.map_or(result, |class| result.exactly(class).non_null())
}

/// Its arguments are known by their positions.
struct Call<'a, 'e, C: 'static> {
    code: &'a mut Builder<'e, C>,
    arguments: &'a [Operand<C>],
}

impl<C: Class> Call<'_, '_, C> {
    fn int(&self, at: usize) -> Option<i32> {
        self.code.function.int_constant(self.arguments[at].value)
    }

    fn operation(&self) -> Option<Operation> {
        Operation::numbered(self.int(0)?)
    }

    fn shape(&self, class: usize, count: usize) -> Option<Shape<C>> {
        Shape::new(self.code.mirrored_type(self.arguments[class].value)?.class()?, self.int(count)? as usize)
    }

    fn parts(&mut self, shape: Shape<C>, at: usize) -> Vec<Value> {
        self.code.unboxed(shape, self.arguments[at])
    }

    /// The mask of an operation, which may have none.
    fn mask(&mut self, class: usize, count: usize, at: usize) -> Option<Option<Vec<Value>>> {
        match self.arguments[at] {
            mask if self.code.function.constant(mask.value) == Some(Const::Null) => Some(None),
            mask => mask.is_non_null.then(|| self.shape(class, count))?.map(|shape| Some(self.parts(shape, at))),
        }
    }

    fn blend(&mut self, unselected: &[Value], selected: Vec<Value>, mask: Option<Vec<Value>>) -> Vec<Value> {
        let blend = |code: &mut Builder<C>, parts: &[Value]| code.lanes(Lanes::Blend, Storage::Byte, parts);
        mask.map(|mask| self.code.by_part(&[unselected, &selected, &mask], blend)).unwrap_or(selected)
    }

    fn zero_unless(&mut self, parts: Vec<Value>, mask: Option<Vec<Value>>) -> Vec<Value> {
        let and = |code: &mut Builder<C>, parts: &[Value]| code.lanes(Lanes::And, Storage::Byte, parts);
        mask.map(|mask| self.code.by_part(&[&parts, &mask], and)).unwrap_or(parts)
    }

    /// The methods that give a vector, a mask or a shuffle.
    fn vector(&mut self, name: &str) -> Option<Operand<C>> {
        let value = |at: usize| self.arguments[at].value;
        let (shape, parts) = match name {
            "fromBitsCoerced" => {
                let (shape, has_bit_for_each_lane) = (self.shape(0, 2)?, self.int(4)? == 1);
                match has_bit_for_each_lane {
                    true => (shape, self.code.mask_from_bits(shape, value(3))),
                    false => (shape, vec![self.code.splat(shape.lane, value(3)); shape.part_count()]),
                }
            }
            "indexPartiallyInUpperRange" => {
                // There is at least one such lane, and not all are.
                let (shape, count) = (self.shape(0, 2)?, self.code.arithmetic(Operator::Sub, value(4), value(3)));
                let (one, count) = (self.code.long(1), self.code.cast_number(count, Storage::Int));
                let beyond = self.code.arithmetic(Operator::Shl, one, count);
                let bits = self.code.arithmetic(Operator::Sub, beyond, one);
                (shape, self.code.mask_from_bits(shape, bits))
            }
            "insert" => {
                let shape = self.shape(0, 2)?;
                let (index, mut parts) = (self.lane_index(shape, 4)?, self.parts(shape, 3));
                self.code.set_lane_bits(shape.lane, &mut parts, index, value(5));
                (shape, parts)
            }
            "unaryOp" | "binaryOp" | "ternaryOp" => {
                let end = 6 + ["unaryOp", "binaryOp", "ternaryOp"].iter().position(|&it| it == name)?;
                let (operation, shape, mask) = (self.operation()?, self.shape(1, 4)?, self.mask(2, 4, end)?);
                let operands: Vec<_> = (5..end).map(|at| self.parts(shape, at)).collect();
                let operands: Vec<_> = operands.iter().map(Vec::as_slice).collect();
                // A lane that is masked off may have zero for its divisor.
                (operation != Operation::Div || mask.is_none() || is_float(shape.lane)).then_some(())?;
                let result = self.code.lanewise(operation, shape.lane, shape.count, &operands)?;
                (shape, self.blend(operands[0], result, mask))
            }
            "broadcastInt" => {
                let (operation, shape, mask) = (self.operation()?, self.shape(1, 4)?, self.mask(2, 4, 7)?);
                let parts = self.parts(shape, 5);
                let result = self.code.shifted(operation, shape.lane, &parts, value(6))?;
                (shape, self.blend(&parts, result, mask))
            }
            "compare" => {
                let (condition, shape, mask) = (self.int(0)?, self.shape(1, 4)?, self.mask(2, 4, 7)?);
                let [left, right] = [5, 6].map(|at| self.parts(shape, at));
                let result = self.code.compared(condition, shape.lane, [&left, &right])?;
                (self.shape(2, 4)?, self.zero_unless(result, mask))
            }
            "blend" => {
                let (shape, mask) = (self.shape(0, 3)?, self.shape(1, 3)?);
                let (unselected, selected, mask) = (self.parts(shape, 4), self.parts(shape, 5), self.parts(mask, 6));
                (shape, self.blend(&unselected, selected, Some(mask)))
            }
            "rearrangeOp" => {
                let (shape, shuffle, mask) = (self.shape(0, 4)?, self.shape(1, 4)?, self.mask(2, 4, 7)?);
                let (source, indices) = (self.parts(shape, 5), self.parts(shuffle, 6));
                let result = self.code.rearranged(shape, &source, &indices);
                (shape, self.zero_unless(result, mask))
            }
            "selectFromOp" => {
                let (shape, mask) = (self.shape(0, 3).filter(|it| !is_float(it.lane))?, self.mask(1, 3, 6)?);
                let [indices, source] = [4, 5].map(|at| self.parts(shape, at));
                let result = self.code.rearranged(shape, &source, &indices);
                (shape, self.zero_unless(result, mask))
            }
            "convert" => {
                let (operation, from, to) = (self.operation()?, self.shape(1, 3)?, self.shape(4, 6)?);
                let parts = self.parts(from, 7);
                (to, self.code.converted(operation, from, to, &parts)?)
            }
            _ => return None,
        };
        Some(self.code.boxed(shape, parts))
    }

    fn lane_index(&self, shape: Shape<C>, at: usize) -> Option<usize> {
        usize::try_from(self.int(at)?).ok().filter(|&index| index < shape.count)
    }

    /// The methods that give a `long`, or a truth value.
    fn number(&mut self, name: &str) -> Option<Value> {
        let number = match name {
            "extract" => {
                let shape = self.shape(0, 2)?;
                let (index, parts) = (self.lane_index(shape, 4)?, self.parts(shape, 3));
                let bits = self.code.lane_bits(shape.lane, &parts, index);
                if shape.is_mask { self.code.compute(Op::Negate, &[bits], self.code.function.kind(bits)) } else { bits }
            }
            "reductionCoerced" => {
                let (operation, shape, mask) = (self.operation()?, self.shape(1, 4)?, self.mask(2, 4, 6)?);
                let identity =
                    vec![self.code.repeated(shape.lane, operation.identity(shape.lane)?); shape.part_count()];
                let parts = self.parts(shape, 5);
                let parts = self.blend(&identity, parts, mask);
                self.code.reduced(operation, shape, parts)?
            }
            "maskReductionCoerced" => self.mask_reduction()?,
            "test" => {
                const ANY: i32 = 4;
                let (asks_for_any, shape) = (self.int(0)? == ANY, self.shape(1, 3)?);
                let (bits, none, all) = (self.mask_bits(shape, 4), self.code.long(0), self.code.all_lanes(shape));
                return Some(match asks_for_any {
                    true => self.code.test(Predicate::Below, none, bits),
                    false => self.code.test(Predicate::Equal, bits, all),
                });
            }
            _ => return None,
        };
        Some(self.code.cast_number(number, Storage::Long))
    }

    fn mask_bits(&mut self, shape: Shape<C>, at: usize) -> Value {
        let parts = self.parts(shape, at);
        self.code.mask_to_bits(shape, &parts)
    }

    fn mask_reduction(&mut self) -> Option<Value> {
        let (operation, shape) = (self.operation()?, self.shape(1, 3)?);
        let (bits, code) = (self.mask_bits(shape, 4), &mut *self.code);
        let count = |code: &mut Builder<C>, builtin| code.compute(Op::Builtin(builtin), &[bits], Kind::Int);
        Some(match operation {
            Operation::MaskToLong => bits,
            Operation::MaskTrueCount => count(code, Builtin::BitCount),
            Operation::MaskFirstTrue => {
                let limits = [count(code, Builtin::TrailingZeros), code.int(shape.count as i32)];
                code.compute(Op::Builtin(Builtin::Minimum), &limits, Kind::Int)
            }
            Operation::MaskLastTrue => {
                let (last, zeros) = (code.int(i64::BITS as i32 - 1), count(code, Builtin::LeadingZeros));
                code.arithmetic(Operator::Sub, last, zeros)
            }
            _ => return None,
        })
    }

    /// The JDK has checked the bounds of every lane that is used.
    fn access(&mut self, name: &str) -> Intrinsic<C> {
        let skipped = usize::from(name.ends_with("Masked"));
        let shape = self.shape(0, 2 + skipped)?;
        let at = Address { base: self.arguments[3 + skipped].value, offset: self.arguments[4 + skipped].value };
        Some(match name {
            "load" => {
                let parts = self.code.load_vector(shape, at);
                Ok(Some(self.code.boxed(shape, parts)))
            }
            "store" => {
                let parts = self.parts(shape, 6);
                self.code.store_vector(shape, at, &parts);
                Ok(None)
            }
            "loadMasked" => self.load_masked(shape, self.shape(1, 3)?, at),
            _ => self.store_masked(shape, self.shape(1, 3)?, at),
        })
    }

    fn load_masked(&mut self, shape: Shape<C>, mask: Shape<C>, at: Address) -> Translated<Returned<C>> {
        let (selected, is_all_in_range) = (self.parts(mask, 7), self.int(8) == Some(1));
        let parts = if is_all_in_range {
            let parts = self.code.load_vector(shape, at);
            self.zero_unless(parts, Some(selected))
        } else {
            let (bits, lane) = (self.code.mask_to_bits(mask, &selected), bits_of(shape.lane));
            let mut parts = vec![self.code.zero_part(); shape.part_count()];
            for index in 0..shape.count {
                let number = self.for_lane(bits, index, |code, is_selected| match is_selected {
                    true => giving(code.peek(at, index * size_of_lane(lane), lane)),
                    false => giving(code.constant(Const::zero(lane.kind()))),
                })?;
                self.code.set_lane_bits(lane, &mut parts, index, given(number));
            }
            parts
        };
        Ok(Some(self.code.boxed(shape, parts)))
    }

    /// The other lanes' memory is not written to, not even with what it has: another thread may be using it.
    fn store_masked(&mut self, shape: Shape<C>, mask: Shape<C>, at: Address) -> Translated<Returned<C>> {
        let (parts, bits, lane) = (self.parts(shape, 7), self.mask_bits(mask, 8), bits_of(shape.lane));
        let all = self.code.all_lanes(shape);
        let (is_whole, arguments) = (self.code.test(Predicate::Equal, bits, all), self.arguments);
        self.code.either(is_whole, |code, is_whole| {
            if is_whole {
                code.store_vector(shape, at, &parts);
            }
            for index in (0..shape.count).filter(|_| !is_whole) {
                Call { code, arguments }.for_lane(bits, index, |code, is_selected| {
                    if is_selected {
                        let number = code.lane_bits(lane, &parts, index);
                        code.poke(at, index * size_of_lane(lane), lane, number);
                    }
                    Ok(None)
                })?;
            }
            Ok(None)
        })
    }

    fn for_lane(
        &mut self,
        bits: Value,
        index: usize,
        mut arm: impl FnMut(&mut Builder<C>, bool) -> Translated<Returned<C>>,
    ) -> Translated<Returned<C>> {
        let (bit, zero) = (self.code.long(1 << index), self.code.long(0));
        let own = self.code.arithmetic(Operator::And, bits, bit);
        let is_clear = self.code.test(Predicate::Equal, own, zero);
        self.code.either(is_clear, |code, is_clear| arm(code, !is_clear))
    }

    /// Every conversion that widens starts with a slice, for which the JDK would work out a shuffle and a mask.
    fn slice(&mut self) -> Option<Operand<C>> {
        let class = self.arguments[0].exact_type().and_then(Type::class)?;
        let length = resolve_field(class, "VLENGTH", "I")?;
        let Known::Const(Const::Int(count)) = self.code.environment.run()?.field(None, length)? else { return None };
        let (shape, origin) = (Shape::new(class, count as usize)?, self.int(1).filter(|it| (0..=count).contains(it))?);
        let next = self.arguments.get(2).copied();
        next.is_none_or(|next| next.is_non_null && next.exact_type() == Some(Type::Class(class))).then_some(())?;
        let mut parts = self.parts(shape, 0);
        let second = parts.len() * PART_SIZE;
        parts.extend(next.into_iter().flat_map(|next| self.code.unboxed(shape, next)));
        let sliced =
            self.code.pick(&parts, shape.size(), |byte| match origin as usize * size_of_lane(shape.lane) + byte {
                within if within < shape.size() => Some(within),
                beyond => next.map(|_| second + beyond - shape.size()),
            });
        Some(self.code.boxed(shape, sliced))
    }
}
