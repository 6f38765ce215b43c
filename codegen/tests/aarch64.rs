//! What the back end makes for arm64, as LLVM disassembles it. An emulator on x86-64 keeps accesses in order by itself, so
//! only reading the code shows that it has its barriers.

use std::io::Write;
use std::process::{Command, Stdio};

use jaot_abi::processor::Processor;
use jaot_codegen::{Field, MachineCode, compile};
use jaot_ir::{Function, MemoryOrder, Op};

const WORD: usize = 4;

/// `text` is what follows the method's name in the text form.
fn parsed(text: &str) -> Function {
    format!("function T.test#0{text}").parse().unwrap_or_else(|error| panic!("{error}"))
}

fn compiled(text: &str) -> MachineCode {
    compile(parsed(text), Processor::Aarch64).unwrap()
}

fn disassemble(bytes: &[u8]) -> Vec<String> {
    let mut command = Command::new("llvm-mc-22");
    command.args(["--disassemble", "--triple=aarch64"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().expect("LLVM's tools are installed");
    let numbers: String = bytes.iter().map(|byte| format!("{byte} ")).collect();
    child.stdin.take().unwrap().write_all(numbers.as_bytes()).unwrap();
    let text = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let lines = text.lines().map(|line| line.split("//").next().unwrap().trim().replace('\t', " "));
    let lines: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with('.')).collect();
    assert_eq!(lines.len() * WORD, bytes.len(), "some words are no instructions of Armv8.0: {text}");
    lines
}

/// The instructions from the entry to the first return. A call has the name of its callee.
fn straight_path(code: &MachineCode) -> Vec<String> {
    const RET: &[u8] = &0xd65f_03c0u32.to_le_bytes();
    let end = code.bytes.chunks(WORD).position(|word| word == RET).expect("it returns");
    let mut lines = disassemble(&code.bytes[..WORD * end]);
    for call in code.relocations.iter().filter(|it| it.field == Field::Branch && (it.offset as usize) < WORD * end) {
        lines[call.offset as usize / WORD] = format!("bl {}", code.symbols[call.symbol as usize]);
    }
    lines.split_off(code.entry as usize / WORD)
}

/// The calls, the barriers and the accesses outside the frame and the thread, by their mnemonics.
fn accesses(heat: &str, body: &str) -> String {
    let parameters = "v0: Reference, v1: Reference, v2: Int, v3: Long, v4: Float, v5: Double";
    let path = straight_path(&compiled(&format!("{heat}, cells 1\nb0({parameters}):\n{body}\nreturn()")));
    let describe = |line: &String| {
        let mnemonic = line.split(' ').next().unwrap();
        let is_private = ["[sp", "[x29", "[x28"].iter().any(|base| line.contains(base));
        match mnemonic {
            "dmb" | "bl" => Some(line.clone()),
            _ => (line.contains('[') && !is_private && mnemonic != "prfm").then(|| mnemonic.to_owned()),
        }
    };
    path.iter().filter_map(describe).collect::<Vec<_>>().join(", ")
}

const HOT: &str = ", hot";
const COMPACT: &str = "";

/// Each storage, with its kind, a parameter of that kind, and the letter for its size.
const STORAGES: [(&str, &str, &str, &str); 8] = [
    ("byte", "Int", "v2", "b"),
    ("char", "Int", "v2", "h"),
    ("short", "Int", "v2", "h"),
    ("int", "Int", "v2", ""),
    ("long", "Long", "v3", ""),
    ("float", "Float", "v4", ""),
    ("double", "Double", "v5", ""),
    ("object", "Reference", "v1", ""),
];

/// A load of a field, and a store of its result in another.
fn copy(orders: [&str; 2], storage: &str, kind: &str) -> String {
    let [load, store] = orders.map(|order| format!("{order} {storage} fresh field T").trim().to_owned());
    accesses(HOT, &format!("v9: {kind} = Load[{load} + 8](v0)\nStore[{store} + 16](v1, v9)"))
}

#[test]
fn volatile_loads_acquire_and_volatile_stores_release() {
    for (storage, kind, _, size) in STORAGES {
        assert_eq!(copy(["Volatile"; 2], storage, kind), format!("ldar{size}, stlr{size}, dmb ish"));
    }
    assert_eq!(copy(["Acquire", "Release"], "long", "Long"), "ldar, stlr");
    for (location, arguments) in
        [("in static values of T + 8", ""), ("element of int array", "v0, v2, "), ("raw", "v0, v3, ")]
    {
        let load = format!("v9: Int = Load[Volatile int {location}]({})", arguments.trim_end_matches(", "));
        assert_eq!(
            accesses(HOT, &format!("Store[Volatile int {location}]({arguments}v2)\n{load}")),
            "stlr, dmb ish, ldar"
        );
    }
}

#[test]
fn plain_and_opaque_accesses_order_nothing() {
    for order in ["", "Opaque"] {
        assert_eq!(copy([order; 2], "char", "Int"), "ldrh, strh");
        assert_eq!(copy([order; 2], "object", "Reference"), "ldr, str");
    }
}

#[test]
fn a_load_that_is_part_of_another_instruction_keeps_its_order() {
    let masked = |order| {
        format!("v8: Int = Load[{order}byte field T + 8](v0)\nv9: Int = And(v8, 255)\nStore[int thread + 40](v9)")
    };
    assert_eq!([masked(""), masked("Volatile ")].map(|body| accesses(HOT, &body)), ["ldrb", "ldarb"]);
    let tested = |order| {
        format!(
            "v8: Reference = Load[{order}object field T + 8](v0)\nv9: Int = Equal(v8, null)\nStore[int thread + 40](v9)"
        )
    };
    assert_eq!([tested(""), tested("Volatile ")].map(|body| accesses(HOT, &body)), ["ldr", "ldar"]);
}

#[test]
fn fences_are_barriers() {
    for (order, barrier) in [("Acquire", "dmb ishld"), ("Release", "dmb ish"), ("Volatile", "dmb ish")] {
        assert_eq!(accesses(HOT, &format!("Fence[{order}]()")), barrier);
    }
}

#[test]
fn atomic_updates_acquire_and_release() {
    for (storage, kind, value, size) in STORAGES.into_iter().filter(|it| !matches!(it.1, "Float" | "Double")) {
        let updates = [("CompareExchange", 2), ("Exchange", 1), ("FetchAdd", 1)];
        for (update, count) in &updates[..if kind == "Reference" { 2 } else { 3 }] {
            let values = vec![value; *count].join(", ");
            let body = format!("v9: {kind} = {update}[Volatile {storage} fresh field T + 8](v0, {values})");
            assert_eq!(accesses(HOT, &body), format!("ldaxr{size}, stlxr{size}"));
        }
    }
}

#[test]
fn final_fields_are_written_before_their_object_is_published() {
    let body = "Store[int field T + 8](v0, v2)\nPublish(v0)\nStore[object in static references of T + 0](v0)";
    assert_eq!(accesses(HOT, body), "str, dmb ishst, str");
}

#[test]
fn a_header_is_written_before_its_object_is_published() {
    let published = |new| format!("v9: Reference = {new}\nStore[object in static references of T + 0](v9)");
    assert_eq!(accesses(HOT, &published("New[T, size 16]()")), "str, dmb ishst, str");
    assert_eq!(accesses(HOT, &published("NewArray[int](class [I, v2)")), "str, str, dmb ishst, str");
    assert_eq!(accesses(COMPACT, &published("New[T, size 16]()")), "bl jaot_new, str");
}

#[test]
fn a_lock_acquires_and_an_unlock_releases() {
    let body = "MonitorEnter(v0)\nStore[char field T + 8](v0, v2)\nMonitorExit(v0)";
    assert_eq!(accesses(HOT, body), "ldaxr, stlxr, strh, ldaxr, stlxr");
    assert_eq!(accesses(COMPACT, body), "bl jaot_monitor_enter, strh, bl jaot_monitor_exit");
}

#[test]
fn the_check_that_a_class_is_initialised_acquires() {
    let body = "Initialize[T]()\nv9: Int = Load[int in static values of T + 4]()\nStore[int thread + 40](v9)";
    assert_eq!(accesses(HOT, body), "ldarb, ldr");
    assert_eq!(accesses(COMPACT, body), "ldarb, bl initialiser of T, ldr");
}

#[test]
fn link_cells_and_mirrors_are_acquired() {
    let call = "v8: Int = Link[0]()\nv9: Reference = Appendix[0]()\nCallIndirect(v8, v9)";
    for heat in [HOT, COMPACT] {
        assert_eq!(accesses(heat, call), "ldar, ldar, ldar");
    }
    assert_eq!(accesses(HOT, "v9: Reference = Mirror(class T)\nKeepAlive(v9)"), "ldar");
}

#[test]
fn a_null_check_is_the_access_itself() {
    let check = "v8: Int = Equal(v0, null)\nThrowNullPointerIf(v8)";
    let code = compiled(&format!("\nb0(v0: Reference):\n{check}\nStore[Volatile int field T + 12](v0, 7)\nreturn()"));
    let sites: Vec<_> = jaot_abi::sites::unpack(&code.sites, |_| true).map(|it| it.return_offset as usize).collect();
    assert_eq!(sites.len(), 1);
    assert_eq!(disassemble(&code.bytes[sites[0] - 1..][..WORD]), ["stlr w17, [x16]"]);
}

#[test]
fn common_pairs_of_operations_take_one_instruction() {
    for (first, second, expected) in [
        ("Shl(v0, 3)", "Add(v2, v1)", "add w0, w21, w20, lsl #3"),
        ("Mul(v0, v0)", "Sub(v1, v2)", "msub w0, w20, w20, w21"),
        ("Xor(v0, -1)", "And(v1, v2)", "bic w0, w21, w20"),
        ("Ushr(v0, 8)", "And(v2, 255)", "ubfx w0, w20, #8, #8"),
        ("Shl(v0, 5)\nv4: Int = Ushr(v0, 27)", "Or(v2, v4)", "ror w0, w20, #27"),
    ] {
        let text = format!(" -> Int\nb0(v0: Int, v1: Int):\nv2: Int = {first}\nv3: Int = {second}\nreturn(v3)");
        assert_eq!(straight_path(&compiled(&text)), [expected]);
    }
}

#[test]
fn slots_that_lie_side_by_side_are_moved_in_pairs() {
    let body = "Call[T.other#1]()\nCall[T.another#2](v0, v1)\nreturn()";
    let path = straight_path(&compiled(&format!("\nb0(v0: Int, v1: Reference):\n{body}")));
    let moves: Vec<_> = path.iter().filter(|line| line.contains("[x29")).collect();
    assert_eq!(moves, ["stp x21, x20, [x29, #-16]", "ldp x21, x20, [x29, #-16]"]);
}

#[test]
fn a_test_outlives_an_unused_choice() {
    let body = "v1: Int = Less(v0, 5)\nv2: Int = Select(v1, v0, 7)\nreturn(v1)";
    assert_eq!(straight_path(&compiled(&format!(" -> Int\nb0(v0: Int):\n{body}"))), ["cmp w20, #5", "cset w0, lt"]);
}

/// Compiles a function with so many more instructions at the end of its last block.
fn lengthened(text: &str, count: usize) -> MachineCode {
    let mut function = parsed(text);
    let filler: Vec<_> = (0..count).map(|_| function.add_value(Op::Fence(MemoryOrder::Volatile), &[], None)).collect();
    function.blocks.last_mut().unwrap().instructions.extend(filler);
    compile(function, Processor::Aarch64).unwrap()
}

/// The number at the end of an instruction.
fn distance(line: &str) -> usize {
    line.rsplit_once('#').unwrap().1.parse().unwrap()
}

#[test]
fn a_branch_that_does_not_reach_skips_a_plain_one() {
    for (test, start, reach, near, far) in [
        ("Less(v0, 0)", 0, 1 << 15, "tbnz w20, #31,", "tbz w20, #31, #8"),
        ("Equal(v0, 0)", 0, 1 << 20, "cbz w20,", "cbnz w20, #8"),
        ("Less(v0, 5)", WORD, 1 << 20, "b.lt", "b.ge #8"),
    ] {
        // The branch, what it passes and a return come to so many bytes.
        let spanning = |bytes: usize| {
            let branch = format!("v1: Int = {test}\nif v1 then b1 else b2, chance 1/1024");
            let code =
                lengthened(&format!("\nb0(v0: Int):\n{branch}\nb1():\nunreachable\nb2():\nreturn()"), bytes / WORD - 2);
            (disassemble(&code.bytes[start..][..2 * WORD]), code.bytes)
        };
        assert_eq!(spanning(reach - WORD).0[0], format!("{near} #{}", reach - WORD));
        let (lines, bytes) = spanning(reach);
        assert_eq!(lines, [far.to_owned(), format!("b #{reach}")]);
        assert_eq!(disassemble(&bytes[start + WORD + reach..]), ["brk #0"]);
    }
}

#[test]
fn a_constant_is_found_however_far_away() {
    for count in [0, 1 << 18] {
        let code = lengthened("\nb0():\nv0: Double = Negate(0.1d)\nStore[double thread + 40](v0)\nreturn()", count);
        let lines = disassemble(&code.bytes[..3 * WORD]);
        let mut offset = distance(&lines[0]);
        if count > 0 {
            assert!(lines[0].starts_with("adr x16,") && lines[2] == "ldr d0, [x16]", "{lines:?}");
            offset += distance(lines[1].strip_suffix(", lsl #12").unwrap()) << 12;
        }
        assert_eq!(code.bytes[offset..], 0.1f64.to_le_bytes());
    }
}
