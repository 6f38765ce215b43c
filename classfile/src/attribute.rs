//! Attributes (JVMS 4.7). They stay as bytes until someone asks for one.

use crate::{Access, Constant, ConstantPool, FormatError, Reader, Result};

/// A table of attributes whose lengths have been checked.
#[derive(Clone, Copy, Debug)]
pub struct Attributes<'a> {
    entries: &'a [u8],
}

impl<'a> Attributes<'a> {
    pub fn parse(reader: &mut Reader<'a>) -> Result<Self> {
        let count = reader.u16()?;
        let start = reader.rest();
        for _ in 0..count {
            read_attribute(reader)?;
        }
        Ok(Self { entries: &start[..start.len() - reader.rest().len()] })
    }

    /// Each attribute's name, as a constant pool index, and its contents.
    pub fn iter(self) -> impl Iterator<Item = (u16, &'a [u8])> {
        let mut reader = Reader::new(self.entries);
        std::iter::from_fn(move || read_attribute(&mut reader).ok())
    }

    pub fn named(self, pool: &ConstantPool, name: &str) -> impl Iterator<Item = &'a [u8]> {
        self.iter()
            .filter(move |&(index, _)| matches!(pool.get(index), Constant::Utf8(text) if text == name.as_bytes()))
            .map(|(_, contents)| contents)
    }

    pub fn find(self, pool: &ConstantPool, name: &str) -> Option<&'a [u8]> {
        self.named(pool, name).next()
    }

    /// The value of an attribute that is one constant pool index, such as `SourceFile` or `ConstantValue`.
    pub fn find_index(self, pool: &ConstantPool, name: &str) -> Option<u16> {
        Reader::new(self.find(pool, name)?).u16().ok()
    }
}

fn read_attribute<'a>(reader: &mut Reader<'a>) -> Result<(u16, &'a [u8])> {
    let name = reader.u16()?;
    let length = reader.u32()?;
    Ok((name, reader.bytes(length as usize)?))
}

/// A method's body.
#[derive(Debug)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    pub handlers: Vec<Handler>,
    pub attributes: Attributes<'a>,
}

/// One row of an exception table: it covers the bytecode from `start` up to `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u16,
    pub end: u16,
    pub target: u16,
    /// The constant that names the class caught; `None` catches everything.
    pub catch_type: Option<u16>,
}

impl Handler {
    pub fn covers(&self, bci: u16) -> bool {
        (self.start..self.end).contains(&bci)
    }
}

impl<'a> Code<'a> {
    pub(crate) fn parse(reader: &mut Reader<'a>) -> Result<Self> {
        let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
        if !(1..=0xffff).contains(&length) {
            return Err(FormatError::malformed(format!("invalid method code length {length}")));
        }
        let bytecode = reader.bytes(length as usize)?;
        let handlers = reader.list(|reader| {
            let (start, end, target) = (reader.u16()?, reader.u16()?, reader.u16()?);
            if start >= end || u32::from(end) > length || u32::from(target) >= length {
                return Err(FormatError::malformed("illegal exception table range"));
            }
            Ok(Handler { start, end, target, catch_type: Some(reader.u16()?).filter(|&index| index != 0) })
        })?;
        Ok(Self { max_stack, max_locals, bytecode, handlers, attributes: Attributes::parse(reader)? })
    }

    /// The source line of the instruction at `bci`.
    pub fn line_at(&self, pool: &ConstantPool, bci: u16) -> Option<u16> {
        let rows = self.attributes.named(pool, "LineNumberTable").flat_map(|table| {
            let rows = table.get(2..).unwrap_or_default().as_chunks().0.iter();
            rows.map(|&[a, b, c, d]| (u16::from_be_bytes([a, b]), u16::from_be_bytes([c, d])))
        });
        let mut nearest: Option<(u16, u16)> = None;
        for (start, line) in rows {
            if start == bci {
                return Some(line);
            }
            if start < bci && nearest.is_none_or(|(best, _)| start >= best) {
                nearest = Some((start, line));
            }
        }
        nearest.map(|(_, line)| line)
    }
}

/// An entry of `BootstrapMethods`, as constant pool indices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BootstrapMethod {
    pub handle: u16,
    pub arguments: Vec<u16>,
}

impl BootstrapMethod {
    pub(crate) fn parse(reader: &mut Reader) -> Result<Self> {
        Ok(Self { handle: reader.u16()?, arguments: reader.list(Reader::u16)? })
    }
}

/// A row of `InnerClasses`, as constant pool indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass {
    pub inner: u16,
    /// The class that it is a member of, if it is one.
    pub outer: Option<u16>,
    /// Its simple name, unless it is anonymous.
    pub name: Option<u16>,
    /// The flags that it was declared with.
    pub access: Access,
}

impl InnerClass {
    pub(crate) fn parse(reader: &mut Reader) -> Result<Self> {
        let (inner, outer, name, access) = (reader.u16()?, reader.u16()?, reader.u16()?, reader.u16()?);
        let present = |index| Some(index).filter(|&index| index != 0);
        Ok(Self { inner, outer: present(outer), name: present(name), access: Access::from_bits_retain(access) })
    }
}
