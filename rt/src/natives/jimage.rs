//! `jdk.internal.jimage`: lets the JDK's reader use the carried class library.

use jaot_abi::package::JIMAGE_PATH;

use crate::class::JavaString;
use crate::object::{ByteArray, Object};
use crate::program::embedded::library;
use crate::{Env, Result, method, natives};

natives! {
    "jdk/internal/jimage/NativeImageBuffer" {
        "getNativeMap" => native_map,
    }
    "jdk/internal/jimage/decompressor/Decompressor" {
        "decompressResource" => decompress,
    }
}

/// The reader opens any other image as a file.
fn native_map<'s>(env: &'s Env, path: JavaString<'s>) -> Result<Option<Object<'s>>> {
    if !path.to_utf16().into_iter().eq(JIMAGE_PATH.encode_utf16()) {
        return Ok(None);
    }
    let image = library::jimage();
    let buffer = method!("java/nio/DirectByteBuffer", "<init>", "(JJ)V");
    buffer.construct(env, (image.as_ptr() as i64, image.len() as i64)).map(Some)
}

fn decompress<'s>(
    env: &'s Env,
    _: Object<'s>,
    _order: Object<'s>,
    _strings: Object<'s>,
    stored: ByteArray<'s>,
) -> Result<ByteArray<'s>> {
    let bytes = library::unpack(&stored.to_vec());
    let bytes = bytes.ok_or_else(|| env.throw("java/io/IOException", "not an entry of the carried class library"))?;
    ByteArray::from_slice(env, &bytes)
}
