//! Methods made ready to call.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use jaot_abi::calls::Entry;
use jaot_abi::jdk;
use jaot_abi::linking::Class as _;
use jaot_abi::package::native_libraries;
use jaot_classfile::flow::Liveness;
use jaot_classfile::{Access, Code, Handler, InvokeKind, Kind, MethodType};

use super::counters::{self, Alarm};
use super::locking::{LEDGER_SLOTS, Locking};
use super::loops::LoopCode;
use super::observation::{Observation, Probes};
use super::op::{Jump, Op, Site};
use super::script::Script;
use super::{Binding, Native, Natives, decode, frame, link};
use crate::class::{Class, Method, MethodExt};
use crate::object::RootSlot;
use crate::program::embedded::library;
use crate::program::image;
use crate::{Runtime, fatal};

/// What a call passes and gets back.
#[derive(Clone)]
pub struct Signature {
    /// The receiver included.
    pub parameters: Vec<Kind>,
    pub slots: u32,
    pub result: Option<Kind>,
}

impl Signature {
    pub fn new(parameters: Vec<Kind>, result: Option<Kind>) -> Self {
        Self { slots: parameters.iter().map(|kind| kind.slots() as u32).sum(), parameters, result }
    }

    pub fn of_type(method_type: MethodType, has_receiver: bool) -> Self {
        let parameters = method_type.parameters().map(|parameter| parameter.kind());
        let receiver = has_receiver.then_some(Kind::Reference);
        Self::new(receiver.into_iter().chain(parameters).collect(), method_type.result.map(|result| result.kind()))
    }

    pub fn of(method: Method) -> Self {
        Self::of_type(method.info().method_type(), !method.is(Access::STATIC))
    }
}

#[derive(Clone, Copy)]
pub enum Implementation {
    Bytecode,
    /// The address of its code.
    Compiled(usize),
    Native(Native),
    Script(&'static Script),
    Jni(&'static Binding),
    /// `linkToNative`.
    Downcall,
    MissingNative,
    Abstract,
    Malformed,
}

impl Implementation {
    fn built_code(self) -> usize {
        if let Self::Compiled(address) = self { address } else { 0 }
    }
}

pub struct Body {
    pub method: Method,
    /// That of the method's [class](crate::class::Class::keeper).
    pub keeper: RootSlot,
    pub signature: Signature,
    pub implementation: Implementation,
    /// The address of the compiled code that calls go to instead, or zero.
    code: AtomicUsize,
    /// That of the code which the build has made, or zero. One that runs bytecode gets it if its gate opens late.
    built_code: AtomicUsize,
    /// Whether that may yet happen.
    pub(super) awaits_gate: AtomicBool,
    observation: OnceLock<Option<&'static Observation>>,
    /// Whether it is itself that of an observation.
    pub is_observed: bool,
    pub locking: Locking,
    /// Whether walks of the stack pass over it, as they do over one instruction run on behalf of compiled code.
    pub is_fragment: bool,
    pub frame_size: u32,
    /// How many slots are in use on entry.
    pub entry_depth: u32,
    pub ops: Vec<Op>,
    bcis: Vec<u16>,
    /// Worked out when a frame is first stopped.
    liveness: OnceLock<Liveness>,
    /// Threads would fight over the counters of the natives, so those are kept only for a report.
    pub counts_native_calls: bool,
    pub calls: Alarm,
    pub back_edges: Alarm,
}

/// Room for an appendix or an exception, beyond what the bytecode needs.
const SPARE_SLOTS: usize = 1;

impl Body {
    /// One with no instructions, and no more in its frame than the arguments.
    fn new(method: Method, signature: Signature, implementation: Implementation) -> Self {
        Self {
            method,
            keeper: method.class.keeper(),
            implementation,
            code: implementation.built_code().into(),
            built_code: implementation.built_code().into(),
            awaits_gate: false.into(),
            observation: OnceLock::new(),
            is_observed: false,
            locking: Locking::None,
            is_fragment: false,
            frame_size: frame::frame_size(signature.slots as usize + SPARE_SLOTS),
            entry_depth: signature.slots,
            signature,
            ops: Vec::new(),
            bcis: Vec::new(),
            liveness: OnceLock::new(),
            counts_native_calls: matches!(implementation, Implementation::Native(_) | Implementation::Script(_))
                && crate::program::options::get().report_interpreted,
            calls: Alarm::default(),
            back_edges: Alarm::default(),
        }
    }

    /// Makes room in the frame for this many locals, the arguments included, and operands.
    fn with_frame(self, locals: u32, operands: usize) -> Self {
        Self { entry_depth: locals, frame_size: frame::frame_size(locals as usize + operands + SPARE_SLOTS), ..self }
    }

    /// [`Runnable::body`] remembers the result.
    pub fn prepare(method: Method, compiled: Option<Entry>) -> &'static Body {
        let (class, info) = (method.class, method.info());
        let signature = Signature::of(method);
        let is_replaced = || jdk::is_replaced(class.name(), &info.name, &info.descriptor) && class.is_boot();
        // An intrinsic's code calls the native of the same name for its slow path.
        let body = if method.is(Access::NATIVE) || is_replaced() {
            if let Some(script) = Runtime::find_script(class.name(), &info.name).filter(|_| class.is_library()) {
                return Self::of_script(method, signature, script);
            }
            let implementation = match class.is_library() && !has_carried_natives(class) {
                true => find_native(method, &signature).map_or(Implementation::MissingNative, Implementation::Native),
                false => Implementation::Jni(class.owner().keep(Binding::default())),
            };
            Self::new(method, signature, implementation)
        } else if let Some(entry) = compiled {
            Self::new(method, signature, Implementation::Compiled(image::entry_address(entry)))
        } else if let Some(code) = &info.code {
            let body = Self::of_bytecode(method, signature, code, None).publish();
            body.set_alarms();
            return body;
        } else {
            Self::new(method, signature, Implementation::Abstract)
        };
        Self { locking: Locking::of(method, None), ..body }.publish()
    }

    fn of_bytecode(method: Method, signature: Signature, code: &Code<'static>, probes: Option<&Probes>) -> Self {
        let result = method.info().method_type().result.map(|result| result.storage());
        let Some((mut ops, bcis)) = decode::decode_method(method.class.owner(), code, result, probes) else {
            return Self::new(method, signature, Implementation::Malformed);
        };
        if method.is(Access::SYNCHRONIZED) {
            ops.extend([Op::MonitorEnter, Op::Goto(-(ops.len() as Jump + 1))]);
        }
        let locking = Locking::of(method, Some(code));
        let ledger = if locking == Locking::Checked { LEDGER_SLOTS } else { 0 };
        let locals = signature.slots.max(code.max_locals.into()) + ledger;
        Self { ops, bcis, locking, ..Self::new(method, signature, Implementation::Bytecode) }
            .with_frame(locals, code.max_stack.into())
    }

    /// Its frames are laid out as the plain body's are. `None` if only the interpreter can run the method.
    pub(super) fn observed(method: Method, code: &Code<'static>, probes: &Probes) -> Option<Self> {
        let body = Self { is_observed: true, ..Self::of_bytecode(method, Signature::of(method), code, Some(probes)) };
        body.calls.ring_always();
        (body.runs_bytecode() && body.locking != Locking::Checked).then_some(body)
    }

    /// What a frame of this body has in its place, while one of its loops runs as compiled code.
    pub(super) fn awaiting_loop(&self, code: &'static LoopCode) -> Self {
        let body = Self::new(self.method, self.signature.clone(), Implementation::Bytecode);
        Self { is_fragment: true, locking: self.locking, ops: vec![Op::Nop, Op::LeaveLoop(code)], ..body }
    }

    /// The instruction at `bci` of `method` on its own. Its arguments are its operand stack.
    pub fn fragment(method: Method, bci: u16, op: Op, signature: Signature) -> &'static Body {
        let (slots, ops) = (signature.slots, vec![op, Op::Return(signature.result)]);
        let body = Self::new(method, signature, Implementation::Bytecode).with_frame(slots, Kind::Long.slots());
        Self { is_fragment: true, ops, bcis: vec![bci; 2], ..body }.publish()
    }

    /// What [passes the gate](Runnable::pass_gate) of a method, and then calls it.
    pub fn gate(method: Method) -> &'static Body {
        let site = Site::new(method.class.owner(), link::GATE);
        Self::fragment(method, 0, Op::Invoke(Some(InvokeKind::Static), site), Signature::of(method))
    }

    pub fn of_script(method: Method, signature: Signature, script: &'static Script) -> &'static Body {
        let (variables, operands) = Script::SLOTS;
        let (locals, ops) = (signature.slots + variables, script.ops(signature.result));
        let body = Self::new(method, signature, Implementation::Script(script)).with_frame(locals, operands);
        Self { is_fragment: script.is_invisible, ops, ..body }.publish()
    }

    /// `linkToNative`, for one call in `caller`.
    pub fn of_downcall(caller: Class, method: Method, signature: Signature) -> &'static Body {
        caller.owner().keep(Self { is_fragment: true, ..Self::new(method, signature, Implementation::Downcall) })
    }

    #[inline(always)]
    pub fn code(&self) -> Option<usize> {
        Some(self.code.load(Ordering::Acquire)).filter(|&address| address != 0)
    }

    /// Whether calls go to the code that the build has made.
    pub fn runs_built_code(&self) -> bool {
        self.code() == Some(self.built_code.load(Ordering::Relaxed))
    }

    pub(super) fn has_built_code(&self) -> bool {
        self.built_code.load(Ordering::Relaxed) != 0
    }

    pub(super) fn take_built_code(&self, entry: Entry) {
        self.built_code.store(image::entry_address(entry), Ordering::Relaxed);
        self.redirect(None);
    }

    /// Sends calls to this address. With none, they go where they did at first.
    pub fn redirect(&self, address: Option<usize>) {
        self.code.store(address.unwrap_or_else(|| self.built_code.load(Ordering::Relaxed)), Ordering::Release);
    }

    /// Made when it is first needed. A method has none if it cannot be compiled at run time.
    pub fn observation(&self) -> Option<&'static Observation> {
        let has_bytecode = matches!(self.implementation, Implementation::Bytecode | Implementation::Compiled(_));
        *self.observation.get_or_init(|| (has_bytecode && !self.is_fragment).then(|| Observation::new(self.method))?)
    }

    pub fn existing_observation(&self) -> Option<&'static Observation> {
        *self.observation.get()?
    }

    pub fn is_gate(&self) -> bool {
        matches!(self.ops[..], [Op::Invoke(_, Site { index: link::GATE, .. }), _])
    }

    pub fn awaits_loop(&self) -> bool {
        matches!(self.ops[..], [_, Op::LeaveLoop(_)])
    }

    pub fn has_subroutines(&self) -> bool {
        self.ops.iter().any(|op| matches!(op, Op::Jsr(_)))
    }

    pub fn binding(&self) -> Option<&'static Binding> {
        if let Implementation::Jni(binding) = self.implementation { Some(binding) } else { None }
    }

    pub fn runs_bytecode(&self) -> bool {
        matches!(self.implementation, Implementation::Bytecode)
    }

    pub fn is_script(&self, script: &Script) -> bool {
        matches!(self.implementation, Implementation::Script(own) if std::ptr::eq(own, script))
    }

    /// Where a synchronized method starts if it is to take its lock as `monitorenter` does: after its own instructions.
    pub fn locking_prologue(&self) -> Option<*const Op> {
        self.ops.get(self.bcis.len()).map(std::ptr::from_ref)
    }

    fn publish(self) -> &'static Body {
        let body = self.method.class.owner().keep(self);
        if body.runs_bytecode() && !body.is_gate() || body.counts_native_calls {
            counters::add(body);
        }
        body
    }

    /// The method's code, if that is what this runs.
    fn bytecode(&self) -> Option<&'static Code<'static>> {
        (!self.bcis.is_empty() && !self.is_fragment).then(|| self.method.info().code.as_ref())?
    }

    pub fn handlers(&self) -> &'static [Handler] {
        self.bytecode().map_or(&[], |code| &code.handlers)
    }

    /// The locals whose references a frame at this instruction will never use.
    pub fn dead_locals(&self, op: *const Op) -> impl Iterator<Item = usize> {
        let analyze = || self.bytecode().and_then(|code| Liveness::new(code).ok()).unwrap_or_default();
        // A synchronized method needs its receiver before it starts.
        let first = usize::from(self.locking != Locking::None && op == self.ops.as_ptr());
        self.liveness.get_or_init(analyze).dead_at(self.bci_of(op)).filter(move |&local| local >= first)
    }

    pub fn bci_of(&self, op: *const Op) -> u16 {
        self.bcis.get((op.addr() - self.ops.as_ptr().addr()) / size_of::<Op>()).copied().unwrap_or(0)
    }

    /// The instruction at `bci`, with its probes.
    pub fn ops_at(&self, bci: u16) -> &[Op] {
        &self.ops[self.bcis.partition_point(|&other| other < bci)..self.bcis.partition_point(|&other| other <= bci)]
    }

    pub fn op_at(&self, bci: u16) -> *const Op {
        self.ops.as_ptr().wrapping_add(self.bcis.partition_point(|&other| other < bci))
    }
}

fn has_carried_natives(class: Class) -> bool {
    library::module_of_package(class.package()).is_some_and(|module| !native_libraries::of_module(module).is_empty())
}

fn find_native(method: Method, signature: &Signature) -> Option<Native> {
    let (class, info) = (method.class, method.info());
    let native = Runtime::find(class.name(), &info.name, &info.descriptor)?;
    let declared = signature.parameters.iter().map(|&kind| Some(kind));
    if !declared.take(native.parameters.len()).eq(native.parameters.iter().copied()) {
        fatal(format!("the runtime's {} takes {:?}", method.describe(), native.parameters));
    }
    Some(native)
}
