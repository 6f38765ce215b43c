//! The annotations that are visible at run time (JVMS 4.7.16). The JVM does not check them, so where one is
//! malformed these functions just see no more.

use crate::{Attributes, ConstantPool, FormatError, Reader, Result};

/// Something that an annotation says. Classes are named in internal form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotationValue<'a> {
    /// Its own type, or that of one within it.
    Annotation(&'a str),
    Class(&'a str),
    /// The name of an enum's constant.
    Constant(&'a str),
    Text(&'a str),
}

impl Attributes<'_> {
    /// The types of the annotations.
    pub fn annotations<'p>(self, pool: &'p ConstantPool) -> Vec<&'p str> {
        let mut types = Vec::new();
        self.visit_annotations(pool, &mut |depth, value| {
            if let (0, AnnotationValue::Annotation(name)) = (depth, value) {
                types.push(name);
            }
        });
        types
    }

    pub fn has_annotation(self, pool: &ConstantPool, descriptor: &str) -> bool {
        class_in(descriptor).is_some_and(|name| self.annotations(pool).contains(&name))
    }

    /// All that the annotations say, however deeply nested.
    pub fn annotation_values<'p>(self, pool: &'p ConstantPool) -> Vec<AnnotationValue<'p>> {
        let mut values = Vec::new();
        self.visit_annotations(pool, &mut |_, value| values.push(value));
        values
    }

    fn visit_annotations<'p>(self, pool: &'p ConstantPool, visit: &mut dyn FnMut(u8, AnnotationValue<'p>)) {
        if let Some(contents) = self.find(pool, "RuntimeVisibleAnnotations") {
            let mut walk = Walk { pool, visit };
            _ = Reader::new(contents).list(|reader| walk.annotation(reader, 0));
        }
    }
}

fn class_in(descriptor: &str) -> Option<&str> {
    descriptor.strip_prefix('L')?.strip_suffix(';')
}

struct Walk<'p, 'v> {
    pool: &'p ConstantPool<'p>,
    /// Takes each value with its depth.
    visit: &'v mut dyn FnMut(u8, AnnotationValue<'p>),
}

impl Walk<'_, '_> {
    fn annotation(&mut self, reader: &mut Reader, depth: u8) -> Result<()> {
        if let Some(name) = class_in(self.pool.utf8(reader.u16()?)?) {
            (self.visit)(depth, AnnotationValue::Annotation(name));
        }
        reader.list(|reader| reader.u16().and_then(|_name| self.element(reader, depth))).map(drop)
    }

    fn element(&mut self, reader: &mut Reader, depth: u8) -> Result<()> {
        let depth = depth.checked_add(1).ok_or_else(|| FormatError::malformed("annotations are nested too deeply"))?;
        let pool = self.pool;
        let value = match reader.u8()? {
            b'@' => return self.annotation(reader, depth),
            b'[' => return reader.list(|reader| self.element(reader, depth)).map(drop),
            b'c' => class_in(pool.utf8(reader.u16()?)?).map(AnnotationValue::Class),
            b'e' => Some(AnnotationValue::Constant(pool.utf8(reader.u16().and_then(|_type| reader.u16())?)?)),
            b's' => Some(AnnotationValue::Text(pool.utf8(reader.u16()?)?)),
            _ => reader.u16().map(|_| None)?,
        };
        value.into_iter().for_each(|value| (self.visit)(depth, value));
        Ok(())
    }
}
