//! The options of an executable, written as for `java`. The build checks them and the runtime obeys them.

use std::num::NonZeroUsize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JavaOption<'a> {
    Property {
        key: &'a str,
        value: &'a str,
    },
    MaxHeapSize(NonZeroUsize),
    StackSize(NonZeroUsize),
    /// The target is a class, or a package followed by `...`; without one it is every class outside the boot loader.
    Assertions {
        target: Option<&'a str>,
        are_enabled: bool,
    },
    SystemAssertions {
        are_enabled: bool,
    },
    CollectEvery(NonZeroUsize),
    VerifyHeap,
    ReportInterpreted,
}

impl<'a> JavaOption<'a> {
    /// The cure for an unknown option.
    pub const USAGE: &'static str = "use -Xmx<size>, -Xss<size>, -ea, -da, -esa, -dsa, -D<key>=<value>, \
                                     -XX:CollectEvery=<size>, -XX:+VerifyHeap or -XX:+ReportInterpreted";

    /// `None` if the argument is not one of these options; an error if it is one, but malformed.
    pub fn parse(argument: &'a str) -> Result<Option<Self>, String> {
        let size =
            |text| parse_size(text).ok_or_else(|| format!("{argument} needs a size such as 4096, 512k, 64m or 2g"));
        let (flag, target) = argument.split_once(':').map_or((argument, None), |(flag, target)| (flag, Some(target)));
        let option = if let Some(property) = argument.strip_prefix("-D") {
            match property.split_once('=').unwrap_or((property, "")) {
                ("", _) => return Err(format!("{argument} names no property: write -D<key>=<value>")),
                (key, value) => Self::Property { key, value },
            }
        } else if let Some(text) = argument.strip_prefix("-Xmx") {
            Self::MaxHeapSize(size(text)?)
        } else if let Some(text) = argument.strip_prefix("-Xss") {
            Self::StackSize(size(text)?)
        } else if let Some(text) = argument.strip_prefix("-XX:CollectEvery=") {
            Self::CollectEvery(size(text)?)
        } else {
            match (flag, target) {
                ("-ea" | "-enableassertions", _) => Self::Assertions { target, are_enabled: true },
                ("-da" | "-disableassertions", _) => Self::Assertions { target, are_enabled: false },
                ("-esa" | "-enablesystemassertions", None) => Self::SystemAssertions { are_enabled: true },
                ("-dsa" | "-disablesystemassertions", None) => Self::SystemAssertions { are_enabled: false },
                ("-XX", Some("+VerifyHeap")) => Self::VerifyHeap,
                ("-XX", Some("+ReportInterpreted")) => Self::ReportInterpreted,
                _ => return Ok(None),
            }
        };
        Ok(Some(option))
    }
}

fn parse_size(text: &str) -> Option<NonZeroUsize> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let power = ["", "k", "m", "g", "t"].iter().position(|name| name.eq_ignore_ascii_case(unit))?;
    NonZeroUsize::new(digits.parse::<usize>().ok()?.checked_mul(1 << (10 * power))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sizes_properties_and_targets() {
        let parse = |argument| JavaOption::parse(argument).unwrap();
        assert_eq!(parse("-Xmx3G"), NonZeroUsize::new(3 << 30).map(JavaOption::MaxHeapSize));
        assert_eq!(parse("-Xss4096"), NonZeroUsize::new(4096).map(JavaOption::StackSize));
        assert_eq!(parse("-Dk=a=b:c"), Some(JavaOption::Property { key: "k", value: "a=b:c" }));
        assert_eq!(parse("-da:p..."), Some(JavaOption::Assertions { target: Some("p..."), are_enabled: false }));
        assert_eq!(parse("-eager"), None);
    }
}
