use jaot_classfile::Instruction::*;
use jaot_classfile::flow::ControlFlow;
use jaot_classfile::writer::Assembler;
use jaot_classfile::{Code, Kind, Result, StackOp};

use super::{astore, if_zero, labels, parse, with_method};

fn flow(body: impl FnOnce(&mut Assembler)) -> Result<ControlFlow<'static>> {
    ControlFlow::new(parse(with_method("(I)V", body)).methods[0].code.as_ref().unwrap())
}

/// The first bci of each block, followed by those of its successors and handlers.
fn shape(body: impl FnOnce(&mut Assembler)) -> Vec<Vec<u16>> {
    let blocks = flow(body).unwrap().blocks;
    let starts =
        blocks.iter().map(|block| [block.start()].into_iter().chain(block.edges().map(|(_, to)| blocks[to].start())));
    starts.map(Vec::from_iter).collect()
}

#[test]
fn blocks_are_reachable_and_in_reverse_postorder() {
    let shape = shape(|code| {
        let [body, test] = labels(code);
        code.jump(Goto, test).emit(Nop);
        code.bind(body).emit(Nop);
        code.bind(test).emit(Int(0)).jump(if_zero, body).emit(Return(None));
    });
    assert_eq!(shape, [&[0, 5][..], &[5, 4, 9], &[9], &[4, 5]]);
}

#[test]
fn handlers_cover_whole_blocks_up_to_a_catch_all() {
    let shape = shape(|code| {
        let [start, end, first, all, hidden] = labels(code);
        code.catch(start, end, first, Some("E")).catch(start, end, all, None).catch(start, end, hidden, Some("F"));
        code.emit(Nop).bind(start).emit(Nop).bind(end).emit(Return(None));
        code.bind(first).emit(Throw).bind(all).emit(Throw).bind(hidden).emit(Throw);
    });
    assert_eq!(shape, [&[0, 1][..], &[1, 2, 3, 4], &[2], &[4], &[3]]);
}

#[test]
fn a_ret_may_leave_two_subroutines() {
    let shape = shape(|code| {
        let [outer, inner] = labels(code);
        code.jump(Jsr, outer).emit(Return(None));
        code.bind(outer).emit(Null).emit(Stack(StackOp::Swap)).emit(astore(1)).jump(Jsr, inner).emit(Throw);
        code.bind(inner).emit(astore(2)).emit(Ret(1));
    });
    assert_eq!(shape, [&[0, 4][..], &[4, 11], &[11, 3], &[3]]);
}

#[test]
fn code_after_an_abandoned_subroutine_is_not_copied() {
    let flow = flow(|code| {
        for _ in 0..50 {
            let [finally, next] = labels(code);
            code.jump(Jsr, finally).jump(Goto, next);
            code.bind(finally).emit(astore(1)).emit(Load(Kind::Int, 0)).jump(if_zero, next).emit(Ret(1)).bind(next);
        }
        code.emit(Return(None));
    });
    assert_eq!(flow.unwrap().blocks.len(), 50 * 4 + 1);
}

#[test]
fn copies_of_subroutines_are_limited() {
    let flow = flow(|code| {
        for level in 0..30 {
            let [next] = labels(code);
            code.jump(Jsr, next).jump(Jsr, next).emit(if level == 0 { Return(None) } else { Ret(level) });
            code.bind(next).emit(astore(level + 1));
        }
        code.emit(Ret(30));
    });
    assert_eq!(flow.unwrap_err().to_string(), "subroutines are nested too deeply");
}

#[test]
fn control_must_stay_on_instructions() {
    let template = parse(with_method("()V", |code| _ = code.emit(Nop))).methods[0].code.as_ref().unwrap();
    for (bytecode, fault) in [
        (&[0x00][..], "falls off the end"),
        (&[0xa7, 0, 1], "names 1, where no instruction starts"),
        (&[0xa7, 0, 3], "names 3, where no instruction starts"),
        (&[0xa7, 0xff, 0xfe], "where no instruction starts"),
        (&[0xa9, 0], "no jsr"),
        (&[0xa7, 0, 6, 0x4b, 0xa9, 0, 0xa8, 0xff, 0xfd], "falls off the end"),
    ] {
        let error = ControlFlow::new(&Code { bytecode, handlers: Vec::new(), ..*template }).unwrap_err().to_string();
        assert!(error.contains(fault), "{bytecode:x?}: {error}");
    }
}
