//! What a closed world leaves to the interpreter, for the sake of size.
//!
//! The core of `java.base` reaches all of itself, so every program would have code for formatting, method handles and
//! more. Here such a *facility* gets code only if the application uses it, and what the JDK does only on errors gets
//! none. Analysis follows both once the rest is compiled, since their classes must still be carried.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::dependencies::Dependency;
use crate::classes::Method;

struct Facility {
    /// How the names of its classes start.
    prefixes: &'static [&'static str],
    /// How the names start of other classes that are built on it.
    users: &'static [&'static str],
    /// How the names start of other classes' methods that lead straight into it.
    gateways: &'static [&'static str],
}

#[rustfmt::skip]
const FACILITIES: &[Facility] = &[
    Facility {
        prefixes: &[
            "java/lang/classfile/", "java/lang/constant/", "java/lang/invoke/", "jdk/internal/classfile/",
            "jdk/internal/constant/", "sun/invoke/",
        ],
        users: &["java/lang/reflect/Proxy", "java/lang/runtime/"],
        gateways: &["getAnnotation", "getDeclaredAnnotation", "isAnnotationPresent"],
    },
    Facility {
        prefixes: &["java/text/", "java/time/", "java/util/Formatter", "java/util/ResourceBundle", "sun/util/"],
        users: &["java/util/Currency", "java/util/Date", "java/util/Locale", "java/util/Scanner", "java/util/TimeZone"],
        gateways: &["format", "printf"],
    },
    Facility { prefixes: &["java/math/"], users: &["java/text/", "java/time/", "java/util/Scanner"], gateways: &[] },
    Facility {
        prefixes: &["java/util/regex/"],
        users: &["java/time/", "java/util/Scanner"],
        gateways: &["getPathMatcher", "matches", "newDirectoryStream", "replaceAll", "replaceFirst", "split"],
    },
    Facility { prefixes: &["java/util/stream/"], users: &[], gateways: &["indent", "stripIndent"] },
    Facility {
        prefixes: &[
            "java/util/jar/", "java/util/zip/", "jdk/internal/jimage/", "jdk/internal/jrtfs/", "jdk/internal/module/",
            "sun/net/www/",
        ],
        users: &["java/lang/ClassLoader", "java/net/URL", "java/util/ResourceBundle", "java/util/ServiceLoader"],
        gateways: &["forName", "getResource"],
    },
];

pub struct Deferral {
    /// The methods that every run starts with, which are never held back.
    start_up: FxHashSet<Method>,
    /// The methods that have been reached in each facility that is not in use, by its index.
    held: IndexMap<usize, Vec<Method>, FxBuildHasher>,
    rare: Vec<(Method, Dependency)>,
}

impl Deferral {
    pub fn new(start_up: FxHashSet<Method>) -> Self {
        Self { start_up, held: (0..FACILITIES.len()).map(|index| (index, Vec::new())).collect(), rare: Vec::new() }
    }

    pub fn hold_rare(&mut self, cause: Method, dependencies: Vec<Dependency>) {
        self.rare.extend(dependencies.into_iter().map(|dependency| (cause, dependency)));
    }

    /// Takes a method that has just been reached, if it is to wait.
    pub fn holds(&mut self, method: Method) -> bool {
        let mut facilities = self.held.iter_mut().filter(|_| !self.start_up.contains(&method));
        let own = facilities.find(|(index, _)| starts_with_any(method.class.name(), FACILITIES[**index].prefixes));
        own.map(|(_, methods)| methods.push(method)).is_some()
    }

    /// Gives up the methods of the facilities that the application uses through this dependency.
    pub fn release_for(&mut self, dependency: Dependency) -> Vec<Method> {
        let (class, method) = match dependency {
            Dependency::Call(method) | Dependency::Select(method) => (method.class.key(), method.name),
            other => (other.class(), ""),
        };
        let is_used = |&index: &usize, _: &mut _| {
            let Facility { prefixes, users, gateways } = FACILITIES[index];
            starts_with_any(class, prefixes)
                || starts_with_any(class, users)
                || class.starts_with("java/") && starts_with_any(method, gateways)
        };
        self.held.extract_if(.., is_used).flat_map(|(_, methods)| methods).collect()
    }

    pub fn finish(self) -> (Vec<(Method, Dependency)>, Vec<Method>) {
        (self.rare, self.held.into_values().flatten().collect())
    }
}

fn starts_with_any(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| name.starts_with(start))
}
