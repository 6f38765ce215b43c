//! `java.lang.ref`.

use crate::object::Object;
use crate::{Env, field, heap, natives};

natives! {
    "java/lang/ref/Reference" {
        "getAndClearReferencePendingList" => heap::take_pending_references,
        "hasReferencePendingList" => heap::has_pending_references,
        "waitForReferencePendingList" => heap::await_pending_references,
        "refersTo0" => refers_to,
        "clear0" => clear,
    }
    "java/lang/ref/PhantomReference" {
        "refersTo0" => refers_to,
        "clear0" => clear,
    }
    "java/lang/ref/Finalizer" {
        "isFinalizationEnabled" => |_: &Env| true,
        // This only feeds HotSpot's statistics.
        "reportComplete" => |_: &Env| (),
    }
}

fn refers_to(_: &Env, this: Object, object: Option<Object>) -> bool {
    this.get::<Option<Object>>(field!("java/lang/ref/Reference", "referent")) == object
}

fn clear(_: &Env, this: Object) {
    this.set(field!("java/lang/ref/Reference", "referent"), None::<Object>);
}
