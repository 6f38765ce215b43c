//! Linking (JVMS 5.4) and initialisation (5.5).

use super::Class;
use crate::{Env, Result};

impl Class {
    pub fn link(self, _: &Env) -> Result<()> { unimplemented!() }
    pub fn initialize(self, _: &Env) -> Result<()> { unimplemented!() }
    pub fn is_initialized(self) -> bool { unimplemented!() }
}
