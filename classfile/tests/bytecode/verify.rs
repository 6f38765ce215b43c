use jaot_classfile::Instruction::{self, *};
use jaot_classfile::InvokeKind::{Special, Virtual};
use jaot_classfile::writer::{Assembler, ClassWriter};
use jaot_classfile::{Access, ClassFile, Hierarchy, Kind, StackOp, Storage, VerifyError, verify};

use super::{OBJECT, aload, astore, if_zero, labels, parse, with_method};

const INFERRED: u16 = 49;
const EITHER: u16 = 50;
const CHECKED: u16 = 69;

/// A few classes, of which the first is under verification.
struct Classes {
    files: Vec<&'static ClassFile<'static>>,
    loaded: Vec<String>,
}

impl Classes {
    fn new(mut class: ClassWriter, version: u16) -> Self {
        class.major_version = version;
        let mut base = ClassWriter::new(Access::PUBLIC, "other/Base", OBJECT);
        base.field(Access::PROTECTED, "guarded", "I");
        let others = [
            base,
            ClassWriter::new(Access::PUBLIC, "Left", "other/Base"),
            ClassWriter::new(Access::PUBLIC, "Right", "other/Base"),
            ClassWriter::new(Access::PUBLIC, "java/lang/Throwable", OBJECT),
            ClassWriter::new(Access::INTERFACE | Access::ABSTRACT, "Interface", OBJECT),
        ];
        Self { files: [class].into_iter().chain(others).map(parse).collect(), loaded: Vec::new() }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.files.iter().position(|file| file.name == name)
    }

    fn verdict(&mut self) -> String {
        match verify(self, 0) {
            Ok(()) => "accepted".to_owned(),
            Err(VerifyError::Rejected(reason)) => reason,
            Err(VerifyError::Unloadable(name)) => format!("cannot load {name}"),
        }
    }
}

impl Hierarchy<'static> for Classes {
    type Class = usize;
    type Error = String;

    fn load(&mut self, name: &str) -> Result<usize, String> {
        self.loaded.push(name.to_owned());
        self.find(name).ok_or_else(|| name.to_owned())
    }

    fn file(&self, class: usize) -> &'static ClassFile<'static> {
        self.files[class]
    }

    fn superclass(&self, class: usize) -> Option<usize> {
        self.find(self.files[class].superclass.as_deref()?)
    }

    fn is_same_runtime_package(&self, one: usize, other: usize) -> bool {
        self.files[one].package() == self.files[other].package()
    }
}

#[track_caller]
fn check_class(versions: &[u16], expected: &str, class: impl Fn() -> ClassWriter) {
    for &version in versions {
        let verdict = Classes::new(class(), version).verdict();
        assert!(verdict.contains(expected), "version {version}: {verdict}");
    }
}

/// Checks code without branches, which both kinds of verification must judge alike.
#[track_caller]
fn check(descriptor: &str, expected: &str, instructions: &[Instruction]) {
    let body = |code: &mut Assembler| instructions.iter().for_each(|&instruction| _ = code.emit(instruction));
    check_class(&[INFERRED, CHECKED], expected, || with_method(descriptor, body));
}

const RETURN: Instruction = Return(None);
const ARETURN: Instruction = Return(Some(Kind::Reference));

#[test]
fn slots_hold_what_instructions_expect() {
    check("()V", "underflow", &[Stack(StackOp::Pop), RETURN]);
    check("()V", "is split", &[Long(0), Stack(StackOp::Dup), RETURN]);
    check("()V", "is split", &[Long(0), Int(0), Stack(StackOp::Dup2X1), RETURN]);
    check("()V", "accepted", &[Long(0), Long(1), Stack(StackOp::Dup2X2), RETURN]);
    check("(J)V", "expected long but found top", &[Int(0), Store(Kind::Int, 1), Load(Kind::Long, 0), RETURN]);
    check("(I)V", "expected a reference", &[aload(0), RETURN]);
    check("([Z)V", "accepted", &[aload(0), Int(0), ArrayLoad(Storage::Byte), RETURN]);
    check("([C)V", "an array of short", &[aload(0), Int(0), ArrayLoad(Storage::Short), RETURN]);
    check("()I", "wrong return", &[RETURN]);
    check("()V", "falls off", &[Nop]);
}

#[test]
fn references_are_assignable_by_the_hierarchy() {
    for (descriptor, expected) in [
        ("(LLeft;)Lother/Base;", "accepted"),
        ("([[LLeft;)[Ljava/lang/Object;", "accepted"),
        ("(LLeft;)LInterface;", "accepted"),
        ("(LLeft;)LRight;", "expected Right but found Left"),
        ("([I)LInterface;", "expected Interface"),
        ("([I)[Ljava/lang/Object;", "expected java.lang.Object[] but found int[]"),
        ("(LMissing;)LLeft;", "cannot load Missing"),
    ] {
        check(descriptor, expected, &[aload(0), ARETURN]);
    }
}

#[test]
fn classes_are_loaded_only_when_the_answer_needs_them() {
    for (descriptor, loaded) in [
        ("(LMissing;)LMissing;", &[][..]),
        ("(LMissing;)Ljava/lang/Object;", &[]),
        ("(LMissing;)LInterface;", &["Interface"]),
    ] {
        let mut classes = Classes::new(with_method(descriptor, |code| _ = code.emit(aload(0)).emit(ARETURN)), CHECKED);
        assert_eq!(classes.verdict(), "accepted");
        assert_eq!(classes.loaded, loaded);
    }
}

#[test]
fn objects_are_initialized_before_use() {
    let check = |expected, name, body: fn(&mut Assembler) -> _| {
        check_class(&[INFERRED, CHECKED], expected, || {
            let mut class = ClassWriter::new(Access::SUPER, "Sample", "other/Base");
            class.field(Access::FINAL, "own", "I");
            class.method(Access::PUBLIC, name, "()V", |code| {
                body(code);
                code.emit(RETURN);
            });
            class
        });
    };
    check("accepted", "<init>", |code| {
        code.emit(aload(0)).emit(Int(1)).field(PutField, "Sample", "own", "I");
        code.emit(aload(0)).invoke(Special, "other/Base", "<init>", "()V");
    });
    check("must call super()", "<init>", |_| ());
    check("found uninitializedThis", "<init>", |code| _ = code.emit(aload(0)).field(GetField, "Sample", "own", "I"));
    check("neither this() nor super()", "<init>", |code| {
        _ = code.emit(aload(0)).invoke(Special, OBJECT, "<init>", "()V")
    });
    check("found uninitialized(0)", "run", |code| _ = code.with_class(New, "Left").invoke(Virtual, "Left", "a", "()V"));
    check("another class", "run", |code| _ = code.with_class(New, "Left").invoke(Special, "Right", "<init>", "()V"));
    check("an uninitialized object", "run", |code| _ = code.emit(aload(0)).invoke(Special, "Sample", "<init>", "()V"));
}

#[test]
fn protected_members_are_reached_through_the_current_class() {
    for (descriptor, expected) in [("(LSample;)V", "accepted"), ("(LLeft;)V", "protected member guarded")] {
        check_class(&[INFERRED, CHECKED], expected, || {
            let mut class = ClassWriter::new(Access::SUPER, "Sample", "other/Base");
            class.method(Access::STATIC, "run", descriptor, |code| {
                code.emit(aload(0)).field(GetField, "other/Base", "guarded", "I").emit(RETURN);
            });
            class
        });
    }
}

#[test]
fn branches_need_stack_maps_after_version_50() {
    let class = |stack_map: &'static [u8]| {
        move || {
            with_method("(I)V", |code| {
                let [end] = labels(code);
                code.emit(Load(Kind::Int, 0))
                    .jump(if_zero, end)
                    .bind(end)
                    .emit(RETURN)
                    .attribute("StackMapTable", stack_map);
            })
        }
    };
    let (none, same, float_local, inside) = (&[0, 0], &[0, 1, 4], &[0, 1, 255, 0, 4, 0, 1, 2, 0, 0], &[0, 2, 2, 1]);
    check_class(&[INFERRED, EITHER, CHECKED], "accepted", class(same));
    check_class(&[INFERRED, EITHER], "accepted", class(none));
    check_class(&[CHECKED], "expected a stack map frame at 4", class(none));
    check_class(&[CHECKED], "expects float but is reached with int", class(float_local));
    check_class(&[CHECKED], "points into an instruction", class(inside));
}

#[test]
fn inference_requires_every_path_to_fit() {
    for (result, expected) in [("other/Base", "accepted"), ("Left", "expected Left but found Left|Right")] {
        check_class(&[INFERRED], expected, || {
            with_method(&format!("(ILLeft;LRight;)L{result};"), |code| {
                let [join] = labels(code);
                code.emit(Load(Kind::Int, 0)).jump(if_zero, join).emit(aload(2)).emit(astore(1));
                code.bind(join).emit(aload(1)).emit(ARETURN);
            })
        });
    }
}

#[test]
fn a_handler_sees_every_state_of_the_locals() {
    let class = |caught| {
        move || {
            with_method("(I)V", |code| {
                let [start, end, handler] = labels(code);
                code.catch(start, end, handler, caught).bind(start).emit(Null).emit(astore(0)).emit(RETURN).bind(end);
                code.bind(handler).emit(Load(Kind::Int, 0)).emit(RETURN);
            })
        }
    };
    check_class(&[INFERRED], "expected int but found top", class(None));
    check_class(&[INFERRED, CHECKED], "not a subclass of Throwable", class(Some("Left")));
}

#[test]
fn return_addresses_are_only_stored_and_returned_to() {
    let class = |subroutine: Vec<Instruction<'static>>| {
        move || {
            with_method("()V", |code| {
                let [entry] = labels(code);
                code.jump(Jsr, entry).emit(RETURN).bind(entry).emit(astore(0));
                subroutine.iter().for_each(|&instruction| _ = code.emit(instruction));
            })
        }
    };
    check_class(&[INFERRED, EITHER], "accepted", class(vec![Ret(0)]));
    check_class(&[CHECKED], "jsr and ret cannot be used", class(vec![Ret(0)]));
    check_class(&[INFERRED], "found returnAddress(3)", class(vec![aload(0), Ret(0)]));
    check_class(&[INFERRED], "expected a return address", class(vec![Null, astore(0), Ret(0)]));
}

#[test]
fn a_method_whose_frames_would_fill_memory_is_refused() {
    const BLOCKS: u16 = 2000;
    let body = |code: &mut Assembler| {
        code.emit(Int(0)).emit(Store(Kind::Int, 60_000));
        for _ in 0..BLOCKS {
            let next = code.new_label();
            code.jump(Goto, next).bind(next);
        }
        let frames = [&BLOCKS.to_be_bytes()[..], &[2; BLOCKS as usize]].concat();
        code.emit(Return(None)).attribute("StackMapTable", &frames);
    };
    for version in [INFERRED, CHECKED] {
        let verdict = Classes::new(with_method("()V", body), version).verdict();
        assert!(verdict.ends_with("its frames are over the limit of 67108864 slots"), "{verdict}");
    }
}

#[test]
fn a_method_whose_exception_edges_would_fill_memory_is_refused() {
    let body = |code: &mut Assembler| {
        let [start, end] = labels(code);
        code.bind(start);
        for _ in 0..3000 {
            let next = code.new_label();
            code.jump(Goto, next).bind(next).catch(start, end, end, Some("java/lang/Throwable"));
        }
        code.emit(Return(None)).bind(end).emit(Throw);
    };
    let verdict = Classes::new(with_method("()V", body), INFERRED).verdict();
    assert!(verdict.ends_with("its handlers cover over 4194304 blocks"), "{verdict}");
}
