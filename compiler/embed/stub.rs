//! Writes *stubs*: shared libraries that have names and versions but no code. They are only ever linked against.

use std::collections::{BTreeMap, BTreeSet};

use object::elf::{self, Machine, Sym64, SymbolInfo, VersionFlags, VersionIndex};
use object::write::elf::{FileHeader, Sym, Verdef, Writer};
use object::write::{Result, StringId};
use object::{Endianness, LittleEndian};

pub struct Export {
    pub version: String,
    /// Whether a link against the real library would take this version.
    pub is_default: bool,
    /// As the real library has it. The linker tells the aliases of a variable by their address.
    pub symbol: Sym64<LittleEndian>,
}

pub fn write(machine: Machine, name: &str, exports: &BTreeMap<String, Export>) -> Result<Vec<u8>> {
    // The first version of a library is its own name.
    let versions: BTreeSet<&str> = exports.values().map(|export| &*export.version).collect();
    let versions: Vec<&str> = [name].into_iter().chain(versions).collect();
    let index_of = |version: &str| VersionIndex(1 + versions.iter().take_while(|&&it| it != version).count() as u16);

    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    let names: Vec<StringId> = exports.keys().map(|name| writer.add_dynamic_string(name.as_bytes())).collect();
    let version_names: Vec<StringId> = versions.iter().map(|name| writer.add_dynamic_string(name.as_bytes())).collect();
    writer.reserve_null_dynamic_symbol_index();
    exports.keys().for_each(|_| _ = writer.reserve_dynamic_symbol_index());

    // A defined symbol must be in some section, and any will do.
    let section = writer.reserve_dynsym_section_index();
    writer.reserve_dynstr_section_index();
    writer.reserve_gnu_versym_section_index();
    writer.reserve_gnu_verdef_section_index();
    writer.reserve_dynamic_section_index();
    writer.reserve_shstrtab_section_index();

    writer.reserve_file_header();
    writer.reserve_dynsym();
    writer.reserve_dynstr()?;
    writer.reserve_gnu_versym();
    writer.reserve_gnu_verdef(versions.len() as u16, versions.len());
    writer.reserve_dynamic(2);
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();

    writer.write_file_header(&FileHeader { e_type: elf::ET_DYN, e_machine: machine, ..FileHeader::default() })?;
    writer.write_null_dynamic_symbol();
    for (Export { symbol, .. }, name) in exports.values().zip(names) {
        let kind = if symbol.st_type() == elf::STT_GNU_IFUNC { elf::STT_FUNC } else { symbol.st_type() };
        writer.write_dynamic_symbol(&Sym {
            st_name: writer.dynamic_string_offset(Some(name)),
            st_info: SymbolInfo::new(elf::STB_GLOBAL, kind),
            ..Sym::from_raw(LittleEndian, symbol, Some(section.0))
        });
    }
    writer.write_dynstr();
    writer.write_null_gnu_versym();
    exports.values().for_each(|export| writer.write_gnu_versym(index_of(&export.version).into()));
    writer.write_align_gnu_verdef();
    for (&version, &id) in versions.iter().zip(&version_names) {
        writer.write_gnu_verdef(&Verdef {
            version: elf::VER_DEF_CURRENT,
            flags: if version == name { elf::VER_FLG_BASE } else { VersionFlags(0) },
            index: index_of(version),
            aux_count: 1,
            name: writer.dynamic_string_offset(Some(id)),
            hash: elf::hash(version.as_bytes()),
        });
    }
    writer.write_align_dynamic();
    writer.write_dynamic_string(elf::DT_SONAME, version_names[0])?;
    writer.write_dynamic(elf::DT_NULL, 0)?;
    writer.write_shstrtab();

    writer.write_null_section_header();
    writer.write_dynsym_section_header(0, 1);
    writer.write_dynstr_section_header(0);
    writer.write_gnu_versym_section_header(0);
    writer.write_gnu_verdef_section_header(0);
    writer.write_dynamic_section_header(0);
    writer.write_shstrtab_section_header();
    Ok(file)
}
