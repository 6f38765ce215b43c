//! Warnings of what a program asks for that its executable will not have.

use jaot_abi::package::native_libraries;
use jaot_classfile::ClassFile;
use rustc_hash::FxHashSet;

use crate::classes::Linked;
use crate::compile::Program;
use crate::inputs::{Inputs, Jdk};

/// What works in no executable, and how the names of its classes start.
const UNSUPPORTED: &[(&str, &str)] = &[
    ("debugging other programs", "com/sun/jdi/Bootstrap"),
    ("SCTP", "com/sun/nio/sctp/Sctp"),
    ("attaching to other processes", "com/sun/tools/attach/VirtualMachine"),
];

/// The parts of modules with native libraries that do without those.
const PLAIN_JAVA: &[&str] = &["java/awt/geom/", "java/beans/", "javax/security/auth/kerberos/", "org/ietf/jgss/"];

/// Without analysis, any class may run.
pub fn warn(inputs: &Inputs, program: Option<&Program>, is_static: bool) {
    let all = inputs.class_path.class_names().filter(|_| program.is_none());
    let all: Vec<_> = all.filter_map(|name| ClassFile::parse(inputs.class_path.class_file(name)?).ok()).collect();
    let compiled =
        program.iter().flat_map(|it| &it.functions).map(|(method, _)| method.class).filter(|it| !it.is_library());
    let compiled: FxHashSet<_> = compiled.collect();
    let classes: Vec<_> = compiled.into_iter().map(|class| class.file()).chain(all.leak().iter()).collect();
    warnings(inputs, &classes, is_static).iter().for_each(|warning| eprintln!("warning: {warning}"));
}

/// `classes` are those of the application that may run.
fn warnings(inputs: &Inputs, classes: &[&ClassFile], is_static: bool) -> Vec<String> {
    let uses = classes.iter().flat_map(|class| {
        let members = class.pool.entries().filter_map(|(index, _)| class.pool.member(index).ok());
        members.map(|member| (&*class.name, member.class))
    });
    let uses: FxHashSet<_> = uses.collect();
    let first_use = |fits: &dyn Fn(&str) -> bool| {
        let first = uses.iter().filter(|(_, used)| fits(used)).min();
        first.map(|(user, used)| format!("{user} uses {used}").replace('/', ".").escape_debug().to_string())
    };
    let mut warnings: Vec<_> = (UNSUPPORTED.iter())
        .filter_map(|(purpose, start)| Some((first_use(&|name| name.starts_with(start))?, purpose)))
        .map(|(usage, purpose)| format!("{usage}, and jaot's executables do not support {purpose}"))
        .collect();
    if let Some(lack) = lack_of_libraries(&inputs.jdk, is_static)
        && let Some(usage) = first_use(&|name| needs_libraries(&inputs.jdk, name))
    {
        warnings.push(format!("{usage}, which may need the JDK's native libraries: {lack}"));
    }
    for jar in inputs.additions.agents.iter().map(|&(jar, _)| &inputs.class_path.jars()[jar]) {
        let asks = |name| jar.manifest().get(name).is_some_and(|value| value.trim().eq_ignore_ascii_case("true"));
        if asks("Can-Redefine-Classes") || asks("Can-Retransform-Classes") {
            let limit = "in jaot's executables it can transform a class only as that is loaded";
            warnings.push(format!("the agent {} asks to change loaded classes, but {limit}", jar.name()));
        }
    }
    warnings
}

fn lack_of_libraries(jdk: &Jdk, is_static: bool) -> Option<String> {
    if is_static {
        return Some("after --static, none can be loaded".into());
    }
    let cure = || format!("to carry them, name a JDK for {} with --target-jdk", jdk.target);
    (!jdk.has_libraries_for_target()).then(cure)
}

fn needs_libraries(jdk: &Jdk, class: &str) -> bool {
    jdk.module_of_class(class).is_some_and(|module| !native_libraries::of_module(module).is_empty())
        && !PLAIN_JAVA.iter().any(|start| class.starts_with(start))
}
