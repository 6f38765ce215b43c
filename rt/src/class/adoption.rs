//! Compiled code for [nested](Origin::Nested) classes, which some loader of the application's own defines.
//!
//! The compiler could only guess what that loader makes of each name. So the loader *adopts* a template by defining
//! the same bytes with the same supertypes, and each method's code stays behind a [`Gate`] until its first call shows
//! that the guesses in it were right. Wherever one was wrong, the bytecode is interpreted.
//!
//! The application class loader adopts its own classes in much the same way, while they are [in doubt](super::doubt).
//!
//! An adopted class is [owned](crate::heap::Owner) as the loader's other classes are. When they are unloaded its
//! record and its code stay in the image, where nothing leads to them, and no other loader adopts it.

use std::cell::Cell;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, Once};

use jaot_abi::calls::Entry;
use jaot_abi::image::{Gate, Origin, Slice};
use jaot_abi::linking::Class as _;
use jaot_classfile::ClassFile;

pub use super::doubt::Opening;
use super::{Class, Loader, Method, Source, doubt, modules};
use crate::object::{Record, statics};
use crate::program::image;
use crate::{Env, Result, arch};

/// Done at the first adoption.
static GATES_CLOSED: Once = Once::new();

thread_local! {
    static MAY_LOAD_AHEAD: Cell<bool> = const { Cell::new(true) };
}

pub(super) fn may_load_ahead() -> bool {
    MAY_LOAD_AHEAD.get()
}

/// Keeps the gates that `run` meets from loading classes. A loader must not be entered again for one, and an agent must
/// not miss a class by that.
pub fn without_loading_ahead<T>(run: impl FnOnce() -> T) -> T {
    let before = MAY_LOAD_AHEAD.replace(false);
    let outcome = run();
    MAY_LOAD_AHEAD.set(before);
    outcome
}

impl Loader {
    /// The template that was compiled from exactly this file, if it is still free.
    pub(super) fn adoptable(self, file: &ClassFile) -> Option<Class> {
        let record = Record::find_template(&file.name)?;
        let is_free = match record.as_template()?.origin {
            Origin::Nested => {
                !self.is_built_in()
                    && !self.0.packages.read().unwrap().contains_key(file.package())
                    && record.class().0.loader.get().is_none()
            }
            Origin::ClassPath => {
                self == Self::APPLICATION && doubt::has_begun() && modules::is_as_built(file.package())
            }
            _ => false,
        };
        is_free.then(|| record.class()).filter(|class| class.file().bytes == file.bytes)
    }

    /// Makes an [adoptable](Self::adoptable) class this loader's, if these are the supertypes that it was compiled with.
    pub(super) fn adopt(self, class: Class, superclass: Class, interfaces: &[Class]) -> bool {
        if class.superclass() != Some(superclass) || class.interfaces() != interfaces {
            return false;
        }
        if class.is_in_doubt() {
            return doubt::close_methods(class);
        }
        GATES_CLOSED.call_once(close_gates);
        interfaces.iter().chain([&superclass]).all(|&supertype| self.may_share_code_with(supertype))
            && class.0.loader.set(self).is_ok()
    }

    /// The compiler took all nested classes to have one loader, which matters to access and to overriding.
    fn may_share_code_with(self, class: Class) -> bool {
        !class.is_nested() || class.0.loader.get() == Some(&self)
    }

    /// Whether each of these records is what this loader means by its name.
    pub(super) fn confirms(self, env: &Env, assumed: Slice) -> bool {
        image::items(assumed).iter().all(|&record| record != 0 && self.agrees_on(env, Record::at(record).class()))
    }

    /// Whether code that was compiled to use `class` may do so under this loader. It loads, but initialises nothing.
    pub(super) fn agrees_on(self, env: &Env, class: Class) -> bool {
        if let Some(host) = class.generated_for() {
            return self.agrees_on(env, host) && class.interfaces().iter().all(|&it| self.agrees_on(env, it));
        }
        let found = self.find_loaded(class.name()).or_else(|| ahead(env, |env| self.find(env, class.name()))?);
        // The code may use the class without initialising it, which is when the runtime would have it verified.
        let is_fit = || !class.is_in_doubt() || class.is_linked() || ahead(env, |env| class.link(env)).is_some();
        found == Some(class) && self.may_share_code_with(class) && is_fit()
    }
}

/// Does for a gate what the program has not asked for yet. A failure is dropped: it comes again, in its proper place, if
/// the interpreter needs the class.
fn ahead<T: Send>(env: &Env, load: impl FnOnce(&Env) -> Result<T> + Send) -> Option<T> {
    let attempt = || env.scope(|env| load(env).map_err(|thrown| _ = env.catch(thrown)).ok());
    may_load_ahead().then(|| without_loading_ahead(attempt))?
}

/// Whether any loader has adopted a class.
#[inline]
pub fn has_begun() -> bool {
    GATES_CLOSED.is_completed()
}

/// Tells units of the templates that have become theirs since the last call.
pub fn hand_over_templates() {
    static UNCLAIMED: Mutex<Option<Vec<Record>>> = Mutex::new(None);
    if has_begun() {
        let adoptable = || Record::templates().filter(|record| record.is_adoptable()).collect();
        UNCLAIMED
            .lock()
            .unwrap()
            .get_or_insert_with(adoptable)
            .retain(|&record| !record.adopter().is_some_and(|loader| loader.owner().take_template(record)));
    }
}

impl Record {
    /// The loader that has adopted this class, its elements or its host.
    #[inline]
    pub fn adopter(self) -> Option<Loader> {
        let mut record = self.is_adoptable().then_some(self)?;
        while record.component != 0 {
            record = Record::at(record.component);
        }
        if let host @ 1.. = record.as_template()?.host {
            record = Record::at(host);
        }
        record.is_described().then(|| record.class().0.loader.get().copied())?
    }
}

impl Class {
    pub(super) fn is_nested(self) -> bool {
        self.source() == Source::Carried(Origin::Nested)
    }

    /// Whether it is nested or in doubt, or was generated for a class that is.
    pub fn is_adopted(self) -> bool {
        let host = self.generated_for().unwrap_or(self);
        host.is_nested() || host.is_in_doubt()
    }
}

fn gate_of(Method { class, index }: Method) -> Option<&'static Gate> {
    image::items::<Gate>(class.template()?.gates).iter().find(|gate| gate.method == index.into())
}

/// The code of a nested class's method whose gate is open.
pub(super) fn code_behind_gate(method: Method) -> Option<Entry> {
    let gate = gate_of(method)?;
    (statics::word_at(gate.cell).load(Ordering::Acquire) == image::entry_address(gate.code)).then_some(gate.code)
}

/// Tries to open the gate of a method of an adopted class. Only one that is in doubt can be left pending, and only
/// there does it need `is_urgent` to load classes: an agent is to see each class when the program first uses it.
pub fn open_gate(env: &Env, method: Method, is_urgent: bool) -> Opening {
    if method.class.loader().is_built_in() {
        return doubt::open(env, method, is_urgent);
    }
    let Some(gate) = gate_of(method).filter(|gate| method.class.loader().confirms(env, gate.assumed)) else {
        return Opening::Never;
    };
    statics::word_at(gate.cell).store(image::entry_address(gate.code), Ordering::Release);
    Opening::Open(gate.code)
}

/// Leads every gate to the runtime. No gate can be reached before the first adoption.
fn close_gates() {
    let cells = image::gate_cells();
    for position in 0..cells.length {
        statics::word_at(cells.address + position * size_of::<usize>() as u32)
            .store(arch::enter_address(), Ordering::Release);
    }
}
