//! Finding and calling `main` (JLS 12.1.4).

use jaot_abi::linking::{self, Class as _};
use jaot_classfile::Access;

use super::agents;
use crate::class::throw::summarize;
use crate::class::{Class, JavaString, Loader, Method, MethodExt};
use crate::object::{ObjectArray, Value};
use crate::program::options::command_line::{self, Target};
use crate::program::{embedded, run};
use crate::{Env, Result, class, field, method};

const HELPER: &str = "sun/launcher/LauncherHelper";

/// The main class and the method to run, or else says why there is none.
pub fn find(env: &Env) -> Option<(Class, Method)> {
    let class = command_line::get().map_or_else(|| load_own(env), |given| load_target(env, &given.target))?;
    let find = |descriptor| linking::resolve_method(class, "main", descriptor).filter(|it| !it.is(Access::PRIVATE));
    let Some(main) = find("([Ljava/lang/String;)V").or_else(|| find("()V")) else {
        eprintln!("Error: Main method not found in class {class}, please define the main method as:");
        eprintln!("   public static void main(String[] args)");
        return None;
    };
    if !main.is(Access::STATIC) && (class.is_abstract() || constructor(class).is_none()) {
        eprintln!("Error: no non-private zero argument constructor found in class {class}");
        return None;
    }
    Some((class, main))
}

fn load_own(env: &Env) -> Option<Class> {
    let name = embedded::launch().main_class;
    let report = |fault: &str, thrown| {
        let (name, cause) = (name.replace('/', "."), summarize(env.catch(thrown)));
        eprintln!("Error: {fault} main class {name}\nCaused by: {cause}");
    };
    let class = system_loader(env).and_then(|loader| loader.load(env, name));
    let class = class.map_err(|thrown| report("Could not find or load", thrown)).ok()?;
    class.link(env).map_err(|thrown| report("Unable to initialize", thrown)).ok()?;
    Some(class)
}

/// The JDK's own helper does it, and ends the process if it cannot.
fn load_target(env: &Env, target: &Target) -> Option<Class> {
    let (mode, name) = match target {
        Target::Class(name) => (1, name),
        Target::Jar(path) => (2, path),
        Target::Module(name) => (3, name),
        Target::Nothing => return None,
    };
    let load = method!(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;");
    load.call(env, (true, mode, &**name)).map_err(|thrown| eprintln!("Error: {}", summarize(env.catch(thrown)))).ok()
}

/// Does what the build has read in the main jar's manifest.
pub fn prepare_own(env: &Env) -> Result<()> {
    let launch = embedded::launch();
    if launch.has_launcher_agent {
        agents::start_for_launcher(env, launch.class_path[0], true)?;
    }
    for (packages, is_open) in [(launch.add_exports, false), (launch.add_opens, true)] {
        if !packages.is_empty() {
            method!(HELPER, "addExportsOrOpens", "(Ljava/lang/String;Z)V").call::<()>(env, (packages, is_open))?;
        }
    }
    if launch.enable_native_access {
        method!("jdk/internal/module/Modules", "addEnableNativeAccessToAllUnnamed", "()V").call::<()>(env, ())?;
    }
    Ok(())
}

/// The application class loader, unless `java.system.class.loader` has named another.
fn system_loader(env: &Env) -> Result<Loader> {
    field!("java/lang/ClassLoader", "scl").get_static(env).map(Loader::of)
}

fn constructor(class: Class) -> Option<Method> {
    class.declared_method("<init>", "()V").filter(|constructor| !constructor.is(Access::PRIVATE))
}

pub fn call(env: &Env, class: Class, main: Method) -> Result<()> {
    class.initialize(env)?;
    let mut values = Vec::new();
    if let Some(constructor) = constructor(class).filter(|_| !main.is(Access::STATIC)) {
        values.push(Value::Reference(Some(env.new_object(class)?)));
        constructor.invoke(env, &values)?;
    }
    if main.info().descriptor != "()V" {
        let strings = run::arguments().into_iter().map(|argument| JavaString::from_utf8(env, argument));
        values.push(Value::Reference(Some(*ObjectArray::collect(env, class!("java/lang/String"), strings)?)));
    }
    main.invoke_virtual(env, &values).and_then(|_| env.check_memory_fault())
}
