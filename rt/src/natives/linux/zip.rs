//! `java.util.zip`. Arrays are worked on where they are, so a collection waits for the call to end.

use crate::arch::unless_cut_short;
use crate::object::{ByteArray, Object};
use crate::os::lent::{Kept, Lent};
use crate::os::zlib::{self, Code, Progress, Stream};
use crate::{Env, Result, Thrown, field, natives};

use Bytes::{Direct, Heap};

natives! {
    "java/util/zip/CRC32" {
        "update" => |_: &Env, sum: i32, byte: u8| crc32(sum, &[byte]),
        "updateBytes0" => |env: &Env, sum: i32, array, at, count| Heap(array, at, count).read(env, |it| crc32(sum, it)),
        "updateByteBuffer0" => |env: &Env, sum: i32, start: Lent, at: i32, count| {
            Direct(start.offset(at), count).read(env, |it| crc32(sum, it))
        },
    }
    "java/util/zip/Adler32" {
        "update" => |_: &Env, sum: i32, byte: u8| adler32(sum, &[byte]),
        "updateBytes" => |env: &Env, sum: i32, array, at, count| {
            Heap(array, at, count).read(env, |it| adler32(sum, it))
        },
        "updateByteBuffer" => |env: &Env, sum: i32, start: Lent, at: i32, count| {
            Direct(start.offset(at), count).read(env, |it| adler32(sum, it))
        },
    }
    "java/util/zip/Inflater" {
        "init" => |env: &Env, headerless: bool| keep(env, Stream::inflater(headerless)),
        "setDictionary" => |env: &Env, stream, array, at, count| set_dictionary(env, stream, Heap(array, at, count)),
        "setDictionaryBuffer" => |env: &Env, stream, start, count| set_dictionary(env, stream, Direct(start, count)),
        "inflateBytesBytes" => |env: &Env, this, stream, input, at, count, output, to, room| {
            inflate(env, this, stream, Heap(input, at, count), Heap(output, to, room))
        },
        "inflateBytesBuffer" => |env: &Env, this, stream, input, at, count, output, room| {
            inflate(env, this, stream, Heap(input, at, count), Direct(output, room))
        },
        "inflateBufferBytes" => |env: &Env, this, stream, input, count, output, to, room| {
            inflate(env, this, stream, Direct(input, count), Heap(output, to, room))
        },
        "inflateBufferBuffer" => |env: &Env, this, stream, input, count, output, room| {
            inflate(env, this, stream, Direct(input, count), Direct(output, room))
        },
        "getAdler" => checksum,
        "reset" => reset,
        "end" => end,
    }
    "java/util/zip/Deflater" {
        "init" => |env: &Env, level, strategy, headerless| keep(env, Stream::deflater(level, strategy, headerless)),
        "setDictionary" => |env: &Env, stream, array, at, count| set_dictionary(env, stream, Heap(array, at, count)),
        "setDictionaryBuffer" => |env: &Env, stream, start, count| set_dictionary(env, stream, Direct(start, count)),
        "deflateBytesBytes" => |env: &Env, _: Object, stream, input, at, count, output, to, room, flush, changes| {
            deflate(env, stream, Heap(input, at, count), Heap(output, to, room), flush, changes)
        },
        "deflateBytesBuffer" => |env: &Env, _: Object, stream, input, at, count, output, room, flush, changes| {
            deflate(env, stream, Heap(input, at, count), Direct(output, room), flush, changes)
        },
        "deflateBufferBytes" => |env: &Env, _: Object, stream, input, count, output, to, room, flush, changes| {
            deflate(env, stream, Direct(input, count), Heap(output, to, room), flush, changes)
        },
        "deflateBufferBuffer" => |env: &Env, _: Object, stream, input, count, output, room, flush, changes| {
            deflate(env, stream, Direct(input, count), Direct(output, room), flush, changes)
        },
        "getAdler" => checksum,
        "reset" => reset,
        "end" => end,
    }
}

/// Where input or output is: at an offset in an array or at an address, and then how long it is.
#[derive(Clone, Copy)]
enum Bytes<'s> {
    Heap(ByteArray<'s>, i32, i32),
    Direct(Lent, i32),
}

impl Bytes<'_> {
    fn read<R>(self, env: &Env, body: impl FnOnce(&[u8]) -> R + Send) -> Result<R> {
        let result = match self {
            Heap(array, at, count) => {
                let range = array.range(env, at, count)?;
                array.with_slice(|bytes| unless_cut_short(|| body(&bytes[range])))
            }
            Direct(start, count) => env.blocking(|| unless_cut_short(|| body(start.bytes(count)))),
        };
        result.ok_or_else(|| env.throw_memory_fault())
    }

    fn transfer<R>(self, env: &Env, output: Self, body: impl FnOnce(&[u8], &mut [u8]) -> R + Send) -> Result<R> {
        match (self, output) {
            (_, Direct(mut start, room)) => self.read(env, |input| body(input, start.slice_mut(room))),
            (Direct(start, count), Heap(array, to, room)) => {
                let range = array.range(env, to, room)?;
                let result = array.with_slice(|bytes| unless_cut_short(|| body(start.bytes(count), &mut bytes[range])));
                result.ok_or_else(|| env.throw_memory_fault())
            }
            (Heap(source, at, count), Heap(array, to, room)) => {
                let (from, to) = (source.range(env, at, count)?, array.range(env, to, room)?);
                Ok(array.with_source(source, from, |input, bytes| body(input, &mut bytes[to])))
            }
        }
    }
}

fn crc32(sum: i32, bytes: &[u8]) -> i32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(sum as u32);
    hasher.update(bytes);
    hasher.finalize() as i32
}

fn adler32(sum: i32, bytes: &[u8]) -> i32 {
    zlib::adler32(sum as u32, bytes) as i32
}

fn throw(env: &Env, class: &str, message: Option<String>) -> Thrown {
    message.map_or_else(|| env.throw_plain(class), |message| env.throw(class, message))
}

/// The exception for a result that no input should cause.
fn failure(env: &Env, code: Code, message: Option<String>) -> Thrown {
    throw(
        env,
        if code == zlib::Z_MEM_ERROR { "java/lang/OutOfMemoryError" } else { "java/lang/InternalError" },
        message,
    )
}

fn keep(env: &Env, stream: std::result::Result<Stream, Code>) -> Result<i64> {
    stream.map(Kept::give).map_err(|code| match code {
        zlib::Z_STREAM_ERROR => env.throw_plain("java/lang/IllegalArgumentException"),
        code => failure(env, code, None),
    })
}

fn set_dictionary(env: &Env, mut stream: Kept<Stream>, dictionary: Bytes) -> Result<()> {
    let stream = stream.get();
    match dictionary.read(env, |bytes| stream.set_dictionary(bytes))? {
        zlib::Z_OK => Ok(()),
        zlib::Z_STREAM_ERROR | zlib::Z_DATA_ERROR => {
            Err(throw(env, "java/lang/IllegalArgumentException", stream.message()))
        }
        code => Err(failure(env, code, stream.message())),
    }
}

/// The `long` that both classes take apart. Its top bit tells that the stream wants something before it can go on.
fn pack(progress: &Progress, is_waiting: bool) -> i64 {
    let is_finished = progress.code == zlib::Z_STREAM_END;
    progress.consumed as i64
        | (progress.produced as i64) << 31
        | i64::from(is_finished) << 62
        | i64::from(is_waiting) << 63
}

fn inflate(env: &Env, this: Object, mut stream: Kept<Stream>, input: Bytes, output: Bytes) -> Result<i64> {
    let stream = stream.get();
    let progress = input.transfer(env, output, |input, output| stream.inflate(input, output))?;
    match progress.code {
        zlib::Z_OK | zlib::Z_STREAM_END | zlib::Z_BUF_ERROR => Ok(pack(&progress, false)),
        zlib::Z_NEED_DICT => Ok(pack(&progress, true)),
        zlib::Z_DATA_ERROR => {
            this.set(field!("java/util/zip/Inflater", "inputConsumed"), progress.consumed as i32);
            this.set(field!("java/util/zip/Inflater", "outputConsumed"), progress.produced as i32);
            Err(throw(env, "java/util/zip/DataFormatException", stream.message()))
        }
        code => Err(failure(env, code, stream.message())),
    }
}

/// `changes` is 0, or else a set bit, two bits of the new strategy and the new level.
fn deflate(env: &Env, mut stream: Kept<Stream>, input: Bytes, output: Bytes, flush: i32, changes: i32) -> Result<i64> {
    let stream = stream.get();
    let progress = input.transfer(env, output, |input, output| match changes {
        0 => stream.deflate(input, output, flush),
        _ => stream.set_parameters(input, output, changes >> 3, changes >> 1 & 3),
    })?;
    match progress.code {
        zlib::Z_OK | zlib::Z_STREAM_END => Ok(pack(&progress, false)),
        zlib::Z_BUF_ERROR => Ok(pack(&progress, changes != 0)),
        code => Err(failure(env, code, stream.message())),
    }
}

fn checksum(_: &Env, mut stream: Kept<Stream>) -> i32 {
    stream.get().checksum() as i32
}

fn reset(env: &Env, mut stream: Kept<Stream>) -> Result<()> {
    match stream.get().reset() {
        zlib::Z_OK => Ok(()),
        code => Err(failure(env, code, None)),
    }
}

fn end(_: &Env, stream: Kept<Stream>) {
    drop(stream.take());
}
