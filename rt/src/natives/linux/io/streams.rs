//! `FileDescriptor`, the file streams, `RandomAccessFile` and the console.

use libc::{SEEK_CUR, SEEK_END, SEEK_SET, c_int};

use crate::class::{JavaString, lend_in_place};
use crate::natives::linux::errors::{IO_EXCEPTION, OrThrow};
use crate::natives::linux::marshal::{Fd, PlatformString};
use crate::natives::linux::{self, files};
use crate::object::{ByteArray, Object};
use crate::os::descriptor::{self, Owned};
use crate::os::{self, Errno, RawFd, restart, status};
use crate::{Env, Result, field, method, natives};

natives! {
    "java/io/FileDescriptor" {
        // Only Windows has handles.
        "getHandle" => |_: &Env| -1i64,
        "getAppend" => |_: &Env, fd: RawFd| descriptor::status_flags(fd).is_ok_and(|it| it & libc::O_APPEND != 0),
        "sync0" => sync,
        "close0" => close,
    }
    "java/io/FileCleanable" {
        "cleanupClose0" => linux::close,
    }
    "java/io/FileInputStream" {
        "open0" => |env: &Env, this: Object, name: JavaString| Input::open(env, this, name, libc::O_RDONLY),
        "read0" => Input::read_byte,
        "readBytes" => Input::read_bytes,
        "length0" => Input::length,
        "position0" => Input::position,
        "skip0" => skip,
        "available0" => available,
        "isRegularFile0" => is_regular_file,
    }
    "java/io/FileOutputStream" {
        "open0" => open_output,
        "write" => Output::write_byte,
        "writeBytes" => Output::write_bytes,
    }
    "java/io/RandomAccessFile" {
        "open0" => open_random_access,
        "read0" => RandomAccess::read_byte,
        "readBytes0" => RandomAccess::read_bytes,
        "write0" => RandomAccess::write_byte,
        "writeBytes0" => RandomAccess::write_bytes,
        "getFilePointer" => RandomAccess::position,
        "length0" => RandomAccess::length,
        "seek0" => seek,
        "setLength0" => set_length,
    }
    "java/io/Console" {
        "ttyStatus" => |_: &Env| (0..3).map(|fd| i32::from(descriptor::is_terminal(fd)) << fd).sum::<i32>(),
    }
    "jdk/internal/io/JdkConsoleImpl" {
        "echo" => |env: &Env, on: bool| descriptor::set_echo(libc::STDIN_FILENO, on).or_throw(env, IO_EXCEPTION),
    }
}

struct Input;
struct Output;
struct RandomAccess;

impl Stream for Input {
    fn descriptor(this: Object<'_>) -> Option<Object<'_>> {
        this.get(field!("java/io/FileInputStream", "fd"))
    }
}

impl Stream for Output {
    fn descriptor(this: Object<'_>) -> Option<Object<'_>> {
        this.get(field!("java/io/FileOutputStream", "fd"))
    }
}

impl Stream for RandomAccess {
    fn descriptor(this: Object<'_>) -> Option<Object<'_>> {
        this.get(field!("java/io/RandomAccessFile", "fd"))
    }
}

/// The natives that the three classes share. A read or a write of any length is one system call, which the kernel keeps
/// apart from those of others who use the file.
trait Stream {
    fn descriptor(this: Object<'_>) -> Option<Object<'_>>;

    /// Makes a call on the open file in a blocking region, for as long as signals interrupt it.
    fn call<T>(env: &Env, this: Object, mut body: impl FnMut(RawFd) -> os::Result<T> + Send) -> Result<T> {
        match Self::descriptor(this).map(Fd::of) {
            None | Some(Fd(Fd::CLOSED)) => Err(env.throw(IO_EXCEPTION, "Stream Closed")),
            Some(Fd(fd)) => env.blocking(|| restart(|| body(fd))).or_throw(env, IO_EXCEPTION),
        }
    }

    fn open(env: &Env, this: Object, name: JavaString, flags: c_int) -> Result<()> {
        let path = PlatformString::encode(env, name)?;
        let opened = env.blocking(|| {
            let file = Owned(files::open(libc::AT_FDCWD, &path, flags, 0o666)?);
            let is_folder = files::status_of_descriptor(file.0)?.kind() == libc::S_IFDIR;
            if is_folder { Err(Errno(libc::EISDIR)) } else { Ok(file) }
        });
        match opened {
            Ok(file) => {
                let descriptor = Self::descriptor(this).ok_or_else(|| env.throw_null_pointer())?;
                Fd::store(descriptor, file.release());
                descriptor.set(field!("java/io/FileDescriptor", "append"), flags & libc::O_APPEND != 0);
                Ok(())
            }
            Err(errno) => {
                let new = method!("java/io/FileNotFoundException", "<init>", "(Ljava/lang/String;Ljava/lang/String;)V");
                Err(env.throw_object(new.construct(env, (name, errno.to_string()))?))
            }
        }
    }

    fn read_byte(env: &Env, this: Object) -> Result<i32> {
        let mut byte = [0];
        let count = Self::call(env, this, |fd| files::read(fd, &mut byte))?;
        Ok(if count == 0 { -1 } else { byte[0].into() })
    }

    fn read_bytes(env: &Env, this: Object, array: ByteArray, offset: i32, length: i32) -> Result<i32> {
        check_bounds(env, array, offset, length)?;
        if length == 0 {
            return Ok(0);
        }
        let count = if let Some(mut elements) = lend_in_place(env, array, offset, length) {
            Self::call(env, this, |fd| files::read(fd, elements.slice_mut(length)))?
        } else {
            let mut buffer = new_buffer(env, length)?;
            buffer.resize(length as usize, 0);
            let count = Self::call(env, this, |fd| files::read(fd, &mut buffer))?;
            array.write_region(env, offset, &buffer[..count]).map(|()| count)?
        };
        Ok(if count == 0 { -1 } else { count as i32 })
    }

    fn write_byte(env: &Env, this: Object, byte: u8) -> Result<()> {
        Self::call(env, this, |fd| descriptor::write_all(fd, &[byte]))
    }

    fn write_bytes(env: &Env, this: Object, array: ByteArray, offset: i32, length: i32) -> Result<()> {
        check_bounds(env, array, offset, length)?;
        if length == 0 {
            return Ok(());
        }
        if let Some(elements) = lend_in_place(env, array, offset, length) {
            return Self::call(env, this, |fd| descriptor::write_all(fd, elements.bytes(length)));
        }
        let mut copy = new_buffer(env, length)?;
        array.with_slice(|bytes| copy.extend_from_slice(&bytes[offset as usize..][..length as usize]));
        Self::call(env, this, |fd| descriptor::write_all(fd, &copy))
    }

    fn length(env: &Env, this: Object) -> Result<i64> {
        Self::call(env, this, files::length)
    }

    fn position(env: &Env, this: Object) -> Result<i64> {
        Self::call(env, this, |fd| descriptor::lseek(fd, 0, SEEK_CUR))
    }
}

fn check_bounds(env: &Env, array: ByteArray, offset: i32, length: i32) -> Result<()> {
    if offset < 0 || length < 0 || offset as usize + length as usize > array.len() {
        return Err(env.throw_plain("java/lang/IndexOutOfBoundsException"));
    }
    Ok(())
}

fn new_buffer(env: &Env, capacity: i32) -> Result<Vec<u8>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(capacity as usize).map_err(|_| env.throw_plain("java/lang/OutOfMemoryError"))?;
    Ok(buffer)
}

fn sync(env: &Env, Fd(fd): Fd) -> Result<()> {
    env.blocking(|| restart(|| descriptor::fsync(fd)))
        .map_err(|_| env.throw("java/io/SyncFailedException", "sync failed"))
}

fn close(env: &Env, this: Object) -> Result<()> {
    let Fd(fd) = Fd::of(this);
    // First, so that no other thread uses the number once it names another file.
    Fd::store(this, Fd::CLOSED);
    let result = env.blocking(|| match fd {
        Fd::CLOSED => Ok(()),
        // A standard stream keeps its number taken, or the next file opened would get what is meant for it.
        0..=2 => {
            let null = os::path::openat(libc::AT_FDCWD, c"/dev/null", libc::O_WRONLY, 0);
            let sink = Owned(null.or_else(|_| descriptor::memfd_create(c"jaot", 0))?);
            descriptor::dup2(sink.0, fd)
        }
        _ => descriptor::close(fd),
    });
    result.or_throw(env, IO_EXCEPTION)
}

fn skip(env: &Env, this: Object, count: i64) -> Result<i64> {
    Input::call(env, this, |fd| {
        let before = descriptor::lseek(fd, 0, SEEK_CUR)?;
        Ok(descriptor::lseek(fd, count, SEEK_CUR)? - before)
    })
}

fn available(env: &Env, this: Object) -> Result<i32> {
    Input::call(env, this, files::available).map(|count| count.clamp(0, i32::MAX.into()) as i32)
}

fn is_regular_file(env: &Env, _this: Object, Fd(fd): Fd) -> bool {
    env.blocking(|| status::of_descriptor(fd)).is_ok_and(|status| status.kind() == libc::S_IFREG)
}

fn open_output(env: &Env, this: Object, name: JavaString, append: bool) -> Result<()> {
    Output::open(env, this, name, libc::O_WRONLY | libc::O_CREAT | if append { libc::O_APPEND } else { libc::O_TRUNC })
}

fn open_random_access(env: &Env, this: Object, name: JavaString, mode: i32) -> Result<()> {
    /// The bits of `RandomAccessFile`'s mode, and the flags that they ask for.
    const MODES: [(i32, c_int); 3] = [(2, libc::O_RDWR | libc::O_CREAT), (4, libc::O_SYNC), (8, libc::O_DSYNC)];
    let flags = MODES.iter().filter(|(bit, _)| mode & bit != 0).fold(libc::O_RDONLY, |all, (_, flags)| all | flags);
    RandomAccess::open(env, this, name, flags)
}

fn seek(env: &Env, this: Object, position: i64) -> Result<()> {
    RandomAccess::call(env, this, |fd| descriptor::lseek(fd, position, SEEK_SET)).map(drop)
}

fn set_length(env: &Env, this: Object, length: i64) -> Result<()> {
    RandomAccess::call(env, this, |fd| {
        let position = descriptor::lseek(fd, 0, SEEK_CUR)?;
        descriptor::ftruncate(fd, length)?;
        if position > length {
            descriptor::lseek(fd, 0, SEEK_END)?;
        }
        Ok(())
    })
}
