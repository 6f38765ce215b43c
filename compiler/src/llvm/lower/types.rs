//! Questions that a [class record](jaot_abi::record) answers: subtype tests and method lookup.

use std::mem::offset_of;

use anyhow::Result;
use inkwell::IntPredicate;
use inkwell::types::IntType;
use inkwell::values::{IntValue, PointerValue};
use jaot_abi::calls::{Entry, leaf};
use jaot_abi::object::CLASS_OFFSET;
use jaot_abi::record::{ClassRecord, Secondary, VTABLE_OFFSET};
use jaot_classfile::Kind;

use super::Lowering;
use super::memory::instruction;
use crate::llvm::unit::Region;
use jaot_ir::{Chance, ClassId, Symbol, TypeTest, Value, Where};

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn class_of(&mut self, object: PointerValue<'ctx>) -> Result<IntValue<'ctx>> {
        Ok(self.read(self.unit.int, self.offset(object, CLASS_OFFSET)?, Some(Region::Header))?.into_int_value())
    }

    /// Reads from a record or its tables, which never change.
    pub(super) fn read_record(
        &mut self,
        of: IntType<'ctx>,
        address: IntValue<'ctx>,
        offset: usize,
    ) -> Result<IntValue<'ctx>> {
        let loaded = self.read(of, self.offset(self.to_pointer(address)?, offset as u32)?, None)?;
        let context = self.unit.context;
        instruction(loaded).set_metadata(context.metadata_node(&[]), context.get_kind_id("invariant.load"))?;
        Ok(loaded.into_int_value())
    }

    pub(super) fn instance_of(
        &mut self,
        object: Value,
        test: TypeTest,
        if_null: Option<bool>,
    ) -> Result<IntValue<'ctx>> {
        let object = self.get_pointer(object)?;
        self.unless_null(object, if_null, |this| {
            let (class, target) = (this.class_of(object)?, this.number_of(Symbol::Class(test.class)));
            let candidate = match test.look {
                Where::Identity => class,
                Where::Display(depth) => {
                    this.read_record(this.unit.int, class, offset_of!(ClassRecord, display) + 4 * depth as usize)?
                }
                Where::Secondaries => {
                    let secondary = this.secondary(class, target)?;
                    this.read_record(this.unit.int, secondary, offset_of!(Secondary, class))?
                }
                Where::Components => {
                    let is_same = this.equal(class, target)?;
                    return this.or_is_subtype(is_same, class, target);
                }
            };
            this.equal(candidate, target)
        })
    }

    pub(super) fn storable(&mut self, array: Value, element: Value) -> Result<IntValue<'ctx>> {
        let (array, element) = (self.get_pointer(array)?, self.get_pointer(element)?);
        self.unless_null(element, Some(true), |this| {
            let (array_class, class) = (this.class_of(array)?, this.class_of(element)?);
            let component = this.read_record(this.unit.int, array_class, offset_of!(ClassRecord, component))?;
            let object = this.number_of(Symbol::Class(ClassId::new("java/lang/Object")));
            let is_obvious = this.ir().build_or(this.equal(component, object)?, this.equal(component, class)?, "")?;
            this.or_is_subtype(is_obvious, class, component)
        })
    }

    fn unless_null(
        &mut self,
        object: PointerValue<'ctx>,
        if_null: Option<bool>,
        test: impl FnOnce(&mut Self) -> Result<IntValue<'ctx>>,
    ) -> Result<IntValue<'ctx>> {
        let Some(if_null) = if_null else { return test(self) };
        let (is_null, answer) = (self.ir().build_is_null(object, "")?, self.bit(if_null));
        Ok(self.shortcut(is_null, None, answer, |this| test(this).map(Into::into))?.into_int_value())
    }

    fn or_is_subtype(
        &mut self,
        is_obvious: IntValue<'ctx>,
        class: IntValue<'ctx>,
        target: IntValue<'ctx>,
    ) -> Result<IntValue<'ctx>> {
        let answer = self.shortcut(is_obvious, Some(Chance::usually(true).into()), self.bit(true), |this| {
            let answer = this.leaf(leaf::IS_SUBTYPE, &[class.into(), target.into()], Kind::Int, true)?;
            Ok(this.is_nonzero(answer.into_int_value())?.into())
        });
        Ok(answer?.into_int_value())
    }

    /// The address at which `class` would list `target`: see [`jaot_abi::record::secondary_offset`].
    fn secondary(&mut self, class: IntValue<'ctx>, target: IntValue<'ctx>) -> Result<IntValue<'ctx>> {
        let (int, long) = (self.unit.int, self.unit.long);
        let seed = self.read_record(long, class, offset_of!(ClassRecord, secondary_seed))?;
        let mask = self.read_record(int, class, offset_of!(ClassRecord, secondary_mask))?;
        let table = self.read_record(int, class, offset_of!(ClassRecord, secondaries))?;
        let ir = self.ir();
        let product = ir.build_int_mul(ir.build_int_z_extend(target, long, "")?, seed, "")?;
        let hash = ir.build_int_truncate(ir.build_right_shift(product, self.long(32), false, "")?, int, "")?;
        Ok(ir.build_int_add(table, ir.build_and(hash, mask, "")?, "")?)
    }

    pub(super) fn vtable_entry(&mut self, class: Value, slot: u32) -> Result<IntValue<'ctx>> {
        let class = self.get_int(class)?;
        self.read_record(self.unit.int, class, VTABLE_OFFSET as usize + size_of::<Entry>() * slot as usize)
    }

    pub(super) fn interface_entry(&mut self, class: Value, interface: ClassId, slot: u32) -> Result<IntValue<'ctx>> {
        let (class, interface) = (self.get_int(class)?, self.number_of(Symbol::Class(interface)));
        let secondary = self.secondary(class, interface)?;
        let methods = self.read_record(self.unit.int, secondary, offset_of!(Secondary, methods))?;
        self.read_record(self.unit.int, methods, size_of::<Entry>() * slot as usize)
    }

    pub(super) fn equal(&self, left: IntValue<'ctx>, right: IntValue<'ctx>) -> Result<IntValue<'ctx>> {
        Ok(self.ir().build_int_compare(IntPredicate::EQ, left, right, "")?)
    }

    fn bit(&self, truth: bool) -> IntValue<'ctx> {
        self.unit.context.bool_type().const_int(truth.into(), false)
    }
}
