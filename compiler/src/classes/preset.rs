//! Runs, at build time, the class initialisers that provably do nothing but fill in tables and constants.
//!
//! Such a class starts out initialised, with its arrays in the executable's first heap.

use jaot_abi::linking::{constant_values, initializer};
use jaot_classfile::{Constant, FieldType, Instruction, StackOp, Storage};
use rustc_hash::FxHashMap;

use super::{Class, Linked};

/// Arrays may have this many more elements than the initialiser has bytes of code, so that empty buffers stay out of
/// the executable.
const SPARE_ELEMENTS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PresetValue {
    /// A primitive, extended to 64 bits, or null.
    Bits(u64),
    Literal(&'static [u8]),
    /// An index into [`Preset::arrays`].
    Array(usize),
}

pub struct PresetArray {
    pub class: String,
    pub elements: Vec<PresetValue>,
}

#[derive(Default)]
pub struct Preset {
    /// By the index of a static field. The others are zero.
    pub fields: FxHashMap<u16, PresetValue>,
    pub arrays: Vec<PresetArray>,
}

const ZERO: PresetValue = PresetValue::Bits(0);

impl Preset {
    /// `None` unless the class, which has been verified, has an initialiser that is pure.
    pub(super) fn of(class: Class) -> Option<Self> {
        let code = initializer(class)?.info().code.as_ref()?;
        let mut run =
            Run { class, preset: Self::default(), stack: Vec::new(), room: code.bytecode.len() + SPARE_ELEMENTS };
        for (field, constant) in constant_values(class) {
            run.preset.fields.insert(field.index, run.constant(constant)?);
        }
        for instruction in code.instructions() {
            match instruction.ok()?.1 {
                Instruction::Return(None) => return Some(run.preset),
                other => run.step(other)?,
            }
        }
        None
    }
}

struct Run {
    class: Class,
    preset: Preset,
    /// A long or a double takes one entry, like everything else.
    stack: Vec<PresetValue>,
    room: usize,
}

impl Run {
    /// `None` if the instruction is of any other kind, or would throw.
    fn step(&mut self, instruction: Instruction) -> Option<()> {
        let pushed = match instruction {
            Instruction::Null => ZERO,
            Instruction::Int(int) => PresetValue::Bits(int as u64),
            Instruction::Long(long) => PresetValue::Bits(long as u64),
            Instruction::Float(float) => PresetValue::Bits(float.to_bits().into()),
            Instruction::Double(double) => PresetValue::Bits(double.to_bits()),
            Instruction::Constant { index, .. } => self.constant(index)?,
            Instruction::Stack(StackOp::Dup) => *self.stack.last()?,
            Instruction::NewPrimitiveArray(element) => self.new_array(format!("[{}", element.letter()))?,
            Instruction::NewReferenceArray(index) => {
                let component = self.class.file().pool.class_name(index).ok()?;
                // An agent may change any other class of the application.
                let is_certain = match component.split_once('L').filter(|_| component.starts_with('[')) {
                    Some((_, element)) => element.starts_with("java/"),
                    None => component.starts_with('[') || component.starts_with("java/"),
                };
                (self.class.is_library() || is_certain || component == self.class.name()).then_some(())?;
                self.new_array(format!("[{}", FieldType::descriptor_of_class(component)))?
            }
            Instruction::GetStatic(index) => *self.preset.fields.get(&self.own_field(index)?).unwrap_or(&ZERO),
            Instruction::PutStatic(index) => {
                let (field, value) = (self.own_field(index)?, self.stack.pop()?);
                let storage = self.class.file().fields[usize::from(field)].field_type().storage();
                self.preset.fields.insert(field, narrowed(value, storage));
                return Some(());
            }
            Instruction::ArrayStore(_) => return self.store_element(),
            _ => return None,
        };
        self.stack.push(pushed);
        Some(())
    }

    fn constant(&self, index: u16) -> Option<PresetValue> {
        let pool = &self.class.file().pool;
        Some(PresetValue::Bits(match pool.get(index) {
            Constant::Integer(int) => int as u64,
            Constant::Long(long) => long as u64,
            Constant::Float(float) => float.to_bits().into(),
            Constant::Double(double) => double.to_bits(),
            _ => return pool.string(index).ok().map(PresetValue::Literal),
        }))
    }

    fn own_field(&self, index: u16) -> Option<u16> {
        let file = self.class.file();
        let named = file.pool.member(index).ok().filter(|named| named.class == file.name)?;
        file.find_field(named.name, named.descriptor).filter(|&field| file.fields[usize::from(field)].is_static())
    }

    fn pop_index(&mut self) -> Option<usize> {
        let PresetValue::Bits(bits) = self.stack.pop()? else { return None };
        usize::try_from(bits as i32).ok()
    }

    /// Of classes it allows only those that always resolve.
    fn new_array(&mut self, class: String) -> Option<PresetValue> {
        let element = class.trim_start_matches('[');
        let is_plain = element.len() == 1 || matches!(element, "Ljava/lang/String;" | "Ljava/lang/Object;");
        let length = self.pop_index().filter(|_| is_plain && FieldType::parse(&class).is_ok())?;
        self.room = self.room.checked_sub(length)?;
        self.preset.arrays.push(PresetArray { class, elements: vec![ZERO; length] });
        Some(PresetValue::Array(self.preset.arrays.len() - 1))
    }

    fn store_element(&mut self) -> Option<()> {
        let (value, index) = (self.stack.pop()?, self.pop_index()?);
        let PresetValue::Array(array) = self.stack.pop()? else { return None };
        let component = FieldType::parse(&self.preset.arrays[array].class).ok()?.component()?;
        let class = match value {
            PresetValue::Bits(_) => None,
            PresetValue::Literal(_) => Some("java/lang/String"),
            PresetValue::Array(element) => Some(&*self.preset.arrays[element].class),
        };
        let fits = class.is_none() || [class, Some("java/lang/Object")].contains(&component.class_name());
        let value = narrowed(value, component.storage());
        *self.preset.arrays[array].elements.get_mut(index).filter(|_| fits)? = value;
        Some(())
    }
}

fn narrowed(value: PresetValue, storage: Storage) -> PresetValue {
    let PresetValue::Bits(bits) = value else { return value };
    PresetValue::Bits(match storage {
        Storage::Boolean => bits & 1,
        Storage::Byte => bits as i8 as u64,
        Storage::Char => bits as u16 as u64,
        Storage::Short => bits as i16 as u64,
        _ => bits,
    })
}
