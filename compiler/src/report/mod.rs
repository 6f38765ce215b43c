//! What a build tells of the executable that it has made: a summary, and a page that shows where its size comes from.

mod sizes;

use std::path::Path;

use anyhow::Result;
use indicatif::HumanCount;

use crate::executable::Contents;
use crate::profile::Profile;
use crate::progress::Progress;

const PAGE: &str = include_str!("page.html");
const DATA_MARK: &str = "/*DATA*/";

/// A size for people to read.
pub fn human_size(bytes: usize) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// The total, and what it is made of.
pub fn describe_size(contents: &Contents) -> String {
    let parts = contents.parts().map(|(name, size)| format!("{name} {}", human_size(size)));
    format!("{} ({})", human_size(contents.size), parts.join(", "))
}

pub fn summary(
    path: &Path,
    contents: &Contents,
    methods: usize,
    profile: Option<&Profile>,
    progress: &Progress,
) -> String {
    let (all, new) = (HumanCount(methods as u64), HumanCount(progress.new_methods()));
    let (time, size) = (progress.elapsed().as_secs_f64(), describe_size(contents));
    let fits: String = profile.into_iter().flat_map(|it| &it.fits).map(|fit| format!("\n  {fit}")).collect();
    format!(
        "Built {} in {time:.1} s\n  {all} methods compiled, {new} of them new to the cache{fits}\n  {size}",
        path.display()
    )
}

/// One HTML file that needs no other.
pub fn page(name: &str, contents: &Contents) -> Result<String> {
    // Without a `<`, no name can end the script that holds it.
    let data = serde_json::to_string(&sizes::tree(name, contents))?.replace('<', "\\u003c");
    Ok(PAGE.replacen(DATA_MARK, &data, 1))
}
