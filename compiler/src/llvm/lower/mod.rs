//! Lowers one [expanded](jaot_codegen::expand) function to LLVM IR. Values become LLVM registers, and block parameters
//! become phis.

mod arithmetic;
mod calls;
mod memory;

use anyhow::Result;
use inkwell::IntPredicate;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{BasicValue, BasicValueEnum, FunctionValue, IntValue, PhiValue, PointerValue};
use jaot_classfile::Kind;
use jaot_codegen::Glue;
use rustc_hash::FxHashMap;

use super::Machine;
use super::raw;
use super::roots::Roots;
use super::unit::{Region, Unit, readable};
use jaot_ir::{Block, Chance, Const, Exit, FrameId, Function, Op, Order, Symbol, Value};

pub struct Lowered<'ctx> {
    pub llvm: FunctionValue<'ctx>,
    /// By their numbers in the stack map.
    pub sites: Vec<Safepoint>,
}

pub struct Safepoint {
    pub frame: Option<FrameId>,
    /// Which slots of the root array are in use.
    pub slots: Vec<u32>,
    pub has_handler: bool,
}

/// `number` tells the function's stack map records from those of others in the unit.
pub fn lower<'ctx>(
    unit: &mut Unit<'ctx>,
    function: &Function,
    number: usize,
    machine: Machine,
) -> Result<Lowered<'ctx>> {
    let llvm = declare(unit, function, number);
    for (name, value) in machine.attributes() {
        llvm.add_attribute(AttributeLoc::Function, unit.context.create_string_attribute(name, &value));
    }
    if function.checks_stack() {
        add_entry_check(unit, llvm);
    }
    let order = Order::new(function);
    let mut lowering = Lowering {
        blocks: order.blocks.iter().map(|&block| (block, unit.context.append_basic_block(llvm, ""))).collect(),
        slots: Vec::new(),
        unit,
        function,
        llvm,
        number,
        machine,
        roots: Roots::new(function, &order),
        values: vec![None; function.values.len()],
        movable: FxHashMap::default(),
        phis: FxHashMap::default(),
        current: Value::from_index(0),
        handler: None,
        sites: Vec::new(),
    };
    lowering.prepare(&order)?;
    for &block in &order.blocks {
        lowering.lower_block(block)?;
    }
    Ok(Lowered { llvm, sites: lowering.sites })
}

fn declare<'ctx>(unit: &Unit<'ctx>, function: &Function, number: usize) -> FunctionValue<'ctx> {
    let type_of = |it: Option<Value>| unit.register_type(it.map_or(Kind::Long, |it| function.kind(it)));
    let parameters = calls::spread(unit.processor, function, &function[Function::ENTRY].parameters).map(type_of);
    let name = format!("{}.{number}", readable(function.method));
    let llvm = unit.module.add_function(&name, function_type(unit, parameters, function.result), None);
    llvm.set_call_conventions(calls::PRESERVE_NONE);
    llvm.set_gc("statepoint-example");
    // A comdat gets sections of its own, for its jump tables too.
    llvm.as_global_value().set_comdat(unit.module.get_or_insert_comdat(&name));
    for name in ["nounwind", "null_pointer_is_valid"] {
        let attribute = unit.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
        llvm.add_attribute(AttributeLoc::Function, attribute);
    }
    for (name, value) in [("frame-pointer", "all"), ("no-realign-stack", "")] {
        llvm.add_attribute(AttributeLoc::Function, unit.context.create_string_attribute(name, value));
    }
    llvm
}

fn function_type<'ctx>(
    unit: &Unit<'ctx>,
    parameters: impl Iterator<Item = BasicTypeEnum<'ctx>>,
    result: Option<Kind>,
) -> FunctionType<'ctx> {
    let parameters: Vec<BasicMetadataTypeEnum> = parameters.map(Into::into).collect();
    match result {
        Some(kind) => unit.register_type(kind).fn_type(&parameters, false),
        None => unit.context.void_type().fn_type(&parameters, false),
    }
}

/// See [`jaot_abi::calls`]. As plain bytes it costs LLVM nothing, and the arguments stay in their registers.
fn add_entry_check<'ctx>(unit: &Unit<'ctx>, llvm: FunctionValue<'ctx>) {
    // Its call gets a relocation once the function has been cut out.
    let check = (Glue::of(unit.processor).entry_check)();
    let (before, first) = check.bytes.split_at(check.entry as usize);
    raw::surround_entry(llvm, unit.context.const_string(before, false), unit.context.const_string(first, false));
}

struct Lowering<'a, 'ctx> {
    unit: &'a mut Unit<'ctx>,
    function: &'a Function,
    llvm: FunctionValue<'ctx>,
    number: usize,
    machine: Machine,
    roots: Roots,
    /// The address of each slot in the root array. Made once, in the entry block, none ever needs a `phi`.
    slots: Vec<PointerValue<'ctx>>,
    blocks: FxHashMap<Block, BasicBlock<'ctx>>,
    /// A truth value may be an `i1` here.
    values: Vec<Option<BasicValueEnum<'ctx>>>,
    /// A variable for each reference that has a slot but is not resident; LLVM turns these back into registers.
    movable: FxHashMap<Value, PointerValue<'ctx>>,
    phis: FxHashMap<Value, PhiValue<'ctx>>,
    /// The instruction being lowered, and where its exceptions go.
    current: Value,
    handler: Option<BasicBlock<'ctx>>,
    sites: Vec<Safepoint>,
}

impl<'ctx> Lowering<'_, 'ctx> {
    fn ir(&self) -> &Builder<'ctx> {
        &self.unit.builder
    }

    fn prepare(&mut self, order: &Order) -> Result<()> {
        let function = self.function;
        for &block in &order.blocks[1..] {
            self.ir().position_at_end(self.blocks[&block]);
            for &parameter in &function[block].parameters {
                let phi = self.ir().build_phi(self.unit.register_type(function.kind(parameter)), "")?;
                self.phis.insert(parameter, phi);
            }
        }
        self.ir().position_at_end(self.blocks[&Function::ENTRY]);
        let mut movable: Vec<Value> =
            self.roots.homes.iter().filter(|(_, it)| !it.is_resident).map(|(&it, _)| it).collect();
        movable.sort_unstable();
        for value in movable {
            self.movable.insert(value, self.unit.builder.build_alloca(self.unit.pointer, "")?);
        }
        if self.roots.slot_count > 0 {
            let array = self.ir().build_alloca(self.unit.pointer.array_type(self.roots.slot_count), "roots")?;
            self.slots = (0..self.roots.slot_count).map(|slot| self.offset(array, slot * 8)).collect::<Result<_>>()?;
            self.report_root_array(array)?;
        }
        Ok(())
    }

    fn lower_block(&mut self, block: Block) -> Result<()> {
        let data = &self.function[block];
        self.ir().position_at_end(self.blocks[&block]);
        if block == Function::ENTRY {
            let parameters = calls::spread(self.machine.processor, self.function, &data.parameters);
            for (parameter, received) in parameters.zip(self.llvm.get_params()) {
                parameter.map(|parameter| self.define(parameter, received)).transpose()?;
            }
        } else {
            data.parameters.iter().try_for_each(|&it| self.define(it, self.phis[&it].as_basic_value()))?;
        }
        for (position, &value) in data.instructions.iter().enumerate() {
            self.current = value;
            self.handler = match data.exit {
                Exit::Catch([_, unwind]) if position + 1 == data.instructions.len() => Some(self.blocks[&unwind]),
                _ => None,
            };
            if let Some(result) = self.lower_instruction()? {
                self.define(value, result)?;
            }
        }
        self.lower_exit(&data.exit)
    }

    fn lower_instruction(&mut self) -> Result<Option<BasicValueEnum<'ctx>>> {
        let instruction = &self.function[self.current];
        let (op, arguments) = (instruction.op, &instruction.arguments[..]);
        Ok(Some(match op {
            Op::Arithmetic(operator) => self.arithmetic(operator, arguments[0], arguments[1])?,
            Op::Negate => self.negate(arguments[0])?,
            Op::Convert(storage) => self.convert(arguments[0], storage)?,
            Op::Compare { unordered } => self.compare(arguments[0], arguments[1], unordered)?.into(),
            Op::Test(predicate) => self.test(predicate, arguments[0], arguments[1])?.into(),
            Op::Builtin(builtin) => self.builtin(builtin, arguments)?,
            Op::Select => {
                let (condition, yes, no) =
                    (self.get_condition(arguments[0])?, self.get(arguments[1])?, self.get(arguments[2])?);
                self.ir().build_select(condition, yes, no, "")?
            }

            Op::Length => self.length(arguments[0])?.into(),
            Op::ClassOf => self.class_of(arguments[0])?,
            Op::Address(access) => self.address(access, arguments).and_then(|it| self.to_number(it))?.into(),

            Op::Load(access) => self.load(access, arguments)?,
            Op::Store(access) => return self.store(access, arguments).map(|()| None),
            Op::CompareExchange(access) | Op::Exchange(access) | Op::FetchAdd(access) => {
                self.update(op, access, arguments)?
            }
            Op::Prefetch(distance) => return self.prefetch(arguments[0], distance).map(|()| None),
            Op::Fence(order) => return self.fence(order).map(|()| None),
            Op::Publish => return self.publish().map(|()| None),
            // Being an argument has kept it live up to here.
            Op::KeepAlive => return Ok(None),

            Op::Check { expected, failure } => return self.check(expected, failure, arguments).map(|()| None),
            Op::Poll => return self.poll().map(|()| None),
            Op::Call(callee) => return self.call(callee, arguments, instruction.kind),
            Op::Helper(helper) => {
                return self.get_all(arguments).and_then(|it| self.helper(helper, &it, instruction.kind));
            }
            Op::Leaf(name) | Op::Pure(name) => {
                let arguments = self.get_all(arguments)?;
                self.leaf(name, &arguments, self.function.kind(self.current), op.is_pure())?
            }
            Op::Move => return self.move_bytes(arguments).map(|()| None),
            _ => unreachable!("expansion leaves no {op:?} in a block"),
        }))
    }

    fn lower_exit(&mut self, exit: &Exit) -> Result<()> {
        match *exit {
            Exit::Jump(target, ref arguments) => {
                for (parameter, &argument) in self.function[target].parameters.iter().zip(arguments) {
                    let incoming = self.get(argument)?;
                    self.phis[parameter].add_incoming(&[(&incoming, self.here())]);
                }
                self.ir().build_unconditional_branch(self.blocks[&target])?;
            }
            Exit::Branch { condition, targets, chance } => {
                let condition = self.get_condition(condition)?;
                self.branch(condition, targets.map(|target| self.blocks[&target]), chance.map(Odds::from))?;
            }
            Exit::Switch { key, ref cases, ref targets, .. } => {
                let key = self.get_int(key)?;
                let case = |&(key, target): &(i32, u32)| (self.int(key), self.blocks[&targets[target as usize]]);
                self.ir().build_switch(key, self.blocks[&targets[0]], &cases.iter().map(case).collect::<Vec<_>>())?;
            }
            Exit::Catch([normal, _]) => drop(self.ir().build_unconditional_branch(self.blocks[&normal])?),
            Exit::Return(value) => {
                let value = value.map(|value| self.get(value)).transpose()?;
                self.ir().build_return(value.as_ref().map(|value| value as &dyn BasicValue))?;
            }
            Exit::Unreachable => drop(self.ir().build_unreachable()?),
        }
        Ok(())
    }

    fn define(&mut self, value: Value, result: BasicValueEnum<'ctx>) -> Result<()> {
        self.values[value.index()] = Some(result);
        match (self.roots.homes.get(&value).copied(), self.movable.get(&value)) {
            (_, Some(&variable)) => drop(self.ir().build_store(variable, result)?),
            (Some(home), None) => drop(self.write(self.slots[home.slot as usize], result, Some(Region::Roots))?),
            (None, None) => {}
        }
        Ok(())
    }

    fn get(&mut self, value: Value) -> Result<BasicValueEnum<'ctx>> {
        if let Some(constant) = self.function.constant(value) {
            return self.constant(constant);
        }
        if let Some(&variable) = self.movable.get(&value) {
            return Ok(self.ir().build_load(self.unit.pointer, variable, "")?);
        }
        if let Some(home) = self.roots.homes.get(&value) {
            return self.read(self.unit.pointer, self.slots[home.slot as usize], Some(Region::Roots));
        }
        Ok(match self.values[value.index()].expect("a definition dominates its uses") {
            BasicValueEnum::IntValue(bit) if is_bit(bit) => {
                self.ir().build_int_z_extend(bit, self.unit.int, "")?.into()
            }
            other => other,
        })
    }

    fn get_all(&mut self, values: &[Value]) -> Result<Vec<BasicValueEnum<'ctx>>> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn get_int(&mut self, value: Value) -> Result<IntValue<'ctx>> {
        Ok(self.get(value)?.into_int_value())
    }

    fn get_pointer(&mut self, value: Value) -> Result<PointerValue<'ctx>> {
        Ok(self.get(value)?.into_pointer_value())
    }

    fn get_condition(&mut self, value: Value) -> Result<IntValue<'ctx>> {
        match self.values[value.index()] {
            Some(BasicValueEnum::IntValue(bit)) if is_bit(bit) => Ok(bit),
            _ => self.get_int(value).and_then(|int| self.is_nonzero(int)),
        }
    }

    fn is_nonzero(&self, int: IntValue<'ctx>) -> Result<IntValue<'ctx>> {
        Ok(self.ir().build_int_compare(IntPredicate::NE, int, int.get_type().const_zero(), "")?)
    }

    fn constant(&mut self, constant: Const) -> Result<BasicValueEnum<'ctx>> {
        let register_type = self.unit.register_type(constant.kind());
        Ok(match constant {
            Const::Int(int) => self.int(int).into(),
            Const::Long(long) => self.long(long).into(),
            Const::Float(bits) => self.ir().build_bit_cast(self.int(bits as i32), register_type, "")?,
            Const::Double(bits) => self.ir().build_bit_cast(self.long(bits as i64), register_type, "")?,
            Const::Null => self.unit.pointer.const_null().into(),
            Const::Symbol(symbol) if constant.kind() == Kind::Reference => self.unit.symbol(symbol).into(),
            Const::Symbol(symbol) => self.number_of(symbol).into(),
        })
    }

    /// The value of an absolute symbol.
    fn number_of(&mut self, symbol: Symbol) -> IntValue<'ctx> {
        self.unit.symbol(symbol).const_to_int(self.unit.int)
    }

    fn int(&self, int: i32) -> IntValue<'ctx> {
        self.unit.int.const_int((int as u32).into(), false)
    }

    fn long(&self, long: i64) -> IntValue<'ctx> {
        self.unit.long.const_int(long as u64, false)
    }

    fn here(&self) -> BasicBlock<'ctx> {
        self.ir().get_insert_block().expect("the builder is in a block")
    }

    fn new_block(&self) -> BasicBlock<'ctx> {
        self.unit.context.insert_basic_block_after(self.here(), "")
    }

    fn branch(&self, condition: IntValue<'ctx>, [yes, no]: [BasicBlock<'ctx>; 2], odds: Option<Odds>) -> Result<()> {
        let branch = self.ir().build_conditional_branch(condition, yes, no)?;
        if let Some(Odds(weights)) = odds {
            let context = self.unit.context;
            let [yes, no] = weights.map(|weight| self.int(weight).into());
            let node = context.metadata_node(&[context.metadata_string("branch_weights").into(), yes, no]);
            branch.set_metadata(node, context.get_kind_id("prof"))?;
        }
        Ok(())
    }
}

/// The weights of a branch's two targets.
#[derive(Clone, Copy)]
struct Odds([i32; 2]);

impl Odds {
    const ALWAYS: Self = Self([1 << 20, 1]);
    const NEVER: Self = Self([1, 1 << 20]);
}

impl From<Chance> for Odds {
    fn from(chance: Chance) -> Self {
        // A chance cannot say "never", so the least of them stands for that.
        match chance.odds() {
            [1, _] => Self::NEVER,
            [_, 1] => Self::ALWAYS,
            odds => Self(odds),
        }
    }
}

fn is_bit(int: IntValue) -> bool {
    int.get_type().get_bit_width() == 1
}
