//! Splits class files into columns of like data, which compress to about two thirds of what the files do.
//!
//! One [`Walk`] through the format serves both ways: its [`Coder`] moves each field from a file to a column, or back.
//! Numbers are stored as differences from what javac's habits predict, and lengths that can be counted are left out.

/// The names give the usual contents.
#[derive(Clone, Copy)]
enum Column {
    Text,
    Tags,
    PoolLinks,
    Counts,
    Names,
    Opcodes,
    References,
    Numbers,
    Lines,
    Locals,
    Other,
}

pub const COUNT: usize = Column::Other as usize + 1;
pub type Columns<T> = [T; COUNT];

/// javac numbers constants in the order of their first use, so a new one is at most this far past the newest so far.
const NEAR: u32 = 16;

/// Splits any bytes. What is not a class file in the usual form is all text.
pub fn split(file: &[u8]) -> Columns<Vec<u8>> {
    let mut walk = Walk::new(Splitter { file, columns: Columns::default() });
    let is_faithful =
        |columns: &Columns<Vec<u8>>| join(columns.each_ref().map(|it| &it[..])).is_some_and(|it| it == file);
    walk.class().map(|()| walk.coder.columns).filter(is_faithful).unwrap_or_else(|| {
        let mut columns = Columns::default();
        columns[Column::Text as usize] = file.to_vec();
        columns
    })
}

/// Undoes [`split`].
pub fn join(columns: Columns<&[u8]>) -> Option<Vec<u8>> {
    if columns[Column::Counts as usize].is_empty() {
        return Some(columns[Column::Text as usize].to_vec());
    }
    let file = Vec::with_capacity(2 * columns.iter().map(|column| column.len()).sum::<usize>());
    let mut walk = Walk::new(Joiner { columns, file });
    walk.class().map(|()| walk.coder.file)
}

/// A class file in which `replace` has changed some `CONSTANT_Utf8`s.
pub fn replace_texts(file: &[u8], replace: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Vec<u8> {
    let mut columns = split(file);
    let texts = columns[Column::Text as usize].split(|&byte| byte == 0);
    columns[Column::Text as usize] =
        texts.map(|text| replace(text).unwrap_or(text.into())).collect::<Vec<_>>().join(&0);
    join(columns.each_ref().map(|it| &it[..])).unwrap_or(file.into())
}

trait Coder<'a> {
    fn bytes(&mut self, column: Column, count: usize) -> Option<&'a [u8]>;
    /// A `CONSTANT_Utf8`'s length and bytes.
    fn text(&mut self) -> Option<&'a [u8]>;
    /// A field of `size` bytes.
    fn number(&mut self, column: Column, size: usize, model: Model) -> Option<u32>;
    /// The length of an attribute whose end the walk will find.
    fn open_length(&mut self) -> Option<usize>;
    fn close_length(&mut self, opened: usize);
}

/// How to make a small number of a likely one.
#[derive(Clone, Copy)]
enum Model {
    Plain,
    /// It is close to this.
    Around(u32),
    /// It is an index into the pool, where this is the newest in use.
    After(u32),
}

impl Model {
    fn encode(self, value: u32) -> u32 {
        match self {
            Self::Plain => value,
            Self::Around(guess) => value.abs_diff(guess) << 1 | u32::from(value < guess),
            Self::After(newest) => value.checked_sub(newest).filter(|&it| it < NEAR).unwrap_or(value + NEAR),
        }
    }

    fn decode(self, code: u32) -> u32 {
        match self {
            Self::Plain => code,
            Self::Around(guess) if code & 1 == 0 => guess.wrapping_add(code >> 1),
            Self::Around(guess) => guess.wrapping_sub(code >> 1),
            Self::After(newest) => code.checked_sub(NEAR).unwrap_or(newest + code),
        }
    }
}

/// Numbers in columns take seven bits to a byte, and this bit says that more follow.
const MORE: u8 = 0x80;

struct Splitter<'a> {
    file: &'a [u8],
    columns: Columns<Vec<u8>>,
}

impl<'a> Coder<'a> for Splitter<'a> {
    fn bytes(&mut self, column: Column, count: usize) -> Option<&'a [u8]> {
        self.file.split_off(..count).inspect(|bytes| self.columns[column as usize].extend(*bytes))
    }

    /// Modified UTF-8 has no zero byte, so one can end it.
    fn text(&mut self) -> Option<&'a [u8]> {
        let length = big_endian(self.file.split_off(..2)?);
        self.bytes(Column::Text, length as usize).inspect(|_| self.columns[Column::Text as usize].push(0))
    }

    fn number(&mut self, column: Column, size: usize, model: Model) -> Option<u32> {
        let value = big_endian(self.file.split_off(..size)?);
        let (mut code, column) = (model.encode(value), &mut self.columns[column as usize]);
        while code >= MORE.into() {
            column.push(code as u8 | MORE);
            code >>= 7;
        }
        column.push(code as u8);
        Some(value)
    }

    fn open_length(&mut self) -> Option<usize> {
        self.file.split_off(..4).map(|_| 0)
    }

    fn close_length(&mut self, _: usize) {}
}

struct Joiner<'a> {
    columns: Columns<&'a [u8]>,
    file: Vec<u8>,
}

impl<'a> Coder<'a> for Joiner<'a> {
    fn bytes(&mut self, column: Column, count: usize) -> Option<&'a [u8]> {
        self.columns[column as usize].split_off(..count).inspect(|bytes| self.file.extend(*bytes))
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.columns[Column::Text as usize].iter().position(|&byte| byte == 0)?;
        self.file.extend((length as u16).to_be_bytes());
        self.bytes(Column::Text, length).inspect(|_| _ = self.columns[Column::Text as usize].split_off_first())
    }

    fn number(&mut self, column: Column, size: usize, model: Model) -> Option<u32> {
        let column = &mut self.columns[column as usize];
        let digits = column.split_off(..=column.iter().position(|byte| byte & MORE == 0)?)?;
        let value = model.decode(digits.iter().rfold(0, |code, digit| code << 7 | u32::from(digit & !MORE)));
        self.file.extend(&value.to_be_bytes()[4 - size..]);
        Some(value)
    }

    fn open_length(&mut self) -> Option<usize> {
        self.file.extend([0; 4]);
        Some(self.file.len())
    }

    fn close_length(&mut self, opened: usize) {
        let length = (self.file.len() - opened) as u32;
        self.file[opened - 4..opened].copy_from_slice(&length.to_be_bytes());
    }
}

fn big_endian(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u32::from(byte))
}

/// The structure of a class file (JVMS 4.1), as far as it pays to know it.
struct Walk<'a, C> {
    coder: C,
    /// The `CONSTANT_Utf8`s by index.
    texts: Vec<&'a [u8]>,
    /// The newest indices that instructions and that attributes have used.
    newest_reference: u32,
    newest_name: u32,
    last_pushed: u32,
    last_line: u32,
}

impl<'a, C: Coder<'a>> Walk<'a, C> {
    fn new(coder: C) -> Self {
        Self { coder, texts: Vec::new(), newest_reference: 0, newest_name: 0, last_pushed: 0, last_line: 0 }
    }

    fn class(&mut self) -> Option<()> {
        self.coder.bytes(Column::Counts, 8)?;
        self.pool()?;
        self.coder.bytes(Column::Counts, 6)?;
        self.list(|this| this.name(Column::Names).map(drop))?;
        for _fields_then_methods in 0..2 {
            self.list(|this| {
                this.coder.bytes(Column::Counts, 2)?;
                this.name(Column::Names).and(this.name(Column::Names))?;
                this.attributes(None)
            })?;
        }
        self.attributes(None)
    }

    fn pool(&mut self) -> Option<()> {
        self.texts = vec![&[]; self.count()? as usize];
        let mut index = 1;
        while index < self.texts.len() {
            // How many plain bytes, and then how many indices.
            let (plain, links) = match self.coder.bytes(Column::Tags, 1)?[0] {
                1 => self.coder.text().map(|text| self.texts[index] = text).map(|()| (0, 0))?,
                3 | 4 => (4, 0),
                5 | 6 => (8, 0),
                7 | 8 | 16 | 19 | 20 => (0, 1),
                9..=12 => (0, 2),
                15 => (1, 1),
                17 | 18 => (2, 1),
                _ => return None,
            };
            self.coder.bytes(Column::Other, plain)?;
            for _ in 0..links {
                self.coder.number(Column::PoolLinks, 2, Model::After(index as u32))?;
            }
            index += if plain == 8 { 2 } else { 1 };
        }
        Some(())
    }

    fn count(&mut self) -> Option<u32> {
        self.coder.number(Column::Counts, 2, Model::Plain)
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        (0..self.count()?).try_for_each(|_| item(self))
    }

    fn name(&mut self, column: Column) -> Option<u32> {
        let index = self.coder.number(column, 2, Model::After(self.newest_name + 1))?;
        self.newest_name = self.newest_name.max(index);
        Some(index)
    }

    /// `code_length` is that of the `Code` attribute that these are in.
    fn attributes(&mut self, code_length: Option<u32>) -> Option<()> {
        self.list(|this| {
            let name = this.name(Column::Names)?;
            let walk = match (*this.texts.get(name as usize)?, code_length) {
                (b"Code", None) => Self::code,
                (b"LineNumberTable", Some(_)) => Self::lines,
                (b"LocalVariableTable" | b"LocalVariableTypeTable", Some(_)) => Self::locals,
                _ => {
                    let length = this.coder.number(Column::Other, 4, Model::Plain)?;
                    return this.coder.bytes(Column::Other, length as usize).map(drop);
                }
            };
            let opened = this.coder.open_length()?;
            walk(this, code_length.unwrap_or(0)).map(|()| this.coder.close_length(opened))
        })
    }

    fn code(&mut self, _: u32) -> Option<()> {
        self.count().and(self.count())?;
        let (length, mut position) = (self.coder.number(Column::Numbers, 4, Model::Plain)?, 0);
        while position < length {
            position += 1 + self.instruction(position)?;
        }
        self.list(|this| this.coder.bytes(Column::Other, 8).map(drop))?;
        self.attributes(Some(length))
    }

    /// Gives the size of its operands (JVMS 6.5).
    fn instruction(&mut self, position: u32) -> Option<u32> {
        let opcode = self.coder.bytes(Column::Opcodes, 1)?[0];
        let (modelled, plain) = match opcode {
            // bipush, sipush: tables are filled in order.
            0x10 | 0x11 => {
                let size = u32::from(opcode) - 0x0f;
                self.last_pushed =
                    self.coder.number(Column::Numbers, size as usize, Model::Around(self.last_pushed))?;
                (size, 0)
            }
            0x12 => (self.reference(1)?, 0),
            0x13 | 0x14 | 0xb2..=0xb8 | 0xbb | 0xbd | 0xc0 | 0xc1 => (self.reference(2)?, 0),
            0xb9 | 0xba => (self.reference(2)?, 2),
            0xc5 => (self.reference(2)?, 1),
            // Branches.
            0x99..=0xa8 | 0xc6 | 0xc7 => self.coder.number(Column::Numbers, 2, Model::Plain).map(|_| (2, 0))?,
            0xaa | 0xab => (self.switch(position, opcode == 0xaa)?, 0),
            0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => (0, 1),
            0x84 => (0, 2),
            0xc8 | 0xc9 => (0, 4),
            // wide
            0xc4 => (1, if self.coder.bytes(Column::Opcodes, 1)? == [0x84] { 4 } else { 2 }),
            _ => (0, 0),
        };
        self.coder.bytes(Column::Opcodes, plain).map(|_| modelled + plain as u32)
    }

    fn reference(&mut self, size: u32) -> Option<u32> {
        let index = self.coder.number(Column::References, size as usize, Model::After(self.newest_reference + 1))?;
        self.newest_reference = self.newest_reference.max(index);
        Some(size)
    }

    fn switch(&mut self, position: u32, is_table: bool) -> Option<u32> {
        let head = 3 - position % 4 + 4;
        self.coder.bytes(Column::Other, head as usize)?;
        let mut word = || self.coder.bytes(Column::Other, 4).map(big_endian);
        let (counts, words) = match word()? {
            low if is_table => (2, word()?.wrapping_sub(low).checked_add(1)?),
            pairs => (1, pairs.checked_mul(2)?),
        };
        self.coder
            .bytes(Column::Other, 4 * usize::from(u16::try_from(words).ok()?))
            .map(|_| head + 4 * (counts + words))
    }

    fn lines(&mut self, _: u32) -> Option<()> {
        let mut start = 0;
        self.list(|this| {
            start = this.coder.number(Column::Lines, 2, Model::Around(start))?;
            this.last_line = this.coder.number(Column::Lines, 2, Model::Around(this.last_line))?;
            Some(())
        })
    }

    fn locals(&mut self, code_length: u32) -> Option<()> {
        self.list(|this| {
            let start = this.coder.number(Column::Locals, 2, Model::Plain)?;
            this.coder.number(Column::Locals, 2, Model::Around(code_length.saturating_sub(start)))?;
            this.name(Column::Names).and(this.name(Column::Names))?;
            this.coder.number(Column::Locals, 2, Model::Plain).map(drop)
        })
    }
}
