//! Writes class files. Nothing is checked beyond what fits, and no stack maps are computed.

mod assembler;
mod pool;

pub use assembler::{Assembler, Label};
pub use pool::PoolBuilder;

use crate::{Access, FormatError, MAX_MAJOR_VERSION, Result};

pub struct ClassWriter {
    pub pool: PoolBuilder,
    pub major_version: u16,
    access: Access,
    this_class: u16,
    superclass: u16,
    interfaces: Table,
    fields: Table,
    methods: Table,
    bootstrap_methods: Table,
    attributes: Table,
    /// The first failure, which waits for `finish` so that no other method has to return one.
    error: Option<FormatError>,
}

impl ClassWriter {
    pub fn new(access: Access, name: &str, superclass: &str) -> Self {
        let mut pool = PoolBuilder::default();
        Self {
            major_version: MAX_MAJOR_VERSION,
            access,
            this_class: pool.class(name),
            superclass: pool.class(superclass),
            pool,
            interfaces: Table::default(),
            fields: Table::default(),
            methods: Table::default(),
            bootstrap_methods: Table::default(),
            attributes: Table::default(),
            error: None,
        }
    }

    pub fn interface(&mut self, name: &str) {
        self.interfaces.row().u16(self.pool.class(name));
    }

    pub fn field(&mut self, access: Access, name: &str, descriptor: &str) {
        self.fields.row().u16(access.bits()).u16(self.pool.utf8(name)).u16(self.pool.utf8(descriptor)).u16(0);
    }

    pub fn native_method(&mut self, access: Access, name: &str, descriptor: &str) {
        let method = self.methods.row().u16((access | Access::NATIVE).bits());
        method.u16(self.pool.utf8(name)).u16(self.pool.utf8(descriptor)).u16(0);
    }

    /// Adds a method whose code `body` assembles.
    pub fn method(&mut self, access: Access, name: &str, descriptor: &str, body: impl FnOnce(&mut Assembler)) {
        let code = Assembler::new(&mut self.pool, access, descriptor).and_then(|mut assembler| {
            body(&mut assembler);
            assembler.finish()
        });
        match code {
            Ok(code) => {
                let method = self.methods.row().u16(access.bits()).u16(self.pool.utf8(name));
                method.u16(self.pool.utf8(descriptor)).u16(1).attribute(self.pool.utf8("Code"), &code);
            }
            Err(error) => _ = self.error.get_or_insert(error),
        }
    }

    /// Adds an entry to `BootstrapMethods`, from constant pool indices, and gives its index.
    pub fn bootstrap_method(&mut self, handle: u16, arguments: &[u16]) -> u16 {
        let index = self.bootstrap_methods.count as u16;
        let entry = self.bootstrap_methods.row().u16(handle).u16(arguments.len() as u16);
        arguments.iter().fold(entry, |entry, &argument| entry.u16(argument));
        index
    }

    pub fn attribute(&mut self, name: &str, contents: &[u8]) {
        self.attributes.row().attribute(self.pool.utf8(name), contents);
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        if let Some(error) = self.error {
            return Err(error);
        }
        if self.bootstrap_methods.count > 0 {
            let mut contents = Output::default();
            contents.table(&self.bootstrap_methods)?;
            self.attribute("BootstrapMethods", &contents.0);
        }
        let mut output = Output::default();
        output.u32(0xcafe_babe).u16(0).u16(self.major_version);
        self.pool.write(&mut output)?;
        output.u16(self.access.bits()).u16(self.this_class).u16(self.superclass);
        output.table(&self.interfaces)?.table(&self.fields)?.table(&self.methods)?.table(&self.attributes)?;
        Ok(output.0)
    }
}

/// Big-endian data.
#[derive(Default)]
struct Output(Vec<u8>);

impl Output {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn u8(&mut self, value: u8) -> &mut Self {
        self.bytes(&[value])
    }

    fn u16(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    fn attribute(&mut self, name: u16, contents: &[u8]) -> &mut Self {
        self.u16(name).u32(contents.len() as u32).bytes(contents)
    }

    fn table(&mut self, table: &Table) -> Result<&mut Self> {
        Ok(self.u16(narrow(table.count, "a table")?).bytes(&table.rows.0))
    }
}

/// Rows that are written after their count.
#[derive(Default)]
struct Table {
    count: usize,
    rows: Output,
}

impl Table {
    fn row(&mut self) -> &mut Output {
        self.count += 1;
        &mut self.rows
    }
}

fn narrow(size: usize, what: &str) -> Result<u16> {
    u16::try_from(size).map_err(|_| FormatError::malformed(format!("{what} is too large for a class file")))
}
