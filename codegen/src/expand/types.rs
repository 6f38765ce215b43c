//! Questions that a [class record](jaot_abi::record) answers: type tests and method lookup.

use std::mem::offset_of;

use jaot_abi::calls::{Entry, Helper, leaf};
use jaot_abi::record::{ClassRecord, DISPLAY_LENGTH, Secondary, VTABLE_OFFSET};
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Callee, Chance, ClassId, Lookup, Op, Predicate, TypeTest, Value, Where};

use super::builder::{Answers, Builder};

const OBJECT_ARRAY: ClassId = ClassId::new("[Ljava/lang/Object;");

/// How many of the answers that null would give are taken to be for null.
const NULL_SHARE: f64 = 0.25;

/// Remembers the last look into a secondary table. An interface call tests its receiver, and then looks there again.
#[derive(Default)]
pub struct Tables(Option<Look>);

struct Look {
    object: Value,
    supertype: ClassId,
    secondary: Value,
}

impl Tables {
    /// Must be called wherever control may not have come through the last look.
    pub fn forget(&mut self) {
        self.0 = None;
    }

    pub fn interface_entry(&self, builder: &mut Builder, class: Value, interface: ClassId, slot: u32) -> Value {
        let source = &builder.function[class];
        let is_same = |look: &&Look| {
            source.op == Op::ClassOf && (source.arguments[0], interface) == (look.object, look.supertype)
        };
        let secondary = self.0.as_ref().filter(is_same).map(|look| look.secondary).unwrap_or_else(|| {
            let interface = builder.class(interface);
            builder.secondary(class, interface)
        });
        builder.method_in(secondary, slot)
    }
}

/// Builds a type test as a tree of branches. `chance` is that of a true answer.
pub fn answers(
    builder: &mut Builder,
    tables: &mut Tables,
    test: Value,
    chance: Option<Chance>,
    is_inline: bool,
) -> Answers {
    let (op, arguments) = (builder.function[test].op, builder.function[test].arguments.clone());
    let mut tree = Tree { builder, answers: Answers::new(), chance };
    let last = match op {
        Op::InstanceOf { test, if_null } => {
            if_null.into_iter().for_each(|answer| tree.answer_for_null(arguments[0], answer));
            let (answer, secondary) = tree.instance_of(arguments[0], test, is_inline);
            if let Some(secondary) = secondary.filter(|_| if_null.is_none()) {
                tables.0 = Some(Look { object: arguments[0], supertype: test.class, secondary });
            }
            answer
        }
        Op::Storable => tree.storable(arguments[0], arguments[1]),
        _ => tree.is_subtype(arguments[0], arguments[1]),
    };
    tree.answers.push((tree.builder.block, last));
    tree.answers
}

/// Each method adds the answers that it finds early, and gives the one for the case that is left.
struct Tree<'b, 'f> {
    builder: &'b mut Builder<'f>,
    answers: Answers,
    chance: Option<Chance>,
}

impl Tree<'_, '_> {
    /// `share` is the part of all such answers that is thought to be found here.
    fn answer_if(&mut self, condition: Value, answer: bool, share: f64) {
        let [yes, no] = self.chance.map_or([1, 1], Chance::odds).map(f64::from);
        let chance = Chance::of(share * if answer { yes } else { no } / (yes + no));
        let block = self.builder.branch_off(condition, Some(chance));
        self.answers.push((block, self.builder.int(answer.into())));
    }

    fn answer_for_null(&mut self, object: Value, answer: bool) {
        let is_null = self.builder.is_zero(object);
        self.answer_if(is_null, answer, NULL_SHARE);
    }

    fn yes_if_equal(&mut self, candidate: Value, target: Value, share: f64) {
        let is_found = self.builder.equal(candidate, target);
        self.answer_if(is_found, true, share);
    }

    /// Also gives the place in the secondary table, if it has looked there.
    fn instance_of(&mut self, object: Value, test: TypeTest, is_inline: bool) -> (Value, Option<Value>) {
        let (class, target) = (self.builder.class_of(object), self.builder.class(test.class));
        let (candidate, secondary) = match test.look {
            Where::Identity => (class, None),
            Where::Display(depth) => (self.builder.ancestor(class, depth as usize), None),
            Where::Secondaries => {
                let secondary = self.builder.secondary(class, target);
                (self.builder.listed_in(secondary), Some(secondary))
            }
            Where::Components if test.class == OBJECT_ARRAY => {
                let (zero, component) = (self.builder.int(0), self.builder.component(class));
                return (self.builder.compute(Op::Test(Predicate::Below), &[zero, component], Kind::Int), None);
            }
            Where::Components => {
                if is_inline {
                    self.yes_if_equal(class, target, 0.9);
                    self.no_unless_array(class);
                }
                return (self.builder.ask_runtime(class, target), None);
            }
        };
        (self.builder.equal(candidate, target), secondary)
    }

    fn storable(&mut self, array: Value, element: Value) -> Value {
        if self.builder.function[element].known.may_be_null() {
            self.answer_for_null(element, true);
        }
        let array_class = self.builder.class_of(array);
        let (component, object) = (self.builder.component(array_class), self.builder.class(ClassId::OBJECT));
        self.yes_if_equal(component, object, 0.5);
        let class = self.builder.class_of(element);
        self.is_subtype(class, component)
    }

    /// The display and the secondary table hold only supertypes, so it does no harm to look in the wrong one. Between
    /// them they hold every supertype that is not an array of references.
    fn is_subtype(&mut self, class: Value, target: Value) -> Value {
        const _: () = assert!(DISPLAY_LENGTH.is_power_of_two());
        self.yes_if_equal(class, target, 0.5);
        let depth = self.builder.read_record(Storage::Char, target, offset_of!(ClassRecord, depth));
        let index = self.builder.apply(Operator::And, depth, DISPLAY_LENGTH as u32 - 1);
        let offset = self.builder.apply(Operator::Shl, index, size_of::<u32>().ilog2());
        let shifted = self.builder.arithmetic(Operator::Add, offset, class);
        let ancestor = self.builder.ancestor(shifted, 0);
        self.yes_if_equal(ancestor, target, 0.7);
        let secondary = self.builder.secondary(class, target);
        let listed = self.builder.listed_in(secondary);
        self.yes_if_equal(listed, target, 0.97);
        self.no_unless_array(target);
        self.builder.ask_runtime(class, target)
    }

    /// Arrays of primitives do not count.
    fn no_unless_array(&mut self, class: Value) {
        let component = self.builder.component(class);
        let has_none = self.builder.is_zero(component);
        let block = self.builder.branch_off(has_none, Some(Chance::usually(true)));
        self.answers.push((block, self.builder.int(0)));
    }
}

impl Builder<'_> {
    fn ask_runtime(&mut self, class: Value, target: Value) -> Value {
        self.compute(Op::Pure(leaf::IS_SUBTYPE), &[class, target], Kind::Int)
    }

    fn ancestor(&mut self, class: Value, depth: usize) -> Value {
        self.read_record(Storage::Int, class, offset_of!(ClassRecord, display) + size_of::<u32>() * depth)
    }

    fn component(&mut self, class: Value) -> Value {
        self.read_record(Storage::Int, class, offset_of!(ClassRecord, component))
    }

    /// The address at which `class` would list `target`: see [`jaot_abi::record::secondary_offset`].
    fn secondary(&mut self, class: Value, target: Value) -> Value {
        let target = self.convert(target, Storage::Long);
        let seed = self.read_record(Storage::Long, class, offset_of!(ClassRecord, secondary_seed));
        let product = self.arithmetic(Operator::Mul, seed, target);
        let high = self.apply(Operator::Ushr, product, u32::BITS);
        let hash = self.convert(high, Storage::Int);
        let mask = self.read_record(Storage::Int, class, offset_of!(ClassRecord, secondary_mask));
        let offset = self.arithmetic(Operator::And, hash, mask);
        let table = self.read_record(Storage::Int, class, offset_of!(ClassRecord, secondaries));
        self.arithmetic(Operator::Add, offset, table)
    }

    fn listed_in(&mut self, secondary: Value) -> Value {
        self.read_record(Storage::Int, secondary, offset_of!(Secondary, class))
    }

    fn method_in(&mut self, secondary: Value, slot: u32) -> Value {
        let methods = self.read_record(Storage::Int, secondary, offset_of!(Secondary, methods));
        self.read_record(Storage::Int, methods, size_of::<Entry>() * slot as usize)
    }

    pub fn vtable_entry(&mut self, class: Value, slot: u32) -> Value {
        self.read_record(Storage::Int, class, VTABLE_OFFSET as usize + size_of::<Entry>() * slot as usize)
    }

    /// The receiver is the first argument, and is not null.
    pub fn call_selected(&mut self, lookup: Lookup, arguments: &[Value], result: Option<Kind>) -> Value {
        let class = self.class_of(arguments[0]);
        let entry = match lookup {
            Lookup::Vtable(slot) => self.vtable_entry(class, slot),
            Lookup::Interface { named, declaring, slot } => {
                let interface = self.class(named);
                let mut secondary = self.secondary(class, interface);
                let listed = self.listed_in(secondary);
                let implements = self.equal(listed, interface);
                self.check(implements, true, Helper::ThrowNotImplemented, &[arguments[0], interface]);
                if declaring != named {
                    let interface = self.class(declaring);
                    secondary = self.secondary(class, interface);
                }
                self.method_in(secondary, slot)
            }
        };
        self.emit(Op::Call(Callee::Indirect), &[&[entry], arguments].concat(), result)
    }
}
