//! The constant pool (JVMS 4.4).

use std::sync::OnceLock;

use crate::error::require;
use crate::{FormatError, Reader, Result, modified_utf8};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    /// Entry zero, and the entry after a long or a double.
    Unusable,
    /// Valid modified UTF-8.
    Utf8(&'a [u8]),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class {
        name: u16,
    },
    String {
        text: u16,
    },
    Field {
        class: u16,
        name_and_type: u16,
    },
    Method {
        class: u16,
        name_and_type: u16,
    },
    InterfaceMethod {
        class: u16,
        name_and_type: u16,
    },
    NameAndType {
        name: u16,
        descriptor: u16,
    },
    MethodHandle {
        kind: HandleKind,
        member: u16,
    },
    MethodType {
        descriptor: u16,
    },
    Dynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    Module {
        name: u16,
    },
    Package {
        name: u16,
    },
}

/// What a method handle constant does; the values are the specification's `reference_kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl HandleKind {
    pub fn from_number(number: u8) -> Option<Self> {
        use HandleKind::*;
        let fields = [GetField, GetStatic, PutField, PutStatic];
        let methods = [InvokeVirtual, InvokeStatic, InvokeSpecial, NewInvokeSpecial, InvokeInterface];
        fields.into_iter().chain(methods).find(|&kind| kind as u8 == number)
    }
}

/// A symbolic reference to a field or a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class_index: u16,
    pub class: &'a str,
    pub name: &'a str,
    pub descriptor: &'a str,
    pub is_interface: bool,
}

/// A dynamically computed constant or call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// An index into the class's bootstrap methods.
    pub bootstrap: u16,
    pub name: &'a str,
    pub descriptor: &'a str,
}

/// Entries are decoded each time they are asked for, since most never are.
#[derive(Debug)]
pub struct ConstantPool<'a> {
    bytes: &'a [u8],
    /// Where in those each entry starts, or [`UNUSABLE`].
    offsets: Vec<u32>,
    /// The few texts that are not also standard UTF-8, converted, in order of index.
    converted: OnceLock<Vec<(u16, Box<str>)>>,
}

const UNUSABLE: u32 = u32::MAX;

/// Tags.
const UTF8: u8 = 1;
const LONG: u8 = 5;
const DOUBLE: u8 = 6;

impl<'a> ConstantPool<'a> {
    pub(crate) fn parse(reader: &mut Reader<'a>) -> Result<Self> {
        let count = usize::from(reader.u16()?);
        let (bytes, mut offsets) = (reader.rest(), Vec::with_capacity(count + 1));
        offsets.push(UNUSABLE);
        while offsets.len() < count {
            offsets.push((bytes.len() - reader.rest().len()) as u32);
            let tag = reader.u8()?;
            let size = if tag == UTF8 { reader.u16()?.into() } else { size_after(tag)? };
            reader.bytes(size)?;
            if matches!(tag, LONG | DOUBLE) {
                offsets.push(UNUSABLE);
            }
        }
        require(offsets.len() == count, "illegal constant pool size")?;
        Ok(Self { bytes, offsets, converted: OnceLock::new() })
    }

    /// Checks what [`parse`](Self::parse) has only skipped.
    pub(crate) fn check(&self) -> Result<()> {
        for &offset in self.offsets.iter().filter(|&&offset| offset != UNUSABLE) {
            if let Constant::Utf8(text) = parse_constant(&mut Reader::new(&self.bytes[offset as usize..]))? {
                require(modified_utf8::is_valid(text), "illegal UTF8 string in constant pool")?;
            }
        }
        Ok(())
    }

    /// One more than the last index.
    pub fn count(&self) -> usize {
        self.offsets.len()
    }

    /// All entries, with their indices.
    pub fn entries(&self) -> impl Iterator<Item = (u16, Constant<'a>)> + Clone {
        (0..self.count() as u16).map(|index| (index, self.get(index)))
    }

    /// Every `CONSTANT_Utf8`.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.entries().filter(|(_, it)| matches!(it, Constant::Utf8(_))).filter_map(|(index, _)| self.utf8(index).ok())
    }

    #[inline]
    pub fn get(&self, index: u16) -> Constant<'a> {
        let bytes = self.offsets.get(usize::from(index)).and_then(|&offset| self.bytes.get(offset as usize..));
        bytes.and_then(|bytes| parse_constant(&mut Reader::new(bytes)).ok()).unwrap_or(Constant::Unusable)
    }

    /// A `CONSTANT_Utf8` as it is encoded.
    pub fn utf8_bytes(&self, index: u16) -> Result<&'a [u8]> {
        match self.get(index) {
            Constant::Utf8(bytes) => Ok(bytes),
            _ => Err(FormatError::BadConstant { index, expected: "text" }),
        }
    }

    pub fn utf8(&self, index: u16) -> Result<&str> {
        Ok(str::from_utf8(self.utf8_bytes(index)?).unwrap_or_else(|_| self.converted(index)))
    }

    #[cold]
    fn converted(&self, index: u16) -> &str {
        let convert = |(index, constant)| match constant {
            Constant::Utf8(bytes) if str::from_utf8(bytes).is_err() => {
                Some((index, modified_utf8::to_str(bytes).into()))
            }
            _ => None,
        };
        let converted = self.converted.get_or_init(|| self.entries().filter_map(convert).collect());
        &converted[converted.partition_point(|&(other, _)| other < index)].1
    }

    /// The modified UTF-8 of a `CONSTANT_String`.
    pub fn string(&self, index: u16) -> Result<&'a [u8]> {
        match self.get(index) {
            Constant::String { text } => self.utf8_bytes(text),
            _ => Err(FormatError::BadConstant { index, expected: "a string" }),
        }
    }

    pub fn class_name(&self, index: u16) -> Result<&str> {
        self.utf8(self.class_name_index(index)?)
    }

    pub(crate) fn class_name_index(&self, index: u16) -> Result<u16> {
        match self.get(index) {
            Constant::Class { name } => Ok(name),
            _ => Err(FormatError::BadConstant { index, expected: "a class" }),
        }
    }

    pub fn name_and_type(&self, index: u16) -> Result<(&str, &str)> {
        match self.get(index) {
            Constant::NameAndType { name, descriptor } => Ok((self.utf8(name)?, self.utf8(descriptor)?)),
            _ => Err(FormatError::BadConstant { index, expected: "a name and type" }),
        }
    }

    /// A field, method or interface method reference.
    pub fn member(&self, index: u16) -> Result<MemberRef<'_>> {
        let constant = self.get(index);
        let (Constant::Field { class, name_and_type }
        | Constant::Method { class, name_and_type }
        | Constant::InterfaceMethod { class, name_and_type }) = constant
        else {
            return Err(FormatError::BadConstant { index, expected: "a field or method" });
        };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        let is_interface = matches!(constant, Constant::InterfaceMethod { .. });
        Ok(MemberRef { class_index: class, class: self.class_name(class)?, name, descriptor, is_interface })
    }

    pub fn dynamic(&self, index: u16) -> Result<DynamicRef<'_>> {
        let (Constant::Dynamic { bootstrap, name_and_type } | Constant::InvokeDynamic { bootstrap, name_and_type }) =
            self.get(index)
        else {
            return Err(FormatError::BadConstant { index, expected: "dynamically computed" });
        };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Ok(DynamicRef { bootstrap, name, descriptor })
    }

    pub fn method_handle(&self, index: u16) -> Result<(HandleKind, MemberRef<'_>)> {
        match self.get(index) {
            Constant::MethodHandle { kind, member } => Ok((kind, self.member(member)?)),
            _ => Err(FormatError::BadConstant { index, expected: "a method handle" }),
        }
    }
}

/// How many bytes follow any tag but a text's.
#[inline]
fn size_after(tag: u8) -> Result<usize> {
    const SIZES: [u8; 21] = [0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2];
    SIZES.get(usize::from(tag)).map(|&size| size.into()).filter(|&size| size != 0).ok_or_else(|| unknown_tag(tag))
}

#[cold]
fn unknown_tag(tag: u8) -> FormatError {
    FormatError::malformed(format!("unknown constant tag {tag}"))
}

#[inline(always)]
fn parse_constant<'a>(reader: &mut Reader<'a>) -> Result<Constant<'a>> {
    Ok(match reader.u8()? {
        UTF8 => {
            let length = reader.u16()?;
            Constant::Utf8(reader.bytes(length.into())?)
        }
        3 => Constant::Integer(reader.u32()? as i32),
        4 => Constant::Float(f32::from_bits(reader.u32()?)),
        LONG => Constant::Long(reader.u64()? as i64),
        DOUBLE => Constant::Double(f64::from_bits(reader.u64()?)),
        7 => Constant::Class { name: reader.u16()? },
        8 => Constant::String { text: reader.u16()? },
        9 => Constant::Field { class: reader.u16()?, name_and_type: reader.u16()? },
        10 => Constant::Method { class: reader.u16()?, name_and_type: reader.u16()? },
        11 => Constant::InterfaceMethod { class: reader.u16()?, name_and_type: reader.u16()? },
        12 => Constant::NameAndType { name: reader.u16()?, descriptor: reader.u16()? },
        15 => {
            let kind = HandleKind::from_number(reader.u8()?);
            let kind = kind.ok_or_else(|| FormatError::malformed("bad method handle kind"))?;
            Constant::MethodHandle { kind, member: reader.u16()? }
        }
        16 => Constant::MethodType { descriptor: reader.u16()? },
        17 => Constant::Dynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
        18 => Constant::InvokeDynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
        19 => Constant::Module { name: reader.u16()? },
        20 => Constant::Package { name: reader.u16()? },
        tag => return Err(unknown_tag(tag)),
    })
}
