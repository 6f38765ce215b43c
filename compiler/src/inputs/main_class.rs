//! Finds the main class, and checks that `java` could launch it (JLS 12.1.4). Faults in other classes are left for run time.

use anyhow::{Context, Result, anyhow, bail, ensure};
use jaot_classfile::{Access, ClassFile, FormatError, MAX_MAJOR_VERSION, Member, package_of};
use jaot_jar::Manifest;
use rustc_hash::FxHashSet;

use super::{ClassPath, InputOptions, JAVA_VERSION, Jdk, internal_name};

/// From this class file version on, a minor version marks the use of preview features.
const FIRST_VERSION_WITH_PREVIEWS: u16 = 56;

/// In internal form. The manifest is the launched jar's.
pub fn name(options: &InputOptions, manifest: &Manifest, jdk: &Jdk, class_path: &ClassPath) -> Result<String> {
    match (&options.main_class, &options.jar, options.modules.target()) {
        (Some(name), ..) => Ok(internal_name(name)),
        (None, Some(jar), _) => manifest.get("Main-Class").map(internal_name).with_context(|| {
            let rule = "on a line that ends in a line break, before any empty one";
            format!("{} has no manifest with a Main-Class ({rule}): name the class with --main-class", jar.display())
        }),
        (None, None, Some((module, class))) => in_module(module, class, jdk, class_path),
        (None, None, None) => bail!("no main class is named: give a jar, --class-path with --main-class, or --module"),
    }
}

fn in_module(module: &str, class: Option<&str>, jdk: &Jdk, class_path: &ClassPath) -> Result<String> {
    let own = class_path.modules.modules.iter().find(|it| it.name == module);
    let declared = match own.map_or(jdk.module_info(module), |own| own.info.as_ref()) {
        Some(info) => info.main_class.as_deref(),
        None => own.and_then(|own| class_path.jars()[*own.jars.last()?].manifest().get("Main-Class")),
    };
    let name = internal_name(class.or(declared).with_context(|| {
        format!("module {module} does not have a ModuleMainClass attribute, use --module <module>/<main-class>")
    })?);
    let owner = class_path.modules.name_for(package_of(&name)).filter(|_| class_path.has_class(&name));
    let is_there = owner.or(jdk.class_file(&name).and(jdk.module_of_class(&name))) == Some(module);
    ensure!(is_there, "Could not find or load main class {} in module {module}", name.replace('/', "."));
    Ok(name)
}

pub fn check(name: &str, jdk: &Jdk, class_path: &ClassPath) -> Result<()> {
    let classes = load_with_supertypes(name, jdk, class_path)?;
    let name = name.replace('/', ".");
    let with_arguments = "([Ljava/lang/String;)";
    let is_valid = |main: &&Member| main.descriptor.ends_with(")V") && !main.access.contains(Access::PRIVATE);
    let main = (mains(&classes, with_arguments).find(|main| main.access.contains(Access::PUBLIC)))
        .or_else(|| mains(&classes, with_arguments).next())
        .filter(is_valid)
        .or_else(|| mains(&classes, "()").next().filter(is_valid))
        .with_context(|| {
            format!(
                "{name} has no main method: add `void main(String[] args)`, or name another class with --main-class"
            )
        })?;
    if !main.is_static() {
        let class = &classes[0];
        let constructor = class.find_method("<init>", "()V").map(|index| &class.methods[usize::from(index)]);
        let fault = if class.access.intersects(Access::ABSTRACT | Access::INTERFACE) {
            "is abstract"
        } else if constructor.is_none_or(|constructor| constructor.access.contains(Access::PRIVATE)) {
            "has no non-private constructor without parameters"
        } else {
            return Ok(());
        };
        bail!("{name} {fault}, so its instance main method cannot be called: make main static");
    }
    Ok(())
}

/// The methods named `main` with these parameters that the first class declares or inherits, nearest first.
fn mains<'a>(classes: &'a [ClassFile<'static>], parameters: &'a str) -> impl Iterator<Item = &'a Member<'static>> {
    classes.iter().enumerate().flat_map(move |(position, class)| {
        let passes_on_statics = position == 0 || !class.is_interface();
        class.methods.iter().filter(move |method| {
            method.name == "main"
                && method.descriptor.starts_with(parameters)
                && (passes_on_statics || !method.is_static())
        })
    })
}

/// The class, then its superclasses, then its interfaces.
fn load_with_supertypes(name: &str, jdk: &Jdk, class_path: &ClassPath) -> Result<Vec<ClassFile<'static>>> {
    let mut classes = vec![load(name, "the main class", jdk, class_path)?];
    let mut seen = FxHashSet::from_iter([name.to_owned()]);
    let load_supertype = |name: &str| load(name, "the main class's supertype", jdk, class_path);
    while let Some(superclass) = classes[classes.len() - 1].superclass.clone() {
        ensure!(seen.insert(superclass.to_string()), "{superclass} is its own superclass: compile it again");
        classes.push(load_supertype(&superclass)?);
    }
    let mut next = 0;
    while let Some(interfaces) = classes.get(next).map(|class| class.interfaces.clone()) {
        for interface in interfaces.iter().filter(|interface| seen.insert(interface.to_string())) {
            classes.push(load_supertype(interface)?);
        }
        next += 1;
    }
    Ok(classes)
}

fn load(name: &str, role: &str, jdk: &Jdk, class_path: &ClassPath) -> Result<ClassFile<'static>> {
    let subject = format!("{role} {}", name.replace('/', "."));
    let corrupt = |fault: &dyn std::fmt::Display| anyhow!("{subject} is corrupt ({fault}): compile and pack it again");
    let bytes = (jdk.class_file(name).map(Ok).or_else(|| class_path.read(&format!("{name}.class"))))
        .with_context(|| format!("{subject} is not on the class path: check its name, or add the jar that has it"))?
        .map_err(|fault| corrupt(&fault))?;
    let class = ClassFile::parse(bytes).map_err(|error| match error {
        FormatError::UnsupportedVersion { major, .. } if major > MAX_MAJOR_VERSION => {
            let java = JAVA_VERSION + u32::from(major - MAX_MAJOR_VERSION);
            anyhow!("{subject} is too new (version {major}, for Java {java}): compile it with --release {JAVA_VERSION}")
        }
        error => corrupt(&error),
    })?;
    ensure!(
        class.major_version < FIRST_VERSION_WITH_PREVIEWS || class.minor_version == 0 || class.needs_preview(),
        "{subject} uses the preview features of an earlier Java: compile it again with JDK {JAVA_VERSION}"
    );
    ensure!(
        class_path.has_previews || !class.needs_preview(),
        "{subject} uses preview features: build it with --enable-preview"
    );
    ensure!(
        class.name == name,
        "the file of {subject} holds {}: give that name, and the folder above its package as the class path",
        class.name.replace('/', ".")
    );
    Ok(class)
}
