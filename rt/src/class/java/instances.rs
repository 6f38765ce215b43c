//! Making objects and arrays as instructions do, with their checks.

use jaot_abi::object::MAX_ARRAY_LENGTH;
use jaot_abi::record::RecordFlags;

use crate::class::Class;
use crate::heap::Classes;
use crate::object::{Object, ObjectArray, Record};
use crate::{Env, Result, Runtime, Thrown, field, method};

impl Env {
    /// A zeroed instance, whatever the state of its class.
    pub fn allocate(&self, class: Class) -> Result<Object<'_>> {
        self.allocate_record(class.record())
    }

    /// Makes the object's finalizer due, if it has one.
    #[inline]
    pub fn register_finalizer(&self, object: Object) -> Result<()> {
        if !object.record().flags.contains(RecordFlags::FINALIZABLE) {
            return Ok(());
        }
        method!("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V").call(self, (object,))
    }

    /// A zeroed instance of a class that is initialised first.
    pub fn new_object(&self, class: Class) -> Result<Object<'_>> {
        class.initialize(self)?;
        self.allocate(class)
    }

    /// Like [`Env::new_object`], for a class that need not be fit to have instances.
    pub fn instantiate(&self, class: Class) -> Result<Object<'_>> {
        if class.is_abstract() {
            return Err(self.throw("java/lang/InstantiationException", class.java_name()));
        }
        if class == crate::class!("java/lang/Class") {
            return Err(self.throw("java/lang/IllegalAccessException", class.java_name()));
        }
        self.new_object(class)
    }

    pub fn new_array(&self, array_class: Class, length: usize) -> Result<Object<'_>> {
        self.new_array_within_limit(array_class.record(), length)
    }

    #[inline]
    fn new_array_within_limit(&self, record: Record, length: usize) -> Result<Object<'_>> {
        if length > MAX_ARRAY_LENGTH {
            return Err(self.throw_array_too_long());
        }
        self.allocate_array(record, length as u32)
    }

    fn check_length(&self, length: i32) -> Result<usize> {
        usize::try_from(length).map_err(|_| self.throw("java/lang/NegativeArraySizeException", length.to_string()))
    }

    /// As `newarray` and `anewarray` do it.
    #[inline]
    pub fn new_array_checked(&self, record: Record, length: i32) -> Result<Object<'_>> {
        self.new_array_within_limit(record, self.check_length(length)?)
    }

    /// As `multianewarray` does it.
    pub fn new_multi_array(&self, array_class: Class, lengths: &[i32]) -> Result<Object<'_>> {
        lengths.iter().try_for_each(|&length| self.check_length(length).map(drop))?;
        let array = self.new_array(array_class, lengths[0] as usize)?;
        if let (Some(component), [_, inner @ ..]) = (array_class.component(), lengths)
            && !inner.is_empty()
        {
            let array: ObjectArray = array.cast();
            for index in 0..array.len() {
                self.scope_with(array, |env, array| {
                    env.new_multi_array(component, inner).map(|row| array.set(index, Some(row)))
                })?;
            }
        }
        Ok(array)
    }

    /// A shallow copy, as `Object.clone` makes it.
    pub fn clone_object<'s>(&'s self, original: Object<'s>) -> Result<Object<'s>> {
        let copy = self.allocate_copy(original)?;
        self.register_finalizer(copy).map(|()| copy)
    }
}

impl Classes for Runtime {
    fn keep_alive(env: &Env, record: Record) {
        record.class().keep_alive(env);
    }

    fn throw_out_of_memory(env: &Env) -> Thrown {
        env.throw_out_of_memory()
    }

    /// Looking these up runs no Java code, so it is safe with the world stopped.
    fn reference_fields() -> jaot_gc::ReferenceFields {
        jaot_gc::ReferenceFields {
            referent: field!("java/lang/ref/Reference", "referent").offset(),
            discovered: field!("java/lang/ref/Reference", "discovered").offset(),
            next: field!("java/lang/ref/Reference", "next").offset(),
        }
    }
}
