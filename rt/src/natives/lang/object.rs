//! `Object`, `String` and the floating-point boxes.

use jaot_abi::record::RecordFlags;

use crate::class::JavaString;
use crate::object::Object;
use crate::thread::monitor;
use crate::{Env, Result, natives};

natives! {
    "java/lang/Object" {
        "<init>" => Env::register_finalizer,
        "getClass" => |_: &Env, this: Object| this.class(),
        "hashCode" => |env: &Env, this: Object| monitor::identity_hash(env, this),
        "clone" => clone,
        "notify" => |env: &Env, this: Object| monitor::notify(env, this, 1),
        "notifyAll" => |env: &Env, this: Object| monitor::notify(env, this, usize::MAX),
    }
    "java/lang/String" {
        "intern" => |env: &'s Env, this: JavaString<'s>| this.intern(env),
    }
    "java/lang/Float" {
        "floatToRawIntBits" => |_: &Env, value: f32| value.to_bits() as i32,
        "intBitsToFloat" => |_: &Env, bits: i32| f32::from_bits(bits as u32),
    }
    "java/lang/Double" {
        "doubleToRawLongBits" => |_: &Env, value: f64| value.to_bits() as i64,
        "longBitsToDouble" => |_: &Env, bits: i64| f64::from_bits(bits as u64),
    }
}

fn clone<'s>(env: &'s Env, this: Object<'s>) -> Result<Object<'s>> {
    if !this.record().flags.contains(RecordFlags::CLONEABLE) {
        return Err(env.throw("java/lang/CloneNotSupportedException", this.class().java_name()));
    }
    env.clone_object(this)
}
