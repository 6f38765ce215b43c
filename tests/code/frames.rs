//! Virtual threads move their frames, so no compiled code may make a value of an address in its frame.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};
use object::{Object, ObjectSection, ObjectSymbol};

use crate::support::heat::Heat;
use crate::support::process::{RUN_LIMIT, run};
use crate::support::{jdk, repository, scratch};

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it decodes only x86-64's instructions")]
fn no_method_of_a_whole_program_takes_an_address_in_its_frame() {
    let folder = scratch();
    let jar = folder.path().join("app.jar");
    jdk::program_jar(&repository().join("tests/programs/concurrency/MovedFrames.java"), "MovedFrames", &jar);
    for heat in Heat::ALL.into_iter().filter(|&heat| heat != Heat::AtRunTime) {
        let executable = heat.build(&jar, &[], |instrumented| drop(run(instrumented, RUN_LIMIT).expect_success()));
        assert_takes_no_frame_address(&executable.path(), "MovedFrames.transfer");
    }
}

/// Checks every compiled method of an executable, which must have the one that is named.
pub fn assert_takes_no_frame_address(executable: &Path, one_method: &str) {
    let bytes = fs::read(executable).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let section = file.section_by_name(".jaot.code").expect("the compiled methods have a section");
    let methods: Vec<_> = file.symbols().filter(|it| it.section_index() == Some(section.index())).collect();
    assert!(methods.len() > 10_000 && methods.iter().any(|it| it.name().unwrap().contains(one_method)));

    let guilty = methods.iter().filter_map(|method| {
        let code = section.data_range(method.address(), method.size()).unwrap()?;
        let found = instructions(code, method.address()).into_iter().find(takes_frame_address)?;
        Some(format!("{} at {:#x}", method.name().unwrap(), found.ip()))
    });
    assert_eq!(guilty.collect::<Vec<_>>(), [""; 0]);
}

/// Decodes a method, and leaves out the constants and jump tables that it refers to. Code that follows those is jumped to.
fn instructions(code: &[u8], start: u64) -> Vec<Instruction> {
    let mut decoder = Decoder::with_ip(64, code, start, DecoderOptions::NONE);
    let (mut found, mut data, mut targets) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    while decoder.can_decode() {
        if data.contains(&decoder.ip()) {
            let Some(&next) = targets.range(decoder.ip()..start + code.len() as u64).next() else { break };
            decoder.set_position((next - start) as usize).unwrap();
            decoder.set_ip(next);
        }
        let instruction = decoder.decode();
        // Padding may end in the middle of what looks like an instruction.
        if let Some(&inside) = data.range(instruction.ip() + 1..).next().filter(|&&it| it < instruction.next_ip()) {
            decoder.set_position((inside - start) as usize).unwrap();
            decoder.set_ip(inside);
            continue;
        }
        if instruction.is_ip_rel_memory_operand() {
            data.insert(instruction.ip_rel_memory_address());
        } else if matches!(
            instruction.flow_control(),
            FlowControl::ConditionalBranch | FlowControl::UnconditionalBranch
        ) {
            targets.insert(instruction.near_branch_target());
        }
        found.push(instruction);
    }
    found
}

/// `rbp` and `rsp` may be the base of an access to memory, and may serve to make and to leave the frame.
fn takes_frame_address(instruction: &Instruction) -> bool {
    let is_frame = |register: Register| matches!(register.full_register(), Register::RBP | Register::RSP);
    let operands = (0..instruction.op_count()).filter(|&it| instruction.op_kind(it) == OpKind::Register);
    let reads_one = operands.map(|it| instruction.op_register(it)).any(is_frame)
        || is_frame(instruction.memory_index())
        || instruction.mnemonic() == Mnemonic::Lea && is_frame(instruction.memory_base());
    let keeps_it_there = instruction.op0_kind() == OpKind::Register && is_frame(instruction.op0_register());
    reads_one && !keeps_it_there
}
