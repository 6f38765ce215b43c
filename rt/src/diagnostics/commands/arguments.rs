//! What follows a command's name.

use super::Command;
use crate::diagnostics::Outcome;

pub struct Arguments {
    command: &'static Command,
    /// Each with its value, which is `true` if it has none.
    options: Vec<(String, String)>,
    words: Vec<String>,
}

impl Arguments {
    pub fn parse(text: &str, command: &'static Command) -> Outcome<Self> {
        let mut arguments = Self { command, options: Vec::new(), words: Vec::new() };
        for word in words(text, ' ') {
            let (name, value) = word.split_once('=').unwrap_or((&word, "true"));
            if name.starts_with('-') && command.usage.split(' ').any(|known| known == name) {
                arguments.options.push((name.into(), value.into()));
            } else if !name.starts_with('-') && arguments.words.len() < command.usage.matches('<').count() {
                arguments.words.push(word);
            } else {
                return Err(arguments.complain(&format!("Unknown argument '{name}'")));
            }
        }
        Ok(arguments)
    }

    fn complain(&self, fault: &str) -> String {
        format!("{fault}. Syntax: {} {}", self.command.name, self.command.usage)
    }

    pub fn value(&self, option: &str) -> Option<&str> {
        self.options.iter().rfind(|given| given.0 == option).map(|given| given.1.as_str())
    }

    pub fn is_on(&self, option: &str) -> bool {
        self.value(option).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn word(&self, position: usize) -> Outcome<&str> {
        self.words.get(position).map(String::as_str).ok_or_else(|| self.complain("An argument is missing"))
    }
}

/// Quotes of either sort keep a separator in its word.
pub fn words(text: &str, separator: char) -> Vec<String> {
    let (mut words, mut quote) = (vec![String::new()], None);
    for character in text.chars() {
        match (character, quote) {
            ('"' | '\'', None) => quote = Some(character),
            _ if Some(character) == quote => quote = None,
            (_, None) if character == separator => words.push(String::new()),
            _ => words.last_mut().expect("there is one from the start").push(character),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_keep_words_together() {
        assert_eq!(super::words(" -all  '/a b/it\"s' k=\"x y\"", ' '), ["-all", "/a b/it\"s", "k=x y"]);
    }
}
