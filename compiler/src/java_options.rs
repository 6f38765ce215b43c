//! The options that are written as for `java`. They have one dash and long names, which clap cannot express.

use std::ffi::OsString;

use anyhow::{Error, Result, anyhow, ensure};
use jaot_abi::options::JavaOption;

/// Splits a command line into the options for the executable's runtime, checked and in order, and the rest.
pub fn separate(arguments: impl IntoIterator<Item = OsString>) -> Result<(Vec<String>, Vec<OsString>)> {
    let (mut options, mut rest) = (Vec::new(), Vec::new());
    let mut arguments = arguments.into_iter();
    while let Some(mut argument) = arguments.next() {
        if argument.to_str().is_some_and(JavaOption::takes_next) {
            argument.extend(["=".into(), arguments.next().unwrap_or_default()]);
        }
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
    let is_known = JavaOption::parse(argument).map_err(Error::msg)?.is_some();
    ensure!(is_known || !argument.starts_with("-X"), "{argument} is not an option of jaot's: {}", JavaOption::USAGE);
    Ok(is_known)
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
