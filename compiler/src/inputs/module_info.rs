//! What the compiler needs of a `module-info.class` (JVMS 4.7.25). Packages and classes are in internal form.

use jaot_classfile::{ClassFile, Constant, FormatError, Reader, Result};

/// The flag of `requires static`.
const STATIC_PHASE: u16 = 0x40;

pub struct ModuleInfo {
    /// The modules that it needs at run time.
    pub requires: Vec<String>,
    /// The packages that it exports to every module.
    pub exports: Vec<String>,
    /// The services that it looks for.
    pub uses: Vec<String>,
    /// Each service, with its providers.
    pub provides: Vec<(String, Vec<String>)>,
}

impl ModuleInfo {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let ClassFile { pool, attributes, .. } = ClassFile::parse(bytes)?;
        let attribute = attributes.find(&pool, "Module").ok_or(FormatError::malformed("no Module attribute"))?;
        let class = |reader: &mut Reader| Ok(pool.class_name(reader.u16()?)?.to_owned());
        let unqualified_package = |reader: &mut Reader| {
            let (index, _flags, targets) = (reader.u16()?, reader.u16()?, reader.list(Reader::u16)?);
            let Constant::Package { name } = pool.get(index) else {
                return Err(FormatError::BadConstant { index, expected: "a package" });
            };
            Ok(targets.is_empty().then_some(pool.utf8(name)?.to_owned()))
        };
        let required_module = |reader: &mut Reader| {
            let (index, flags, _version) = (reader.u16()?, reader.u16()?, reader.u16()?);
            let Constant::Module { name } = pool.get(index) else {
                return Err(FormatError::BadConstant { index, expected: "a module" });
            };
            Ok((flags & STATIC_PHASE == 0).then_some(pool.utf8(name)?.to_owned()))
        };

        let mut reader = Reader::new(attribute);
        let _name_flags_and_version = reader.bytes(6)?;
        let requires = reader.list(required_module)?.into_iter().flatten().collect();
        let exports = reader.list(unqualified_package)?.into_iter().flatten().collect();
        let _opens = reader.list(unqualified_package)?;
        let uses = reader.list(class)?;
        let provides = reader.list(|reader| Ok((class(reader)?, reader.list(class)?)))?;
        Ok(Self { requires, exports, uses, provides })
    }
}
