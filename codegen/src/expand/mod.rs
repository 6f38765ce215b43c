//! Expansion: turns Java's operations into plain loads, stores, branches and calls, once for every back end.
//!
//! Allocation, locks, initialisation, dispatch and the harder type tests each have two forms. The *inline* form is
//! written here. The *compact* form is the operation as it stands, which a back end makes into a call of a shared
//! [routine](jaot_abi::calls::routine) or [dispatcher](crate::dispatcher). Write barriers, link cells and the other
//! type tests are small enough to have only the inline form.
//!
//! Expansion is the last thing that happens to a function. What it makes holds addresses inside objects and objects
//! without a header, which must not be live at a safepoint, so no pass may move it.

mod builder;
mod constants;
mod division;
mod objects;
mod types;

use builder::{Answers, Builder};
use jaot_abi::calls::{Helper, leaf};
use jaot_classfile::Operator;
use jaot_ir::{Block, Callee, Chance, Exit, Function, Op, Value};
use types::Tables;

use crate::flow::Flow;

/// Expands everything inline, for a back end that has no compact forms and divides by constants well.
pub fn expand(function: &mut Function) {
    let flow = Flow::new(function);
    Expander::new(function, &flow, false).run(&flow, |_| true);
}

/// Leaves the compact forms in the blocks that are not [busy](Flow::is_busy).
pub fn expand_where_busy(function: &mut Function) {
    constants::load_objects(function);
    let (flow, runs_once) = (Flow::new(function), function.method.name == "<clinit>" && !function.is_loop);
    Expander::new(function, &flow, true).run(&flow, |block| !runs_once && flow.is_busy(block));
}

struct Expander<'a> {
    builder: Builder<'a>,
    tables: Tables,
    /// For each value that the function had, what now stands for it.
    replacements: Vec<Value>,
    /// For each of those, its uses.
    uses: Vec<Uses>,
    expands_division: bool,
    is_inline: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Uses {
    None,
    /// It is the condition of one check or branch, which is in this block.
    Condition(Block),
    Other,
}

impl<'a> Expander<'a> {
    fn new(function: &'a mut Function, flow: &Flow, expands_division: bool) -> Self {
        let mut uses = vec![Uses::None; function.values.len()];
        for &block in &flow.order.blocks {
            let mut note = |arguments: &[Value], starts_with_condition: bool| {
                for (index, argument) in arguments.iter().enumerate() {
                    let is_only = starts_with_condition && index == 0 && uses[argument.index()] == Uses::None;
                    uses[argument.index()] = if is_only { Uses::Condition(block) } else { Uses::Other };
                }
            };
            for instruction in function[block].instructions.iter().map(|&value| &function[value]) {
                note(&instruction.arguments, matches!(instruction.op, Op::Check { .. }));
            }
            note(function[block].exit.operands(), matches!(function[block].exit, Exit::Branch { .. }));
        }
        let replacements = (0..function.values.len()).map(Value::from_index).collect();
        let (builder, tables) = (Builder::new(function), Tables::default());
        Self { builder, tables, replacements, uses, expands_division, is_inline: false }
    }

    fn run(mut self, flow: &Flow, is_inline: impl Fn(Block) -> bool) {
        let mut previous = Function::ENTRY;
        for &block in &flow.order.blocks {
            if flow.order.predecessors(block) != [previous] {
                self.tables.forget();
            }
            (self.is_inline, previous) = (is_inline(block), block);
            self.block(block);
        }
    }

    fn block(&mut self, block: Block) {
        let data = &mut self.builder.function[block];
        let (instructions, mut exit) = (std::mem::take(&mut data.instructions), std::mem::take(&mut data.exit));
        data.instructions.reserve(instructions.len());
        self.builder.block = block;
        for (position, &value) in instructions.iter().enumerate() {
            let arguments = &mut self.builder.function[value].arguments;
            arguments.iter_mut().for_each(|argument| *argument = self.replacements[argument.index()]);
            let caught = match exit {
                Exit::Catch(targets) if position + 1 == instructions.len() => Some(targets),
                _ => None,
            };
            self.builder.stand_in_for(value, caught.map(|[_, unwind]| unwind));
            if !self.instruction(value, block) {
                self.builder.keep(value);
            } else if let Some([normal, _]) = caught {
                exit = Exit::Jump(normal, Vec::new());
            }
        }
        exit.operands_mut().iter_mut().for_each(|operand| *operand = self.replacements[operand.index()]);
        match exit {
            Exit::Branch { condition, targets, chance } if self.is_postponed(condition, block) => {
                let answers = self.answers(condition, chance);
                self.builder.branch_on(answers, targets, chance);
            }
            exit => self.builder.finish(exit),
        }
    }

    /// Gives whether it has dealt with the instruction. If not, that stays as it is.
    fn instruction(&mut self, value: Value, block: Block) -> bool {
        let instruction = &self.builder.function[value];
        let (op, arguments) = (instruction.op, instruction.arguments.clone());
        if matches!(op, Op::Call(_)) {
            self.tables.forget();
        }
        let result = match op {
            _ if self.is_postponed(value, block) => None,
            _ if self.is_type_test(value) => {
                let answers = self.answers(value, None);
                Some(self.builder.merge(answers))
            }
            Op::Check { expected, failure } if self.is_postponed(arguments[0], block) => {
                let answers = self.answers(arguments[0], Some(builder::nearly_always(expected)));
                self.builder.check_each(answers, expected, failure, &arguments[1..]);
                None
            }
            Op::VtableEntry { slot, .. } => Some(self.builder.vtable_entry(arguments[0], slot)),
            Op::InterfaceEntry { slot, method } => {
                Some(self.tables.interface_entry(&mut self.builder, arguments[0], method.class, slot))
            }
            Op::Store(access) | Op::CompareExchange(access) | Op::Exchange(access) => {
                self.builder.keep(value);
                self.builder.write_barrier(access, &arguments);
                None
            }
            Op::Link(cell) => Some(self.builder.link(cell)),
            Op::Appendix(cell) => Some(self.builder.appendix(cell)),
            Op::Arithmetic(operator @ (Operator::Div | Operator::Rem)) if self.expands_division => {
                let Some(result) = self.builder.divide_by_constant(operator, arguments[0], arguments[1]) else {
                    return false;
                };
                Some(result)
            }

            _ if !self.is_inline => return false,
            Op::New { class, size } => Some(self.builder.new_instance(class, size)),
            Op::Helper(Helper::New) => Some(self.builder.new_instance_of(arguments[0])),
            Op::NewArray(element) => Some(self.builder.new_array(element, arguments[0], arguments[1])),
            Op::Mirror => Some(self.builder.mirror(arguments[0])),
            Op::Call(Callee::Selected(_, lookup)) => {
                let kind = self.builder.function[value].kind;
                Some(self.builder.call_selected(lookup, &arguments, kind))
            }
            Op::Initialize(class) => {
                self.builder.initialize(class);
                None
            }
            Op::RegisterFinalizer => {
                self.builder.register_finalizer(arguments[0]);
                None
            }
            Op::MonitorEnter | Op::MonitorExit => {
                self.builder.monitor(op == Op::MonitorEnter, arguments[0]);
                None
            }
            _ => return false,
        };
        self.replacements[value.index()] = result.unwrap_or(value);
        true
    }

    /// Whether it is a type test that is to be expanded.
    fn is_type_test(&self, value: Value) -> bool {
        match self.builder.function[value].op {
            Op::InstanceOf { .. } => true,
            Op::Storable | Op::Pure(leaf::IS_SUBTYPE) => self.is_inline,
            _ => false,
        }
    }

    /// A type test that only decides a check or a branch is expanded there, so that each answer leads straight on.
    fn is_postponed(&self, value: Value, block: Block) -> bool {
        self.uses.get(value.index()) == Some(&Uses::Condition(block)) && self.is_type_test(value)
    }

    fn answers(&mut self, test: Value, chance: Option<Chance>) -> Answers {
        types::answers(&mut self.builder, &mut self.tables, test, chance, self.is_inline)
    }
}
