//! Thins out a linked executable's symbols, which are there for profilers and debuggers to name its functions by.

use std::borrow::Cow;

use object::elf::{FileHeader64, SHT_SYMTAB, STB_LOCAL, STT_FUNC, STT_NOTYPE, STV_HIDDEN, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, Sym};
use object::write::StringTable;
use object::{LittleEndian, U32, pod};

const ENDIAN: LittleEndian = LittleEndian;

/// Drops the names of local data, and stores equal names once. `None` unless the file ends as lld ends one: with the
/// symbols, the sections' names, the symbols' names and the sections' headers.
pub fn thin_out(linked: &[u8]) -> Option<Vec<u8>> {
    let mut header = *FileHeader64::<LittleEndian>::parse(linked).ok()?;
    let sections = header.sections(ENDIAN, linked).ok()?;
    let table = sections.symbols(ENDIAN, linked, SHT_SYMTAB).ok()?;
    let mut headers: Vec<SectionHeader64<_>> = sections.iter().copied().collect();
    let [.., of_symbols, of_section_names, of_names] = &mut headers[..] else { return None };
    (of_symbols.sh_type.get(ENDIAN) == SHT_SYMTAB).then_some(())?;

    let is_local = |symbol: &Sym64<_>| symbol.st_bind() == STB_LOCAL;
    // The first has no name. One with no type may be a function in assembly, but that is hidden, unlike a mere label.
    let is_wanted = |symbol: &Sym64<_>| match symbol.st_type() {
        _ if !is_local(symbol) || symbol.st_name(ENDIAN) == 0 => true,
        STT_NOTYPE => symbol.st_visibility() == STV_HIDDEN,
        kind => kind == STT_FUNC,
    };
    let mut symbols: Vec<_> = table.iter().copied().filter(is_wanted).collect();
    let names = symbols.iter().map(|symbol| table.symbol_name(ENDIAN, symbol).ok().map(without_hash));
    let names: Vec<_> = names.collect::<Option<_>>()?;
    let (mut strings, mut packed_names) = (StringTable::new(), vec![0]);
    let ids: Vec<_> = names.iter().map(|name| (!name.is_empty()).then(|| strings.add(name))).collect();
    strings.write(&mut packed_names, 1).ok()?;
    for (symbol, id) in symbols.iter_mut().zip(ids) {
        symbol.st_name = U32::new(ENDIAN, strings.maybe_get_offset(id));
    }
    of_symbols.sh_info.set(ENDIAN, symbols.partition_point(is_local) as u32);

    let (start, size) = (of_section_names.sh_offset.get(ENDIAN), of_section_names.sh_size.get(ENDIAN));
    let section_names = linked.get(start as usize..)?.get(..size as usize)?;
    let mut file = linked.get(..of_symbols.sh_offset.get(ENDIAN) as usize)?.to_vec();
    let tables = [pod::bytes_of_slice(&symbols), section_names, &packed_names];
    for (section, contents) in [of_symbols, of_section_names, of_names].into_iter().zip(tables) {
        section.sh_offset.set(ENDIAN, file.len() as u64);
        section.sh_size.set(ENDIAN, contents.len() as u64);
        file.extend(contents);
    }
    file.resize(file.len().next_multiple_of(size_of::<u64>()), 0);
    header.e_shoff.set(ENDIAN, file.len() as u64);
    file.extend(pod::bytes_of_slice(&headers));
    file[..size_of_val(&header)].copy_from_slice(pod::bytes_of(&header));
    Some(file)
}

/// rustc ends a mangled path with a hash that tells a generic function's copies apart, and LLVM may add a number.
fn without_hash(name: &[u8]) -> Cow<'_, [u8]> {
    const HASH: usize = "17h0123456789abcdefE".len();
    let path = name.rsplitn(3, |&byte| byte == b'.').nth(2).filter(|path| name[path.len()..].starts_with(b".llvm."));
    let path = path.unwrap_or(name);
    match path.len().checked_sub(HASH).map(|end| path.split_at(end)) {
        Some((path, hash)) if path.starts_with(b"_ZN") && hash.starts_with(b"17h") => [path, b"E"].concat().into(),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_hashes_of_rust_functions_go() {
        for (name, short) in [
            ("_ZN7jaot_rt4exit17h39bfd13bc89c95ffE", "_ZN7jaot_rt4exitE"),
            ("_ZN4core10$u20$a..b4next17h9187621c2c77aa81E.llvm.1340", "_ZN4core10$u20$a..b4nextE"),
            ("java.lang.Thread.exit", "java.lang.Thread.exit"),
            ("org.llvm.Main", "org.llvm.Main"),
            ("_ZN1aE", "_ZN1aE"),
        ] {
            assert_eq!(&*super::without_hash(name.as_bytes()), short.as_bytes());
        }
    }
}
