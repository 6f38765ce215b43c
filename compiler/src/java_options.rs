//! The options that are written as for `java`. They have one dash and long names, which clap cannot express.

use std::ffi::OsString;

use anyhow::{Result, anyhow, bail, ensure};

const ASSERTIONS: &[&str] = &["-ea", "-da", "-enableassertions", "-disableassertions"];
const SYSTEM_ASSERTIONS: &[&str] = &["-esa", "-dsa", "-enablesystemassertions", "-disablesystemassertions"];

/// Splits a command line into the options for the executable's runtime, checked and in order, and the rest.
pub fn separate(arguments: impl IntoIterator<Item = OsString>) -> Result<(Vec<String>, Vec<OsString>)> {
    let (mut options, mut rest) = (Vec::new(), Vec::new());
    let mut arguments = arguments.into_iter();
    for argument in arguments.by_ref() {
        if argument == "-cp" || argument == "-classpath" {
            rest.push("--class-path".into());
        } else if is_java_option(&argument.to_string_lossy())? {
            options.push(argument.into_string().map_err(|option| anyhow!("{option:?} is not UTF-8: convert it"))?);
        } else {
            rest.push(argument);
        }
        if rest.last().is_some_and(|last| last == "--") {
            break;
        }
    }
    rest.extend(arguments);
    Ok((options, rest))
}

fn is_java_option(argument: &str) -> Result<bool> {
    if let Some(size) = argument.strip_prefix("-Xmx").or(argument.strip_prefix("-Xss")) {
        let hint = "give a number of bytes above zero, with k, m or g if you like, as in -Xmx512m";
        ensure!(parse_size(size).is_some_and(|size| size > 0), "{argument} has no valid size: {hint}");
    } else if let Some(property) = argument.strip_prefix("-D") {
        ensure!(!property.is_empty() && !property.starts_with('='), "{argument} names no property: write -Dkey=value");
    } else if argument.starts_with("-X") {
        bail!("{argument} is not an option that jaot has: of the -X options, use only -Xmx and -Xss");
    } else {
        let name = argument.split_once(':').map_or(argument, |(name, _scope)| name);
        return Ok(ASSERTIONS.contains(&name) || SYSTEM_ASSERTIONS.contains(&argument));
    }
    Ok(true)
}

fn parse_size(text: &str) -> Option<u64> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let power = ["", "k", "m", "g", "t"].iter().position(|name| name.eq_ignore_ascii_case(unit))?;
    digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn separate_words(line: &str) -> Result<(Vec<String>, Vec<OsString>)> {
        separate(line.split(' ').map(OsString::from))
    }

    #[test]
    fn java_options_keep_their_order() {
        let (options, rest) = separate_words("build -ea -cp a -Dk=v -da:p... -o b -Xmx1G -- -Dx.jar").unwrap();
        assert_eq!(options, ["-ea", "-Dk=v", "-da:p...", "-Xmx1G"]);
        assert_eq!(rest, ["build", "--class-path", "a", "-o", "b", "--", "-Dx.jar"]);
    }

    #[test]
    fn malformed_options_are_refused() {
        for option in ["-Xmx", "-Xmx1gb", "-Xss-1", "-Xmx0", "-Xmx99999999999t", "-D", "-D=v", "-Xint"] {
            assert!(separate_words(option).unwrap_err().to_string().starts_with(option));
        }
    }
}
