use jaot_classfile::Instruction::Return;
use jaot_classfile::writer::ClassWriter;
use jaot_classfile::{Access, ClassFile, FormatError, HandleKind, check_format};

use super::{OBJECT, parse};

fn verdict(version: u16, build: impl FnOnce(&mut ClassWriter)) -> String {
    let mut class = ClassWriter::new(Access::SUPER, "Sample", OBJECT);
    class.major_version = version;
    build(&mut class);
    check_format(parse(class)).map_or_else(|error| error.to_string(), |()| "accepted".to_owned())
}

#[track_caller]
fn check(version: u16, expected: &str, build: impl FnOnce(&mut ClassWriter)) {
    let verdict = verdict(version, build);
    assert!(verdict.contains(expected), "{verdict}");
}

fn method(access: Access, name: &str, descriptor: &str) -> impl FnOnce(&mut ClassWriter) {
    move |class| class.method(access, name, descriptor, |code| _ = code.emit(Return(None)))
}

#[test]
fn names_follow_the_rules_of_their_version() {
    check(69, "accepted", |class| class.field(Access::PUBLIC, "1 <+> 1", "I"));
    check(48, "illegal field name", |class| class.field(Access::PUBLIC, "1st", "I"));
    check(69, "illegal field name", |class| class.field(Access::PUBLIC, "a.b", "I"));
    check(69, "illegal class name", |class| class.field(Access::PUBLIC, "a", "[La//b;"));
    check(69, "illegal method name", method(Access::PUBLIC, "<main>", "()V"));
    check(69, "illegal method name", method(Access::PUBLIC, "<init>", "()I"));
}

#[test]
fn flags_must_go_together() {
    check(69, "illegal modifiers", |class| class.field(Access::FINAL | Access::VOLATILE, "a", "I"));
    check(69, "illegal modifiers", method(Access::PUBLIC | Access::PRIVATE, "a", "()V"));
    check(69, "illegal modifiers", method(Access::STATIC, "<init>", "()V"));
    let interface = |version| {
        let mut class = ClassWriter::new(Access::INTERFACE, "Sample", OBJECT);
        class.major_version = version;
        check_format(parse(class)).is_ok()
    };
    assert_eq!([interface(49), interface(50)], [true, false]);
}

#[test]
fn members_are_distinct_and_not_too_large() {
    check(69, "accepted", |class| ["I", "J"].into_iter().for_each(|ty| class.field(Access::PUBLIC, "a", ty)));
    check(69, "duplicate field", |class| ["I", "I"].into_iter().for_each(|ty| class.field(Access::PUBLIC, "a", ty)));
    check(69, "duplicate interface", |class| ["A", "A"].into_iter().for_each(|name| class.interface(name)));
    let descriptor = format!("({})V", "I".repeat(255));
    check(69, "accepted", method(Access::STATIC, "a", &descriptor));
    check(69, "too many parameters", method(Access::PUBLIC, "a", &descriptor));
}

#[test]
fn constants_refer_to_the_right_kinds() {
    check(69, "well-formed field", |class| _ = class.pool.field("A", "a", "()V"));
    check(50, "too new", |class| _ = class.pool.method_type("()V"));
    check(69, "bootstrap method", |class| _ = class.pool.invoke_dynamic(0, "a", "()V"));
    check(69, "well-formed method handle", |class| {
        let constructor = class.pool.method("A", "<init>", "()V", false);
        class.pool.method_handle(HandleKind::InvokeVirtual, constructor);
    });
}

#[test]
fn known_attributes_have_their_shapes() {
    check(69, "accepted", |class| class.attribute("Unknown", &[1, 2, 3]));
    check(54, "accepted", |class| class.attribute("NestHost", &[1, 2, 3]));
    check(69, "wrong length", |class| class.attribute("SourceFile", &[0, 1, 0]));
    check(69, "is not a class", |class| class.attribute("NestHost", &[0, 1]));
    check(69, "more than one", |class| (0..2).for_each(|_| class.attribute("SourceFile", &[0, 1])));
}

#[test]
fn only_this_releases_preview_features_are_supported() {
    let mut bytes = ClassWriter::new(Access::SUPER, "Sample", OBJECT).finish().unwrap();
    bytes[4..6].fill(0xff);
    let class = ClassFile::parse(&bytes).unwrap();
    assert!(class.needs_preview() && check_format(&class).is_ok());

    bytes[7] = 68;
    let verdict = check_format(&ClassFile::parse(&bytes).unwrap());
    assert_eq!(verdict, Err(FormatError::UnsupportedVersion { major: 68, minor: 0xffff }));
}
