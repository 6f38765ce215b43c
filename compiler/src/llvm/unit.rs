//! An LLVM module under construction, with the declarations and metadata that its functions share.

use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::{BasicTypeEnum, IntType, PointerType};
use inkwell::values::{FunctionValue, MetadataValue, PointerValue};
use inkwell::{AddressSpace, GlobalVisibility};
use jaot_abi::calls::ROOT_SLOTS_SYMBOL;
use jaot_abi::image::CODE_SYMBOL;
use jaot_abi::processor::Processor;
use jaot_classfile::{Kind, Storage};
use rustc_hash::FxHashMap;

use super::pipeline::Backend;
use jaot_ir::{Location, Symbol};

pub struct Unit<'ctx> {
    pub processor: Processor,
    pub context: &'ctx Context,
    pub module: Module<'ctx>,
    pub builder: Builder<'ctx>,
    pub int: IntType<'ctx>,
    pub long: IntType<'ctx>,
    pub pointer: PointerType<'ctx>,
    pub symbols_by_name: FxHashMap<String, Symbol>,
    declared: FxHashMap<Symbol, PointerValue<'ctx>>,
    alias_tags: FxHashMap<Region, MetadataValue<'ctx>>,
}

/// A part of memory that overlaps no other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Region {
    Java(Location),
    /// An object's class or an array's length.
    Header,
    Cards,
    /// The frame's references, where the collector finds them.
    Roots,
}

impl<'ctx> Unit<'ctx> {
    pub fn new(context: &'ctx Context, backend: &Backend) -> Self {
        let module = context.create_module("jaot");
        module.set_triple(&backend.machine.get_triple());
        module.set_data_layout(&backend.machine.get_target_data().get_data_layout());
        Self {
            processor: backend.processor,
            context,
            module,
            builder: context.create_builder(),
            int: context.i32_type(),
            long: context.i64_type(),
            pointer: context.ptr_type(AddressSpace::default()),
            symbols_by_name: FxHashMap::default(),
            declared: FxHashMap::default(),
            alias_tags: FxHashMap::default(),
        }
    }

    /// In registers, a reference is a whole address.
    pub fn register_type(&self, kind: Kind) -> BasicTypeEnum<'ctx> {
        match kind {
            Kind::Int => self.int.into(),
            Kind::Long => self.long.into(),
            Kind::Float => self.context.f32_type().into(),
            Kind::Double => self.context.f64_type().into(),
            Kind::Reference => self.pointer.into(),
        }
    }

    pub fn memory_type(&self, storage: Storage) -> BasicTypeEnum<'ctx> {
        match storage {
            Storage::Boolean | Storage::Byte => self.context.i8_type().into(),
            Storage::Char | Storage::Short => self.context.i16_type().into(),
            Storage::Reference => self.int.into(),
            _ => self.register_type(storage.kind()),
        }
    }

    pub fn intrinsic(&self, name: &str, overloads: &[BasicTypeEnum<'ctx>]) -> FunctionValue<'ctx> {
        let declaration = Intrinsic::find(name).and_then(|it| it.get_declaration(&self.module, overloads));
        declaration.unwrap_or_else(|| panic!("LLVM has no {name}"))
    }

    pub fn symbol(&mut self, symbol: Symbol) -> PointerValue<'ctx> {
        if let Some(&declared) = self.declared.get(&symbol) {
            return declared;
        }
        let name = format!("{}#{}", readable(symbol), self.declared.len());
        let is_function = match symbol {
            Symbol::Runtime(name) => ![ROOT_SLOTS_SYMBOL, CODE_SYMBOL].contains(&name),
            _ => matches!(symbol, Symbol::Method(_) | Symbol::Stub(_) | Symbol::Helper(_)),
        };
        let global = if is_function {
            self.module.add_function(&name, self.context.void_type().fn_type(&[], false), None).as_global_value()
        } else {
            self.module.add_global(self.context.i8_type().array_type(0), None, &name)
        };
        if symbol.is_absolute() {
            let range = [0, i32::MAX as u64].map(|bound| self.long.const_int(bound, false).into());
            global.set_metadata(self.context.metadata_node(&range), self.context.get_kind_id("absolute_symbol"));
        }
        match (symbol.is_absolute(), self.processor) {
            // LLVM has no absolute addresses there. It reads that of a foreign symbol from a word, which the function gets.
            (true, Processor::Aarch64) => {}
            (is_absolute, _) => {
                global.set_visibility(GlobalVisibility::Hidden);
                // LLVM would load from an absolute symbol relative to the instruction, unless it takes it for large data.
                global.set_section((is_absolute && !matches!(symbol, Symbol::Entry(_))).then_some(".ldata"));
            }
        }
        self.symbols_by_name.insert(name, symbol);
        *self.declared.entry(symbol).or_insert(global.as_pointer_value())
    }

    /// The type-based alias analysis tag of a region.
    pub fn alias_tag(&mut self, region: Region) -> MetadataValue<'ctx> {
        let (context, number) = (self.context, self.alias_tags.len());
        *self.alias_tags.entry(region).or_insert_with(|| {
            let zero = context.i64_type().const_zero().into();
            let root = context.metadata_node(&[context.metadata_string("Java memory").into()]);
            let name = context.metadata_string(&format!("region {number}"));
            let own_type = context.metadata_node(&[name.into(), root.into(), zero]);
            context.metadata_node(&[own_type.into(), own_type.into(), zero])
        })
    }
}

/// Enough of a name to recognise it by, in characters that survive every tool.
pub fn readable(name: impl ToString) -> String {
    name.to_string().replace(|it: char| !it.is_ascii_alphanumeric() && !"./$<>[;+".contains(it), "_")
}
