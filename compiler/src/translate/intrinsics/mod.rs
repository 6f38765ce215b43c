//! Methods of the JDK that the compiler implements itself, because they are native or because the machine has
//! something better than their bytecode.

mod arrays;
mod atomics;
mod handles;
mod lang;
mod math;
mod setup;

use super::state::Operand;
use super::{Flow, Translator};
use crate::classes::Method;

/// `None` if the method is no intrinsic.
type Intrinsic = Option<Flow<Option<Operand>>>;

impl Translator<'_> {
    pub(super) fn intrinsic(&mut self, method: Method, arguments: &[Operand]) -> Intrinsic {
        if !method.class.is_library() {
            return None;
        }
        if let Some(result) = self.kernel(method, arguments).or_else(|| self.setup_intrinsic(method, arguments)) {
            return Some(result);
        }
        match method.class.name() {
            "jdk/internal/misc/Unsafe" => self.unsafe_intrinsic(method, arguments),
            class => match class.strip_prefix("java/lang/")? {
                class @ ("Math" | "StrictMath" | "Integer" | "Long" | "Float" | "Double") => {
                    Some(Ok(Some(Operand::plain(self.math_intrinsic(class, method, arguments)?))))
                }
                class => self.lang_intrinsic(class, method, arguments),
            },
        }
    }
}
