//! Finds the class and the methods that a name on the command line stands for.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, ensure};
use jaot_classfile::{ClassFile, Member};

use super::printable;
use crate::inputs::{ClassPath, Jdk};

const MAX_SUGGESTIONS: usize = 5;

pub struct Target<'n> {
    pub class: ClassFile<'static>,
    /// `None` when the whole class is meant.
    pub method: Option<&'n str>,
    /// The start of the descriptor: empty if every overload is meant, and perhaps without the result.
    descriptor: &'n str,
}

impl<'n> Target<'n> {
    pub fn find(name: &'n str, jdk: &Jdk, class_path: &ClassPath) -> Result<Self> {
        let (path, descriptor) = name.split_at(name.find('(').unwrap_or(name.len()));
        let as_class = descriptor.is_empty().then_some((path, None));
        let as_method = path.rsplit_once('.').map(|(class, method)| (class, Some(method)));
        let readings = || as_class.into_iter().chain(as_method);
        let found = readings().find_map(|(class, method)| {
            let bytes = internal_names(class)
                .find_map(|name| jdk.class_file(&name).or_else(|| class_path.class_file(&name)))?;
            Some((class, bytes, method))
        });
        let Some((class, bytes, method)) = found else {
            let known = class_path.class_names().map(String::from).chain(jdk.class_names());
            return Err(no_such_class(name, readings().map(|(class, _)| class).collect(), known));
        };
        let class = ClassFile::parse(bytes).with_context(|| format!("the class {class} cannot be read"))?;
        let target = Self { class, method, descriptor };
        ensure!(method.is_none() || target.methods().next().is_some(), target.no_such_method());
        Ok(target)
    }

    pub fn methods(&self) -> impl Iterator<Item = &Member<'static>> {
        self.class.methods.iter().filter(|method| {
            self.method.is_none_or(|name| method.name == name) && method.descriptor.starts_with(self.descriptor)
        })
    }

    fn no_such_method(&self) -> String {
        let (methods, name) = (&self.class.methods, self.method.unwrap_or_default());
        let overloads = methods.iter().filter(|method| method.name == name);
        let mut choices: BTreeSet<_> = overloads.map(|method| format!("{name}{}", method.descriptor)).collect();
        if choices.is_empty() {
            choices = methods.iter().map(|method| method.name.to_string()).collect();
        }
        let choices = if choices.is_empty() { "none".to_owned() } else { Vec::from_iter(choices).join(", ") };
        let class = self.class.name.replace('/', ".");
        printable(&format!("{class} declares no method {name}{}; it declares {choices}", self.descriptor))
    }
}

/// `java.util.Map.Entry` may be `java/util/Map/Entry`, `java/util/Map$Entry` and so on.
fn internal_names(class: &str) -> impl Iterator<Item = String> {
    std::iter::successors(Some(class.replace('.', "/")), |name| {
        name.rsplit_once('/').map(|(outer, inner)| format!("{outer}${inner}"))
    })
}

fn no_such_class(name: &str, readings: Vec<&str>, known: impl Iterator<Item = String>) -> anyhow::Error {
    let simple_name = |class: &str| class.rsplit(['.', '/', '$']).next().unwrap_or_default().to_lowercase();
    let wanted: Vec<_> = readings.into_iter().map(simple_name).collect();
    let similar = known.filter(|class| wanted.contains(&simple_name(class))).take(MAX_SUGGESTIONS);
    let similar: Vec<_> = similar.map(|class| printable(&class.replace('/', "."))).collect();
    if similar.is_empty() {
        anyhow!("no class is found for {name}: give its full name, and a jar or --class-path unless it is in the JDK")
    } else {
        anyhow!("no class is found for {name}: did you mean {}?", similar.join(" or "))
    }
}
