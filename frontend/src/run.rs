//! What only a running program can tell: the objects that its constants are, and what its call sites were linked to.

use jaot_abi::calls::downcall::Role;
use jaot_abi::linking::{Field, Method};
use jaot_ir::{Chance, Const};

use crate::{Handle, Type};

/// The number in a [`Symbol::Object`](jaot_ir::Symbol::Object). One object has one number.
pub type ObjectId = u32;

#[derive(Clone, Copy)]
pub enum Known<C: 'static> {
    Const(Const),
    /// The `java.lang.Class` of a type.
    Mirror(Type<C>),
}

/// What a linked call site calls, with the site's operands and then any appendix.
pub struct Linkage<C: 'static> {
    pub method: Method<C>,
    pub appendix: Option<Known<C>>,
}

/// An answer that is not `None` holds for ever, unless it says otherwise.
pub trait Run<C> {
    /// What an `ldc` in the class pushes.
    fn constant(&self, class: C, index: u16) -> Option<Known<C>>;
    /// That of the `invokedynamic` or the signature-polymorphic call at `bci`, whose constant is `index`.
    fn linkage(&self, method: Method<C>, bci: u16, index: u16) -> Option<Linkage<C>>;
    fn mirror(&self, of: Type<C>) -> Option<ObjectId>;

    /// A static field has no holder.
    fn field(&self, holder: Option<ObjectId>, field: Field<C>) -> Option<Known<C>>;
    fn length(&self, array: ObjectId) -> Option<i32>;
    fn element(&self, array: ObjectId, index: i32) -> Option<Known<C>>;

    /// What `invokeBasic` calls on a method handle, or `linkToStatic` and its kin on a `MemberName`.
    fn target(&self, object: ObjectId) -> Option<Method<C>>;
    /// The method or constructor that an accessor of core reflection calls, once its class has been initialised.
    fn reflected(&self, accessor: ObjectId) -> Option<Method<C>>;
    /// The roles of the other arguments of `linkToNative`, if that call can be made directly with this entry point.
    fn downcall(&self, entry_point: ObjectId) -> Option<Vec<Role>>;
    fn var_handle(&self, handle: ObjectId) -> Option<Handle<C>>;
    /// The handle that a `CallSite` has for now. Code has to test that it still has it.
    fn likely_target(&self, site: ObjectId) -> Option<Const>;
    /// The chance of true, from the counters of `MethodHandleImpl.profileBoolean`.
    fn odds(&self, counters: ObjectId) -> Option<Chance>;

    /// Whether the processor has all the [operations on vectors](jaot_ir::Lanes).
    fn has_vectors(&self) -> bool;
    /// Whether the function will be compiled again if it counts many [surprises](jaot_ir::Symbol::Surprises).
    fn is_provisional(&self) -> bool;
}
