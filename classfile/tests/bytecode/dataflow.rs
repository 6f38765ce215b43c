use jaot_classfile::Instruction::*;
use jaot_classfile::flow::{Liveness, has_balanced_monitors};
use jaot_classfile::writer::Assembler;
use jaot_classfile::{InvokeKind, StackOp};

use super::{OBJECT, aload, astore, if_zero, labels, parse, with_method};

const TWO_OBJECTS: &str = "(Ljava/lang/Object;Ljava/lang/Object;)V";

fn call<'c, 'p>(code: &'c mut Assembler<'p>) -> &'c mut Assembler<'p> {
    code.invoke(InvokeKind::Static, "Other", "work", "()V")
}

fn is_balanced(body: impl FnOnce(&mut Assembler)) -> bool {
    let class = parse(with_method(TWO_OBJECTS, body));
    has_balanced_monitors(class.methods[0].code.as_ref().unwrap(), &class.pool)
}

/// A synchronized block on local 0, with a handler for this class.
fn is_block_balanced(caught: Option<&str>, body: impl FnOnce(&mut Assembler)) -> bool {
    is_balanced(|code| {
        let [start, end, handler] = labels(code);
        code.emit(aload(0)).emit(Stack(StackOp::Dup)).emit(astore(1)).emit(MonitorEnter);
        body(call(code.bind(start)));
        code.emit(aload(1)).emit(MonitorExit).bind(end).emit(Return(None));
        code.bind(handler).emit(aload(1)).emit(MonitorExit).emit(Throw).catch(start, end, handler, caught);
    })
}

#[test]
fn a_monitor_must_be_exited_whatever_is_thrown() {
    let caught = [None, Some("java/lang/Throwable"), Some("java/lang/Exception")];
    assert_eq!(caught.map(|caught| is_block_balanced(caught, |_| ())), [true, true, false]);
}

#[test]
fn the_object_that_is_exited_must_be_the_one_that_was_entered() {
    assert!(is_block_balanced(None, |code| _ = code.emit(aload(0)).with_class(CheckCast, OBJECT).emit(astore(1))));
    assert!(!is_block_balanced(None, |code| _ = code.emit(Null).emit(astore(1))));
    assert!(!is_block_balanced(None, |code| {
        let [join] = labels(code);
        code.emit(Int(0)).jump(if_zero, join).emit(Null).emit(astore(1)).bind(join);
    }));
}

#[test]
fn every_path_must_exit_what_it_enters() {
    assert!(!is_balanced(|code| _ = code.emit(aload(0)).emit(MonitorEnter).emit(Return(None))));
    assert!(!is_balanced(|code| _ = code.emit(aload(0)).emit(MonitorExit).emit(Return(None))));
    assert!(!is_block_balanced(None, |code| {
        let [again] = labels(code);
        code.bind(again).emit(aload(0)).emit(MonitorEnter).emit(Int(0)).jump(if_zero, again);
    }));
}

/// The dead locals at each instruction.
fn dead(body: impl FnOnce(&mut Assembler)) -> Vec<Vec<usize>> {
    let code = parse(with_method(TWO_OBJECTS, body)).methods[0].code.as_ref().unwrap();
    let liveness = Liveness::new(code).unwrap();
    code.instructions().map(|instruction| liveness.dead_at(instruction.unwrap().0).collect()).collect()
}

#[test]
fn a_local_is_live_from_a_store_to_the_last_load_of_it() {
    let dead = dead(|code| {
        let [again] = labels(code);
        code.bind(again).emit(aload(0)).emit(astore(1)).emit(aload(1)).emit(Stack(StackOp::Pop)).jump(Goto, again);
    });
    assert_eq!(dead, [&[1][..], &[1], &[], &[1], &[1]]);
}

#[test]
fn what_a_handler_loads_is_live_in_all_that_it_covers() {
    let dead = dead(|code| {
        let [start, end, handler] = labels(code);
        call(code.bind(start)).emit(Null).emit(astore(0)).bind(end).emit(Return(None));
        code.bind(handler).emit(aload(0)).emit(Throw).catch(start, end, handler, None);
    });
    assert_eq!(dead, [&[1][..], &[1], &[1], &[0, 1], &[1], &[0, 1]]);
}
