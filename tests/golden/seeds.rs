//! Measures the [seeds](jaot::reachability::seeds): the JDK's methods that run although no bytecode calls them.
//!
//! Each program runs interpreted, and the runtime lists the methods that ran. One that none of the others names was
//! called by the runtime, through a method handle or by reflection, which analysis cannot see.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::sync::LazyLock;

use jaot::classes::{Catalog, Class, Linked, Method};
use jaot::inputs::{ClassPath, Jdk};
use jaot::reachability::seeds::{ALL_STATIC, may_be_seed};
use jaot_abi::linking::resolve_method;
use jaot_classfile::{Access, Instruction, MemberRef};

use crate::program::Program;
use crate::support::{jdk, repository};
use crate::{compare, jars, run_interpreted};

const FILE: &str = "compiler/src/reachability/seeds.txt";
const REPORT_HEADING: &str = "       calls   back edges  interpreted method\n";

/// A method that any code may call is a seed only if this many programs needed it. One may have chosen it as a subject.
const MIN_PROGRAMS_FOR_API: usize = 2;
/// The JDK searches an internal class with this many static seeds by name, for whichever shape of call it needs.
const MIN_TO_TAKE_ALL: usize = 4;

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find(Some(jdk::home())).expect("it is a JDK 25"));

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seed {
    Instance,
    /// By its name.
    Method(&'static str, Reach),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Api,
    StaticOfInternalClass,
    Other,
}

pub fn record(programs: &[Program]) {
    let mut programs_needing = BTreeMap::<&str, BTreeMap<Seed, usize>>::new();
    for (class, seed) in programs.iter().flat_map(seeds_of) {
        *programs_needing.entry(class).or_default().entry(seed).or_default() += 1;
    }
    let mut lines = BTreeSet::new();
    for (class, seeds) in programs_needing {
        let statics = seeds.keys().filter(|seed| matches!(seed, Seed::Method(_, Reach::StaticOfInternalClass))).count();
        lines.extend(seeds.into_iter().filter_map(|(seed, programs)| match seed {
            Seed::Instance => Some(format!("{class}\n")),
            Seed::Method(_, Reach::Api) if programs < MIN_PROGRAMS_FOR_API => None,
            Seed::Method(_, Reach::StaticOfInternalClass) if statics >= MIN_TO_TAKE_ALL => {
                Some(format!("{class}.{ALL_STATIC}\n"))
            }
            Seed::Method(name, _) => Some(format!("{class}.{name}\n")),
        }));
    }
    fs::write(repository().join(FILE), String::from_iter(lines)).expect("the repository is writable");
}

fn seeds_of(program: &Program) -> BTreeSet<(&'static str, Seed)> {
    let class_path = ClassPath::open(&[jars::path(program)], Default::default()).expect("the jar has been built");
    let catalog = Catalog::new(&JDK, Box::leak(Box::new(class_path)));
    let ran = methods_that_ran(program, catalog);

    let named: HashSet<_> = ran.iter().flat_map(|&method| callees(catalog, method)).map(call_key).collect();
    let unseen = ran.iter().copied().filter(|&method| !named.contains(&call_key(method)) && !is_not_worth_code(method));
    let called = unseen.map(first_declaration).map(|it| (it.class, Seed::Method(&it.info().name, reach(it))));
    // The runtime makes some objects without a constructor.
    let constructed: HashSet<_> = ran.iter().filter(|it| it.info().name == "<init>").map(|it| it.class).collect();
    let is_unconstructed = |class: &Class| class.is_instantiable() && !constructed.contains(class);
    let receivers = ran.iter().filter(|method| !method.info().is_static()).map(|method| method.class);
    let seeds = called.chain(receivers.filter(is_unconstructed).map(|class| (class, Seed::Instance)));
    seeds.filter(|&(class, _)| may_be_seed(&JDK, class)).map(|(class, seed)| (class.name(), seed)).collect()
}

fn is_api(class: Class) -> bool {
    class.file().access.contains(Access::PUBLIC) && JDK.is_exported(class.file().package())
}

fn reach(method: Method) -> Reach {
    match is_api(method.class) {
        true if method.is(Access::PUBLIC | Access::PROTECTED) => Reach::Api,
        false if method.info().is_static() => Reach::StaticOfInternalClass,
        _ => Reach::Other,
    }
}

/// What runs once: initialisers, the lists of enums' constants, and the providers, charsets and locale data that the JDK
/// makes by name. Also what only serialisation calls, which most programs do not use.
fn is_not_worth_code(method: Method) -> bool {
    match (&*method.info().name, &*method.info().descriptor) {
        ("<clinit>" | "readObject" | "readResolve" | "writeObject" | "writeReplace", _) => true,
        ("values", _) => method.class.file().access.contains(Access::ENUM),
        ("<init>", "()V") => !is_api(method.class),
        _ => false,
    }
}

/// Native ones are left out, and so are those of classes that the program made as it ran.
fn methods_that_ran(program: &Program, catalog: &Catalog) -> Vec<Method> {
    let mut outcome = run_interpreted(program, "-XX:+ReportInterpreted");
    let report = outcome.stderr.split_off(outcome.stderr.find(REPORT_HEADING).unwrap_or(outcome.stderr.len()));
    compare(program, &outcome);
    let method = |row: &str| {
        let (class, method) = row.split_whitespace().nth(2)?.split_once('.')?;
        let (name, descriptor) = method.split_at(method.find('(')?);
        catalog.class(class)?.declared_method(name, descriptor)
    };
    report.lines().filter(|row| !row.ends_with("(native)")).filter_map(method).collect()
}

/// What a method calls, or makes lambdas of.
fn callees(catalog: &Catalog, method: Method) -> Vec<Method> {
    let (file, mut references) = (method.class.file(), Vec::new());
    for (_, instruction) in method.info().code.iter().flat_map(|code| code.instructions()).map_while(Result::ok) {
        match instruction {
            Instruction::Invoke(_, index) => references.extend(file.pool.member(index)),
            Instruction::InvokeDynamic(index) => {
                let bootstrap = file.pool.dynamic(index).map(|it| &file.bootstrap_methods[usize::from(it.bootstrap)]);
                let arguments = bootstrap.into_iter().flat_map(|bootstrap| &bootstrap.arguments);
                references.extend(arguments.flat_map(|&it| file.pool.method_handle(it)).map(|(_, member)| member));
            }
            _ => {}
        }
    }
    let resolve = |it: MemberRef| resolve_method(catalog.class(it.class)?, it.name, it.descriptor);
    references.into_iter().filter_map(resolve).collect()
}

/// Equal for a method that a call names and for any that the call may run.
fn call_key(method: Method) -> (Option<Class>, &'static str, &'static str) {
    ((!method.is_virtual()).then_some(method.class), &method.info().name, &method.info().descriptor)
}

/// What called a virtual method may as well call any other that overrides the same one.
fn first_declaration(method: Method) -> Method {
    let supertypes = method.class.supertypes().filter(|_| method.is_virtual());
    let declarations = supertypes.filter_map(|it| it.declared_method(&method.info().name, &method.info().descriptor));
    declarations.filter(|it| it.is_virtual()).last().unwrap_or(method)
}
