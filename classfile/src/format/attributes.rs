//! The shapes of the predefined attributes (JVMS 4.7). Annotations are checked by the library, when it reads them.

use super::version::{JAVA_5, JAVA_6, JAVA_7, JAVA_11, JAVA_16, JAVA_17};
use super::{Names, flags};
use crate::error::require;
use crate::{
    Access, Attributes, BootstrapMethod, ClassFile, Code, Constant, FormatError, Kind, Member, Reader, Result,
};

/// Whether an attribute's name meant anything where it stood and in that version, and may then be repeated there.
enum Meaning {
    Unknown,
    Single,
    Repeatable,
}

pub fn check_class(class: &ClassFile) -> Result<()> {
    let (pool, version) = (&class.pool, class.major_version);
    let has = |name| version >= JAVA_11 && class.attributes.find(pool, name).is_some();
    require(!(has("NestHost") && has("NestMembers")), "a class has both NestHost and NestMembers")?;
    check_declaration(class, class.attributes, |name, reader| {
        match name {
            "SourceFile" => _ = pool.utf8(reader.u16()?)?,
            "SourceDebugExtension" => skip(reader),
            "InnerClasses" => check_inner_classes(class, reader)?,
            "EnclosingMethod" if version >= JAVA_5 => {
                pool.class_name(reader.u16()?)?;
                optional(reader, |method| pool.name_and_type(method))?;
            }
            "BootstrapMethods" if version >= JAVA_7 => _ = reader.list(BootstrapMethod::parse)?,
            "NestHost" if version >= JAVA_11 => _ = pool.class_name(reader.u16()?)?,
            "NestMembers" if version >= JAVA_11 => check_classes(class, reader)?,
            "Record" if version >= JAVA_16 => _ = reader.list(|reader| check_record_component(class, reader))?,
            "PermittedSubclasses" if version >= JAVA_17 => {
                require(!class.access.contains(Access::FINAL), "a final class has permitted subclasses")?;
                check_classes(class, reader)?;
            }
            _ => return Ok(Meaning::Unknown),
        }
        Ok(Meaning::Single)
    })
}

pub fn check_field(class: &ClassFile, field: &Member) -> Result<()> {
    check_declaration(class, field.attributes, |name, reader| {
        if name != "ConstantValue" || !field.is_static() {
            return Ok(Meaning::Unknown);
        }
        let suits = match (class.pool.get(reader.u16()?), field.field_type().kind()) {
            (Constant::String { .. }, _) => field.descriptor == "Ljava/lang/String;",
            (Constant::Integer(_), Kind::Int) | (Constant::Long(_), Kind::Long) => true,
            (Constant::Float(_), Kind::Float) | (Constant::Double(_), Kind::Double) => true,
            _ => false,
        };
        require(suits, format_args!("the constant value of field {} has another type", field.name))
            .map(|()| Meaning::Single)
    })
}

pub fn check_method(class: &ClassFile, method: &Member) -> Result<()> {
    check_declaration(class, method.attributes, |name, reader| {
        match name {
            "Code" => check_code(class, &Code::parse(reader)?)?,
            "Exceptions" => return check_classes(class, reader).map(|()| Meaning::Repeatable),
            "MethodParameters" => _ = reader.u8().and_then(|count| reader.bytes(4 * usize::from(count)))?,
            "RuntimeVisibleParameterAnnotations" | "RuntimeInvisibleParameterAnnotations" | "AnnotationDefault"
                if class.major_version >= JAVA_5 =>
            {
                skip(reader)
            }
            _ => return Ok(Meaning::Unknown),
        }
        Ok(Meaning::Single)
    })
}

fn check_code(class: &ClassFile, code: &Code) -> Result<()> {
    let (pool, length) = (&class.pool, code.bytecode.len());
    code.handlers
        .iter()
        .filter_map(|handler| handler.catch_type)
        .try_for_each(|index| pool.class_name(index).map(drop))?;
    check_table(class, code.attributes, |name, reader| {
        match name {
            "StackMapTable" if class.major_version >= JAVA_6 => {
                skip(reader);
                return Ok(Meaning::Single);
            }
            "LineNumberTable" => reader.list(|row| {
                let (start, _line) = (row.u16()?, row.u16()?);
                require(usize::from(start) < length, "a line number lies beyond the code")
            })?,
            "LocalVariableTable" => reader.list(|row| check_local_variable(class, code, row, false))?,
            "LocalVariableTypeTable" if class.major_version >= JAVA_5 => {
                reader.list(|row| check_local_variable(class, code, row, true))?
            }
            _ => return Ok(Meaning::Unknown),
        };
        Ok(Meaning::Repeatable)
    })
}

fn check_local_variable(class: &ClassFile, code: &Code, row: &mut Reader, is_generic: bool) -> Result<()> {
    let (start, length) = (usize::from(row.u16()?), usize::from(row.u16()?));
    let (name, descriptor, slot) = (class.pool.utf8(row.u16()?)?, class.pool.utf8(row.u16()?)?, row.u16()?);
    if is_generic { Names::of(class).check_field_name(name) } else { Names::of(class).check_field(name, descriptor) }?;
    let last_slot = usize::from(slot) + usize::from(!is_generic && matches!(descriptor, "J" | "D"));
    let fits =
        start < code.bytecode.len() && start + length <= code.bytecode.len() && last_slot < code.max_locals.into();
    require(fits, format_args!("the local variable {name} lies outside its method"))
}

fn check_inner_classes(class: &ClassFile, reader: &mut Reader) -> Result<()> {
    let pool = &class.pool;
    reader.list(|row| {
        let inner = row.u16()?;
        pool.class_name(inner)?;
        optional(row, |outer| {
            let is_legal = outer != inner && !pool.class_name(outer)?.starts_with('[');
            require(is_legal, "an inner class has an illegal outer class")
        })?;
        optional(row, |name| pool.utf8(name))?;
        flags::check_class(Access::from_bits_retain(row.u16()?), class.major_version)
    })?;
    if class.major_version < JAVA_5 {
        skip(reader);
    }
    Ok(())
}

fn check_record_component(class: &ClassFile, reader: &mut Reader) -> Result<()> {
    Names::of(class).check_field(class.pool.utf8(reader.u16()?)?, class.pool.utf8(reader.u16()?)?)?;
    check_declaration(class, Attributes::parse(reader)?, |_, _| Ok(Meaning::Unknown))
}

fn check_classes(class: &ClassFile, reader: &mut Reader) -> Result<()> {
    reader.list(|reader| class.pool.class_name(reader.u16()?).map(drop)).map(drop)
}

/// Reads a constant pool index that may be zero.
fn optional<T>(reader: &mut Reader, check: impl FnOnce(u16) -> Result<T>) -> Result<()> {
    Some(reader.u16()?).filter(|&index| index != 0).map(check).transpose().map(drop)
}

fn skip(reader: &mut Reader) {
    *reader = Reader::new(&[]);
}

/// Checks the attributes that every kind of declaration may have, and leaves the others to `check`.
fn check_declaration(
    class: &ClassFile,
    table: Attributes,
    check: impl Fn(&str, &mut Reader) -> Result<Meaning>,
) -> Result<()> {
    check_table(class, table, |name, reader| {
        match name {
            "Synthetic" | "Deprecated" => return Ok(Meaning::Repeatable),
            "Signature" if class.major_version >= JAVA_5 => _ = class.pool.utf8(reader.u16()?)?,
            "RuntimeVisibleAnnotations"
            | "RuntimeInvisibleAnnotations"
            | "RuntimeVisibleTypeAnnotations"
            | "RuntimeInvisibleTypeAnnotations"
                if class.major_version >= JAVA_5 =>
            {
                skip(reader)
            }
            _ => return check(name, reader),
        }
        Ok(Meaning::Single)
    })
}

/// `check` must read the whole of each attribute that it knows.
fn check_table(
    class: &ClassFile,
    table: Attributes,
    check: impl Fn(&str, &mut Reader) -> Result<Meaning>,
) -> Result<()> {
    let mut singles = Vec::new();
    for (name, contents) in table.iter() {
        let name = class.pool.utf8(name)?;
        let wrong_length = || FormatError::malformed(format!("the {name} attribute has the wrong length"));
        let mut reader = Reader::new(contents);
        match check(name, &mut reader) {
            Ok(Meaning::Unknown) => continue,
            Ok(Meaning::Repeatable) => {}
            Ok(Meaning::Single) => {
                require(!singles.contains(&name), format_args!("there is more than one {name} attribute"))?;
                singles.push(name);
            }
            Err(FormatError::Truncated) => return Err(wrong_length()),
            Err(error) => return Err(error),
        }
        if !reader.rest().is_empty() {
            return Err(wrong_length());
        }
    }
    Ok(())
}
