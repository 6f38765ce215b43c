//! The roots in a heap dump, and the threads' stacks.

use std::io;

use jaot_abi::linking::Class as _;
use jaot_abi::memory::{Address, compress};
use jaot_classfile::Access;
use rustc_hash::FxHashSet;

use super::NO_TRACE;
use super::classes::Classes;
use super::output::{Output, Part, Record};
use crate::class::throw::backtrace;
use crate::heap::inspection::Still;
use crate::heap::safepoint::StoppedWorld;
use crate::interpreter::stack::{self, Contents, Tier};
use crate::object::Object;
use crate::thread::lifecycle;

/// What the format has for the line of a native method.
const NATIVE_LINE: i32 = -3;

/// A platform thread, or a virtual one that is mounted. The frames of the others are objects.
pub struct Thread<'s> {
    object: Object<'s>,
    pub frames: Vec<Contents<'s>>,
    /// All that its thread of the operating system holds, unless it is virtual.
    held: Vec<Address>,
}

/// This comes before the dump has made handles of its own, which would count as roots.
pub fn threads<'s>(world: &StoppedWorld<'s>) -> Vec<Thread<'s>> {
    let held: Vec<Vec<_>> =
        world.threads().map(|it| world.in_thread(it).into_iter().map(Still::address).collect()).collect();
    let with_frames = |(object, held)| Some(Thread { object, frames: stack::contents_of(world, object)?, held });
    let both = world.threads().zip(held).flat_map(|(env, held)| {
        let carrier = world.carrier_of(env).filter(|&it| lifecycle::peer_of(it).is_some());
        [carrier.zip(Some(held)), world.carried_by(env).zip(Some(Vec::new()))]
    });
    both.flatten().filter_map(with_frames).collect()
}

pub fn all<'w>(world: &'w StoppedWorld) -> impl Iterator<Item = Still<'w>> {
    let of_threads = world.threads().flat_map(|thread| world.in_thread(thread));
    world.in_root_slots().into_iter().flatten().chain(world.in_globals()).chain(of_threads)
}

/// A thread's serial number is one more than its position, and that of its trace is one more again.
pub fn write_traces(threads: &[Thread], classes: &Classes, output: &mut Output) -> io::Result<()> {
    output.record(Record::Trace, 12)?.u32(NO_TRACE).u32(0).u32(0);
    let mut last_frame = 0;
    for (serial, thread) in (1..).zip(threads) {
        let first_frame = last_frame + 1;
        for &Contents { frame, .. } in &thread.frames {
            let (class, info) = (frame.method.class, frame.method.info());
            let (name, descriptor) = (output.text(&info.name)?, output.text(&info.descriptor)?);
            let file = output.text(class.file().source_file().unwrap_or("Unknown Source"))?;
            let line = if frame.method.is(Access::NATIVE) { NATIVE_LINE } else { backtrace::line_of(frame) };
            last_frame += 1;
            output.record(Record::Frame, 40)?.id(last_frame).id(name).id(descriptor).id(file);
            output.u32(classes.of(class.record()).serial).u32(line as u32);
        }
        let count = thread.frames.len();
        output.record(Record::Trace, 12 + 8 * count)?.u32(serial + NO_TRACE).u32(serial).u32(count as u32);
        (first_frame..=last_frame).for_each(|frame| _ = output.id(frame));
    }
    Ok(())
}

pub fn write(world: &StoppedWorld, threads: &[Thread], classes: &Classes, output: &mut Output) -> io::Result<()> {
    // A root of the runtime's own would hide the path that a user can do something about.
    let mut explained: FxHashSet<u32> = classes.in_statics().collect();
    for (serial, thread) in (1..).zip(threads) {
        explained.insert(compress(thread.object.address()));
        output.part(Part::ThreadRoot, 16)?.id(thread.object.address()).u32(serial).u32(serial + NO_TRACE);
        for (depth, contents) in (0..).zip(&thread.frames).filter(|(_, it)| it.tier != Tier::Inlined) {
            for object in contents.references.iter().flatten() {
                explained.insert(compress(object.address()));
                output.part(Part::FrameRoot, 16)?.id(object.address()).u32(serial).u32(depth);
            }
        }
    }
    let mut is_new = |address: Address| explained.insert(compress(address));
    for (serial, thread) in (1..).zip(threads) {
        for &address in thread.held.iter().filter(|&&address| is_new(address)) {
            output.part(Part::NativeStackRoot, 12)?.id(address).u32(serial);
        }
    }
    for known in classes.all().iter().filter(|known| !known.class.owner().is_mortal()) {
        is_new(known.id);
        output.part(Part::ClassRoot, 8)?.id(known.id);
    }
    for object in world.in_globals().into_iter().filter(|object| is_new(object.address())) {
        output.part(Part::GlobalRoot, 16)?.id(object.address()).id(0);
    }
    let [permanent, _] = world.in_root_slots();
    for address in permanent.map(Still::address).filter(|&address| is_new(address)) {
        output.part(Part::OtherRoot, 8)?.id(address);
    }
    Ok(())
}
