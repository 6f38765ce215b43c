//! What static final fields will hold, read off their class's initialiser without running it.
//!
//! `Unsafe` and JNI can replace such a field's contents, and programs do. So the class of an object is only ever a guess,
//! to be tested for. Only the JDK's own numbers, strings, tables and `VarHandle`s are taken for granted.

use std::sync::Arc;

use jaot_abi::object::{ELEMENTS_OFFSET, size_shift};
use jaot_abi::snapshot;
use jaot_classfile::flow::ControlFlow;
use jaot_classfile::{
    Access, Constant, Instruction, InvokeKind, Kind, MemberRef, MethodType, Operator, StackOp, Storage,
};
use rustc_hash::FxHashMap;

use jaot_frontend::{ASSERTIONS_DISABLED, Handle, StaticFinal, literal};

use super::BuildEnvironment;
use crate::classes::{ArrayType, Class, Field, Linked, Loader, Preset, PresetValue, Type};
use crate::desugar::INSTANCE_FIELD;
use jaot_ir::{ClassId, Const, Symbol};

const UNSAFE: &str = "jdk/internal/misc/Unsafe";

#[derive(Clone, Copy)]
pub enum Known {
    Const(Const),
    /// Likely an instance of exactly this class.
    Instance(Class),
    /// One of the JDK's tables, of exactly this type.
    Table(Type),
    Handle(Handle<Class>),
    Mirror(Type),
    ByteOrder {
        is_big_endian: bool,
    },
}

pub type StaticFinals = FxHashMap<u16, Known>;

impl BuildEnvironment {
    pub(super) fn contents_of(&self, field: Field) -> Option<StaticFinal<Class>> {
        if field.class.is_generated() && field.info().name == INSTANCE_FIELD {
            // The collector does not see the image's objects, so one there would not keep a loader from being unloaded.
            let is_adopted = field.class.loader() == Loader::Adopter;
            return Some(if is_adopted {
                StaticFinal::Exactly(Type::Class(field.class))
            } else {
                StaticFinal::Singleton
            });
        }
        match self.known(field)? {
            Known::Const(constant) => Some(StaticFinal::Const(constant)),
            Known::Instance(class) => Some(StaticFinal::Likely(class)),
            Known::Table(of) => Some(StaticFinal::Exactly(of)),
            Known::Handle(handle) => Some(StaticFinal::Handle { handle, is_certain: field.class.is_library() }),
            Known::Mirror(_) | Known::ByteOrder { .. } => None,
        }
    }

    fn known(&self, field: Field) -> Option<Known> {
        let (class, info) = (field.class, field.info());
        // A reading is shared, so what it assumed of a nested class's loader would go unchecked.
        if !info.access.contains(Access::STATIC | Access::FINAL) || class.loader() == Loader::Adopter {
            return None;
        }
        match &*info.name {
            _ if !class.is_library() => {}
            ASSERTIONS_DISABLED => return Some(Known::Const(Const::Int(1))),
            // Unsafe has no state, so one instance is as good as another.
            _ if info.field_type().class_name() == Some(UNSAFE) && class.name() != UNSAFE => {
                return Some(Known::Const(Const::Symbol(Symbol::Singleton(ClassId::new(UNSAFE)))));
            }
            _ if snapshot::is_initialized(class.name()) => return self.in_snapshot(field),
            _ => {}
        }
        if let Some(preset) = class.preset() {
            return self.in_preset(field, preset).filter(|_| class.is_library());
        }
        let known = *self.static_finals.get(class, || Arc::new(Reading::of(self, class))).get(&field.index)?;
        (class.is_library() || !matches!(known, Known::Const(_))).then_some(known)
    }

    fn object_of(&self, class: &str) -> Option<Known> {
        self.catalog.type_named(class).map(|of| of.class().map_or(Known::Table(of), Known::Instance))
    }

    fn in_preset(&self, field: Field, preset: &Preset) -> Option<Known> {
        Some(Known::Const(match (*preset.fields.get(&field.index)?, field.info().field_type().kind()) {
            (PresetValue::Array(index), _) => return self.object_of(&preset.arrays[index].class),
            (PresetValue::Literal(text), _) => Const::Symbol(Symbol::Literal(text)),
            (PresetValue::Bits(bits), Kind::Int) => Const::Int(bits as i32),
            (PresetValue::Bits(bits), Kind::Long) => Const::Long(bits as i64),
            (PresetValue::Bits(bits), Kind::Float) => Const::Float(bits as u32),
            (PresetValue::Bits(bits), Kind::Double) => Const::Double(bits),
            (PresetValue::Bits(_), Kind::Reference) => return None,
        }))
    }

    fn in_snapshot(&self, field: Field) -> Option<Known> {
        let statics = self.snapshot.statics.iter().find(|statics| statics.class == field.class.name())?;
        let (storage, offset) = (field.info().field_type().storage(), field.offset() as usize);
        let bytes = statics.values.get(offset..).unwrap_or_default();
        Some(Known::Const(match storage {
            Storage::Boolean | Storage::Byte => Const::Int((bytes[0] as i8).into()),
            Storage::Char => Const::Int(u16::from_le_bytes(*bytes.first_chunk()?).into()),
            Storage::Short => Const::Int(i16::from_le_bytes(*bytes.first_chunk()?).into()),
            Storage::Int => Const::Int(i32::from_le_bytes(*bytes.first_chunk()?)),
            Storage::Long => Const::Long(i64::from_le_bytes(*bytes.first_chunk()?)),
            Storage::Float => Const::Float(u32::from_le_bytes(*bytes.first_chunk()?)),
            Storage::Double => Const::Double(u64::from_le_bytes(*bytes.first_chunk()?)),
            Storage::Reference => match &self.snapshot.objects[statics.references[offset / 4].checked_sub(1)? as usize]
            {
                snapshot::Object::Literal(text) => Const::Symbol(Symbol::Literal(text)),
                snapshot::Object::Plain { class, .. } => return self.object_of(class),
                snapshot::Object::Mirror(_) => return None,
            },
        }))
    }
}

/// An abstract run of an initialiser. `None` is an unknown value, and so is everything below the stack.
struct Reading<'a> {
    shared: &'a BuildEnvironment,
    class: Class,
    stack: Vec<Option<Known>>,
    locals: FxHashMap<u16, Known>,
    fields: StaticFinals,
}

impl<'a> Reading<'a> {
    fn of(shared: &'a BuildEnvironment, class: Class) -> StaticFinals {
        let mut reading =
            Self { shared, class, stack: Vec::new(), locals: FxHashMap::default(), fields: FxHashMap::default() };
        let code = class.declared_method("<clinit>", "()V").and_then(|method| method.info().code.as_ref());
        let blocks = code.and_then(|code| ControlFlow::new(code).ok()).map_or(Vec::new(), |flow| flow.blocks);
        let mut stores = FxHashMap::<u16, usize>::default();
        for &(_, instruction) in blocks.iter().flat_map(|block| &block.instructions) {
            if let Instruction::Store(_, local) | Instruction::Increment { local, .. } = instruction {
                *stores.entry(local).or_default() += 1;
            }
        }
        for block in &blocks {
            reading.stack.clear();
            for &(_, instruction) in &block.instructions {
                reading.step(instruction, |local| stores[&local] == 1);
            }
        }
        let assignments = count_assignments(class);
        reading.fields.retain(|&index, _| assignments[&*class.file().fields[usize::from(index)].name] == 1);
        reading.fields
    }

    fn step(&mut self, instruction: Instruction, is_stored_once: impl Fn(u16) -> bool) {
        let (catalog, pool) = (self.shared.catalog, &self.class.file().pool);
        let pushed = match instruction {
            Instruction::Int(int) => Some(Known::Const(Const::Int(int))),
            Instruction::Long(long) => Some(Known::Const(Const::Long(long))),
            Instruction::Constant { index, .. } if matches!(pool.get(index), Constant::Class { .. }) => {
                catalog.resolve_type(self.class, index).map(Known::Mirror)
            }
            Instruction::Constant { index, .. } => literal(self.class, index).map(Known::Const),
            Instruction::New(index) => {
                catalog.resolve_type(self.class, index).and_then(Type::class).map(Known::Instance)
            }
            Instruction::Stack(StackOp::Dup) => self.stack.last().copied().flatten(),
            Instruction::Load(_, local) => self.locals.get(&local).copied(),
            Instruction::Store(_, local) => {
                let stored = self.pop().filter(|_| is_stored_once(local));
                return self.locals.extend(stored.map(|known| (local, known)));
            }
            Instruction::Convert(_, storage) => match (self.pop(), storage) {
                (Some(Known::Const(Const::Long(long))), Storage::Int) => Some(Known::Const(Const::Int(long as i32))),
                (Some(Known::Const(Const::Int(int))), Storage::Long) => Some(Known::Const(Const::Long(int.into()))),
                _ => None,
            },
            Instruction::Arithmetic(_, Operator::Sub) => match (self.pop(), self.pop()) {
                (Some(Known::Const(Const::Int(right))), Some(Known::Const(Const::Int(left)))) => {
                    Some(Known::Const(Const::Int(left.wrapping_sub(right))))
                }
                _ => None,
            },
            Instruction::GetStatic(index) => {
                catalog.resolve_field(self.class, index, true).and_then(|it| self.read(it))
            }
            Instruction::PutStatic(index) => {
                let field = catalog.resolve_field(self.class, index, true).filter(|field| field.class == self.class);
                let stored = self.pop();
                return self.fields.extend(field.map(|field| field.index).zip(stored));
            }
            Instruction::Invoke(kind, index) if let Ok(method) = pool.member(index) => {
                return self.invoke(kind, method);
            }
            _ => return self.stack.clear(),
        };
        self.stack.push(pushed);
    }

    fn pop(&mut self) -> Option<Known> {
        self.stack.pop().flatten()
    }

    fn read(&self, field: Field) -> Option<Known> {
        match (field.class.name(), &*field.info().name) {
            ("java/nio/ByteOrder", "BIG_ENDIAN") => Some(Known::ByteOrder { is_big_endian: true }),
            ("java/nio/ByteOrder", "LITTLE_ENDIAN") => Some(Known::ByteOrder { is_big_endian: false }),
            (class, _) if snapshot::is_initialized(class) => self.shared.known(field),
            _ => None,
        }
    }

    fn invoke(&mut self, kind: InvokeKind, method: MemberRef) {
        let Ok(signature) = MethodType::parse(method.descriptor) else { return self.stack.clear() };
        let mut arguments: Vec<_> = signature.parameters().map(|_| self.pop()).collect();
        arguments.reverse();
        if kind != InvokeKind::Static {
            self.pop();
        }
        if signature.result.is_some() {
            self.stack.push(self.result_of(method, &arguments));
        }
    }

    fn result_of(&self, method: MemberRef, arguments: &[Option<Known>]) -> Option<Known> {
        use Known::{ByteOrder, Mirror};
        let field = |class: Type, name: Option<Known>| {
            let Some(Known::Const(Const::Symbol(Symbol::Literal(name)))) = name else { return None };
            let class = class.class()?;
            let mut named = class.file().fields.iter().enumerate().filter(|(_, it)| it.name.as_bytes() == name);
            let (index, info) = named.next().filter(|_| named.next().is_none())?;
            (!info.is_static()).then_some(Field { class, index: index as u16 })
        };
        let field_handle = |class, name| {
            let field = field(class, name).filter(|field| !field.is(Access::FINAL))?;
            Some(Known::Handle(Handle::Field(field)))
        };
        let view = |array: &ArrayType, is_big_endian| {
            Some(Known::Handle(Handle::View { storage: array.element, is_big_endian }))
        };
        let int = |int: u32| Some(Known::Const(Const::Int(int as i32)));
        let long = |long: u32| Some(Known::Const(Const::Long(long.into())));
        match (method.class, method.name, arguments) {
            (UNSAFE, "objectFieldOffset", &[Some(Mirror(class)), name]) => long(field(class, name)?.offset()),
            (UNSAFE, "arrayBaseOffset", [Some(Mirror(Type::Array(_)))]) => long(ELEMENTS_OFFSET),
            (UNSAFE, "arrayIndexScale", [Some(Mirror(Type::Array(array)))]) => int(1 << size_shift(array.element)),
            ("java/lang/Integer", "numberOfLeadingZeros", [Some(Known::Const(Const::Int(it)))]) => {
                int(it.leading_zeros())
            }
            ("java/lang/invoke/MethodHandles$Lookup", "findVarHandle", &[Some(Mirror(class)), name, _])
            | ("jdk/internal/invoke/MhUtil", "findVarHandle", &[_, Some(Mirror(class)), name, _]) => {
                field_handle(class, name)
            }
            ("jdk/internal/invoke/MhUtil", "findVarHandle", &[_, name, _]) => {
                field_handle(Type::Class(self.class), name)
            }
            ("java/lang/invoke/MethodHandles", "arrayElementVarHandle", [Some(Mirror(Type::Array(array)))]) => {
                Some(Known::Handle(Handle::Elements(array)))
            }
            (
                "java/lang/invoke/MethodHandles",
                "byteArrayViewVarHandle",
                &[Some(Mirror(Type::Array(array))), Some(ByteOrder { is_big_endian })],
            ) => view(array, is_big_endian),
            // An order that is computed is mostly the machine's. Code tests the application's handles, so a guess is safe.
            ("java/lang/invoke/MethodHandles", "byteArrayViewVarHandle", &[Some(Mirror(Type::Array(array))), None])
                if !self.class.is_library() =>
            {
                view(array, false)
            }
            ("jdk/internal/util/ByteArray", "create", [Some(Mirror(Type::Array(array)))]) => view(array, true),
            ("jdk/internal/util/ByteArrayLittleEndian", "createLittleEndian", [Some(Mirror(Type::Array(array)))]) => {
                view(array, false)
            }
            _ => None,
        }
    }
}

/// How many instructions in the class assign a static field of each name.
fn count_assignments(class: Class) -> FxHashMap<&'static str, usize> {
    let mut counts = FxHashMap::default();
    for code in class.file().methods.iter().flat_map(|method| &method.code) {
        for (_, instruction) in code.instructions().flatten() {
            if let Instruction::PutStatic(index) = instruction
                && let Ok(field) = class.file().pool.member(index)
            {
                *counts.entry(field.name).or_default() += 1;
            }
        }
    }
    counts
}
