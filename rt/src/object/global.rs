//! References that outlast the native that made them.

use std::sync::Mutex;

use jaot_gc::{Extent, RootVisitor};

use super::{Object, RootTable};
use crate::Env;

static GLOBALS: Mutex<RootTable> = Mutex::new(RootTable::new());

/// Keeps an object alive until it is dropped. Any thread may use it, outside a blocking region.
#[derive(Debug)]
pub struct Global(usize);

impl Global {
    pub fn new(object: Object) -> Self {
        Self(GLOBALS.lock().unwrap().add(object.now()))
    }

    pub fn get<'s>(&self, env: &'s Env) -> Object<'s> {
        Object::from_raw(env, GLOBALS.lock().unwrap().get(self.0)).expect("a global is not null")
    }

    pub fn visit_roots(extent: Extent, visitor: &mut impl RootVisitor) {
        GLOBALS.lock().unwrap().visit(extent, |object| visitor.visit(&mut object.0));
    }

    pub fn forget_recent() {
        GLOBALS.lock().unwrap().forget_recent();
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        GLOBALS.lock().unwrap().remove(self.0);
    }
}
