//! Handles, and the scopes that they last for.
//!
//! A handle points to a root on its thread's [`HandleStack`]. A *scope* is a closure at whose end the roots that it has
//! pushed are popped. Its `&'s Env` and all its handles have the lifetime `'s`, which nothing outside it can name.
//!
//! Handles are made on the innermost scope, so a scope must not see the longer lifetime of an outer one. Its closure is
//! therefore `Send`, which keeps it from capturing an `Env` or a handle. It is [given](Handles) the outer handles that
//! it needs, with its own lifetime. `tests/misuse.rs` has the compiler refuse each way of breaking these rules.

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::Raw;
use crate::Env;

/// A handle to an object of any class. `==` is Java's.
#[derive(Clone, Copy, Debug)]
pub struct Object<'s>(NonNull<Raw>, PhantomData<&'s Env>);

impl<'s> Object<'s> {
    /// A new handle to what `raw` refers to.
    #[inline]
    pub fn from_raw(_: &'s Env, raw: Raw) -> Option<Self> {
        Self::push(raw)
    }

    /// The caller sees to it that `'s` is the innermost scope's.
    #[inline]
    pub(super) fn push(raw: Raw) -> Option<Self> {
        (!raw.is_null()).then(|| Self(HandleStack::current().push(raw), PhantomData))
    }

    /// Uses a root as a handle.
    ///
    /// # Safety
    /// The collector updates `root`, and nothing else changes it while the handle is in use.
    #[inline(always)]
    pub unsafe fn from_root(_: &'s Env, root: *mut Raw) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { (!root.read().is_null()).then(|| Self(NonNull::new_unchecked(root), PhantomData)) }
    }

    /// # Safety
    /// The result is used, or stored in a root, before the thread reaches a safepoint.
    #[inline(always)]
    pub unsafe fn raw(self) -> Raw {
        self.now()
    }

    /// [`Self::raw`] for this layer, in which nothing reaches a safepoint.
    #[inline(always)]
    pub(super) fn now(self) -> Raw {
        // SAFETY: a handle points to a root that outlives it.
        unsafe { self.0.read() }
    }

    /// The same handle, for as long as the scope of `env`. That is the innermost, which no handle in reach ends before.
    #[inline(always)]
    pub fn during(self, _: &Env) -> Object<'_> {
        Object(self.0, PhantomData)
    }
}

/// What an inner scope may be given: a handle, or an option or a pair of such things.
pub trait Handles: Sized {
    /// The same type, with the inner scope's lifetime.
    type In<'s>;

    fn narrow(self, env: &Env) -> Self::In<'_>;

    /// Runs a scope that has no `Env`, and so cannot reach a safepoint.
    #[inline(always)]
    fn scope<R>(self, body: impl for<'s> FnOnce(Self::In<'s>) -> R + Send) -> R {
        // SAFETY: only a Java thread has handles, and the `Env` gives no more than a lifetime.
        HandleStack::current().scoped(|| body(self.narrow(unsafe { Env::current() })))
    }
}

impl Handles for Object<'_> {
    type In<'s> = Object<'s>;

    #[inline(always)]
    fn narrow(self, env: &Env) -> Object<'_> {
        self.during(env)
    }
}

impl<T: Handles> Handles for Option<T> {
    type In<'s> = Option<T::In<'s>>;

    fn narrow(self, env: &Env) -> Self::In<'_> {
        self.map(|handles| handles.narrow(env))
    }
}

impl<A: Handles, B: Handles> Handles for (A, B) {
    type In<'s> = (A::In<'s>, B::In<'s>);

    fn narrow(self, env: &Env) -> Self::In<'_> {
        (self.0.narrow(env), self.1.narrow(env))
    }
}

impl Env {
    /// Runs `body` and drops the handles that it made.
    #[inline(always)]
    pub fn scope<R>(&self, body: impl FnOnce(&Env) -> R + Send) -> R {
        HandleStack::current().scoped(|| body(self))
    }

    /// Like [`Env::scope`], for a body that needs some handles of this scope.
    #[inline(always)]
    pub fn scope_with<T: Handles, R>(
        &self,
        handles: T,
        body: impl for<'s> FnOnce(&'s Env, T::In<'s>) -> R + Send,
    ) -> R {
        HandleStack::current().scoped(|| body(self, handles.narrow(self)))
    }

    /// Like [`Env::scope`], for a body that has pointers, which are not `Send`.
    ///
    /// # Safety
    /// `body` captures no `Env` and no handle.
    #[inline(always)]
    pub unsafe fn scope_unchecked<R>(&self, body: impl FnOnce(&Env) -> R) -> R {
        HandleStack::current().scoped(|| body(self))
    }
}

/// The roots behind a thread's handles, of which there may be any number.
#[derive(Default)]
pub(super) struct HandleStack {
    /// A handle points into one of these, so they never move. Like the thread's `Env`, they are never freed.
    chunks: UnsafeCell<Vec<NonNull<Raw>>>,
    used: Cell<usize>,
}

impl HandleStack {
    const CHUNK_LENGTH: usize = 256;

    #[inline(always)]
    fn current() -> &'static Self {
        // SAFETY: only a Java thread has a handle or an `Env` to get here by, and the `Env` goes no further.
        unsafe { &Env::current().handles }
    }

    #[inline]
    fn push(&self, raw: Raw) -> NonNull<Raw> {
        let index = self.used.get();
        let slot = self.slot(index).unwrap_or_else(|| self.add_chunk());
        self.used.set(index + 1);
        // SAFETY: the slot is in a chunk.
        unsafe { slot.write(raw) };
        slot
    }

    #[inline]
    fn slot(&self, index: usize) -> Option<NonNull<Raw>> {
        // SAFETY: no borrow of the list outlasts a method, and the offset is within a chunk.
        unsafe { Some((&*self.chunks.get()).get(index / Self::CHUNK_LENGTH)?.add(index % Self::CHUNK_LENGTH)) }
    }

    #[cold]
    fn add_chunk(&self) -> NonNull<Raw> {
        let chunk = NonNull::from(Box::leak(Box::new([Raw::NULL; Self::CHUNK_LENGTH]))).cast();
        // SAFETY: as in `slot`.
        unsafe { (*self.chunks.get()).push(chunk) };
        chunk
    }

    /// Runs `body` and drops the handles that it made, none of which may escape.
    #[inline(always)]
    fn scoped<R>(&self, body: impl FnOnce() -> R) -> R {
        let used = self.used.get();
        let result = body();
        self.used.set(used);
        result
    }

    pub fn roots(&self) -> impl Iterator<Item = *mut Raw> {
        (0..self.used.get()).filter_map(|index| self.slot(index)).map(NonNull::as_ptr)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_may_be_millions_of_handles() {
        const COUNT: u32 = 3_000_000;
        let stack = HandleStack::default();
        let push = |number| Object(stack.push(Raw(number)), PhantomData);
        let outer = push(7);
        stack.scoped(|| {
            let handles: Vec<_> = (1..=COUNT).map(push).collect();
            // SAFETY: the roots are this test's, which moves every object as a collection would.
            stack.roots().for_each(|root| unsafe { (*root).0 += 1 });
            assert!(handles.iter().map(|handle| handle.now().0).eq(2..=COUNT + 1));
        });
        assert_eq!((outer.now().0, stack.roots().count()), (8, 1));
    }
}
