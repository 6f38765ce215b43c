//! The text form, the verifier and the analyses of the graph.

use jaot_ir::{Block, Dominators, Frequencies, Function, Loop, Order};

fn parse(text: &str) -> Function {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn awkward_text_comes_back_the_same() {
    let text = r##"function "a b"."x\22\0a;"#3 -> Double, hot, cells 2
b0(v0: Reference[null or exactly [[LA;], v7: Long[-9223372036854775808..-1]):
    v9: Int = Call[v1.null#2]("\c0\80\ed\a0\80é, \5c)", null, -5, 6L, -0.0f, 1e-300d, f0x7fc00001, d0xfff0000000000000) at f4  ; <init>@7 in "x\22\0a;"@2
    catch b9 else b2
b2():
    Store[Release char element of byte array](v0, v9, taken probe of A.b#1 @4)
    switch v9 [-1: b3, 2: b5, 4: b3] else b6, chances [b3: 1000/1024, b5: 1/1024, b6: 23/1024]
b6():
    if class raw then b7 else b8, chance 31/1024
b7():
    return(1.5d)
b8():
    unreachable
b3():
    jump b3(the null)
b5():
    unreachable
b9():
    unreachable
f1: "a b"."x\22\0a;"#3 @2
f4: A.<init>#0 @7 in f1
"##;
    assert_eq!(parse(text).to_string(), text);
}

#[test]
fn bad_text_is_explained() {
    for (body, explanation) in [
        ("b0():\nFrobnicate()", "line 3: expected an operation but found `Frobnicate()`"),
        ("b0():\nreturn(1 2)", "line 3: expected `, ` but found ` 2)`"),
        ("b0(v1: Int, v1: Int):", "line 2: v1 is defined twice"),
        ("b0():\njump b1()", "line 3: b1 is not defined"),
        ("b0():\nPoll()", "line 3: b0 has no exit"),
        ("b4000000000():", "line 2: 4000000000 is too large a number"),
    ] {
        assert_eq!(format!("function T.f#0\n{body}").parse::<Function>().unwrap_err().to_string(), explanation);
    }
}

#[test]
fn the_verifier_names_what_is_guilty() {
    let with_body = |body: &str| {
        let body = body.replace(" / ", "\n");
        parse(&format!("function T.f#0\nb0(v0: Int, v1: Reference):\n{body}\nf0: T.f#0 @0\nf1: T.g#1 @0"))
    };
    with_body("v2: Int = Call[T.g#1]() at f0 / catch b2 else b1 / b1(): / jump b3(v2) / b2(): / jump b3(v0) / b3(v3: Int): / return()")
        .assert_valid("parsing");
    for (body, violation) in [
        ("v2: Int = Negate(v3) / v3: Int = Negate(v0) / return()", "in b0, `v2: Int = Negate(v3)`: v3 is not defined"),
        (
            "if v0 then b1 else b2 / b1(): / v2: Int = Negate(v0) / jump b3() / b2(): / jump b3() / b3(): / v3: Int = Negate(v2) / return()",
            "in b3, `v3: Int = Negate(v2)`: v2 is not defined",
        ),
        (
            "v2: Int = Call[T.g#1]() at f0 / catch b2 else b1 / b1(): / return() / b2(): / v3: Int = Negate(v2) / return()",
            "in b2, `v3: Int = Negate(v2)`: v2 is not defined",
        ),
        ("v2: Int = Add(v0, 1L) / return()", "cannot take [Int, Long] to Some(Int)"),
        ("Store[long field A + 8](v1, v0) / return()", "cannot take [Reference, Int]"),
        ("v2: Int[null] = Negate(v0) / return()", "its type does not suit its kind"),
        ("v2: Int[0..4294967295] = Negate(v0) / return()", "its type does not suit its kind"),
        ("Poll() / return()", "has no frame"),
        ("Poll() at f1 / return()", "its outermost frame is of another method"),
        ("v2: Int = Link[0]() at f0 / return()", "no such cell"),
        ("return(v0)", "in b0, `return(v0)`: it has [Int] where [] belongs"),
        ("jump b1(v1) / b1(v2: Int): / return()", "it has [Reference] where [Int] belongs"),
        ("jump b0(v0, v1)", "nothing may lead back to the entry"),
        ("if v0 then b1 else b2 / b1(): / jump b2() / b2(): / return()", "the edge to b2 is critical"),
        ("Publish(v1) / catch b2 else b1 / b1(): / return() / b2(): / return()", "an instruction that can throw"),
        ("switch v0 [2: b1, 1: b1] else b2 / b1(): / return() / b2(): / return()", "not in ascending order"),
    ] {
        let found = with_body(body).verify().expect_err(body).to_string();
        assert!(found.contains(violation), "{found}");
    }
}

#[test]
fn loops_multiply_frequencies() {
    let function = parse(
        "function T.f#0
        b0(v0: Int):
            jump b1()
        b1():
            if v0 then b2 else b6, chance 768/1024
        b2():
            jump b3()
        b3():
            if v0 then b4 else b5, chance 896/1024
        b4():
            jump b3()
        b5():
            jump b1()
        b6():
            if v0 then b7 else b8
        b7():
            return()
        b8():
            unreachable",
    );
    let order = Order::new(&function);
    let dominators = Dominators::new(&order);
    let loops = Loop::all(&order, &dominators);
    let describe =
        |found: &Loop| (Vec::from_iter(found.every_round(&dominators).map(Block::index)), found.is_innermost);
    assert_eq!(Vec::from_iter(loops.iter().map(describe)), [(vec![1, 2, 3, 5], false), (vec![3, 4], true)]);
    let frequencies = Frequencies::new(&function, &order, &loops);
    let rounded = [0, 1, 2, 3, 4, 5, 6, 7, 8].map(|index| frequencies[Block::from_index(index)].round() as u32);
    assert_eq!(rounded, [1, 4, 3, 24, 21, 3, 1, 1, 0]);
}
