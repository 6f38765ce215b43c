//! The two ways in which `java` divides a text into arguments.

/// C's `isspace`.
fn is_space(character: char) -> bool {
    character.is_ascii_whitespace() || character == '\x0b'
}

/// As in an environment variable: at white space, except within single or double quotes, which are dropped.
pub fn of_variable(text: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in text.chars() {
        if quote.is_none() && is_space(character) {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (quote, character) {
            (Some(open), _) if character == open => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            _ => word.push(character),
        }
    }
    words.extend(word);
    quote.map_or(Ok(words), |open| Err(format!("a {open} is not closed")))
}

/// As in a file named with `@`. That also has comments and, within quotes, escapes; a line's end closes a quote.
pub fn of_argument_file(text: &str) -> Vec<String> {
    let is_line_end = |character: &char| matches!(character, '\n' | '\r');
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut rest = text.chars().peekable();
    while let Some(character) = rest.next() {
        if is_line_end(&character) || quote.is_none() && character.is_ascii_whitespace() {
            words.extend(word.take());
            quote = None;
            continue;
        }
        if quote.is_none() && character == '#' {
            // A word that runs into a comment is lost with it.
            word = None;
            rest.find(is_line_end);
            continue;
        }
        let word = word.get_or_insert_default();
        match (quote, character) {
            (Some(open), _) if character == open => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (Some(_), '\\') => match rest.next() {
                Some('\n' | '\r') => while rest.next_if(char::is_ascii_whitespace).is_some() {},
                Some('f') => word.push('\x0c'),
                Some('n') => word.push('\n'),
                Some('r') => word.push('\r'),
                Some('t') => word.push('\t'),
                other => word.extend(other),
            },
            _ => word.push(character),
        }
    }
    words.extend(word.filter(|word| !word.is_empty()));
    words
}
