//! The options that are written as for `java`. They have one dash and long names, which clap cannot express.

use std::ffi::OsString;

use anyhow::{Error, Result, anyhow, bail, ensure};
use jaot_abi::options::JavaOption;

/// Splits a command line into the options for the executable's runtime, checked and in order, and the rest.
pub fn separate(arguments: impl IntoIterator<Item = OsString>) -> Result<(Vec<String>, Vec<OsString>)> {
    let (mut options, mut rest) = (Vec::new(), Vec::new());
    let mut arguments = arguments.into_iter();
    while let Some(mut argument) = arguments.next() {
        if argument.to_str().is_some_and(|flag| JavaOption::takes_next(flag) && !names_modules(flag)) {
            argument.extend(["=".into(), arguments.next().unwrap_or_default()]);
        }
        if argument == "-cp" || argument == "-classpath" {
            rest.push("--class-path".into());
        } else if is_java_option(&argument.to_string_lossy()) {
            options.push(argument.into_string().map_err(|option| anyhow!("{option:?} is not UTF-8: convert it"))?);
        } else {
            rest.push(argument);
        }
        if rest.last().is_some_and(|last| last == "--") {
            break;
        }
    }
    rest.extend(arguments);
    let ignores_unknown = JavaOption::ignores_unknown(options.iter().map(String::as_str));
    options.iter().try_for_each(|option| check(option, ignores_unknown))?;
    Ok((options, rest))
}

fn is_java_option(argument: &str) -> bool {
    !names_modules(argument) && (argument.starts_with("-X") || JavaOption::parse(argument) != Ok(None))
}

/// Those are inputs, as the class path is.
fn names_modules(argument: &str) -> bool {
    matches!(argument.split('=').next(), Some("--module-path" | "--patch-module" | "--upgrade-module-path"))
}

fn check(argument: &str, ignores_unknown: bool) -> Result<()> {
    let option = JavaOption::parse(argument).map_err(Error::msg)?;
    ensure!(option.is_some() || ignores_unknown, "{argument} is not an option of jaot's: {}", JavaOption::USAGE);
    if let Some(JavaOption::Property { key: "", .. }) = option {
        bail!("{argument} names no property: write -D<key>=<value>");
    }
    match option.and_then(|option| option.lack(argument)) {
        Some(lack) if lack.adds_code => bail!("{}, so leave it out", lack.describe(argument)),
        Some(lack) => eprintln!("warning: {}", lack.describe(argument)),
        None => {}
    }
    Ok(())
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
    fn hotspots_options_are_accepted_unless_misspelt() {
        assert_eq!(separate_words("-server -Xms1g -XX:+UseG1GC -XX:MaxMetaspaceSize=80m").unwrap().0.len(), 4);
        assert!(separate_words("-XX:+UseG2GC").is_err());
        assert!(separate_words("-XX:+UseG2GC -XX:+IgnoreUnrecognizedVMOptions").is_ok());
    }

    #[test]
    fn malformed_options_are_refused() {
        for option in ["-Xmx", "-Xmx1gb", "-Xss-1", "-Xmx0", "-Xmx99999999999t", "-D", "-D=v", "-Xnt", "-agentlib:a"] {
            assert!(separate_words(option).unwrap_err().to_string().starts_with(option));
        }
    }
}
