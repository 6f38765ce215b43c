//! Classes that are loaded by a name with a constant part, as in `Class.forName("app.drivers." + kind + "Driver")`.

use jaot_classfile::{ClassFile, Constant};

/// A shorter part fits too many names by chance.
const MIN_PART_LENGTH: usize = 4;
/// A part that fits more classes than this is too common to mean them.
const MAX_MATCHES: usize = 100;

/// If `file` loads classes by name, those of `classes` whose names start or end as one of its strings does.
pub fn candidates<'a>(file: &ClassFile, classes: &[&'a str]) -> Vec<&'a str> {
    let pool = &file.pool;
    let is_loader_call = |(_, constant)| match constant {
        Constant::NameAndType { name, descriptor } => {
            matches!(pool.utf8(name), Ok("forName" | "loadClass"))
                && pool.utf8(descriptor).is_ok_and(|it| it.ends_with(")Ljava/lang/Class;"))
        }
        _ => false,
    };
    if !pool.entries().any(is_loader_call) {
        return Vec::new();
    }
    let strings = pool.entries().filter_map(|(_, constant)| match constant {
        Constant::String { text } => pool.utf8(text).ok(),
        _ => None,
    });
    let patterns = strings.filter_map(Pattern::of).map(|pattern| pattern.near(&file.name));
    let matches = patterns.map(|it| classes.iter().copied().filter(|name| it.fits(name)).collect::<Vec<_>>());
    matches.filter(|names| names.len() <= MAX_MATCHES).flatten().collect()
}

/// The constant parts of a name, in internal form. Either may be empty.
#[derive(Debug, PartialEq)]
struct Pattern {
    start: String,
    end: String,
}

impl Pattern {
    /// Reads a concatenation's recipe, a format, or a plain string, which is a start if it has a package in it.
    fn of(text: &str) -> Option<Self> {
        let text = text.replace("%s", "\u{1}").replace('.', "/");
        let (start, end) = match (text.split_once('\u{1}'), text.rsplit_once('\u{1}')) {
            (Some((start, _)), Some((_, end))) => (start, end),
            _ if text.trim_start_matches('/').contains('/') => (&*text, ""),
            _ => ("", &*text),
        };
        let is_name = |part: &str| part.chars().all(|c| c.is_alphanumeric() || "/_$".contains(c));
        let is_telling = start.len() + end.len() >= MIN_PART_LENGTH && is_name(start) && is_name(end);
        is_telling.then(|| Self { start: start.into(), end: end.into() })
    }

    /// A plain word such as `Handler` ends names in every library, so it counts only in the one that `class` is from.
    fn near(self, class: &str) -> Self {
        let is_word = self.start.is_empty() && self.end.chars().all(char::is_alphanumeric);
        let library = class.match_indices('/').take(2).last().map_or("", |(end, _)| &class[..=end]);
        if is_word { Self { start: library.into(), ..self } } else { self }
    }

    /// A start alone stands for the top-level classes of one package.
    fn fits(&self, name: &str) -> bool {
        let middle = name.strip_prefix(&self.start).and_then(|rest| rest.strip_suffix(&self.end));
        middle.is_some_and(|it| {
            !it.is_empty() && (self.start.is_empty() || !self.end.is_empty() || !it.contains(['/', '$']))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constant_parts_narrow_the_names() {
        let names = ["a/db/Oracle", "a/db/Oracle$1", "a/db/x/Driver", "a/db/SqlDriver", "b/core_init"];
        let fitting = |text| names.into_iter().filter(|name| Pattern::of(text).unwrap().fits(name)).collect::<Vec<_>>();
        assert_eq!(fitting("a.db."), ["a/db/Oracle", "a/db/SqlDriver"]);
        assert_eq!(fitting("a.db.\u{1}Driver"), ["a/db/x/Driver", "a/db/SqlDriver"]);
        assert_eq!(fitting("a.db.%s.Driver"), ["a/db/x/Driver"]);
        assert_eq!(fitting("_init"), ["b/core_init"]);
        assert_eq!(Pattern::of("Driver").unwrap().near("a/db/x/Loader").start, "a/db/");
        assert_eq!(Pattern::of("_init").unwrap().near("a/db/x/Loader").start, "");
        assert_eq!(["it", "no such class: \u{1}"].map(Pattern::of), [None, None]);
    }
}
