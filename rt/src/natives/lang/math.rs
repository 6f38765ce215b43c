//! `Math`. Like HotSpot's, these functions are faster than `StrictMath`'s, and nearly always correctly rounded.

use crate::object::kernels::math::pow;
use crate::{Env, natives};

natives! {
    "java/lang/Math" {
        "sin" => |_: &Env, angle: f64| angle.sin(),
        "cos" => |_: &Env, angle: f64| angle.cos(),
        "tan" => |_: &Env, angle: f64| angle.tan(),
        "exp" => |_: &Env, exponent: f64| exponent.exp(),
        "log" => |_: &Env, value: f64| value.ln(),
        "pow" => |_: &Env, base: f64, exponent: f64| pow(base, exponent),
    }
}
