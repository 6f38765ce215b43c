//! The `ClassFile` structure (JVMS 4.1) and its fields and methods.

use std::borrow::Cow;

use crate::error::require;
use crate::format::version::{JAVA_9, JAVA_11, JAVA_17};
use crate::{
    Attributes, BootstrapMethod, Code, ConstantPool, FieldType, FormatError, InnerClass, MethodType, Reader, Result,
    modified_utf8,
};

/// The class file version of Java 25.
pub const MAX_MAJOR_VERSION: u16 = 69;
const MIN_MAJOR_VERSION: u16 = 45;

bitflags::bitflags! {
    /// Access flags. Classes, fields and methods give some bits different meanings.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Access: u16 {
        const PUBLIC = 0x0001;
        const PRIVATE = 0x0002;
        const PROTECTED = 0x0004;
        const STATIC = 0x0008;
        const FINAL = 0x0010;
        const SYNCHRONIZED = 0x0020;
        const SUPER = 0x0020;
        const VOLATILE = 0x0040;
        const BRIDGE = 0x0040;
        const TRANSIENT = 0x0080;
        const VARARGS = 0x0080;
        const NATIVE = 0x0100;
        const INTERFACE = 0x0200;
        const ABSTRACT = 0x0400;
        const STRICT = 0x0800;
        const SYNTHETIC = 0x1000;
        const ANNOTATION = 0x2000;
        const ENUM = 0x4000;
        const MODULE = 0x8000;
    }
}

#[derive(Debug)]
pub struct ClassFile<'a> {
    pub bytes: &'a [u8],
    pub minor_version: u16,
    pub major_version: u16,
    pub pool: ConstantPool<'a>,
    pub access: Access,
    /// The constant that names this class.
    pub this_class: u16,
    /// Names are in internal form: `java/lang/String`.
    pub name: Cow<'a, str>,
    pub superclass: Option<Cow<'a, str>>,
    pub interfaces: Vec<Cow<'a, str>>,
    pub fields: Vec<Member<'a>>,
    pub methods: Vec<Member<'a>>,
    pub bootstrap_methods: Vec<BootstrapMethod>,
    pub attributes: Attributes<'a>,
}

/// A field or a method.
#[derive(Debug)]
pub struct Member<'a> {
    pub access: Access,
    pub name: Cow<'a, str>,
    pub descriptor: Cow<'a, str>,
    /// The body of a method that is neither abstract nor native.
    pub code: Option<Code<'a>>,
    pub attributes: Attributes<'a>,
}

impl<'a> ClassFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let file = Self::parse_trusted(bytes)?;
        file.pool.check()?;
        file.fields.iter().try_for_each(|field| FieldType::parse(&field.descriptor).map(drop))?;
        file.methods.iter().try_for_each(|method| MethodType::parse(&method.descriptor).map(drop))?;
        Ok(file)
    }

    /// For a file that is known to be well formed. It takes half the time, as texts and descriptors go unchecked.
    pub fn parse_trusted(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new(bytes);
        let magic = reader.u32()?;
        if magic != 0xcafe_babe {
            return Err(FormatError::BadMagic(magic));
        }
        let (minor_version, major_version) = (reader.u16()?, reader.u16()?);
        if !(MIN_MAJOR_VERSION..=MAX_MAJOR_VERSION).contains(&major_version) {
            return Err(FormatError::UnsupportedVersion { major: major_version, minor: minor_version });
        }
        let pool = ConstantPool::parse(&mut reader)?;
        let class_name = |index| text(&pool, pool.class_name_index(index)?);
        let access = Access::from_bits_retain(reader.u16()?);
        let this_class = reader.u16()?;
        let name = class_name(this_class)?;
        let superclass = Some(reader.u16()?).filter(|&index| index != 0).map(class_name).transpose()?;
        let interfaces = reader.list(|reader| class_name(reader.u16()?))?;
        let fields = reader.list(|reader| Member::parse(reader, &pool))?;
        let methods = reader.list(|reader| Member::parse_method(reader, &pool, major_version))?;
        let attributes = Attributes::parse(&mut reader)?;
        if !reader.rest().is_empty() {
            return Err(FormatError::malformed("extra bytes at the end of the class file"));
        }
        let bootstrap_methods = attributes
            .find(&pool, "BootstrapMethods")
            .map_or(Ok(Vec::new()), |table| Reader::new(table).list(BootstrapMethod::parse))?;
        Ok(Self {
            bytes,
            minor_version,
            major_version,
            pool,
            access,
            this_class,
            name,
            superclass,
            interfaces,
            fields,
            methods,
            bootstrap_methods,
            attributes,
        })
    }

    pub fn is_interface(&self) -> bool {
        self.access.contains(Access::INTERFACE)
    }

    /// What `Class.getModifiers` returns: a nested class has those of its declaration.
    pub fn modifiers(&self) -> Access {
        self.as_inner_class().map_or(self.access, |row| row.access) - Access::SUPER - Access::MODULE
    }

    /// The package in internal form; empty for the unnamed package.
    pub fn package(&self) -> &str {
        package_of(&self.name)
    }

    pub fn find_field(&self, name: &str, descriptor: &str) -> Option<u16> {
        find_member(&self.fields, name, descriptor)
    }

    pub fn find_method(&self, name: &str, descriptor: &str) -> Option<u16> {
        find_member(&self.methods, name, descriptor)
    }

    pub fn source_file(&self) -> Option<&str> {
        self.pool.utf8(self.attributes.find_index(&self.pool, "SourceFile")?).ok()
    }

    /// Whether only its initialisers may assign its final fields. Before Java 9, any of its methods may.
    pub fn has_strict_finals(&self) -> bool {
        self.major_version >= JAVA_9
    }

    pub fn nest_host(&self) -> Option<&str> {
        let index = self.attributes.find_index(&self.pool, "NestHost").filter(|_| self.major_version >= JAVA_11)?;
        self.pool.class_name(index).ok()
    }

    pub fn inner_classes(&self) -> Vec<InnerClass> {
        let contents = self.attributes.find(&self.pool, "InnerClasses");
        contents.and_then(|contents| Reader::new(contents).list(InnerClass::parse).ok()).unwrap_or_default()
    }

    /// This class's own row of `InnerClasses`, if it is nested.
    pub fn as_inner_class(&self) -> Option<InnerClass> {
        self.inner_classes().into_iter().find(|row| self.pool.class_name(row.inner) == Ok(&self.name))
    }

    pub fn nest_members(&self) -> Vec<&str> {
        self.class_list("NestMembers", JAVA_11).unwrap_or_default()
    }

    /// `None` unless the class is sealed.
    pub fn permitted_subclasses(&self) -> Option<Vec<&str>> {
        self.class_list("PermittedSubclasses", JAVA_17)
    }

    /// An attribute means nothing in a class file that is older than the version which brought it.
    fn class_list(&self, attribute: &str, since: u16) -> Option<Vec<&str>> {
        let contents = self.attributes.find(&self.pool, attribute).filter(|_| self.major_version >= since)?;
        Reader::new(contents).list(|reader| self.pool.class_name(reader.u16()?)).ok()
    }
}

impl<'a> Member<'a> {
    fn parse(reader: &mut Reader<'a>, pool: &ConstantPool<'a>) -> Result<Self> {
        Ok(Self {
            access: Access::from_bits_retain(reader.u16()?),
            name: text(pool, reader.u16()?)?,
            descriptor: text(pool, reader.u16()?)?,
            code: None,
            attributes: Attributes::parse(reader)?,
        })
    }

    fn parse_method(reader: &mut Reader<'a>, pool: &ConstantPool<'a>, major_version: u16) -> Result<Self> {
        let mut method = Self::parse(reader, pool)?;
        if method.name == "<clinit>" {
            // JVMS 4.6: an initialiser's other flags are ignored, and before Java 7 this one is too.
            require(method.is_static() || major_version < 51, "method <clinit> is not static")?;
            method.access = Access::STATIC;
        }
        method.code =
            method.attributes.find(pool, "Code").map(|code| Code::parse(&mut Reader::new(code))).transpose()?;
        if method.code.is_some() == method.access.intersects(Access::ABSTRACT | Access::NATIVE) {
            let fault = if method.code.is_some() { "is native or abstract but has code" } else { "has no code" };
            return Err(FormatError::malformed(format!("method {} {fault}", method.name)));
        }
        Ok(method)
    }

    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }

    /// The type of a field.
    pub fn field_type(&self) -> FieldType<'_> {
        FieldType::parse(&self.descriptor).expect("a field's descriptor is checked when it is parsed")
    }

    /// The type of a method.
    pub fn method_type(&self) -> MethodType<'_> {
        MethodType::parse(&self.descriptor).expect("a method's descriptor is checked when it is parsed")
    }
}

fn text<'a>(pool: &ConstantPool<'a>, index: u16) -> Result<Cow<'a, str>> {
    pool.utf8_bytes(index).map(modified_utf8::to_str)
}

fn find_member(members: &[Member], name: &str, descriptor: &str) -> Option<u16> {
    members.iter().position(|member| member.name == name && member.descriptor == descriptor).map(|index| index as u16)
}

/// The package of a class, both in internal form; empty for the unnamed package.
pub fn package_of(class: &str) -> &str {
    class.rsplit_once('/').map_or("", |(package, _)| package)
}
