//! Where the runtime finds the class file of each template that is not the JDK's.

use anyhow::Result;
use jaot_abi::image::{ClassFileSource, Slice};

use super::Builder;
use crate::classes::{Class, Linked, Source};
use crate::executable::{Blocks, CarriedJars};

/// These are compressed at every build, and read often.
const BLOCK_SIZE: usize = 24 << 10;
const LEVEL: i32 = 3;

impl Builder {
    /// A class that is not an entry of a carried jar goes into an archive, which this also gives.
    pub(super) fn locate_class_files(
        &mut self,
        classes: &[Option<Class>],
        jars: &CarriedJars,
    ) -> Result<(Vec<ClassFileSource>, Slice)> {
        let in_jars = jars.class_files();
        let (mut sources, mut archived) = (vec![ClassFileSource::default(); classes.len()], Vec::new());
        for (index, class) in classes.iter().enumerate() {
            let Some(class) = class.filter(|class| class.source() != Source::Library) else { continue };
            match in_jars.get(class.name()) {
                Some(&source) if class.source() == Source::ClassPath => sources[index] = source,
                _ => archived.push((class.name(), index, class.file().bytes)),
            }
        }
        archived.sort_unstable();
        let blocks = Blocks::pack(&archived.iter().map(|it| it.2).collect::<Vec<_>>(), BLOCK_SIZE, LEVEL)?;
        for (&(_, index, _), locator) in archived.iter().zip(blocks.locators()) {
            sources[index].offset = locator.0;
        }
        Ok((sources, self.image.add_bytes(&blocks.encode(), 4)))
    }
}
