//! Which `invokedynamic` sites are lowered. `programs/language/CallSites.java` checks what the lowered ones do.

use jaot::desugar::{INSTANCE_FIELD, call_site_class};
use jaot_classfile::writer::{ClassWriter, PoolBuilder};
use jaot_classfile::{Access, ClassFile, HandleKind};

const LAMBDA: (&str, &str) = ("java/lang/invoke/LambdaMetafactory", "metafactory");
const CONCAT: (&str, &str) = ("java/lang/invoke/StringConcatFactory", "makeConcatWithConstants");

fn lower(
    bootstrap: (&str, &str),
    descriptor: &str,
    arguments: impl FnOnce(&mut PoolBuilder) -> Vec<u16>,
) -> Option<Vec<u8>> {
    let mut host = ClassWriter::new(Access::SUPER, "Host", "java/lang/Object");
    let method = host.pool.method(bootstrap.0, bootstrap.1, "()Ljava/lang/invoke/CallSite;", false);
    let (handle, arguments) = (host.pool.method_handle(HandleKind::InvokeStatic, method), arguments(&mut host.pool));
    let entry = host.bootstrap_method(handle, &arguments);
    let index = host.pool.invoke_dynamic(entry, "apply", descriptor);
    call_site_class(&ClassFile::parse(&host.finish().unwrap()).unwrap(), index, "Site", &|_| false)
}

fn lambda(site: &str, interface_method: &str, kind: HandleKind, implementation: &str) -> Option<Vec<u8>> {
    lower(LAMBDA, site, |pool| {
        let method = pool.method("Other", "body", implementation, false);
        vec![pool.method_type(interface_method), pool.method_handle(kind, method), pool.method_type(interface_method)]
    })
}

fn concatenation(site: &str, strings: &[&str]) -> Option<Vec<u8>> {
    lower(CONCAT, site, |pool| strings.iter().map(|text| pool.string(text.encode_utf16())).collect())
}

#[test]
fn only_a_lambda_without_captures_has_an_instance() {
    let fields = |bytes: Option<Vec<u8>>| {
        ClassFile::parse(&bytes.unwrap()).unwrap().fields.iter().map(|field| field.name.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(fields(lambda("()LF;", "(I)J", HandleKind::InvokeStatic, "(J)I")), [INSTANCE_FIELD]);
    assert_eq!(fields(lambda("(LOther;D)LF;", "()V", HandleKind::InvokeVirtual, "(D)I")), ["arg$1", "arg$2"]);
}

#[test]
fn irregular_lambdas_are_left_to_the_jdk() {
    for (site, interface_method, implementation) in [
        ("()LF;", "(I)V", "()V"),
        ("()LF;", "()V", "(I)V"),
        ("()LF;", "(J)V", "(I)V"),
        ("()LF;", "(B)V", "(C)V"),
        ("()LF;", "(I)V", "(Ljava/lang/Long;)V"),
        ("()LF;", "(Ljava/lang/Object;)V", "(I)V"),
        ("()LF;", "()I", "()V"),
        ("(I)LF;", "()V", "(J)V"),
        ("()I", "()V", "()V"),
    ] {
        let lowered = lambda(site, interface_method, HandleKind::InvokeStatic, implementation);
        assert_eq!(lowered, None, "{site} {interface_method} {implementation}");
    }
    assert_eq!(lambda("(LOther;)LF;", "()V", HandleKind::InvokeSpecial, "()V"), None);
}

#[test]
fn a_recipe_must_match_its_arguments_and_constants() {
    assert!(concatenation("(I)Ljava/lang/String;", &["\u{1}\u{2}", "constant"]).is_some());
    assert_eq!(concatenation("(II)Ljava/lang/String;", &["\u{1}"]), None);
    assert_eq!(concatenation("(I)Ljava/lang/String;", &["\u{1}\u{2}"]), None);
    assert_eq!(concatenation("(I)Ljava/lang/String;", &["\u{1}", "unused"]), None);
    assert_eq!(concatenation("(I)Ljava/lang/Integer;", &["\u{1}"]), None);
}

#[test]
fn other_bootstraps_are_left_to_run() {
    assert_eq!(lower(("Host", "metafactory"), "()V", |_| Vec::new()), None);
}
