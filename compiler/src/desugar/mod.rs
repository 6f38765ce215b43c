//! Turns the `invokedynamic` sites that `javac` emits into ordinary classes.
//!
//! Each class depends on its host's class file alone. It is trusted: it has no stack maps, and it names private
//! members of the host and of `java.lang`. A site that is in any way irregular gets no class, so that the JDK's own
//! bootstrap method links it, or rejects it, at run time.

mod concatenation;
mod conversion;
mod lambda;
mod record;
mod site;
mod switch;

use jaot_classfile::ClassFile;

use site::Site;

/// The `static final` field that holds the only instance of a lambda that captures nothing. No other call site class
/// has a field of this name.
pub const INSTANCE_FIELD: &str = "INSTANCE";

const OBJECT: &str = "java/lang/Object";
const STRING: &str = "java/lang/String";

/// The class [`jaot_abi::jdk::call_site_class`] for the `invokedynamic` constant `index` of `host`.
pub fn call_site_class(host: &ClassFile, index: u16) -> Option<Vec<u8>> {
    let (site, bootstrap) = Site::new(host, index)?;
    let class = match (bootstrap.class, bootstrap.name) {
        ("java/lang/invoke/LambdaMetafactory", "metafactory") => lambda::metafactory(&site),
        ("java/lang/invoke/LambdaMetafactory", "altMetafactory") => lambda::alt_metafactory(&site),
        ("java/lang/invoke/StringConcatFactory", "makeConcat") => concatenation::make_concat(&site),
        ("java/lang/invoke/StringConcatFactory", "makeConcatWithConstants") => concatenation::with_constants(&site),
        ("java/lang/runtime/ObjectMethods", "bootstrap") => record::object_method(&site),
        ("java/lang/runtime/SwitchBootstraps", "typeSwitch") => switch::type_switch(&site),
        ("java/lang/runtime/SwitchBootstraps", "enumSwitch") => switch::enum_switch(&site),
        _ => None,
    };
    class?.finish().ok()
}
