//! Writes the snapshot to standard output, when the compiler runs an executable that has no main class.

use std::io::Write;

use jaot_abi::linking::{Class as _, Field};
use jaot_abi::object::{ELEMENTS_OFFSET, HEADER_SIZE, STATUS_OFFSET, STATUS_TAG_BITS};
use jaot_abi::record::Shape;
use jaot_abi::snapshot::{self, ARCHIVE_FIELDS, INITIALIZED, Module, PROCESSOR_COUNT, Reference, Snapshot, Statics};
use jaot_classfile::{Storage, modified_utf8};
use rustc_hash::FxHashMap;

use crate::class::{Class, Loader, MethodExt, modules};
use crate::object::{Object, Raw, Value, statics};
use crate::program::embedded;
use crate::thread::monitor;
use crate::{Env, Result, class, fatal, field, heap, interpreter, method};

pub fn is_wanted() -> bool {
    embedded::launch().main_class.is_empty()
}

/// The JDK has just booted.
pub fn write(env: &Env) -> Result<()> {
    // Nearly every program prints a line, so that counts as part of starting up.
    let errors: Option<Object> = field!("java/lang/System", "err").get_static(env)?;
    method!("java/io/PrintStream", "println", "(Ljava/lang/String;)V").call::<()>(env, (errors, " "))?;
    let start_up = interpreter::interpreted_methods();
    INITIALIZED.iter().try_for_each(|name| class::required(name).initialize(env))?;
    let boot_loader: Option<Object> = field!("jdk/internal/loader/ClassLoaders", "BOOT_LOADER").get_static(env)?;
    for loader in [boot_loader, Loader::PLATFORM.object(), Loader::APPLICATION.object()].into_iter().flatten() {
        forget_this_run(env, loader)?;
    }

    // From here on nothing allocates, so nothing moves.
    let mut walk = Walk::default();
    let mut snapshot = Snapshot::default();
    snapshot.statics.extend(INITIALIZED.iter().map(|name| walk.all_statics(class::required(name))));
    snapshot.statics.extend(ARCHIVE_FIELDS.iter().map(|&(class, name)| walk.one_static(class::required(class), name)));
    for (name, loader, object) in modules::library_modules() {
        snapshot.modules.push(Module {
            name: name.into(),
            loader: loader.position(),
            object: walk.number(object.raw()),
        });
    }
    while let Some(&object) = walk.found.get(snapshot.objects.len()) {
        snapshot.objects.push(env.handles.scoped(|| walk.describe(object)));
    }
    snapshot.start_up = start_up.into_iter().map(|method| (method.class.name().into(), method.index)).collect();
    snapshot.start_up.sort_unstable();

    let (bytes, mut output) = (postcard::to_stdvec(&snapshot).expect("plain data serialises"), std::io::stdout());
    output.write_all(&bytes).and_then(|()| output.flush()).unwrap_or_else(|error| fatal(error));
    Ok(())
}

/// Each class of a built-in loader has a private method that drops what it must not pass on, such as the class path.
fn forget_this_run(env: &Env, loader: Object) -> Result<()> {
    for reset in loader.class().ancestry().filter_map(|class| class.declared_method("resetArchivedStates", "()V")) {
        reset.invoke(env, &[Value::Reference(Some(loader))])?;
    }
    Ok(())
}

#[derive(Default)]
struct Walk {
    numbers: FxHashMap<u32, Reference>,
    found: Vec<Raw>,
}

impl Walk {
    fn number(&mut self, object: Raw) -> Reference {
        if object.is_null() {
            return 0;
        }
        *self.numbers.entry(object.0).or_insert_with(|| {
            self.found.push(object);
            self.found.len() as Reference
        })
    }

    fn static_reference(&mut self, class: Class, offset: u32) -> Reference {
        // SAFETY: the offset is that of one of the class's static references.
        self.number(unsafe { *class.static_address(Storage::Reference, offset).cast() })
    }

    fn all_statics(&mut self, class: Class) -> Statics {
        let layout = class.layout();
        let start = statics::value_at(class.record().static_values);
        // SAFETY: the class has this many bytes of static values.
        let mut values = unsafe { std::slice::from_raw_parts(start, layout.static_values_size as usize) }.to_vec();
        if let Some(index) =
            class.file().find_field(PROCESSOR_COUNT.1, "I").filter(|_| class.name() == PROCESSOR_COUNT.0)
        {
            values[Field { class, index }.offset() as usize..][..size_of::<i32>()].fill(0);
        }
        let offsets = (0..layout.static_references_size).step_by(size_of::<Raw>());
        let references = offsets.map(|offset| self.static_reference(class, offset)).collect();
        Statics { class: class.name().into(), values, references }
    }

    fn one_static(&mut self, class: Class, name: &str) -> Statics {
        let index = class.file().fields.iter().position(|field| field.name == name);
        let index = index.unwrap_or_else(|| fatal(format!("the JDK has no field {class}.{name}"))) as u16;
        let offset = Field { class, index }.offset();
        let mut references = vec![0; offset as usize / size_of::<Raw>()];
        references.push(self.static_reference(class, offset));
        Statics { class: class.name().into(), values: Vec::new(), references }
    }

    fn describe(&mut self, raw: Raw) -> snapshot::Object {
        let (object, class) = (Object::from_raw(raw).expect("null has no number"), raw.class());
        if class == class!("java/lang/Class") {
            return snapshot::Object::Mirror(Class::of_mirror(object).name().into());
        }
        if class == class!("java/lang/String") && heap::is_interned(object.cast()) {
            let units = object.cast::<crate::class::JavaString>().to_utf16();
            return snapshot::Object::Literal(modified_utf8::encode(units));
        }
        let offsets: Vec<u32> = match raw.record().shape {
            Shape::Array if raw.record().element != Storage::Reference => Vec::new(),
            Shape::Array => (0..raw.length() as u32).map(|index| ELEMENTS_OFFSET + 4 * index).collect(),
            Shape::Instance if class.is_library() && !object.is_instance_of(class!("java/lang/Thread")) => {
                let runs = class.layout().reference_runs.iter();
                runs.flat_map(|run| (0..run.count).map(|index| run.offset + 4 * index)).collect()
            }
            _ => fatal(format!("the snapshot cannot hold an instance of {class}")),
        };
        // SAFETY: that is the object's size.
        let mut bytes =
            unsafe { std::slice::from_raw_parts(raw.field(0), jaot_gc::object_size(raw.address())) }.to_vec();
        let hash = monitor::existing_hash(raw) << STATUS_TAG_BITS;
        bytes[..HEADER_SIZE as usize].fill(0);
        bytes[STATUS_OFFSET as usize..][..4].copy_from_slice(&hash.to_le_bytes());
        if object.is_instance_of(class!("java/lang/ClassLoader")) {
            bytes[field!("java/lang/ClassLoader", "loaderData").offset() as usize..][..size_of::<u64>()].fill(0);
        }
        let mut take = |offset: u32| {
            let slot = bytes[offset as usize..].first_chunk_mut().expect("a field is within its object");
            (offset, self.number(Raw(u32::from_le_bytes(std::mem::take(slot)))))
        };
        let references = offsets.into_iter().map(&mut take).filter(|&(_, target)| target != 0).collect();
        snapshot::Object::Plain { class: class.name().into(), bytes, references }
    }
}
