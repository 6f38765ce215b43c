//! What the compiler needs of a `module-info.class` (JVMS 4.7.25). Packages and classes are in internal form.

use jaot_classfile::{ClassFile, Constant, ConstantPool, FormatError, Reader, Result};

const OPEN: u16 = 0x20;
const TRANSITIVE: u16 = 0x20;
const STATIC_PHASE: u16 = 0x40;

pub struct ModuleInfo {
    pub is_open: bool,
    pub requires: Vec<Requirement>,
    /// Each package, with the modules that it is exported to; with none, it is to all.
    pub exports: Vec<(String, Vec<String>)>,
    pub opens: Vec<(String, Vec<String>)>,
    /// The services that it looks for.
    pub uses: Vec<String>,
    /// Each service, with its providers.
    pub provides: Vec<(String, Vec<String>)>,
    /// Where it does not say, its files tell.
    pub packages: Option<Vec<String>>,
    pub main_class: Option<String>,
}

pub struct Requirement {
    pub module: String,
    /// Whether it can do without that at run time.
    pub is_optional: bool,
    /// Whether a module that reads it also reads that.
    pub is_transitive: bool,
}

impl ModuleInfo {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let ClassFile { pool, attributes, .. } = ClassFile::parse(bytes)?;
        let attribute = |name| attributes.find(&pool, name).map(Reader::new);
        let class = |reader: &mut Reader| Ok(pool.class_name(reader.u16()?)?.to_owned());
        let name = |reader: &mut Reader| module_or_package(&pool, reader.u16()?);
        let export = |reader: &mut Reader| {
            let (package, _flags) = (name(reader)?, reader.u16()?);
            Ok((package, reader.list(name)?))
        };
        let requirement = |reader: &mut Reader| {
            let (module, flags, _version) = (name(reader)?, reader.u16()?, reader.u16()?);
            Ok(Requirement { module, is_optional: flags & STATIC_PHASE != 0, is_transitive: flags & TRANSITIVE != 0 })
        };

        let mut reader = attribute("Module").ok_or(FormatError::malformed("no Module attribute"))?;
        let (_name, flags, _version) = (reader.u16()?, reader.u16()?, reader.u16()?);
        Ok(Self {
            is_open: flags & OPEN != 0,
            requires: reader.list(requirement)?,
            exports: reader.list(export)?,
            opens: reader.list(export)?,
            uses: reader.list(class)?,
            provides: reader.list(|reader| Ok((class(reader)?, reader.list(class)?)))?,
            packages: attribute("ModulePackages").map(|mut reader| reader.list(name)).transpose()?,
            main_class: attribute("ModuleMainClass").map(|mut reader| class(&mut reader)).transpose()?,
        })
    }

    /// The modules that it needs at run time.
    pub fn needs(&self) -> impl Iterator<Item = &str> {
        self.requires.iter().filter(|it| !it.is_optional).map(|it| it.module.as_str())
    }
}

fn module_or_package(pool: &ConstantPool, index: u16) -> Result<String> {
    match pool.get(index) {
        Constant::Module { name } | Constant::Package { name } => Ok(pool.utf8(name)?.to_owned()),
        _ => Err(FormatError::BadConstant { index, expected: "a module or a package" }),
    }
}
