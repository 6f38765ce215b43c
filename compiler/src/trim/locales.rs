//! Which locale data to carry. It goes by language, with all of its regions and scripts, since those inherit from
//! each other.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use jaot_classfile::columns;

use crate::inputs::Jdk;

pub const MODULE: &str = "jdk.localedata";

/// Languages whose data the JDK takes from another's: former codes, and CLDR's parent locales.
#[rustfmt::skip]
const INHERITS: &[(&str, &str)] = &[
    ("fil", "tl"), ("he", "iw"), ("hi", "en"), ("ht", "fr"), ("id", "in"), ("in", "id"), ("iw", "he"), ("ji", "yi"),
    ("nb", "no"), ("nn", "no"), ("no", "nb"), ("no", "nn"), ("tl", "fil"), ("yi", "ji"),
];

/// The classes that list the locales which have data, in strings that start with a space.
const LISTS: [&str; 2] = ["CLDRLocaleDataMetaInfo", "NonBaseLocaleDataMetaInfo"];

pub enum Languages {
    All,
    Only(BTreeSet<String>),
}

impl Languages {
    pub fn select(jdk: &Jdk, tags: Option<&[String]>) -> Result<Self> {
        let Some(tags) = tags.filter(|tags| !tags.iter().any(|tag| tag == "all")) else { return Ok(Self::All) };
        let known: BTreeSet<_> = jdk.class_names().filter_map(|name| language_of_class(jdk, &name)).collect();
        let mut languages = BTreeSet::new();
        for tag in tags {
            let language = language_of_tag(tag.trim()).to_ascii_lowercase();
            let inherited = INHERITS.iter().filter(|(heir, _)| *heir == language).map(|&(_, parent)| parent.to_owned());
            let family: Vec<_> = inherited.chain([language.clone()]).collect();
            ensure!(
                language == "en" || family.iter().any(|it| known.contains(it)),
                "the JDK has no locale data for {tag:?}: give --locales languages such as de,fr,zh"
            );
            languages.extend(family);
        }
        Ok(Self::Only(languages))
    }

    /// What to carry of a file of the class library.
    pub fn filter(&self, [module, _, base, _]: [&str; 4], contents: &'static [u8]) -> Option<Cow<'static, [u8]>> {
        match self {
            Self::Only(languages) if module == MODULE && LISTS.contains(&base) => {
                let is_carried = |tag: &&str| tag.is_empty() || languages.contains(language_of_tag(tag));
                let shorten = |text: &[u8]| {
                    let list = str::from_utf8(text).ok().filter(|text| text.starts_with(' '))?;
                    Some(list.split(' ').filter(is_carried).collect::<Vec<_>>().join(" ").into_bytes())
                };
                Some(columns::replace_texts(contents, shorten).into())
            }
            Self::Only(languages) if module == MODULE => {
                language_of_file(base).is_none_or(|it| languages.contains(it)).then_some(contents.into())
            }
            _ => Some(contents.into()),
        }
    }
}

fn language_of_tag(tag: &str) -> &str {
    tag.split(['-', '_']).next().unwrap_or(tag)
}

/// Names are like `FormatData_de_AT`, but for one dictionary.
fn language_of_file(base: &str) -> Option<&str> {
    if base == "thai_dict" { Some("th") } else { base.split('_').nth(1) }
}

fn language_of_class(jdk: &Jdk, name: &str) -> Option<String> {
    language_of_file(name.rsplit_once('/')?.1).filter(|_| jdk.module_of_class(name) == Some(MODULE)).map(String::from)
}
