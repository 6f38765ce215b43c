//! Where Java code enters Rust: the interpreter, and the [helpers](jaot_abi::calls) that compiled code calls when it
//! cannot go on by itself.

use std::sync::atomic::{AtomicI32, AtomicU32, Ordering};

use jaot_abi::calls::{Helper, LinkCell};
use jaot_abi::reflection::ProxyPlan;
use jaot_classfile::Kind;

use super::{Compilation, Frame, Signature, frame, link, objects, unmounting};
use crate::arch::{self, Event, Link, Next, Places, Services};
use crate::class::{LogicalFrame, proxy};
use crate::object::{Array, Object, Raw, Record, RootSlot};
use crate::program::sites;
use crate::thread::monitor;
use crate::{Env, Result, Runtime};

/// The result of a `MonitorEnter` that has left the rest to a call.
const UNFINISHED: usize = 1;

impl Services for Runtime {
    const FRAME_SIZE_OFFSET: usize = frame::FRAME_SIZE_OFFSET;

    extern "C" fn interpret(event: Event, frame_pointer: usize, floor: usize) -> Next {
        // SAFETY: Java code has called, so no scope is within reach.
        let env = unsafe { Env::current() };
        super::run(env, event, Frame::at(frame_pointer), floor)
    }

    extern "C" fn help(first: usize, second: usize, _third: usize, helper: u32, frame_pointer: usize) -> usize {
        // SAFETY: Java code has called, so no scope is within reach.
        let env = unsafe { Env::current() };
        env.set_top(Link::of_frame(frame_pointer));
        let helper = Helper::ALL[helper as usize];
        match env.scope(|env| perform(env, helper, first, second)) {
            Ok(UNFINISHED) if helper == Helper::MonitorEnter => 0,
            Ok(result) => {
                env.with_state(|state| state.helper_result = result);
                frame_pointer
            }
            Err(thrown) => env.deliver(thrown, frame_pointer),
        }
    }

    extern "C" fn entry_check_failed(frame_pointer: usize, entry: usize) -> usize {
        // SAFETY: Java code has called, so no scope is within reach.
        let env = unsafe { Env::current() };
        env.set_top(Link::of_frame(frame_pointer));
        if env.is_beyond_stack(arch::stack_pointer()) {
            return env.deliver(env.throw_stack_overflow(), frame_pointer);
        }
        if let Err(thrown) = env.check_memory_fault() {
            return env.deliver(thrown, frame_pointer);
        }
        Self::note_poll(&[entry, env.top().return_address]);
        let site = sites::at(entry).expect("an entry is a site");
        let method = LogicalFrame::from(&site.frames[0]).method;
        let signature = Signature::of(method);
        let mut places = Places::incoming(env.registers(), frame_pointer);
        let places = signature.parameters.iter().map(|&kind| (kind, places.next(kind)));
        let poll = |env: &Env| {
            // It has no frame yet to do this.
            method.class.keep_alive(env);
            RootSlot::all_in(site.keepers.clone()).for_each(|keeper| _ = keeper.get(env));
            // SAFETY: the places hold the method's arguments.
            let hold =
                |(_, place): (Kind, *mut u64)| (place, Object::from_raw(env, Raw::at(unsafe { *place } as usize)));
            let references: Vec<_> = places.filter(|&(kind, _)| kind == Kind::Reference).map(hold).collect();
            // Polling runs no Java code, so the arguments stay in transit.
            env.poll();
            for (place, object) in references {
                // SAFETY: as above.
                unsafe { *place = Object::raw_or_null(object).address() as u64 };
            }
        };
        // SAFETY: the closure has no handles.
        unsafe { env.scope_unchecked(poll) };
        0
    }
}

#[inline(always)]
fn perform(env: &Env, helper: Helper, first: usize, second: usize) -> Result<usize> {
    let record = |address: usize| Record::at(address as u32);
    let object = |address| Object::from_raw(env, Raw::at(address)).ok_or_else(|| env.throw_null_pointer());

    // SAFETY: compiled code passes the plan that it follows, and keeps its class loaded.
    let proxy_plan = |address| unsafe { &*(address as *const ProxyPlan) };
    if env.has_memory_fault() && helper != Helper::MonitorExit && (helper != Helper::Poll || env.may_throw_from_poll())
    {
        return Err(env.throw_memory_fault());
    }
    match helper {
        Helper::Poll => {
            Runtime::note_poll(&[env.top().return_address]);
            env.poll();
            Ok(0)
        }
        Helper::New => env.allocate_record(record(first)).map(Object::address),
        Helper::NewArray => env.new_array_checked(record(first), second as i32).map(Object::address),
        Helper::NewMultiArray => env
            .new_multi_array(record(first).class(), &object(second)?.cast::<Array<i32>>().to_vec())
            .map(Object::address),
        Helper::Initialize => record(first).class().initialize(env).map(|()| 0),
        Helper::RegisterFinalizer => env.register_finalizer(object(first)?).map(|()| 0),
        Helper::Mirror => record(first).class().mirror(env).map(Object::address),
        Helper::MonitorEnter => Ok(if unmounting::enter_or_send(env, object(first)?) { 0 } else { UNFINISHED }),
        Helper::MonitorExit => monitor::exit(env, object(first)?).map(|()| 0),
        Helper::Link => link(env, first as *mut LinkCell).map(|()| 0),
        Helper::SelectMember => {
            objects::select_member(env, Raw::at(first), Raw::at(second)).map(|entry| entry as usize)
        }
        Helper::CastProxyResult => proxy::cast_result(env, proxy_plan(second), object(first)?).map(|()| 0),
        Helper::ThrowFromProxy => {
            Err(env.throw_made(proxy::escaping_exception(env, proxy_plan(second), object(first)?)))
        }
        Helper::Throw => Err(env.throw_raw(Raw::at(first))),
        Helper::ThrowNullPointer => Err(env.throw_null_pointer()),
        Helper::ThrowIndexOutOfBounds => Err(env.throw_index_out_of_bounds(first as i32, second as i32)),
        Helper::ThrowDivisionByZero => Err(env.throw_division_by_zero()),
        Helper::ThrowClassCast => Err(env.throw_class_cast(Raw::at(first).record().class(), record(second).class())),
        Helper::ThrowArrayStore => Err(env.throw_array_store(Raw::at(first).record().class())),
        Helper::ThrowNotImplemented => {
            Err(env.throw_not_implemented(Raw::at(first).record().class(), record(second).class()))
        }
        Helper::ThrowMemoryFault => Err(env.throw_memory_fault()),
    }
}

#[inline(never)]
fn link(env: &Env, cell: *mut LinkCell) -> Result<()> {
    let LogicalFrame { method, bci } = env.frames().next().expect("compiled code called");
    let (entry, appendix) = link::link_instruction(env, method, bci)?;
    // SAFETY: compiled code passed one of its cells. Threads that race here store the same appendix.
    unsafe {
        AtomicU32::from_ptr(&raw mut (*cell).appendix).store(appendix.0, Ordering::Relaxed);
        AtomicI32::from_ptr(&raw mut (*cell).entry).store(entry, Ordering::Release);
    }
    Ok(())
}

/// Even an object that needs a monitor for its hash gets one without a collection.
#[unsafe(no_mangle)]
extern "C" fn jaot_identity_hash(object: usize) -> i32 {
    // SAFETY: Java code has called, so no scope is within reach.
    let env = unsafe { Env::current() };
    env.scope(|env| Object::from_raw(env, Raw::at(object)).map_or(0, |object| monitor::identity_hash(env, object)))
}
