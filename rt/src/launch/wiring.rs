//! Puts the layers together: what earlier ones ask of several later ones.

use jaot_abi::calls::downcall::Role;
use jaot_gc::{Extent, Marking, Report, RootVisitor};

use super::{agents, crash, signals};
use crate::class::{adoption, constraints, transformers};
use crate::diagnostics::memory::{Collection, HISTORY, Outside};
use crate::diagnostics::{gc_log, idleness, recorder};
use crate::heap::safepoint::StoppedWorld;
use crate::heap::{Holders, Onlookers, Survivors};
use crate::interpreter::{self, Binding, Frame, Native, Natives, Script};
use crate::natives::Table;
use crate::object::{EnvParts, Object, Record, RootSlot, Value};
use crate::os::Process;
use crate::os::faults::Fault;
use crate::program::run;
use crate::thread::{self, lifecycle, monitor};
use crate::{Env, Result, Runtime, jit, jni, natives};

impl Process for Runtime {
    fn start(arguments: Vec<&'static [u8]>) -> ! {
        super::start(arguments)
    }

    fn recover(fault: &mut Fault) -> bool {
        crash::recover(fault)
    }

    fn report_crash(signal: &str, fault: &Fault) {
        crash::report(signal, fault);
    }
}

impl EnvParts for Runtime {
    type Own = thread::Own;
    type Shared = thread::Shared;
    type Jni = jni::Part;
}

impl Holders for Runtime {
    fn before_stop() {
        // How far those threads had got would show in the snapshot, and so in a build's bytes.
        if !run::takes_snapshot() {
            lifecycle::start_deferred();
        }
        jit::notice_work();
    }

    fn visit_thread(thread: &Env, visitor: &mut impl RootVisitor) {
        jni::visit_locals(thread, visitor);
        thread.visit_stack(visitor);
    }

    fn keepers_of(thread: &Env) -> impl Iterator<Item = RootSlot> {
        thread.top().keepers(usize::MAX).into_iter()
    }

    fn begin_full_collection(world: &StoppedWorld) {
        jni::forget_recent();
        monitor::deflate_idle(world);
        adoption::hand_over_templates();
    }

    fn sweep(extent: Extent, survivors: &mut impl Survivors) {
        monitor::sweep(extent, survivors);
        jni::sweep(extent, survivors);
    }

    fn trace_code(marking: &mut impl Marking) -> bool {
        jit::functions::trace(marking)
    }

    fn forget_dead_code() {
        jit::functions::forget_dead();
    }

    fn forget_dead_classes() {
        jit::forget_dead_classes();
        constraints::forget_dead();
        transformers::forget_dead();
        interpreter::forget_dead();
        recorder::forget_dead_classes();
    }

    fn size_of_tables() -> usize {
        monitor::size()
    }
}

impl Onlookers for Runtime {
    fn around_collections(env: &Env, reason: &'static str, collect: impl FnOnce() -> Vec<Report>) {
        let (before, reports, after) = (Outside::now(), collect(), Outside::now());
        for collection in reports.into_iter().map(|report| Collection::new(reason, report, before, after)) {
            HISTORY.lock().unwrap().add(collection);
            gc_log::write(&collection);
            idleness::note(&collection);
            natives::notifications::note(&collection);
            if recorder::is_recording() {
                env.scope(|env| recorder::own_events::note_collection(env, &collection));
            }
        }
    }

    #[inline]
    fn note_allocation(env: &Env, record: Record, size: usize) {
        recorder::sampling::note_allocation(env, record, size);
    }

    #[inline]
    fn note_poll_answered(env: &Env) {
        recorder::sampling::note_poll(env);
    }
}

impl Natives for Runtime {
    fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
        const TABLES: &[Table] =
            &[natives::find, jni::foreign::find, super::find, agents::find, signals::find, natives::find_setup];
        TABLES.iter().find_map(|table| table(class, name, descriptor))
    }

    fn find_script(class: &str, name: &str) -> Option<&'static Script> {
        natives::find_script(class, name)
    }

    fn call_jni<'s>(env: &'s Env, binding: &Binding, frame: Frame) -> Result<Value<'s>> {
        jni::call_native(env, binding, frame)
    }

    fn downcall(env: &Env, frame: Frame) -> Value<'_> {
        jni::foreign::downcall(env, frame)
    }

    fn downcall_roles(entry_point: Object) -> Option<Vec<Role>> {
        jni::foreign::roles(entry_point)
    }
}
