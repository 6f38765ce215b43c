//! `System.arraycopy`, with HotSpot's messages.

use crate::class::Class;
use crate::object::{Object, copy_elements};
use crate::{Env, Result};

pub fn array_copy(env: &Env, source: Object, from: i32, destination: Object, to: i32, length: i32) -> Result<()> {
    if copy_elements(source, from, destination, to, length) {
        return Ok(());
    }
    let store_error = |fault: String| Err(env.throw("java/lang/ArrayStoreException", format!("arraycopy: {fault}")));
    let (Some(held), Some(wanted)) = (source.class().component(), destination.class().component()) else {
        let (role, class) =
            if source.class().is_array() { ("destination", destination.class()) } else { ("source", source.class()) };
        return store_error(format!("{role} type {class} is not an array"));
    };
    let sort = |component: Class| if component.is_primitive() { component.name() } else { "object array" };
    if sort(held) != sort(wanted) {
        return store_error(format!("type mismatch: can not copy {}[] into {}[]", sort(held), sort(wanted)));
    }

    let ends = [("source", from, source.array_length()), ("destination", to, destination.array_length())];
    let bounds = |what, index: i64, size| format!("{what} index {index} out of bounds for {}[{size}]", sort(held));
    let negative =
        ends.iter().find(|end| end.1 < 0).map(|&(role, index, size)| bounds(role.to_owned(), index.into(), size));
    let beyond = || {
        let mut lasts = ends.iter().map(|&(role, index, size)| (role, i64::from(index) + i64::from(length), size));
        lasts
            .find(|&(_, last, size)| last > size as i64)
            .map(|(role, last, size)| bounds(format!("last {role}"), last, size))
    };
    if let Some(fault) =
        negative.or_else(|| (length < 0).then(|| format!("length {length} is negative"))).or_else(beyond)
    {
        return Err(env.throw("java/lang/ArrayIndexOutOfBoundsException", format!("arraycopy: {fault}")));
    }

    if wanted.is_assignable_to(held) {
        store_error(format!(
            "element type mismatch: can not cast one of the elements of {held}[] to the type of the destination array, {wanted}"
        ))
    } else {
        store_error(format!("type mismatch: can not copy {held}[] into {wanted}[]"))
    }
}
