use std::fmt;

pub type Result<T> = std::result::Result<T, FormatError>;

/// Why some bytes are not a class file that JDK 25 accepts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FormatError {
    Truncated,
    BadMagic(u32),
    UnsupportedVersion { major: u16, minor: u16 },
    BadConstant { index: u16, expected: &'static str },
    Malformed(String),
}

impl FormatError {
    pub fn malformed(reason: impl Into<String>) -> Self {
        Self::Malformed(reason.into())
    }

    /// Names the instruction at fault.
    pub(crate) fn at(self, bci: u16) -> Self {
        Self::Malformed(format!("{self} at {bci}"))
    }
}

pub(crate) fn require(holds: bool, reason: impl fmt::Display) -> Result<()> {
    if holds { Ok(()) } else { Err(FormatError::Malformed(reason.to_string())) }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Truncated => write!(f, "truncated class file"),
            Self::BadMagic(magic) => write!(f, "incompatible magic value {magic:#010x}"),
            Self::UnsupportedVersion { major, minor } => write!(f, "unsupported class file version {major}.{minor}"),
            Self::BadConstant { index, expected } => write!(f, "constant #{index} is not {expected}"),
            Self::Malformed(reason) => f.write_str(reason),
        }
    }
}

impl std::error::Error for FormatError {}
