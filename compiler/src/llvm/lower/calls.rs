//! Calls. Each one that can reach the runtime is an LLVM statepoint, for the sake of the stack map record that
//! tells its return address.

use std::mem::offset_of;

use anyhow::Result;
use inkwell::IntPredicate;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::AnyType;
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, PointerValue};
use jaot_abi::calls::Helper;
use jaot_abi::image::CODE_SYMBOL;
use jaot_abi::processor::{Processor, aarch64};
use jaot_abi::thread::{POLL_REQUESTED, ThreadState};
use jaot_classfile::Kind;

use super::memory::instruction;
use super::{Lowering, Odds, Safepoint, function_type};
use crate::llvm::raw::Statepoint;
use crate::llvm::stack_maps::RecordId;
use crate::llvm::unit::Region;
use jaot_ir::{Callee, Function, Symbol, Value};

pub const PRESERVE_NONE: u32 = 21;
const PRESERVE_MOST: u32 = 14;
const PRESERVE_ALL: u32 = 15;

/// The arguments of a method as LLVM has to be given them, with `None` for each register that the convention leaves out.
pub fn spread(processor: Processor, function: &Function, arguments: &[Value]) -> impl Iterator<Item = Option<Value>> {
    let gaps = if processor == Processor::Aarch64 { aarch64::UNUSED_ARGUMENT_REGISTERS } else { &[] };
    let mut integers = 0;
    arguments.iter().flat_map(move |&argument| {
        let is_integer = !matches!(function.kind(argument), Kind::Float | Kind::Double);
        let gap = gaps.iter().find(|&&(before, _)| is_integer && before == integers).map_or(0, |&(_, count)| count);
        integers += usize::from(is_integer);
        std::iter::repeat_n(None, gap).chain([Some(argument)])
    })
}

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn call(
        &mut self,
        callee: Callee,
        arguments: &[Value],
        result: Option<Kind>,
    ) -> Result<Option<BasicValueEnum<'ctx>>> {
        let (target, arguments) = match callee {
            Callee::Direct(symbol) => (self.unit.symbol(symbol), arguments),
            Callee::Selected(method, _) => unreachable!("expansion looks {method} up"),
            Callee::Indirect => {
                let (code, entry) = (self.unit.symbol(Symbol::Runtime(CODE_SYMBOL)), self.get_int(arguments[0])?);
                (self.index(self.unit.context.i8_type(), code, entry)?, &arguments[1..])
            }
        };
        // One of the registers that are left out is the thread's, and has to stay so.
        let arguments = spread(self.machine.processor, self.function, arguments).map(|argument| match argument {
            Some(argument) => self.get(argument),
            None => self.thread_register(),
        });
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let result = self.safepoint(target, PRESERVE_NONE, &arguments, result)?;
        self.check_exception()?;
        Ok(result)
    }

    pub(super) fn helper(
        &mut self,
        helper: Helper,
        arguments: &[BasicValueEnum<'ctx>],
        result: Option<Kind>,
    ) -> Result<Option<BasicValueEnum<'ctx>>> {
        let target = self.unit.symbol(Symbol::Helper(helper as u8));
        self.safepoint(target, self.helper_convention(), arguments, None)?;
        self.check_exception()?;
        let read = |kind| self.read_thread(self.unit.register_type(kind), offset_of!(ThreadState, helper_result));
        result.map(read).transpose()
    }

    fn helper_convention(&self) -> u32 {
        if self.machine.has_long_vectors() { PRESERVE_MOST } else { PRESERVE_ALL }
    }

    pub(super) fn check(&mut self, expected: bool, failure: Helper, arguments: &[Value]) -> Result<()> {
        let condition = self.get_condition(arguments[0])?;
        let (passed, failed) = (self.new_block(), self.unit.context.append_basic_block(self.llvm, ""));
        match expected {
            true => self.branch(condition, [passed, failed], Some(Odds::ALWAYS))?,
            false => self.branch(condition, [failed, passed], Some(Odds::NEVER))?,
        }
        self.ir().position_at_end(failed);
        let (target, details) = (self.unit.symbol(Symbol::Helper(failure as u8)), self.get_all(&arguments[1..])?);
        self.safepoint(target, self.helper_convention(), &details, None)?;
        match self.handler {
            Some(handler) => self.ir().build_unconditional_branch(handler)?,
            None => self.ir().build_unreachable()?,
        };
        self.ir().position_at_end(passed);
        Ok(())
    }

    pub(super) fn poll(&mut self) -> Result<()> {
        let limit = self.read_thread(self.unit.long, offset_of!(ThreadState, stack_limit))?;
        instruction(limit).set_volatile(true)?;
        let requested = self.long(POLL_REQUESTED as i64);
        let is_requested = self.ir().build_int_compare(IntPredicate::EQ, limit.into_int_value(), requested, "")?;
        let [onward, stop] = [(); 2].map(|()| self.new_block());
        self.branch(is_requested, [stop, onward], Some(Odds::NEVER))?;
        self.ir().position_at_end(stop);
        self.helper(Helper::Poll, &[], None)?;
        self.ir().build_unconditional_branch(onward)?;
        self.ir().position_at_end(onward);
        Ok(())
    }

    pub(super) fn leaf(
        &mut self,
        name: &'static str,
        arguments: &[BasicValueEnum<'ctx>],
        result: Kind,
        is_pure: bool,
    ) -> Result<BasicValueEnum<'ctx>> {
        let signature = function_type(self.unit, arguments.iter().map(|it| it.get_type()), Some(result));
        let passed: Vec<BasicMetadataValueEnum> = arguments.iter().map(|&argument| argument.into()).collect();
        let target = self.unit.symbol(Symbol::Runtime(name));
        let call = self.ir().build_indirect_call(signature, target, &passed, "")?;
        if is_pure {
            // The value 0 of `memory` means none.
            for name in ["memory", "willreturn", "nounwind"] {
                let attribute = self.unit.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
                call.add_attribute(AttributeLoc::Function, attribute);
            }
        }
        Ok(call.try_as_basic_value().unwrap_basic())
    }

    /// Makes a call during which the collector may move the references that are live across the current instruction.
    fn safepoint(
        &mut self,
        target: PointerValue<'ctx>,
        convention: u32,
        arguments: &[BasicValueEnum<'ctx>],
        result: Option<Kind>,
    ) -> Result<Option<BasicValueEnum<'ctx>>> {
        let live = self.roots.live_across.get(&self.current).cloned().unwrap_or_default();
        let mut displaced = Vec::new();
        for value in &live {
            if let Some(&variable) = self.movable.get(value) {
                let (slot, reference) = (self.slots[self.roots.homes[value].slot as usize], self.get(*value)?);
                self.write(slot, reference, Some(Region::Roots))?;
                displaced.push((variable, slot));
            }
        }
        let id = RecordId { function: self.number as u32, site: self.sites.len() as u32 };
        self.sites.push(Safepoint {
            frame: self.function[self.current].frame,
            slots: live.iter().map(|value| self.roots.homes[value].slot).collect(),
            has_handler: self.handler.is_some(),
        });

        let unit = &*self.unit;
        let signature = function_type(unit, arguments.iter().map(|it| it.get_type()), result).as_any_type_enum();
        let signature = unit.context.create_type_attribute(Attribute::get_named_enum_kind_id("elementtype"), signature);
        let (zero, count) = (self.int(0).into(), self.int(arguments.len() as i32).into());
        let operands =
            [&[self.long(id.to_bits()).into(), zero, target.into(), count, zero], arguments, &[zero, zero]].concat();
        let intrinsic = unit.intrinsic("llvm.experimental.gc.statepoint", &[unit.pointer.into()]);
        let statepoint = Statepoint::build(&unit.builder, intrinsic, &operands, signature, convention);
        let result = result.map(|kind| unit.intrinsic("llvm.experimental.gc.result", &[unit.register_type(kind)]));
        let result = result.map(|intrinsic| statepoint.result(intrinsic));

        for (variable, slot) in displaced {
            let moved = self.read(self.unit.pointer, slot, Some(Region::Roots))?;
            self.ir().build_store(variable, moved)?;
        }
        Ok(result)
    }

    fn check_exception(&mut self) -> Result<()> {
        let Some(handler) = self.handler else { return Ok(()) };
        let exception = self.read_thread(self.unit.pointer, offset_of!(ThreadState, exception))?;
        let (returned, next) = (self.ir().build_is_null(exception.into_pointer_value(), "")?, self.new_block());
        self.branch(returned, [next, handler], Some(Odds::ALWAYS))?;
        self.ir().position_at_end(next);
        Ok(())
    }

    /// Records where in the frame the root array is. That also lets its address escape, so LLVM assumes that
    /// every later call reads and writes it.
    pub(super) fn report_root_array(&self, array: PointerValue<'ctx>) -> Result<()> {
        let id = RecordId { function: self.number as u32, site: RecordId::ROOT_ARRAY };
        let arguments = [self.long(id.to_bits()).into(), self.int(0).into(), array.into()];
        self.ir().build_call(self.unit.intrinsic("llvm.experimental.stackmap", &[]), &arguments, "")?;
        Ok(())
    }
}
