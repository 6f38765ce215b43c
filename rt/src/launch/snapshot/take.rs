//! Writes the snapshot to standard output, when the compiler runs an executable that has no main class.

use std::io::Write;

use jaot_abi::jdk::MODULE_REFERENCE;
use jaot_abi::linking::{Class as _, Field};
use jaot_abi::object::{ELEMENTS_OFFSET, HEADER_SIZE, STATUS_OFFSET, STATUS_TAG_BITS};
use jaot_abi::record::Shape;
use jaot_abi::snapshot::{self, ARCHIVE_FIELDS, INITIALIZED, Module, PROCESSOR_COUNT, Reference, Snapshot, Statics};
use jaot_classfile::{Storage, modified_utf8};
use rustc_hash::FxHashMap;

use crate::class::{Class, JavaString, Loader, MethodExt, modules};
use crate::object::{Object, ObjectArray, RootSlot, Value, statics};
use crate::thread::{lifecycle, monitor};
use crate::{Env, Result, class, fatal, field, heap, interpreter, method};

/// The JDK has just booted.
pub fn write(env: &Env) -> Result<()> {
    // Nearly every program prints a line, so that counts as part of starting up.
    let errors: Option<Object> = field!("java/lang/System", "err").get_static(env)?;
    method!("java/io/PrintStream", "println", "(Ljava/lang/String;)V").call::<()>(env, (errors, " "))?;
    assert_eq!(lifecycle::running(), 1, "how far another thread has got would differ from one build to the next");
    let start_up = interpreter::interpreted_methods();
    INITIALIZED.iter().try_for_each(|name| class::required(name).initialize(env))?;
    let boot_loader: Option<Object> = field!("jdk/internal/loader/ClassLoaders", "BOOT_LOADER").get_static(env)?;
    for loader in [boot_loader, Loader::PLATFORM.object(env), Loader::APPLICATION.object(env)].into_iter().flatten() {
        forget_this_run(env, loader)?;
    }
    archive_boot_layer(env)?;

    // From here on nothing allocates, so nothing moves.
    let mut walk = Walk { env, numbers: FxHashMap::default(), found: Vec::new() };
    let mut snapshot = Snapshot::default();
    snapshot.statics.extend(INITIALIZED.iter().map(|name| walk.all_statics(class::required(name))));
    snapshot.statics.extend(ARCHIVE_FIELDS.iter().map(|&(class, name)| walk.one_static(class::required(class), name)));
    for (name, loader, object) in modules::library_modules(env) {
        let object = walk.number(Some(object));
        snapshot.modules.push(Module { name: name.into(), loader: loader.position(), object, packages: None });
    }
    for (name, object) in modules::application_modules(env) {
        let (packages, object) = (Some(modules::packages_of(&name)), walk.number(Some(object)));
        snapshot.modules.push(Module { name, loader: Loader::APPLICATION.position(), object, packages });
    }
    while let Some(&object) = walk.found.get(snapshot.objects.len()) {
        snapshot.objects.push(walk.describe(object));
    }
    snapshot.start_up = start_up.into_iter().map(|method| (method.class.name().into(), method.index)).collect();
    snapshot.start_up.sort_unstable();

    let (bytes, mut output) = (postcard::to_stdvec(&snapshot).expect("plain data serialises"), std::io::stdout());
    output.write_all(&bytes).and_then(|()| output.flush()).unwrap_or_else(|error| fatal(error));
    Ok(())
}

/// The JDK archives only the layers that HotSpot can restore by itself.
fn archive_boot_layer(env: &Env) -> Result<()> {
    let layer: Object = method!("java/lang/ModuleLayer", "boot", "()Ljava/lang/ModuleLayer;").call(env, ())?;
    let configuration: Object = layer.get_present(field!("java/lang/ModuleLayer", "cf"));
    let modules: Option<Object> = configuration.get(field!("java/lang/module/Configuration", "modules"));
    let modules: ObjectArray = method!("java/util/Set", "toArray", "()[Ljava/lang/Object;").call(env, (modules,))?;
    for module in modules.iter().flatten() {
        forget_patches(env, module.get_present(field!("java/lang/module/ResolvedModule", "mref")))?;
    }
    method!("jdk/internal/module/ArchivedBootLayer", "archive", "(Ljava/lang/ModuleLayer;)V").call(env, (layer,))
}

/// A patched module is opened by a lambda that has the patches' paths and the module without them. Each run has the former.
fn forget_patches(env: &Env, reference: Object) -> Result<()> {
    if reference.get::<Option<Object>>(field!(MODULE_REFERENCE, "patcher")).is_some() {
        let lambda: Object = reference.get_present(field!(MODULE_REFERENCE, "readerSupplier"));
        let mut captured = lambda.references().filter_map(|(_, object)| object);
        reference.set(field!(MODULE_REFERENCE, "unpatched"), captured.find(|it| it.class() == reference.class()));
        reference.set(field!(MODULE_REFERENCE, "readerSupplier"), None::<Object>);
        let none: Object = method!("java/util/Map", "of", "()Ljava/util/Map;").call(env, ())?;
        let patcher = method!("jdk/internal/module/ModulePatcher", "<init>", "(Ljava/util/Map;)V");
        reference.set(field!(MODULE_REFERENCE, "patcher"), Some(patcher.construct(env, (none,))?));
    }
    Ok(())
}

/// Each class of a built-in loader has a private method that drops what it must not pass on, such as the class path.
fn forget_this_run(env: &Env, loader: Object) -> Result<()> {
    for reset in loader.class().ancestry().filter_map(|class| class.declared_method("resetArchivedStates", "()V")) {
        reset.invoke(env, &[Value::Reference(Some(loader))])?;
    }
    Ok(())
}

struct Walk<'s> {
    env: &'s Env,
    /// By address.
    numbers: FxHashMap<usize, Reference>,
    found: Vec<Object<'s>>,
}

impl<'s> Walk<'s> {
    fn number(&mut self, object: Option<Object<'s>>) -> Reference {
        let Some(object) = object else { return 0 };
        *self.numbers.entry(object.address()).or_insert_with(|| {
            self.found.push(object);
            self.found.len() as Reference
        })
    }

    fn static_reference(&mut self, class: Class, offset: u32) -> Reference {
        self.number(RootSlot(class.record().static_references + offset).get(self.env))
    }

    fn all_statics(&mut self, class: Class) -> Statics {
        let layout = class.layout();
        let mut values = statics::read_values(class.record().static_values, layout.static_values_size);
        if let Some(index) =
            class.file().find_field(PROCESSOR_COUNT.1, "I").filter(|_| class.name() == PROCESSOR_COUNT.0)
        {
            values[Field { class, index }.offset() as usize..][..size_of::<i32>()].fill(0);
        }
        let offsets = (0..layout.static_references_size).step_by(size_of::<Reference>());
        let references = offsets.map(|offset| self.static_reference(class, offset)).collect();
        Statics { class: class.name().into(), values, references }
    }

    fn one_static(&mut self, class: Class, name: &str) -> Statics {
        let index = class.file().fields.iter().position(|field| field.name == name);
        let index = index.unwrap_or_else(|| fatal(format!("the JDK has no field {class}.{name}"))) as u16;
        let offset = Field { class, index }.offset();
        let mut references = vec![0; offset as usize / size_of::<Reference>()];
        references.push(self.static_reference(class, offset));
        Statics { class: class.name().into(), values: Vec::new(), references }
    }

    fn describe(&mut self, object: Object<'s>) -> snapshot::Object {
        let class = object.class();
        if class == class!("java/lang/Class") {
            return snapshot::Object::Mirror(Class::of_mirror(object).name().into());
        }
        if class == class!("java/lang/String") && object.cast::<JavaString>().is_interned(self.env) {
            let units = object.cast::<JavaString>().to_utf16();
            return snapshot::Object::Literal(modified_utf8::encode(units));
        }
        let is_plain = class.is_library() && !object.is_instance_of(class!("java/lang/Thread"));
        let targets: Vec<(u32, Option<Object>)> = match object.record().shape {
            Shape::Array if object.record().element != Storage::Reference => Vec::new(),
            Shape::Array => (ELEMENTS_OFFSET..).step_by(4).zip(object.cast::<ObjectArray>().iter()).collect(),
            Shape::Instance if is_plain => object.references().collect(),
            _ => fatal(format!("the snapshot cannot hold an instance of {class}")),
        };
        let mut bytes = heap::snapshot::bytes_of(object);
        let hash = monitor::existing_hash(object) << STATUS_TAG_BITS;
        bytes[..HEADER_SIZE as usize].fill(0);
        bytes[STATUS_OFFSET as usize..][..4].copy_from_slice(&hash.to_le_bytes());
        if object.is_instance_of(class!("java/lang/ClassLoader")) {
            bytes[field!("java/lang/ClassLoader", "loaderData").offset() as usize..][..size_of::<u64>()].fill(0);
        }
        let take = |(offset, target): (u32, _)| {
            bytes[offset as usize..][..size_of::<Reference>()].fill(0);
            (offset, self.number(target))
        };
        let references = targets.into_iter().map(take).filter(|&(_, target)| target != 0).collect();
        snapshot::Object::Plain { class: class.name().into(), bytes, references }
    }
}
