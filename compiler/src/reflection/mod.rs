//! Guesses at which of the application's classes are used by reflection.
//!
//! A wrong guess costs build time and size, and a missed one costs speed. Neither changes what the program does.

mod computed_names;
mod metadata;
mod resources;
mod survey;

use std::collections::BTreeSet;

use jaot_classfile::{AnnotationValue, Attributes};
use rustc_hash::FxHashMap;
use survey::Survey;

use crate::classes::{Catalog, Class, Linked};
use crate::inputs::ClassPath;

/// A jar with the main class and no more classes than this is compiled whole, so that reflection cannot hide any of it.
const SMALL_JAR: usize = 200;
/// An annotation on more classes than this is a compiler's or a convention's, and singles out nothing.
const MAX_ANNOTATED: usize = 1_000;

/// A class that is probably reflected upon.
#[derive(Clone, Copy)]
pub struct Guess {
    pub class: Class,
    /// The guess holds only if this class is used.
    pub condition: Option<Class>,
}

impl From<Class> for Guess {
    fn from(class: Class) -> Self {
        Self { class, condition: None }
    }
}

pub struct Guesses {
    catalog: &'static Catalog,
    survey: Survey,
    /// The classes that resources name: for each package those in or below its folder, until a class of it is used, and the rest.
    in_packages: FxHashMap<&'static str, Vec<String>>,
    in_resources: Vec<String>,
}

impl Guesses {
    pub fn new(catalog: &'static Catalog) -> Self {
        let classes = class_paths(catalog).into_iter().flat_map(ClassPath::class_names);
        let packages = classes.filter_map(|name| Some((name.rsplit_once('/')?.0, Vec::new())));
        let (mut in_packages, mut in_resources) = (packages.collect::<FxHashMap<_, _>>(), Vec::new());
        for (folder, name) in class_paths(catalog).into_iter().flat_map(resources::class_names) {
            let mut outwards = std::iter::successors(Some(&*folder), |it| Some(it.rsplit_once('/')?.0));
            let package = outwards.find(|it| in_packages.contains_key(it)).and_then(|it| in_packages.get_mut(it));
            package.unwrap_or(&mut in_resources).push(name);
        }
        Self { catalog, survey: Survey::take(class_paths(catalog)), in_packages, in_resources }
    }

    /// What the inputs suggest before any code is read.
    pub fn at_start(&self, main_class: &str) -> Vec<Guess> {
        let (catalog, class_path) = (self.catalog, self.catalog.class_path);
        let mut names: BTreeSet<String> = self.in_resources.iter().cloned().collect();
        names.extend(resources::in_manifest(class_path));
        names.extend(class_path.entry_points.iter().cloned());
        names.extend(own_classes(class_path, main_class).map(String::from));
        let named = names.iter().filter_map(|name| catalog.class(name)).map(Guess::from);
        named.chain(class_paths(catalog).into_iter().flat_map(|it| metadata::guesses(catalog, it))).collect()
    }

    /// A class whose annotations name one that is absent belongs to some optional feature that the program lacks.
    pub fn is_plausible(&self, class: Class) -> bool {
        let values = class.file().attributes.annotation_values(&class.file().pool);
        !values.iter().any(|value| matches!(value, AnnotationValue::Class(name) if self.catalog.class(name).is_none()))
    }

    /// What a class that runs may load by names that it computes, or finds in its package's resources.
    pub fn on_use(&mut self, class: Class) -> Vec<Guess> {
        let listed = self.in_packages.remove(class.file().package()).unwrap_or_default();
        let names = computed_names::candidates(class.file(), &self.survey.unconstructed);
        let names = names.into_iter().chain(listed.iter().map(String::as_str));
        names.filter_map(|name| self.catalog.class(name)).map(Guess::from).collect()
    }

    /// Reflection on a class extends to its superclass, and to the classes that its annotations name.
    pub fn on_reflection(&self, class: Class) -> Vec<Guess> {
        let file = class.file();
        let members = file.fields.iter().chain(&file.methods).map(|member| member.attributes);
        let values =
            members.chain([file.attributes]).flat_map(|it: Attributes<'static>| it.annotation_values(&file.pool));
        let named = values.filter_map(|value| match value {
            AnnotationValue::Annotation(name) | AnnotationValue::Class(name) => self.catalog.class(name),
            AnnotationValue::Text(text) => self.catalog.class(&resources::as_class_name(text)?),
            AnnotationValue::Constant(_) => None,
        });
        named.chain(class.superclass()).filter(|class| !class.is_library()).map(Guess::from).collect()
    }

    /// Code that has the literal of an annotation looks for what carries it: among the classes that the program
    /// constructs, and by scanning the class path for those that nothing does.
    pub fn on_mention(&self, annotation: Class) -> Vec<Guess> {
        let carriers = Some(annotation).filter(|&it| !describes_values(it)).map(|it| self.survey.carriers(it.name()));
        let carriers = carriers.filter(|carriers| carriers.len() <= MAX_ANNOTATED).unwrap_or_default();
        let guess = |class: Class| {
            let is_constructed = self.survey.unconstructed.binary_search(&class.name()).is_err();
            Guess { class, condition: is_constructed.then_some(class) }
        };
        carriers.into_iter().filter_map(|name| self.catalog.class(name)).map(guess).collect()
    }
}

fn class_paths(catalog: &Catalog) -> [&'static ClassPath; 2] {
    [catalog.class_path, catalog.class_path.nested()]
}

/// The application's own classes, as opposed to its libraries': a small main jar, and the class folders within jars.
fn own_classes<'a>(class_path: &'a ClassPath, main_class: &str) -> impl Iterator<Item = &'a str> {
    let main_jar = class_path.code_sources().find(|&(name, _)| name == main_class).map(|(_, jar)| jar);
    let mut own: Vec<_> = class_path.code_sources().filter(|&(_, jar)| Some(jar) == main_jar).collect();
    if own.len() > SMALL_JAR {
        own.clear();
    }
    let nested = class_path.nested();
    own.extend(nested.code_sources().filter(|&(_, jar)| nested.jars()[jar].is_folder()));
    own.into_iter().map(|(name, _)| name)
}

/// Whether it can annotate a parameter or a type, as `@Nullable` can. Such an annotation marks no entry point.
fn describes_values(annotation: Class) -> bool {
    let file = annotation.file();
    let mut values = file.attributes.annotation_values(&file.pool).into_iter();
    values.any(|value| matches!(value, AnnotationValue::Constant("PARAMETER" | "TYPE_USE")))
}
