use std::sync::LazyLock;

use jaot_classfile::flow::ControlFlow;
use jaot_classfile::writer::ClassWriter;
use jaot_classfile::{Access, ClassFile, Code, Instruction};

use crate::classes::{OBJECT, parser, verifier};

/// Takes the bytes as one method of an old class, so that every change to them is a change to code: the number of
/// handlers, three bytes for the start, end and target of each, and then the instructions.
pub fn flow(bytes: &[u8]) -> bool {
    let Some(bytes) = class_with_code(bytes) else { return false };
    let Ok(class) = ClassFile::parse(&bytes) else { return false };
    let code = class.methods[0].code.as_ref().expect("the method is not abstract");
    if let Ok(flow) = ControlFlow::new(code) {
        check_graph(code, &flow);
    }
    parser(&bytes) && verifier(&bytes)
}

/// The graph must say what the instructions and the exception table do.
fn check_graph(code: &Code, flow: &ControlFlow) {
    let start = |&block: &usize| flow.blocks[block].start();
    let next = |bci| Instruction::decode(code.bytecode, bci).unwrap().1;
    let mut is_reached = vec![false; flow.blocks.len()];
    is_reached[0] = true;
    assert_eq!(start(&0), 0);
    for (index, block) in flow.blocks.iter().enumerate() {
        assert!(is_reached[index], "block {index} comes before all its predecessors");
        block.edges().for_each(|(_, target)| is_reached[target] = true);
        for &[(bci, instruction), (following, _)] in block.instructions.array_windows() {
            assert!(!instruction.transfers_control() && next(bci) == following);
        }
        let &(bci, last) = block.instructions.last().unwrap();
        if !matches!(last, Instruction::Ret(_)) {
            let targets = last.branch_targets().chain(last.falls_through().then(|| next(bci)));
            assert!(block.successors.iter().map(start).eq(targets));
        }
        for &(bci, _) in &block.instructions {
            let covering = code.handlers.iter().filter(|it| it.covers(bci)).map(|it| (it.catch_type, it.target));
            let covering: Vec<_> = covering.collect();
            let reachable = covering.split_inclusive(|(class, _)| class.is_none()).next().unwrap_or_default();
            assert!(block.handlers.iter().map(|(class, block)| (*class, start(block))).eq(reachable.iter().copied()));
        }
    }
}

fn class_with_code(bytes: &[u8]) -> Option<Vec<u8>> {
    const MAX_STACK_AND_LOCALS: [u8; 4] = [0, 8, 0, 8];
    const NO_ATTRIBUTES: [u8; 2] = [0, 0];
    let (&count, rest) = bytes.split_first()?;
    let (handlers, bytecode) = rest.split_at_checked(usize::from(count % 8) * 3)?;
    let (start, throwable) = &*TEMPLATE;
    let rows = handlers.as_chunks().0.iter().flat_map(|&[from, to, target]| {
        [from.into(), to.into(), target.into(), if to % 2 == 0 { *throwable } else { 0 }]
    });
    let table: Vec<u8> = [u16::from(count % 8)].into_iter().chain(rows).flat_map(u16::to_be_bytes).collect();
    let length = |bytes: &[u8]| (bytes.len() as u32).to_be_bytes();
    let code = [&MAX_STACK_AND_LOCALS[..], &length(bytecode), bytecode, &table, &NO_ATTRIBUTES].concat();
    Some([&start[..], &length(&code), &code, &NO_ATTRIBUTES].concat())
}

/// A class with a constant of each kind, up to where its method's code would start, and a constant to catch.
static TEMPLATE: LazyLock<(Vec<u8>, u16)> = LazyLock::new(|| {
    let mut class = ClassWriter::new(Access::SUPER, "Subject", "other/Base");
    class.major_version = 49;
    let pool = &mut class.pool;
    _ = (pool.integer(1), pool.long(1), pool.string([]), pool.class("[[I"), pool.class("Missing"));
    _ = (pool.field("other/Base", "guarded", "I"), pool.field("Subject", "wide", "D"));
    _ = (pool.method(OBJECT, "<init>", "()V", false), pool.method("Interface", "call", "(J)LSubject;", true));
    let throwable = pool.class("java/lang/Throwable");
    class.method(Access::empty(), "run", "(I[LSubject;J)V", |code| _ = code.emit(Instruction::Return(None)));
    let bytes = class.finish().unwrap();
    let parsed = ClassFile::parse(&bytes).unwrap();
    let code = parsed.methods[0].attributes.find(&parsed.pool, "Code").unwrap();
    (bytes[..bytes.len() - size_of::<u32>() - code.len() - size_of::<u16>()].to_vec(), throwable)
});
