//! What the back end makes of small functions, where running them could not show it.

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, Register};
use jaot_abi::calls::{Helper, routine};
use jaot_abi::processor::Processor;
use jaot_abi::thread::ALLOCATION_STEP;
use jaot_classfile::{Kind, Operator};
use jaot_codegen::{Error, MachineCode, compile};
use jaot_ir::{
    Block, Callee, Chance, ClassId, Const, Exit, Function, Lookup, MethodName, Op, Predicate, Symbol, Value,
};

const CLASS: ClassId = ClassId::new("Sample");
const METHOD: MethodName = MethodName { class: CLASS, index: 0, name: "sample" };
const CALL: Op = Op::Call(Callee::Direct(Symbol::Method(METHOD)));

fn function(is_hot: bool, parameter: Kind) -> (Function, Value) {
    let mut function = Function { is_hot, ..Function::new(METHOD, Some(parameter)) };
    let parameter = function.add_parameter(Function::ENTRY, parameter);
    (function, parameter)
}

fn append(function: &mut Function, block: Block, op: Op, arguments: &[Value], kind: Option<Kind>) -> Value {
    let value = function.add_value(op, arguments, kind);
    function[block].instructions.push(value);
    value
}

fn branch(function: &mut Function, block: Block, condition: Value, chance: f64) -> [Block; 2] {
    let targets = [(); 2].map(|()| function.add_block());
    function[block].exit = Exit::Branch { condition, targets, chance: Some(Chance::of(chance)) };
    targets
}

/// The instructions from the entry to the first return.
fn straight_path(code: &MachineCode) -> Vec<Instruction> {
    let decoder = Decoder::with_ip(64, &code.bytes[code.entry as usize..], code.entry.into(), DecoderOptions::NONE);
    decoder.into_iter().take_while(|it| it.flow_control() != FlowControl::Return).collect()
}

fn count(path: &[Instruction], flow: FlowControl) -> usize {
    path.iter().filter(|it| it.flow_control() == flow).count()
}

fn touches_frame(instruction: &Instruction) -> bool {
    instruction.memory_base() == Register::RBP
}

#[test]
fn only_hot_code_allocates_locks_and_dispatches_inline() {
    let lookup = Lookup::Interface { named: CLASS, declaring: CLASS, slot: 0 };
    let shared = [Symbol::Runtime(routine::NEW), Symbol::Runtime(routine::MONITOR_ENTER), Symbol::Dispatcher(lookup)];
    for is_hot in [false, true] {
        let (mut function, object) = function(is_hot, Kind::Reference);
        let new =
            append(&mut function, Function::ENTRY, Op::New { class: CLASS, size: 16 }, &[], Some(Kind::Reference));
        append(&mut function, Function::ENTRY, Op::MonitorEnter, &[object], None);
        append(&mut function, Function::ENTRY, Op::Call(Callee::Selected(METHOD, lookup)), &[object], None);
        function[Function::ENTRY].exit = Exit::Return(Some(new));

        let code = compile(function, Processor::X86_64).unwrap();
        assert_eq!(shared.map(|symbol| code.symbols.contains(&symbol)), [!is_hot; 3]);
        assert_eq!(code.symbols.contains(&Symbol::Helper(Helper::New as u8)), is_hot);
        let path = straight_path(&code);
        assert_eq!(count(&path, FlowControl::Call), if is_hot { 0 } else { shared.len() });
        assert_eq!(count(&path, FlowControl::IndirectCall), 1, "the site has a branch of its own");
        let fetched = path.iter().find(|it| it.mnemonic() == Mnemonic::Prefetcht1);
        assert_eq!(fetched.map(Instruction::memory_displacement32), is_hot.then_some(ALLOCATION_STEP));
    }
}

/// Counts up to its parameter, and calls in this share of the rounds.
fn counting_loop(chance_of_call: f64) -> MachineCode {
    let (mut function, limit) = function(true, Kind::Int);
    let [zero, one] = [0, 1].map(|int| function.add_constant(Const::Int(int)));
    let [header, latch] = [(); 2].map(|()| function.add_block());
    let counter = function.add_parameter(header, Kind::Int);
    function[Function::ENTRY].exit = Exit::Jump(header, vec![zero]);

    append(&mut function, header, Op::Poll, &[], None);
    let goes_on = append(&mut function, header, Op::Test(Predicate::Less), &[counter, limit], Some(Kind::Int));
    let [body, done] = branch(&mut function, header, goes_on, 0.99);
    function[done].exit = Exit::Return(Some(counter));
    let [calling, quiet] = branch(&mut function, body, counter, chance_of_call);
    append(&mut function, calling, CALL, &[], None);
    [calling, quiet].into_iter().for_each(|block| function[block].exit = Exit::Jump(latch, Vec::new()));
    let next = append(&mut function, latch, Op::Arithmetic(Operator::Add), &[counter, one], Some(Kind::Int));
    function[latch].exit = Exit::Jump(header, vec![next]);
    compile(function, Processor::X86_64).unwrap()
}

#[test]
fn a_rare_call_costs_a_loop_nothing() {
    let path = straight_path(&counting_loop(0.001));
    let back = path.iter().rfind(|it| (path[0].ip()..it.ip()).contains(&it.near_branch_target())).expect("it loops");
    let round: Vec<_> = path.iter().filter(|it| it.ip() >= back.near_branch_target()).copied().collect();
    assert_eq!(back.flow_control(), FlowControl::ConditionalBranch, "the loop is rotated");
    assert_eq!(back.near_branch_target() % 16, 0);
    assert_eq!([FlowControl::Call, FlowControl::UnconditionalBranch].map(|flow| count(&round, flow)), [0, 0]);
    assert!(!round.iter().any(touches_frame));

    let path = straight_path(&counting_loop(0.999));
    assert!(count(&path, FlowControl::Call) == 1 && path.iter().any(touches_frame));
}

#[test]
fn too_many_live_values_are_an_error() {
    const COUNT: usize = 3_000;
    let (mut function, parameter) = function(false, Kind::Int);
    let negate = |_| append(&mut function, Function::ENTRY, Op::Negate, &[parameter], Some(Kind::Int));
    let (values, mut block): (Vec<_>, _) = ((0..COUNT).map(negate).collect(), Function::ENTRY);
    for _ in 0..COUNT {
        let next = function.add_block();
        function[block].exit = Exit::Jump(next, Vec::new());
        block = next;
    }
    append(&mut function, block, CALL, &values, None);
    assert_eq!(compile(function, Processor::X86_64).err(), Some(Error::TooManyLiveValues));
}
