//! The interpreter's loop.

use std::cmp::Ordering;

use jaot_classfile::{Kind, Storage};

use super::frame::Slot;
use super::machine::Machine;
use super::op::Op;
use super::{link, locking};
use crate::Result;
use crate::arch::{KEEPS_ORDER, Next};
use crate::class::{Class, Loadable};
use crate::object::{Object, Raw, publish};

impl Machine<'_> {
    /// Runs until it needs the loop in assembly. After an error the thread's top frame is the one that threw.
    #[inline(never)]
    pub fn execute(self) -> Result<Next> {
        // A copy that never has its address taken, and so can live in registers.
        let mut m = self.clone();
        macro_rules! transfer {
            ($transfer:expr) => {
                match $transfer? {
                    Some(next) => return Ok(next),
                    None => continue,
                }
            };
        }
        macro_rules! branch {
            ($jump:expr, |$operand:ident: $type:ty| $condition:expr) => {{
                let $operand: $type = m.pop();
                m.branch_if($condition, $jump)
            }};
            ($jump:expr, $type:ty, $operator:tt) => {{
                let (right, left): ($type, $type) = (m.pop(), m.pop());
                m.branch_if(left $operator right, $jump)
            }};
        }
        macro_rules! pair {
            ($first:expr, $second:expr) => {{
                $first;
                m.advance();
                $second
            }};
        }
        loop {
            match *m.instruction() {
                Op::Nop => {}
                Op::Push(word) => m.push_slot(Slot::of_word(word)),
                Op::Push2(bits) => m.push_bits(Kind::Long, bits),
                Op::Constant(site) => match *m.linked(site, link::constant)? {
                    Loadable::Primitive(kind, bits) => m.push_bits(kind, bits),
                    Loadable::Reference(slot) => m.push_root(slot),
                },
                Op::Load(index) => m.load(index),
                Op::Load2(index) => {
                    let (low, high) = (*m.local(index), *m.local(index + 1));
                    m.push_slot(low);
                    m.push_slot(high);
                }
                Op::Store(index) => *m.local(index) = m.pop_slot(),
                Op::Store2(index) => {
                    *m.local(index + 1) = m.pop_slot();
                    *m.local(index) = m.pop_slot();
                }
                Op::Increment(index, by) => m.increment(index, by),
                Op::Pop => _ = m.pop_slot(),
                Op::Dup => m.push_slot(m.peek(1)),
                Op::Shuffle(shuffle) => m.shuffle(shuffle),

                Op::LoadByte => m.load_element::<i8, i32>(i32::from)?,
                Op::LoadChar => m.load_element::<u16, i32>(i32::from)?,
                Op::LoadShort => m.load_element::<i16, i32>(i32::from)?,
                Op::LoadWord => m.load_element(|word: i32| word)?,
                Op::LoadWide => m.load_element(|wide: i64| wide)?,
                Op::LoadReference => m.load_element(|reference: Raw| reference)?,
                Op::StoreByte => m.store_element(|value: i32, array| {
                    (if array.record().element == Storage::Boolean { value & 1 } else { value }) as u8
                })?,
                Op::StoreShort => m.store_element(|value: i32, _| value as u16)?,
                Op::StoreWord => m.store_element(|word: i32, _| word)?,
                Op::StoreWide => m.store_element(|wide: i64, _| wide)?,
                Op::StoreReference => m.store_reference()?,
                Op::ArrayLength => {
                    let array = m.pop();
                    m.push(m.non_null(array)?.length() as i32);
                }

                Op::IAdd => m.binary(i32::wrapping_add),
                Op::ISub => m.binary(i32::wrapping_sub),
                Op::IMul => m.binary(i32::wrapping_mul),
                Op::IDiv => m.divide(i32::wrapping_div)?,
                Op::IRem => m.divide(i32::wrapping_rem)?,
                Op::IShl => m.binary(|a: i32, b: i32| a.wrapping_shl(b as u32)),
                Op::IShr => m.binary(|a: i32, b: i32| a.wrapping_shr(b as u32)),
                Op::IUshr => m.binary(|a: i32, b: i32| (a as u32).wrapping_shr(b as u32) as i32),
                Op::IAnd => m.binary(|a: i32, b: i32| a & b),
                Op::IOr => m.binary(|a: i32, b: i32| a | b),
                Op::IXor => m.binary(|a: i32, b: i32| a ^ b),
                Op::INeg => m.unary(i32::wrapping_neg),
                Op::LAdd => m.binary(i64::wrapping_add),
                Op::LSub => m.binary(i64::wrapping_sub),
                Op::LMul => m.binary(i64::wrapping_mul),
                Op::LDiv => m.divide(i64::wrapping_div)?,
                Op::LRem => m.divide(i64::wrapping_rem)?,
                Op::LShl => m.binary(|a: i64, b: i32| a.wrapping_shl(b as u32)),
                Op::LShr => m.binary(|a: i64, b: i32| a.wrapping_shr(b as u32)),
                Op::LUshr => m.binary(|a: i64, b: i32| (a as u64).wrapping_shr(b as u32) as i64),
                Op::LAnd => m.binary(|a: i64, b: i64| a & b),
                Op::LOr => m.binary(|a: i64, b: i64| a | b),
                Op::LXor => m.binary(|a: i64, b: i64| a ^ b),
                Op::LNeg => m.unary(i64::wrapping_neg),
                Op::FAdd => m.binary(|a: f32, b: f32| a + b),
                Op::FSub => m.binary(|a: f32, b: f32| a - b),
                Op::FMul => m.binary(|a: f32, b: f32| a * b),
                Op::FDiv => m.binary(|a: f32, b: f32| a / b),
                Op::FRem => m.binary(|a: f32, b: f32| a % b),
                Op::FNeg => m.unary(|a: f32| -a),
                Op::DAdd => m.binary(|a: f64, b: f64| a + b),
                Op::DSub => m.binary(|a: f64, b: f64| a - b),
                Op::DMul => m.binary(|a: f64, b: f64| a * b),
                Op::DDiv => m.binary(|a: f64, b: f64| a / b),
                Op::DRem => m.binary(|a: f64, b: f64| a % b),
                Op::DNeg => m.unary(|a: f64| -a),

                // Rust's casts round and saturate as Java's do.
                Op::I2L => m.unary(|a: i32| a as i64),
                Op::I2F => m.unary(|a: i32| a as f32),
                Op::I2D => m.unary(|a: i32| a as f64),
                Op::L2I => m.unary(|a: i64| a as i32),
                Op::L2F => m.unary(|a: i64| a as f32),
                Op::L2D => m.unary(|a: i64| a as f64),
                Op::F2I => m.unary(|a: f32| a as i32),
                Op::F2L => m.unary(|a: f32| a as i64),
                Op::F2D => m.unary(|a: f32| a as f64),
                Op::D2I => m.unary(|a: f64| a as i32),
                Op::D2L => m.unary(|a: f64| a as i64),
                Op::D2F => m.unary(|a: f64| a as f32),
                Op::I2B => m.unary(|a| narrow(a, Storage::Byte)),
                Op::I2C => m.unary(|a| narrow(a, Storage::Char)),
                Op::I2S => m.unary(|a| narrow(a, Storage::Short)),
                Op::LCmp => m.binary(|a: i64, b: i64| a.cmp(&b) as i32),
                Op::FCmp(unordered) => m.binary(|a: f32, b: f32| comparison(a.partial_cmp(&b), unordered)),
                Op::DCmp(unordered) => m.binary(|a: f64, b: f64| comparison(a.partial_cmp(&b), unordered)),

                Op::IfEq(jump) => branch!(jump, |a: i32| a == 0),
                Op::IfNe(jump) => branch!(jump, |a: i32| a != 0),
                Op::IfLt(jump) => branch!(jump, |a: i32| a < 0),
                Op::IfGe(jump) => branch!(jump, |a: i32| a >= 0),
                Op::IfGt(jump) => branch!(jump, |a: i32| a > 0),
                Op::IfLe(jump) => branch!(jump, |a: i32| a <= 0),
                Op::IfICmpEq(jump) => branch!(jump, i32, ==),
                Op::IfICmpNe(jump) => branch!(jump, i32, !=),
                Op::IfICmpLt(jump) => branch!(jump, i32, <),
                Op::IfICmpGe(jump) => branch!(jump, i32, >=),
                Op::IfICmpGt(jump) => branch!(jump, i32, >),
                Op::IfICmpLe(jump) => branch!(jump, i32, <=),
                Op::IfNull(jump) => branch!(jump, |a: Raw| a.is_null()),
                Op::IfNonNull(jump) => branch!(jump, |a: Raw| !a.is_null()),
                Op::IfACmpEq(jump) => branch!(jump, Raw, ==),
                Op::IfACmpNe(jump) => branch!(jump, Raw, !=),
                Op::Goto(jump) => m.branch_if(true, jump),
                Op::Jsr(jump) => {
                    m.push(m.position());
                    m.branch_if(true, jump);
                }
                Op::Ret(index) => {
                    let jsr = m.local(index).word() as i32;
                    m.branch_if(true, jsr + 1 - m.position());
                }
                Op::Switch(table) => {
                    let key = m.pop();
                    m.branch_if(true, table.jump(key));
                }
                Op::Return(kind) => {
                    // It may be a constructor, whose final fields are now frozen.
                    if KEEPS_ORDER || kind.is_none() {
                        publish();
                    }
                    let result = kind.map_or(0, |kind| m.pop_bits(kind));
                    transfer!(m.finish(result))
                }
                Op::ReturnNarrow(storage) => {
                    let result = narrow(m.pop(), storage);
                    transfer!(m.finish(result as u64))
                }

                Op::GetField(site) => m.get_field(site)?,
                Op::PutField(site) => {
                    let field = m.linked(site, link::field::<false, true>)?;
                    let (value, object) = (m.pop_bits(field.storage.kind()), m.pop());
                    m.store_field(m.non_null(object)?, field, value);
                }
                Op::GetStatic(site) => {
                    let field = m.linked(site, link::field::<true, false>)?;
                    m.require(field.owner)?;
                    m.load_field(Raw::NULL, field);
                }
                Op::PutStatic(site) => {
                    let field = m.linked(site, link::field::<true, true>)?;
                    m.require(field.owner)?;
                    let value = m.pop_bits(field.storage.kind());
                    m.store_field(Raw::NULL, field, value);
                }
                Op::Invoke(kind, site) => {
                    let link = m.linked(site, move |env, origin| link::call(env, origin, kind))?;
                    transfer!(m.invoke(link))
                }
                Op::New(site) => m.new_object(*m.linked(site, link::instantiable_class)?)?,
                Op::NewPrimitiveArray(element) => m.new_array(Class::primitive_array(element))?,
                Op::NewReferenceArray(site) => m.new_array(*m.linked(site, link::array_class)?)?,
                Op::NewMultiArray(dimensions, site) => m.new_multi_array(*m.linked(site, link::class)?, dimensions)?,
                Op::CheckCast(site) => {
                    if !m.peek(1).reference().is_null() {
                        let target = *m.linked(site, link::class)?;
                        let record = m.peek(1).reference().record();
                        if !record.is_assignable_to(target.record()) {
                            return Err(m.slowly(move |env| env.throw_class_cast(record.class(), target)));
                        }
                    }
                }
                Op::InstanceOf(site) => {
                    let is_null = m.peek(1).reference().is_null();
                    let target = if is_null { None } else { Some(m.linked(site, link::class)?.record()) };
                    m.unary(|object: Raw| i32::from(target.is_some_and(|it| object.record().is_assignable_to(it))));
                }
                Op::Throw => return Err(m.throw()),
                Op::MonitorEnter => {
                    let (object, frame) = (m.pop(), m.frame);
                    if let Some(next) =
                        m.slowly(move |env| locking::enter(env, frame, Object::from_raw(env, object)))?
                    {
                        return Ok(next);
                    }
                }
                Op::LoadAndLoad(one, other) => pair!(m.load(one), m.load(other)),
                Op::LoadAndPush(index, word) => pair!(m.load(index), m.push_slot(Slot::of_word(word))),
                Op::LoadAndGetField(index, site) => pair!(m.load(index), m.get_field(site)?),
                Op::StoreAndLoad(one, other) => pair!(*m.local(one) = m.pop_slot(), m.load(other)),
                Op::IncrementAndGoto(index, by, jump) => pair!(m.increment(index, by), m.branch_if(true, jump)),
                Op::Count(counter) => _ = counter.increment(),
                Op::EnterLoop(header) => {
                    let frame = m.frame;
                    if header.rounds.tick()
                        && let Some(next) = m.slowly(move |env| header.enter(env, frame))
                    {
                        return Ok(next);
                    }
                }
                Op::LeaveLoop(code) => {
                    let exit: i32 = m.pop();
                    code.leave(m.env, m.frame, exit as usize);
                    m = Machine::at(m.env, m.frame, m.floor);
                    continue;
                }
                Op::Step(step) => transfer!(m.step(step)),
                Op::MonitorExit => {
                    let (object, frame) = (m.pop(), m.frame);
                    m.slowly(move |env| locking::exit(env, frame, Object::from_raw(env, object)))?;
                }
            }
            m.advance();
        }
    }

    /// The index of the current instruction.
    #[inline(always)]
    fn position(&self) -> i32 {
        ((self.op.addr() - self.frame.body().ops.as_ptr().addr()) / size_of::<Op>()) as i32
    }
}

#[inline(always)]
fn narrow(value: i32, storage: Storage) -> i32 {
    match storage {
        Storage::Boolean => value & 1,
        Storage::Byte => (value as i8).into(),
        Storage::Char => (value as u16).into(),
        Storage::Short => (value as i16).into(),
        _ => value,
    }
}

#[inline(always)]
fn comparison(ordering: Option<Ordering>, unordered: i8) -> i32 {
    ordering.map_or(unordered.into(), |ordering| ordering as i32)
}
