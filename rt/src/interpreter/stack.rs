//! Walking a thread's stack: a chain of frame pointers through compiled frames, interpreted frames, and calls from
//! Rust, which lead past the Rust frames to the Java frames beyond. A frame's kind shows in the address that returns to it.

use jaot_abi::calls::MethodId;
use jaot_abi::object::HEADER_SIZE;
use jaot_abi::reflection::ProxyPlan;
use jaot_gc::RootVisitor;
use smallvec::SmallVec;

use super::Frame;
use super::continuation::Entry;
use crate::Env;
use crate::arch::{self, Link};
use crate::class::throw::backtrace::{Keepers, MAX_DEPTH};
use crate::class::{Loader, LogicalFrame, Method, MethodExt, adoption};
use crate::heap::safepoint::StoppedWorld;
use crate::object::{Object, Raw, Record, RootSlot};
use crate::program::sites::{self, Site};
use crate::thread::{identity, lifecycle};

impl Link {
    /// What must stay alive for the compiled frames from here up to the address `end`: the loaders of adopted code, and
    /// the [keepers](Site::keepers) of what was compiled at run time. Only an interpreted frame holds its own.
    pub fn keepers(self, end: usize) -> SmallVec<[RootSlot; 2]> {
        let mut keepers = SmallVec::new();
        let innermost = if adoption::has_begun() || sites::has_keepers() { self } else { Self::END };
        for (_, frame) in physical_frames(innermost).take_while(|&(pointer, _)| pointer < end) {
            let PhysicalFrame::Compiled(site) = frame else { continue };
            if !site.keepers.is_empty() && !keepers.contains(&RootSlot(site.keepers.start)) {
                keepers.extend(RootSlot::all_in(site.keepers.clone()));
            }
            // The build inlines adopted code only into that of the same loader.
            if let Some((outermost, _)) = site.frames.last()
                && let Some(keeper) = Record::at(outermost.class).adopter().map(Loader::keeper)
                && !keepers.contains(&keeper)
            {
                keepers.push(keeper);
            }
        }
        keepers
    }

    /// This link and those beyond it, as far as the first Rust frame.
    pub(super) fn java_links(self) -> impl Iterator<Item = Link> {
        let is_java = |link: &Link| link.frame_pointer != 0 && arch::beyond_upcall(*link).is_none();
        std::iter::successors(Some(self).filter(is_java), move |link| {
            Some(Link::of_frame(link.frame_pointer)).filter(is_java)
        })
    }
}

#[derive(Clone, Copy)]
enum PhysicalFrame {
    Interpreted(Frame),
    Compiled(&'static Site),
}

/// A place in a frame that holds a reference.
#[derive(Clone, Copy)]
pub enum Root {
    Compressed(*mut Raw),
    Whole(*mut usize),
}

impl Root {
    /// One of the [roots](Site::roots) of a compiled frame.
    #[inline]
    fn in_frame(frame_pointer: usize, offset: u32) -> Self {
        Self::Whole((frame_pointer - offset as usize) as *mut usize)
    }

    #[inline]
    pub fn get(self) -> Raw {
        // SAFETY: a root comes from a walk of live frames, which their thread is not using.
        unsafe {
            match self {
                Self::Compressed(place) => *place,
                Self::Whole(place) => Raw::at(*place),
            }
        }
    }

    #[inline]
    pub fn set(self, reference: Raw) {
        // SAFETY: as in `get`.
        unsafe {
            match self {
                Self::Compressed(place) => *place = reference,
                Self::Whole(place) => *place = reference.address(),
            }
        }
    }
}

#[inline]
fn physical_frames(mut next: Link) -> impl Iterator<Item = (usize, PhysicalFrame)> {
    std::iter::from_fn(move || {
        while let Some(beyond) = arch::beyond_upcall(next) {
            next = beyond;
        }
        if arch::is_in_helper(next) {
            next = Link::of_frame(next.frame_pointer);
        }
        let link @ Link { frame_pointer, return_address } = next;
        if frame_pointer == 0 {
            return None;
        }
        next = Link::of_frame(frame_pointer);
        let compiled = || PhysicalFrame::Compiled(sites::at(return_address).expect("a Java frame"));
        Some((frame_pointer, link.interpreted().map_or_else(compiled, PhysicalFrame::Interpreted)))
    })
}

fn is_start_of_virtual_thread(frame: Frame) -> bool {
    Entry::at(frame).is_some_and(Entry::is_virtual_thread)
}

/// The proxy's method that a compiled frame stands for, which its [badge](ProxyPlan::badge) tells.
fn proxy_frame(frame_pointer: usize, site: &Site) -> Option<LogicalFrame> {
    let (calls, step) = site.frames[0];
    let mut roots = site.roots.iter().map(|&offset| Root::in_frame(frame_pointer, offset).get());
    let badge = roots.find(|root| !root.is_null() && root.record().address() == calls.class)?;
    // SAFETY: a badge holds the address of its plan, and the frame keeps the plan's class loaded.
    let plan = unsafe { &**badge.field::<*const ProxyPlan>(HEADER_SIZE) };
    Some(LogicalFrame { method: Method::from_id(plan.method), bci: plan.steps[usize::from(step)] })
}

/// How a method is running.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tier {
    Interpreted,
    Compiled,
    Inlined,
}

/// A logical frame, and the physical one that it is in.
#[derive(Clone, Copy)]
struct Placed {
    frame: LogicalFrame,
    tier: Tier,
    physical: (usize, PhysicalFrame),
}

/// The frames of one Java thread from `innermost` on, hidden ones included.
pub fn logical_frames(innermost: Link) -> impl Iterator<Item = LogicalFrame> {
    placed_frames(innermost).map(|placed| placed.frame)
}

#[inline(always)]
fn placed_frames(innermost: Link) -> impl Iterator<Item = Placed> {
    let mut physical = physical_frames(innermost);
    let (mut inlined, mut last) = (<&[(MethodId, u16)]>::default().iter(), None);
    let mut native: Option<Method> = None;
    let frames = std::iter::from_fn(move || {
        loop {
            if let Some(frame) = inlined.next() {
                let tier = if inlined.len() == 0 { Tier::Compiled } else { Tier::Inlined };
                return Some(Placed { frame: frame.into(), tier, physical: last? });
            }
            let (next @ (frame_pointer, frame), callee) = (physical.next()?, native.take());
            match frame {
                PhysicalFrame::Compiled(site) if site.is_for_proxy => {
                    let frame = proxy_frame(frame_pointer, site).unwrap_or_else(|| (&site.frames[0]).into());
                    return Some(Placed { frame, tier: Tier::Compiled, physical: next });
                }
                // An intrinsic's code and the native that it falls back on are one activation.
                PhysicalFrame::Compiled(site) if callee.is_some_and(|it| it.id() == site.frames[0].0) => {}
                PhysicalFrame::Compiled(site) => (inlined, last) = (site.frames.iter(), Some(next)),
                PhysicalFrame::Interpreted(frame) if !frame.body().is_fragment => {
                    native = (!frame.body().runs_bytecode()).then_some(frame.body().method);
                    let frame = LogicalFrame { method: frame.body().method, bci: frame.bci() };
                    return Some(Placed { frame, tier: Tier::Interpreted, physical: next });
                }
                PhysicalFrame::Interpreted(frame) if is_start_of_virtual_thread(frame) => return None,
                PhysicalFrame::Interpreted(_) => {}
            }
        }
    });
    frames.fuse()
}

/// Those of the current thread that a trace shows, however many.
pub fn with_tiers(env: &Env) -> impl Iterator<Item = (LogicalFrame, Tier)> + use<> {
    placed_frames(env.top()).filter(|it| !it.frame.method.is_hidden()).map(|it| (it.frame, it.tier))
}

/// Visits the live references that are not null, in the frames from `innermost` up to the address `end`.
#[inline]
pub(super) fn visit_frames(innermost: Link, end: usize, mut visit: impl FnMut(Root)) {
    let mut visit = |root: Root| {
        if !root.get().is_null() {
            visit(root);
        }
    };
    for (frame_pointer, frame) in physical_frames(innermost).take_while(|&(pointer, _)| pointer < end) {
        match frame {
            PhysicalFrame::Interpreted(frame) => {
                frame.clear_dead_locals();
                frame.roots().map(Root::Compressed).for_each(&mut visit);
            }
            PhysicalFrame::Compiled(site) => {
                site.roots.iter().map(|&offset| Root::in_frame(frame_pointer, offset)).for_each(&mut visit);
            }
        }
    }
}

impl Env {
    /// Where the carrier's own frames start, if a virtual thread's are above them.
    fn carrier_link(&self) -> Option<Link> {
        physical_frames(self.top()).find_map(|(_, frame)| match frame {
            PhysicalFrame::Interpreted(frame) if is_start_of_virtual_thread(frame) => Some(frame.link()),
            _ => None,
        })
    }

    /// The thread must be stopped, or be the current one.
    pub fn visit_stack(&self, visitor: &mut impl RootVisitor) {
        visit_frames(self.top(), usize::MAX, |root| {
            let mut address = root.get().address();
            visitor.visit_address(&mut address);
            root.set(Raw::at(address));
        });
    }
}

/// The frames that a thread's trace shows, if it is alive and, being virtual, has its frames on a carrier.
/// Their classes last as long as the caller's handles.
pub fn of_thread(world: &StoppedWorld, thread: Object) -> Option<Vec<LogicalFrame>> {
    Some(shown_frames(world, thread)?.into_iter().map(|placed| placed.frame).collect())
}

fn shown_frames(world: &StoppedWorld, thread: Object) -> Option<Vec<Placed>> {
    let env = world.thread(lifecycle::peer_of(thread)?);
    let innermost = match (env.carrier_link(), identity::is_virtual(thread)) {
        (Some(link), false) => link,
        (None, true) => return None,
        _ => env.top(),
    };
    let frames: Vec<_> = placed_frames(innermost).filter(|it| !it.frame.method.is_hidden()).take(MAX_DEPTH).collect();
    let mut keepers = Keepers::default();
    frames.iter().for_each(|placed| keepers.add(world.env, &placed.frame));
    Some(frames)
}

/// A frame, and the objects that it holds.
pub struct Contents<'s> {
    pub frame: LogicalFrame,
    pub tier: Tier,
    /// An interpreted frame's are in the order of its locals. A compiled one's are also those of what is inlined in it.
    pub references: Vec<Option<Object<'s>>>,
    /// What an interpreted method has locked for being synchronized.
    pub own_lock: Option<Object<'s>>,
}

/// Like [`of_thread`].
pub fn contents_of<'s>(world: &StoppedWorld<'s>, thread: Object) -> Option<Vec<Contents<'s>>> {
    let open = |Placed { frame, tier, physical: (pointer, physical) }| {
        let hold = |root: Root| Object::from_raw(world.env, root.get());
        let (references, own_lock) = match physical {
            PhysicalFrame::Interpreted(it) => {
                (it.roots().map(Root::Compressed).map(hold).collect(), it.lock(world.env))
            }
            PhysicalFrame::Compiled(site) => {
                (site.roots.iter().map(|&it| hold(Root::in_frame(pointer, it))).collect(), None)
            }
        };
        Contents { frame, tier, references, own_lock }
    };
    Some(shown_frames(world, thread)?.into_iter().map(open).collect())
}
