//! Tells what an executable was made from.

use std::path::Path;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::printable;
use crate::executable::Contents;
use crate::report::{describe_size, human_size};

/// What tells JDKs apart in their `release` files.
pub const JDK_KEYS: [&str; 2] = ["IMPLEMENTOR", "JAVA_RUNTIME_VERSION"];

pub fn describe(path: &Path) -> Result<String> {
    let contents = Contents::open(path)?;
    let launch = &contents.application.launch;
    let jdk = JDK_KEYS.map(|key| contents.jdk_release(key).unwrap_or("unknown"));
    let mut rows = vec![
        ("jaot", contents.version().unwrap_or("unknown").to_owned()),
        ("JDK", jdk.join(" ")),
        ("target", contents.processor.to_string()),
        ("main class", launch.main_class.replace('/', ".")),
        ("modules", launch.modules.replace(',', " ")),
        ("C library", if contents.is_static() { "linked statically" } else { "the system's" }.to_owned()),
        ("size", describe_size(&contents)),
    ];
    rows.extend((!launch.main_module.is_empty()).then(|| ("main module", launch.main_module.to_owned())));
    rows.extend(launch.options.iter().map(|&option| ("option", option.to_owned())));
    for (name, bytes) in contents.jars() {
        rows.push(("jar", format!("{name}, {}, SHA-256 {:x}", human_size(bytes.len()), Sha256::digest(bytes))));
    }
    Ok(rows.iter().map(|(label, value)| format!("{label:<11} {}\n", printable(value))).collect())
}
