//! The baseline code generator: from SSA form to x86-64 in one pass, for code that has no hot loop.
//!
//! Most of a program calls, loads and tests. No register survives a call, so LLVM's analyses find little there, and
//! cost a hundred times as much as this does. It aims at small code instead: it allocates and locks through
//! [routines](jaot_abi::calls::routine), lets the processor find null pointers, and never tests for exceptions.
//!
//! It knows the common operations on integers and references, and leaves any function with others to LLVM.

mod arithmetic;
mod assembler;
mod calls;
mod conditions;
mod control;
mod dispatchers;
mod layout;
mod lifetimes;
mod machine_code;
mod memory;
mod registers;
mod x86;

use assembler::{Assembler, Label};
use calls::{ARGUMENTS, Site};
use control::Edges;
pub use dispatchers::dispatcher;
use fixedbitset::FixedBitSet;
use jaot_abi::calls::routine;
use jaot_classfile::{Kind, Storage};
use lifetimes::{Lifetimes, Slots};
pub use machine_code::{CallSite, MachineCode, Relocation};
use registers::Registers;

use jaot_ir::{Builtin, FrameId, Function, Location, Op, Order, Value};

/// Whether [`compile`] knows all that the function does.
pub fn supports(function: &Function) -> bool {
    let is_float = |&value: &Value| matches!(function[value].kind, Some(Kind::Float | Kind::Double));
    let is_known = |&value: &Value| match function[value].op {
        Op::Builtin(builtin) => matches!(builtin, Builtin::Minimum | Builtin::Maximum | Builtin::Absolute),
        Op::Store(access) | Op::CompareExchange(access) | Op::Exchange(access) => {
            (access.location, access.storage) != (Location::Raw, Storage::Reference)
        }
        _ => function[value].arguments.len() <= ARGUMENTS.len(),
    };
    let has_floats = |value: &Value| is_float(value) || function[*value].arguments.iter().any(is_float);
    function[Function::ENTRY].parameters.len() <= ARGUMENTS.len()
        && function.blocks.iter().all(|block| {
            block.instructions.iter().all(|value| is_known(value) && !has_floats(value))
                && !block.parameters.iter().chain(block.exit.operands()).any(is_float)
        })
}

pub fn compile(function: &Function) -> MachineCode {
    let order = Order::new(function);
    let mut lifetimes = Lifetimes::new(function, &order);
    loop {
        let mut generator = Generator::new(function, &order, &lifetimes);
        generator.generate();
        if generator.crowded_out.is_empty() {
            return generator.finish();
        }
        // Each round has more values in the frame and so fewer that need registers. A second is rare.
        let crowded_out = generator.crowded_out;
        lifetimes.residents.extend(crowded_out.into_iter().map(Value::index));
    }
}

struct Generator<'a> {
    function: &'a Function,
    order: &'a Order,
    lifetimes: &'a Lifetimes<'a>,
    slots: Slots,
    has_frame: bool,
    code: Assembler,
    sites: Vec<Site>,
    edges: Edges,
    registers: Registers,
    /// The values that lost their only register. The code is wrong unless there are none.
    crowded_out: Vec<Value>,

    /// The instruction being generated, and the values that are live after it, less its own.
    current: Value,
    live: FixedBitSet,
    /// Where its exceptions go.
    handler: Option<Label>,
    /// The rest of its block.
    upcoming: &'a [Value],
    /// A null check that is left to the current instruction's access to memory.
    pending_null_check: Option<FrameId>,
}

impl<'a> Generator<'a> {
    fn new(function: &'a Function, order: &'a Order, lifetimes: &'a Lifetimes) -> Self {
        let slots = lifetimes.assign_slots();
        let needs_frame = |op: Op| op.is_safepoint() || lifetimes::clobbers_registers(op);
        Self {
            function,
            order,
            lifetimes,
            has_frame: slots.frame_size > 0 || function.instructions().any(|it| needs_frame(it.op)),
            slots,
            code: Assembler::new(function.blocks.len()),
            sites: Vec::new(),
            edges: Edges::new(function, order),
            registers: Registers::default(),
            crowded_out: Vec::new(),
            current: Value::from_index(0),
            live: FixedBitSet::new(),
            handler: None,
            upcoming: &[],
            pending_null_check: None,
        }
    }

    fn instruction(&mut self) {
        let instruction = &self.function[self.current];
        let (op, arguments) = (instruction.op, &instruction.arguments[..]);
        match op {
            Op::Parameter | Op::Const(_) | Op::Address(_) => unreachable!("{op:?} is in a block"),
            Op::Arithmetic(operator) => self.arithmetic(operator, arguments[0], arguments[1]),
            Op::Negate => self.negate(arguments[0]),
            Op::Convert(storage) => self.convert(arguments[0], storage),
            Op::Compare { .. } => self.compare(arguments[0], arguments[1]),
            Op::Builtin(builtin) => self.builtin(builtin, arguments),
            Op::Test(_) | Op::InstanceOf { .. } | Op::Storable => self.truth_value(),

            Op::Length => self.length(arguments[0]),
            Op::ClassOf => self.class_of(arguments[0]),
            Op::VtableEntry { slot, .. } => self.vtable_entry(arguments[0], slot),
            Op::InterfaceEntry { slot, method } => self.interface_entry(arguments[0], method.class, slot),

            Op::Load(access) => self.load(access, arguments),
            Op::Store(access) => self.store(access, arguments),
            Op::CompareExchange(access) | Op::Exchange(access) | Op::FetchAdd(access) => {
                self.update(op, access, arguments);
            }
            Op::Fence(order) => self.fence(order),
            // The processor keeps stores in order, and being an argument has kept the object live up to here.
            Op::Publish | Op::KeepAlive => {}

            Op::New { class, .. } => self.new_instance(class),
            Op::NewArray(element) => self.new_array(element, arguments[0], arguments[1]),
            Op::Mirror => self.mirror(arguments[0]),
            Op::Initialize(class) => self.initialize(class),
            Op::RegisterFinalizer => self.object_routine(routine::REGISTER_FINALIZER, arguments[0]),
            Op::MonitorEnter => self.object_routine(routine::MONITOR_ENTER, arguments[0]),
            Op::MonitorExit => self.object_routine(routine::MONITOR_EXIT, arguments[0]),

            Op::Check { expected, failure } => self.check(expected, failure, arguments),
            Op::Poll => self.poll(),
            Op::Link(cell) => self.link(cell),
            Op::Appendix(cell) => self.appendix(cell),
            Op::Call(callee) => self.call(callee, arguments),
            Op::Helper(helper) => self.helper(helper, arguments),
            Op::Leaf(name) | Op::Pure(name) => self.leaf(name, arguments),
            Op::Move => self.move_bytes(arguments),
        }
    }

    fn finish(self) -> MachineCode {
        let kept = self.sites.iter().filter_map(|site| site.handler);
        let assembled = self.code.finish(layout::arrange(self.function, self.order, &self.edges.cold), kept);
        let sites = self.sites.into_iter().map(|site| site.place(&assembled)).collect();
        let entry = assembled.offset(Function::ENTRY.into());
        MachineCode { entry, ..assembled.code }.with_sites(self.function, sites)
    }
}
