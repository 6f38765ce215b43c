//! Bodies for `invokeBasic`, `linkToStatic` and their kin.
//!
//! Only an instruction can call one of these, since its signature is the instruction's. A method handle can name one
//! too, as those of interpreted forms do, so each signature gets a hidden class whose one method makes the call.

use std::sync::Mutex;

use jaot_abi::linking::Class as _;
use jaot_classfile::writer::ClassWriter;
use jaot_classfile::{Access, Instruction, InvokeKind, MethodType};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::class::{Definition, Hidden, Loader, Method};
use crate::{Env, Result};

const NAME: &str = "java/lang/invoke/MethodHandle$Intrinsic";

static BODIES: Mutex<FxHashMap<(Method, String), Method>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// A static method that passes its arguments, any receiver first, to `intrinsic` with this descriptor.
pub fn body(env: &Env, intrinsic: Method, descriptor: &str) -> Result<Method> {
    let key = (intrinsic, descriptor.to_owned());
    if let Some(&body) = BODIES.lock().unwrap().get(&key) {
        return Ok(body);
    }
    let bytes = intrinsic.class.well_formed(env, assemble(intrinsic, descriptor))?;
    let hidden = Some(Hidden { nestmate: None, class_data: None, is_strong: true });
    let class = Loader::BOOT.define(env, Definition { name: Some(NAME), bytes, protection_domain: None, hidden })?;
    class.initialize(env)?;
    Ok(*BODIES.lock().unwrap().entry(key).or_insert(Method { class, index: 0 }))
}

fn assemble(intrinsic: Method, descriptor: &str) -> jaot_classfile::Result<Vec<u8>> {
    let (owner, name) = (&intrinsic.class.file().name, &intrinsic.info().name);
    let (kind, own_descriptor) = if intrinsic.is(Access::STATIC) {
        (InvokeKind::Static, descriptor.to_owned())
    } else {
        (InvokeKind::Virtual, descriptor.replacen('(', &format!("(L{owner};"), 1))
    };
    let own_type = MethodType::parse(&own_descriptor)?;
    let mut class = ClassWriter::new(Access::FINAL | Access::SUPER, NAME, "java/lang/Object");
    class.method(Access::STATIC, name, &own_descriptor, |code| {
        let mut local = 0;
        for parameter in own_type.parameters() {
            code.emit(Instruction::Load(parameter.kind(), local));
            local += parameter.kind().slots() as u16;
        }
        code.invoke(kind, owner, name, descriptor).emit(Instruction::Return(own_type.result.map(|it| it.kind())));
    });
    class.finish()
}
