//! The scripts by which a virtual thread waits for a monitor, or on one, without holding up its carrier.

use std::sync::LazyLock;
use std::time::Duration;

use jaot_classfile::Kind;

use super::continuation::{Entry, Suspension};
use super::{Activation, Body, Script, Signature, Then, call};
use crate::object::{Object, Value};
use crate::thread::monitor::{self, Monitor, Ticket, new_ticket, owned_monitor, unmounted};
use crate::{Env, Result, arch, method};

/// The scripts' variables.
const TICKET: usize = 0;
const REENTRIES: usize = 1;

/// Entering a monitor must not overflow the stack, so with less than this to spare the carrier waits.
const STACK_NEEDED: usize = 4 * arch::SLACK;

/// Takes the monitor of its parameter. It never throws.
static ENTER: Script = Script { steps: &[enter], is_invisible: true };

/// `Object.wait0(millis)`.
pub static OBJECT_WAIT: Script =
    Script { steps: &[wait, wake, reenter::<false>, reenter::<true>], is_invisible: false };

/// The positions of its later steps.
const WAKE: usize = 1;
const fn reenter_step(was_notified: bool) -> usize {
    2 + was_notified as usize
}

/// Whether it is worth trying to unmount rather than to block.
pub fn may_unmount(env: &Env) -> bool {
    env.is_carrying() && !env.is_beyond_stack(arch::stack_pointer() - STACK_NEEDED)
}

/// Enters the monitor and returns true, or else puts in transit a call that will, and may unmount the thread to wait.
#[inline]
pub fn enter_or_send(env: &Env, object: Object) -> bool {
    if !monitor::try_enter(env, object) {
        if may_unmount(env) {
            send_enter(env, object);
            return false;
        }
        monitor::enter_contended(env, object);
    }
    true
}

fn send_enter(env: &Env, object: Object) {
    static BODY: LazyLock<&Body> = LazyLock::new(|| {
        // Every frame needs some method, even one that is never shown.
        let method = method!("java/lang/Object", "wait0", "(J)V").get();
        Body::of_script(method, Signature::new(vec![Kind::Reference], None), &ENTER)
    });
    call::send(env, *BODY, arch::enter_address(), &[Value::Reference(Some(object))]);
}

/// `None` if the thread is pinned to its carrier, or there is no memory for its frames.
fn prepare_unmount(env: &Env, activation: Activation) -> Option<Suspension<'_>> {
    let entry = env.is_carrying().then(|| Entry::innermost(env).ok())??;
    let is_running = entry.is_virtual_thread() && unmounted::is_running(env);
    is_running.then(|| entry.prepare_suspension(env, activation).ok())?
}

/// Takes the monitor, or else joins its entrants and gives the suspension to commit.
fn contend<'s>(env: &'s Env, activation: Activation, object: Object<'s>, ticket: Ticket) -> Option<Suspension<'s>> {
    unmounted::contend(env, object, ticket, || prepare_unmount(env, activation))
}

fn enter(env: &Env, activation: Activation) -> Result<Then<'_>> {
    if activation.variable::<Ticket>(env, TICKET)? == 0 {
        activation.set_variable(env, TICKET, new_ticket())?;
    }
    let suspension = contend(env, activation, activation.parameter(env, 0)?, activation.variable(env, TICKET)?);
    Ok(suspension.map_or(Then::Return(Value::Void), |suspension| suspension.commit(0)))
}

fn wait(env: &Env, activation: Activation) -> Result<Then<'_>> {
    let (object, millis): (Object, i64) = (activation.parameter(env, 0)?, activation.parameter(env, 1)?);
    let monitor = owned_monitor(env, object)?;
    env.check_interrupt(None)?;
    let Some(suspension) = prepare_unmount(env, activation) else {
        monitor.wait(env, (millis > 0).then(|| Duration::from_millis(millis as u64)))?;
        return Ok(Then::Return(Value::Void));
    };
    let ticket = new_ticket();
    activation.set_variable(env, TICKET, ticket)?;
    activation.set_variable(env, REENTRIES, monitor.wait_unmounted(env, ticket, millis) as i64)?;
    Ok(suspension.commit(WAKE))
}

fn wake(env: &Env, activation: Activation) -> Result<Then<'_>> {
    let monitor = Monitor::of(activation.parameter::<Object>(env, 0)?);
    match monitor.leave_wait_set(activation.variable(env, TICKET)?) {
        true => reenter::<true>(env, activation),
        false => reenter::<false>(env, activation),
    }
}

fn reenter<const WAS_NOTIFIED: bool>(env: &Env, activation: Activation) -> Result<Then<'_>> {
    let object: Object = activation.parameter(env, 0)?;
    if let Some(suspension) = contend(env, activation, object, activation.variable(env, TICKET)?) {
        return Ok(suspension.commit(reenter_step(WAS_NOTIFIED)));
    }
    Monitor::of(object).end_wait(env, WAS_NOTIFIED, activation.variable::<i64>(env, REENTRIES)? as u64)?;
    Ok(Then::Return(Value::Void))
}
