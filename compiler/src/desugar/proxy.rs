//! The class whose methods [do the work](jaot_abi::reflection::ProxyPlan) of every proxy's.

use jaot_abi::reflection::{PROXY_CALLS, PROXY_RESULTS};
use jaot_classfile::Access;
use jaot_classfile::writer::ClassWriter;

use super::OBJECT;

/// Its host.
pub const PROXY: &str = "java/lang/reflect/Proxy";

/// The methods are native, since no bytecode could reach their arguments: their code is an intrinsic.
pub fn proxy_calls() -> Vec<u8> {
    let mut class = ClassWriter::new(Access::FINAL | Access::SUPER | Access::SYNTHETIC, PROXY_CALLS, OBJECT);
    class.field(Access::PRIVATE, "plan", "J");
    for result in PROXY_RESULTS {
        class.native_method(Access::STATIC, "call", &format!("(L{PROXY};){}", result.letter()));
    }
    class.finish().expect("it is small")
}
