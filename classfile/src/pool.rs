//! The constant pool (JVMS 4.4).

use std::borrow::Cow;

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

#[derive(Debug)]
pub struct ConstantPool<'a> {
    entries: Vec<Constant<'a>>,
    /// The few texts that are not also standard UTF-8, converted, in order of index.
    converted: Vec<(u16, Box<str>)>,
}

impl<'a> ConstantPool<'a> {
    pub(crate) fn parse(reader: &mut Reader<'a>) -> Result<Self> {
        let count = usize::from(reader.u16()?);
        let mut pool = Self { entries: Vec::with_capacity(count + 1), converted: Vec::new() };
        pool.entries.push(Constant::Unusable);
        while pool.entries.len() < count {
            let constant = parse_constant(reader)?;
            if let Constant::Utf8(bytes) = constant
                && !bytes.is_ascii()
                && let Cow::Owned(text) = modified_utf8::to_str(bytes)
            {
                pool.converted.push((pool.entries.len() as u16, text.into()));
            }
            pool.entries.push(constant);
            if matches!(constant, Constant::Long(_) | Constant::Double(_)) {
                pool.entries.push(Constant::Unusable);
            }
        }
        if pool.entries.len() != count {
            return Err(FormatError::malformed("illegal constant pool size"));
        }
        Ok(pool)
    }

    /// All entries, by index.
    pub fn entries(&self) -> &[Constant<'a>] {
        &self.entries
    }

    /// Every `CONSTANT_Utf8`.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let indices = (0..).zip(&self.entries).filter(|(_, constant)| matches!(constant, Constant::Utf8(_)));
        indices.filter_map(|(index, _): (u32, _)| self.utf8(index as u16).ok())
    }

    pub fn get(&self, index: u16) -> Constant<'a> {
        self.entries.get(usize::from(index)).copied().unwrap_or(Constant::Unusable)
    }

    /// A `CONSTANT_Utf8` as it is encoded.
    pub fn utf8_bytes(&self, index: u16) -> Result<&'a [u8]> {
        match self.get(index) {
            Constant::Utf8(bytes) => Ok(bytes),
            _ => Err(FormatError::BadConstant { index, expected: "text" }),
        }
    }

    pub fn utf8(&self, index: u16) -> Result<&str> {
        match self.converted.binary_search_by_key(&index, |(index, _)| *index) {
            Ok(position) => Ok(&self.converted[position].1),
            Err(_) => str::from_utf8(self.utf8_bytes(index)?)
                .map_err(|_| FormatError::BadConstant { index, expected: "text" }),
        }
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

fn parse_constant<'a>(reader: &mut Reader<'a>) -> Result<Constant<'a>> {
    Ok(match reader.u8()? {
        1 => {
            let length = reader.u16()?;
            let bytes = reader.bytes(length.into())?;
            if !modified_utf8::is_valid(bytes) {
                return Err(FormatError::malformed("illegal UTF8 string in constant pool"));
            }
            Constant::Utf8(bytes)
        }
        3 => Constant::Integer(reader.u32()? as i32),
        4 => Constant::Float(f32::from_bits(reader.u32()?)),
        5 => Constant::Long(reader.u64()? as i64),
        6 => Constant::Double(f64::from_bits(reader.u64()?)),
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
        tag => return Err(FormatError::malformed(format!("unknown constant tag {tag}"))),
    })
}
