//! Heap dumps in the HPROF format, which a comment in HotSpot's `heapDumper.cpp` describes.
//!
//! The world is stopped while one is written. An object is known by its address, and a class by that of its mirror.

mod classes;
mod output;
mod roots;

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::time::{Duration, Instant};
use std::{fmt, io};

use jaot_abi::memory::HEAP;
use jaot_abi::object::{ELEMENTS_OFFSET, LENGTH_OFFSET, size_shift};
use jaot_abi::record::Shape;
use jaot_classfile::Storage;
use rustc_hash::FxHashSet;

use self::classes::Classes;
use self::output::{Output, Part, type_code, width};
use super::Outcome;
use crate::Env;
use crate::heap::inspection::{self, Census, Still};
use crate::heap::safepoint::StoppedWorld;

/// The serial number of the empty stack trace, which is where every object is said to have been made.
const NO_TRACE: u32 = 1;

pub struct Dumped {
    size: u64,
    time: Duration,
}

impl fmt::Display for Dumped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Heap dump file created [{} bytes in {:.3} secs]", self.size, self.time.as_secs_f64())
    }
}

/// A new file that only its owner can read: a heap holds passwords and keys.
pub fn create_private(path: &str) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

pub fn dump(env: &Env, path: &str, only_live: bool) -> Outcome<Dumped> {
    let start = Instant::now();
    let file = env.blocking(|| create_private(path)).map_err(|error| format!("Unable to create {path}: {error}"))?;
    let reason = only_live.then_some("Heap Dump Initiated GC");
    let size =
        inspection::inspect(env, reason, |world, heap| write(world, heap, Output::new(file))).map_err(|error| {
            // Part of a dump is of no use, and may have filled the disk.
            _ = fs::remove_file(path);
            format!("Unable to write {path}: {error}")
        })?;
    Ok(Dumped { size, time: start.elapsed() })
}

fn write(world: &StoppedWorld, heap: Census, mut output: Output) -> io::Result<u64> {
    let threads = roots::threads(world);
    let mut classes = Classes::new(world);
    let mut constants = FxHashSet::default();
    let mut note = |object| note_constants(object, &mut constants);
    roots::all(world).for_each(&mut note);
    for object in heap.objects() {
        classes.note(object);
        object.for_each_reference(&mut note);
    }
    constants.iter().for_each(|&object| classes.note(object));
    threads.iter().flat_map(|thread| &thread.frames).for_each(|it| classes.add(it.frame.method.class));

    classes.announce(&mut output)?;
    roots::write_traces(&threads, &classes, &mut output)?;
    classes.describe(&mut output)?;
    roots::write(world, &threads, &classes, &mut output)?;
    classes.list_by_loader(&mut output)?;
    for object in heap.objects().chain(constants).filter(|&object| !classes.stands_for_class(object)) {
        write_object(object, &classes, &mut output)?;
    }
    output.finish()
}

/// Literals lie outside the heap, and are found only by what refers to them.
fn note_constants<'w>(object: Still<'w>, constants: &mut FxHashSet<Still<'w>>) {
    if object.address() < HEAP.start && constants.insert(object) {
        object.for_each_reference(|next| note_constants(next, constants));
    }
}

fn write_object(object: Still, classes: &Classes, output: &mut Output) -> io::Result<()> {
    let (record, bytes) = (object.record(), object.bytes());
    let class = classes.of(record);
    if record.shape != Shape::Array {
        let size: usize = class.fields.iter().map(|&(_, storage)| width(storage)).sum();
        let list = classes.list_of(object);
        let size = size + list.map_or(0, |_| width(Storage::Reference));
        output.part(Part::Instance, 24 + size)?.id(object.address()).u32(NO_TRACE).id(class.id).u32(size as u32);
        class.fields.iter().for_each(|&(offset, storage)| _ = output.value(storage, &bytes[offset as usize..]));
        list.into_iter().for_each(|list| _ = output.id(list));
        return Ok(());
    }
    // As on HotSpot, an array loses what is too much for the format.
    let (element, most) = (record.element, (u32::MAX as usize - 64) / width(record.element));
    let length = bytemuck::pod_read_unaligned::<u32>(&bytes[LENGTH_OFFSET as usize..][..4]).min(most as u32);
    let size = length as usize * width(element);
    match element {
        Storage::Reference => {
            output.part(Part::Objects, 24 + size)?.id(object.address()).u32(NO_TRACE).u32(length).id(class.id)
        }
        _ => output
            .part(Part::Primitives, 17 + size)?
            .id(object.address())
            .u32(NO_TRACE)
            .u32(length)
            .u8(type_code(element)),
    };
    output.values(element, &bytes[ELEMENTS_OFFSET as usize..][..(length as usize) << size_shift(element)])
}
