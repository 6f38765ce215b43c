//! The interpreter.
pub struct Arguments;
impl Arguments {
    pub fn take(&mut self, _: Option<jaot_classfile::Kind>) -> crate::object::Value { unimplemented!() }
}
