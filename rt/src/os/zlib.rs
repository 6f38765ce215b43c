//! zlib's streams. It is the library that the JDK bundles, so deflating gives the same bytes.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr::null_mut;

use libz_sys as z;
pub use libz_sys::{Z_BUF_ERROR, Z_DATA_ERROR, Z_MEM_ERROR, Z_NEED_DICT, Z_OK, Z_STREAM_END, Z_STREAM_ERROR};

/// One of the `Z_` results.
pub type Code = c_int;

/// What one call did.
pub struct Progress {
    pub code: Code,
    pub consumed: usize,
    pub produced: usize,
}

#[derive(Clone, Copy)]
enum Direction {
    Inflate,
    Deflate,
}

/// zlib checks that a stream is used in the direction that it was made for.
pub struct Stream {
    /// Boxed because zlib's state points back at it.
    raw: Box<z::z_stream>,
    direction: Direction,
}

// SAFETY: zlib keeps all of a stream's state in the stream.
unsafe impl Send for Stream {}

const STREAM_SIZE: c_int = size_of::<z::z_stream>() as c_int;
const DEFAULT_MEMORY_LEVEL: c_int = 8;

/// The largest window; negated, it asks for data without zlib's header and checksum.
fn window_bits(headerless: bool) -> c_int {
    if headerless { -15 } else { 15 }
}

unsafe extern "C" fn allocate(_: *mut c_void, items: c_uint, size: c_uint) -> *mut c_void {
    // SAFETY: any size may be asked for.
    unsafe { libc::malloc(items as usize * size as usize) }
}

unsafe extern "C" fn free(_: *mut c_void, address: *mut c_void) {
    // SAFETY: zlib frees only what it allocated.
    unsafe { libc::free(address) }
}

impl Stream {
    fn new(direction: Direction, initialize: impl FnOnce(&mut z::z_stream) -> Code) -> Result<Self, Code> {
        let mut raw = Box::new(z::z_stream {
            next_in: null_mut(),
            avail_in: 0,
            total_in: 0,
            next_out: null_mut(),
            avail_out: 0,
            total_out: 0,
            msg: null_mut(),
            state: null_mut(),
            zalloc: allocate,
            zfree: free,
            opaque: null_mut(),
            data_type: 0,
            adler: 0,
            reserved: 0,
        });
        match initialize(&mut raw) {
            Z_OK => Ok(Self { raw, direction }),
            code => Err(code),
        }
    }

    pub fn inflater(headerless: bool) -> Result<Self, Code> {
        // SAFETY: the stream is fresh and will not move.
        Self::new(Direction::Inflate, |raw| unsafe {
            z::inflateInit2_(raw, window_bits(headerless), z::zlibVersion(), STREAM_SIZE)
        })
    }

    pub fn deflater(level: c_int, strategy: c_int, headerless: bool) -> Result<Self, Code> {
        let (bits, memory) = (window_bits(headerless), DEFAULT_MEMORY_LEVEL);
        // SAFETY: the stream is fresh and will not move.
        Self::new(Direction::Deflate, |raw| unsafe {
            z::deflateInit2_(raw, level, z::Z_DEFLATED, bits, memory, strategy, z::zlibVersion(), STREAM_SIZE)
        })
    }

    fn run(&mut self, input: &[u8], output: &mut [u8], call: impl FnOnce(&mut z::z_stream) -> Code) -> Progress {
        let raw = &mut *self.raw;
        (raw.next_in, raw.avail_in) = (input.as_ptr().cast_mut(), input.len() as c_uint);
        (raw.next_out, raw.avail_out) = (output.as_mut_ptr(), output.len() as c_uint);
        let code = call(raw);
        Progress {
            code,
            consumed: input.len() - raw.avail_in as usize,
            produced: output.len() - raw.avail_out as usize,
        }
    }

    pub fn inflate(&mut self, input: &[u8], output: &mut [u8]) -> Progress {
        // SAFETY: `run` has pointed the stream at both buffers.
        self.run(input, output, |raw| unsafe { z::inflate(raw, z::Z_SYNC_FLUSH) })
    }

    pub fn deflate(&mut self, input: &[u8], output: &mut [u8], flush: c_int) -> Progress {
        // SAFETY: `run` has pointed the stream at both buffers.
        self.run(input, output, |raw| unsafe { z::deflate(raw, flush) })
    }

    /// Deflates what is pending with the old parameters, and then changes them.
    pub fn set_parameters(&mut self, input: &[u8], output: &mut [u8], level: c_int, strategy: c_int) -> Progress {
        // SAFETY: `run` has pointed the stream at both buffers.
        self.run(input, output, |raw| unsafe { z::deflateParams(raw, level, strategy) })
    }

    pub fn set_dictionary(&mut self, dictionary: &[u8]) -> Code {
        let set = match self.direction {
            Direction::Inflate => z::inflateSetDictionary,
            Direction::Deflate => z::deflateSetDictionary,
        };
        // SAFETY: the length is the dictionary's, which zlib copies.
        unsafe { set(&mut *self.raw, dictionary.as_ptr(), dictionary.len() as c_uint) }
    }

    pub fn reset(&mut self) -> Code {
        let reset = match self.direction {
            Direction::Inflate => z::inflateReset,
            Direction::Deflate => z::deflateReset,
        };
        // SAFETY: the stream is initialised.
        unsafe { reset(&mut *self.raw) }
    }

    pub fn checksum(&self) -> u32 {
        self.raw.adler as u32
    }

    /// zlib's explanation of the last error.
    pub fn message(&self) -> Option<String> {
        // SAFETY: the message is null or a static C string.
        (!self.raw.msg.is_null()).then(|| unsafe { CStr::from_ptr(self.raw.msg) }.to_string_lossy().into_owned())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let end = match self.direction {
            Direction::Inflate => z::inflateEnd,
            Direction::Deflate => z::deflateEnd,
        };
        // SAFETY: the stream is initialised, and is not used again.
        unsafe { end(&mut *self.raw) };
    }
}

pub fn adler32(checksum: u32, bytes: &[u8]) -> u32 {
    // SAFETY: the length is at most the slice's.
    unsafe { z::adler32(checksum.into(), bytes.as_ptr(), bytes.len() as c_uint) as u32 }
}
