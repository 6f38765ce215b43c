//! Turns the `invokedynamic` sites that `javac` emits into ordinary classes.
//!
//! Each class is written from its host's class file. It is trusted: it has no stack maps, and it names private
//! members of the host and of `java.lang`. A site that is in any way irregular gets no class, so that the JDK's own
//! bootstrap method links it, or rejects it, at run time.

mod concatenation;
mod conversion;
mod lambda;
mod proxy;
mod record;
mod site;
mod switch;

use jaot_abi::jdk::LAMBDA_METAFACTORY;
use jaot_classfile::ClassFile;

pub use proxy::{PROXY, proxy_calls};
use site::Site;

/// The `static final` field that holds the only instance of a lambda that captures nothing. No other call site class
/// has a field of this name.
pub const INSTANCE_FIELD: &str = "INSTANCE";

pub const SERIALIZABLE: &str = "java/io/Serializable";
const OBJECT: &str = "java/lang/Object";
const STRING: &str = "java/lang/String";

/// The class for the `invokedynamic` constant `index` of `host`, under a `name` from
/// [`jaot_abi::jdk::call_site_class`]. `is_serializable` is asked about a lambda's interfaces.
pub fn call_site_class(
    host: &ClassFile,
    index: u16,
    name: &str,
    is_serializable: &dyn Fn(&str) -> bool,
) -> Option<Vec<u8>> {
    let (site, bootstrap) = Site::new(host, index, name)?;
    let class = match (bootstrap.class, bootstrap.name) {
        (LAMBDA_METAFACTORY, "metafactory") => lambda::metafactory(&site, is_serializable),
        (LAMBDA_METAFACTORY, "altMetafactory") => lambda::alt_metafactory(&site, is_serializable),
        ("java/lang/invoke/StringConcatFactory", "makeConcat") => concatenation::make_concat(&site),
        ("java/lang/invoke/StringConcatFactory", "makeConcatWithConstants") => concatenation::with_constants(&site),
        ("java/lang/runtime/ObjectMethods", "bootstrap") => record::object_method(&site),
        ("java/lang/runtime/SwitchBootstraps", "typeSwitch") => switch::type_switch(&site),
        ("java/lang/runtime/SwitchBootstraps", "enumSwitch") => switch::enum_switch(&site),
        _ => None,
    };
    class?.finish().ok()
}
