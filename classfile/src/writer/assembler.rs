//! Assembles a method's code: picks the shortest encodings, resolves labels, and counts stack slots and locals.

use std::sync::LazyLock;

use super::{Output, PoolBuilder, Table, narrow};
use crate::bytecode::{LAST_OPCODE, NEW_ARRAY_TYPES};
use crate::{Access, FormatError, Instruction, InvokeKind, Kind, MethodType, Result};

/// A place in the code, which may be named before it is bound.
#[derive(Clone, Copy, Debug)]
pub struct Label(usize);

#[derive(Default)]
struct Place {
    bci: Option<usize>,
    /// The depth of the stack on the jumps seen so far.
    depth: Option<usize>,
}

/// A branch offset that is yet to be filled in.
struct Fixup {
    position: usize,
    width: usize,
    origin: usize,
    target: Label,
}

pub struct Assembler<'p> {
    pub pool: &'p mut PoolBuilder,
    code: Output,
    places: Vec<Place>,
    fixups: Vec<Fixup>,
    handlers: Vec<([Label; 3], u16)>,
    attributes: Table,
    depth: usize,
    max_stack: usize,
    max_locals: usize,
    error: Option<FormatError>,
}

impl<'p> Assembler<'p> {
    pub(super) fn new(pool: &'p mut PoolBuilder, access: Access, descriptor: &str) -> Result<Self> {
        Ok(Self {
            pool,
            code: Output::default(),
            places: Vec::new(),
            fixups: Vec::new(),
            handlers: Vec::new(),
            attributes: Table::default(),
            depth: 0,
            max_stack: 0,
            max_locals: MethodType::parse(descriptor)?.parameter_slots()
                + usize::from(!access.contains(Access::STATIC)),
            error: None,
        })
    }

    /// Reserves a local variable beyond the parameters and all that are in use.
    pub fn new_local(&mut self, kind: Kind) -> u16 {
        self.max_locals += kind.slots();
        (self.max_locals - kind.slots()) as u16
    }

    pub fn new_label(&mut self) -> Label {
        self.places.push(Place::default());
        Label(self.places.len() - 1)
    }

    /// Makes `label` stand for the next instruction.
    pub fn bind(&mut self, label: Label) -> &mut Self {
        let place = &mut self.places[label.0];
        place.bci = Some(self.code.0.len());
        self.depth = place.depth.unwrap_or(self.depth);
        self.max_stack = self.max_stack.max(self.depth);
        self
    }

    /// Adds a row to the exception table; `None` catches everything. Call it before `handler` is bound.
    pub fn catch(&mut self, start: Label, end: Label, handler: Label, class: Option<&str>) -> &mut Self {
        self.places[handler.0].depth = Some(1);
        self.handlers.push(([start, end, handler], class.map_or(0, |class| self.pool.class(class))));
        self
    }

    /// Adds an attribute to the `Code` attribute.
    pub fn attribute(&mut self, name: &str, contents: &[u8]) -> &mut Self {
        self.attributes.row().attribute(self.pool.utf8(name), contents);
        self
    }

    /// Appends an instruction that names no label and no field or method. Numbers go through the pool if they must.
    pub fn emit(&mut self, instruction: Instruction) -> &mut Self {
        use Instruction::*;
        let (index, wide) = match instruction {
            Int(value) if i16::try_from(value).is_err() => (self.pool.integer(value), false),
            Long(value) if !matches!(value, 0 | 1) => (self.pool.long(value), true),
            Float(value) if value.is_sign_negative() || ![0.0, 1.0, 2.0].contains(&value) => {
                (self.pool.float(value), false)
            }
            Double(value) if value.is_sign_negative() || ![0.0, 1.0].contains(&value) => {
                (self.pool.double(value), true)
            }
            _ => return self.append(instruction, ""),
        };
        self.append(Constant { index, wide }, "")
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        self.utf16(text.encode_utf16())
    }

    /// Pushes a string that may hold lone surrogates.
    pub fn utf16(&mut self, units: impl IntoIterator<Item = u16>) -> &mut Self {
        let index = self.pool.string(units);
        self.emit(Instruction::Constant { index, wide: false })
    }

    /// Appends an instruction that names a class, as in `with_class(CheckCast, "java/lang/String")`.
    pub fn with_class(&mut self, instruction: impl FnOnce(u16) -> Instruction<'static>, class: &str) -> &mut Self {
        let index = self.pool.class(class);
        self.emit(instruction(index))
    }

    /// Appends a field access, as in `field(GetField, "Point", "x", "I")`.
    pub fn field(
        &mut self,
        access: fn(u16) -> Instruction<'static>,
        class: &str,
        name: &str,
        descriptor: &str,
    ) -> &mut Self {
        let index = self.pool.field(class, name, descriptor);
        self.append(access(index), descriptor)
    }

    /// Calls a method of a class, or with `InvokeKind::Interface`, of an interface.
    pub fn invoke(&mut self, kind: InvokeKind, class: &str, name: &str, descriptor: &str) -> &mut Self {
        let index = self.pool.method(class, name, descriptor, kind == InvokeKind::Interface);
        self.append(Instruction::Invoke(kind, index), descriptor)
    }

    /// Appends a branch, as in `jump(Goto, label)` or `jump(|to| IfZero(Kind::Int, Condition::Eq, to), label)`.
    pub fn jump(&mut self, branch: impl FnOnce(u16) -> Instruction<'static>, target: Label) -> &mut Self {
        let (origin, branch) = (self.code.0.len(), branch(0));
        self.append(branch, "").offset(origin, target, 2);
        // The code after a `jsr` runs once the subroutine has taken its return address.
        self.depth -= usize::from(matches!(branch, Instruction::Jsr(_)));
        self
    }

    /// Appends a switch over keys in ascending order: a table if they are consecutive.
    pub fn switch(&mut self, cases: &[(i32, Label)], default: Label) -> &mut Self {
        let origin = self.code.0.len();
        let consecutive = cases.windows(2).all(|pair| pair[0].0.checked_add(1) == Some(pair[1].0));
        let table = cases.first().zip(cases.last()).filter(|_| consecutive);
        self.depth = self.depth.saturating_sub(1);
        self.code.u8(if table.is_some() { 170 } else { 171 }).bytes(&[0; 3][origin % 4..]);
        self.offset(origin, default, 4);
        match table {
            Some((&(low, _), &(high, _))) => self.code.u32(low as u32).u32(high as u32),
            None => self.code.u32(cases.len() as u32),
        };
        for &(key, target) in cases {
            if table.is_none() {
                self.code.u32(key as u32);
            }
            self.offset(origin, target, 4);
        }
        self
    }

    /// Appends an instruction as it is. `descriptor` is that of the field, method or call site that it names, if any.
    pub fn append(&mut self, instruction: Instruction, descriptor: &str) -> &mut Self {
        let appended = instruction.stack_effect_with(descriptor).and_then(|effect| {
            self.depth = self.depth.saturating_sub(effect.pops) + effect.pushes;
            self.max_stack = self.max_stack.max(self.depth);
            encode(&mut self.code, instruction, effect.pops)
        });
        if let Err(error) = appended {
            self.error.get_or_insert(error);
        }
        if let Some((kind, local)) = instruction.local() {
            self.max_locals = self.max_locals.max(usize::from(local) + kind.slots());
        }
        self
    }

    fn offset(&mut self, origin: usize, target: Label, width: usize) {
        self.places[target.0].depth = Some(self.depth);
        self.fixups.push(Fixup { position: self.code.0.len(), width, origin, target });
        self.code.bytes(&[0; 4][..width]);
    }

    /// The contents of the `Code` attribute.
    pub(super) fn finish(mut self) -> Result<Vec<u8>> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let length = narrow(self.code.0.len(), "a method")?;
        let bci = |label: Label| self.places[label.0].bci.ok_or_else(|| FormatError::malformed("a label is not bound"));
        for &Fixup { position, width, origin, target } in &self.fixups {
            let offset = bci(target)? as i32 - origin as i32;
            if width == 2 && i16::try_from(offset).is_err() {
                return Err(FormatError::malformed("a branch is too long"));
            }
            self.code.0[position..][..width].copy_from_slice(&offset.to_be_bytes()[4 - width..]);
        }
        let mut handlers = Table::default();
        for &([start, end, handler], class) in &self.handlers {
            handlers.row().u16(bci(start)? as u16).u16(bci(end)? as u16).u16(bci(handler)? as u16).u16(class);
        }
        let mut output = Output::default();
        output.u16(narrow(self.max_stack, "a stack")?).u16(narrow(self.max_locals, "a frame")?);
        output.u32(length.into()).bytes(&self.code.0).table(&handlers)?.table(&self.attributes)?;
        Ok(output.0)
    }
}

/// Writes all of an instruction but a branch offset.
fn encode(code: &mut Output, instruction: Instruction, argument_slots: usize) -> Result<()> {
    use Instruction::*;
    let unencodable = || FormatError::malformed(format!("no opcode stands for {instruction:?}"));
    let opcode = |template| opcode_of(template).ok_or_else(unencodable);
    let with_local = |code: &mut Output, opcode: u8, local: u16| {
        match u8::try_from(local) {
            Ok(local) => code.u8(opcode).u8(local),
            Err(_) => code.u8(196).u8(opcode).u16(local),
        };
    };
    match instruction {
        Int(value @ (-128..=-2 | 6..=127)) => _ = code.u8(16).u8(value as u8),
        Int(value @ (-32768..=-129 | 128..=32767)) => _ = code.u8(17).u16(value as u16),
        Constant { index: index @ ..=255, wide: false } => _ = code.u8(18).u8(index as u8),
        Constant { index, wide } => _ = code.u8(19 + u8::from(wide)).u16(index),
        Load(kind, local @ 4..) => with_local(code, 21 + kind as u8, local),
        Store(kind, local @ 4..) => with_local(code, 54 + kind as u8, local),
        Ret(local) => with_local(code, 169, local),
        Increment { local: local @ ..=255, by: by @ -128..=127 } => _ = code.u8(132).u8(local as u8).u8(by as u8),
        Increment { local, by } => _ = code.u8(196).u8(132).u16(local).u16(by as u16),
        GetStatic(index) => _ = code.u8(178).u16(index),
        PutStatic(index) => _ = code.u8(179).u16(index),
        GetField(index) => _ = code.u8(180).u16(index),
        PutField(index) => _ = code.u8(181).u16(index),
        Invoke(InvokeKind::Interface, index) => _ = code.u8(185).u16(index).u8(argument_slots as u8).u8(0),
        Invoke(kind, index) => _ = code.u8(opcode(Invoke(kind, 0))?).u16(index),
        InvokeDynamic(index) => _ = code.u8(186).u16(index).u16(0),
        New(index) => _ = code.u8(187).u16(index),
        NewPrimitiveArray(element) => {
            let position = NEW_ARRAY_TYPES.iter().position(|&other| other == element).ok_or_else(unencodable)?;
            code.u8(188).u8(4 + position as u8);
        }
        NewReferenceArray(index) => _ = code.u8(189).u16(index),
        CheckCast(index) => _ = code.u8(192).u16(index),
        InstanceOf(index) => _ = code.u8(193).u16(index),
        NewMultiArray { class, dimensions } => _ = code.u8(197).u16(class).u8(dimensions),
        _ => _ = code.u8(opcode(instruction)?),
    }
    Ok(())
}

/// Inverts the decoder: the opcode of the shortest instruction that means `template` when its operands are zero.
fn opcode_of(template: Instruction) -> Option<u8> {
    static ENCODINGS: LazyLock<Vec<[u8; 3]>> =
        LazyLock::new(|| (0..=LAST_OPCODE).map(|opcode| [opcode, 0, 0]).collect());
    static MEANINGS: LazyLock<Vec<(Instruction, u16, u8)>> = LazyLock::new(|| {
        let decode = |bytes: &'static [u8; 3]| {
            Instruction::decode(bytes, 0).ok().map(|(meaning, length)| (meaning, length, bytes[0]))
        };
        let mut meanings: Vec<_> = ENCODINGS.iter().filter_map(decode).collect();
        meanings.sort_by_key(|&(_, length, _)| length);
        meanings
    });
    MEANINGS.iter().find(|&&(meaning, ..)| meaning == template).map(|&(.., opcode)| opcode)
}
